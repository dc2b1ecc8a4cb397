"use strict";
// Names come from users' files, so they reach the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rows = data.rows.map(rowOf);
const front = rows.filter((row) => row.get("pareto")).sort((a, b) => a.get("rank") - b.get("rank"));
let chosen = front[0] ?? rows[0];

const CATEGORIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7b68c8", "#1d2430"];
const [LEFT, RIGHT, TOP, BOTTOM] = [116, 850, 10, 456];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(byId("chart").namespaceURI, tag), attributes, children);

function textOf(value) {
  if (value === null || value === "") return "-";
  if (typeof value !== "number") return String(value);
  if (Number.isInteger(value) || Math.abs(value) >= 1000) return Math.round(value).toLocaleString("en-US");
  return Math.abs(value) < 1e-3 ? Number(value.toPrecision(4)).toExponential() : String(Number(value.toPrecision(4)));
}

// Its cells by their columns. `settings` are the grid's, and `given` the rest of its config.
function rowOf(cells, index) {
  const row = new Map(data.columns.map((name, i) => [name, cells[i]]));
  const settings = data.keys.filter((key) => row.get(key) !== null).map((key) => `${key}=${row.get(key)}`);
  for (const [key, meaning] of Object.entries(data.zeroMeans)) {
    if (row.get(key) === 0) row.set(key, meaning);
  }
  return Object.assign(row, { settings, given: data.given[index] });
}

// ---- Scales. Each takes a column's values to the range from 0 to 1.

function evenly(values) {
  const ticks = [...new Set(values)].sort((a, b) => (typeof a === "number" && typeof b === "number" ? a - b : textOf(a).localeCompare(textOf(b))));
  return { ticks, isDiscrete: true, at: (value) => (ticks.indexOf(value) + 0.5) / ticks.length };
}

function roundTicks(low, high, isLogarithmic) {
  const steps = [];
  const first = Math.floor(Math.log10(isLogarithmic ? low : (high - low) / 8));
  for (let power = first; 10 ** power <= 10 * high; power++) steps.push(...[1, 2, 5].map((digit) => Number(`${digit}e${power}`)));
  if (isLogarithmic) {
    const ticks = steps.filter((tick) => tick >= low && tick <= high);
    return ticks.filter((_, i) => i % Math.ceil(ticks.length / 10) === 0);
  }
  const step = steps.find((size) => (high - low) / size <= 8);
  const start = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - start + 1 }, (_, i) => (start + i) * step);
}

function scaleOf(column, among) {
  const values = among.map((row) => row.get(column));
  const distinct = new Set(values).size;
  const hasText = values.some((value) => typeof value !== "number");
  if (hasText || distinct < 2 || (data.keys.includes(column) && distinct <= CATEGORIES.length)) return evenly(values);
  const [low, high] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const isLogarithmic = low > 0 && high > 8 * low;
  const warp = isLogarithmic ? Math.log : (value) => value;
  return {
    low, high, ticks: roundTicks(low, high, isLogarithmic),
    at: (value) => 0.04 + (0.92 * (warp(value) - warp(low))) / (warp(high) - warp(low)),
  };
}

const shade = (share) => `hsl(${265 - 225 * share} 70% ${32 + 20 * share}%)`;
function colorOf(scale, value) {
  const isNamed = scale.isDiscrete && scale.ticks.length <= CATEGORIES.length;
  return isNamed ? CATEGORIES[scale.ticks.indexOf(value)] : shade(scale.at(value));
}
const fewOf = (ticks) => ticks.filter((_, i) => i % Math.ceil(ticks.length / 10) === 0);

// ---- The chart

const label = (x, y, anchor, words, more) => svg("text", { x, y, "text-anchor": anchor, fill: "#5b6575", ...more }, words);
const line = (x1, y1, x2, y2, more) => svg("line", { x1, y1, x2, y2, stroke: "#e4e8ee", ...more });

function axesOf(x, y) {
  const limits = (axis) => data.limits.filter(([name, bound]) => name === axis.name && bound > axis.low && bound < axis.high).map(([, bound]) => axis.place(bound));
  const dashed = { stroke: "#d55e00", "stroke-dasharray": "5 4" };
  return [
    ...fewOf(x.ticks).flatMap((tick) => [line(x.place(tick), TOP, x.place(tick), BOTTOM), label(x.place(tick), BOTTOM + 16, "middle", textOf(tick))]),
    ...fewOf(y.ticks).flatMap((tick) => [line(LEFT, y.place(tick), RIGHT, y.place(tick)), label(LEFT - 6, y.place(tick) + 4, "end", textOf(tick))]),
    ...limits(x).map((at) => line(at, TOP, at, BOTTOM, dashed)),
    ...limits(y).map((at) => line(LEFT, at, RIGHT, at, dashed)),
    label((LEFT + RIGHT) / 2, BOTTOM + 38, "middle", x.name),
    label(-(TOP + BOTTOM) / 2, 12, "middle", y.name, { transform: "rotate(-90)" }),
  ];
}

