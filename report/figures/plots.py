"""What one group of runs adds to each panel of a figure: its lines, and its range over seeds."""

from dataclasses import dataclass, field, replace

from . import series
from .analysis import Analysis
from .request import BOTH_DISTANCES, Axis, Request
from .series import Curve
from .shapes import DASHES, STRIPS, Area, Line, Style, area, line
from .styles import StyledGroup


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    lines: list[Line] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)


def plots(analysis: Analysis, request: Request, group: StyledGroup, name_at_end: str) -> list[Plot]:
    """Row by row. The series are thinned as they are read, so that few are ever in memory."""
    found = [Plot(x, y) for y in request.ys for x in request.xs]
    # In a cell of its own, the title tells which group it is.
    style = Style(group.style.colour) if request.each == "group" else group.style
    averaged = not request.zoom  # a mean would smooth the jitter away
    for curves in series.over_seeds(analysis, group.runs, request.series, averaged):
        for plot in found:
            for name in plot.y.series:
                is_bias = plot.y.name == BOTH_DISTANCES and name == "distance_b"
                look = replace(style, dash=DASHES[2]) if is_bias else style
                _add(plot, curves[name], look, request)
    for plot in found:
        _name(plot, name_at_end)
    return found


def _name(plot: Plot, name: str) -> None:
    """The last lines are those of the seeds that did not diverge."""
    if plot.y.name != BOTH_DISTANCES:
        plot.lines[-1] = replace(plot.lines[-1], texts=(name,) if name else ())
    elif not name and plot.lines[-1].end == "dot":
        weights, biases = plot.lines[-2:]
        plot.lines[-2:] = replace(weights, texts=("W",)), replace(biases, texts=("b",))


def _add(plot: Plot, curve: Curve, style: Style, request: Request) -> None:
    steps, scales = curve.x["step"], (plot.x.scale, plot.y.scale)
    first = steps.searchsorted(steps[-1] / 2) if request.zoom and len(steps) else 0
    x = curve.x[plot.x.name][first:]
    thinned = line(x, curve.y[first:], style, scales, STRIPS // 2 if request.each else STRIPS)
    if curve.diverged:
        thinned = replace(thinned, end="cross")
    elif len(thinned.x) and thinned.x[-1] == x[-1]:  # or else it ends below what can be shown
        thinned = replace(thinned, end="dot")
    plot.lines.append(thinned)
    if curve.spread:
        low, high = curve.spread
        plot.areas.append(area(x, low[first:], high[first:], style.colour, scales))
