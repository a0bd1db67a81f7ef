"""This module tabulates the equal-work study. docs/output.md lists the columns."""

import numpy as np
import pandas as pd

from mnistreg import Settings
from mnistreg.studies.results import EqualWorkTrials

from ...tables import Frames, ResultTables
from ...tables.runs import over_seeds
from ..study import limit_columns, method_columns
from .jobs import Measured


def tabulate(study: Measured, _: ResultTables) -> Frames:
    optimum, each_size = study.optimum, study.trials.items()
    n, smallest = optimum.train_size, next(iter(study.trials))
    runs = pd.concat([_runs(*one, n) for one in each_size], ignore_index=True)
    best = over_seeds(runs[runs["best"]], ["batch_size", "step_size", "steps"])
    seconds = {run.batch_size: seconds for run, seconds in study.seconds.items()}
    best["train_seconds"] = best["batch_size"].map(seconds)
    setup = {
        "l2": optimum.l2,
        "pixel_scale": optimum.pixel_scale,
        "train_size": n,
        **method_columns(smallest),
        "epochs": study.keys.epochs,
        "schedule": study.keys.schedule,
        "seeds": study.keys.seeds,
        "start": next(iter(study.trials.values())).paths[0, 0],
        "distance_bound": optimum.distance_bound,
        "optimum_accuracy": optimum.test_accuracy,
        **limit_columns(study.sharpness, smallest),
        "step_per_example": best["step_size"].iloc[0] / best["batch_size"].iloc[0],
    }
    return {
        "equal_work": runs,
        "equal_work_best": best,
        "equal_work_paths": pd.concat([_paths(*one) for one in each_size], ignore_index=True),
        "equal_work_setup": pd.DataFrame([setup]),
        "one_ratio": _at_one_ratio(study),
    }


def _at_one_ratio(study: Measured) -> pd.DataFrame:
    rows, n = [], study.optimum.train_size
    for run, path in study.at_one_ratio.items():
        examples = run.batching(n).examples(path.steps)
        points = zip(path.steps, run.epochs * examples / examples[-1], path.distances, strict=True)
        rows += [(run.batch_size, run.step_size, *point) for point in points]
    return pd.DataFrame(rows, columns=["batch_size", "step_size", "step", "epoch", "distance"])


def _runs(settings: Settings, trials: EqualWorkTrials, n: int) -> pd.DataFrame:
    distance = trials.paths[:, -1]
    return pd.DataFrame(
        {
            "batch_size": settings.batch_size,
            "step_size": trials.step_size,
            "seed": trials.seed,
            "steps": settings.n_steps(n),
            "best": trials.step_size == trials.best_step_size,
            "status": np.where(np.isnan(distance), "diverged", "ok"),
            "unstable": trials.unstable,
            "test_accuracy": trials.test_accuracy,
            "test_loss": trials.test_loss,
            "gap": trials.gap,
            "distance": distance,
            "train_seconds": trials.train_seconds,
        }
    )


def _paths(settings: Settings, trials: EqualWorkTrials) -> pd.DataFrame:
    """Return the distances along each trial's way, under the first seed."""
    first, steps = trials.seed == 0, trials.path_steps
    return pd.DataFrame(
        {
            "batch_size": settings.batch_size,
            "step_size": trials.step_size[first].repeat(len(steps)),
            "step": np.tile(steps, first.sum()),
            "examples": trials.path_examples[first].ravel(),
            "distance": trials.paths[first].ravel(),
        }
    )
