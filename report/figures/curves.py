"""Charts of runs: all groups on the same axes, or a grid of cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mnistreg.arrays import Floats

from ..tables import RunRow
from ..wording.words import Words
from . import grids, series
from .analysis import Analysis
from .cells import called, cell_members
from .overlap import uncovered
from .plots import Plot, plots
from .request import BOTH_DISTANCES, Request
from .shapes import CROSS, DASHES, GREY, GUIDE, SPREAD, Chart, Panel, Range, Style, reach
from .styles import StyledGroup, styled_groups
from .views import view


def curves(analysis: Analysis, request: Request) -> Chart:
    words = analysis.words
    shown = styled_groups(request.runs, analysis.palette, but_for=request.each)
    cells = [
        grids.Cell(title, members, _panels(analysis, request, members))
        for title, members in cell_members(words, request, shown)
    ]
    if len(cells) > 1:
        cells = grids.on_one_scale(request, cells)
    cells, coinciding = _uncovered(words, cells)
    legend = _keys(words, request, [panel for cell in cells for panel in cell.panels], shown)
    if request.each != "group" or len(cells) == 1:  # or else the titles name them
        in_order = [group for cell in cells for group in cell.groups]
        legend = [(one.style, called(words, one)) for one in in_order] + legend

    if len(cells) > 1:
        chart = grids.chart(request, cells)
    else:
        panels = cells[0].panels
        chart = Chart(list(panels), columns=3 if 3 in (len(request.xs), len(panels)) else 2)
    remarks = filter(None, [*_close_ups(words, cells), coinciding])
    views = [(cell.title if cells[1:] else "", _view(request, cell)) for cell in cells]
    remark = words["lists"]["line_break"].join(remarks)
    return replace(chart, legend=legend, remark=remark, views=views)


def _view(request: Request, cell: grids.Cell) -> str:
    """Of its first panel."""
    ids = [run.id for group in cell.groups for run in group.runs]
    zoom = cell.panels[0].x_range if request.zoom else None
    return view(ids, request.xs[0], request.ys[0], zoom)


def _close_ups(words: Words, cells: list[grids.Cell]) -> Iterator[str]:
    """For each row of panels, which of them magnify the band that the others shade."""
    for row in zip(*(cell.panels for cell in cells), strict=True):
        if band := next((panel.magnified for panel in row if panel.magnified), None):
            titles = [
                one.title for one, panel in zip(cells, row, strict=True) if not panel.magnified
            ]
            yield words.text("legends", "magnified", band=band, titles=titles)


def _uncovered(words: Words, cells: list[grids.Cell]) -> tuple[list[grids.Cell], str]:
    """The cells with their covered lines widened, and a remark that names those."""
    found, bundles = [], list[list[str]]()
    for cell in cells:
        panels, joined = [], {group.style: {group.style} for group in cell.groups}
        for panel in cell.panels:
            widened, pairs = uncovered(panel) if len(joined) > 1 else (panel, [])
            panels.append(widened)
            for lower, upper in pairs:
                bundle = joined.get(lower.style, set()) | joined.get(upper.style, set())
                joined |= dict.fromkeys(bundle, bundle)
        found.append(replace(cell, panels=panels))
        for bundle in joined.values():
            names = [group.name for group in cell.groups if group.style in bundle]
            if len(names) > 1 and names not in bundles:
                bundles.append(names)
    return found, words.text("legends", "coincide", bundles=bundles) if bundles else ""


def _panels(analysis: Analysis, request: Request, members: list[StyledGroup]) -> list[Panel]:
    """The panels of groups that share their axes, row by row."""
    runs = [run for group in members for run in group.runs]
    # A line that is alone has the title or the legend to name it.
    is_named = request.shares_cells or len(members) > 1
    drawn = [
        plots(analysis, request, group, called(analysis.words, group) if is_named else "")
        for group in members
    ]
    panels = [_panel(analysis, request, parts, runs) for parts in zip(*drawn, strict=True)]
    # Panels above one another have one x axis, though a series may end early in one of them.
    for place, panel in enumerate(panels):
        column = panels[place % len(request.xs) :: len(request.xs)]
        panels[place] = replace(panel, x_range=reach(column, "x"))
    return panels


def _panel(
    analysis: Analysis, request: Request, parts: Sequence[Plot], runs: Sequence[RunRow]
) -> Panel:
    words, x, y = analysis.words, parts[0].x, parts[0].y
    kinds = {run.distance_to for run in runs}
    to = kinds.pop() if len(kinds) == 1 else "mixed"
    panel = Panel(
        (label(words, x.name, to), label(words, y.name, to)),
        (x.scale, y.scale),
        [line for part in parts for line in part.lines],
        areas=[area for part in parts for area in part.areas],
    )
    if y.name != "test_accuracy":
        ends_at_zero = y.series[0] in series.DISTANCES and to != "optimum"
        return replace(panel, y_range=_readable_range(panel, ends_at_zero))
    level, values = series.optimum_accuracy(analysis, runs), panel.values("y")
    if level is None or (request.zoom and _is_far(level, values)):
        return panel
    if len(values) and values.max() > level:  # words on the level would be crossed by the curves
        return replace(panel, level=level)
    return replace(panel, level=level, text=words.text("legends", "optimum", accuracy=level))


def label(words: Words, name: str, to: str) -> str:
    """A series that nobody has given words yet goes by its name."""
    return words.text("axes", name, to=to) if name in words["axes"] else name


def _is_far(level: float, values: Floats) -> bool:
    """Whether reaching the level would leave too little of the axis for the jitter."""
    return not len(values) or level - values.max() > max(2 * np.ptp(values), 0.01)


def _readable_range(panel: Panel, ends_at_zero: bool) -> Range | None:
    """Leaves out a diverging run's flight, and the plunge of a distance to the last iterate."""
    lines = [line for line in panel.lines if len(line.y)]
    if not lines:
        return None
    values = panel.values("y")
    low, high = float(values.min()), float(values.max())
    if sound := [line.y.max() for line in lines if line.end != "cross"]:
        high = min(high, 10 * max(sound))
    if ends_at_zero and panel.scales[1] == "log":
        low = max(low, min(line.y.max() for line in lines) / 30)
    return low, high


def _keys(
    words: Words, request: Request, panels: Sequence[Panel], shown: Sequence[StyledGroup]
) -> list[tuple[Style, str]]:
    """What the legend explains beside the groups."""
    keys = []
    if any(y.name == BOTH_DISTANCES for y in request.ys):
        keys += [(Style(GREY), "weights"), (Style(GREY, DASHES[2]), "bias")]
    if any(sum(run.status == "ok" for run in group.runs) > 1 for group in shown):
        keys.append((SPREAD, "spread_of_first" if request.zoom else "spread"))
    if any(run.status == "diverged" for run in request.runs):
        keys.append((CROSS, "diverged"))
    legend = [(style, words.text("legends", key)) for style, key in keys]
    for level in sorted({panel.level for panel in panels if panel.level and not panel.text}):
        legend.append((GUIDE, words.text("legends", "optimum", accuracy=level)))
    return legend
