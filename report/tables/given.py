"""This module makes a data frame of the rows that a template gives to a table or a figure."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd


def as_frame(rows: Any, wanted: Iterable[Any] = ()) -> pd.DataFrame:
    """Make a frame of runs, dictionaries or another frame, and check for the `wanted` columns.

    An option of a user's rule gets a column of its own if it is wanted.
    """
    frame = pd.DataFrame(rows)
    levels = [name for name in frame.index.names if name and name not in frame]
    frame = frame.reset_index(levels).reset_index(drop=True)  # as after groupby or pivot
    options = pd.DataFrame(map(options_in, frame.get("options", ())))
    for column in wanted:
        if column not in frame and column not in options:
            known = ", ".join(map(str, [*frame, *options]))
            raise ValueError(f"the table has no column {column!r}; it has {known}")
        if column not in frame:
            frame[column] = options[column].map(_as_one_value)
    return frame


def options_in(cell: object) -> dict[str, Any]:
    """Parse a cell of the column `options`, which in a user's own table may hold anything."""
    try:
        options = json.loads(str(cell))
    except ValueError:
        return {}
    return options if isinstance(options, dict) else {}


def _as_one_value(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
