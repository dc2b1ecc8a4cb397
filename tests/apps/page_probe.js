// Uses a report as a person would, and then replaces it with what it saw, as JSON in plain ASCII.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const rows = (table) => all(`${table} tbody tr`).map((row) => [...row.cells].map((cell) => cell.textContent));
  const cards = (list) => Object.fromEntries(all(`${list} div`).map((card) => [...card.children].map((part) => part.textContent)));
  const click = (selector) => all(selector)[0].click();
  const rangeAfter = (action) => {
    click("#zoom-all");
    action();
    return texts("#range")[0];
  };

  // A place near the foot of the compute track; the tracks begin 84 pixels in.
  const canvas = all("#timeline")[0];
  const [middle, computeY] = [600, 114];
  const at = (x) => {
    const box = canvas.getBoundingClientRect();
    return { clientX: box.left + x, clientY: box.top + computeY };
  };
  canvas.dispatchEvent(new PointerEvent("pointermove", at(middle)));
  const [red, green, blue] = canvas.getContext("2d").getImageData(middle, computeY, 1, 1).data;
  const [start, ridge] = all("#roofline polyline")[0].points;
  const rounding = 0.001;  // SVG keeps its pixels as float32.
  const roofAt = (x) => start.y + ((ridge.y - start.y) * (Math.min(x, ridge.x) - start.x)) / (ridge.x - start.x);

  const seen = {
    machine: texts("#machine")[0],
    summary: cards("#summary"),
    host: all("#host-side")[0].hidden ? null : cards("#host-summary"),
    estimates: cards("#estimate-summary"),
    sections: texts("h2"),
    operators: rows("#operators"),
    layers: rows("#layers"),
    steps: rows("#steps"),
    path: texts("#path-key > span"),
    roof: texts("#roofline text").at(-1),
    points: all("#roofline circle").length,
    pointsAboveRoof: all("#roofline circle").filter(({ cx, cy }) => cy.baseVal.value < roofAt(cx.baseVal.value) - rounding).length,
    loading: all("[src], [href]").length,
    tip: texts("#tip")[0],
    computeColor: `#${((red << 16) | (green << 8) | blue).toString(16).padStart(6, "0")}`,
    whole: rangeAfter(() => {}),
    zoomedByButton: rangeAfter(() => click("#zoom-in")),
    zoomedByWheel: rangeAfter(() => canvas.dispatchEvent(new WheelEvent("wheel", { ...at(84), deltaY: -200 }))),
    firstLayer: rangeAfter(() => click("#layers tbody tr.device")),
  };
  const result = document.createElement("pre");
  result.textContent = JSON.stringify(seen).replace(/[^ -~]|[<>&]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  document.body.replaceChildren(result);
}
