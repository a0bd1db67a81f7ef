"""Warns where `last_batch = "keep"` lets a very short batch colour the results."""

from collections.abc import Iterable, Iterator
from typing import Any

from mnistreg.method_traits import traits_of

from ..config.grouping import is_published
from ..tables import ResultTables
from .base import Finding, warning
from .groups import distinct_names

_VERY_SHORT = 4  # times the weight of other examples
_NOISY = 0.15  # of the noise that an epoch's other batches have together


def _is_very_short(batch_size: int, n: int) -> bool:
    return 0 < _VERY_SHORT * (n % batch_size) <= batch_size


def _is_noisy(batch_size: int, n: int) -> bool:
    """The variance of a batch's mean goes as 1 / its size."""
    whole, rest = divmod(n, batch_size)
    of_last, of_others = 1 / rest, whole / batch_size
    return of_last >= _NOISY * of_others


def of_runs(tables: ResultTables) -> Iterator[Finding]:
    runs, cases = [], []
    for run in tables.runs():
        if run.last_batch != "keep" or is_published(run) or traits_of(run.method).cancels_noise:
            continue
        own = [(size, run.train_size) for size in run.batch_sizes]
        if bad := [case for case in own if _is_very_short(*case) and _is_noisy(*case)]:
            runs.append(run)
            cases += bad
    if runs:
        names, ids = distinct_names(runs, tables.runs()), [run.id for run in runs]
        yield warning("last_batch", "", "runs", runs=names, ids=ids, **_worst(cases))


def distorted(setup: Any, batch_sizes: Iterable[int]) -> list[int]:
    """Return those of a study, where even a little noise can turn the choice."""
    if setup.last_batch != "keep" or traits_of(setup.method).cancels_noise:
        return []
    return sorted({int(size) for size in batch_sizes if _is_very_short(size, setup.train_size)})


def of_study(name: str, setup: Any, batch_sizes: Iterable[int]) -> Iterator[Finding]:
    if sizes := distorted(setup, batch_sizes):
        worst = _worst((size, setup.train_size) for size in sizes)
        yield warning("last_batch", name, "study", study=name, sizes=sizes, mend="scale", **worst)


def _worst(cases: Iterable[tuple[int, int]]) -> dict[str, Any]:
    """Of some batch sizes, each with its number of examples."""
    weight, size, rest = max((size / (n % size), size, n % size) for size, n in cases)
    return {"batch_size": size, "rest": rest, "weight": weight}
