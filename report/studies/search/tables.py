"""This module tabulates the searches for the batch size. `docs/output.md` lists the columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mnistreg import Advice, Optimum, Settings
from mnistreg.method_traits import METHOD_OPTIONS, traits_of
from mnistreg.settings import Schedule
from mnistreg.studies.batch_rule import step_limits
from mnistreg.studies.results import Sharpness, Trials, ValleyPath

from ...config.keys import PROBLEM_KEYS
from ...findings.base import gets_far
from ...runs.experiments import problem_columns
from ...tables import Frames, StudySetup
from ...tables.runs import over_seeds
from ..study import method_columns

_OF_RUNS = (
    "batch_size", "step_size", "seed", "best", "unstable", "test_accuracy", "balanced_accuracy",
    "test_loss", "gap", "distance", "train_seconds",
)  # fmt: skip


class Found(NamedTuple):
    """This has all that one search found, and what it started from."""

    advice: Advice
    trials: Trials
    optimum: Optimum
    sharpness: Sharpness

    @property
    def has_answer(self) -> bool:
        return gets_far(self.advice.least_distance, self.advice.start_distance)


@dataclass(frozen=True)
class SearchRow(StudySetup):
    """A SearchRow is one search's row, in `equal_work_setup`, `advice` or `flattening`."""

    study: str  # the table of report.toml that asked for it
    epochs: int
    schedule: Schedule
    start: float  # the distance to the optimum before the first step
    distance_bound: float  # the optimum's precision
    optimum_accuracy: float
    optimum_seconds: float
    sharpness_start: float
    sharpness_optimum: float
    mean_share: float
    step_limit_start: float | None  # the largest stable step size, if the method has a known one
    step_limit_optimum: float | None
    step_per_example: float  # the smallest batch's best step size / batch size
    # Its answer
    batch_size: int
    least_batch_size: int  # this and the next are `Advice.also_good`
    greatest_batch_size: int
    step_size: float
    distance: float  # NaN if all trials diverged, like the next
    least_distance: float
    test_accuracy: float
    seeds: int
    rule_start: float  # the batch size that the rule predicts from the curvature at the start
    rule_optimum: float
    trials: int

    @property
    def has_answer(self) -> bool:
        return gets_far(self.least_distance, self.start)

    def unlike(self, other: "SearchRow") -> list[str]:
        """Return the keys in which two searches differ, besides their methods and budgets."""
        options = METHOD_OPTIONS if self.method == other.method else ()
        keys = [*PROBLEM_KEYS, "last_batch", *options]
        return [key for key in keys if (getattr(self, key) or 0) != (getattr(other, key) or 0)]


def _row(found: Found, study: str) -> SearchRow:
    advice, tried, optimum, sharpness = found
    settings, smallest = advice.settings, np.flatnonzero(tried.best)[0]
    limits, is_known = step_limits(sharpness, settings), traits_of(settings.method).stable_below
    return SearchRow(
        **problem_columns(optimum),
        **method_columns(settings),
        study=study,
        epochs=settings.epochs,
        schedule=settings.schedule,
        start=optimum.norm,
        distance_bound=optimum.distance_bound,
        optimum_accuracy=optimum.test_accuracy,
        optimum_seconds=optimum.seconds,
        sharpness_start=sharpness.start,
        sharpness_optimum=sharpness.optimum,
        mean_share=sharpness.mean_share,
        step_limit_start=limits.start if is_known else None,
        step_limit_optimum=limits.optimum if is_known else None,
        step_per_example=tried.step_size[smallest] / tried.batch_size[smallest],
        batch_size=advice.batch_size,
        least_batch_size=advice.also_good[0],
        greatest_batch_size=advice.also_good[1],
        step_size=advice.step_size,
        distance=advice.distance,
        least_distance=advice.least_distance,
        test_accuracy=advice.test_accuracy,
        seeds=advice.seeds,
        rule_start=advice.rule.start,
        rule_optimum=advice.rule.optimum,
        trials=advice.trials,
    )


