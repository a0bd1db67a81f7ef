"""This module finds the optimum by Newton's method with conjugate gradients, and certifies it.

f is l2-strongly convex, so any point is within |gradient| / l2 of the optimum.
"""

import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from mnistreg.arrays import Floats
from mnistreg.data import Dataset
from mnistreg.data.coding import Coding
from mnistreg.objective import Objective
from mnistreg.optimum.preconditioner import Preconditioner
from mnistreg.results import CERTIFIED, Optimum
from mnistreg.settings import DEFAULT_L2, Problem
from mnistreg.tracking.scoring import scorer_for
from mnistreg.tracking.warmup import warm_up

MAX_PASSES = 3000
_MAX_CG = 250
_MOVED = 0.6  # the preconditioner is refitted once p has moved by this times its mean variance

Operator = Callable[[Floats], Floats]


def solve(
    data: Dataset,
    l2: float = DEFAULT_L2,
    *,
    pixel_scale: float | None = None,
    train_size: int | None = None,
) -> Optimum:
    """Minimise f until the optimum is certified, or no more progress can be made."""
    if l2 == 0:
        raise ValueError("With l2 = 0 there may be no optimum, and no certificate. Use l2 > 0.")
    data = data.for_scale(pixel_scale)
    warm_up(data, "newton")
    started = time.perf_counter()
    problem = Problem(l2=l2, pixel_scale=pixel_scale, train_size=train_size)
    f = Objective(data, problem)
    theta, value, gradient_norm, passes = newton(f, CERTIFIED / 2)
    weights, bias = f.unpack(theta)
    return Optimum(
        l2=f.l2,
        pixel_scale=problem.scale(data),
        train_size=f.n,
        weights=weights,
        bias=bias,
        objective=value,
        gradient_norm=gradient_norm,
        test_accuracy=scorer_for(data, problem).accuracy(theta),
        passes=passes,
        seconds=time.perf_counter() - started,
        coding=Coding.of(data),
        test_loss=f.test_loss(theta),
    )


def newton(f: Objective, bound: float) -> tuple[Floats, float, float, int]:
    """Try to get within `bound` of the optimum. Return theta, f, |gradient| and the passes."""
    # BLAS sums differently on different numbers of threads, and its idle threads spin.
    with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
        theta, goal = np.zeros(f.shape), bound * f.l2
        value, gradient, p = _evaluate(f, theta)
        first = norm = float(np.linalg.norm(gradient))
        passes, built_at, preconditioner, fitted = 1, 0.0, None, None
        while goal < norm < np.inf and passes < MAX_PASSES:
            # The preconditioner's A changes as the model grows sure of examples, then little.
            variance = 1 - float(np.einsum("ik,ik->", p, p)) / f.n
            if preconditioner is None or variance < built_at / 10:
                preconditioner, built_at, fitted = Preconditioner(f, p), variance, None
            if fitted is None or np.abs(p - fitted).sum() > _MOVED * variance * f.n:
                inverse, fitted = preconditioner.at(p), p
            tolerance = max(min(0.3, (norm / first) ** 0.5) * norm, goal / 2)
            step, products = conjugate_gradients(f.hessian(p), inverse, -gradient, tolerance)
            passes += products
            for _ in range(40):
                trial = _evaluate(f, theta + step)
                passes += 1
                change, slope = trial[0] - value, np.vdot(gradient, step)
                if -slope > 1e-13 * value:
                    if change <= 1e-4 * slope:
                        break
                elif np.linalg.norm(trial[1]) < 0.9 * norm:  # f's changes are lost in rounding
                    break
                step /= 2
            else:
                break
            theta, (value, gradient, p) = theta + step, trial
            norm = float(np.linalg.norm(gradient))
    return theta, value, norm, passes


def _evaluate(f: Objective, theta: Floats) -> tuple[float, Floats, Floats]:
    gradient, p = f.gradient_and_probabilities(theta)
    return f.value(theta), gradient, p


def conjugate_gradients(
    matrix: Operator, preconditioner: Operator, target: Floats, tolerance: float
) -> tuple[Floats, int]:
    """Solve matrix(x) = target to a residual of `tolerance`. Return x and the products taken."""
    x, residual, direction = np.zeros_like(target), target.copy(), np.zeros_like(target)
    products, previous = 0, 1.0
    while products < _MAX_CG and np.linalg.norm(residual) > tolerance:
        guess = preconditioner(residual)
        current = float(np.vdot(residual, guess))
        direction = guess + current / previous * direction
        image = matrix(direction)
        curvature = float(np.vdot(direction, image))
        if not (curvature > 0 and current > 0):  # rounding has taken over
            break
        x += current / curvature * direction
        residual -= current / curvature * image
        products, previous = products + 1, current
    return x, products
