"""The claims that the report makes of its experiments. Each study has findings of its own."""

from collections.abc import Iterator

from mnistreg import Dataset
from mnistreg.studies.baseline import commonest_accuracy

from ..tables import ResultTables
from . import experiments, last_batch, runs, setups, warnings
from .base import Finding

__all__ = ["Finding", "of_experiments"]


def of_experiments(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    yield from warnings.of_data(data)
    yield from warnings.of_runs(tables, data)
    yield from last_batch.of_runs(tables)
    yield from runs.optima(tables)
    yield from experiments.each_experiment(tables, commonest_accuracy(data))
    yield from runs.each_run(tables)
    yield from setups.each_part(tables)
    yield from setups.samples(tables, data)
    yield from warnings.of_tuned_runs(tables, data)
