"""This module turns the rows of any table into a figure, with a line for each value of `by`.

Rows that share a line and an x become one point, their mean, in a band over their range.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from mnistreg.settings import VALID

from ..tables import as_frame
from ..wording.names import heading, value_in_words
from ..wording.words import Words
from . import charts
from .analysis import Analysis
from .charts import MOST_CELLS, Axis, Request, Texts, axes, listed
from .layout import short_names
from .palette import SETTINGS, Group, styles
from .shapes import STRIPS, Chart, Line, Panel, Scale, Style

_WIDE = 20  # from this ratio of its values on, an axis is logarithmic
_ALWAYS_LOG = "batch_size", "step_size", "l2", "distance", "gap"  # as throughout the report
_MOST_DOTS = 40  # on a line
_MOST_TICKS = 7  # so many values of x get a tick each
_SPREAD = 0.5  # the points at a word are spread over this share of its width
_LONGEST_WORD = 22
_RUN_SETTINGS = [name for name in ("experiment", *VALID, "options") if name != "seed"]


def table_chart(
    analysis: Analysis,
    rows: Any,
    x: Texts = (),
    y: Texts = (),
    *,
    by: Texts = (),
    x_scale: Texts | None = None,
    y_scale: Texts | None = None,
) -> Chart:
    words, xs, ys, by = analysis.words, listed(x), listed(y), listed(by or ())
    if not xs or not ys:
        raise ValueError('a figure of rows needs two columns, as in x="batch_size", y="distance"')
    if (frame := as_frame(rows)).empty:
        raise ValueError("a figure of rows needs at least one row")
    frame = as_frame(frame, [*xs, *ys, *by])
    for name in ys:
        if not _is_number(frame[name]):
            raise ValueError(f"y must be a column of numbers, and {name!r} is not")
    default = partial(_axis, words, frame)
    request = Request(axes("x", xs, x_scale, default), axes("y", ys, y_scale, default))
    groups, parts = _groups(analysis, frame, by)
    if all(axis.words for axis in request.xs):
        groups = [replace(group, style=replace(group.style, mark="dot")) for group in groups]

    panels, left_out = charts.blank_panels(request, partial(heading, words=words)), []
    for panel, (x_axis, y_axis) in zip(panels, request.panels, strict=True):
        found = [_points(part, x_axis, y_axis) for part in parts]
        if not any(points["is_shown"].any() for points in found):
            raise ValueError(f"no row has a {y_axis.name!r} that these axes can show")
        for number, (group, points) in enumerate(zip(groups, found, strict=True)):
            for value in points.index[~points["is_shown"]]:
                left_out.append(_joined(words, group.name, _value_name(words, x_axis.name, value)))
            points = points[points["is_shown"]]
            if x_axis.words:  # they stand at 0, 1, 2 and so on, with the groups side by side
                places = pd.Index(frame[x_axis.name].dropna().unique()).get_indexer(points.index)
                points = points.set_axis(places + _SPREAD * ((number + 0.5) / len(groups) - 0.5))
            _add_points(panel, group, points.sort_index())

    band, remarks = "spread", []
    if any(panel.areas for panel in panels) and not _are_seeds(frame, xs, by):
        band = "range_of_rows"
        if differing := [heading(name, words) for name in _differing(frame, xs, by)]:
            remarks.append(words.text("legends", "pooled", differing=differing))
    if left_out:
        remarks.append(words.text("legends", "no_value", points=list(dict.fromkeys(left_out))))
    cell = charts.Cell("", groups, list(map(_with_ticks, panels)))
    return charts.chart(words, request, [cell], band, remarks=remarks)


def _is_number(values: pd.Series) -> bool:
    values = values.infer_objects()
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def _numbers(rows: pd.DataFrame, column: str) -> pd.Series:
    """Return a column of numbers, with NaN for those that mean nothing."""
    values = rows[column].astype(float).replace([np.inf, -np.inf], np.nan)
    if column == "distance" and "distance_to" in rows:
        return values.mask(rows["distance_to"] == "last-iterate")
    if column == "gap" and "gap_error" in rows:
        return values.mask(values <= rows["gap_error"])
    return values


def _axis(words: Words, frame: pd.DataFrame, column: str) -> Axis:
    """Return the axis of a column, on the scale that it has unless a template asks for another."""
    if not _is_number(frame[column]):
        values = frame[column].dropna().unique()
        if len(values) > MOST_CELLS:
            raise ValueError(f"x has {len(values)} names, and {MOST_CELLS} fit. Use fewer rows")
        names = short_names([value_in_words(column, one, words) for one in values], _LONGEST_WORD)
        return Axis(column, "tight", linear="tight", log="tight", words=names)
    least, greatest = _numbers(frame, column).agg(["min", "max"])
    if str(column).endswith("accuracy") and 0 <= least <= greatest <= 1:
        return Axis(column, "percent", linear="percent")
    linear: Scale = "linear" if least >= 0 else "tight"
    if least > 0 and (column in _ALWAYS_LOG or greatest >= _WIDE * least):
        return Axis(column, "log", linear)
    return Axis(column, linear if least == greatest else "tight", linear)


def _groups(
    analysis: Analysis, frame: pd.DataFrame, by: list[str]
) -> tuple[list[Group], list[pd.DataFrame]]:
    """Return a group for each line, and the rows of each."""
    if not by:
        return [Group("", Style())], [frame]
    grouped = frame.groupby(by, sort=all(_is_number(frame[one]) for one in by), dropna=False)
    if grouped.ngroups > MOST_CELLS:
        raise ValueError(f"a figure has {MOST_CELLS} lines at most, and by makes {grouped.ngroups}")
    words, names, parts = analysis.words, [], []
    for key, part in grouped:
        pairs = list(zip(by, key, strict=True))
        present = [(column, value) for column, value in pairs if not _is_empty(value)]
        names.append(_joined(words, *(_value_name(words, *pair) for pair in present or pairs)))
        parts.append(part)
    # Of several columns, colour shows the one that it would show for runs.
    varied = [column for column in by if frame[column].nunique(dropna=False) > 1]
    coloured = next((column for column in SETTINGS if column in varied), (varied or by)[0])
    firsts = [part[coloured].iloc[0] for part in parts]
    values = ["" if _is_empty(value) else value for value in firsts]
    colours = analysis.palette.of_values(coloured, values)
    return list(map(Group, names, styles(colours[value] for value in values))), parts


def _points(rows: pd.DataFrame, x: Axis, y: Axis) -> pd.DataFrame:
    """Return for each x of one line the mean `y`, its `low` and `high`, and whether it `is_shown`.

    As in the tables, a point has no value if any of its rows has none.
    """
    values = _numbers(rows, y.name)
    low, high = (rows.get(f"{y.name}_{end}", values) for end in ("low", "high"))
    columns = pd.DataFrame({"y": values, "low": low, "high": high}, dtype=float)
    by_x = columns.groupby(rows[x.name], sort=False, dropna=False)
    means = by_x["y"].mean(skipna=False)
    is_shown = _can_show(y, means) & _can_show(x, means.index)
    lows, highs = by_x["low"].min(skipna=False), by_x["high"].max(skipna=False)
    return pd.DataFrame({"y": means, "low": lows, "high": highs, "is_shown": is_shown})


def _can_show(axis: Axis, values: pd.Series | pd.Index) -> Any:
    if axis.words:
        return np.asarray(values.notna())
    numbers = values.to_numpy(float, na_value=np.nan)
    return np.isfinite(numbers) & (numbers > 0 if axis.scale == "log" else True)


def _add_points(panel: Panel, group: Group, points: pd.DataFrame) -> None:
    x, y, low, high = points.index.to_numpy(float), *points[["y", "low", "high"]].to_numpy().T
    if panel.x_names:
        line = Line(x, y, replace(group.style, mark="dot"))
    else:
        line = Line(x, y, group.style, name=group.name, has_dots=len(x) <= _MOST_DOTS)
    charts.add(panel, line, (low, high) if (low < high).any() else None, STRIPS)


def _with_ticks(panel: Panel) -> Panel:
    """Put the ticks at the values of x themselves, if those are few and short."""
    values = np.unique(panel.values("x"))
    are_short = all(value == float(f"{value:.5g}") for value in values)
    are_few = len(values) <= _MOST_TICKS
    return replace(panel, x_ticks=tuple(values)) if are_short and are_few else panel


def _are_seeds(frame: pd.DataFrame, xs: list[str], by: list[str]) -> bool:
    """Return whether each point's band is a range over seeds, and over nothing else."""
    seed = ["seed"] if "seed" in frame else []
    has_seeds = bool(seed) or "seeds" in frame
    has_repeats = any(frame.duplicated([*by, x, *seed]).any() for x in xs)
    return has_seeds and not has_repeats and not _differing(frame, xs, by)


def _differing(frame: pd.DataFrame, xs: list[str], by: list[str]) -> list[str]:
    """Return the settings, other than the seed, in which the rows of one point differ."""
    settings = [name for name in _RUN_SETTINGS if name in frame]
    if "tuned" in frame and frame["tuned"].all():  # each seed tunes its own step size
        settings = [name for name in settings if name != "step_size"]
    found = []
    for x in xs:
        points = frame.groupby(list(dict.fromkeys([*by, x])), dropna=False)
        found += [name for name in settings if points[name].nunique(dropna=False).max() > 1]
    return list(dict.fromkeys(found))


def _value_name(words: Words, column: str, value: Any) -> str:
    """Name a value with its column, as a run's name would: "batch 10"."""
    if _is_empty(value):
        return words.text("legends", "without", name=heading(column, words))
    if isinstance(value, str):
        return value_in_words(column, value, words)
    if column in VALID and column in words["names"]:
        return words.text("names", column, value=value)
    shown = value_in_words(column, value, words)
    return words.text("names", "option", name=heading(column, words), value=shown)


def _is_empty(value: Any) -> bool:
    return bool(pd.isna(value) or value == "")


def _joined(words: Words, *parts: str) -> str:
    return words["names"]["separator"].join(filter(None, parts))
