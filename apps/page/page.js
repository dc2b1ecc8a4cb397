"use strict";
// Names come from users' models, so they reach the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// The first five are the profile's activities, in its order.
const kinds = [
  ["GEMM", "#0072b2"], ["ALU", "#cc79a7"], ["loads", "#009e73"], ["stores", "#d55e00"], ["waiting", "#98a1b0"],
  ["wait for a token", "#e6e9ee"], ["wait for fetch", "#f5e79e"], ["wait for memory", "#f0b860"],
].map(([name, color]) => ({ name, color }));
const [WAITING, TOKEN_WAIT, FETCH_WAIT, MEMORY_WAIT] = [4, 5, 6, 7];
const activities = kinds.slice(0, WAITING + 1);
const activityNamed = (name) => activities.find((activity) => activity.name === name);

const grouped = (number) => Math.round(number).toLocaleString("en-US");
const percent = (part, whole) => (whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : "-");
const share = (value) => (typeof value === "number" ? percent(value, 1) : "-");
function joules(value) {
  if (typeof value !== "number") return "-";
  const [unit, prefix] = [[1, ""], [1e-3, "m"], [1e-6, "µ"]].find(([size]) => value >= size) ?? [1e-9, "n"];
  return `${Number((value / unit).toPrecision(3))} ${prefix}J`;
}
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const cyclesOf = ({ begin, end }) => end - begin;
const peakMacs = data.batch * data.block * data.block;
// A memory that is slower than the bus sets the peak, and reads and writes share it.
const memoryIsSlower = data.dramMbps > 0 && data.dramMbps / data.clockMhz < data.busBytes;
const peakBytes = memoryIsSlower ? data.dramMbps / data.clockMhz : data.busBytes;
const total = (layers, key) => sum(layers.map((layer) => layer[key]));
const deviceLayers = data.layers.filter(({ where }) => where === "device");
const hostLayers = data.layers.filter(({ where }) => where === "host");
// A program need not state its MACs.
const knowsMacs = deviceLayers.every(({ performedMacs }) => performedMacs !== null);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(byId("roofline").namespaceURI, tag), attributes, children);

const swatch = ({ color }, label) => html("span", {}, html("span", { class: "swatch", style: `background:${color}` }), label);
const pathParts = (cycles) =>
  activities.map(({ name, color }, i) =>
    html("span", { style: `flex:${cycles[i]};background:${color}`, title: `${name}: ${percent(cycles[i], sum(cycles))}` }));

// ---- Timeline

function slicesOf(numbers) {
  const slices = [];
  for (let i = 0, end = 0; i < numbers.length; i += 9) {
    const [idle, token, fetch, memory, busy, activity, critical, index, text] = numbers.slice(i, i + 9);
    const begin = end + idle;
    end = begin + token + fetch + memory + busy;
    slices.push({ begin, end, token, fetch, memory, busy, activity, critical, index, text: data.texts[text] });
  }
  return slices;
}

// Of their waits, only what the slice before does not cover.
function criticalSlices(slices) {
  return slices.filter(({ critical }) => critical).sort((a, b) => a.end - b.end).map((slice, i, path) => {
    const start = slice.end - slice.busy - slice.memory;
    const fetch = Math.max(Math.min(slice.fetch, start - (path[i - 1]?.end ?? 0)), 0);
    return { ...slice, begin: start - fetch, token: 0, fetch };
  });
}

