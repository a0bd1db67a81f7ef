"""This module says which batch size is the best at equal work, and has the rule that predicts it.

For small batches only step size / batch size matters, so a larger batch needs a step that is larger
in proportion. But no step can be much above 2 / h, where h is the Hessian's largest eigenvalue. So
the largest batch that costs nothing is about (2 / h) / (the best ratio of a small batch).
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mnistreg.method_traits import traits_of
from mnistreg.settings import Settings
from mnistreg.studies.results import Sharpness

NEAR_ENOUGH = 1.25  # times the least distance
_CONFIDENCE = 0.95  # that a batch size is near enough, or that it is not


class Estimates(NamedTuple):
    """These are two estimates, from the curvature at the start and from that at the optimum."""

    start: float
    optimum: float


def near_limit(least: float, bound: float) -> float:
    """Return the greatest distance that is nearly as close to the optimum as `least`.

    Distances within the optimum's own error `bound` count as equal.
    """
    return NEAR_ENOUGH * max(least, 2 * bound)


def largest_near(distances: Mapping[int, float], bound: float) -> int:
    """Return the largest batch size that ends nearly as close to the optimum as any."""
    enough = near_limit(min(distances.values()), bound)
    return max(size for size, distance in distances.items() if distance <= enough)


def also_good(distances: Mapping[int, Sequence[float]], bound: float) -> tuple[int, int]:
    """Return the largest batch size that is surely near enough, and the largest that may be.

    Each size has its distance under the seeds 0, 1, 2 and so on. A seed orders the examples alike
    for all sizes, so the test is Student's for pairs. A single distance counts as exact.
    """
    from scipy.special import stdtrit  # SciPy is slow to import

    means = {size: float(np.mean(its)) for size, its in distances.items()}
    nearest = min(means, key=means.__getitem__)
    enough = np.array([near_limit(distance, bound) for distance in distances[nearest]])
    sure, possible = [nearest], [largest_near(means, bound)]
    for size in filter(lambda size: math.isfinite(means[size]), means):
        counts = len(distances[size]), len(enough)
        seeds, error = min(counts) if min(counts) > 1 else max(counts), 0.0
        if seeds > 1:
            excess = np.resize(distances[size], seeds) - np.resize(enough, seeds)
            error = stdtrit(seeds - 1, _CONFIDENCE) * excess.std(ddof=1) / math.sqrt(seeds)
        if means[size] + error <= enough.mean():
            sure.append(size)
        elif means[size] - error <= enough.mean():
            possible.append(size)
    return min(max(sure), possible[0]), max(possible)


def step_limits(sharpness: Sharpness, settings: Settings) -> Estimates:
    """Return the largest stable step size. Where a method's own is unknown, return SGD's."""
    stable_below = traits_of(settings.method).stable_below
    product = stable_below(settings.momentum) if stable_below else 2
    return Estimates(product / sharpness.start, product / sharpness.optimum)


def batch_limits(limits: Estimates, step_per_example: float) -> Estimates:
    return Estimates(limits.start / step_per_example, limits.optimum / step_per_example)
