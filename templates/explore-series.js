"use strict";
// The explorer's series: loading them, and finding the points that a view can show.

const STRIPS = 800;
const curves = new Map(); // by id, then by the name of a y: its `values`, and each x by name
const states = new Map(); // by id: "loading", "loaded" or "failed"

async function request(run) {
  if (states.has(run.id)) return;
  if (run.stored) {
    const { step, examples, distance } = run.stored;
    curves.set(run.id, { distance: { ...axesOf(run, step, examples), values: withNaN(distance) } });
    states.set(run.id, "loaded");
    return;
  }
  states.set(run.id, "loading");
  await load("script", { src: run.file });
  states.set(run.id, curves.has(run.id) ? "loaded" : "failed");
  draw();
}

// Each run's script calls this. report/site/explorer.py writes them.
function receive(id, encoded, measured) {
  const run = catalogue.runs.find((run) => run.id === id);
  const text = atob(encoded);
  const columns = new Float32Array(new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)).buffer);
  const size = columns.length / 3;
  const [accuracy, w, b] = [0, 1, 2].map((k) => columns.subarray(k * size, (k + 1) * size));
  const step = new Float64Array(size).map((_, i) => i);
  const examples = new Float64Array(size);
  let last = 0;
  for (const [count, added] of measured.stretches) {
    for (const end = last + count; last < end; last++) examples[last + 1] = examples[last] + added;
  }
  const every = axesOf(run, step, examples);
  const some = Object.fromEntries(
    Object.entries(every).map(([name, x]) => [name, measured.step.map((i) => x[i])]));
  const distance = (values) => ({ ...every, values: values.map((d) => (d < run.least_distance ? NaN : d)) });
  curves.set(id, {
    test_accuracy: { ...every, values: accuracy },
    distance: distance(w.map((_, i) => Math.hypot(w[i], b[i]))),
    distance_w: distance(w),
    distance_b: distance(b),
    objective: { ...some, values: withNaN(measured.objective) },
    gap: run.to === "optimum" ? { ...some, values: withNaN(measured.gap) } : undefined,
  });
}

function axesOf(run, step, examples) {
  const perEpoch = run.per_epoch;
  const epochs = step.map((i) => Math.floor(i / perEpoch) + ((i % perEpoch) * run.batch) / run.n);
  const seconds = examples.map((seen) => (run.seconds * seen) / (examples.at(-1) || 1));
  return { step, examples, epochs, seconds };
}

const withNaN = (values) => values.map((value) => value ?? NaN);
const curveOf = (run) => curves.get(run.id)?.[view.y];
const shownXs = () => shownRuns().map(curveOf).filter(Boolean).map((curve) => curve[view.x]);

// The least and the greatest x that the shown runs have on this axis.
function extent() {
  const xs = shownXs().filter((x) => x.length > 1);
  if (!xs.length) return [1, 10];
  return [Math.min(...xs.map((x) => x[view.logX ? 1 : 0])), Math.max(...xs.map((x) => x.at(-1)))];
}

// The place of the last of the ascending `xs` that is at most `x`, or else -1.
function lastUpTo(xs, x) {
  let [below, above] = [-1, xs.length];
  while (above - below > 1) {
    const middle = (below + above) >> 1;
    if (xs[middle] <= x) below = middle;
    else above = middle;
  }
  return below;
}

// The places of the points to draw. Of many, each narrow strip keeps its lowest and highest.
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
