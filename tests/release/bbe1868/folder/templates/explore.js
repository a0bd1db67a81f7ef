"use strict";
// Plotly gets only the points that the current view can show: each strip's lowest and highest.

const catalogue = JSON.parse(document.getElementById("catalogue").textContent);
const form = document.getElementById("controls");
const plot = document.getElementById("plot");
const dark = matchMedia("(prefers-color-scheme: dark)");
const STRIPS = 800;
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const series = new Map();
let view = null; // the range of x that is zoomed to

// Each run's script calls this, with three float32 columns.
function receive(id, encoded) {
  const run = catalogue.runs.find((run) => run.id === id);
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const values = new Float32Array(bytes.buffer);
  const size = values.length / 3;
  const [test_accuracy, distance_w, distance_b] = [0, 1, 2].map((k) =>
    values.subarray(k * size, (k + 1) * size));
  const perEpoch = Math.ceil(run.n / run.batch);
  const step = new Float64Array(size).map((_, i) => i);
  const examples = step.map((i) => Math.floor(i / perEpoch) * run.n + (i % perEpoch) * run.batch);
  const seconds = examples.map((seen) => (run.seconds * seen) / (examples[size - 1] || 1));
  const distance = step.map((i) => Math.hypot(distance_w[i], distance_b[i]));
  series.set(id, { step, examples, seconds, test_accuracy, distance_w, distance_b, distance });
  draw();
}

function visibleSteps(x, y, log) {
  let first = log ? 1 : 0;
  let last = x.length - 1;
  if (view) { // one step beyond each edge, so that the line runs on
    while (first < last && x[first + 1] < view[0]) first++;
    while (last > first && x[last - 1] > view[1]) last--;
  }
  if (last - first < 2 * STRIPS) return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const scale = log ? Math.log : Number;
  const width = (scale(x[last]) - scale(x[first])) / STRIPS;
  const kept = new Set([first, last]);
  for (let i = first; i <= last; ) {
    const edge = scale(x[i]) + width;
    let low = i;
    let high = i;
    for (; i <= last && scale(x[i]) <= edge; i++) {
      if (y[i] < y[low]) low = i;
      if (y[i] > y[high]) high = i;
    }
    kept.add(low).add(high);
  }
  return [...kept].sort((a, b) => a - b);
}

// Plotly reads names as a kind of HTML.
const asText = (text) => text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function draw() {
  const chosen = new Set(new FormData(form).getAll("run"));
  const runs = catalogue.runs.filter((run) => chosen.has(run.id));
  for (const run of runs.filter((run) => !series.has(run.id))) {
    series.set(run.id, null);
    document.head.append(Object.assign(document.createElement("script"), { src: run.file }));
  }
  const [x, y, logX, logY] = [form.x.value, form.y.value, form.logX.checked, form.logY.checked];
  const kinds = new Set(runs.map((run) => run.to));
  const labels = catalogue.labels[kinds.size === 1 ? runs[0].to : "mixed"];
  const several = new Set(runs.map((run) => run.experiment)).size > 1;
  const percent = y === "test_accuracy";
  const traces = runs.filter((run) => series.get(run.id)).map((run, place, drawn) => {
    const columns = series.get(run.id);
    const steps = visibleSteps(columns[x], columns[y], logX);
    const alike = drawn.slice(0, place).filter((other) => other.colour === run.colour).length;
    return {
      name: asText(several ? `${run.experiment}: ${run.name}` : run.name),
      x: steps.map((i) => columns[x][i]),
      y: steps.map((i) => columns[y][i]),
      customdata: steps,
      mode: view && steps.length < 150 ? "lines+markers" : "lines",
      line: { color: run.colour, width: 1.5, dash: DASHES[alike % DASHES.length] },
      hovertemplate:
        `${labels.step}: %{customdata:,}<br>` +
        (x === "step" ? "" : `${labels[x]}: %{x:,.8~r}<br>`) +
        `${catalogue.labels[run.to][y]}: %{y:${percent ? ".2%" : ".6~g"}}`,
    };
  });
  const colours = getComputedStyle(document.body);
  const axis = (name, log) => ({
    title: { text: labels[name] },
    type: log ? "log" : "linear",
    gridcolor: dark.matches ? "#363a40" : "#e3e3e3",
    exponentformat: "power",
    zeroline: false,
    automargin: true,
    uirevision: `${name} ${log}`,
  });
  const layout = {
    xaxis: axis(x, logX),
    yaxis: { ...axis(y, logY), tickformat: percent ? ".4~%" : "" },
    font: { color: colours.color, family: getComputedStyle(form).fontFamily },
    paper_bgcolor: colours.backgroundColor,
    plot_bgcolor: colours.backgroundColor,
    margin: { t: 30, r: 10, b: 50, l: 60 },
    showlegend: true,
    legend: { orientation: "h", y: -0.16, yanchor: "top", itemclick: false, itemdoubleclick: false },
    hoverlabel: { namelength: -1 },
    uirevision: true,
  };
  const modeBarButtons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "autoScale2d"]];
  return Plotly.react(plot, traces, layout, {
    responsive: true, displaylogo: false, doubleClick: "autosize", showTips: false, modeBarButtons,
  });
}

form.addEventListener("change", (event) => {
  if (["x", "logX"].includes(event.target.name)) view = null;
  draw();
});
dark.addEventListener("change", draw);
draw().then(() => plot.on("plotly_relayout", () => {
  const { autorange, range, type } = plot.layout.xaxis;
  view = autorange ? null : range.map((end) => (type === "log" ? 10 ** end : end));
  draw();
}));
