"""This module turns runs into a figure of their series, with a line for each setting."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..findings.groups import shared_optimum
from ..tables import RunRow
from ..wording.words import Words
from . import charts, series
from .analysis import Analysis
from .cells import into_cells, on_one_scale
from .charts import BOTH_DISTANCES, Axis, Each, Request, Texts, axes, explorer_view, listed
from .palette import Group, styled_groups
from .shapes import DASHES, STRIPS, Chart, Line, Panel, Range, Scale, Style, reach

_EACH: dict[object, Each] = {False: "", True: "group", "batch_size": "batch_size", "noise": "noise"}
_BIAS_DASH = DASHES[2]


def curves(
    analysis: Analysis,
    runs: Sequence[RunRow],
    x: Texts = "step",
    y: Texts = "test_accuracy",
    *,
    x_scale: Texts | None = None,
    y_scale: Texts | None = None,
    each: bool | str = False,
    zoom: bool = False,
) -> Chart:
    words, runs = analysis.words, list(runs)
    if not runs:
        raise ValueError("a figure of runs needs at least one run")
    if each not in list(_EACH):
        raise ValueError(f'each must be true, false, "batch_size" or "noise", not {each!r}')
    xs, ys = _checked("x", x, list(series.X)), _checked("y", y, [*series.Y, BOTH_DISTANCES])
    if "gap" in ys and all(run.distance_to != "optimum" for run in runs):
        raise ValueError('a gap needs an optimum, so l2 above 0; for these runs use y="objective"')
    if (each or zoom) and len(xs) > 1:
        raise ValueError(f"with each or zoom, a figure has one x, not {len(xs)}")
    default = partial(_axis, runs, has_cells=bool(each or zoom), zoom=zoom, n_xs=len(xs))
    x_axes, y_axes = axes("x", xs, x_scale, default), axes("y", ys, y_scale, default)
    request = Request(x_axes, y_axes, _EACH[each or zoom], zoom)

    groups = styled_groups(runs, analysis.palette, but_for=request.each)
    groups = [replace(group, name=_name(words, group)) for group in groups]
    cells = [
        charts.Cell(title, members, _panels(analysis, request, members))
        for title, members in into_cells(words, request, groups)
    ]
    if len(cells) > 1:
        cells = on_one_scale(request, cells)
    remarks = [words.text("legends", "dotted_biases")] if BOTH_DISTANCES in ys else []
    chart = charts.chart(words, request, cells, "spread_of_first" if zoom else "spread", remarks)
    views = [(cell.title if len(cells) > 1 else "", _view(request, cell)) for cell in cells]
    return replace(chart, views=views)


def label(words: Words, name: str, to: str) -> str:
    """Return a series' label, or its name if it has none. `to` says where distances lead."""
    return words.text("axes", name, to=to) if name in words["axes"] else name


def _checked(option: str, asked: Texts, known: list[str]) -> list[str]:
    names = listed(asked) or [asked]
    for name in names:
        if name not in known:
            choices = ", ".join(known)
            raise ValueError(f"a figure cannot show {name!r}; for {option}, choose from {choices}")
    return names


def _axis(runs: list[RunRow], name: str, has_cells: bool, zoom: bool, n_xs: int) -> Axis:
    """Return the axis of a series, on the scale that it has unless a template asks for another."""
    if name == "test_accuracy":
        return Axis(name, "percent" if zoom else "accuracy", linear="percent", log="accuracy")
    is_log = True
    if name in series.X:  # a linear axis could squeeze the shortest run into its corner
        column = {"step": "steps", "seconds": "train_seconds"}.get(name, "epochs")
        finished = [run for run in runs if run.status == "ok"] or runs
        lengths = [getattr(run, column) for run in finished]
        is_log = not has_cells and (n_xs > 1 or max(lengths) > 5 * min(lengths))
    elif name == "step_size":
        sizes = [run.step_size for run in runs]
        is_log = any(run.may_choose_steps for run in runs) or max(sizes) > 5 * min(sizes)
    elif name in series.DISTANCES:
        # A distance to the last iterate ends at zero, which shows if no line squeezes another.
        is_alone = has_cells or len({(run.experiment, run.group) for run in runs}) == 1
        is_log = not is_alone or any(run.distance_to == "optimum" for run in runs)
    linear: Scale = "tight" if zoom else "linear"
    return Axis(name, "log" if is_log else linear, linear)


def _name(words: Words, group: Group) -> str:
    diverged = sum(run.status == "diverged" for run in group.runs)
    if not diverged:
        return group.name
    key = "all_diverged" if diverged == len(group.runs) else "some_diverged"
    return words.text("legends", key, name=group.name, count=diverged, of=len(group.runs))