// The position of the first item that ends after `cycle`.
function firstAfter(items, cycle) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].end > cycle) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Timeline {
  static LABELS = 84;
  static AXIS = 22;
  static ROW = 34;

  constructor(canvas) {
    this.canvas = canvas;
    const modules = ["load", "compute", "store"].map((name) => ({ name, items: slicesOf(data[name]) }));
    const path = { name: "critical path", items: criticalSlices(modules.flatMap(({ items }) => items)) };
    this.rows = [{ name: "layers", items: deviceLayers }, ...modules, path];
    canvas.style.height = `${Timeline.AXIS + this.rows.length * Timeline.ROW}px`;
    this.listen();
    this.show(0, data.cycles);
  }

  get width() { return Math.max(this.canvas.clientWidth - Timeline.LABELS, 1); }
  xOf(cycle) { return ((cycle - this.begin) * this.width) / this.span; }
  cycleAt(event) { return this.begin + ((event.offsetX - Timeline.LABELS) * this.span) / this.width; }

  show(begin, end) {
    this.span = Math.max(Math.min(end - begin, data.cycles), 16);
    this.begin = Math.max(Math.min(begin, data.cycles - this.span), 0);
    byId("range").textContent = `cycles ${grouped(this.begin)} to ${grouped(this.begin + this.span)}`;
    this.draw();
  }

  zoom(factor, around = this.begin + this.span / 2) {
    const begin = around - (around - this.begin) * Math.max(factor, 16 / this.span);
    this.show(begin, begin + this.span * factor);
  }

  move(share) { this.show(this.begin + share * this.span, this.begin + (1 + share) * this.span); }

  listen() {
    const { canvas } = this;
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => this.show(0, data.cycles);
    addEventListener("resize", () => this.draw());
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.move(event.deltaX / this.width);
      else this.zoom(2 ** (event.deltaY / 200), this.cycleAt(event));
    }, { passive: false });
    canvas.onpointermove = (event) => (event.buttons ? this.move(-event.movementX / this.width) : this.explain(event));
    canvas.onpointerleave = () => { byId("tip").hidden = true; };
    canvas.onkeydown = ({ key }) => {
      if (key === "ArrowLeft" || key === "ArrowRight") this.move(key === "ArrowLeft" ? -0.2 : 0.2);
      if (key === "+" || key === "-") this.zoom(key === "+" ? 0.5 : 2);
    };
  }

  explain(event) {
    const cycle = this.cycleAt(event);
    const items = this.rows[Math.floor((event.offsetY - Timeline.AXIS) / Timeline.ROW)]?.items ?? [];
    const item = items[firstAfter(items, cycle)];
    const tip = byId("tip");
    tip.hidden = !item || item.begin > cycle || cycle < this.begin;
    if (tip.hidden) return;
    if (items === deviceLayers) {
      tip.textContent = `${item.name}\n${grouped(cyclesOf(item))} cycles, limited by ${item.limit}`;
    } else {
      const launch = data.launchEnds.length > 1 ? ` of launch ${data.launchEnds.findIndex((end) => end > cycle)}` : "";
      const waits = [[item.token, "a token"], [item.fetch, "fetch"], [item.memory, "memory"]]
        .filter(([cycles]) => cycles > 0).map(([cycles, cause]) => `, waits ${grouped(cycles)} for ${cause}`);
      tip.textContent = `instruction ${item.index}${launch}: ${item.text}\nworks ${grouped(item.busy)} cycles${waits.join("")}`;
    }
    tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20), 0)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  }

  visible(items) { return items.slice(firstAfter(items, this.begin), firstAfter(items, this.begin + this.span) + 1); }

  draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.translate(Timeline.LABELS, 0);
    this.drawAxis(pen);
    pen.translate(0, Timeline.AXIS);
    const height = Timeline.ROW - 6;
    for (const { name, items } of this.rows) {
      pen.fillStyle = "#1d2430";
      pen.fillText(name, -Timeline.LABELS, height / 2);
      if (items === deviceLayers) this.drawLayers(pen, height);
      else this.drawSlices(pen, this.visible(items), height);
      pen.translate(0, Timeline.ROW);
    }
  }

  drawAxis(pen) {
    const least = (110 * this.span) / this.width;
    const tick = Math.max([1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(least))).find((t) => t >= least), 1);
    pen.fillStyle = "#5b6575";
    for (let cycle = Math.ceil(this.begin / tick) * tick; cycle < this.begin + this.span; cycle += tick) {
      pen.fillRect(Math.round(this.xOf(cycle)), 2, 1, Timeline.AXIS - 4);
      const [text, left] = [grouped(cycle), this.xOf(cycle) + 4];
      if (left + pen.measureText(text).width <= this.width) pen.fillText(text, left, 10);
    }
  }

  // Marks where an item ends, and names it, if there is room.
  drawLabel(pen, label, begin, end, height, color) {
    const left = Math.max(this.xOf(begin), 0);
    const room = Math.min(this.xOf(end), this.width) - left;
    pen.fillStyle = "#fff";
    if (room > 5) pen.fillRect(Math.round(this.xOf(end)) - 1, 0, 1, height);
    if (room < 36) return;
    pen.save();
    pen.beginPath();
    pen.rect(left, 0, room - 3, height);
    pen.clip();
    pen.fillStyle = color;
    pen.fillText(label, left + 4, height / 2);
    pen.restore();
  }

  drawLayers(pen, height) {
    for (const layer of this.visible(deviceLayers)) {
      const left = Math.max(this.xOf(layer.begin), 0);
      pen.fillStyle = "#d5dce8";
      pen.fillRect(left, 0, Math.min(this.xOf(layer.end), this.width) - left, height);
      this.drawLabel(pen, layer.name, layer.begin, layer.end, height, "#1d2430");
    }
  }

  // Each column of pixels shows how its cycles divide, so the picture is true at any zoom.
  drawSlices(pen, slices, height) {
    const { width } = this;
    const shares = kinds.map(() => new Float32Array(Math.ceil(width)));
    for (const slice of slices) {
      let cycle = slice.begin;
      const add = (kind, cycles) => {
        const left = Math.max(this.xOf(cycle), 0);
        const right = Math.min(this.xOf((cycle += cycles)), width);
        for (let x = Math.floor(left); x < right; ++x) shares[kind][x] += Math.min(right, x + 1) - Math.max(left, x);
      };
      add(TOKEN_WAIT, slice.token);
      add(FETCH_WAIT, slice.fetch);
      add(MEMORY_WAIT, slice.memory);
      add(slice.activity, slice.busy);
    }
    const tops = new Float32Array(Math.ceil(width)).fill(height);
    for (const kind of [...activities.keys(), MEMORY_WAIT, FETCH_WAIT, TOKEN_WAIT]) {
      pen.fillStyle = kinds[kind].color;
      shares[kind].forEach((share, x) => {
        const size = Math.min(share * height, tops[x]);
        if (size > 0) pen.fillRect(x, (tops[x] -= size), 1, size);
      });
    }
    for (const { index, text, end, busy } of slices) {
      if (busy * width > 5 * this.span) this.drawLabel(pen, `${index} ${text}`, end - busy, end, height, "#fff");
    }
  }
}

