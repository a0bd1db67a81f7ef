"""This module describes a figure as data: small panels, which the page can stack on a phone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]  # not from `mnistreg`, for which the process that draws has no use

# All show on white and on near-black. The last four were chosen to lie furthest from the others,
# also for readers who lack red or green.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"),  # Okabe and Ito's
    *("#999933", "#aa4499"),  # Paul Tol's
    *("#8877ff", "#885544", "#77bb99", "#bb2200"),
)
DASHES = (), (4, 2), (1, 1.5), (5, 1.5, 1, 1.5), (8, 2), (2, 3), (5, 1.5, 1, 1.5, 1, 1.5)
INK, GREY, GRID = "#333333", "#8a8a8a", "#e3e3e3"
RAISES, LOWERS = "#c84600", "#005aa0"  # for weights that raise or lower a class's score

# These are the corners of the symbols that can be set along a line, by Plotly's names.
SYMBOLS: dict[str, list[tuple[float, float]]] = {
    "square": [(-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)],
    "triangle-up": [(-1.1, -0.8), (1.1, -0.8), (0, 1.1)],
    "diamond": [(-1.1, 0), (0, -1.1), (1.1, 0), (0, 1.1)],
    "triangle-down": [(-1.1, 0.8), (1.1, 0.8), (0, -1.1)],
    "bowtie": [(-1, -1), (1, 1), (1, -1), (-1, 1)],
    "triangle-right": [(-0.8, -1.1), (-0.8, 1.1), (1.1, 0)],
    "hourglass": [(-1, -1), (1, 1), (-1, 1), (1, -1)],
    "triangle-left": [(0.8, -1.1), (0.8, 1.1), (-1.1, 0)],
}

# "accuracy" magnifies the top. "percent" is linear, and like "tight" need not reach zero.
Scale = Literal["linear", "tight", "log", "accuracy", "percent"]
Scales = tuple[Scale, Scale]  # of x and y
Range = tuple[float, float]
Side = Literal["left", "right", "below", "before"]
LOG_LOG: Scales = "log", "log"
LOG_Y: Scales = "linear", "log"
STRIPS = 400  # a long line is thinned in so many strips along x


@dataclass(frozen=True)
class Style:
    """A Style says how a line or a point is drawn. "patch" and "frame" are only for legends."""

    colour: str = INK
    dash: tuple[float, ...] = ()
    mark: Literal["line", "dot", "ring", "cross", "halo", "patch", "frame"] = "line"
    symbol: str = ""
    opacity: float = 1.0


GUIDE = Style(GREY, DASHES[1])
CROSS = Style(mark="cross")
SPREAD = Style(GREY, mark="patch", opacity=0.25)


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats
    style: Style
    end: Literal["", "dot", "cross"] = ""
    beneath: int = 0  # so many lines lie on this one, which is widened to show
    name: str = ""  # is written at its end
    has_dots: bool = False  # at each of its points


@dataclass(frozen=True)
class Area:
    x: Floats
    low: Floats
    high: Floats
    colour: str
    is_bars: bool = False  # each x has a bar of its own, in place of one band


@dataclass(frozen=True)
class Zones:
    """Zones split the x axis in three, and shade the middle part."""

    borders: Range
    names: list[list[str]]  # each has one or two rows


@dataclass(frozen=True)
class Note:
    """A Note stands above a point and runs to one side, or stands below or before it."""

    x: float
    y: float
    text: str
    side: Side


@dataclass(frozen=True)
class Panel:
    labels: tuple[str, str]  # of x and y
    scales: Scales
    lines: list[Line]
    level: float | None = None  # a horizontal guide
    level_text: str = ""
    zones: Zones | None = None
    areas: list[Area] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    x_range: Range | None = None  # to show, in place of the range of the values
    y_range: Range | None = None
    magnified: Range | None = None  # a shaded range of y, which fills another panel
    x_ticks: tuple[float, ...] = ()  # in place of round ones
    x_names: tuple[str, ...] = ()  # in place of the numbers 0, 1, 2 and so on
    height: float = 1.8  # of the axes, in inches

    def values(self, axis: Literal["x", "y"]) -> Floats:
        """Return all the values that an axis has to reach."""
        if fixed := self.x_range if axis == "x" else self.y_range:
            return np.array(fixed)
        if axis == "x":
            return np.concatenate([[], *(one.x for one in self.lines)])
        edges = [edge for area in self.areas for edge in (area.low, area.high)]
        level = [] if self.level is None else [self.level]
        return np.concatenate([level, *(one.y for one in self.lines), *edges])


@dataclass(frozen=True)
class Stack:
    """A Stack has panels above one another, with one x axis."""

    title: tuple[str, ...]  # its rows
    panels: list[Panel]


@dataclass(frozen=True)
class Matrix:
    """A Matrix is a grid of tinted cells."""

    labels: tuple[str, str]  # of x and y
    columns: tuple[str, ...]
    rows: tuple[str, ...]
    tints: Floats  # (rows, columns, 4): red, green, blue and opacity, from 0 to 1
    entries: dict[tuple[int, int], str]  # by row and column
    framed: tuple[tuple[int, int], ...] = ()
    crossed: tuple[tuple[int, int], ...] = ()
    square: bool = False
    guides: tuple[Line, ...] = ()  # x counts columns from 0, and y rows


Shape = Panel | Stack | Matrix


@dataclass(frozen=True)
class Chart:
    panels: Sequence[Shape] = ()
    legend: list[tuple[Style, str]] = field(default_factory=list)
    columns: int = 2
    tiles: list[tuple[bytes, str]] = field(default_factory=list)  # PNG pictures and their labels
    remark: str = ""  # under the panels
    # Each link to the explorer has its cell's title, if any, and the address after the "#".
    views: list[tuple[str, str]] = field(default_factory=list)


def with_panels(shape: Shape, changed: Callable[[Panel], Panel]) -> Shape:
    if isinstance(shape, Stack):
        return replace(shape, panels=list(map(changed, shape.panels)))
    return changed(shape) if isinstance(shape, Panel) else shape


def reach(panels: Sequence[Panel], axis: Literal["x", "y"]) -> Range | None:
    """Return the range that an axis needs to serve all these panels."""
    values = np.concatenate([panel.values(axis) for panel in panels])
    return (float(values.min()), float(values.max())) if len(values) else None


def tint(colour: str, opacity: float) -> list[float]:
    return [channel / 255 for channel in bytes.fromhex(colour[1:])] + [opacity]


def text_colour(colour: str, on_dark: bool = False) -> str:
    """Move a colour away from the paper's, as thin letters need more contrast than lines."""
    target = 255 if on_dark else 0
    return "#" + bytes(round(0.7 * part + 0.3 * target) for part in bytes.fromhex(colour[1:])).hex()


