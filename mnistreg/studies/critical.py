"""This module fits steps = S_min (1 + B_crit / B), the model of McCandlish et al. (2018)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from mnistreg.arrays import Numbers

REGIME_FACTOR = 4  # this far from B_crit, steps or examples are within 25% of their least


@dataclass(frozen=True)
class Fit:
    critical: float
    low: float  # of the 95% interval; 0 or infinity where the data sets no bound
    high: float
    fewest_steps: float
    misfit: float  # the typical factor between a batch size's steps and the model's


def fit(batch_sizes: Numbers, steps: Numbers) -> Fit | None:
    """Fit the logarithms by least squares, with a profile interval. It needs three batch sizes.

    Seeds are averaged first: they share the model's misfit, so they are not independent evidence.
    """
    sizes, group = np.unique(np.asarray(batch_sizes, float), return_inverse=True)
    if len(sizes) < 3:
        return None
    each = np.log(np.asarray(steps, float))
    logs = np.bincount(group, each) / np.bincount(group)
    grid = np.geomspace(sizes[0] / 100, sizes[-1] * 100, 20_001)
    gaps = logs - np.log1p(grid[:, None] / sizes)
    errors = gaps.var(axis=1)
    best, freedom = int(errors.argmin()), len(sizes) - 2
    # A fit closer than the seeds' own scatter is luck, and must not narrow the interval.
    counts = np.bincount(group)
    scatter = np.sum((each - logs[group]) ** 2) / max(1, np.sum(counts - 1)) / counts.mean()
    variance = max(errors[best] * len(sizes) / freedom, scatter)
    inside = errors <= errors[best] + stdtrit(freedom, 0.975) ** 2 * variance / len(sizes)
    return Fit(
        critical=float(grid[best]),
        low=0.0 if inside[0] else float(grid[inside][0]),
        high=np.inf if inside[-1] else float(grid[inside][-1]),
        fewest_steps=float(np.exp(gaps[best].mean())),
        misfit=float(np.exp(np.sqrt(errors[best]))),
    )
