// The chart's axes: how far they reach in a view, and where a value lies along them.

const MARGIN = { t: 10, r: 24, b: 46, l: 72 }; // fixed, so that a pixel's x can be worked out
// Each goes `to` a position that is even along the axis, and `from` it.
const LINEAR = { to: (value) => value, from: (position) => position };
const LOG = { to: Math.log10, from: (position) => 10 ** position };
const TOP_MAGNIFIED = { to: (accuracy) => -Math.log(1.02 - accuracy), from: (position) => 1.02 - Math.exp(-position) };

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const xScale = () => (view.logX ? LOG : LINEAR);
const axisWidth = () => plot.clientWidth - MARGIN.l - MARGIN.r;
const axisHeight = () => plot.clientHeight - MARGIN.t - MARGIN.b;

function yScale() {
  if (!view.logY) return LINEAR;
  return view.y === "test_accuracy" ? TOP_MAGNIFIED : LOG;
}

// As positions. A zoom that starts at 0 starts, on a logarithmic axis, where the curves do.
function xRange() {
  const [first, last] = extent();
  const to = view.to ?? last;
  let from = view.from ?? first;
  if (from >= to || (view.logX && from <= 0)) from = first < to ? first : to / 10;
  return [from, to].map(xScale().to);
}

// As positions, with a little room around the `positions` that are drawn.
function yRange(positions) {
  const finite = positions.filter(Number.isFinite).sort((a, b) => a - b);
  const [low, high] = finite.length ? [finite[0], finite.at(-1)] : [0, 1];
  const room = 0.05 * (high - low || Math.abs(high) || 1);
  if (view.low === null) return [low - room, high + room];
  const [start, end] = [view.low, view.high].map(yScale().to);
  return [Number.isFinite(start) ? start : Math.min(low, end) - room, Number.isFinite(end) ? end : high + room];
}

// Between values of x and shares of the axis, from 0 to 1.
function xAt(share) {
  const [start, end] = xRange();
  return xScale().from(start + share * (end - start));
}

function shareOf(x) {
  const [start, end] = xRange();
  return (xScale().to(x) - start) / (end - start);
}

// The shares of both axes at which a pointer is.
function sharesAt({ clientX, clientY }) {
  const { left, top } = plot.getBoundingClientRect();
  return [(clientX - left - MARGIN.l) / axisWidth(), 1 - (clientY - top - MARGIN.t) / axisHeight()];
}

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

// Plotly has no such axis. The roundest percentages come first, and others fill the gaps.
function magnifiedTicks([start, end]) {
  const [tickvals, ticktext] = [[], []];
  for (const hundredths of [1000, 500, 100, 50, 10, 5, 1]) {
    for (let value = 10000; value >= 0; value -= hundredths) {
      const position = TOP_MAGNIFIED.to(value / 10000);
      const isApart = (other) => Math.abs(position - other) > 0.08 * (end - start);
      if (position < start || position > end || !tickvals.every(isApart)) continue;
      tickvals.push(position);
      ticktext.push(`${value / 100}%`);
    }
  }
  return { tickvals, ticktext };
}
