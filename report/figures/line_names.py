"""This module puts names at the ends of lines. Where they do not fit, the legend has them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .layout import DIGIT, LEADER, NAME_LETTERS, TEXT_LINE, longest, name_rows
from .scales import Ruler, points_along
from .shapes import GUIDE, Chart, Floats, Line, Panel, Range, with_panels

_MOST_ROWS = 2  # in one name
_LETTERS_IN_THREE_COLUMNS = 2
_FULLEST = 0.8  # the names may take this share of a panel's height


def where_they_fit(chart: Chart) -> Chart:
    """Keep all of a panel's names or none. If all panels keep them, drop them from the legend."""
    letters = NAME_LETTERS if chart.columns < 3 else _LETTERS_IN_THREE_COLUMNS
    written, left_out = set[str](), set[str]()

    def named(panel: Panel) -> Panel:
        if _names_fit(panel, letters):
            written.update(line.name for line in panel.lines if line.name and len(line.y))
            return panel
        left_out.update(line.name for line in panel.lines)
        return replace(panel, lines=[replace(line, name="") for line in panel.lines])

    panels, legend = [with_panels(shape, named) for shape in chart.panels], chart.legend
    # If lines share a colour, only the legend shows whose dashes are whose.
    colours = [style.colour for style, text in legend if text in written]
    if not left_out and len(set(colours)) == len(colours):
        legend = [(style, text) for style, text in legend if text not in written]
    return replace(chart, panels=panels, legend=legend)


def _names_fit(panel: Panel, letters: int) -> bool:
    names = [name_rows(line.name) for line in panel.lines]
    return (
        all(len(rows) <= _MOST_ROWS and longest(rows) <= letters for rows in names)
        and TEXT_LINE * sum(map(len, names)) <= _FULLEST * panel.height
    )


def leaders(panel: Panel, x: Ruler, y: Ruler, width: float) -> Iterator[tuple[Line, Range, Range]]:
    """Yield each named line, with the x and the y of the stroke to its name, as shares of the axes.

    A name stands as near to its line's end as the other names and the other lines allow.
    """
    named = [line for line in panel.lines if line.name and len(line.y)]
    if not named:
        return
    named.sort(key=lambda line: line.y[-1])
    end_xs = x.shares([line.x[-1] for line in named])
    end_ys = y.shares([line.y[-1] for line in named]).clip(0, 1)
    row_height = TEXT_LINE / panel.height
    heights = row_height * np.array([len(name_rows(line.name)) + 0.25 for line in named])
    middles = _spread_out(end_ys, heights)
    bars = [area for area in panel.areas if len(area.x) == 1]
    lines = panel.lines + [Line(bar.x.repeat(2), np.r_[bar.low, bar.high], GUIDE) for bar in bars]
    drawn = [points_along(line, x, y, spacing=0.005) for line in lines if len(line.x)]
    drawn_x, drawn_y = np.concatenate(drawn, axis=1)
    letters = longest(row for line in panel.lines for row in name_rows(line.name))

    for line, end_x, end_y, middle, height in zip(
        named, end_xs, end_ys, middles, heights, strict=True
    ):
        in_the_way = drawn_x[np.abs(drawn_y - middle) < height / 2]
        start = _first_gap(in_the_way, end_x, (LEADER + DIGIT * letters) / width) + LEADER / width
        yield line, (end_x, start), (end_y, middle)


def _first_gap(obstacles: Floats, start: float, width: float) -> float:
    """Return the first place from `start` on that has so much free width to its right."""
    places = np.sort(np.append(obstacles[obstacles > start], start))
    return float(places[np.argmax(np.diff(places, append=np.inf) > width)])


def _spread_out(wanted: Floats, heights: Floats) -> Floats:
    """Return the middles of boxes that do not overlap, near the `wanted` ones, which ascend."""
    lifts = heights.cumsum() - heights / 2
    # With the heights of the boxes below it taken off, no place may be less than the one before.
    lowered = wanted - lifts
    pushed_up = np.maximum.accumulate(lowered)
    pushed_down = np.flip(np.minimum.accumulate(np.flip(lowered)))
    return np.asarray(lifts + np.clip((pushed_up + pushed_down) / 2, 0, 1 - heights.sum()))
