"""What an experiment's runs are: their examples, their work, and their step sizes' source."""

from collections.abc import Iterator

from mnistreg import Dataset
from mnistreg.data.split import fair_sample
from mnistreg.method_traits import traits_of

from ..config.grouping import first_experiment
from ..tables import ResultTables, RunRow
from .base import Finding, finding
from .groups import parts


def each_part(tables: ResultTables) -> Iterator[Finding]:
    first = first_experiment(tables.runs())
    for runs in tables.by_experiment().values():
        for key, members in parts(runs):
            yield _setup(key, members, is_first=runs == first)
            yield from _step_sizes(key, members)


def _step_sizes(key: str, runs: list[RunRow]) -> Iterator[Finding]:
    """Say where the step sizes come from, unless a table's stars tell it all."""
    chosen_for = list(dict.fromkeys(run.step_size_for for run in runs if run.step_size_for))
    written = {run.group for run in runs if not (run.tuned or _has_natural_step(run))}
    are_all = not any(run.tuned for run in runs)
    evidence = {"chosen_for": chosen_for, "count": len(written), "are_all": are_all}
    if chosen_for or written:
        yield finding("step_sizes", key, "retuned" if chosen_for else "written", **evidence)
    elif len(runs) == 1 and runs[0].tuned:
        yield finding("step_sizes", key, "tuned", **evidence)


def samples(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    """Say where the first so many examples would misrepresent the classes, and are not used."""
    for part, labels in ("train", data.train_y), ("test", data.test_y):
        asked = {getattr(row, f"{part}_size") for row in (*tables.runs(), *tables.optima())}
        if sizes := sorted(n for n in asked if not isinstance(fair_sample(labels, n), slice)):
            yield finding("sample", part, part, sizes=sizes, of=len(labels))


def _has_natural_step(run: RunRow) -> bool:
    return run.step_size == traits_of(run.method).natural_step_size


def _setup(key: str, runs: list[RunRow], is_first: bool) -> Finding:
    epochs, schedules = {run.epochs for run in runs}, set(map(_schedule, runs))
    verdict = "equal work" if len(epochs) == 1 else "unequal work"
    return finding(
        "setup",
        key,
        "one" if len({run.group for run in runs}) == 1 else verdict,
        schedule=schedules.pop() if len(schedules) == 1 else "mixed",
        step_sizes=sorted({run.step_size for run in runs}),
        epochs=sorted(epochs),
        is_first=is_first,
    )


def _schedule(run: RunRow) -> str:
    if run.is_constant:
        return "constant"
    return "mixed" if run.schedule == "constant" else "decaying"
