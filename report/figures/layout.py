"""This module sizes a drawing and fits words into it, before it is drawn and without any font.

Lengths are in inches, as on paper. Margins are fixed, so that panels line up. The reader's fonts
are unknown, so a text's width is counted in Latin letters, of which a Chinese character takes two.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ..wording.formats import one_line
from .shapes import Matrix, Panel, Shape, Stack

POINTS = 8  # the font size, which is the least that text may have on paper
DIGIT, TEXT_LINE = 0.062, 0.125  # the width of a digit, and the height of a line of text
MEAN_LETTER = 0.5  # the mean width of a Latin letter, in units of the font size
TITLE_LINE, ABOVE_AXES, ABOVE_ZONES = 0.15, 0.24, 0.27  # heights for the words above a panel
LEADER = 0.12  # the thin stroke from a line's end to its name
NAME_LETTERS = 15  # in one row of a line's name
_ROW = 7.0  # a row of panels fits on A4; half of it is as much as a phone shows legibly
_WIDEST_PANEL = 3.8


class Frame(NamedTuple):
    """A Frame gives the size of a drawing, and the place of the axes in it."""

    size: tuple[float, float]
    left: float
    bottom: float
    width: float
    height: float  # in a stack, up to the top of the highest panel's label


def frame(shape: Shape, columns: int) -> Frame:
    """Return the frame of a shape that is one of `columns` in a row."""
    if isinstance(shape, Matrix):
        return _matrix_frame(shape)
    stack, whole_width = stacked(shape), panel_width(columns)
    rows = [row for panel in stack.panels for line in panel.lines for row in name_rows(line.name)]
    left, bottom, right = 0.53, 0.38, max(LEADER + DIGIT * longest(rows), 0.21)
    width = whole_width - left - right
    if (names := stack.panels[-1].x_names) and are_turned(names, width):
        bottom += DIGIT * longest(names)
    height = sum(one.height + ABOVE_AXES + ABOVE_ZONES * bool(one.zones) for one in stack.panels)
    whole_height = bottom + height + TITLE_LINE * len(stack.title)
    return Frame((whole_width, whole_height), left, bottom, width, height)


def _matrix_frame(shape: Matrix) -> Frame:
    n_rows, n_columns = len(shape.rows), len(shape.columns)
    left = 0.32 + DIGIT * longest(shape.rows)
    widest = _ROW - left - 0.1
    if shape.square:
        width = height = min(3.4 if n_rows <= 10 else 5.5, 0.6 * n_rows, widest)
    else:
        cell_width, cell_height = (0.5, 0.2) if shape.guides else (0.45, 0.18)
        width = min(max(cell_width * n_columns, 1.6), widest)
        height = max(cell_height * n_rows, 0.8)
    bottom = 0.36 + (DIGIT * longest(shape.columns) if are_turned(shape.columns, width) else 0.04)
    return Frame((left + width + 0.1, bottom + height + 0.05), left, bottom, width, height)


def stacked(shape: Panel | Stack) -> Stack:
    return shape if isinstance(shape, Stack) else Stack((), [shape])


def panel_width(columns: int) -> float:
    return min(_ROW / columns, _WIDEST_PANEL)


def are_turned(names: Sequence[str], width: float) -> bool:
    """Return whether the names along an x axis stand upright, as they do not fit side by side."""
    return DIGIT * (longest(names) + 1) > max(3 * DIGIT, width / len(names))


def longest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def shortened(text: str, letters: int) -> str:
    return text if cell_len(text) <= letters else set_cell_size(text, letters - 1).rstrip() + "…"


def wrapped(text: str, letters: int) -> list[str]:
    rows = Text(one_line(text)).wrap(Console(), letters) if text else ()
    return [row.plain.strip() for row in rows]


@cache
def name_rows(name: str) -> tuple[str, ...]:
    """Break a line's name into rows: after its first comma, if that gives two rows that fit."""
    parts = tuple(part.strip() for part in re.split("(?<=, )|(?<=，)", name, maxsplit=1))
    if cell_len(name) > NAME_LETTERS >= longest(parts):
        return parts
    return tuple(wrapped(name, NAME_LETTERS))


def short_names(names: Sequence[str], letters: int = 14) -> tuple[str, ...]:
    """Cut off the ends of long names, or their middles if the ends tell them apart."""
    short = tuple(shortened(name, letters) for name in names)
    if len(set(short)) < len(set(names)):
        return tuple(_without_middle(name, letters) for name in names)
    return short


def _without_middle(text: str, letters: int) -> str:
    if cell_len(text) <= letters:
        return text
    end = set_cell_size(text[::-1], letters // 2)[::-1].lstrip()
    return shortened(text, letters - cell_len(end)) + end
