"use strict";
// The explorer's map of the equal-work study. Ticking a cell shows its run.

// The first cell takes the chart over, as it has distances only and other runs have other lengths.
function viewOfCell(id) {
  return { runs: [id], x: "epochs", y: "distance", logX: false, logY: true, ...NO_ZOOM, at: null };
}

function mapCell(cell) {
  if (!cell) return element("td");
  const box = element("input", { type: "checkbox", name: "run", value: cell.id });
  box.ariaLabel = `${cell.name}: ${cell.entry}`;
  const label = element("label", { className: cell.best ? "best" : "" }, box, cell.entry);
  label.style.background = cell.tint;
  return element("td", {}, label);
}

function mapOf({ cells, columns, rows, help }) {
  const sizes = [...new Set(cells.map((cell) => cell.column))];
  const stepSizes = new Set([...cells].sort((a, b) => b.step_size - a.step_size).map((cell) => cell.row));
  const head = element("thead", {},
    element("tr", {},
      element("th", { rowSpan: 2 }, rows),
      element("th", { colSpan: sizes.length, scope: "colgroup" }, columns)),
    element("tr", {}, ...sizes.map((size) => element("th", { scope: "col" }, size))));
  const body = [...stepSizes].map((row) => element("tr", {},
    element("th", { scope: "row" }, row),
    ...sizes.map((size) => mapCell(cells.find((cell) => cell.row === row && cell.column === size)))));
  return element("fieldset", { className: "map" },
    element("legend", {}, words.map),
    element("div", {}, element("table", {}, head, element("tbody", {}, ...body))),
    element("p", { className: "help" }, help));
}
