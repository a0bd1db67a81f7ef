"""The size of a shape's drawing, and the place of its axes. Both are known before it is drawn.

Lengths are in inches, as on paper. Margins are fixed, so that panels line up.
"""

from typing import NamedTuple

from .shapes import Matrix, Names, Panel, Shape, Stack

POINTS = 8  # the size of the lettering, and the least that it may have on paper
LETTER, TEXT_LINE = 0.062, 0.125  # the width of a digit, and the height of a line of them
TITLE_LINE, ABOVE_AXES, ZONE_NAMES, LEADER = 0.15, 0.24, 0.27, 0.12
_ROW = 7.0  # fits on A4; half of it is as much as a phone shows legibly
_LONE = 3.8


class Frame(NamedTuple):
    size: tuple[float, float]
    left: float
    bottom: float
    across: float  # of the axes
    up: float  # from the bottom of the lowest axes to the top of the highest, with its label


def frame(shape: Shape, columns: int) -> Frame:
    """For a shape that is one of so many in a row."""
    if isinstance(shape, Matrix):
        return _of_matrix(shape)
    stack, width = stacked(shape), panel_width(columns)
    letters = max(panel.name_room for panel in stack.panels)
    left, bottom = 0.53, 0.38
    right = max(LEADER + LETTER * letters, 0.21)
    across = width - left - right
    if (names := stack.panels[-1].x_names) and are_turned(names, across):
        bottom += LETTER * names.longest
    up = sum(map(pitch, stack.panels))
    return Frame((width, bottom + up + TITLE_LINE * len(stack.texts)), left, bottom, across, up)


def panel_width(columns: int) -> float:
    return min(_ROW / columns, _LONE)


def stacked(shape: Panel | Stack) -> Stack:
    return shape if isinstance(shape, Stack) else Stack((), [shape])


def pitch(panel: Panel) -> float:
    """The height of its axes, with the words above them."""
    return panel.height + ABOVE_AXES + (ZONE_NAMES if panel.band else 0)


def are_turned(names: Names, across: float) -> bool:
    """Whether they stand upright, because they do not fit side by side."""
    return LETTER * (names.longest + 1) > max(3 * LETTER, across / len(names.texts))


def _of_matrix(shape: Matrix) -> Frame:
    n_rows, n_columns = shape.tints.shape[:2]
    left = 0.32 + LETTER * shape.rows.longest
    widest = _ROW - left - 0.1
    if shape.square:
        across = up = min(3.4 if n_rows <= 10 else 5.5, 0.6 * n_rows, widest)
    else:
        wide, high = (0.5, 0.2) if shape.guides else (0.45, 0.18)  # a cell
        across, up = min(max(wide * n_columns, 1.6), widest), max(high * n_rows, 0.8)
    bottom = 0.36 + (LETTER * shape.columns.longest if are_turned(shape.columns, across) else 0.04)
    return Frame((left + across + 0.1, bottom + up + 0.05), left, bottom, across, up)
