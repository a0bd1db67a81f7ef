"use strict";
// The explorer's chart: on the screen, on paper and as a file.

const ON_WHITE = { ink: "#1f2328", paper: "#fff", grid: "#e3e3e3" };
const PRINTED = { width: 640, height: 400 };
const dark = matchMedia("(prefers-color-scheme: dark)");
const printMedium = matchMedia("print");
let printing = false;
let isChartLoading = true;

// Plotly reads texts as a kind of HTML.
const asText = (text) => text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function axisOf(name, scale, range, colours, { offset, ...ticks }) {
  const kinds = new Set(shownRuns().map((run) => run.to));
  const label = catalogue.labels[kinds.size === 1 ? [...kinds][0] : "mixed"][name];
  const named = new Map([[LOG, words.log_scale], [TOP_MAGNIFIED, words.top_magnified]]).get(scale) ?? "…";
  return {
    title: { text: asText(named.replace("…", offset ? `${label} − ${offset}` : label)) },
    type: scale === LOG ? "log" : "linear",
    range,
    autorange: false,
    ...ticks,
    tickangle: 0,
    gridcolor: colours.grid,
    zeroline: false,
  };
}

function layout({ range }, colours, width, height) {
  return {
    xaxis: axisOf(view.x, xScale(), xRange(), colours, xTicks(width - MARGIN.l - MARGIN.r)),
    yaxis: axisOf(view.y, yScale(), range, colours, yTicks(range, height - MARGIN.t - MARGIN.b)),
    font: { color: colours.ink, family: getComputedStyle(form).fontFamily },
    paper_bgcolor: colours.paper,
    plot_bgcolor: colours.paper,
    margin: { ...MARGIN },
    hovermode: false,
    showlegend: false,
    width,
    height,
  };
}

function drawChart() {
  const shown = linesInView();
  drawnLines = shown.lines;
  plot.classList.toggle("blank", !window.Plotly || drawnLines.every((line) => !line.columns.size));
  if (!window.Plotly) return;
  const page = getComputedStyle(document.body);
  const onScreen = { ink: page.color, paper: page.backgroundColor, grid: dark.matches ? "#363a40" : ON_WHITE.grid };
  const drawn = printing || printMedium.matches
    ? layout(shown, ON_WHITE, PRINTED.width, PRINTED.height)
    : layout(shown, onScreen, plot.clientWidth, plot.clientHeight);
  Plotly.react(plot, drawnLines.map(traceOf), drawn, { displayModeBar: false, doubleClick: false, showTips: false });
  highlight(null);
}

function save(format) {
  if (plot.classList.contains("blank")) return;
  const shown = linesInView();
  const [width, height] = [900, 520];
  const legendHeight = 20 * shown.lines.length + 20;
  const whole = layout(shown, ON_WHITE, width, height);
  whole.showlegend = true;
  whole.margin.b += legendHeight;
  whole.legend = { x: 0, y: 0, yref: "container", yanchor: "bottom", maxheight: legendHeight };
  const size = { width, height: height + legendHeight, scale: format === "png" ? 2 : 1 };
  const chart = { data: shown.lines.map(traceOf), layout: whole };
  Plotly.downloadImage(chart, { format, filename: `${view.y}-by-${view.x}`, ...size });
}

// Plotly is large, so the controls and the table do not wait for it.
async function loadChart() {
  await load(catalogue.plotly);
  isChartLoading = false;
  draw();
  if (!window.Plotly) return;
  watchZooming();
  watchPointing();
  for (const medium of [dark, printMedium]) medium.addEventListener("change", drawChart);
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
