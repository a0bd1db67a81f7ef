"""Writes the names of lines at their ends. Lengths are in shares of the axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from ..frames import LEADER, LETTER, TEXT_LINE
from ..scales import share, trail
from ..shapes import GREY, Panel, for_words

if TYPE_CHECKING:
    from mnistreg.arrays import Floats

_FINENESS = 0.005


def name_lines(axes: Axes, panel: Panel, across: float) -> None:
    """Each name as near to the end of its line as the other names, and the other lines, allow."""
    named = [line for line in panel.lines if line.texts and len(line.y)]
    if not named:
        return
    named.sort(key=lambda line: line.y[-1])
    ends = axes.get_xlim(), axes.get_ylim()
    xs = share(panel.scales[0], np.array([line.x[-1] for line in named]), ends[0])
    ys = share(panel.scales[1], np.array([line.y[-1] for line in named]), ends[1]).clip(0, 1)
    row = TEXT_LINE / panel.height
    heights = row * np.array([len(line.texts) + 0.25 for line in named])
    middles = _apart(ys, heights)
    trails = [trail(line, panel.scales, ends, _FINENESS) for line in panel.lines if len(line.x)]
    drawn_x, drawn_y = np.concatenate(trails, axis=1)

    place: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False}
    for line, x, y, middle, height in zip(named, xs, ys, middles, heights, strict=True):
        in_the_way = drawn_x[np.abs(drawn_y - middle) < height / 2]
        start = _clear_of(in_the_way, x, (LEADER + LETTER * panel.name_room) / across)
        start += LEADER / across
        axes.plot([x, start], [y, middle], color=GREY, lw=0.4, zorder=1.9, **place)
        ink = for_words(line.style.colour)
        for number, text in enumerate(line.texts):
            level = middle + row * ((len(line.texts) - 1) / 2 - number)
            axes.text(start + 0.02 / across, level, text, c=ink, va="center_baseline", **place)


def _clear_of(obstacles: Floats, start: float, width: float) -> float:
    """The first place from `start` on that has so much free width to its right."""
    places = np.sort(np.append(obstacles[obstacles > start], start))
    return float(places[np.argmax(np.diff(places, append=np.inf) > width)])


def _apart(wanted: Floats, heights: Floats) -> Floats:
    """The middles of boxes that do not overlap, near those `wanted`, which ascend."""
    lifts = heights.cumsum() - heights / 2
    # With the room for the boxes below it taken off, no place may be less than the one before.
    lowered = wanted - lifts
    pushed_up = np.maximum.accumulate(lowered)
    pushed_down = np.flip(np.minimum.accumulate(np.flip(lowered)))
    return np.asarray(lifts + np.clip((pushed_up + pushed_down) / 2, 0, 1 - heights.sum()))
