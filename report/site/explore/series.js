"use strict";
// The explorer's series: loading them, and finding the points that a view can show.

const STRIPS = 800;
const curves = new Map(); // by id, then by the name of a y: its `values`, and each x by name
const states = new Map(); // by id: "loading", "loaded" or "failed"

const load = (src) => new Promise((done) => document.head.append(element("script", { src, onload: done, onerror: done })));

async function request(run) {
  if (states.has(run.id)) return;
  if (run.stored) {
    const { step, examples, stages, distance } = run.stored;
    curves.set(run.id, { distance: { ...axesOf(run, step, examples, stages), values: withNaN(distance) } });
    states.set(run.id, "loaded");
    return;
  }
  states.set(run.id, "loading");
  await load(run.file);
  states.set(run.id, curves.has(run.id) ? "loaded" : "failed");
  if (!curves.has(run.id)) delete run.successor?.former; // the cache may have been cleaned since
  draw();
}

// Each run's script calls this. report/site/explorer.py writes them, and describes their form.
function receive({ id, facts, stretches, stages, measured_steps: measuredSteps, series }) {
  const run = Object.assign(allRuns.flatMap(withFormer).find((run) => run.id === id), facts);
  const size = stretches.reduce((sum, [count]) => sum + count, 1);
  const step = new Float64Array(size).map((_, i) => i);
  const examples = new Float64Array(size);
  let last = 0;
  for (const [count, added] of stretches) {
    for (const end = last + count; last < end; last++) examples[last + 1] = examples[last] + added;
  }
  const everyStep = axesOf(run, step, examples, stages);
  const someSteps = mapValues(everyStep, (x) => measuredSteps.map((i) => x[i]));
  const found = mapValues(series, (given) => {
    if (typeof given === "string") return { ...everyStep, values: decoded(given) };
    if (typeof given === "number") return { ...everyStep, values: step.map((i) => (i ? given : NaN)) };
    return { ...someSteps, values: withNaN(given) };
  });
  const [w, b] = [found.distance_w.values, found.distance_b.values];
  found.distance = { ...everyStep, values: w.map((_, i) => Math.hypot(w[i], b[i])) };
  for (const curve of [found.distance, found.distance_w, found.distance_b]) {
    curve.values = curve.values.map((value) => (value < run.least_distance ? NaN : value));
  }
  curves.set(id, found);
}

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, one]) => [key, change(one)]));

function decoded(base64) {
  const text = atob(base64);
  return new Float32Array(new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)).buffer);
}

// A stage has one batch size. It is [its last step, steps in an epoch, that size, its seconds].
function axesOf(run, step, examples, stages) {
  const [epochs, seconds] = [step.map(() => 0), step.map(() => 0)];
  let first = 0;
  for (const [stop, perEpoch, batch, duration] of stages) {
    const last = lastUpTo(step, stop);
    const seen = examples[last] - examples[first] || 1;
    for (let i = first + 1; i <= last; i++) {
      const taken = step[i] - step[first];
      epochs[i] = epochs[first] + Math.floor(taken / perEpoch) + ((taken % perEpoch) * batch) / run.n;
      seconds[i] = seconds[first] + (duration * (examples[i] - examples[first])) / seen;
    }
    first = last;
  }
  return { step, examples, epochs, seconds };
}

const withNaN = (values) => values.map((value) => value ?? NaN);
const curveOf = (run) => curves.get(run.id)?.[view.y];
const shownXs = () => shownRuns().map(curveOf).filter(Boolean).map((curve) => curve[view.x]);

// Returns the least and the greatest x that the shown runs have on this axis.
function extent() {
  const first = view.logX ? 1 : 0;
  const xs = shownXs().filter((x) => x.length > first);
  if (!xs.length) return [1, 10];
  return [Math.min(...xs.map((x) => x[first])), Math.max(...xs.map((x) => x.at(-1))) || 1];
}

// Returns the index of the last of the ascending `xs` that is at most `x`, or else -1.
function lastUpTo(xs, x) {
  let [below, above] = [-1, xs.length];
  while (above - below > 1) {
    const middle = (below + above) >> 1;
    if (xs[middle] <= x) below = middle;
    else above = middle;
  }
  return below;
}

// Returns the indices of the points to draw. Of many, each narrow strip keeps its lowest and highest.
function visible(x, y) {
  let first = view.logX ? 1 : 0;
  let last = x.length - 1;
  if (view.from !== null) {
    if (x[last] < view.from) return [];
    // Up to one point beyond each edge, so that the line runs on.
    first = Math.max(first, lastUpTo(x, view.from));
    const inside = lastUpTo(x, view.to);
    last = Math.min(last, x[inside] === view.to ? inside : inside + 1);
  }
  if (last - first < 2 * STRIPS) return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  const scale = view.logX ? Math.log : Number;
  const width = (scale(x[last]) - scale(x[first])) / STRIPS;
  const kept = new Set([first, last]);
  for (let i = first; i <= last; ) {
    const edge = scale(x[i]) + width;
    let [low, high] = [i, i];
    for (; i <= last && scale(x[i]) <= edge; i++) {
      if (y[i] < y[low]) low = i;
      if (y[i] > y[high]) high = i;
    }
    kept.add(low).add(high);
  }
  return [...kept].sort((a, b) => a - b);
}
