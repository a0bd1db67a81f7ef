"""These are the studies' results. Reading them from a cache needs no compiled code."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mnistreg.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class EqualWorkTrials:
    """These are one batch size's trials. Each array has an entry for each step size and seed."""

    best_step_size: float
    step_size: Floats
    seed: Ints
    gap: Floats
    test_loss: Floats
    test_accuracy: Floats
    train_seconds: Floats  # its share of a pass, while other trials ran beside it
    unstable: NDArray[np.bool_]
    path_steps: Ints  # the same for all entries
    paths: Floats  # the distance to the optimum at those steps; NaN once a run has diverged
    path_examples: Ints  # the gradients of single examples that those steps have needed


@dataclass(frozen=True, eq=False)
class DistancePath:
    """This is a run's distance to the optimum at some steps. It is NaN once the run diverges."""

    steps: Ints
    distances: Floats


@dataclass(frozen=True)
class Sharpness:
    """This is the Hessian's largest eigenvalue, at the start and at the optimum."""

    start: float
    optimum: float


@dataclass(frozen=True, eq=False)
class AdviceTrials:
    """The arrays have an entry for each run, in the order of batch size and then of step size."""

    small_batch: int  # `batch_rule` starts from the best step size of this batch size
    batch_size: Ints
    step_size: Floats
    distance: Floats  # infinite if it blew up
    best: NDArray[np.bool_]  # true for the best step size of each tuned batch size


@dataclass(frozen=True, eq=False)
class Timing:
    seconds: float


@dataclass(frozen=True, eq=False)
class LastIterate:
    """This is where an untracked run ended."""

    weights: Floats
    bias: Floats
    train_loss: float  # NaN if it diverged
    test_loss: float


@dataclass(frozen=True, eq=False)
class Accuracies:
    """These are the final accuracies of untracked runs, or of loosely solved problems."""

    values: Floats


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
