"""What an experiment's runs are: their work, and where their step sizes come from."""

from collections.abc import Iterator

from ..config.grouping import first_experiment
from ..tables import ResultTables, RunRow
from .base import Finding, finding
from .groups import parts


def each_part(tables: ResultTables) -> Iterator[Finding]:
    first = first_experiment(tables.runs())
    for runs in tables.by_experiment().values():
        for key, members in parts(runs):
            yield _setup(key, members, is_first=runs == first)
            if written := [run for run in members if not run.tuned]:
                yield _step_sizes(key, written, are_all=written == members)


def _setup(key: str, runs: list[RunRow], is_first: bool) -> Finding:
    epochs, constant = {run.epochs for run in runs}, {run.schedule == "constant" for run in runs}
    verdict = "equal work" if len(epochs) == 1 else "unequal work"
    return finding(
        "setup",
        key,
        "one" if len({run.group for run in runs}) == 1 else verdict,
        schedule="mixed" if len(constant) > 1 else "constant" if all(constant) else "decaying",
        step_sizes=sorted({run.step_size for run in runs}),
        epochs=sorted(epochs),
        is_first=is_first,
    )


def _step_sizes(key: str, written: list[RunRow], are_all: bool) -> Finding:
    chosen_for = list(dict.fromkeys(run.step_size_for for run in written if run.step_size_for))
    return finding(
        "step_sizes",
        key,
        "other problem" if chosen_for else "written",
        chosen_for=chosen_for,
        count=len({run.group for run in written}),
        are_all=are_all,
    )
