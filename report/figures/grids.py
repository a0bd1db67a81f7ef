"""A grid of cells that can be compared by eye, because they share their scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from . import figure_text
from .frames import panel_width
from .request import Request
from .scales import share
from .shapes import Chart, Panel, Shape, Stack, reach
from .styles import StyledGroup

_MOST_TITLE_LINES = 3
_SQUASHED = 0.4  # of the shared axis


@dataclass(frozen=True)
class Cell:
    title: str
    groups: list[StyledGroup]
    panels: list[Panel]  # from the top

    @property
    def statuses(self) -> set[str]:
        return {run.status for group in self.groups for run in group.runs}


def chart(request: Request, cells: list[Cell]) -> Chart:
    """Three in a row, but two where that makes a square or leaves room for the lines' names."""
    columns = 2 if request.shares_cells or len(cells) in (2, 4) else 3
    titles = _titles([cell.title for cell in cells], round(14 * panel_width(columns)))
    stacks: list[Shape] = [
        Stack(title, [replace(panel, height=_height(request, panel)) for panel in cell.panels])
        for title, cell in zip(titles, cells, strict=True)
    ]
    return Chart(stacks, columns=columns)


def _height(request: Request, panel: Panel) -> float:
    """Several lines need room for their names, and the accuracy for its ticks."""
    if request.shares_cells:
        return 2.0
    return 1.55 if panel.scales[1] == "accuracy" else 1.1


def on_one_scale(request: Request, cells: list[Cell]) -> list[Cell]:
    # Distances to different points have nothing to do with each other.
    to_the_optimum = all(run.distance_to == "optimum" for run in request.runs)
    rows = []
    for row, y in enumerate(request.ys):
        panels = [cell.panels[row] for cell in cells]
        if y.scale == "percent" and request.zoom:
            panels = _of_one_height(panels, [cell.statuses == {"ok"} for cell in cells])
        elif y.name == "test_accuracy" or to_the_optimum:
            shared = _of_one_range(panels, ["ok" in cell.statuses for cell in cells])
            panels = _magnified(panels, shared) if request.shares_cells else shared
        if not all(panel.text for panel in panels):  # words take room, which changes the scale
            panels = [replace(panel, text="") for panel in panels]
        rows.append(panels)
    return [replace(cell, panels=panels) for cell, *panels in zip(cells, *rows, strict=True)]


def _of_one_range(panels: list[Panel], sound: Sequence[bool]) -> list[Panel]:
    """That of the cells that did not diverge, whose flight would squeeze the others."""
    counted = panels
    if panels[0].scales[1] != "accuracy" and any(sound):
        counted = list(compress(panels, sound))
    shared = reach(counted, "y")
    return [replace(panel, y_range=shared) for panel in panels]


def _magnified(panels: list[Panel], shared: list[Panel]) -> list[Panel]:
    """Lines in a sliver of the shared axis get a scale of their own, which the others shade."""
    whole = shared[0].y_range
    if panels[0].scales[1] != "log" or not whole or whole[0] == whole[1]:
        return shared
    squashed = [
        len(panel.lines) > 1
        and panel.y_range is not None
        and np.ptp(share("log", np.array(panel.y_range), whole)) < _SQUASHED
        for panel in panels
    ]
    if not any(squashed):
        return shared
    sliver = reach(list(compress(panels, squashed)), "y")
    return [
        replace(panel, y_range=sliver) if is_squashed else replace(one, magnified=sliver)
        for panel, one, is_squashed in zip(panels, shared, squashed, strict=True)
    ]


def _of_one_height(panels: Sequence[Panel], sound: Sequence[bool]) -> list[Panel]:
    """Each around its own values but all on one scale, so that their jitter can be compared."""
    values = [replace(panel, level=None).values("y") for panel in panels]
    height = max(map(np.ptp, compress(values, sound)), default=0.0)
    found = []
    for panel, own, is_sound in zip(panels, values, sound, strict=True):
        if not is_sound:
            found.append(panel)
            continue
        with_level = panel.values("y")
        if np.ptp(with_level) <= height:
            own = with_level
        else:
            panel = replace(panel, level=None, text="")
        top = min((own.min() + own.max() + height) / 2, 1.0)
        found.append(replace(panel, y_range=(float(top - height), float(top))))
    return found


def _titles(names: Sequence[str], letters: int) -> list[tuple[str, ...]]:
    """Each as the same number of lines, so that the cells line up."""
    broken = [figure_text.wrapped(name, letters) for name in names]
    count = min(max(map(len, broken)), _MOST_TITLE_LINES)
    titles = []
    for lines in broken:
        kept = [*lines[: count - 1], " ".join(lines[count - 1 :])] if lines[count:] else lines
        titles.append((*[""] * (count - len(kept)), *kept))
    return titles
