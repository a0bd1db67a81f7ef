"""This module draws a shape as SVG. Only it needs Matplotlib, which is slow to import.

It draws its own ticks and measures no text. Matplotlib's ticks and measuring would take most of the
time, warn of each Chinese character, and make the result depend on the installed fonts.

Within a panel, x and y are shares of the axes, from 0 to 1. Text is shifted by points.
"""

import io
import math
import re
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.markers import TICKDOWN, TICKLEFT, MarkerStyle
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from ..wording.formats import one_line
from . import layout, line_names, shapes
from .layout import DIGIT, MEAN_LETTER, POINTS, TEXT_LINE, Frame, shortened
from .scales import Ruler, tick_labels, x_ticks, y_ticks
from .shapes import GREY, GRID, GUIDE, INK, Floats, Line, Matrix, Panel, Shape, Stack, Zones

_RING = {"marker": "o", "markerfacecolor": "none"}
_MARKERS: dict[str, dict[str, Any]] = {
    "dot": {"marker": "o", "markersize": 4},
    "ring": {**_RING, "markersize": 5},
    "halo": {**_RING, "markersize": 12, "markeredgewidth": 1.8, "clip_on": False},
    "cross": {"marker": "x", "markersize": 6, "markeredgewidth": 1.5},
}
# For each side of its point, a note has this alignment and shift.
_NOTES = {
    "left": ("right", (6, 9)),
    "right": ("left", (-6, 9)),
    "below": ("center", (0, -12)),
    "before": ("right", (-12, -6)),
}
_ASCENT = 0.76 * POINTS  # from the baseline to the top of the letters
_MIDDLE = -_ASCENT / 2  # this shift centres a text on its point
_MOST_DRAWN_CELLS = 600  # a larger matrix becomes one picture


class _UnmeasuredText(Text):
    """This text stands on its baseline, and the reader's browser aligns it sideways."""

    def draw(self, renderer: RendererBase) -> None:
        pen = renderer.new_gc()
        pen.set_foreground(self.get_color())
        x, y = self.get_transform().transform(self.get_position())
        _, height = renderer.get_canvas_width_height()
        font, angle = self.get_fontproperties(), self.get_rotation()
        renderer.draw_text(pen, x, height - y, self.get_text(), font, angle, mtext=self)


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Add bare axes at this place, in inches. Their x and y run from 0 to 1."""
    across, up = figure.get_size_inches()
    place = left / across, bottom / up, width / across, height / up
    axes = figure.add_axes(place, xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    return axes


def write(
    axes: Axes, text: str, x: float, y: float, shift: tuple[float, float], **options: Any
) -> None:
    """Write a text at a point of the axes, shifted by so many points."""
    transform = offset_copy(axes.transData, axes.figure, *shift, units="points")  # type: ignore[arg-type]
    _add_text(axes.figure, text, x, y, transform=transform, **options)


def write_label(
    figure: Figure, text: str, x: float, y: float, width: float, **options: Any
) -> None:
    """Write a text at a place in inches, and cut it if it is wider than `width`."""
    letters = round(72 * width / (MEAN_LETTER * options.get("size", POINTS)))
    _add_text(figure, shortened(text, letters), x, y, transform=figure.dpi_scale_trans, **options)


def _add_text(figure: Any, text: str, x: float, y: float, **options: Any) -> None:
    if text:
        options = {"ha": "center", "rotation_mode": "anchor", **options}
        figure.add_artist(_UnmeasuredText(x, y, one_line(text), **options))


def _compacted(element: re.Match[str]) -> str:
    """Drop a tag's fonts and needless digits. Escape quotes, so that no text looks like markup."""
    tag, text = element.groups()
    tag = "<g>" if re.fullmatch(r'<g id="[^"]*">', tag) else " ".join(tag.split())
    tag = re.sub(r'font-family: [^;"]*;? ?', "", tag)
    tag = re.sub(r' [dxy]="[^"]*"', lambda place: re.sub(r"(?<=\.\d\d)\d+", "", place[0]), tag)
    return tag + text.strip().replace('"', "&quot;")


def draw(shape: Shape, columns: int) -> bytes:
    """Return the SVG of a shape that is one of `columns` in a row."""
    frame = layout.frame(shape, columns)
    file, no_metadata = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with mpl.rc_context():
        mpl.rcdefaults()  # a user's matplotlibrc must not change the site
        mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mnistreg"})
        mpl.rcParams.update({"text.color": INK, "font.size": POINTS, "path.simplify": False})
        figure = Figure(figsize=frame.size)
        if isinstance(shape, Matrix):
            _matrix(figure, shape, frame)
        else:
            _stack(figure, layout.stacked(shape), frame)
        figure.savefig(file, format="svg", metadata=no_metadata, transparent=True)
    svg = file.getvalue()
    return re.sub(r"(<[^>]*>)([^<]*)", _compacted, svg[svg.index("<svg") :]).encode()


