"""Results as pandas tables: all that findings, figures and templates read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..config.grouping import by_experiment
from .rows import OptimumRow, RunRow

Frames = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class ResultTables:
    frames: Frames  # each is written to data/NAME.csv
    series: Mapping[str, pd.DataFrame]  # by the run's id; made at each look-up, so keep none

    def rows(self, name: str) -> list[Any]:
        """The rows of a table, with its columns as attributes. A missing table has none."""
        return list(self.frames[name].itertuples(index=False)) if name in self.frames else []

    def add(self, frames: Frames) -> None:
        """A table without rows is left out."""
        self.frames.update({name: frame for name, frame in frames.items() if len(frame)})

    def runs(self) -> list[RunRow]:
        """Those of the experiments."""
        return [run for run in self._runs if not run.recommended]

    def tracked(self) -> list[RunRow]:
        """Those of the experiments, and the recommended one."""
        return list(self._runs)

    @cached_property
    def _runs(self) -> tuple[RunRow, ...]:
        """Made once: nearly every finding asks for them, and pandas is slow to give rows."""
        return tuple(RunRow(*row) for row in self.rows("summary"))

    def optima(self) -> list[OptimumRow]:
        return [OptimumRow(*row) for row in self.rows("optimum")]

    def by_experiment(self) -> dict[str, list[RunRow]]:
        return by_experiment(self.runs())
