"use strict";
// The explorer has one state, `view`. Controls change it by `go` or `readAt`, and nothing else; the address,
// the fields, the chart and the table all follow it.
// This script loads last. templates/_explorer.html has the controls.

const catalogue = JSON.parse(document.getElementById("catalogue").textContent);
const { words } = catalogue;
const form = document.getElementById("controls");
const plot = document.getElementById("plot");
const allRuns = [...catalogue.runs, ...catalogue.cells];
const NO_ZOOM = { from: null, to: null, low: null, high: null };
let tickedLast; // the box of the run that was chosen last, until another control is used
let opening; // the view of an address that names none
let view; // runs (ids), x, y, logX, logY, the ends of the zoom, and `at`, the x that is read

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);
// The preview gives an edited run its `former` self, whose `successor` it is.
const withFormer = (run) => (run.former ? [run.former, run] : [run]);
const shownRuns = () => allRuns.filter((run) => view.runs.includes(run.id)).flatMap(withFormer);

function fromForm() {
  const runs = new FormData(form).getAll("run");
  return { runs, x: form.x.value, y: form.y.value, logX: form.logX.checked, logY: form.logY.checked };
}

function fromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const found = { ...opening };
  if (given.has("runs")) found.runs = given.get("runs").split(",").filter(Boolean);
  for (const axis of ["x", "y"]) {
    const isOffered = [...form[axis].options].some((option) => option.value === given.get(axis));
    if (isOffered) found[axis] = given.get(axis);
  }
  if (given.has("log")) {
    found.logX = given.get("log").includes("x");
    found.logY = given.get("log").includes("y");
  }
  for (const name of [...Object.keys(NO_ZOOM), "at"]) {
    const value = parseFloat(given.get(name));
    found[name] = Number.isFinite(value) ? value : null;
  }
  if (!isRange(found.from, found.to, found.logX)) found.from = found.to = null;
  if (!isRange(found.low, found.high, found.logY)) found.low = found.high = null;
  return found;
}

function isRange(start, end, log) {
  return start !== null && end !== null && start < end && (end > 0 || !log);
}

function address({ runs, x, y, logX, logY, ...numbers }) {
  const parts = new URLSearchParams({ runs, x, y, log: (logX ? "x" : "") + (logY ? "y" : "") });
  for (const [name, value] of Object.entries(numbers)) {
    if (value !== null) parts.set(name, value);
  }
  return `#${parts}`.replaceAll("%2C", ",");
}

function go(changes, { isSameEntry = false } = {}) {
  const before = address(view);
  view = { ...view, ...changes };
  if (address(view) !== before) writeAddress(isSameEntry ? "replaceState" : "pushState");
  show();
}

// Reading another step is not worth an entry in the history, or a new drawing.
function readAt(at) {
  view = { ...view, at };
  writeAddress("replaceState");
  showReadout(at);
}

function writeAddress(how) {
  try {
    history[how](null, "", address(view));
  } catch { // Browsers refuse many in a short time, as from a key that is held down.
    setTimeout(writeAddress, 1000, "replaceState");
  }
  linkEditions();
}

function readAddress() {
  view = fromAddress();
  linkEditions();
  show();
}

function linkEditions() {
  for (const link of document.querySelectorAll("a[hreflang]")) link.hash = address(view);
}

// A field that says so already is left alone, as it may be being typed in.
function fill(field, value) {
  if (field.valueAsNumber !== value) field.value = value === null ? "" : Number(value.toPrecision(12));
}

function show() {
  form.x.value = view.x;
  form.y.value = view.y;
  form.logX.checked = view.logX;
  form.logY.checked = view.logY;
  for (const name of ["from", "to", "at"]) fill(form[name], view[name]);
  for (const box of form.querySelectorAll("[name=run]")) box.checked = view.runs.includes(box.value);
  shownRuns().forEach(request);
  draw();
}

// On a phone, the table grows above the boxes. The page scrolls by as much, so that they stay put.
function draw() {
  const top = tickedLast?.getBoundingClientRect().top;
  drawChart();
  listRuns();
  [form.from.placeholder, form.to.placeholder] = extent().map((end) => Number(end.toPrecision(7)));
  if (top > 0 && top < innerHeight) scrollBy(0, tickedLast.getBoundingClientRect().top - top);
}

function changed({ target }) {
  const { runs, ...axes } = fromForm();
  tickedLast = target.name === "run" ? target : undefined;
  if (target.name === "run" && target.checked) {
    add(allRuns.find((run) => run.id === target.value), runs);
  } else if (target.name === "run") {
    go({ runs });
  } else if (target.name === "from" || target.name === "to") {
    zoomToTyped();
  } else if (target.name === "x") {
    go({ ...axes, ...NO_ZOOM, at: null });
  } else if (target.name === "y") {
    go({ ...axes, low: null, high: null, logY: axes.logY || catalogue.logarithmic.includes(axes.y) });
  } else if (target.name === "logX" || target.name === "logY") {
    go(axes);
  }
}

// A field that is empty stands for the end of the curves. It stays empty, as it may be typed in next.
function zoomToTyped() {
  const empty = [form.from, form.to].filter((field) => !field.value);
  if (empty.length === 2) return go(NO_ZOOM);
  const [first, last] = extent();
  const from = form.from.value ? form.from.valueAsNumber : first;
  const to = form.to.value ? form.to.valueAsNumber : last;
  if (!isRange(from, to, view.logX)) return tell(words.bad_range);
  go({ ...NO_ZOOM, from, to });
  for (const field of empty) field.value = "";
}

// The view changes as far as it must to show a run that is ticked. A cell of the map has distances only.
async function add(run, runs) {
  const loading = request(run);
  const changes = { runs };
  if (run.stored && view.y !== "distance") Object.assign(changes, { y: "distance", logY: true, low: null, high: null });
  if (run.stored && runs.length === 1) Object.assign(changes, { x: "epochs", logX: false, ...NO_ZOOM, at: null });
  go(changes);
  await loading;
  for (const wider of [{ low: null, high: null }, NO_ZOOM]) {
    if (drawnLines.some((line) => line.run === run && !line.columns.size)) go(wider, { isSameEntry: true });
  }
}

opening = fromForm();
readAddress();
watchReading();
loadChart();
form.zoom_in.onclick = () => zoomBy(1 / 4);
form.zoom_out.onclick = () => zoomBy(4);
form.whole.onclick = () => go(NO_ZOOM);
form.png.onclick = () => save("png");
form.svg.onclick = () => save("svg");
for (const field of form.querySelectorAll("[type=number]")) field.onfocus = () => field.select();
form.addEventListener("change", changed);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", readAddress);
form.dataset.isReady = true;
