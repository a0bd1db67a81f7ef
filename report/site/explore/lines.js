"use strict";
// The chart's lines: how each run looks, which lie on one another, and which one is pointed at.

const DASHES = [[], [6, 3], [2, 2], [8, 3, 2, 3], [12, 3], [3, 5], [8, 3, 2, 3, 2, 3]];
const COLUMNS = 120; // of the chart, in each of which a line has a lowest and a highest point
const TOUCHING = 0.008; // of the chart's height
const NEAR = 8; // pixels from a line
const PALE = 0.3; // the opacity of a former curve
let drawnLines = [];

// A run keeps its style in every view. Runs of one colour differ in symbols, and within an experiment in dashes.
function styleOf(run) {
  if (run.successor) return styleOf(run.successor);
  const alike = allRuns.filter((other) => other.colour === run.colour);
  const place = alike.filter((other) => other.experiment === run.experiment).indexOf(run);
  const symbols = [["", []], ...catalogue.symbols];
  const [symbol, corners] = symbols[alike.indexOf(run) % symbols.length];
  return { dash: DASHES[place % DASHES.length], symbol, corners };
}

const traceId = (run) => (run.successor ? `${traceId(run.successor)}-former` : `-${allRuns.indexOf(run)}`);

function nameOf(run, runs) {
  const ofSeveral = runs.some((other) => other.experiment !== run.experiment);
  return ofSeveral ? `${run.experiment}: ${run.name}` : run.name;
}

// Returns the view's `lines`, and the `range` of y. A line's `beneath` counts the lines that cover it.
function linesInView() {
  const lines = shownRuns().filter(curveOf).map((run) => {
    const curve = curveOf(run);
    const places = visible(curve[view.x], curve.values);
    return { run, x: places.map((i) => curve[view.x][i]), y: places.map((i) => curve.values[i]), beneath: 0 };
  });
  const range = yRange(lines.flatMap((line) => line.y).map(yScale().to));
  for (const line of lines) line.columns = columnsOf(line, range);
  for (let lower = lines.length - 2; lower >= 0; lower--) {
    const above = lines.slice(lower + 1).filter((upper) => !upper.run.successor && coincide(lines[lower], upper));
    lines[lower].beneath = Math.max(0, ...above.map((upper) => upper.beneath + 1));
  }
  return { lines, range };
}

// Returns, for each column that a line crosses, its lowest and highest share of the chart's height.
function columnsOf({ x, y }, [low, high]) {
  const [start, end] = xRange();
  const across = x.map((value) => (COLUMNS * (xScale().to(value) - start)) / (end - start));
  const up = y.map((value) => (yScale().to(value) - low) / (high - low));
  const columns = new Map();
  const add = (column, share) => {
    if (!(column >= 0 && column <= COLUMNS && share >= 0 && share <= 1)) return;
    const [least, most] = columns.get(column) ?? [share, share];
    columns.set(column, [Math.min(least, share), Math.max(most, share)]);
  };
  across.forEach((here, i) => {
    add(Math.floor(here), up[i]);
    const slope = (up[i + 1] - up[i]) / (across[i + 1] - here);
    for (let edge = Math.max(Math.floor(here) + 1, 0); edge <= Math.min(across[i + 1], COLUMNS); edge++) {
      add(edge - 1, up[i] + slope * (edge - here));
      add(edge, up[i] + slope * (edge - here));
    }
  });
  return columns;
}

// Tells whether the upper line hides the lower along most of the shorter one, if that is no mere stub.
function coincide(lower, upper) {
  const hidden = [...lower.columns].filter(([column, [least, most]]) => {
    const [bottom, top] = upper.columns.get(column) ?? [];
    return least > bottom - TOUCHING && most < top + TOUCHING;
  });
  return hidden.length > Math.max(0.75 * Math.min(lower.columns.size, upper.columns.size), COLUMNS / 10);
}

// A line beneath others is wider and paler, as in the report's figures.
function traceOf({ run, x, y, beneath }) {
  const { dash, symbol } = styleOf(run);
  const marksEach = x.length === 1 || (view.from !== null && x.length < 150);
  const wider = 2.5 * Math.min(beneath, 3);
  return {
    uid: traceId(run),
    name: asText(nameOf(run, shownRuns())),
    x,
    y: yScale() === TOP_MAGNIFIED ? y.map(TOP_MAGNIFIED.to) : y,
    mode: marksEach || symbol ? "lines+markers" : "lines",
    opacity: run.successor ? PALE : beneath ? 0.5 : 1,
    line: { color: run.colour, width: 1.5 + wider, dash: dash.map((length) => `${length}px`).join() || "solid" },
    marker: { symbol: symbol || "circle", size: marksEach ? 5 + wider : 8, maxdisplayed: marksEach ? 0 : 6 },
  };
}

function runNear(pointer) {
  const [across, up] = sharesAt(pointer);
  let [nearest, least] = [undefined, NEAR / axisHeight()];
  for (const { run, columns } of drawnLines) {
    const [bottom, top] = columns.get(Math.floor(COLUMNS * across)) ?? [];
    const distance = Math.max(bottom - up, up - top, 0);
    if (distance <= least) [nearest, least] = [run.id, distance];
  }
  return nearest;
}

// The other lines fade. This is no part of the view, so neither a link nor a saved file has it.
function highlight(id) {
  const isDrawn = drawnLines.some(({ run }) => run.id === id);
  for (const { run } of drawnLines) {
    const trace = plot.querySelector(`.trace${traceId(run)}`);
    trace?.classList.toggle("faded", isDrawn && run.id !== id);
  }
  for (const row of form.querySelectorAll("[data-run]")) row.classList.toggle("pointed", row.dataset.run === id);
}

// A mouse points at a line, its row or its box; a finger at its row, and the keyboard at its box.
function watchPointing() {
  const ofRow = ({ target }) => target.closest("[data-run]")?.dataset.run;
  const ofBox = ({ target }) => target.closest("label")?.querySelector("[name=run]")?.value;
  addEventListener("pointerdown", (event) => highlight(ofRow(event)));
  addEventListener("pointermove", (event) => {
    if (event.pointerType !== "mouse") return;
    highlight(plot.contains(event.target) ? runNear(event) : (ofRow(event) ?? ofBox(event)));
  });
  form.addEventListener("keyup", (event) => highlight(ofBox(event)));
}
