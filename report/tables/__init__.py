"""This package turns results into pandas tables, which findings, figures and templates read.

Nothing here computes a result or judges one.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any, TypeVar, get_args, get_type_hints

import pandas as pd

from ..config.planning import by_experiment
from .rows import OptimumRow, RunRow, SearchSetup, StudySetup

__all__ = ["Frames", "OptimumRow", "ResultTables", "RunRow", "SearchSetup", "StudySetup"]

Record = TypeVar("Record")
Frames = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class ResultTables:
    frames: Frames  # each is written to data/NAME.csv
    series: Mapping[str, pd.DataFrame]  # by the run's id; made at each look-up, so keep none

    def rows(self, name: str) -> list[Any]:
        """Return the rows of a table, with its columns as attributes. A missing table has none."""
        return list(self.frames[name].itertuples(index=False)) if name in self.frames else []

    def records(self, name: str, kind: type[Record]) -> list[Record]:
        """Return the rows of a table as instances of a dataclass. A missing table has none."""
        return as_records(self.frames[name], kind) if name in self.frames else []

    def add(self, frames: Frames) -> None:
        """Add those of the tables that have any rows."""
        self.frames.update({name: frame for name, frame in frames.items() if len(frame)})

    def runs(self) -> list[RunRow]:
        """Return the experiments' runs."""
        return [run for run in self._runs if not run.recommended]

    def tracked(self) -> list[RunRow]:
        """Return the experiments' runs, and the recommended one."""
        return list(self._runs)

    def optima(self) -> list[OptimumRow]:
        return list(self._optima)

    def by_experiment(self) -> dict[str, list[RunRow]]:
        return by_experiment(self.runs())

    # These rows are made once: nearly every finding asks for them, and pandas is slow at that.
    @cached_property
    def _runs(self) -> tuple[RunRow, ...]:
        return tuple(RunRow(*row) for row in self.rows("summary"))

    @cached_property
    def _optima(self) -> tuple[OptimumRow, ...]:
        return tuple(OptimumRow(*row) for row in self.rows("optimum"))


def as_records(frame: pd.DataFrame, kind: type[Record]) -> list[Record]:
    """Fill each field of a dataclass from its column. An optional field gets None for NaN."""
    columns = {}
    for name, annotation in get_type_hints(kind).items():
        is_optional = NoneType in get_args(annotation)
        columns[name] = [None if is_optional and pd.isna(one) else one for one in frame[name]]
    return [kind(**{name: its[row] for name, its in columns.items()}) for row in range(len(frame))]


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
