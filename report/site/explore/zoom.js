"use strict";
// Zooming the chart: by its buttons, by dragging a mouse, and between two fingers.

const FEWEST_POINTS = 5; // of the finest curve, that a zoom keeps in view

// Returns the least range around an x that is worth showing.
function narrowest(x) {
  const first = view.logX ? 1 : 0;
  const ranges = shownXs().filter((xs) => x <= xs.at(-1)).map((xs) => {
    const centred = lastUpTo(xs, x) - (FEWEST_POINTS - 1) / 2;
    const start = Math.max(Math.min(centred, xs.length - FEWEST_POINTS), first);
    return [xs[start], xs[start + FEWEST_POINTS - 1] ?? xs.at(-1)];
  });
  return ranges.filter(([from, to]) => from < to).sort((a, b) => spanOf(a) - spanOf(b))[0] ?? extent();
}

const spanOf = ([from, to]) => xScale().to(to) - xScale().to(from);

// Returns the zoom that has this span of positions, and an x at this share of the axis, within the curves.
function zoomAround(wanted, share, span) {
  const [first, last] = extent();
  const x = clamp(wanted, first, last);
  if (span >= spanOf([first, last])) return NO_ZOOM;
  let [from, to] = narrowest(x);
  if (span > spanOf([from, to])) {
    const scale = xScale();
    const start = clamp(scale.to(x) - share * span, scale.to(first), scale.to(last) - span);
    const pixel = span / axisWidth();
    from = Math.max(roundest(scale.from(start - pixel), scale.from(start)), first);
    to = Math.min(roundest(scale.from(start + span), scale.from(start + span + pixel)), last);
  }
  return from === first && to === last ? NO_ZOOM : { ...NO_ZOOM, from, to };
}

// Zooms around the x that is read, or else the last step, or else the middle: the first that is in view.
function zoomBy(factor) {
  const x = [view.at, extent()[1]].find((one) => one !== null && isOnAxis(shareOf(one))) ?? xAt(0.5);
  const [start, end] = xRange();
  const zoom = zoomAround(x, shareOf(x), factor * (end - start));
  const isAtTheLimit = factor < 1 && zoom.from !== null && spanOf([zoom.from, zoom.to]) >= end - start;
  if (!isAtTheLimit || x === view.at) go(zoom);
}

// The reader has dragged out a box, or along an axis. Plotly names the axes that have changed.
function dragged(changes) {
  const hasChanged = (axis) => Object.keys(changes).some((key) => key.startsWith(`${axis}.range`));
  let { from, to, low, high } = view;
  if (hasChanged("xaxis")) {
    const [start, end] = plot.layout.xaxis.range;
    ({ from, to } = zoomAround(xScale().from((start + end) / 2), 0.5, end - start));
  }
  if (hasChanged("yaxis")) {
    const [start, end] = plot.layout.yaxis.range;
    const pixel = (end - start) / axisHeight();
    [low, high] = [start, end].map((one) => roundest(yScale().from(one - pixel), yScale().from(one + pixel)));
  }
  go({ from, to, low, high });
}

// A double click shows everything, and undoes the reading that its two clicks have made.
function watchDoubleClicks() {
  let at = null;
  const remember = ({ detail: clicks }) => {
    if (clicks === 1) at = view.at;
  };
  plot.addEventListener("mousedown", remember, { capture: true });
  plot.on("plotly_doubleclick", () => setTimeout(go, 0, { ...NO_ZOOM, at }));
}

// Each of two fingers holds on to the x that it came down on.
function watchFingers() {
  const fingers = new Map();
  let hasZoomed = false;
  plot.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") return;
    if (event.isPrimary) fingers.clear();
    fingers.set(event.pointerId, { share: sharesAt(event)[0] });
    for (const finger of fingers.values()) finger.x = xAt(finger.share);
    hasZoomed = false;
  });
  plot.addEventListener("pointermove", (event) => {
    if (!fingers.has(event.pointerId)) return;
    fingers.get(event.pointerId).share = sharesAt(event)[0];
    if (fingers.size !== 2) return;
    const [left, right] = [...fingers.values()].sort((a, b) => a.x - b.x);
    const apart = right.share - left.share;
    if (apart < 0.05) return;
    go(zoomAround(left.x, left.share, spanOf([left.x, right.x]) / apart), { isSameEntry: hasZoomed });
    hasZoomed = true;
  });
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, (event) => fingers.delete(event.pointerId));
  // Plotly would take a touch for a mouse, and keep the page from scrolling.
  plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
}

function watchZooming() {
  plot.on("plotly_relayout", dragged);
  watchDoubleClicks();
  watchFingers();
}
