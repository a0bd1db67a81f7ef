"""This package turns results into pandas tables, which findings, figures and templates read.

Nothing here computes a result or judges one.
"""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_type_hints

import pandas as pd

from mnistreg.batching import batching
from mnistreg.method_traits import METHODS, traits_of
from mnistreg.settings import LastBatch, Sampling, Schedule

from ..config.planning import by_experiment

Record = TypeVar("Record")
Frames = dict[str, pd.DataFrame]


class RunRow(NamedTuple):
    """A RunRow is a row of `summary.csv`. A number that does not apply is NaN."""

    # Which run it is
    id: str
    experiment: str
    experiment_title: str
    name: str
    group: str  # the name without the seed
    recommended: bool
    publication: str
    borrowed: bool
    # Its problem
    l2: float
    pixel_scale: float
    train_size: int
    test_size: int
    # Its other settings
    method: str
    momentum: float
    average_from: float
    directions: float
    options: str  # as JSON, or empty
    batch_size: int
    full_batch: bool
    final_batch_size: float
    last_batch: LastBatch
    sampling: Sampling
    seed: int
    epochs: int
    schedule: Schedule
    warmup: float
    step_size: float
    tuned: bool
    least_tried: float
    greatest_tried: float
    step_size_for: str
    # Its results
    status: Literal["ok", "diverged"]
    diverged_at: float
    steps: int
    test_accuracy: float
    balanced_accuracy: float
    published_accuracy: float
    train_loss: float
    test_loss: float
    gap: float
    gap_error: float
    distance: float
    distance_to: Literal["optimum", "last-iterate"]
    train_seconds: float
    tracking_seconds: float
    series: str  # the path of its file, from data/

    @property
    def is_constant(self) -> bool:
        """Tell whether all its steps have one size."""
        is_scheduled = self.schedule != "constant" or self.warmup > 0
        return not is_scheduled and not traits_of(self.method).sizes_steps

    @property
    def may_choose_steps(self) -> bool:
        return self.method not in METHODS or METHODS[self.method].sizes_steps

    @property
    def has_one_batch_size(self) -> bool:
        return math.isnan(self.final_batch_size)

    @property
    def grows(self) -> bool:
        return self.final_batch_size > self.batch_size

    @property
    def batch_sizes(self) -> list[int]:
        """Return the batch sizes that it goes through, in their order."""
        final = self.batch_size if self.has_one_batch_size else int(self.final_batch_size)
        stages = batching(self.train_size, self.batch_size, final, self.epochs, False).stages
        return [stage.batch_size for stage in stages]


class OptimumRow(NamedTuple):
    """An OptimumRow is a row of `optimum.csv`."""

    l2: float
    pixel_scale: float
    train_size: int
    test_size: int
    objective: float
    test_accuracy: float
    balanced_accuracy: float
    test_loss: float
    certified: bool
    gradient_norm: float
    distance_bound: float
    passes: int
    seconds: float


@dataclass(frozen=True)
class StudySetup:
    """A StudySetup holds the problem and the method of a study that compares batch sizes."""

    l2: float
    pixel_scale: float
    train_size: int
    method: str
    momentum: float | None  # None if the method does not read it, like the next two
    average_from: float | None
    directions: int | None
    last_batch: LastBatch


@dataclass(frozen=True)
class ResultTables:
    frames: Frames  # each is written to data/NAME.csv
    series: Mapping[str, pd.DataFrame]  # by the run's id; made at each look-up, so keep none

    def rows(self, name: str) -> list[Any]:
        """Return the rows of a table, with its columns as attributes. A missing table has none."""
        return list(self.frames[name].itertuples(index=False)) if name in self.frames else []

    def records(self, name: str, kind: type[Record]) -> list[Record]:
        """Return those rows as instances of a dataclass. An optional field gets None for NaN."""
        fields = get_type_hints(kind)

        def cell(row: Any, field: str) -> Any:
            value = getattr(row, field)
            return None if NoneType in get_args(fields[field]) and pd.isna(value) else value

        return [kind(**{field: cell(row, field) for field in fields}) for row in self.rows(name)]

    def add(self, frames: Frames) -> None:
        """Add those of the tables that have any rows."""
        self.frames.update({name: frame for name, frame in frames.items() if len(frame)})

    def runs(self) -> list[RunRow]:
        """Return the experiments' runs."""
        return [run for run in self._runs if not run.recommended]

    def tracked(self) -> list[RunRow]:
        """Return the experiments' runs, and the recommended one."""
        return list(self._runs)

    def by_experiment(self) -> dict[str, list[RunRow]]:
        return by_experiment(self.runs())

    # These rows are made once: nearly every finding asks for them, and pandas is slow at that.
    @cached_property
    def _runs(self) -> tuple[RunRow, ...]:
        return tuple(RunRow(*row) for row in self.rows("summary"))

    @cached_property
    def optima(self) -> list[OptimumRow]:
        return [OptimumRow(*row) for row in self.rows("optimum")]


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