// ---- Tables

function addRow(table, cells, where = "device") {
  const row = html("tr", { class: where }, ...cells.map((cell) => (cell instanceof Node ? cell : html("td", {}, cell))));
  byId(table).tBodies[0].append(row);
  return row;
}

// Makes a row show its period on the timeline.
function leadTo(period, timeline, row) {
  row.tabIndex = 0;
  row.onclick = () => {
    timeline.show(period.begin, period.end);
    timeline.canvas.scrollIntoView({ block: "center" });
  };
  row.onkeydown = ({ key }) => key === "Enter" && row.onclick();
}

const nameCell = (name) => html("td", { class: "name", title: name }, name);
const textCell = (content) => html("td", { class: "text" }, content);
const macsCell = (macs) => (macs > 0 ? grouped(macs) : "-");

function fillOperators() {
  for (const layers of [deviceLayers, hostLayers]) {
    const byOp = new Map(layers.map(({ op }) => [op, []]));
    for (const layer of layers) byOp.get(layer.op).push(layer);
    const rows = [...byOp].map(([op, group]) => ({
      op, where: group[0].where, count: group.length, macs: total(group, "macs"),
      cycles: layers === deviceLayers ? sum(group.map(cyclesOf)) : 0,
    }));
    rows.sort((a, b) => b.cycles - a.cycles || b.macs - a.macs || b.count - a.count);
    for (const { op, where, count, macs, cycles } of rows) {
      const time = where === "device" ? [grouped(cycles), percent(cycles, data.cycles)] : ["-", "-"];
      addRow("operators", [nameCell(op || "-"), textCell(where), grouped(count), macsCell(macs), ...time], where);
    }
  }
}

