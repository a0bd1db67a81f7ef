"""`advise` finds the batch size and step size for a problem, a method and a budget of epochs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mnistreg.data import Dataset
from mnistreg.method_traits import DEFAULT_METHOD, no_choice_of_batch
from mnistreg.results import Optimum
from mnistreg.rule_file import Rule, RuleError, with_rule_read
from mnistreg.settings import DEFAULT_L2, MAX_STEPS, LastBatch, Settings
from mnistreg.studies.batch_rule import Estimates, batch_limits, largest_near, step_limits
from mnistreg.studies.results import AdviceTrials, Sharpness

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Advice:
    """This names the largest batch whose final distance is at most 1.25 times the least."""

    batch_size: int
    step_size: float
    distance: float
    least_distance: float
    start_distance: float
    rule: Estimates  # of the batch size
    trials: int
    settings: Settings = field(repr=False)
    _tried: AdviceTrials = field(repr=False)

    @classmethod
    def of(
        cls, tried: AdviceTrials, settings: Settings, optimum: Optimum, sharpness: Sharpness
    ) -> Self:
        sizes = tried.batch_size[tried.best].tolist()
        step_sizes = dict(zip(sizes, tried.step_size[tried.best].tolist(), strict=True))
        distances = dict(zip(sizes, tried.distance[tried.best].tolist(), strict=True))
        size = largest_near(distances, optimum.distance_bound)
        ratio = step_sizes[tried.small_batch] / tried.small_batch
        return cls(
            batch_size=size,
            step_size=step_sizes[size],
            distance=distances[size],
            least_distance=float(tried.distance.min()),
            start_distance=optimum.norm,
            rule=batch_limits(step_limits(sharpness, settings), ratio),
            trials=len(tried.distance),
            settings=replace(settings, batch_size=size, step_size=step_sizes[size]),
            _tried=tried,
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each trial. `best` is true for the best step size of each batch size."""
        import pandas as pd

        columns = "batch_size", "step_size", "distance", "best"
        return pd.DataFrame({name: getattr(self._tried, name) for name in columns})


def advise(
    data: Dataset,
    epochs: int = 10,
    *,
    l2: float = DEFAULT_L2,
    method: str | Rule = DEFAULT_METHOD,
    momentum: float | None = None,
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
    )
    if momentum is not None:
        settings = replace(settings, momentum=momentum, written=(*settings.written, "momentum"))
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
    curvature = sharpness(data, optimum)
    tried = try_batch_sizes(data, optimum, curvature, settings, progress)
    advice = Advice.of(tried, settings, optimum, curvature)
    if math.isinf(advice.distance):
        raise RuleError(f"{settings.method_name} diverged at every step size. Look for NaN in it.")
    if progress:
        progress(1.0)
    return advice
