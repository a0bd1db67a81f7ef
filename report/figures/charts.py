"""This module checks a figure's axes, and turns lines into its panels, legend and remarks.

It serves figures of runs and figures of tables alike.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal
from urllib.parse import urlencode

import numpy as np

from mnistreg.arrays import Floats

from ..wording.words import Words
from . import shapes
from .layout import panel_width, wrapped
from .palette import Group
from .scales import Ruler, points_along
from .shapes import CROSS, GUIDE, SPREAD, Chart, Line, Panel, Range, Scale, Stack, Style

MOST_CELLS = 24  # also the most lines, and the most names along an x axis
BOTH_DISTANCES = "distances"
Texts = str | Sequence[str]
Each = Literal["", "group", "batch_size", "noise"]  # what gets a cell of its own

_MOST_TITLE_ROWS = 3
_SQUARES = 90  # along each axis; a square is about as wide as a line and its neighbour
_COINCIDING = 0.6  # two lines coincide if they share so much of the shorter one's squares


@dataclass(frozen=True)
class Axis:
    """An Axis shows a series of runs, or a column of a table."""

    name: str
    scale: Scale
    linear: Scale = "linear"  # its scale if a template asks for "linear"
    log: Scale = "log"  # and if it asks for "log"
    words: tuple[str, ...] = ()  # the values of an x that has words in place of numbers


@dataclass(frozen=True)
class Request:
    xs: list[Axis]
    ys: list[Axis]
    each: Each = ""
    zoom: bool = False

    @property
    def panels(self) -> list[tuple[Axis, Axis]]:
        """List the x and y of each panel of a cell, row by row."""
        return [(x, y) for y in self.ys for x in self.xs]

    @property
    def shares_cells(self) -> bool:
        """Return whether the figure has cells that may hold several lines."""
        return self.each not in ("", "group")


def listed(option: Texts) -> list[Any]:
    return list(option) if isinstance(option, list | tuple) else [option]


def axes(
    option: str, names: list[str], scales: Texts | None, default: Callable[[str], Axis]
) -> list[Axis]:
    """Return the `default` axis of each name in the option x or y, on the scale that is asked."""
    asked = list(scales) if isinstance(scales, list | tuple) else [scales] * len(names)
    if len(asked) != len(names):
        raise ValueError(f"{option}_scale has {len(asked)} entries, but {option} has {len(names)}")
    found = []
    for axis, scale in zip(map(default, names), asked, strict=True):
        if scale not in ("linear", "log", None):
            raise ValueError(f'{option}_scale must be "linear" or "log", not {scale!r}')
        chosen = {None: axis.scale, "linear": axis.linear, "log": axis.log}[scale]
        found.append(replace(axis, scale=chosen))
    return found


def explorer_view(ids: Iterable[str], x: Axis, y: Axis, zoom: Range | None = None) -> str:
    """Return the part after the "#" of the address at which the explorer shows these runs."""
    stretched = [name for name, axis in (("x", x), ("y", y)) if axis.scale in ("log", "accuracy")]
    parts = {
        "runs": ",".join(ids),
        "x": x.name,
        "y": "distance" if y.name == BOTH_DISTANCES else y.name,
        "log": "".join(stretched),
    }
    if zoom:
        parts |= {"from": f"{zoom[0]:.12g}", "to": f"{zoom[1]:.12g}"}
    return urlencode(parts, safe=",")


@dataclass(frozen=True)
class Cell:
    """A Cell holds the groups that share their axes. A figure without `each` has one cell."""

    title: str
    groups: list[Group]
    panels: list[Panel]


def blank_panels(request: Request, label: Callable[[str], str]) -> list[Panel]:
    """Make a cell's panels, as yet without lines."""
    found = []
    for x, y in request.panels:
        labels, scales = (label(x.name), label(y.name)), (x.scale, y.scale)
        x_range = (-0.4, len(x.words) - 0.6) if x.words else None
        found.append(Panel(labels, scales, [], x_names=x.words, x_range=x_range))
    return found


def add(panel: Panel, whole: Line, band: tuple[Floats, Floats] | None, strips: int) -> None:
    """Add a line in its band. Both are thinned now, so that few whole ones are in memory."""
    thinned = shapes.line(whole.x, whole.y, whole.style, panel.scales, strips)
    shows_its_end = len(thinned.x) and thinned.x[-1] == whole.x[-1]
    end = whole.end if shows_its_end or whole.end == "cross" else ""
    panel.lines.append(replace(whole, x=thinned.x, y=thinned.y, end=end))
    if band:
        area = shapes.area(whole.x, *band, whole.style.colour, panel.scales)
        panel.areas.append(replace(area, is_bars=whole.style.mark == "dot" or len(whole.x) == 1))


