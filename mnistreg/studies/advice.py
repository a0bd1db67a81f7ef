"""`advise` finds the batch size and step size for a problem, a method and a budget of epochs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mnistreg.data import Dataset
from mnistreg.method_traits import DEFAULT_METHOD, no_choice_of_batch
from mnistreg.results import Optimum
from mnistreg.rule_file import Rule, RuleError, with_rule_read
from mnistreg.settings import DEFAULT_L2, MAX_STEPS, LastBatch, Settings
from mnistreg.studies import batch_rule
from mnistreg.studies.results import Sharpness, Trials

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Advice:
    """This names the largest batch whose final distance is at most 1.25 times the least.

    Distances and the accuracy are means over the seeds.
    """

    batch_size: int
    step_size: float
    also_good: tuple[int, int]  # the least and the greatest that other seeds might have chosen
    distance: float
    test_accuracy: float
    seconds: float  # of one such run's updates
    optimum_accuracy: float
    optimum_seconds: float  # that solving exactly took, which may be fewer
    seeds: int
    least_distance: float
    start_distance: float
    rule: batch_rule.Estimates  # of the batch size
    trials: int  # pairs of a batch size and a step size
    settings: Settings = field(repr=False)
    _tried: Trials = field(repr=False)

    @classmethod
    def of(cls, tried: Trials, settings: Settings, optimum: Optimum, sharpness: Sharpness) -> Self:
        """Draw the advice from a search's trials. They ran side by side, so it has no time yet."""
        sizes, bound = np.unique(tried.batch_size[tried.best]).tolist(), optimum.distance_bound
        best = {size: tried.best & (tried.batch_size == size) for size in sizes}
        distances = {size: tried.distance[best[size]].tolist() for size in sizes}
        means = {size: sum(its) / len(its) for size, its in distances.items()}
        step_sizes = {size: float(tried.step_size[best[size]][0]) for size in sizes}
        size = batch_rule.largest_near(means, bound)
        ratio = step_sizes[tried.small_batch] / tried.small_batch
        return cls(
            batch_size=size,
            step_size=step_sizes[size],
            also_good=batch_rule.also_good(distances, bound),
            distance=means[size],
            test_accuracy=float(tried.test_accuracy[best[size]].mean()),
            seconds=math.nan,
            optimum_accuracy=optimum.test_accuracy,
            optimum_seconds=optimum.seconds,
            seeds=int(tried.seed.max()) + 1,
            least_distance=min(means.values()),
            start_distance=optimum.norm,
            rule=batch_rule.batch_limits(batch_rule.step_limits(sharpness, settings), ratio),
            trials=int(np.sum(tried.seed == 0)),
            settings=replace(settings, batch_size=size, step_size=step_sizes[size]),
            _tried=tried,
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each trial. `best` is true for the best step size of each batch size."""
        import pandas as pd

        columns = "batch_size", "step_size", "distance", "test_accuracy", "best"
        runs = pd.DataFrame({name: getattr(self._tried, name) for name in columns})
        seeds = runs.groupby(["batch_size", "step_size", "best"])
        return seeds.mean(skipna=False).assign(seeds=seeds.size()).reset_index()


def advise(
    data: Dataset,
    epochs: int = 10,
    *,
    l2: float = DEFAULT_L2,
    method: str | Rule = DEFAULT_METHOD,
    momentum: float | None = None,
    directions: int | None = None,
    last_batch: LastBatch = "scale",
    pixel_scale: float | None = None,
    train_size: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Advice:
    """Find the batch size and step size by trials. `progress` gets the fraction that is done."""
    # A report reads stored advice without Numba, which is slow to import.
    from mnistreg.optimum import solve
    from mnistreg.studies.batch_search import try_batch_sizes
    from mnistreg.studies.sharpness import sharpness
    from mnistreg.studies.untracked import time_steps

    options = {"momentum": momentum, "directions": directions}
    given: dict[str, Any] = {name: one for name, one in options.items() if one is not None}
    settings = Settings(
        batch_size="full",
        step_size=1.0,
        epochs=epochs,
        schedule="linear",
        last_batch=last_batch,
        method=with_rule_read(method, Path()),
        l2=l2,
        pixel_scale=pixel_scale,
        train_size=train_size,
        **given,
    )
    if refusal := no_choice_of_batch(method):
        raise ValueError(refusal)
    if l2 == 0:
        raise ValueError(
            "With l2 = 0 there may be no optimum to get near, and so no advice. "
            f"Set l2 above 0, such as {DEFAULT_L2}."
        )
    if epochs > MAX_STEPS:
        raise ValueError(f"{epochs:,} epochs take more steps than the limit, {MAX_STEPS:,}.")
    data = data.for_scale(pixel_scale)
    optimum = solve(data, l2, pixel_scale=pixel_scale, train_size=train_size)
    curvature = sharpness(data, optimum, settings.flattened)
    tried = try_batch_sizes(data, optimum, curvature, settings, progress=progress)
    advice = Advice.of(tried, settings, optimum, curvature)
    if math.isinf(advice.distance):
        raise RuleError(f"{settings.method_name} diverged at every step size. Look for NaN in it.")
    seconds = time_steps(data, advice.settings, advice.settings.n_steps(optimum.train_size))
    if progress:
        progress(1.0)
    return replace(advice, seconds=seconds)
