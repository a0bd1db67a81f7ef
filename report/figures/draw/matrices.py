"""Draws a matrix of tinted cells. Lengths are in inches."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..frames import LETTER, POINTS, TEXT_LINE, are_turned, frame
from ..shapes import GREY, INK, Line, Matrix
from .panels import TURNED, add_axes, write

if TYPE_CHECKING:
    from mnistreg.arrays import Floats

_ALONG_A_GUIDE = 400  # points
_MOST_DRAWN_CELLS = 600  # more become one picture


def matrix(shape: Matrix) -> Figure:
    n_rows, n_columns = shape.tints.shape[:2]
    size, left, bottom, across, up = frame(shape, columns=1)
    figure, turned = Figure(figsize=size), are_turned(shape.columns, across)
    axes = add_axes(figure, left, bottom, across, up)

    if n_rows * n_columns > _MOST_DRAWN_CELLS:
        axes.imshow(shape.tints, interpolation="none", aspect="auto")
    else:
        edges = np.arange(n_columns + 1) - 0.5, np.arange(n_rows + 1) - 0.5
        axes.pcolormesh(*edges, shape.tints, linewidth=0)
    for guide in shape.guides:
        x, y = _around_entries(guide, shape, (across / n_columns, up / n_rows))
        axes.plot(x, y, color=guide.style.colour, dashes=guide.style.dash, lw=1.3)
    axes.set(xlim=(-0.5, n_columns - 0.5), ylim=(n_rows - 0.5, -0.5))
    for (row, column), entry in shape.entries.items():
        weight = "bold" if (row, column) in shape.framed else "normal"
        axes.text(column, row, entry, ha="center", va="center_baseline", weight=weight)
    for row, column in shape.framed:
        corner = column - 0.5, row - 0.5
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor=INK, lw=1.4, clip_on=False))
    for row, column in shape.crossed:
        axes.plot(column, row, "x", color=GREY, markersize=5, markeredgewidth=1.3)

    for axis, names, length, options in (
        (axes.xaxis, shape.columns.texts, across, TURNED if turned else {}),
        (axes.yaxis, shape.rows.texts, up, {}),
    ):
        stride = math.ceil(len(names) * POINTS / 72 / length)
        axis.set_ticks(range(0, len(names), stride), names[::stride], **options)
    axes.tick_params(length=0, pad=3, gridOn=False)
    axes.spines[:].set_visible(False)
    write(figure, left + across / 2, 0.08, shape.texts[0], across + 0.4)
    write(figure, 0.14, bottom + up / 2, shape.texts[1], up + 0.1, rotation=90)
    return figure


def _around_entries(guide: Line, shape: Matrix, cell: tuple[float, float]) -> tuple[Floats, Floats]:
    """The line, with a gap wherever it would strike through a number."""
    x = np.linspace(guide.x[0], guide.x[-1], _ALONG_A_GUIDE)
    y = np.interp(x, guide.x, guide.y)
    for (row, column), entry in shape.entries.items():
        is_beside = np.abs(x - column) * cell[0] < LETTER * (len(entry) + 0.5) / 2
        is_level = np.abs(y - row) * cell[1] < TEXT_LINE / 2
        y[is_beside & is_level] = np.nan
    return x, y