function fillLayers(timeline) {
  if (memoryIsSlower) [byId("reads").textContent, byId("writes").textContent] = ["DRAM read", "DRAM write"];
  let row = 0;
  for (const layer of data.layers) {
    const where = layer.where === "device" && data.launchEnds.length > 1 ? `launch ${layer.launch}` : layer.where;
    const op = nameCell(layer.op);
    op.append(html("div", { class: "note shape" }, layer.shape));
    const cells = [nameCell(layer.name), op, textCell(where), macsCell(layer.macs)];
    if (layer.where === "host") {
      addRow("layers", [...cells, html("td", { class: "text note", colspan: 10 }, `not timed; ${grouped(layer.elements)} output elements`)], "host");
      continue;
    }
    const cycles = cyclesOf(layer);
    leadTo(layer, timeline, addRow("layers", [
      ...cells, grouped(cycles), percent(cycles, data.cycles),
      ...["gemm", "macs", "alu", "read_bus", "write_bus"].map((unit) => share(layer.use?.[unit])),
      html("td", {}, html("div", { class: "bar" }, ...pathParts(layer.critical))),
      textCell(cycles > 0 ? swatch(activityNamed(layer.limit), layer.limit) : "-"),
      joules(data.estimates?.layers[row++]),
    ]));
  }
}

function fillCriticalPath(timeline) {
  const cycles = activities.map((_, i) => sum(deviceLayers.map(({ critical }) => critical[i])));
  byId("path").append(...pathParts(cycles));
  byId("path-key").append(...activities.map((kind, i) => swatch(kind, `${kind.name} ${percent(cycles[i], data.cycles)}`)));
  for (const step of data.steps) {
    const around = { begin: step.begin - cyclesOf(step), end: step.end + cyclesOf(step) };
    leadTo(around, timeline, addRow("steps", [
      grouped(step.index), grouped(cyclesOf(step)), grouped(step.waiting), nameCell(step.from), html("td", { class: "code" }, step.text),
    ]));
  }
}

const fillCards = (list, cards) => byId(list).append(
  ...Object.entries(cards).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));

function fillEstimates({ technology, area, energy }) {
  const colors = ["#0072b2", "#cc79a7", "#7f7f7f", "#009e73", "#56b4e9", "#e69f00", "#8c6d31", "#7b68c8", "#bcbd22", "#d55e00", "#1d2430"];
  const parts = Object.entries(energy.components)
    .map(([name, value], i) => ({ name, value, color: colors[i] })).filter(({ value }) => value > 0);
  byId("estimates").hidden = false;
  byId("technology").textContent = technology;
  fillCards("estimate-summary", {
    "energy": joules(energy.joules),
    "chip": `${area.mm2.toPrecision(3)} mm²`,
    "LUTs": grouped(area.luts),
    "flip-flops": grouped(area.flip_flops),
    "DSPs": grouped(area.dsps),
    "block RAMs": area.brams.toLocaleString("en-US"),
  });
  byId("energy").append(...parts.map(({ name, value, color }) =>
    html("span", { style: `flex:${(100 * value) / energy.joules};background:${color}`, title: `${name}: ${joules(value)}` })));
  byId("energy-key").append(...parts.map((part) => swatch(part, `${part.name} ${percent(part.value, energy.joules)}`)));
}

function fillSummary() {
  const costs = [
    [data.dramMbps, `Reads and writes share ${data.dramMbps} MB/s. `],
    [data.burstNs, `A burst takes at least ${data.burstNs} ns. `],
    [data.launchUs, `A launch costs the host ${data.launchUs} µs. `],
  ].filter(([value]) => value > 0).map(([, words]) => words);
  byId("machine").textContent = `The ${data.isa} core: batch ${data.batch}, block ${data.block}, ` +
    `a ${8 * data.busBytes}-bit bus with a latency of ${data.latency} cycles, ${data.clockMhz} MHz. ` + costs.join("") +
    (data.samples > 1 ? `The figures are for ${data.samples} samples at once, but the energy is for each.` : "The figures are for one sample.");
  fillCards("summary", {
    "cycles": grouped(data.cycles),
    "device time": `${(data.cycles / data.clockMhz / 1e3).toPrecision(4)} ms`,
    ...(data.launchUs > 0 && { "latency": `${(1e3 * data.latencySeconds).toPrecision(4)} ms` }),
    "launches": grouped(data.launchEnds.length),
    "MACs": knowsMacs ? grouped(total(deviceLayers, "macs")) : "-",
    "GEMM use": percent(total(deviceLayers, "gemmSteps"), data.cycles),
    "MAC use": knowsMacs ? percent(total(deviceLayers, "performedMacs"), peakMacs * data.cycles) : "-",
    "bytes loaded": grouped(total(deviceLayers, "loaded")),
    "bytes stored": grouped(total(deviceLayers, "stored")),
    "instructions": grouped(data.instructions),
  });
  fillCards("host-summary", {
    "layers": grouped(hostLayers.length),
    "MACs": grouped(total(hostLayers, "macs")),
    "output elements": grouped(total(hostLayers, "elements")),
  });
  if (data.launchUs > 0) byId("times").textContent = "The latency adds the launches' cost to the device time. Neither has the host's layers.";
  byId("host-side").hidden = !data.isNetwork;
  byId("timeline-key").append(...kinds.map((kind, i) => swatch(kind, i === WAITING ? "tokens only" : kind.name)));
  if (data.merged > 1) byId("merged").textContent = `A slice is ${data.merged} instructions, named after the longest.`;
}

