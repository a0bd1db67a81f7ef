"""This module says which batch size is the best at equal work, and has the rule that predicts it.

For small batches only step size / batch size matters, so a larger batch needs a step that is larger
in proportion. But no step can be much above 2 / h, where h is the Hessian's largest eigenvalue. So
the largest batch that costs nothing is about (2 / h) / (the best ratio of a small batch).
"""

from collections.abc import Mapping
from typing import NamedTuple

from mnistreg.method_traits import traits_of
from mnistreg.settings import Settings
from mnistreg.studies.results import Sharpness

NEAR_ENOUGH = 1.25  # times the least distance


class Estimates(NamedTuple):
    """These are two estimates, from the curvature at the start and from that at the optimum."""

    start: float
    optimum: float


def largest_near(distances: Mapping[int, float], bound: float) -> int:
    """Return the largest batch size that ends nearly as close to the optimum as any.

    Distances within the optimum's own error `bound` count as equal.
    """
    enough = NEAR_ENOUGH * max(min(distances.values()), 2 * bound)
    return max(size for size, distance in distances.items() if distance <= enough)


def step_limits(sharpness: Sharpness, settings: Settings) -> Estimates:
    """Return the largest stable step size. Where a method's own is unknown, return SGD's."""
    stable_below = traits_of(settings.method).stable_below
    product = stable_below(settings.momentum) if stable_below else 2
    return Estimates(product / sharpness.start, product / sharpness.optimum)


def batch_limits(limits: Estimates, step_per_example: float) -> Estimates:
    return Estimates(limits.start / step_per_example, limits.optimum / step_per_example)
