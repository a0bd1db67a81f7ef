"""Runs that differ only in their seed are one group, and are judged together."""

from collections.abc import Iterable

import pandas as pd

from ..tables import OptimumRow, ResultTables, RunRow

Groups = dict[str, list[RunRow]]  # the runs of each group, by its name


def sound_groups(runs: Iterable[RunRow]) -> Groups:
    """Of one experiment. A group that diverges under any seed is left out."""
    groups: Groups = {}
    for run in runs:
        groups.setdefault(run.group, []).append(run)
    return {name: seeds for name, seeds in groups.items() if all(r.status == "ok" for r in seeds)}


def runs_of(groups: Groups) -> list[RunRow]:
    return [run for seeds in groups.values() for run in seeds]


def of_first_groups(runs: list[RunRow], count: int) -> list[RunRow]:
    """All seeds of the first so many groups."""
    groups = list(dict.fromkeys(run.group for run in runs))[:count]
    return [run for run in runs if run.group in groups]


def batch_sizes(runs: Iterable[RunRow]) -> set[int | str]:
    """Full batches count as one, whatever their training sets."""
    return {"full" if run.full_batch else run.batch_size for run in runs}


def shared_optimum(tables: ResultTables, runs: Iterable[RunRow]) -> OptimumRow | None:
    """The row of the optimum that all these runs are measured against, or None."""
    problems = {(run.l2, run.pixel_scale, run.train_size) for run in runs}
    for row in tables.optima():
        if problems == {(row.l2, row.pixel_scale, row.train_size)}:
            return row
    return None


def at_equal_work(
    tables: ResultTables, runs: list[RunRow]
) -> tuple[int, bool, dict[str, pd.Series]]:
    """The examples that every run gets to see, whether that is all, and each run's row there."""
    totals = [int(tables.series[run.id]["examples"].iloc[-1]) for run in runs]
    rows = {}
    for run in runs:
        series = tables.series[run.id]
        rows[run.id] = series[series["examples"] <= min(totals)].iloc[-1]
    return min(totals), min(totals) == max(totals), rows
