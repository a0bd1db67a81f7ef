"use strict";
// The explorer's chart: on the screen, on paper and as a file.

const MARGIN = { t: 10, r: 24, b: 46, l: 72 }; // fixed, so that a pixel's x can be worked out
const DASHES = [[], [6, 3], [2, 2], [8, 3, 2, 3], [12, 3], [3, 5], [8, 3, 2, 3, 2, 3]];
const ON_WHITE = { ink: "#1f2328", paper: "#fff", grid: "#e3e3e3" };
const PRINTED = { width: 640, height: 400 };
const dark = matchMedia("(prefers-color-scheme: dark)");
const printMedium = matchMedia("print");
const touch = matchMedia("(pointer: coarse)");
let printing = false;

// Plotly reads texts as a kind of HTML.
const asText = (text) => text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

// Runs of one colour differ in dashes and symbols.
function lookOf(run, runs) {
  const place = runs.filter((other) => other.colour === run.colour).indexOf(run);
  const symbols = [["", []], ...catalogue.symbols];
  const [symbol, corners] = symbols[place % symbols.length];
  return { dash: DASHES[place % DASHES.length], symbol, corners };
}

function nameOf(run, runs) {
  const ofSeveral = runs.some((other) => other.experiment !== run.experiment);
  return ofSeveral ? `${run.experiment}: ${run.name}` : run.name;
}

function traces() {
  const runs = shownRuns();
  return runs.filter(curveOf).map((run) => {
    const curve = curveOf(run);
    const places = visible(curve[view.x], curve.values);
    const { dash, symbol } = lookOf(run, runs);
    const marksEach = places.length === 1 || (view.from !== null && places.length < 150);
    return {
      name: asText(nameOf(run, runs)),
      x: places.map((i) => curve[view.x][i]),
      y: places.map((i) => curve.values[i]),
      mode: marksEach || symbol ? "lines+markers" : "lines",
      line: { color: run.colour, width: 1.5, dash: dash.map((length) => `${length}px`).join() || "solid" },
      marker: { symbol: symbol || "circle", size: marksEach ? 5 : 8, maxdisplayed: marksEach ? 0 : 6 },
    };
  });
}

function yFormat(data) {
  if (view.y === "test_accuracy") return ".4~%";
  const needsPowers = data.some(({ y }) => y.some((value) => (value > 0 && value < 1e-3) || value > 1e5));
  return needsPowers ? "" : ",.8~r";
}

function layout(data, colours) {
  const isNarrow = plot.clientWidth < 500;
  const kinds = new Set(shownRuns().map((run) => run.to));
  const labels = catalogue.labels[kinds.size === 1 ? [...kinds][0] : "mixed"];
  const axis = (name, log, ends, tickformat) => ({
    title: { text: asText(log ? words.log_scale.replace("…", labels[name]) : labels[name]) },
    type: log ? "log" : "linear",
    autorange: ends[0] === null,
    range: ends[0] === null ? undefined : ends.map(log ? Math.log10 : Number),
    tickformat,
    exponentformat: "power",
    minorloglabels: "complete",
    gridcolor: colours.grid,
    zeroline: false,
  });
  return {
    xaxis: { ...axis(view.x, view.logX, [view.from, view.to], ",.10~r"), tickangle: 0, nticks: isNarrow ? 4 : 9 },
    yaxis: { ...axis(view.y, view.logY, [view.low, view.high], yFormat(data)), nticks: view.logY ? 6 : 11 },
    font: { color: colours.ink, family: getComputedStyle(form).fontFamily },
    paper_bgcolor: colours.paper,
    plot_bgcolor: colours.paper,
    margin: { ...MARGIN },
    hovermode: false,
    showlegend: false,
    dragmode: touch.matches ? false : "zoom", // a finger scrolls the page
  };
}

function drawChart() {
  const data = traces();
  const page = getComputedStyle(document.body);
  const onScreen = { ink: page.color, paper: page.backgroundColor, grid: dark.matches ? "#363a40" : ON_WHITE.grid };
  const look = printing || printMedium.matches
    ? { ...layout(data, ON_WHITE), ...PRINTED }
    : { ...layout(data, onScreen), width: plot.clientWidth, height: plot.clientHeight };
  Plotly.react(plot, data, look, { displayModeBar: false, doubleClick: false, showTips: false });
}

function save(format) {
  const data = traces();
  const [width, height] = [900, 520];
  const legendHeight = 20 * data.length + 20;
  const whole = layout(data, ON_WHITE);
  whole.showlegend = true;
  whole.margin.b += legendHeight;
  whole.legend = { x: 0, y: 0, yref: "container", yanchor: "bottom", maxheight: legendHeight };
  const size = { width, height: height + legendHeight, scale: format === "png" ? 2 : 1 };
  Plotly.downloadImage({ data, layout: whole }, { format, filename: `${view.y}-by-${view.x}`, ...size });
}

// Between values of x and shares of the axis, from 0 to 1.
function xAt(share) {
  const [start, end] = plot.layout.xaxis.range;
  const position = start + share * (end - start);
  return view.logX ? 10 ** position : position;
}

function shareOf(x) {
  const [start, end] = plot.layout.xaxis.range;
  return ((view.logX ? Math.log10(x) : x) - start) / (end - start);
}

const axisWidth = () => plot.layout.width - MARGIN.l - MARGIN.r;

// Of the numbers from `low` to `high`, one with the fewest digits.
function roundest(low, high) {
  if (low <= 0 && high >= 0) return 0;
  for (let digits = 1; digits < 12; digits++) {
    const rounded = Number(((low + high) / 2).toPrecision(digits));
    if (low <= rounded && rounded <= high) return rounded;
  }
  return low;
}

// No pointer is truer than a pixel, so this is the roundest x that near to a share of the axis.
const roundXAt = (share) => roundest(xAt(share - 1 / axisWidth()), xAt(share + 1 / axisWidth()));

// Around the x that is being read, if that is in view.
function zoomBy(factor) {
  const read = view.at === null ? NaN : shareOf(view.at);
  const middle = read >= 0 && read <= 1 ? read : 0.5;
  const [first, last] = extent();
  const from = Math.max(roundXAt(middle * (1 - factor)), first);
  const to = Math.min(roundXAt(middle + (1 - middle) * factor), last);
  go(from === first && to === last ? NO_ZOOM : { ...NO_ZOOM, from, to });
}

// The reader has dragged out a box, or along an axis.
function dragged() {
  const { xaxis, yaxis } = plot.layout;
  const [from, to] = xaxis.autorange ? [null, null] : [roundXAt(0), roundXAt(1)];
  const [low, high] = yaxis.autorange ? [null, null] : yaxis.range.map((end) => (view.logY ? 10 ** end : end));
  go({ from, to, low, high });
}

function watchChart() {
  plot.on("plotly_relayout", dragged);
  plot.on("plotly_doubleclick", () => go(NO_ZOOM));
  for (const medium of [dark, printMedium, touch]) medium.addEventListener("change", drawChart);
  for (const name of ["beforeprint", "afterprint"]) {
    addEventListener(name, () => {
      printing = name === "beforeprint";
      drawChart();
    });
  }
  new ResizeObserver(() => {
    drawChart();
    showReadout(view.at);
  }).observe(plot);
}
