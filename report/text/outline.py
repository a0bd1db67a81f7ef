"""This module decides which chapter shows which runs. Templates know it as `outline`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
from markupsafe import Markup

from mnistreg.method_traits import METHODS, traits_of

from ..config.planning import by_experiment, first_experiment, is_published
from ..figures.analysis import Analysis
from ..figures.charts import MOST_CELLS
from ..findings.groups import do_equal_work, of_first_groups, part_key, stable_groups, swept_keys
from ..studies.search.tables import SearchRow
from ..tables import RunRow
from ..wording.names import method_in_words
from .chapters import PARENTS

T = TypeVar("T")

_DIVERGED = 3  # runs of an experiment that get a sentence of their own


@dataclass(frozen=True, eq=False)
class ExperimentRuns:
    """These are some runs of one experiment."""

    runs: list[RunRow]
    most: int = MOST_CELLS  # settings in a figure

    @property
    def name(self) -> str:
        return self.runs[0].experiment

    @property
    def title(self) -> str:
        return self.runs[0].experiment_title

    @property
    def key(self) -> str:
        return part_key(self.runs)

    @property
    def shown(self) -> list[RunRow]:
        return of_first_groups(self.runs, self.most)

    @property
    def sound(self) -> list[RunRow]:
        return of_first_groups([run for run in self.runs if run.status == "ok"], self.most)

    @property
    def searching(self) -> list[RunRow]:
        """Return the shown runs whose method chooses its own step sizes."""
        return [run for run in self.shown if traits_of(run.method).sizes_steps]

    @property
    def own_rules(self) -> list[str]:
        return _distinct(run.method for run in self.runs if run.method not in METHODS)

    @property
    def ids(self) -> list[str]:
        return [run.id for run in self.shown]

    @property
    def others(self) -> int:
        return len(self.runs) - len(self.shown)

    @property
    def diverged(self) -> list[RunRow]:
        return [run for run in self.runs if run.status != "ok"][:_DIVERGED]

    @property
    def has_optimum(self) -> bool:
        return any(run.distance_to == "optimum" for run in self.runs)

    @property
    def is_paired(self) -> bool:
        """Tell whether two settings diverged under no seed, so that they can be compared."""
        return len(stable_groups(self.runs)) > 1

    @property
    def does_equal_work(self) -> bool:
        return do_equal_work(self.runs)

    @property
    def swept(self) -> list[str]:
        """Return the keys of the problem that its runs vary."""
        return swept_keys(self.runs)

    def rows_of(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["experiment"] == self.name]


class Outline:
    """Publications' runs, and a comparison of methods, have chapters of their own.

    All others are the `main` runs, as is the `first` experiment that is not a publication's.
    The report's `own` runs are those, and the ones whose chapter is left out.
    """

    def __init__(self, analysis: Analysis, chapters: Sequence[str]) -> None:
        self._tables = tables = analysis.tables
        runs, self._words = tables.runs(), analysis.words
        experiments = self.split(runs)
        published = [one for one in experiments if all(map(is_published, one.runs))]
        compared = {row.experiment for row in tables.rows("convergence")}
        published = published if published != experiments else []
        of_methods = [one for one in experiments if one.name in compared]
        self.published = published if "published-runs" in chapters else []
        self.of_methods = of_methods if "arrival" in chapters else []
        self.first = ExperimentRuns(first_experiment(runs))

        def without(others: list[ExperimentRuns]) -> list[ExperimentRuns]:
            return [one for one in experiments if one not in others or one.name == self.first.name]

        own = without(self.published + self.of_methods)
        self.own = [run for one in own for run in one.runs]
        self.main = [run for one in without(published + of_methods) for run in one.runs]
        self.compared = [one for one in own if one.runs[1:] and one.sound]
        self.methods = _distinct(run.method for one in self.of_methods for run in one.runs)
        self.publications = _distinct(run.publication for run in runs if run.publication)
        self.test_sizes = _distinct(run.test_size for run in self.main)
        self.tracked = tables.tracked()
        self.recommended = next((run for run in self.tracked if run.recommended), None)
        self._chapters, advice = chapters, tables.records("advice", SearchRow)
        self.has_advice = sum(row.has_answer for row in advice) > 1  # enough for a figure
        self.details = Markup()  # becomes a placeholder once a chapter has left a block for later

    def is_section(self, chapter: str) -> bool:
        """Tell whether a chapter follows its parent, or that one's other sections."""
        parent, before = PARENTS[chapter], self._chapters[: self._chapters.index(chapter)]
        others = [name for name in before if PARENTS.get(name) != parent]
        return others[-1:] == [parent]

    def split(self, runs: Iterable[RunRow], most: int = MOST_CELLS) -> list[ExperimentRuns]:
        return [
            ExperimentRuns(members, min(most, MOST_CELLS))
            for members in by_experiment(runs).values()
        ]

    def doubly_costly(self, runs: Iterable[RunRow]) -> list[str]:
        """Name those methods of these runs that pass over the examples twice in an epoch."""
        methods = _distinct(run.method for run in runs if traits_of(run.method).costs_double)
        return [method_in_words(method, False, self._words) for method in methods]

    def settings(self, runs: Iterable[RunRow]) -> pd.DataFrame:
        """Return the rows of the table `groups` that stand for these runs."""
        groups = self._tables.frames["groups"]
        return groups[groups["id"].isin([run.id for run in runs])]


def _distinct(values: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(values))
