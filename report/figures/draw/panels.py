"""Draws lines on axes. Lengths are in inches."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.ticker import NullLocator

from ..figure_text import within
from ..frames import ABOVE_AXES, POINTS, TEXT_LINE, TITLE_LINE, are_turned, frame, pitch
from ..scales import limits, share, stretch, unstretch
from ..shapes import GREY, GUIDE, SYMBOLS, Line, Panel, Scale, Stack
from . import ticks
from .line_ends import name_lines

_MARKS: dict[str, dict[str, Any]] = {
    "dot": {"marker": "o", "markersize": 4},
    "ring": {"marker": "o", "markersize": 5, "markerfacecolor": "none"},
    "halo": {
        "marker": "o",
        "markersize": 12,
        "markerfacecolor": "none",
        "markeredgewidth": 1.8,
        "clip_on": False,
    },
    "cross": {"marker": "x", "markersize": 6, "markeredgewidth": 1.5},
}
# Of a note: its alignment, and its shift in points.
_SIDES = {"left": ("right", (6, 9)), "right": ("left", (-6, 9)), "below": ("center", (0, -12))}
TURNED: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches()
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    # They have no labels of their own. Once placed, Matplotlib measures no ticks to place them.
    axes.xaxis.set_label_coords(0, 0)
    axes.yaxis.set_label_coords(0, 0)
    return axes


def write(figure: Figure, x: float, y: float, text: str, room: float, **options: Any) -> None:
    """Centred unless the options say otherwise, and made to fit into `room`."""
    options = {"ha": "center", "rotation_mode": "anchor", **options}
    figure.text(x, y, within(text, room), transform=figure.dpi_scale_trans, **options)


def stack(shape: Stack, columns: int) -> Figure:
    """To save width, the label of y stands above each panel."""
    (width, height), left, bottom, across, _ = frame(shape, columns)
    figure, lowest = Figure(figsize=(width, height)), shape.panels[-1]
    write(figure, left + across / 2, 0.08, lowest.texts[0], across + 0.3)
    for panel in reversed(shape.panels):
        axes = add_axes(figure, left, bottom, across, panel.height)
        axes.tick_params(labelbottom=panel is lowest)
        _fill(axes, panel, across)
        bottom += pitch(panel)
        write(figure, 0.06, bottom - ABOVE_AXES + 0.07, panel.texts[1], width - 0.08, ha="left")
    for place, text in enumerate(reversed(shape.texts)):
        y = bottom + TITLE_LINE * place
        write(figure, 0.06, y, text, width - 0.08, ha="left", weight="bold", size=POINTS + 0.5)
    return figure


def _fill(axes: Axes, panel: Panel, across: float) -> None:
    _set_x(axes, panel, across)
    _set_y(axes, panel)
    if panel.magnified:
        axes.axhspan(*panel.magnified, color=GREY, alpha=0.15, lw=0)
    for area in panel.areas:
        axes.fill_between(area.x, area.low, area.high, color=area.colour, alpha=0.25, lw=0)
    for place, line in enumerate(panel.lines):
        _line(axes, line, panel.scales[0], phase=place / len(panel.lines))
    if panel.level is not None:
        axes.axhline(panel.level, color=GUIDE.colour, dashes=GUIDE.dash, lw=1, zorder=2.1)
    if panel.level is not None and panel.text:
        at_level: dict[str, Any] = {
            "xycoords": axes.get_yaxis_transform(),
            "textcoords": "offset points",
        }
        axes.annotate(panel.text, (0, panel.level), (3, 3), annotation_clip=False, **at_level)
    for note in panel.notes:
        point, (align, offset) = (note.x, note.y), _SIDES[note.side]
        axes.annotate(note.text, point, offset, textcoords="offset points", ha=align, weight="bold")
    if panel.band:
        _zones(axes, panel)
    name_lines(axes, panel, across)


def _set_x(axes: Axes, panel: Panel, across: float) -> None:
    scale = panel.scales[0]
    ends = limits(scale, panel.values("x"))
    if scale == "log":
        axes.set_xscale("log")
    if names := panel.x_names:
        turn = TURNED if are_turned(names, across) else {}
        axes.set_xticks(range(len(names.texts)), names.texts, **turn)
    else:
        are_whole = all((line.x == line.x.round()).all() for line in panel.lines)
        places = ticks.across(scale, ends, across, panel.x_ticks, are_whole)
        axes.set_xticks(places, ticks.labels(scale, places))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlim(ends)


def _set_y(axes: Axes, panel: Panel) -> None:
    scale = panel.scales[1]
    headroom = 0.1 if panel.text else 0.0
    if any(note.y > np.median(panel.values("y")) for note in panel.notes):
        headroom = 0.2
    ends = limits(scale, panel.values("y"), headroom / panel.height)
    if scale == "accuracy":
        axes.set_yscale("function", functions=(stretch, unstretch))
    elif scale == "log":
        axes.set_yscale("log")
    last_values = [line.y[-1] for line in panel.lines if line.end == "dot" and len(line.y)]
    wanted = panel.level or max(last_values, default=None)
    if panel.y_range:  # cells with one range get the same ticks
        wanted = panel.y_range[1]
    places = ticks.up(scale, ends, panel.height, None if panel.text else wanted)
    if panel.text and panel.level:  # its words stand in for a tick
        places = [place for place in places if place < panel.level]
    axes.set_yticks(places, ticks.labels(scale, places))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(ends)


def _line(axes: Axes, line: Line, x_scale: Scale, phase: float) -> None:
    style = line.style
    look: dict[str, Any] = {"color": style.colour, "alpha": style.opacity}
    if style.mark != "line":
        axes.plot(line.x, line.y, linestyle="none", **look, **_MARKS[style.mark])
        return
    jitters = len(line.y) > 1 and np.abs(np.diff(line.y)).sum() > 4 * np.ptp(line.y)
    plain = 0.7 if jitters else 1.2  # a thin line shows more of it
    width = plain + 1.8 * min(line.beneath, 3)
    dashes = [length * 1.3 / width for length in style.dash]  # Matplotlib scales them by the width
    # The line on top of it must keep its own colour.
    paler: dict[str, Any] = {"alpha": 0.45} if line.beneath else {}
    axes.plot(line.x, line.y, dashes=dashes, lw=width, **look | paler)
    if style.symbol and len(line.x):
        along = share(x_scale, line.x, axes.get_xlim())
        # Four to a line. The phase keeps those of neighbouring lines apart.
        stops = np.interp(np.arange(4) + phase, (-0.5, 4), along[[0, -1]])
        chosen, corners = np.searchsorted(along, stops), SYMBOLS[style.symbol]
        marker = MarkerStyle(Path([*corners, corners[0]], closed=True))
        axes.plot(line.x[chosen], line.y[chosen], ls="none", marker=marker, ms=5, mew=0, **look)
    if line.end:
        end = dict(_MARKS[line.end])
        if line.end == "dot":
            end["markersize"] = 1.5 + width
        axes.plot(line.x[-1:], line.y[-1:], zorder=2.2, **look, **end)


def _zones(axes: Axes, panel: Panel) -> None:
    ends = axes.get_xlim()
    edges = np.clip([ends[0], *(panel.band or ()), ends[1]], *ends)
    axes.axvspan(edges[1], edges[2], color=GREY, alpha=0.18, lw=0)
    places = share(panel.scales[0], edges, ends)
    for zone in range(3):
        if places[zone + 1] - places[zone] > 0.16:
            middle, lines = places[zone : zone + 2].mean(), panel.texts[2 + 2 * zone :]
            for text, above in zip(lines, (TEXT_LINE + 0.04, 0.04), strict=False):
                y = 1 + above / panel.height
                axes.text(middle, y, text, transform=axes.transAxes, ha="center")
