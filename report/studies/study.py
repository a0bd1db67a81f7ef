"""This module defines what a study consists of, and the keys and steps that studies share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import Field, InstanceOf

from mnistreg import Dataset, Settings
from mnistreg.method_traits import DEFAULT_METHOD, METHOD_OPTIONS, no_choice_of_batch
from mnistreg.rule_file import RuleFile, with_rule_read
from mnistreg.settings import VALID, LastBatch, Problem

from ..config.keys import (
    COUNT,
    POSITIVE,
    PROBLEM_KEYS,
    Batch,
    Count,
    Positive,
    ProblemTable,
    Text,
    TomlTable,
    accepted_by,
    key,
)
from ..config.planning import unread_option
from ..figures.analysis import Analysis
from ..figures.shapes import Chart
from ..findings import Finding
from ..runs.experiments import Results
from ..runs.forecast import Costs
from ..runs.runner import Runner
from ..tables import Frames, ResultTables

K = TypeVar("K")  # its keys in report.toml


def resolved(batch_sizes: Iterable[Batch], n: int) -> list[int]:
    """Return the distinct batch sizes for n examples as numbers, from the smallest."""
    return sorted({n if size == "full" else min(size, n) for size in batch_sizes})


class StudyKeys(TomlTable):
    def completed(self, problem: ProblemTable, folder: Path) -> Self:
        """Return a copy that also has what these keys take from `[problem]` and from rule files."""
        return self

    def mistakes(self, table: str, data: Dataset) -> Iterable[str]:
        """Yield what is wrong with the completed keys, for these data. Each names the `table`."""
        return ()

    def typical_runs(self) -> list[Settings]:
        """Return some runs that need the same compiled kernels as the study."""
        return []


class ComparisonKeys(StudyKeys):
    """These keys ask for further seeds of the first experiment, which are no study."""

    seeds: Annotated[Count, Field(le=100)] = key("the number of seeds, from 1 to 100", 6)


class ProblemKeys(StudyKeys):
    """These are the keys of a study that trains on a problem."""

    l2: Positive | None = key(POSITIVE)
    pixel_scale: Positive | None = key(POSITIVE)
    train_size: Count | None = key(COUNT)
    last_batch: LastBatch = key(VALID["last_batch"].wanted, "scale")

    def completed(self, problem: ProblemTable, folder: Path) -> Self:
        return self.model_copy(update=problem.given() | self._set_keys(PROBLEM_KEYS))

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        if self.l2 == 0:
            yield (
                f"{table} needs an optimum, and with problem.l2 = 0 there may be none. "
                "Set problem.l2 above 0, or remove the study."
            )

    def problem(self, data: Dataset) -> Problem:
        return Problem(**self._set_keys(PROBLEM_KEYS)).problem(data)

    def _set_keys(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


Method = Annotated[Text, accepted_by(VALID["method"])] | InstanceOf[RuleFile]


class TuningKeys(ProblemKeys):
    """These are the keys of a study that tunes the step size of some methods."""

    momentum: Annotated[float, accepted_by(VALID["momentum"])] | None = key(
        VALID["momentum"].wanted
    )
    average_from: Annotated[float, accepted_by(VALID["average_from"])] | None = key(
        VALID["average_from"].wanted
    )
    directions: Count | None = key(COUNT)

    @abstractmethod
    def methods(self) -> list[str | RuleFile]: ...

    def settings(self, **others: Any) -> Settings:
        """Return the settings of a trial. Its step size is a placeholder, for the search to set."""
        own = {"method": self.methods()[0], **self._set_keys(["last_batch", *METHOD_OPTIONS])}
        return Settings(step_size=1.0, **own | others)

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        for refusal in filter(None, map(no_choice_of_batch, self.methods())):
            yield f"{table}.method: {refusal}"
        for option in self._set_keys(METHOD_OPTIONS):
            if not any(trial.reads(option) for trial in self.typical_runs()):
                yield unread_option(table, option)

    def typical_runs(self) -> list[Settings]:
        trials = (self.settings(batch_size=1, method=method) for method in self.methods())
        return [replace(trial, step_size="auto") for trial in trials]


class MethodKeys(TuningKeys):
    """These are the keys of a study that tunes the step size of one method."""

    method: Method = key(VALID["method"].wanted, DEFAULT_METHOD)

    def methods(self) -> list[str | RuleFile]:
        return [self.method]

    def completed(self, problem: ProblemTable, folder: Path) -> Self:
        method = with_rule_read(self.method, folder)
        return super().completed(problem, folder).model_copy(update={"method": method})


@dataclass(frozen=True)
class Study(Generic[K]):
    """A Study runs if report.toml has its table. Only `measure` may run anything."""

    expected: Callable[[K, Costs], Mapping[str, float]]  # the seconds, by the titles of its stages
    measure: Callable[[K, Results, Runner], Frames]  # docs/output.md lists the tables' columns
    find: Callable[[ResultTables], Iterable[Finding]]
    figures: Mapping[str, Callable[[Analysis], Chart]]


def method_columns(trial: Settings) -> dict[str, Any]:
    """Return the columns that name a study's method. An option that it ignores is None."""
    options = {name: getattr(trial, name) if trial.reads(name) else None for name in METHOD_OPTIONS}
    return {"method": trial.method_name, **options, "last_batch": trial.last_batch}