// A rank is left out if it would touch an earlier one.
function ranksOf(placeOf) {
  const taken = [];
  return front.flatMap((row) => {
    const { cx, cy } = placeOf(row);
    if (taken.some(([x, y]) => Math.abs(x - cx) < 26 && Math.abs(y - cy) < 15)) return [];
    taken.push([cx, cy]);
    return [label(cx - 7, cy + 15, "end", textOf(row.get("rank")), { class: "rank", fill: "#1d2430" })];
  });
}

function explain(row, columns, event) {
  const tip = byId("tip");
  const names = new Set([...columns.filter((name) => !data.keys.includes(name)), "bottleneck", ...(row.get("over_limit") ? ["over_limit"] : [])]);
  tip.textContent = [row.settings.join(" "), ...[...names].map((name) => `${name}: ${textOf(row.get(name))}`)].join("\n");
  tip.hidden = false;
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
  tip.style.top = `${Math.max(Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8), 0)}px`;
}

function draw() {
  const shown = [rows, rows.filter((row) => !row.get("over_limit")), front][byId("shown").selectedIndex];
  const columns = ["x", "y", "color"].map((id) => data.columns[byId(id).selectedIndex]);
  const [x, y, color] = columns.map((name) => ({ name, ...scaleOf(name, shown) }));
  x.place = (value) => LEFT + (RIGHT - LEFT) * x.at(value);
  y.place = (value) => BOTTOM - (BOTTOM - TOP) * y.at(value);
  const placeOf = (row) => ({ cx: x.place(row.get(x.name)), cy: y.place(row.get(y.name)) });

  const points = document.createDocumentFragment();
  // The front is drawn last, so that nothing hides it.
  for (const row of [...shown.filter((each) => !each.get("pareto")), ...front]) {
    const paint = colorOf(color, row.get(color.name));
    const look = row.get("pareto") ? { class: "point front", r: 6.5, fill: paint, stroke: "#1d2430" }
      : { class: "point", r: 4, fill: row.get("over_limit") ? "transparent" : paint, stroke: paint, opacity: 0.6 };
    const point = points.appendChild(svg("circle", { ...placeOf(row), ...look }));
    point.onpointermove = (event) => explain(row, columns, event);
    point.onpointerleave = () => { byId("tip").hidden = true; };
    point.onclick = () => choose(row);
  }
  const ring = shown.includes(chosen) ? [svg("circle", { ...placeOf(chosen), class: "ring", r: 11, fill: "none", stroke: "#1d2430" })] : [];
  byId("chart").replaceChildren(...axesOf(x, y), points, ...ring, ...ranksOf(placeOf));
  byId("key").replaceChildren(html("span", {}, `${color.name}:`), ...fewOf(color.ticks).map((tick) =>
    html("span", {}, html("span", { class: "swatch", style: `background:${colorOf(color, tick)}` }), textOf(tick))));
}

// ---- The tables

const tableRow = (tag, texts) => html("tr", {}, ...texts.map((text) => html(tag, {}, text)));

function choose(row) {
  chosen = row;
  const first = ["rank", "over_limit", "bottleneck", ...data.objectives];
  const names = [...new Set([...first, ...data.columns])].filter((name) => !data.keys.includes(name) && textOf(row.get(name) ?? null) !== "-");
  byId("chosen").replaceChildren(
    html("code", {}, ...[...row.given, ...row.settings].flatMap((setting) => [html("span", {}, `--set ${setting}`), " "])),
    html("table", {}, ...names.map((name) => tableRow("td", [name, textOf(row.get(name))]))));
  draw();
}

function fillFront() {
  const names = [...new Set(["rank", ...data.objectives, "fps", "host_layers", "bottleneck", ...data.keys])].filter((name) => data.columns.includes(name));
  byId("goals").textContent = front.length > 0 ? `It is ${data.goals}. ${data.hostWarning}` : "No config is possible and within the limits.";
  if (front.length > 0) byId("front").tHead.append(tableRow("th", names.map((name) => name.replace(/^LOG_|_BUFF_SIZE$/g, (part) => (part === "LOG_" ? "log " : "")))));
  for (const row of front) {
    const node = byId("front").tBodies[0].appendChild(tableRow("td", names.map((name) => textOf(row.get(name)))));
    node.tabIndex = 0;
    node.onclick = () => {
      choose(row);
      byId("chart").scrollIntoView({ block: "nearest" });
    };
    node.onkeydown = ({ key }) => key === "Enter" && node.onclick();
  }
}

function fillImpossible() {
  const details = byId("impossible");
  details.hidden = data.impossible.length === 0;
  details.querySelector("summary").textContent = `Impossible configs: ${textOf(data.impossible.length)}`;
  for (const texts of data.impossible) details.querySelector("tbody").append(tableRow("td", texts));
}

function fillControls() {
  const [y, x] = new Set([...data.objectives, "seconds", "mm2"].filter((name) => data.columns.includes(name)));
  for (const [id, first] of Object.entries({ x, y, color: "bottleneck" })) {
    byId(id).append(...data.columns.map((name) => html("option", {}, name)));
    byId(id).selectedIndex = data.columns.indexOf(first);
  }
  for (const id of ["x", "y", "color", "shown"]) byId(id).onchange = draw;
}

byId("subject").textContent = `${data.count}. ${data.subject}`;
fillControls();
fillFront();
fillImpossible();
if (chosen) choose(chosen);
