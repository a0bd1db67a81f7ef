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
  const columns = decoded(encoded);
  const size = columns.length / 3;
  const [accuracy, w, b] = [0, 1, 2].map((k) => columns.subarray(k * size, (k + 1) * size));
  const step = new Float64Array(size).map((_, i) => i);
  const examples = new Float64Array(size);
  let last = 0;
  for (const [count, added] of measured.stretches) {
    for (const end = last + count; last < end; last++) examples[last + 1] = examples[last] + added;
  }
  const every = axesOf(run, step, examples, measured.stages);
  const some = Object.fromEntries(
    Object.entries(every).map(([name, x]) => [name, measured.step.map((i) => x[i])]));
  const distance = (values) => ({ ...every, values: values.map((d) => (d < run.least_distance ? NaN : d)) });
  const further = (given) => {
    if (typeof given === "string") return { ...every, values: decoded(given) };
    if (typeof given === "number") return { ...every, values: step.map((i) => (i ? given : NaN)) };
    return { ...some, values: withNaN(given) };
  };
  const names = Object.keys(catalogue.series).filter((name) => name !== "gap" || run.to === "optimum");
  curves.set(id, {
    test_accuracy: { ...every, values: accuracy },
    distance: distance(w.map((_, i) => Math.hypot(w[i], b[i]))),
    distance_w: distance(w),
    distance_b: distance(b),
    ...Object.fromEntries(names.map((name) => [name, further(measured[name])])),
  });
}

function decoded(base64) {
  const text = atob(base64);
  return new Float32Array(new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)).buffer);
}

// A stage has one batch size. It is [its last step, steps in an epoch, that size, its seconds].
function axesOf(run, step, examples, stages = [[step.at(-1), run.per_epoch, run.batch, run.seconds]]) {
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

// The least and the greatest x that the shown runs have on this axis.
function extent() {
  const first = view.logX ? 1 : 0;
  const xs = shownXs().filter((x) => x.length > first);
  if (!xs.length) return [1, 10];
  return [Math.min(...xs.map((x) => x[first])), Math.max(...xs.map((x) => x.at(-1))) || 1];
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
