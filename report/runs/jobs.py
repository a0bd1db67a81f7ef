"""A Job describes a computation as data, so that it can be cached or sent to another process."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from mnistreg.classifier import Classifier
from mnistreg.data import Dataset
from mnistreg.kernels import threads
from mnistreg.kernels.prepared import forget, prepared
from mnistreg.results import Optimum, Run
from mnistreg.settings import Settings
from mnistreg.studies.design import validation_split
from mnistreg.studies.results import Trials

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Job(Generic[R]):
    """A Job calls `function` with the data and the `arguments`."""

    label: str
    function: str  # "module:name"; by name, so that describing a job does not import Numba
    result: type[R]
    arguments: dict[str, Any] = field(default_factory=dict)
    validation: tuple[int, int] | None = None  # use this `validation_split` of the data instead
    alone: bool = True  # it is timed or is a user's code, so no other job may run beside it

    @property
    def description(self) -> str:
        """Describe all that the result depends on, except the data and the code."""
        arguments = {
            name: value.problem if isinstance(value, Optimum) else value
            for name, value in self.arguments.items()
        }
        runs = [value for value in self.arguments.values() if isinstance(value, Settings)]
        passed = [run.passed_to_rule for run in runs]  # equal settings can differ in this
        return repr((self.function, arguments, self.validation, passed))

    def perform(
        self, data: Dataset, progress: Callable[[float], None] | None = None
    ) -> tuple[R, str]:
        """Compute the result, and return it with a description of this machine."""
        # Free the prepared arrays of the split or of the whole data, whichever is not needed.
        forget(data, lambda kind: (kind == "validation") == bool(self.validation))
        if split := self.validation:
            whole = data
            data = prepared(whole, "validation", split, lambda: validation_split(whole, *split))
        extra = {"progress": progress} if self.result in (Run, Trials) else {}
        result = resolve_name(self.function)(data, **self.arguments, **extra)
        if isinstance(result, Classifier):  # the cache holds flat records, and no names of classes
            result = replace(result, coding=None)
        return result, machine()


# An executor takes jobs, and calls `Finished` with each result as soon as it has it.
Finished = Callable[[Job[Any], tuple[Any, str]], None]  # gets the result and the machine
Advanced = Callable[[Job[Any], float], None]  # gets the fraction of the job that is done
Executor = Callable[[list[Job[Any]], Finished, Advanced], None]


def machine() -> str:
    """Describe the kind of computer, with nothing that identifies this one."""
    count = threads.count()
    used = "1 thread" if count == 1 else f"{count} threads"
    return f"{_processor()}, {used}, {platform.system()}"


@cache
def _processor() -> str:
    details = Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
