"""This module tabulates how the runs end: seed by seed, for each setting, and against the best."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mnistreg.studies.significance import Paired, paired

from ..runs.endings import Ending, Endings
from . import Frames, ResultTables

_SETTING = ["experiment", "name"]
_RESULTS = "test_accuracy", "test_loss", "gap", "distance"
_OF_FIRST_RUN = (
    "id", "experiment_title", "l2", "train_size", "test_size", "method", "momentum", "options",
    "batch_size", "full_batch", "final_batch_size", "epochs", "schedule", "warmup", "step_size",
    "tuned", "steps", "gap_error", "distance_bound",
)  # fmt: skip


@dataclass(frozen=True)
class Comparison(Paired):
    """A Comparison tests the setting `second` against the best of its experiment."""

    experiment: str
    second: str
    test_size: int
    seeds: int
    test_accuracy: float
    spread: float  # of that accuracy over the seeds


@dataclass(frozen=True)
class Baseline(Paired):
    """A Baseline tests the first optimum against always naming the commonest class."""

    test_size: int
    optimum_accuracy: float
    commonest_accuracy: float


def tabulate(measured: Endings, tables: ResultTables) -> Frames:
    endings, summary = measured.endings, tables.frames["summary"].set_index("id", drop=False)
    runs = summary.loc[[ending.run_id for ending in endings]].reset_index(drop=True)
    runs = runs.assign(
        name=runs["group"],
        seed=[ending.seed for ending in endings],
        tracked=[ending.tracked for ending in endings],
        status=["diverged" if ending.diverged else "ok" for ending in endings],
        test_accuracy=[np.nan if one.diverged else one.right[one.rows].mean() for one in endings],
        distance=[ending.distance for ending in endings],
        distance_bound=[ending.distance_bound for ending in endings],
        gap=[ending.gap for ending in endings],
        test_loss=[ending.test_loss for ending in endings],
    )
    groups = runs.drop_duplicates(_SETTING)[[*_SETTING, *_OF_FIRST_RUN]]
    step_sizes = runs.groupby(_SETTING, sort=False)["step_size"]  # each seed tunes its own
    groups = groups.assign(
        step_size_low=step_sizes.min().array, step_size_high=step_sizes.max().array
    )
    groups = groups.merge(over_seeds(runs, _SETTING))
    groups["status"] = np.where(groups["test_accuracy"].isna(), "diverged", "ok")
    of_optima = {run_id: right.mean() for run_id, right in measured.optima.items()}
    groups["optimum_accuracy"] = groups["id"].map(of_optima)
    return {
        "endings": runs[["id", *_SETTING, "seed", "tracked", "status", *_RESULTS]],
        "groups": groups,
        "comparisons": pd.DataFrame(_comparisons(runs, endings)),
        "baseline": pd.DataFrame(_baseline(measured)),
    }


def over_seeds(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return each result's mean over the seeds, and its range in NAME_low and NAME_high.

    A setting that diverges under any seed has no results.
    """
    groups = runs.groupby(by, sort=False, dropna=False)
    columns = {"seeds": groups.size()}
    for name in _RESULTS:
        columns[name] = groups[name].mean(skipna=False)
        columns[f"{name}_low"] = groups[name].min(skipna=False)
        columns[f"{name}_high"] = groups[name].max(skipna=False)
    columns["train_seconds"] = groups["train_seconds"].mean()
    return pd.DataFrame(columns).reset_index()


def _comparisons(runs: pd.DataFrame, endings: list[Ending]) -> Iterator[dict[str, object]]:
    """Compare each experiment's settings on the smallest of their test sets."""
    stable = runs.groupby(_SETTING).filter(lambda seeds: (seeds["status"] == "ok").all())
    for experiment, members in stable.groupby("experiment", sort=False):
        sizes = members["test_size"].sort_values()
        n, rows = sizes.iloc[0], endings[sizes.index[0]].rows
        right = {
            name: np.array([endings[place].right[rows] for place in seeds.index])
            for name, seeds in members.groupby("name", sort=False)
        }
        best = max(right, key=lambda name: right[name].mean())
        for name, answers in sorted(right.items(), key=lambda item: -item[1].mean()):
            accuracies = answers.mean(axis=1)
            yield {
                "experiment": experiment,
                "first": best,
                "second": name,
                "test_size": n,
                "seeds": len(answers),
                "test_accuracy": answers.mean(),
                "spread": np.ptp(accuracies),
                **vars(paired(right[best], answers)),
            }


def _baseline(measured: Endings) -> Iterator[dict[str, object]]:
    if measured.first_optimum is not None:
        yield {
            "test_size": len(measured.commonest),
            "optimum_accuracy": measured.first_optimum.mean(),
            "commonest_accuracy": measured.commonest.mean(),
            **vars(paired(measured.first_optimum[None], measured.commonest[None])),
        }
