"""Finds lines that lie on one another, so that none is hidden without a word."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from .scales import limits, trail
from .shapes import Line, Panel, Range

_CELLS = 90  # along each axis: a cell is about as wide as a line and its neighbour
_SHARED = 0.6  # of the shorter line's cells


def uncovered(panel: Panel) -> tuple[Panel, list[tuple[Line, Line]]]:
    """The panel with each covered line widened, and the pairs of lines that coincide."""
    ends = limits(panel.scales[0], panel.values("x")), limits(panel.scales[1], panel.values("y"))
    cells = [_cells(line, panel, ends) for line in panel.lines]
    depths, pairs = [0] * len(cells), []
    for lower, upper in reversed(list(combinations(range(len(cells)), 2))):
        fewer = min(len(cells[lower]), len(cells[upper]))
        differ = panel.lines[lower].style != panel.lines[upper].style
        if differ and fewer > _CELLS / 5 and len(cells[lower] & cells[upper]) > _SHARED * fewer:
            pairs.append((panel.lines[lower], panel.lines[upper]))
            depths[lower] = max(depths[lower], depths[upper] + 1)
    lines = [replace(line, beneath=n) for line, n in zip(panel.lines, depths, strict=True)]
    return replace(panel, lines=lines), pairs


def _cells(line: Line, panel: Panel, ends: tuple[Range, Range]) -> set[int]:
    """The cells of a grid over the panel that a line passes through."""
    if len(line.x) < 2:
        return set()
    columns, rows = (_CELLS * trail(line, panel.scales, ends, 0.5 / _CELLS)).astype(int)
    return set(np.unique(columns * (_CELLS + 1) + rows).tolist())
