"""What a study consists of."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ..config.keys import TomlTable
from ..config.planning import PlannedRun
from ..figures.analysis import Analysis
from ..figures.shapes import Chart
from ..findings import Finding
from ..runs.costs import Costs
from ..runs.experiments import Results
from ..runs.runner import Runner
from ..tables import Frames, ResultTables

K = TypeVar("K")  # its keys in report.toml
M = TypeVar("M")  # what it measures


@dataclass(frozen=True)
class Study(Generic[K, M]):
    """Each part feeds the next. Only `measure` may run anything."""

    keys: type[TomlTable] | None  # of [studies.NAME]
    measure: Callable[[K, Results, Runner], M]
    tabulate: Callable[[M, ResultTables], Frames]
    find: Callable[[ResultTables], Iterable[Finding]]
    figures: Mapping[str, Callable[[Analysis], Chart]] = field(default_factory=dict)
    always: bool = False  # it runs without its table too, and is then given None for its keys
    # The seconds that it is expected to take, by the titles of its stages.
    expected: Callable[[K, list[PlannedRun], Costs], Mapping[str, float]] = lambda *_: {}
    coloured_batch_sizes: Callable[[M], Iterable[int]] = lambda measured: ()  # in its figures
