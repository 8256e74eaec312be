"use strict";
// Everything that comes from the user's files is set as text, never as markup.
const { page, report } = JSON.parse(document.getElementById("data").textContent);
const kernels = report.kernels.map((kernel, i) => ({
  ...kernel, short: page.short_names[i], curves: page.curves[page.curve_of[i]],
}));
const find = (selector) => document.querySelector(selector);
const ROWS_AT_ONCE = 300;
const view = { column: null, descending: false, rows: ROWS_AT_ONCE, chosen: kernels[0] };

function add(parent, tag, text = "", attributes = {}) {
  const child = document.createElementNS(parent.namespaceURI, tag);
  child.textContent = text;
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  return parent.appendChild(child);
}

const percent = (value) => (value === null ? "?" : `${Math.round(value)}%`);
const architectureNumber = (name) => parseInt(name.slice(3), 10);
const stack = (kernel) => kernel.local + (kernel.stack ?? kernel.frame);
const spills = (kernel) => (kernel.spill_stores === null ? 0.5 : kernel.spill_stores + kernel.spill_loads);

function spillsText(kernel) {
  if (kernel.spill_stores === null) return "?";
  return spills(kernel) ? `${kernel.spill_stores}/${kernel.spill_loads}` : "0";
}

function size(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const columns = [
  { title: "Kernel", style: "name", value: (k) => k.short },
  { title: "Arch", value: (k) => architectureNumber(k.arch), text: (k) => k.arch + (k.linked ? "" : "*") },
  { title: "Registers", style: "number", value: (k) => k.registers },
  { title: "Shared", style: "number", value: (k) => k.shared },
  { title: "Stack", style: "number", value: stack, text: (k) => stack(k) + (k.stack === null && k.linked ? "+" : "") },
  { title: "Constant", style: "number", value: (k) => k.constant },
  { title: "Spills", style: "number", value: spills, text: spillsText, alarming: (k) => spills(k) >= 1 },
  { title: "Code", style: "number", value: (k) => k.code_size },
  { title: "Block", style: "number", value: (k) => k.block_size ?? 0, text: (k) => k.block_size ?? "?" },
  { title: "Occupancy", style: "number", value: (k) => k.occupancy ?? -1, text: (k) => percent(k.occupancy) },
  { title: "Limited by", value: (k) => k.limited_by ?? "" },
  { title: "Source", value: (k) => k.source ?? "" },
];

function drawTable() {
  const words = find("#filter").value.toLowerCase();
  const architecture = find("#architecture").value;
  const shown = kernels.filter((k) => (!architecture || k.arch === architecture) &&
                                      `${k.name} ${k.source ?? ""}`.toLowerCase().includes(words));
  if (view.column) {
    const { value } = view.column;
    shown.sort((a, b) => ((value(a) > value(b)) - (value(a) < value(b))) * (view.descending ? -1 : 1));
  }
  const body = find("#kernels tbody");
  body.replaceChildren();
  for (const kernel of shown.slice(0, view.rows)) {
    const row = add(body, "tr", "", { tabindex: 0, title: kernel.name, class: kernel === view.chosen ? "chosen" : "" });
    for (const { style = "", value, text = value, alarming } of columns) {
      add(row, "td", text(kernel), { class: alarming?.(kernel) ? `${style} worse` : style });
    }
    row.onclick = () => choose(kernel, row);
    row.onkeydown = (event) => event.key === "Enter" && choose(kernel, row);
  }
  find("#count").textContent = `${Math.min(view.rows, shown.length)} of ${shown.length} rows`;
  find("#more").hidden = shown.length <= view.rows;
}

function drawHeadings() {
  for (const column of columns) {
    const heading = add(find("#kernels thead tr"), "th", "", { class: column.style === "number" ? "number" : "" });
    add(heading, "button", column.title);
    heading.onclick = () => {
      view.descending = view.column === column ? !view.descending : column.style === "number";
      view.column = column;
      find("[aria-sort]")?.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
      drawTable();
    };
  }
}

// `values` are percentages at each multiple of `step`, and each holds for what rounds up to it.
function drawCurve(svg, values, step, label, mark) {
  const last = values.length * step;
  const x = (value) => 44 + (value / last) * 540;
  const y = (value) => 190 - value * 1.8;
  svg.replaceChildren();
  svg.setAttribute("viewBox", "0 0 600 232");
  svg.setAttribute("aria-label", `Occupancy by ${label}`);
  if (!values.length) return;
  for (let level = 0; level <= 100; level += 25) {
    add(svg, "line", "", { x1: x(0), x2: x(last), y1: y(level), y2: y(level) });
    add(svg, "text", `${level}%`, { x: x(0) - 6, y: y(level) + 4, "text-anchor": "end" });
  }
  for (let tick = 0; tick <= last; tick += last / 8) add(svg, "text", tick, { x: x(tick), y: 207, "text-anchor": "middle" });
  add(svg, "text", label, { x: x(last / 2), y: 226, "text-anchor": "middle" });
  const points = values.map((value, i) => `${x(i * step)},${y(value)} ${x((i + 1) * step)},${y(value)}`);
  add(svg, "polyline", "", { points: points.join(" ") });
  add(svg, "circle", "", { cx: x(mark[0]), cy: y(mark[1]), r: 4.5 });
}

function advice(kernel) {
  if (kernel.occupancy === null) return `The limits of ${kernel.arch} are not known.`;
  const limit = kernel.limited_by ? `, limited by ${kernel.limited_by}` : "";
  const gain = kernel.registers_fewer
    ? ` With ${kernel.registers_fewer} fewer registers it would be ${percent(kernel.occupancy_then)}.` : "";
  return `${percent(kernel.occupancy)} on ${kernel.arch} at ${kernel.block_size} threads${limit}. ` +
         `The best block size is ${kernel.best_block_size}.${gain}`;
}

function choose(kernel, row) {
  view.chosen = kernel;
  if (row) {
    find("tr.chosen")?.classList.remove("chosen");
    row.classList.add("chosen");
  }
  find("#chosen").textContent = kernel.name;
  find("#advice").textContent = advice(kernel);
  drawCurve(find("#by-block"), kernel.curves.by_block, 32, "threads in a block", [kernel.block_size, kernel.occupancy]);
  drawCurve(find("#by-registers"), kernel.curves.by_registers, 8, `registers, at ${kernel.block_size} threads`,
            [kernel.registers, kernel.occupancy]);
}

// `start` and `length` are shares of the whole width.
function addBar(chart, label, start, length, text, attributes = {}) {
  add(chart, "span", label, { class: "name" });
  const bar = add(add(chart, "div"), "div", "", { class: "bar", ...attributes });
  Object.assign(bar.style, { marginLeft: `${start * 100}%`, width: `${length * 100}%` });
  add(chart, "span", text, { class: "number quiet" });
}

function drawArchitectures() {
  const totals = new Map();
  for (const kernel of kernels) totals.set(kernel.arch, (totals.get(kernel.arch) ?? 0) + kernel.code_size);
  const largest = Math.max(1, ...totals.values());
  for (const [name, bytes] of [...totals].sort((a, b) => architectureNumber(a[0]) - architectureNumber(b[0]))) {
    addBar(find("#sizes"), name, 0, bytes / largest, size(bytes));
    add(find("#architecture"), "option", name);
  }
  const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const distinct = (some) => new Set(some.map((k) => k.mangled)).size;
  find("#summary").textContent = `${counted(distinct(kernels), "kernel")} for ${counted(totals.size, "architecture")}; ` +
                                 `${distinct(kernels.filter((k) => spills(k) >= 1))} known to spill.`;
}

function drawTimeline() {
  const LONGEST_PAUSE = 2;
  const compiles = page.timeline.sort((a, b) => a.start - b.start);
  if (!compiles.length) return;
  let end = 0;
  let skipped = 0;
  for (const compile of compiles) {
    if (compile.start - skipped > end + LONGEST_PAUSE) skipped = compile.start - end;
    compile.start -= skipped;
    end = Math.max(end, compile.start + compile.seconds, 0.001);
  }
  for (const { name, start, seconds, cached, steps } of compiles) {
    const title = steps.map((step) => `${step.name}: ${step.reused ? "reused" : `${step.seconds} s`}`).join("\n");
    addBar(find("#timeline"), name, start / end, seconds / end, cached ? "from the cache" : `${seconds.toFixed(2)} s`,
           { title, class: cached ? "bar cached" : "bar" });
  }
  find("#timeline-note").textContent = `The latest compile of each CUDA file: ${end.toFixed(1)} s, ` +
                                       "without the pauses between builds. Point at a bar for its steps.";
}

function drawChanges() {
  if (!report.changes) return;
  find("#changes").hidden = false;
  find("#changes h2").textContent = `${report.changes.length ? "Changes" : "No change"} since ${page.compared_with}`;
  find("#changes table").hidden = !report.changes.length;
  for (const change of report.changes) {
    const row = add(find("#changes tbody"), "tr");
    add(row, "td", change.change, { class: change.change });
    add(row, "td", change.name, { class: "name" });
    add(row, "td", change.arch);
    add(row, "td", change.text);
  }
}

document.title = find("#title").textContent = `Kernels of ${page.title}`;
drawChanges();
drawArchitectures();
drawHeadings();
drawTable();
drawTimeline();
if (view.chosen) choose(view.chosen);
find("#filter").oninput = find("#architecture").onchange = drawTable;
find("#more").onclick = () => {
  view.rows *= 4;
  drawTable();
};
