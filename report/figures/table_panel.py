"""A panel of a figure of any table. An x that is no number has its values side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..wording.columns import heading, value_in_words
from ..wording.words import Words
from . import figure_text
from .overlap import uncovered
from .points import is_number
from .request import MOST_CELLS, Axis
from .shapes import Line, Panel, Style, area, line

_MOST_DOTS = 40  # on a line
_MOST_TICKS = 7  # values of x that get one each
_BESIDE = 0.5  # of the room for a name, over which its points are spread
_LONGEST_NAME = 22


@dataclass(frozen=True)
class RowGroup:
    name: str
    rows: pd.DataFrame
    style: Style


def table_panel(
    words: Words,
    frame: pd.DataFrame,
    groups: Sequence[RowGroup],
    points: Sequence[pd.DataFrame],
    axes: tuple[Axis, Axis],
) -> Panel:
    """`points` has those of each group."""
    x, y = axes
    blank = Panel((heading(x.name, words), heading(y.name, words)), (x.scale, y.scale), [])
    shown = [(one, its[its["is_shown"]]) for one, its in zip(groups, points, strict=True)]
    if is_number(frame[x.name]):
        return _of_numbers(blank, shown)
    values = frame[x.name].dropna().unique()
    if len(values) > MOST_CELLS:
        raise ValueError(f"x has {len(values)} names, and {MOST_CELLS} fit. Use fewer rows")
    names = figure_text.names([value_in_words(x.name, one, words) for one in values], _LONGEST_NAME)
    return replace(_of_names(blank, shown, pd.Index(values)), x_names=names)


def _of_numbers(panel: Panel, shown: Sequence[tuple[RowGroup, pd.DataFrame]]) -> Panel:
    lines, marks, areas = [], [], []
    for group, unsorted in shown:
        points, style = unsorted.sort_index(), group.style
        drawn = line(points.index, points["y"], style, panel.scales)
        lines.append(replace(drawn, texts=(group.name,) if group.name else ()))
        if len(points) <= _MOST_DOTS:
            marks.append(line(points.index, points["y"], replace(style, mark="dot"), panel.scales))
        if len(points) == 1:
            marks += _bars(points.index, points, style)
        elif (points["low"] < points["high"]).any():
            ends = points["low"], points["high"]
            areas.append(area(points.index, *ends, style.colour, panel.scales))
    panel, _ = uncovered(replace(panel, lines=lines, areas=areas))
    return replace(panel, lines=[*panel.lines, *marks], x_ticks=_ticks(panel))


def _ticks(panel: Panel) -> tuple[float, ...]:
    """The values of x themselves, if they are few and short. Or else none."""
    values = np.unique(panel.values("x"))
    are_short = all(value == float(f"{value:.5g}") for value in values)
    return tuple(values) if are_short and len(values) <= _MOST_TICKS else ()


def _of_names(
    panel: Panel, shown: Sequence[tuple[RowGroup, pd.DataFrame]], names: pd.Index
) -> Panel:
    lines = []
    for place, (group, points) in enumerate(shown):
        x = names.get_indexer(points.index) + _BESIDE * ((place + 0.5) / len(shown) - 0.5)
        lines += _bars(x, points, group.style)
        lines.append(line(x, points["y"], replace(group.style, mark="dot"), panel.scales))
    return replace(panel, lines=lines, x_range=(-0.4, len(names) - 0.6))


def _bars(x: object, points: pd.DataFrame, style: Style) -> list[Line]:
    """The range of each point that has one."""
    look = Style(style.colour, opacity=0.5)
    ranges = zip(np.asarray(x, float), points["low"], points["high"], strict=True)
    return [
        Line(np.full(2, at), np.array([low, high]), look) for at, low, high in ranges if low < high
    ]
