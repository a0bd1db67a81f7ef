"use strict";
// The table under the explorer's chart: its legend, and each shown run's value at one x.

const cursor = document.querySelector(".explorer .cursor");
const notice = document.querySelector(".explorer .notice");
const readout = document.getElementById("readout");
const atLabel = document.querySelector(".explorer .at span");
const TAP = 10; // pixels that a finger may slip
const ROUNDING = 1e-11; // of an x that has been typed, or is in a link, with 12 digits
const grouped = new Intl.NumberFormat("en", { maximumSignificantDigits: 7 });

function key(run) {
  const { dash, corners } = styleOf(run);
  const points = corners.map(([x, y]) => `${15 + 4 * x},${6 - 4 * y}`);
  const innerHTML = `<svg width="30" height="12" aria-hidden="true" color="${run.colour}" opacity="${run.successor ? PALE : 1}">
    <path d="M0 6H30" stroke="currentColor" stroke-width="2" stroke-dasharray="${dash.join(" ") || "none"}"/>
    <polygon points="${points.join(" ")}" fill="currentColor"/></svg>`;
  return element("span", { innerHTML });
}

function tell(...parts) {
  notice.replaceChildren(...parts);
}

function listRuns() {
  const runs = shownRuns();
  const rows = runs.map((run) => {
    const href = run.csv[view.y];
    const row = element("tr", {},
      element("th", { scope: "row" }, key(run), nameOf(run, runs), run.diverged ? ` (${words.diverged})` : ""),
      element("td"),
      element("td"),
      element("td", {}, href ? element("a", { href, download: "" }, "CSV") : ""));
    row.dataset.run = run.id;
    return row;
  });
  readout.tHead.rows[0].cells[2].textContent = form.y.selectedOptions[0].text;
  readout.tBodies[0].replaceChildren(...rows);
  atLabel.textContent = words.read_at.replace("…", catalogue.labels.mixed[view.x]);
  form.at.step = view.x === "step" ? 1 : "any";
  showReadout(view.at);
  tell(...trouble(runs));
}

// Says why the chart shows less than was asked for, if it does.
function trouble(runs) {
  const failed = runs.filter((run) => states.get(run.id) === "failed");
  if (isChartLoading) return [words.loading_chart];
  if (!window.Plotly) return [words.no_chart, " ", button(words.retry, () => location.reload())];
  if (failed.length) {
    const names = failed.map((run) => nameOf(run, runs)).join("; ");
    return [words.failed.replace("…", () => names), " ", button(words.retry, () => retry(failed))];
  }
  if (view.runs.some((id) => !runs.some((run) => run.id === id))) return [words.gone];
  if (!runs.length) return [words.none];
  if (runs.some((run) => states.get(run.id) === "loading")) return [];
  if (!runs.some(curveOf)) return [words.lacking.replace("…", form.y.selectedOptions[0].text)];
  return plot.classList.contains("blank") ? [words.out_of_view] : [];
}

function retry(runs) {
  for (const run of runs) states.delete(run.id);
  show();
}

// With no x, each run's last point in view is read.
function showReadout(at) {
  shownRuns().forEach((run, place) => {
    const [, step, value] = readout.tBodies[0].rows[place].cells;
    [step.textContent, value.textContent] = reading(run, at);
  });
  const share = at === null || !shownXs().length ? NaN : shareOf(at);
  cursor.hidden = !isOnAxis(share);
  cursor.style.inset = `${MARGIN.t}px auto ${MARGIN.b}px ${MARGIN.l + share * axisWidth()}px`;
}

// Returns the last step at or before `at` that has been measured, and its value.
function reading(run, at) {
  const curve = curveOf(run);
  if (!curve) return ["", { loading: words.loading, failed: "—", loaded: words.not_measured }[states.get(run.id)]];
  const xs = curve[view.x];
  if (at > xs.at(-1) * (1 + ROUNDING)) return ["", run.diverged ? words.diverged : words.ended];
  const place = Math.max(lastUpTo(xs, (at ?? view.to ?? Infinity) * (1 + ROUNDING)), 0);
  return [grouped.format(curve.step[place]), valueText(curve.values[place])];
}

function valueText(value) {
  if (Number.isNaN(value)) return "—";
  if (view.y === "test_accuracy") return `${(100 * value).toFixed(2)}%`;
  return value && value < 1e-3 ? value.toExponential(5) : value.toPrecision(6);
}

// The ends of the axis give the first and the last x in view, which no rounding might.
function pointedAt(event) {
  const share = (event.clientX - plot.getBoundingClientRect().left - MARGIN.l) / axisWidth();
  const [first, last] = endsInView();
  if (share >= 1) return last;
  const x = share > 0 ? Math.min(Math.max(roundXAt(share), first), last) : first;
  return view.x === "step" ? Math.round(x) : x;
}

const endsInView = () => (view.from === null ? extent() : [Math.max(view.from, extent()[0]), view.to]);

// The arrows go to the next point of any shown run.
function pressed(event) {
  const [first, last] = endsInView();
  const at = view.at ?? last;
  const share = shareOf(at) || 0;
  const neighbour = (offset, limit) => shownXs().map((xs) => xs[lastUpTo(xs, limit) + offset]).filter((x) => x >= 0);
  const next = {
    ArrowLeft: Math.max(...neighbour(0, at * (1 - ROUNDING)), first),
    ArrowRight: Math.min(...neighbour(1, at * (1 + ROUNDING)), last),
    PageDown: Math.max(roundXAt(share - 0.1), first),
    PageUp: Math.min(roundXAt(share + 0.1), last),
    Home: first,
    End: last,
  }[event.key];
  if (event.key === "Escape") pin(null);
  if (next === undefined || event.altKey) return;
  event.preventDefault();
  pin(view.x === "step" ? Math.round(next) : next);
}

function pin(at) {
  fill(form.at, at);
  readAt(at);
}

// The field always has the x that is read. While it is being typed in, pointing changes nothing.
function glanceAt(at) {
  if (document.activeElement === form.at) return;
  fill(form.at, at);
  showReadout(at);
}

// A mouse shows what it points at, and a click keeps that. A finger taps, or slides sideways and
// keeps where it lifts. One that scrolls the page, or has a second beside it, reads nothing.
function watchReading() {
  let touch = null; // where the one finger came down, and whether it `slides`
  form.at.oninput = () => readAt(form.at.value ? form.at.valueAsNumber : null);
  plot.onkeydown = pressed;
  plot.onclick = (event) => pin(pointedAt(event));
  plot.onpointerdown = ({ pointerType, isPrimary, clientX, clientY }) => {
    touch = pointerType === "touch" && isPrimary ? { clientX, clientY, slides: false } : null;
  };
  const moved = (event) => [Math.abs(event.clientX - touch.clientX), Math.abs(event.clientY - touch.clientY)];
  plot.onpointermove = (event) => {
    if (touch) {
      const [across, up] = moved(event);
      touch.slides ||= across > Math.max(up, TAP);
    }
    if (event.pointerType !== "touch" || touch?.slides) glanceAt(pointedAt(event));
  };
  plot.onpointerup = (event) => {
    if (touch && (touch.slides || Math.max(...moved(event)) <= TAP)) {
      pin(pointedAt(event));
      plot.focus({ preventScroll: true });
    }
    touch = null;
  };
  plot.onpointerleave = () => {
    touch = null;
    glanceAt(view.at);
  };
  // Or else the browser would add a click to each tap, and two would count as a double click.
  plot.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
}
