"""This module has the tests of significance, and the fit of the critical batch size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, stdtr, stdtrit

from mnistreg.arrays import Numbers

REGIME_FACTOR = 4  # this far from B_crit, steps or examples are within 25% of their least


@dataclass(frozen=True)
class Paired:
    """This compares two accuracies on the same examples, as the first less the second."""

    difference: float
    only_first: float  # examples that only it gets right, on average over the seeds
    only_second: float
    standard_error: float
    p: float  # two-sided


def paired(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> Paired:
    """Compare two settings, given whether each seed's model is right on each example.

    Two single models get McNemar's exact test. With seeds, the variance of their mean is added to
    that of the examples, and Student's t has Satterthwaite's degrees of freedom.
    """
    n, shares = first.shape[1], (first.mean(axis=0), second.mean(axis=0))
    only_first, only_second = float(shares[0] @ (1 - shares[1])), float(shares[1] @ (1 - shares[0]))
    difference = (only_first - only_second) / n
    # One more disagreement is allowed for, so that agreeing on a few examples proves little.
    parts = [(float(np.var(shares[0] - shares[1])) / n + 1 / n**2, max(1, n - 1))]
    for right in (first, second):
        if (seeds := len(right)) > 1:
            parts.append((float(np.var(right.mean(axis=1), ddof=1)) / seeds, seeds - 1))
    variance = sum(part for part, _ in parts)
    if len(parts) == 1:
        wins, losses = round(only_first), round(only_second)
        p = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    else:
        freedom = variance**2 / sum(part**2 / its_freedom for part, its_freedom in parts)
        p = _two_sided(difference / math.sqrt(variance), freedom)
    return Paired(difference, only_first, only_second, math.sqrt(variance), p)


def over_seeds(first: Sequence[float], second: Sequence[float]) -> float:
    """Return the p of Student's test of two means. Two values without repeats simply differ."""
    freedom = len(first) + len(second) - 2
    difference = float(np.mean(first) - np.mean(second))
    squares = float(np.var(first) * len(first) + np.var(second) * len(second))
    if not squares:
        return 0.0 if difference else 1.0
    error = math.sqrt(squares / freedom * (1 / len(first) + 1 / len(second)))
    return _two_sided(difference / error, freedom)


def _two_sided(t: float, freedom: float) -> float:
    return 2 * float(stdtr(freedom, -abs(t)))


@dataclass(frozen=True)
class Fit:
    critical: float
    low: float  # of the 95% interval; 0 or infinity where the data sets no bound
    high: float
    fewest_steps: float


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
    )
