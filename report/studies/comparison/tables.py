"""Last iterates one by one, as one row for each setting, and against the best of the experiment."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mnistreg.studies.significance import paired

from ...tables import Frames, ResultTables
from ..seeds import over_seeds
from .jobs import Ending, Measured

_SETTING = "experiment", "name"
_OF_FIRST_RUN = (
    "id", "experiment_title", "method", "batch_size", "step_size", "epochs", "steps", "schedule",
    "l2", "train_size", "test_size", "full_batch", "tuned",
    "gap_error", "distance_bound", "momentum", "warmup", "final_batch_size", "options",
)  # fmt: skip


def tabulate(study: Measured, tables: ResultTables) -> Frames:
    summary = tables.frames["summary"].set_index("id", drop=False)
    runs = summary.loc[[ending.run_id for ending in study.endings]].reset_index(drop=True)
    runs = runs.assign(
        name=runs["group"],
        seed=[ending.seed for ending in study.endings],
        tracked=[ending.tracked for ending in study.endings],
        status=["diverged" if ending.diverged else "ok" for ending in study.endings],
        test_accuracy=[
            np.nan if one.diverged else one.right[one.rows].mean() for one in study.endings
        ],
        distance=[ending.distance for ending in study.endings],
        distance_bound=[ending.distance_bound for ending in study.endings],
        gap=[ending.gap for ending in study.endings],
        test_loss=[ending.test_loss for ending in study.endings],
    )
    firsts = runs.drop_duplicates(list(_SETTING)).reindex(columns=[*_SETTING, *_OF_FIRST_RUN])
    groups = firsts.merge(over_seeds(runs, list(_SETTING)))
    groups["status"] = np.where(groups["test_accuracy"].isna(), "diverged", "ok")
    step_sizes = runs.groupby(list(_SETTING), sort=False)["step_size"]  # each seed tunes its own
    groups["step_size_low"], groups["step_size_high"] = (
        step_sizes.min().array,
        step_sizes.max().array,
    )
    of_optima = {run_id: right.mean() for run_id, right in study.optima.items()}
    groups["optimum_accuracy"] = groups["id"].map(of_optima)
    results = "seed", "tracked", "status", "test_accuracy", "distance", "gap", "test_loss"
    return {
        "endings": runs[["id", *_SETTING, *results]],
        "groups": groups,
        "comparisons": pd.DataFrame(_comparisons(runs, study.endings)),
        "baseline": pd.DataFrame(_baseline(study)),
    }


def _comparisons(runs: pd.DataFrame, endings: list[Ending]) -> Iterator[dict[str, Any]]:
    """Each experiment's settings are compared on the smallest of their test sets."""
    sound = runs.groupby(list(_SETTING)).filter(lambda seeds: (seeds["status"] == "ok").all())
    for experiment, members in sound.groupby("experiment", sort=False):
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


def _baseline(study: Measured) -> Iterator[dict[str, Any]]:
    if study.first_optimum is not None:
        yield {
            "test_size": len(study.commonest),
            "optimum_accuracy": study.first_optimum.mean(),
            "commonest_accuracy": study.commonest.mean(),
            **vars(paired(study.first_optimum[None], study.commonest[None])),
        }
