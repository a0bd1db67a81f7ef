"""These are the studies' results. Reading them from a cache needs no compiled code."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mnistreg.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Trials:
    """These are a search's runs, in the order of batch size, step size and seed."""

    small_batch: int  # `batch_rule` starts from the best step size of this batch size
    batch_size: Ints
    step_size: Floats
    seed: Ints
    best: NDArray[np.bool_]  # true for the best step size of each tuned batch size
    distance: Floats  # infinite if it blew up
    test_accuracy: Floats
    balanced_accuracy: Floats
    train_seconds: Floats  # its share of a pass, while other trials ran beside it
    # The rest is measured in full only for a map.
    test_loss: Floats
    gap: Floats
    unstable: NDArray[np.bool_]  # after its first quarter, it was further off than at its start
    path_steps: Ints  # a row for each run
    path_examples: Ints  # the gradients of single examples that those steps have needed
    paths: Floats  # the distance to the optimum at those steps; NaN once a run has diverged


@dataclass(frozen=True, eq=False)
class Sharpness:
    """This has the Hessian's largest eigenvalue, at the start and at the optimum."""

    start: float
    optimum: float
    direction: Floats = field(repr=False)  # the eigenvector at the optimum, [row, class]
    mean_share: float  # of the eigenvalue at the start, that the inputs' mean alone accounts for


@dataclass(frozen=True, eq=False)
class ValleyPath:
    """This has a run's error at some steps: along the valley, across it, and in all directions."""

    step: Ints
    along: Floats
    across: Floats
    distance: Floats


@dataclass(frozen=True, eq=False)
class LastIterate:
    """This is where an untracked run ended."""

    weights: Floats
    bias: Floats
    train_loss: float  # NaN if it diverged
    test_loss: float


@dataclass(frozen=True, eq=False)
class FewestSteps:
    """This has the step size that reaches a target in the fewest steps, or None if none does."""

    tried: Floats
    limit: int  # the steps that each step size was allowed
    step_size: float | None
    steps: int | None
    examples: int | None
    noise_steps: Ints  # where, on the way to the target, the noise scale was measured
    noise_scales: Floats


@dataclass(frozen=True, eq=False)
class Curvature:
    """This describes the Hessian H and the examples' gradient covariance S, at the optimum."""

    smallest: float  # eigenvalue of H, among the directions that training can take
    largest: float
    loss_trace: float  # tr(H) without the penalty
    noise_trace: float  # tr(H^-1 S), estimated
    noise_trace_error: float  # its standard error


@dataclass(frozen=True, eq=False)
class Floor:
    """This says where SGD settles. The path has its distance from the optimum at some steps."""

    measured: float
    spread: float  # the range of `measured` over the four quarters of the steps that it averages
    settled: bool  # False if the limit on work cut the run short
    steps: int
    path_steps: Ints
    path_distances: Floats
