"use strict";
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

// Returns the ends of the x axis, as positions. A zoom that starts at 0 starts, on a logarithmic axis, where the curves do.
function xRange() {
  const [first, last] = extent();
  const to = view.to ?? last;
  let from = view.from ?? first;
  if (from >= to || (view.logX && from <= 0)) from = first < to ? first : to / 10;
  return [from, to].map(xScale().to);
}

// Returns the ends of the y axis, with a small margin around the `positions` that are drawn.
function yRange(positions) {
  const finite = positions.filter(Number.isFinite);
  const extreme = (pick) => finite.reduce((a, b) => pick(a, b)); // they are too many to be arguments
  const [low, high] = finite.length ? [extreme(Math.min), extreme(Math.max)] : [0, 1];
  const margin = 0.05 * (high - low || Math.abs(high) || 1);
  const ceiling = view.y === "test_accuracy" ? yScale().to(1) + margin / 8 : Infinity; // no tick above 100%
  if (view.low === null) return [low - margin, Math.min(high + margin, ceiling)];
  const [start, end] = [view.low, view.high].map(yScale().to);
  return [Number.isFinite(start) ? start : Math.min(low, end) - margin, Number.isFinite(end) ? end : high + margin];
}

// These two convert between values of x and shares of the axis, from 0 to 1.
function xAt(share) {
  const [start, end] = xRange();
  return xScale().from(start + share * (end - start));
}

function shareOf(x) {
  const [start, end] = xRange();
  return (xScale().to(x) - start) / (end - start);
}

// Returns where a pointer is, as shares of both axes.
function sharesAt({ clientX, clientY }) {
  const { left, top } = plot.getBoundingClientRect();
  return [(clientX - left - MARGIN.l) / axisWidth(), 1 - (clientY - top - MARGIN.t) / axisHeight()];
}

// Returns a number from `low` to `high` with the fewest digits.
function roundest(low, high) {
  if (low <= 0 && high >= 0) return 0;
  for (let digits = 1; digits < 12; digits++) {
    const rounded = Number(((low + high) / 2).toPrecision(digits));
    if (low <= rounded && rounded <= high) return rounded;
  }
  return low;
}

// Returns the roundest x within a pixel of a share of the axis, since no pointer is more exact.
const roundXAt = (share) => roundest(xAt(share - 1 / axisWidth()), xAt(share + 1 / axisWidth()));

// Yields lists of round values of x, from many to few.
function* roundXs(low, high) {
  const power = Math.floor(Math.log10(high - low));
  const count = (length) => Array.from({ length }, (_, i) => i);
  if (view.logX && high >= 10 * low) {
    const powers = count(Math.ceil(Math.log10(high / low)) + 2).map((i) => power + 1 - i).reverse();
    for (const leads of [[1, 2, 5], [1, 3]]) yield powers.flatMap((one) => leads.map((lead) => lead * 10 ** one));
    for (let stride = 1; ; stride++) yield powers.filter((one) => one % stride === 0).map((one) => 10 ** one);
  }
  for (const step of [0.1, 0.2, 0.5, 1, 2, 5, 10].map((lead) => lead * 10 ** power)) {
    yield count(Math.ceil((high - low) / step) + 2).map((i) => (Math.floor(low / step) + i) * step);
  }
}

// Returns as many ticks as fit on an axis of so many pixels. Plotly's own would overprint on a logarithmic one.
function xTicks(pixels) {
  for (const values of roundXs(xAt(0), xAt(1))) {
    const tickvals = values
      .map((value) => Number(value.toPrecision(12)))
      .filter((x) => Math.abs(shareOf(x) - 0.5) < 0.5 + 1e-9 && (view.x !== "step" || Number.isInteger(x)));
    const ticktext = tickvals.map((x) => x.toLocaleString("en", { maximumSignificantDigits: 12 }));
    const needed = (i) => Math.max(3.5 * (ticktext[i - 1].length + ticktext[i].length) + 12, pixels / 16);
    if (tickvals.every((x, i) => !i || pixels * (shareOf(x) - shareOf(tickvals[i - 1])) >= needed(i))) {
      return { tickvals, ticktext };
    }
  }
}

// Returns ticks for the magnified accuracy, an axis that Plotly lacks. The roundest percentages come first, and others fill the gaps.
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