def _view(request: Request, cell: charts.Cell) -> str:
    """Return the explorer's view of a cell's first panel."""
    ids = [run.id for group in cell.groups for run in group.runs]
    return explorer_view(ids, *request.panels[0], cell.panels[0].x_range if request.zoom else None)


def _panels(analysis: Analysis, request: Request, groups: list[Group]) -> list[Panel]:
    """Make the panels of groups that share their axes."""
    runs = [run for group in groups for run in group.runs]
    targets = {run.distance_to for run in runs}
    to = targets.pop() if len(targets) == 1 else "mixed"
    is_named = request.shares_cells or len(groups) > 1  # or else the title or legend names it
    panels = charts.blank_panels(request, partial(label, analysis.words, to=to))
    for group in groups:
        _add_lines(analysis, request, panels, group, is_named)

    found, n_xs = [], len(request.xs)
    for place, (panel, (_, y)) in enumerate(zip(panels, request.panels, strict=True)):
        # Panels above one another have one x axis, though a series may end early in one of them.
        panel = replace(panel, x_range=reach(panels[place % n_xs :: n_xs], "x"))
        if y.name == BOTH_DISTANCES and not is_named and panel.lines[-1].end == "dot":
            *others, weights, bias = panel.lines
            lines = [*others, replace(weights, name="W"), replace(bias, name="b")]
            panel = replace(panel, lines=lines)
        if y.name == "test_accuracy":
            found.append(_with_optimum(analysis, panel, runs, request.zoom))
        else:
            ends_at_zero = _series_of(y)[0] in series.DISTANCES and to != "optimum"
            found.append(replace(panel, y_range=_readable_range(panel, ends_at_zero)))
    return found


def _series_of(y: Axis) -> tuple[str, ...]:
    return ("distance_w", "distance_b") if y.name == BOTH_DISTANCES else (y.name,)


def _add_lines(
    analysis: Analysis, request: Request, panels: list[Panel], group: Group, is_named: bool
) -> None:
    """Add the lines of each seed that diverged, and then those of the other seeds together."""
    parts = [[run] for run in group.runs if run.status == "diverged"]
    if finished := [run for run in group.runs if run.status != "diverged"]:
        parts.append(finished)
    style = Style(group.style.colour) if request.each == "group" else group.style
    names = list(dict.fromkeys(name for y in request.ys for name in _series_of(y)))
    for seeds in parts:
        # With zoom the line is the first seed, because a mean would smooth the jitter away.
        read = series.over_seeds(analysis, seeds, names, averaged=not request.zoom)
        for panel, (x, y) in zip(panels, request.panels, strict=True):
            is_both = y.name == BOTH_DISTANCES
            for name in _series_of(y):
                curve = read[name].second_half() if request.zoom else read[name]
                line = Line(
                    curve.x[x.name],
                    curve.y,
                    replace(style, dash=_BIAS_DASH) if is_both and name == "distance_b" else style,
                    name=group.name if is_named and seeds is parts[-1] and not is_both else "",
                    end="dot" if seeds is finished else "cross",
                )
                charts.add(panel, line, curve.spread, STRIPS // 2 if request.each else STRIPS)


def _with_optimum(analysis: Analysis, panel: Panel, runs: list[RunRow], zoom: bool) -> Panel:
    """Add the optimum's accuracy as a level, unless that would squeeze a zoom's jitter."""
    optimum = shared_optimum(analysis.tables, runs)
    if optimum is None or {run.test_size for run in runs} != {optimum.test_size}:
        return panel
    level, values = optimum.test_accuracy, panel.values("y")
    if zoom and (not len(values) or level - values.max() > max(2 * np.ptp(values), 0.01)):
        return panel
    if len(values) and values.max() > level:  # the curves would cross any words on the level
        return replace(panel, level=level)
    text = analysis.words.text("legends", "optimum", accuracy=level)
    return replace(panel, level=level, level_text=text)


def _readable_range(panel: Panel, ends_at_zero: bool) -> Range | None:
    """Leave out the rise of a diverging run, and the plunge of a distance to the last iterate."""
    lines = [line for line in panel.lines if len(line.y)]
    if not lines:
        return None
    values = panel.values("y")
    low, high = float(values.min()), float(values.max())
    if peaks := [line.y.max() for line in lines if line.end != "cross"]:
        high = min(high, 10 * max(peaks))
    if ends_at_zero and panel.scales[1] == "log":
        low = max(low, min(line.y.max() for line in lines) / 30)
    return low, high