def _stack(figure: Figure, stack: Stack, frame: Frame) -> None:
    """Draw the panels from the bottom up. To save width, the label of y stands above each."""
    lowest, bottom, free_width = stack.panels[-1], frame.bottom, frame.size[0] - 0.08
    write_label(figure, lowest.labels[0], frame.left + frame.width / 2, 0.08, frame.width + 0.3)
    for panel in reversed(stack.panels):
        axes = add_axes(figure, frame.left, bottom, frame.width, panel.height)
        _panel(axes, panel, frame.width, has_x_labels=panel is lowest)
        bottom += panel.height + layout.ABOVE_ZONES * bool(panel.zones)
        write_label(figure, panel.labels[1], 0.06, bottom + 0.07, free_width, ha="left")
        bottom += layout.ABOVE_AXES
    for row in reversed(stack.title):
        write_label(
            figure, row, 0.06, bottom, free_width, ha="left", weight="bold", size=POINTS + 0.5
        )
        bottom += layout.TITLE_LINE


def _panel(axes: Axes, panel: Panel, width: float, has_x_labels: bool) -> None:
    headroom = 0.1 if panel.level_text else 0.0
    if any(note.y > np.median(panel.values("y")) for note in panel.notes):
        headroom = 0.2
    x, y = Ruler.of(panel, "x"), Ruler.of(panel, "y", headroom / panel.height)
    axes.plot([0, 0, 1], [1, 0, 0], color=GREY, lw=0.7, zorder=2.5, clip_on=False)
    _x_axis(axes, panel, x, width, has_x_labels)
    _y_axis(axes, panel, y)

    if panel.magnified:
        axes.axhspan(*y.shares(panel.magnified), color=GREY, alpha=0.15, lw=0)
    for area in panel.areas:
        edges = x.shares(area.x), y.shares(area.low), y.shares(area.high)
        if area.is_bars:
            axes.vlines(*edges, color=area.colour, alpha=0.5, lw=1.2)
        else:
            axes.fill_between(*edges, color=area.colour, alpha=0.25, lw=0)
    for place, line in enumerate(panel.lines):
        _line(axes, line, x.shares(line.x), y.shares(line.y), phase=place / len(panel.lines))
    if panel.level is not None:
        level = y.share(panel.level)
        axes.plot([0, 1], [level, level], color=GUIDE.colour, dashes=GUIDE.dash, lw=1, zorder=2.1)
        write(axes, panel.level_text, 0, level, (3, 3), ha="left")
    for note in panel.notes:
        align, shift = _NOTES[note.side]
        write(axes, note.text, x.share(note.x), y.share(note.y), shift, ha=align, weight="bold")
    if panel.zones:
        _zones(axes, panel.zones, x)
    for line, across, up in line_names.leaders(panel, x, y, width):
        axes.plot(across, up, color=GREY, lw=0.4, zorder=1.9, clip_on=False)
        rows, colour = layout.name_rows(line.name), shapes.text_colour(line.style.colour)
        for number, row in enumerate(rows):
            lift = 72 * TEXT_LINE * ((len(rows) - 1) / 2 - number)
            write(axes, row, across[1], up[1], (1.44, _MIDDLE + lift), ha="left", c=colour)


def _zones(axes: Axes, zones: Zones, x: Ruler) -> None:
    first, second = x.shares(zones.borders).clip(0, 1)
    axes.axvspan(first, second, color=GREY, alpha=0.18, lw=0)
    for (start, stop), rows in zip(pairwise([0, first, second, 1]), zones.names, strict=True):
        if stop - start > 0.16:  # a narrower zone has no space for its name
            for row, above in zip(reversed(rows), (2.9, 11.9), strict=False):
                write(axes, row, (start + stop) / 2, 1, (0, above))


def _x_axis(axes: Axes, panel: Panel, x: Ruler, width: float, has_labels: bool) -> None:
    ticks, labels = list(map(float, range(len(panel.x_names)))), list(panel.x_names)
    if not labels:
        are_whole = all((line.x == line.x.round()).all() for line in panel.lines)
        ticks = x_ticks(x, width, panel.x_ticks, are_whole)
        labels = tick_labels(x.scale, ticks)
    places = x.shares(ticks)
    axes.vlines(places, 0, 1, color=GRID, lw=0.5, zorder=0.5)
    _tick_marks(axes, places, 0 * places, TICKDOWN)
    is_turned = bool(panel.x_names) and layout.are_turned(panel.x_names, width)
    for place, label in zip(places, labels if has_labels else (), strict=False):
        _write_below(axes, label, place, 0, gap=4, is_turned=is_turned)


def _y_axis(axes: Axes, panel: Panel, y: Ruler) -> None:
    last_values = [line.y[-1] for line in panel.lines if line.end == "dot" and len(line.y)]
    wanted = panel.level or max(last_values, default=None)
    if panel.y_range:  # so that cells with one range get the same ticks
        wanted = panel.y_range[1]
    ticks = y_ticks(y, panel.height, None if panel.level_text else wanted)
    if panel.level_text and panel.level:  # the text stands in for a tick
        ticks = [tick for tick in ticks if tick < panel.level]
    places = y.shares(ticks)
    axes.hlines(places, 0, 1, color=GRID, lw=0.5, zorder=0.5)
    _tick_marks(axes, 0 * places, places, TICKLEFT)
    for place, label in zip(places, tick_labels(y.scale, ticks), strict=True):
        write(axes, label, 0, place, (-4, _MIDDLE), ha="right")


