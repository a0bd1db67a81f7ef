"use strict";
// The chart's axes: how far they reach in a view, and where a value lies along them.

const MARGIN = { t: 10, r: 24, b: 46, l: 72 }; // fixed, so that a pixel's x can be worked out
// Each goes `to` a position that is even along the axis, and `from` it.
const LINEAR = { to: (value) => value, from: (position) => position };
const LOG = { to: Math.log10, from: (position) => 10 ** position };
const TOP_MAGNIFIED = { to: (accuracy) => -Math.log(1.02 - accuracy), from: (position) => 1.02 - Math.exp(-position) };

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const isOnAxis = (share) => Math.abs(share - 0.5) < 0.5 + 1e-9;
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

// Yields lists of round values along an axis, from many to few.
function* roundValues(scale, [start, end]) {
  const [low, high] = [start, end].map(scale.from);
  const power = Math.floor(Math.log10(high - low));
  const count = (length) => Array.from({ length }, (_, i) => i);
  if (scale === LOG && high >= 10 * low) {
    const powers = count(Math.ceil(Math.log10(high / low)) + 2).map((i) => power + 1 - i).reverse();
    for (const leads of [[1, 2, 5], [1, 3]]) yield powers.flatMap((one) => leads.map((lead) => lead * 10 ** one));
    for (let stride = 1; ; stride++) yield powers.filter((one) => one % stride === 0).map((one) => 10 ** one);
  }
  for (const step of [0.1, 0.2, 0.5, 1, 2, 5, 10].map((lead) => lead * 10 ** power)) {
    yield count(Math.ceil((high - low) / step) + 2).map((i) => (Math.floor(low / step) + i) * step);
  }
}

// Returns as many ticks as fit on an axis of so many pixels. Plotly's own would overprint on a logarithmic one.
// `labelled` makes ticks of values, and `needed` gives the pixels from one label to the next.
function ticksThatFit(scale, [start, end], pixels, labelled, needed) {
  const share = (value) => (scale.to(value) - start) / (end - start);
  for (const values of roundValues(scale, [start, end])) {
    const rounded = new Set(values.map((value) => Number(value.toPrecision(15))));
    const ticks = labelled([...rounded].filter((value) => isOnAxis(share(value))));
    const { tickvals, ticktext } = ticks;
    const hasRoom = (value, i) => pixels * (share(value) - share(tickvals[i - 1])) >= needed(ticktext[i - 1], ticktext[i]);
    if (tickvals.every((value, i) => !i || hasRoom(value, i))) return ticks;
  }
  return labelled([]);
}

const inFull = (value) => value.toLocaleString("en", { maximumSignificantDigits: 14 });

function withPower(value) {
  const [lead, power] = Number(value.toPrecision(14)).toExponential().split("e").map(Number);
  return value ? `${lead === 1 ? "" : `${lead}×`}10<sup>${power}</sup>`.replaceAll("-", "−") : "0";
}

function xTicks(pixels) {
  const labelled = (values) => {
    const tickvals = values.filter((x) => view.x !== "step" || Number.isInteger(x));
    return { tickvals, ticktext: tickvals.map(inFull) };
  };
  const needed = (left, right) => Math.max(3.5 * (left.length + right.length) + 12, pixels / 16);
  return ticksThatFit(xScale(), xRange(), pixels, labelled, needed);
}

function yTicks(range, pixels) {
  if (yScale() === TOP_MAGNIFIED) return magnifiedTicks(range);
  return ticksThatFit(yScale(), range, pixels, yLabelled, () => Math.max(24, pixels / 10));
}

// Values that differ only in their later digits are shown less an `offset`, which the axis' title gives.
function yLabelled(tickvals) {
  if (view.y === "test_accuracy") return { tickvals, ticktext: tickvals.map((value) => `${inFull(100 * value)}%`) };
  const written = (values) => {
    const needsPowers = values.some((value) => value && (Math.abs(value) < 1e-3 || value > 1e5));
    return values.map(needsPowers ? withPower : inFull);
  };
  const ticktext = written(tickvals);
  const isLong = (value, i) => Number(value.toPrecision(2)) !== value && ticktext[i].replace(/<.*?>/g, "").length > 7;
  if (!tickvals.some(isLong)) return { tickvals, ticktext };
  const step = Number((tickvals[1] - tickvals[0]).toPrecision(1));
  return { tickvals, ticktext: written(tickvals.map((_, i) => i && i * step)), offset: tickvals[0] };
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
