"""This module splits a figure of runs into cells, and gives those scales that can be compared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from mnistreg.method_traits import METHODS

from ..tables import RunRow
from ..wording.words import Words
from .charts import MOST_CELLS, Cell, Request
from .palette import Group
from .scales import Ruler
from .shapes import Panel, reach

_MOST_LINES = 4  # in a cell
_ABOUT_NOISE = "avoid", "leave", "damp", "cancel", "unknown"
_SQUASHED = 0.4  # lines that fill less than this share of a common axis are magnified


def into_cells(
    words: Words, request: Request, groups: list[Group]
) -> list[tuple[str, list[Group]]]:
    """Return each cell's title and groups."""
    if not request.each:
        return [("", groups)]
    if request.each == "group":
        cells = [(group.name, [group]) for group in groups]
    else:
        by_title = _by_noise(words, groups) if request.each == "noise" else _by_size(words, groups)
        cells = [cell for title, members in by_title.items() for cell in _split(title, members)]
    if len(cells) > MOST_CELLS:
        raise ValueError(
            f"with each or zoom, a figure has {MOST_CELLS} cells at most, not {len(cells)}"
        )
    return cells


def _split(title: str, groups: list[Group]) -> list[tuple[str, list[Group]]]:
    parts = [groups[first : first + _MOST_LINES] for first in range(0, len(groups), _MOST_LINES)]
    return [
        (f"{title} ({number}/{len(parts)})" if len(parts) > 1 else title, part)
        for number, part in enumerate(parts, 1)
    ]


def _about_noise(run: RunRow) -> str:
    """Return what a run does about the noise of its batches."""
    if run.full_batch:
        return "avoid"
    if run.method not in METHODS:
        return "unknown"
    if METHODS[run.method].cancels_noise:
        return "cancel"
    averages = "average_from" in METHODS[run.method].options
    return "damp" if averages or run.grows or run.schedule != "constant" else "leave"


def _by_noise(words: Words, groups: list[Group]) -> dict[str, list[Group]]:
    """Sort the groups by what they do about noise, and too many for one cell by batch size."""
    found = {}
    for kind in _ABOUT_NOISE:
        title = words.text("noise", kind)
        members = [group for group in groups if _about_noise(group.runs[0]) == kind]
        if len(members) <= _MOST_LINES or len(sizes := _by_size(words, members)) == 1:
            found[title] = members
        else:
            separator = words["names"]["separator"]
            found |= {title + separator + size: part for size, part in sizes.items()}
    return found


def _by_size(words: Words, groups: list[Group]) -> dict[str, list[Group]]:
    found = defaultdict(list)
    for group in groups:
        run = group.runs[0]
        if run.has_one_batch_size:
            key = "full" if run.full_batch else "batch_size"
            title = words.text("names", key, value=run.batch_size)
        else:
            final = int(run.final_batch_size)
            title = words.text("names", "batch_sizes", first=run.batch_size, final=final)
        found[title].append(group)
    return found


def on_one_scale(request: Request, cells: list[Cell]) -> list[Cell]:
    """Give the panels of each row one height and, where their values compare, one scale."""
    runs = [[run for group in cell.groups for run in group.runs] for cell in cells]
    statuses = [{run.status for run in its} for its in runs]
    # Distances to different points have nothing to do with each other.
    to_the_optimum = all(run.distance_to == "optimum" for its in runs for run in its)
    rows = []
    for row, y in enumerate(request.ys):
        # Several lines need space for their names, and the accuracy for its ticks.
        height = 2.0 if request.shares_cells else 1.55 if y.scale == "accuracy" else 1.1
        panels = [replace(cell.panels[row], height=height) for cell in cells]
        if y.scale == "percent" and request.zoom:
            panels = _with_one_span(panels, [its == {"ok"} for its in statuses])
        elif y.name == "test_accuracy" or to_the_optimum:
            shared = _with_one_range(panels, ["ok" in its for its in statuses])
            panels = _magnified(panels, shared) if request.shares_cells else shared
        if not all(panel.level_text for panel in panels):  # its headroom would change the scale
            panels = [replace(panel, level_text="") for panel in panels]
        rows.append(panels)
    return [replace(cell, panels=panels) for cell, *panels in zip(cells, *rows, strict=True)]


def _with_one_range(panels: list[Panel], are_finished: Sequence[bool]) -> list[Panel]:
    """Give all panels the range of those with a finished run; a diverged one would squeeze it."""
    counted = panels
    if panels[0].scales[1] != "accuracy" and any(are_finished):
        counted = list(compress(panels, are_finished))
    shared = reach(counted, "y")
    return [replace(panel, y_range=shared) for panel in panels]


def _magnified(panels: list[Panel], shared: list[Panel]) -> list[Panel]:
    """Give lines in a sliver of the `shared` axis a range of their own, which the others shade."""
    whole = shared[0].y_range
    if panels[0].scales[1] != "log" or not whole or whole[0] == whole[1]:
        return shared
    squashed = [
        len(panel.lines) > 1
        and panel.y_range is not None
        and np.ptp(Ruler("log", *whole).shares(panel.y_range)) < _SQUASHED
        for panel in panels
    ]
    if not any(squashed):
        return shared
    sliver = reach(list(compress(panels, squashed)), "y")
    return [
        replace(panel, y_range=sliver) if is_squashed else replace(panel, magnified=sliver)
        for panel, is_squashed in zip(shared, squashed, strict=True)
    ]


def _with_one_span(panels: list[Panel], are_finished: Sequence[bool]) -> list[Panel]:
    """Centre each panel on its own values, all with one span, so that their jitter compares."""
    values = [replace(panel, level=None).values("y") for panel in panels]
    span = max(map(np.ptp, compress(values, are_finished)), default=0.0)
    found = []
    for panel, own, is_finished in zip(panels, values, are_finished, strict=True):
        if is_finished:
            if np.ptp(panel.values("y")) <= span:  # the level fits in too
                own = panel.values("y")
            else:
                panel = replace(panel, level=None, level_text="")
            top = min((own.min() + own.max() + span) / 2, 1.0)
            panel = replace(panel, y_range=(float(top - span), float(top)))
        found.append(panel)
    return found