def _tick_marks(axes: Axes, x: Floats, y: Floats, marker: int) -> None:
    axes.plot(x, y, ls="none", marker=marker, ms=2, mew=0.8, c=GREY, zorder=0.5, clip_on=False)


def _write_below(axes: Axes, text: str, x: float, y: float, gap: float, is_turned: bool) -> None:
    if is_turned:
        write(axes, text, x, y, (0.26 * POINTS, -gap), rotation=90, ha="right")
    else:
        write(axes, text, x, y, (0, -gap - _ASCENT))


def _line(axes: Axes, line: Line, x: Floats, y: Floats, phase: float) -> None:
    """Draw a line through (x, y). `phase` keeps its symbols apart from those of its neighbours."""
    style = line.style
    ink: dict[str, Any] = {"color": style.colour, "alpha": style.opacity}
    if style.mark != "line":
        axes.plot(x, y, ls="none", **ink, **_MARKERS[style.mark])
        return
    jitters = len(line.y) > 1 and np.abs(np.diff(line.y)).sum() > 4 * np.ptp(line.y)
    width = 0.7 if jitters else 1.2  # a thin line shows more of the jitter
    width += 1.8 * min(line.beneath, 3)
    dashes = [length * 1.3 / width for length in style.dash]  # Matplotlib scales them by the width
    opacity = 0.45 if line.beneath else style.opacity  # the line on top must keep its own colour
    axes.plot(x, y, dashes=dashes, lw=width, color=style.colour, alpha=opacity)
    if line.has_dots:
        axes.plot(x, y, ls="none", zorder=2.05, **ink, **_MARKERS["dot"])
    if style.symbol and len(x):
        four = np.searchsorted(x, np.interp(np.arange(4) + phase, (-0.5, 4), x[[0, -1]]))
        corners = shapes.SYMBOLS[style.symbol]
        marker = MarkerStyle(Path([*corners, corners[0]], closed=True))
        axes.plot(x[four], y[four], ls="none", marker=marker, ms=5, mew=0, **ink)
    if line.end:
        size: dict[str, Any] = {"markersize": 1.5 + width} if line.end == "dot" else {}
        axes.plot(x[-1:], y[-1:], zorder=2.2, **ink, **_MARKERS[line.end] | size)


def _matrix(figure: Figure, matrix: Matrix, frame: Frame) -> None:
    """Draw a matrix, in which x counts the columns and y the rows."""
    _, left, bottom, width, height = frame
    n_rows, n_columns = len(matrix.rows), len(matrix.columns)
    axes = add_axes(figure, left, bottom, width, height)
    axes.set(xlim=(-0.5, n_columns - 0.5), ylim=(n_rows - 0.5, -0.5))
    if n_rows * n_columns > _MOST_DRAWN_CELLS:
        axes.imshow(matrix.tints, interpolation="none", aspect="auto")
    else:
        edges = np.arange(n_columns + 1) - 0.5, np.arange(n_rows + 1) - 0.5
        axes.pcolormesh(*edges, matrix.tints, linewidth=0)
    for guide in matrix.guides:
        x, y = _around_entries(guide, matrix, width / n_columns, height / n_rows)
        axes.plot(x, y, color=guide.style.colour, dashes=guide.style.dash, lw=1.3)
    for (row, column), entry in matrix.entries.items():
        weight = "bold" if (row, column) in matrix.framed else "normal"
        write(axes, entry, column, row, (0, _MIDDLE), weight=weight)
    for row, column in matrix.framed:
        corner = column - 0.5, row - 0.5
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor=INK, lw=1.4, clip_on=False))
    for row, column in matrix.crossed:
        axes.plot(column, row, "x", color=GREY, markersize=5, markeredgewidth=1.3)

    is_turned = layout.are_turned(matrix.columns, width)
    for column in range(0, n_columns, math.ceil(n_columns * POINTS / 72 / width)):
        _write_below(axes, matrix.columns[column], column, n_rows - 0.5, 3, is_turned)
    for row in range(0, n_rows, math.ceil(n_rows * POINTS / 72 / height)):
        write(axes, matrix.rows[row], -0.5, row, (-3, _MIDDLE), ha="right")
    write_label(figure, matrix.labels[0], left + width / 2, 0.08, width + 0.4)
    write_label(figure, matrix.labels[1], 0.14, bottom + height / 2, height + 0.1, rotation=90)


def _around_entries(
    guide: Line, matrix: Matrix, cell_width: float, cell_height: float
) -> tuple[Floats, Floats]:
    """Return points along the guide, with a gap wherever it would strike through a number."""
    x = np.linspace(guide.x[0], guide.x[-1], 400)
    y = np.interp(x, guide.x, guide.y)
    for (row, column), entry in matrix.entries.items():
        is_beside = np.abs(x - column) * cell_width < DIGIT * (len(entry) + 0.5) / 2
        is_level = np.abs(y - row) * cell_height < TEXT_LINE / 2
        y[is_beside & is_level] = np.nan
    return x, y
