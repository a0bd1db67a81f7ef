"""This package makes the report's claims about the experiments. Each study makes its own."""

from collections.abc import Iterator

from mnistreg import Dataset

from ..tables import ResultTables
from . import endings, experiments, runs, warnings
from .base import Finding

__all__ = ["Finding", "of_experiments"]


def of_experiments(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    yield from warnings.of_data(data)
    yield from warnings.of_runs(tables, data)
    yield from warnings.of_last_batches(tables)
    yield from runs.optima(tables)
    yield from experiments.each_experiment(tables)
    yield from runs.each_run(tables)
    yield from runs.each_part(tables)
    yield from runs.samples(tables, data)
    yield from runs.balance(tables, data)
    yield from warnings.of_tuned_runs(tables, data)
    yield from endings.find(tables)
