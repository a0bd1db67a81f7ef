"""`train` takes a run's steps, and measures the test accuracy and the distances at each."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.classifier import Coding
from mnistreg.data import Dataset
from mnistreg.objective import Objective
from mnistreg.optimum import solve
from mnistreg.results import CERTIFIED, Optimum, Run
from mnistreg.rule_file import RuleError
from mnistreg.settings import Problem, Settings
from mnistreg.tracking.scoring import accuracies
from mnistreg.tracking.series import Progress, track_descent
from mnistreg.tracking.warmup import warm_up
from mnistreg.tuning import tune


def train(
    data: Dataset,
    settings: Settings,
    optimum: Optimum | None = None,
    *,
    progress: Progress | None = None,
) -> Run:
    """Descend from zero. `progress` is called with the fraction that is done.

    Distances are to `optimum`, which is solved for if left out. With l2 = 0 they are to the run's
    own last iterate.
    """
    data = data.for_scale(settings.pixel_scale)
    n = settings.n_train(data)
    if reason := settings.why_unfit(n):
        raise ValueError(f"The settings ask for {reason}")
    warm_up(data, "newton", "steps", "tracking", method=settings.method)
    f = Objective(data, settings)
    optimum = optimum_for(f, settings, optimum)
    if settings.step_size == "auto":
        settings = replace(settings, step_size=tune(data, settings).step_size)

    started, diverged_at, steps = time.perf_counter(), None, settings.n_steps(n)
    reference = f.pack(optimum.weights, optimum.bias) if optimum else None
    tracked = track_descent(f, settings, reference, steps, progress or (lambda done: None))
    while tracked.last_step < steps:  # it diverged, so take it again and stop just before that
        steps, diverged_at = tracked.last_step, tracked.last_step + 1
        tracked = track_descent(f, settings, reference, steps, lambda done: None)
    if settings.has_own_rule and not optimum and tracked.series["distance_w"][-1] > 0:
        raise RuleError(
            f"{settings.method_name} ended elsewhere when it was run again. Give it a parameter "
            "`seed`, and draw random numbers from np.random.default_rng(seed)."
        )
    updates = tracked.followed.updates
    return Run(
        examples=updates.examples(np.arange(steps + 1)),
        **measured(f, settings, optimum, tracked.series, tracked.followed.theta),
        diverged_at=diverged_at,
        train_seconds=tracked.timed.seconds,
        tracking_seconds=time.perf_counter() - started - tracked.timed.seconds,
        method=settings.method_name,
        batch_size=settings.batch(n),
        step_size=float(settings.step_size),
        objective_steps=tracked.objective_steps,
        step_sizes=np.append(np.nan, updates.step_sizes(steps)),
        epochs=int(settings.epochs),
        final_batch_size=settings.batch(n, settings.epochs - 1),
        last_batch=settings.last_batch,
        stage_starts=np.array(tracked.timed.stage_starts),
    )


def measured(
    f: Objective, problem: Problem, optimum: Optimum | None, series: dict[str, Floats], last: Floats
) -> dict[str, Any]:
    """Return those fields of a `Run` that follow from its iterates, however they were made."""
    weights, bias = f.unpack(last)
    return dict(
        series,
        distance_to="optimum" if optimum else "last-iterate",
        weights=weights,
        bias=bias,
        balanced_accuracy=accuracies(f.data, problem, last)[1],
        train_loss=float(series["objective"][-1]),
        train_size=f.n,
        pixel_scale=problem.scale(f.data),
        coding=Coding.of(f.data),
        least_objective=optimum.objective if optimum else math.nan,
        gap_error=optimum.objective_error if optimum else math.nan,
    )


def optimum_for(f: Objective, problem: Problem, optimum: Optimum | None) -> Optimum | None:
    """Solve for a problem's optimum if it has one, or check that its gradient vanishes at this."""
    if not optimum:
        scale = problem.pixel_scale
        return solve(f.data, f.l2, pixel_scale=scale, train_size=f.n) if f.l2 > 0 else None
    for key, own in {"l2": f.l2, "pixel_scale": problem.scale(f.data), "train_size": f.n}.items():
        if (its := getattr(optimum, key)) != own:
            raise ValueError(f"The optimum is for another {key} than the run: {its}, not {own}.")
    if optimum.weights.shape == (f.n_classes, f.data.n_features):
        gradient = f.gradient(f.pack(optimum.weights, optimum.bias))
        # Another machine rounds differently.
        if math.hypot(*gradient.flat) <= 10 * optimum.gradient_norm + CERTIFIED * f.l2:
            return optimum
    raise ValueError("The optimum is for other training data. Solve for it again, or leave it out.")