// ---- Roofline

function drawRoofline() {
  if (!knowsMacs) byId("full-steps").textContent = "This program states no MACs, so each GEMM step counts as a full one.";
  if (memoryIsSlower) byId("roof-bytes").textContent = "The memory is slower than the bus, so the bytes are those of reads and writes together.";
  byId("short-bursts").hidden = data.burstNs === 0;
  const points = deviceLayers.filter(({ use }) => use).map((layer) => {
    const { macs, gemm, read_bus, write_bus } = layer.use;
    const y = (macs ?? gemm) * peakMacs;
    const moving = memoryIsSlower ? read_bus + write_bus : Math.max(read_bus, write_bus);
    return { layer, x: y / (moving * peakBytes), y };
  }).filter(({ x }) => x > 0 && Number.isFinite(x));
  const ridge = peakMacs / peakBytes;

  // Logarithmic, with a tick at each power of 2.
  const axis = (values, from, to) => {
    const low = Math.floor(Math.log2(Math.min(...values)) - 0.2);
    const high = Math.ceil(Math.log2(Math.max(...values)) + 0.2);
    const ticks = Array.from({ length: high - low + 1 }, (_, i) => 2 ** (low + i));
    return { ticks, at: (value) => from + ((to - from) * (Math.log2(value) - low)) / (high - low) };
  };
  const [left, right, top, bottom] = [64, 740, 12, 336];
  const x = axis([ridge / 4, ridge * 4, ...points.map((point) => point.x)], left, right);
  const y = axis([x.ticks[0] * peakBytes * 1.2, peakMacs, ...points.map((point) => point.y)], bottom, top);

  const label = (atX, atY, anchor, words, more) => svg("text", { x: atX, y: atY, "text-anchor": anchor, fill: "#5b6575", ...more }, words);
  const grid = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: "#e4e8ee" });
  const tickName = (value) => (value >= 1 ? grouped(value) : `1/${1 / value}`);
  const roof = [[left, y.at(x.ticks[0] * peakBytes)], [x.at(ridge), y.at(peakMacs)], [right, y.at(peakMacs)]];
  byId("roofline").append(
    ...x.ticks.flatMap((tick) => [grid(x.at(tick), top, x.at(tick), bottom), label(x.at(tick), bottom + 16, "middle", tickName(tick))]),
    ...y.ticks.flatMap((tick) => [grid(left, y.at(tick), right, y.at(tick)), label(left - 6, y.at(tick) + 4, "end", tickName(tick))]),
    label((left + right) / 2, bottom + 36, "middle", "MACs a byte"),
    label(-(top + bottom) / 2, 14, "middle", "MACs a cycle", { transform: "rotate(-90)" }),
    svg("polyline", { points: roof.join(" "), fill: "none", stroke: "#1d2430", "stroke-width": 2 }),
    label(right, y.at(peakMacs) - 8, "end", `${grouped(peakMacs)} MACs a cycle, ${Number(peakBytes.toPrecision(3))} bytes a cycle`),
    ...points.map((point) => svg("circle",
      { cx: x.at(point.x), cy: y.at(point.y), r: 6, fill: activityNamed(point.layer.limit).color, stroke: "#fff", opacity: 0.85 },
      svg("title", {}, `${point.layer.name}\n${point.y.toPrecision(3)} MACs a cycle at ${point.x.toPrecision(3)} a byte`))),
  );
}

const timeline = new Timeline(byId("timeline"));
fillSummary();
if (data.estimates) fillEstimates(data.estimates);
fillOperators();
fillLayers(timeline);
fillCriticalPath(timeline);
drawRoofline();