def chart(
    words: Words, request: Request, cells: list[Cell], band: str, remarks: Sequence[str]
) -> Chart:
    """Lay out the cells. `band` names what bands show."""
    coinciding = list[list[str]]()
    cells = [_with_all_lines_visible(cell, coinciding) for cell in cells]
    remarks = [*remarks, *_close_ups(words, cells)]
    if coinciding:
        remarks.append(words.text("legends", "coincide", bundles=coinciding))

    all_panels = [panel for cell in cells for panel in cell.panels]
    drawn = {line.style for panel in all_panels for line in panel.lines if len(line.x)}
    groups = [group for cell in cells for group in cell.groups if group.style in drawn]
    legend = [(group.style, group.name) for group in groups if group.name]
    if request.each == "group" and len(cells) > 1:  # the titles name the groups
        legend = []
    legend += _keys(words, all_panels, band)

    remark = words["lists"]["line_break"].join(remarks)
    if len(cells) == 1:
        columns = 3 if 3 in (len(request.xs), len(all_panels)) else 2
        return Chart(all_panels, legend, columns, remark=remark)
    # Two columns make a square of four cells, and leave space for the names of lines.
    columns = 2 if request.shares_cells or len(cells) in (2, 4) else 3
    return Chart(list(_stacks(cells, columns)), legend, columns, remark=remark)


def _keys(words: Words, panels: list[Panel], band: str) -> Iterator[tuple[Style, str]]:
    """Yield the legend's entries for the bands, crosses and levels that are drawn."""
    lines = [line for panel in panels for line in panel.lines if len(line.x)]
    of_bands = {area.colour for panel in panels for area in panel.areas if len(area.x)}
    of_crosses = {line.style.colour for line in lines if line.end == "cross"}
    for key, colours, name in ((SPREAD, of_bands, band), (CROSS, of_crosses, "diverged")):
        if colours:  # one neutral key stands for several colours
            colour = colours.pop() if len(colours) == 1 else key.colour
            yield replace(key, colour=colour), words.text("legends", name)
    for level in sorted({panel.level for panel in panels if panel.level and not panel.level_text}):
        yield GUIDE, words.text("legends", "optimum", accuracy=level)


def _close_ups(words: Words, cells: list[Cell]) -> Iterator[str]:
    """Say for each row of panels which of them magnify the band that the others shade."""
    for row in zip(*(cell.panels for cell in cells), strict=True):
        if band := next((panel.magnified for panel in row if panel.magnified), None):
            titles = [cell.title for cell, one in zip(cells, row, strict=True) if not one.magnified]
            yield words.text("legends", "magnified", band=band, titles=titles)


def _stacks(cells: list[Cell], columns: int) -> Iterator[Stack]:
    """Stack each cell's panels under its title. All titles get as many rows, so that they align."""
    titles = [wrapped(cell.title, round(14 * panel_width(columns))) for cell in cells]
    count = min(max(map(len, titles)), _MOST_TITLE_ROWS)
    for cell, rows in zip(cells, titles, strict=True):
        if len(rows) > count:
            rows = [*rows[: count - 1], " ".join(rows[count - 1 :])]
        yield Stack((*[""] * (count - len(rows)), *rows), cell.panels)


def _with_all_lines_visible(cell: Cell, coinciding: list[list[str]]) -> Cell:
    """Widen the covered lines, and add the names of each bundle of them to `coinciding`."""
    if len(cell.groups) == 1:
        return cell
    widened, bundles = [], {group.style: {group.style} for group in cell.groups}
    for panel in cell.panels:
        panel, pairs = uncovered(panel)
        widened.append(panel)
        for lower, upper in pairs:
            bundle = bundles.get(lower.style, set()) | bundles.get(upper.style, set())
            bundles |= dict.fromkeys(bundle, bundle)
    for bundle in bundles.values():
        names = [group.name for group in cell.groups if group.style in bundle]
        if len(names) > 1 and names not in coinciding:
            coinciding.append(names)
    return replace(cell, panels=widened)


def uncovered(panel: Panel) -> tuple[Panel, list[tuple[Line, Line]]]:
    """Return the panel with each covered line widened, and the pairs of lines that coincide."""
    x, y, lines = Ruler.of(panel, "x"), Ruler.of(panel, "y"), panel.lines
    squares = [_squares(one, x, y) for one in lines]
    depths, pairs = [0] * len(lines), []
    for lower, upper in reversed(list(combinations(range(len(lines)), 2))):
        fewer = min(len(squares[lower]), len(squares[upper]))
        are_close = len(squares[lower] & squares[upper]) > _COINCIDING * fewer
        if are_close and fewer > _SQUARES / 5 and lines[lower].style != lines[upper].style:
            pairs.append((lines[lower], lines[upper]))
            depths[lower] = max(depths[lower], depths[upper] + 1)
    lines = [replace(one, beneath=depth) for one, depth in zip(lines, depths, strict=True)]
    return replace(panel, lines=lines), pairs


def _squares(line: Line, x: Ruler, y: Ruler) -> set[int]:
    """Return the squares of a grid over the panel through which a line passes."""
    if len(line.x) < 2 or line.style.mark != "line":
        return set()
    columns, rows = (_SQUARES * points_along(line, x, y, 0.5 / _SQUARES)).astype(int)
    return set(np.unique(columns * (_SQUARES + 1) + rows).tolist())
