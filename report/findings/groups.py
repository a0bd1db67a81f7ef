"""This module sorts runs into groups. Runs that differ only in their seed are judged together."""

from collections.abc import Iterable

from ..config.keys import PROBLEM_KEYS
from ..tables import OptimumRow, ResultTables, RunRow

Groups = dict[str, list[RunRow]]  # the runs of each group, by its name


def stable_groups(runs: Iterable[RunRow]) -> Groups:
    """Group the runs of one experiment, and leave out each group that diverged under any seed."""
    groups: Groups = {}
    for run in runs:
        groups.setdefault(run.group, []).append(run)
    return {name: seeds for name, seeds in groups.items() if all(r.status == "ok" for r in seeds)}


def compared_groups(tables: ResultTables, runs: list[RunRow]) -> Groups:
    """Return the groups that diverged under no seed, counting the untracked seeds too."""
    endings = tables.frames["endings"]
    diverged = set(endings.loc[endings["status"] != "ok", "id"])
    groups = stable_groups(runs).items()
    return {name: seeds for name, seeds in groups if not diverged & {run.id for run in seeds}}


def part_key(runs: list[RunRow]) -> str:
    """Return the subject of the findings about these runs, such as "main:stochastic"."""
    full = [run.full_batch for run in runs]
    return f"{runs[0].experiment}:{'full' if all(full) else 'all' if any(full) else 'stochastic'}"


def parts(runs: list[RunRow]) -> Iterable[tuple[str, list[RunRow]]]:
    """Return an experiment's full-batch runs, its other runs, and all, each with its `part_key`."""
    full = [run for run in runs if run.full_batch]
    stochastic = [run for run in runs if not run.full_batch]
    return {part_key(members): members for members in (full, stochastic, runs) if members}.items()


def runs_of(groups: Groups) -> list[RunRow]:
    return [run for seeds in groups.values() for run in seeds]


def of_first_groups(runs: list[RunRow], count: int) -> list[RunRow]:
    """Return all seeds of the first `count` groups."""
    groups = list(dict.fromkeys(run.group for run in runs))[:count]
    return [run for run in runs if run.group in groups]


def distinct_names(runs: list[RunRow], every: list[RunRow]) -> list[str]:
    """Name each group of `runs` once, with its experiment if `every` run is not of the same one."""
    if len({run.experiment for run in every}) == 1:
        return list(dict.fromkeys(run.group for run in runs))
    return list(dict.fromkeys(f"{run.experiment_title}: {run.group}" for run in runs))


def batch_sizes(runs: Iterable[RunRow]) -> set[int | str]:
    """Return the runs' batch sizes. Full batches count as one, whatever their training sets."""
    return {"full" if run.full_batch else run.batch_size for run in runs}


def with_one_batch_size(runs: Iterable[RunRow]) -> list[RunRow]:
    """Leave out the runs whose batch changes, as they tell nothing about their first size."""
    return [run for run in runs if run.has_one_batch_size]


def shared_optimum(tables: ResultTables, runs: Iterable[RunRow]) -> OptimumRow | None:
    """Return the optimum that all these runs are measured against, or None if they differ."""
    problems = {(run.l2, run.pixel_scale, run.train_size) for run in runs}
    for row in tables.optima:
        if problems == {(row.l2, row.pixel_scale, row.train_size)}:
            return row
    return None


def do_equal_work(runs: Iterable[RunRow]) -> bool:
    """Tell whether all runs make as many passes over the data. Only then are their ends ranked."""
    return len({run.epochs for run in runs}) == 1


def swept_keys(runs: list[RunRow]) -> list[str]:
    """Return those keys of the problem that these runs vary."""
    return [key for key in PROBLEM_KEYS if len({getattr(run, key) for run in runs}) > 1]
