"""This module measures a run's curves: where its distance is heading, and how its accuracy dips."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from mnistreg.arrays import Floats, Numbers

from ..tables import ResultTables, RunRow
from .base import HALF_POINT, TIE

ARRIVED = 1e-6  # a run at this distance has reached the optimum
NEAR = 0.5  # of the distance at the start; further out, a rate says little about the end

_FLAT = 0.05  # a distance that changes by less than this share is level
_SURE = 4  # unless it moves by so many times its swings
_MANY_EPOCHS = 32  # from so many on, only epochs' ends count, since swings within hide a trend
_MORE_JITTER = 2  # the factor by which one setting's jitter must exceed another's


@dataclass(frozen=True)
class Trend:
    """A Trend is a straight line through the natural logarithms of some distances."""

    slope: float  # for each step or epoch
    rise: float  # from the first point to the last
    swings: float  # the range of the points around the line

    @classmethod
    def fit(cls, times: Numbers, distances: Floats) -> Self:
        """Fit the line by least squares. `times` are steps or epochs."""
        logs = np.log(np.maximum(distances, 1e-300))
        slope = float(np.polyfit(times, logs, 1)[0])
        return cls(slope, slope * float(np.ptp(times)), float(np.ptp(logs - slope * times)))

    @property
    def halving(self) -> float:
        """Return the steps or epochs in which the distance halves."""
        return math.log(2) / -self.slope if self.slope < 0 else math.inf

    @property
    def verdict(self) -> Literal["level", "wanders", "closing", "receding"]:
        """Name the direction. A rise or a fall counts only if it exceeds the swings around it."""
        change = abs(math.expm1(min(self.rise, 700)))  # as a share of the first distance
        is_slow_but_sure = change >= _FLAT / 10 and abs(self.rise) > _SURE * self.swings
        if change < _FLAT and self.swings < 2 * _FLAT and not is_slow_but_sure:
            return "level"
        if abs(self.rise) <= self.swings:
            return "wanders"
        return "closing" if self.rise < 0 else "receding"


def final_trend(tables: ResultTables, seeds: Sequence[RunRow]) -> Trend:
    """Return the last quarter's trend, averaged over the seeds so that they get one verdict."""
    fits = []
    for run in seeds:
        distances = tables.series[run.id]["distance"].to_numpy()
        if run.epochs >= _MANY_EPOCHS:
            distances = distances[:: run.steps // run.epochs]
        late = last_quarter(distances)
        fits.append(astuple(Trend.fit(np.arange(len(late)), late)))
    return Trend(*np.mean(fits, axis=0).tolist())


def last_quarter(distances: Floats) -> Floats:
    return distances[3 * (len(distances) - 1) // 4 :]


def count_above(distances: Floats, least: float) -> int:
    """Count the distances before the first that is down to `least`, within rounding."""
    return int(np.logical_and.accumulate(distances > least + 1e-12).sum())


def final_rate(distances: Floats, bound: float) -> tuple[Trend, int] | None:
    """Return a full-batch run's final trend, and the last step of it; or None if it is too short.

    The trend is over the last fifth of the steps that are well above `bound`, the optimum's
    precision.
    """
    last = count_above(distances, 100 * bound) - 1
    if last < 5:
        return None
    first = last - last // 5
    return Trend.fit(np.arange(first, last + 1), distances[first : last + 1]), last


class Steadiness:
    """Steadiness says how far a run's accuracy falls below its best so far.

    A dip is a fall of more than half a point. The test set's sampling error is no measure for that,
    because every step is scored on the same examples.
    """

    def __init__(self, series: pd.DataFrame) -> None:
        accuracy = series["test_accuracy"].to_numpy()
        best_so_far, half = np.maximum.accumulate(accuracy), (len(accuracy) + 1) // 2
        best_to_come = np.maximum.accumulate(accuracy[::-1])[::-1]
        shortfall = best_so_far - accuracy
        dips = shortfall > HALF_POINT + 1e-12
        self.peak: float = best_so_far[-1]
        self.peak_step = int(accuracy.argmax())
        self.deepest: float = shortfall.max()
        self.last_dip = int(np.flatnonzero(dips).max(initial=0))  # its step, or 0
        self.dip_share: float = dips.mean()  # of the steps

        # The rest is for the second half of the run.
        self.dips_late = bool(dips[half:].any())
        self.late_shortfall: float = shortfall[half:].mean()
        # Jitter counts the falls that are made good again, so a slow decline has none.
        made_good = (np.minimum(best_so_far, best_to_come) - accuracy)[half:]
        self.jitter: float = made_good.mean()
        self.deepest_jitter: float = made_good.max()


def more_jitter(first: Sequence[float], second: Sequence[float], test_size: int) -> str:
    """Compare two settings' jitter under each seed. Return "first", "second", "alike" or `TIE`."""
    less, more = sorted((first, second), key=np.mean)
    within_an_example = np.mean(more) - np.mean(less) < min(1 / test_size, HALF_POINT / 5)
    if within_an_example or np.mean(more) <= _MORE_JITTER * np.mean(less):
        return "alike"
    if min(more) <= max(less):
        return TIE
    return "first" if more is first else "second"
