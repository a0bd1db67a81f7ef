"""This module writes tables for readers. A column's name decides its heading and its digits."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from numbers import Real
from typing import Any

import pandas as pd

from ..tables import options_in
from ..wording import formats
from ..wording.names import TRANSLATED, method_in_words, options_in_words, value_in_words
from ..wording.words import Words

_FORMATS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(
        ("test_accuracy", "balanced_accuracy", "published_accuracy", "its_accuracy"),
        formats.percent,
    ),
    **dict.fromkeys(("lowest", "highest", "probability"), formats.percent),
    **dict.fromkeys(("l2", "momentum", "warmup", "pixel_scale", "smaller_step"), formats.exact),
    "step_size": formats.step,
    **dict.fromkeys(("steps", "examples", "diverged_at", "final_batch_size"), formats.whole),
    "predicted_batch_size": formats.whole,
    **dict.fromkeys(
        ("train_seconds", "numpy_seconds", "tracking_seconds", "seconds"), formats.seconds
    ),
    **dict.fromkeys(("gradient_norm", "distance_bound"), lambda value: formats.number(value, 2)),
    "test_loss": lambda value: formats.number(value, 4),
    "objective": lambda value: formats.number(value, 12),
    **dict.fromkeys(("gap", "halving", "p"), lambda value: formats.number(value, 2)),
    **dict.fromkeys(("only_first", "only_second"), lambda count: formats.exact(round(count, 1))),
    **dict.fromkeys(("rule_start", "rule_optimum"), lambda size: formats.number(size, 2)),
    "difference": formats.points,
    "seed": str,
}


def cells(frame: pd.DataFrame, columns: Sequence[str], words: Words) -> list[list[str]]:
    """Return the headings and then the rows, as plain text."""
    headings = [words["columns"].get(column, str(column)) for column in columns]
    return [
        headings,
        *([_cell(row, column, words) for column in columns] for row in frame.to_dict("records")),
    ]


def _cell(row: dict[Any, Any], column: str, words: Words) -> str:
    value = row[column]
    if column == "test_accuracy" and row.get("status") == "diverged":
        return words["values"]["diverged"]
    if column == "step_size" and row.get("tuned") and row.get("status") == "diverged":
        return formats.MISSING  # the search found none
    if column == "distance" and row.get("distance_to") == "last-iterate":
        return formats.MISSING  # always zero, and no achievement
    if column == "gap" and value <= row.get("gap_error", -math.inf):
        return f"< {formats.number(row['gap_error'], 1)}"  # its rounding error
    if column == "distance" and value <= row.get("distance_bound", -math.inf):
        return f"< {formats.number(2 * row['distance_bound'], 2)}"  # the optimum is no more exact
    if column == "method":
        return method_in_words(str(value), bool(row.get("full_batch")), words)
    if column == "batch_size" and _changes_batch(row):
        return words.text("phrases", "change", first=value, final=int(row["final_batch_size"]))
    if column == "options" and (options := options_in(value)):
        return words["names"]["separator"].join(options_in_words(options, words))
    if column in TRANSLATED or column in options_in(row.get("options")):
        return value_in_words(column, value, words)
    if not isinstance(value, Real):
        return words.show(value)
    shown = _FORMATS.get(column, words.show)
    low, high = (shown(row.get(f"{column}_{end}", value)) for end in ("low", "high"))
    if low == high:
        return shown(value) + ("*" if column == "step_size" and row.get("tuned") else "")
    return words.text(
        "phrases", "range", mean=shown(value), low=low.rstrip("%"), high=high.rstrip("%")
    )


def _changes_batch(row: dict[Any, Any]) -> bool:
    return bool(pd.notna(row.get("final_batch_size")))


def informative_columns(
    frame: pd.DataFrame, columns: Sequence[str], optional: Sequence[str], words: Words
) -> list[str]:
    """Leave out the optional columns that have one value, or repeat the runs' names."""
    separator, rows = words["names"]["separator"], frame.to_dict("records")

    def in_words(row: dict[Any, Any], column: str) -> str | None:
        if column == "batch_size" and _changes_batch(row):
            final = int(row["final_batch_size"])
            return words.text("names", "batch_sizes", first=row[column], final=final)
        if column == "batch_size" and row["batch_size"] == row.get("train_size"):
            return words["names"]["full"]
        if column == "batch_size":
            return words.text("names", column, value=row[column])
        return _cell(row, column, words) if column == "method" else None

    def repeats(column: str) -> bool:
        is_named = all(
            in_words(row, column) in row.get("name", "").split(separator) for row in rows
        )
        changes = column == "batch_size" and any(map(_changes_batch, rows))
        return is_named or (frame[column].nunique(dropna=False) < 2 and not changes)

    return [one for one in columns if not (one in optional and one in frame and repeats(one))]


def markdown(
    frame: pd.DataFrame, columns: Sequence[str], words: Words, marked: Iterable[bool]
) -> str:
    """Return a table as Markdown, with the `marked` rows in bold."""
    headings, *rows = (
        [str(formats.in_markdown(text)) for text in row] for row in cells(frame, columns, words)
    )
    for row in compress(rows, marked):
        row[:] = [f'<b class="marked">{text}</b>' for text in row]
    rules = ["--:" if pd.api.types.is_numeric_dtype(frame[column]) else ":--" for column in columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rules, *rows))
