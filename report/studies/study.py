"""This module defines what a study consists of, and the steps that several studies share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypedDict, TypeVar

from mnistreg import Optimum, Settings
from mnistreg.method_traits import traits_of
from mnistreg.studies.batch_rule import step_limits
from mnistreg.studies.results import Sharpness
from mnistreg.valid import LastBatch

from ..config.keys import TomlTable
from ..figures.analysis import Analysis
from ..figures.shapes import Chart
from ..findings import Finding
from ..runs.costs import Costs
from ..runs.experiments import Results
from ..runs.jobs import Job
from ..runs.runner import Runner
from ..tables import Frames, ResultTables

K = TypeVar("K")  # its keys in report.toml
M = TypeVar("M")  # what it measures


@dataclass(frozen=True)
class Study(Generic[K, M]):
    """A Study lists its stages, each of which feeds the next. Only `measure` may run anything."""

    keys: type[TomlTable] | None  # of [studies.NAME]; a study without any always runs
    measure: Callable[[K, Results, Runner], M]
    tabulate: Callable[[M, ResultTables], Frames]
    find: Callable[[ResultTables], Iterable[Finding]]
    figures: Mapping[str, Callable[[Analysis], Chart]] = field(default_factory=dict)
    # The seconds that it is expected to take, by the titles of its stages.
    expected: Callable[[K, Costs], Mapping[str, float]] = lambda *_: {}


class MethodColumns(TypedDict):
    """These columns of a study's tables name its method. An option that it ignores is None."""

    method: str
    momentum: float | None
    average_from: float | None
    last_batch: LastBatch


def method_columns(trial: Settings) -> MethodColumns:
    return {
        "method": trial.method_name,
        "momentum": trial.momentum if trial.reads("momentum") else None,
        "average_from": trial.average_from if trial.reads("average_from") else None,
        "last_batch": trial.last_batch,
    }


def measure_sharpness(optimum: Optimum, runner: Runner) -> Sharpness:
    function = "mnistreg.studies.sharpness:sharpness"
    job = Job("the sharpest curvature", function, Sharpness, {"optimum": optimum})
    return runner.one("Sharpness", job)


def limit_columns(sharpness: Sharpness, settings: Settings) -> dict[str, float | None]:
    """Return the curvature, and the limits that it sets to the step size if the method has any."""
    limits, is_known = step_limits(sharpness, settings), traits_of(settings.method).stable_below
    return {
        "sharpness_start": sharpness.start,
        "sharpness_optimum": sharpness.optimum,
        "step_limit_start": limits.start if is_known else None,
        "step_limit_optimum": limits.optimum if is_known else None,
    }
