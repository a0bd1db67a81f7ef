"""A chart of any columns of any table: a line for each value of `by`, in a band over its rows."""

from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from mnistreg.valid import VALID

from ..tables.given import as_frame
from ..wording.columns import heading, value_in_words
from ..wording.words import Words
from .analysis import Analysis
from .palette import SETTINGS
from .points import is_number, measured, points, pooled
from .request import MOST_CELLS, Axis, Texts, listed, scales
from .shapes import SPREAD, Chart, Scale, Shape, Style
from .styles import styles
from .table_panel import RowGroup, table_panel

_WIDE = 20  # the ratio of values from which an axis is logarithmic
_BY_FACTORS = (
    "batch_size",
    "step_size",
    "l2",
    "distance",
    "gap",
)  # logarithmic throughout the report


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
        if not is_number(frame[name]):
            raise ValueError(f"y must be a column of numbers, and {name!r} is not")
    groups = _groups(analysis, frame, by)

    panels, left_out, has_range = list[Shape](), list[str](), False
    for y_axis in _axes("y", frame, ys, y_scale):
        for x_axis in _axes("x", frame, xs, x_scale):
            found = [points(group.rows, x_axis, y_axis) for group in groups]
            if not any(one["is_shown"].any() for one in found):
                raise ValueError(f"no row has a {y_axis.name!r} that these axes can show")
            panels.append(table_panel(words, frame, groups, found, (x_axis, y_axis)))
            has_range |= any((one["low"] < one["high"]).any() for one in found)
            for group, one in zip(groups, found, strict=True):
                places = [_place(words, x_axis.name, x) for x in one.index[~one["is_shown"]]]
                left_out += [_joined(words, group.name, place) for place in places]

    mark: Literal["line", "dot"] = "line" if any(is_number(frame[x]) for x in xs) else "dot"
    legend = [(replace(group.style, mark=mark), group.name) for group in groups if group.name]
    remarks = []
    if has_range:
        differing = _differing(words, frame, xs, by)
        legend.append(
            (SPREAD, words.text("legends", "spread" if differing is None else "range_of_rows"))
        )
        if differing:
            remarks.append(words.text("legends", "pooled", differing=differing))
    if left_out:
        remarks.append(words.text("legends", "no_value", points=list(dict.fromkeys(left_out))))
    remark = " ".join(remarks)
    return Chart(panels, legend, columns=3 if 3 in (len(xs), len(panels)) else 2, remark=remark)


def _axes(option: str, frame: pd.DataFrame, names: list[str], given: Texts | None) -> list[Axis]:
    asked = scales(option, given, len(names))
    return [
        Axis(name, _scale(measured(frame, name), one))
        for name, one in zip(names, asked, strict=True)
    ]


def _scale(values: pd.Series, asked: Scale | None) -> Scale:
    if not is_number(values):
        return "tight"
    if asked == "log":
        return asked
    least, greatest = values.astype(float).min(), values.astype(float).max()
    if str(values.name).endswith("accuracy") and 0 <= least <= greatest <= 1:
        return "percent"
    if not asked and least > 0 and (values.name in _BY_FACTORS or greatest >= _WIDE * least):
        return "log"
    return "linear" if (asked or least == greatest) and least >= 0 else "tight"


def _groups(analysis: Analysis, frame: pd.DataFrame, by: list[str]) -> list[RowGroup]:
    if not by:
        return [RowGroup("", frame, Style())]
    words, found = analysis.words, []
    parts = frame.groupby(by, sort=all(is_number(frame[one]) for one in by), dropna=False)
    if parts.ngroups > MOST_CELLS:
        raise ValueError(f"a figure has {MOST_CELLS} lines at most, and by makes {parts.ngroups}")
    # Of several columns, colour shows the one that it would for runs.
    varied = [column for column in by if frame[column].nunique(dropna=False) > 1]
    shown = next((column for column in SETTINGS if column in varied), (varied or by)[0])
    firsts = [rows[shown].iloc[0] for _, rows in parts]
    values = ["" if _is_empty(value) else value for value in firsts]
    colours = analysis.palette.of_values(shown, values)
    looks = styles(colours[value] for value in values)
    for (key, rows), style in zip(parts, looks, strict=True):
        pairs = list(zip(by, key, strict=True))
        given = [(column, value) for column, value in pairs if not _is_empty(value)]
        names = [_place(words, column, value) for column, value in given or pairs]
        found.append(RowGroup(_joined(words, *names), rows, style))
    return found


def _place(words: Words, column: str, value: Any) -> str:
    """A value with what it is of, as a run's name would have it."""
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


def _differing(words: Words, frame: pd.DataFrame, xs: list[str], by: list[str]) -> list[str] | None:
    """The settings in which the rows of one point differ, or None if they are its seeds."""
    each = [pooled(frame, list(dict.fromkeys([*by, x]))) for x in xs]
    has_seeds = "seed" in frame or "seeds" in frame
    if has_seeds and all(one is None for one in each):
        return None
    return list(dict.fromkeys(heading(name, words) for one in each for name in one or ()))