def line(x: object, y: object, style: Style, scales: Scales, strips: int = STRIPS) -> Line:
    """Make a line of the points that the scales can show.

    Of many points, each strip keeps its lowest and highest. So a figure stays small however long
    the run, and no spike is lost.
    """
    xs, ys = _showable(scales, x, y)
    if style.mark != "line" or len(xs) <= 2 * strips:
        return Line(xs, ys, style)
    kept = {0, len(xs) - 1}
    for first, stop in pairwise(_cuts(xs, scales[0], strips).tolist()):
        kept |= {first + int(ys[first:stop].argmin()), first + int(ys[first:stop].argmax())}
    return Line(xs[sorted(kept)], ys[sorted(kept)], style)


def area(x: object, low: object, high: object, colour: str, scales: Scales) -> Area:
    """Make an area that the scales can show. Of many points, each strip keeps its whole range."""
    xs, lows, highs = _showable(scales, x, low, high)
    if len(xs) <= STRIPS:
        return Area(xs, lows, highs, colour)
    firsts = _cuts(xs, scales[0], STRIPS // 2)[:-1]
    lows, highs = np.minimum.reduceat(lows, firsts), np.maximum.reduceat(highs, firsts)
    return Area(xs[firsts], lows, highs, colour)


def _showable(scales: Scales, x: object, *ys: object) -> list[Floats]:
    columns = [np.asarray(values, float) for values in (x, *ys)]
    shown = np.isfinite(columns).all(axis=0)
    if scales[0] == "log":
        shown &= columns[0] > 0
    if scales[1] == "log":
        shown &= np.min(columns[1:], axis=0) > 0
    return [values[shown] for values in columns]


def _cuts(xs: Floats, scale: Scale, strips: int) -> NDArray[np.int64]:
    """Return where each strip starts, and where the last one stops."""
    spaced = np.geomspace if scale == "log" else np.linspace
    return np.unique(np.append(np.searchsorted(xs, spaced(xs[0], xs[-1], strips)), [0, len(xs)]))