def _rows(searches: Sequence[Found], study: str) -> pd.DataFrame:
    return pd.DataFrame([_row(found, study) for found in searches]).replace(math.inf, math.nan)


def _with_steps(frame: pd.DataFrame, found: Found) -> pd.DataFrame:
    settings, n, sizes = found.advice.settings, found.optimum.train_size, frame["batch_size"]
    steps = {size: replace(settings, batch_size=size).n_steps(n) for size in set(sizes)}
    return frame.assign(steps=sizes.map(steps)).replace(math.inf, math.nan)


def of_answer(found: Found, study: str) -> Frames:
    trials = pd.DataFrame({name: getattr(found.trials, name) for name in _OF_RUNS})
    runs = _with_steps(trials, found)
    runs["status"] = np.where(runs["distance"].isna(), "diverged", "ok")
    return {
        "equal_work": runs,
        "equal_work_best": over_seeds(runs[runs["best"]], ["batch_size", "step_size", "steps"]),
        "equal_work_setup": _rows([found], study),
    }


def of_paths(found: Found) -> Frames:
    """Return the first seed's distances along the way: of all trials, and of those at one ratio."""
    tried, settings = found.trials, found.advice.settings
    first, points = tried.seed == 0, tried.paths.shape[1]
    paths = pd.DataFrame(
        {
            "batch_size": tried.batch_size[first].repeat(points),
            "step_size": tried.step_size[first].repeat(points),
            "step": tried.path_steps[first].ravel(),
            "examples": tried.path_examples[first].ravel(),
            "distance": tried.paths[first].ravel(),
        }
    ).drop_duplicates(["batch_size", "step_size", "step"], ignore_index=True)
    # Step sizes are powers of two, so only batch sizes that are too can share a ratio.
    powers = paths[np.log2(paths["batch_size"]) % 1 == 0]
    smallest = powers["batch_size"].min()
    best = tried.step_size[tried.best & (tried.batch_size == smallest)].max(initial=0)
    alike = powers[powers["step_size"] * smallest == best * powers["batch_size"]]
    shares = alike["examples"] / alike.groupby("batch_size")["examples"].transform("max")
    one_ratio = alike.assign(epoch=settings.epochs * shares).drop(columns="examples")
    has_step_limit = traits_of(settings.method).stable_below is not None
    is_telling = has_step_limit and found.has_answer and alike["batch_size"].nunique() > 1
    return {"equal_work_paths": paths, "one_ratio": one_ratio if is_telling else pd.DataFrame()}


def of_advice(searches: Sequence[Found], study: str) -> Frames:
    rows, trials = _rows(searches, study), []
    for found, method, epochs in zip(searches, rows["method"], rows["epochs"], strict=True):
        frame = _with_steps(found.advice.to_frame(), found)
        trials.append(frame.assign(method=method, epochs=epochs))
    return {
        "advice": rows,
        "advice_trials": pd.concat(trials, ignore_index=True),
        "advice_setup": rows[:1][[*PROBLEM_KEYS, "start", "distance_bound"]],
    }


def of_flattening(searches: Sequence[Found]) -> pd.DataFrame:
    """Return a row for plain SGD, which comes first, and for each number of directions."""
    if not searches:
        return pd.DataFrame()
    rows = _rows(searches, "flattening")
    sharpness = rows["sharpness_optimum"]
    predicted = rows["batch_size"][0] * sharpness[0] / sharpness
    return rows.assign(
        directions=[found.advice.settings.flattened for found in searches],
        sharpness=sharpness,
        predicted_batch_size=predicted.clip(upper=rows["train_size"]),
    )


def of_valley(runs: Sequence[Settings], paths: Mapping[str, ValleyPath], n: int) -> pd.DataFrame:
    frames = []
    for run, (role, path) in zip(runs, paths.items(), strict=True):
        sizes = {"batch_size": run.batch_size, "step_size": run.step_size, "steps": run.n_steps(n)}
        frames.append(pd.DataFrame({"run": role, "directions": run.flattened} | sizes | vars(path)))
    return pd.concat(frames, ignore_index=True)
