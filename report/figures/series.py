"""This module reads the series for figures: one run at a time, and only what may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mnistreg import Run
from mnistreg.arrays import Floats
from mnistreg.results import SERIES, rounding_error

from ..findings.groups import shared_optimum
from ..tables import RunRow
from .analysis import Analysis

# This maps the name of each x in a figure to its name in `SERIES`.
X = {name: name for name, one in SERIES.items() if one.axis == "x"}
X["epochs"] = X.pop("epoch")
Y = tuple(name for name, one in SERIES.items() if one.axis == "y")
DISTANCES = "distance", "distance_w", "distance_b"


@dataclass(frozen=True)
class Curve:
    """A Curve is one series of one run, or its mean and range over seeds."""

    x: dict[str, Floats]  # by each name in X
    y: Floats  # NaN where it cannot be told from zero
    spread: tuple[Floats, Floats] | None = None

    def second_half(self) -> "Curve":
        steps = self.x["step"]
        first = steps.searchsorted(steps[-1] / 2) if len(steps) else 0
        spread = self.spread and (self.spread[0][first:], self.spread[1][first:])
        return Curve({name: x[first:] for name, x in self.x.items()}, self.y[first:], spread)


def read(analysis: Analysis, row: RunRow, names: Sequence[str]) -> dict[str, Curve]:
    run, least = analysis.results.runs[row.id], least_distance(analysis, row)
    xs = {name: run.series(its_name).astype(float) for name, its_name in X.items()}
    return {
        name: Curve({key: x[run.steps_of(name)] for key, x in xs.items()}, shown(run, name, least))
        for name in names
    }


def shown(run: Run, name: str, least_distance: float = 0.0) -> Floats:
    """Return a series, with NaN for each value that cannot be told from zero."""
    limits = {"gap": run.gap_error, "objective": rounding_error(0)}
    least, values = least_distance if name in DISTANCES else limits.get(name, 0.0), run.series(name)
    return np.where(values < least, np.nan, values)


def least_distance(analysis: Analysis, row: RunRow) -> float:
    """Return the distance below which a run shows only the error of the optimum itself."""
    optimum = shared_optimum(analysis.tables, [row])
    return optimum.distance_bound if optimum and row.distance_to == "optimum" else 0.0


def over_seeds(
    analysis: Analysis, rows: Sequence[RunRow], names: Sequence[str], averaged: bool
) -> dict[str, Curve]:
    """Return each series' range over these runs, around their mean or else around the first."""
    merged = read(analysis, rows[0], names)
    for count, row in enumerate(rows[1:], 2):
        weight, curves = 1 / count if averaged else 0.0, read(analysis, row, names)
        merged = {name: _merge(merged[name], curves[name], weight) for name in names}
    return merged


def _merge(old: Curve, new: Curve, weight: float) -> Curve:
    low, high = old.spread or (old.y, old.y)
    return Curve(
        {name: x + weight * (new.x[name] - x) for name, x in old.x.items()},
        old.y + weight * (new.y - old.y),
        (np.minimum(low, new.y), np.maximum(high, new.y)),
    )
