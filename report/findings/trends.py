"""Where a distance is heading: the one fit of a line through its logarithms."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal, Self

import numpy as np

from mnistreg.arrays import Floats, Numbers

from ..tables import ResultTables, RunRow

_FLAT = 0.05  # a distance that changes by less than this share is level
_SURE = 4  # unless it moves by so many times its swings
_MANY_EPOCHS = 32  # so that their ends show a trend, which the swings within each would hide
NEAR = 0.5  # of the distance at the start; further out, a rate says little about the end


@dataclass(frozen=True)
class Trend:
    """All in the natural logarithm of the distance."""

    slope: float  # for each step or epoch
    rise: float  # from the first point to the last
    swings: float  # the range of the points around the line

    @classmethod
    def fit(cls, times: Numbers, distances: Floats) -> Self:
        """`times` are steps or epochs."""
        logs = np.log(np.maximum(distances, 1e-300))
        slope = float(np.polyfit(times, logs, 1)[0])
        return cls(slope, slope * float(np.ptp(times)), float(np.ptp(logs - slope * times)))

    @property
    def change(self) -> float:
        """The share by which the distance moves."""
        return abs(math.expm1(min(self.rise, 700)))

    @property
    def halving(self) -> float:
        """The steps or epochs in which the distance halves."""
        return math.log(2) / -self.slope if self.slope < 0 else math.inf

    @property
    def verdict(self) -> Literal["level", "wanders", "closing", "receding"]:
        """A rise or a fall counts only if it is larger than the swings around it."""
        is_slow_but_sure = self.change >= _FLAT / 10 and abs(self.rise) > _SURE * self.swings
        if self.change < _FLAT and self.swings < 2 * _FLAT and not is_slow_but_sure:
            return "level"
        if abs(self.rise) <= self.swings:
            return "wanders"
        return "closing" if self.rise < 0 else "receding"


def final_trend(tables: ResultTables, seeds: Sequence[RunRow]) -> Trend:
    """Of the last quarter. Seeds share their mean, or chance would give them unlike verdicts."""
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
    """How many distances there are before the first that is down to `least`, within rounding."""
    return int(np.logical_and.accumulate(distances > least + 1e-12).sum())


def final_rate(distances: Floats, bound: float) -> tuple[Trend, int, int] | None:
    """Of a full batch, with the first and last step that it is measured on; None if they are few.

    They are the last fifth of those at which the distance is well above the optimum's `bound`.
    """
    last = count_above(distances, 100 * bound) - 1
    if last < 5:
        return None
    first = last - last // 5
    return Trend.fit(np.arange(first, last + 1), distances[first : last + 1]), first, last
