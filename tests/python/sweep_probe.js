// Uses a sweep's page as a person would, and then replaces it with what it saw, as JSON in ASCII.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const select = (id, text) => {
    const [menu] = all(id);
    menu.selectedIndex = texts(`${id} option`).indexOf(text);
    menu.dispatchEvent(new Event("change"));
  };
  const places = () => all(".point").map(({ cx, cy }) => [cx.baseVal.value, cy.baseVal.value]);
  const touch = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

  const seen = { subject: texts("#subject")[0], columns: texts("#x option"), points: places().length, flaws: [] };
  seen.front = all("#front tbody tr").length;
  seen.goals = texts("#goals")[0];
  seen.impossible = texts("#impossible td");
  seen.loading = all("[src], [href]").length;
  all(".front")[0].dispatchEvent(new PointerEvent("pointermove"));
  seen.tip = texts("#tip")[0];
  all("#front tbody tr").at(-1).click();
  seen.chosen = texts("#chosen code")[0].trim();
  seen.upTicks = texts("#chart text[text-anchor=end]:not(.rank)");
  for (const cell of all("#chosen td + td").filter(({ textContent }) => /^\d/.test(textContent))) {
    const range = new Range();
    range.selectNodeContents(cell);
    if (range.getClientRects().length > 1) seen.flaws.push(`${cell.textContent} is split`);
  }

  for (const column of seen.columns) {
    for (const id of ["#x", "#color"]) select(id, column);
    const labels = all(".rank").map((label) => label.getBoundingClientRect());
    if (labels.some((a, i) => labels.slice(0, i).some((b) => touch(a, b)))) seen.flaws.push(`labels touch over ${column}`);
    if (!places().every(([x, y]) => x > 0 && x < 860 && y > 0 && y < 500)) seen.flaws.push(`a point is lost over ${column}`);
    if (/NaN|undefined/.test(all(".figure")[0].innerHTML)) seen.flaws.push(`no value over ${column}`);
  }
  select("#x", "seconds");
  select("#shown", "the front");
  seen.frontAcross = places().map(([x]) => x);

  const result = document.createElement("pre");
  result.textContent = JSON.stringify(seen).replace(/[^ -~]|[<>&]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  document.body.replaceChildren(result);
}
