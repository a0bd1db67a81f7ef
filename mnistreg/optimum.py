"""This module finds and certifies the optimum, or proves that there is none.

It uses Newton's method with preconditioned conjugate gradients. f is l2-strongly convex, so any
point is within |gradient| / l2 of the optimum.

The Hessian is mean_i (x_i x_i') (x) C_i + l2, with C_i = diag(p_i) - p_i p_i'. If each C_i were a
multiple of their mean C, it would be A (x) C + l2, where A is the inputs' second moment weighted by
tr(C_i), and (x) is the Kronecker product. The preconditioner inverts that in the eigenvectors of
A and C. It errs most along A's leading eigenvectors, which tell the classes apart. There the
Hessian itself is formed, from a sample of the examples, and inverted.
"""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mnistreg.arrays import Floats, Ints
from mnistreg.classifier import Coding
from mnistreg.data import Dataset
from mnistreg.data.split import fair_sample
from mnistreg.kernels import threads
from mnistreg.objective import Objective
from mnistreg.results import CERTIFIED, Optimum
from mnistreg.settings import DEFAULT_L2, Problem
from mnistreg.tracking.scoring import accuracies
from mnistreg.tracking.warmup import warm_up

MAX_PASSES = 3000
_MAX_CG = 250
_MOVED = 0.6  # the preconditioner is refitted once p has moved by this times its mean variance

Operator = Callable[[Floats], Floats]

_SAMPLE = 8000  # examples that estimate A. Half as many estimate the Hessian
_WIDE = 1500  # beyond so many features, A is kept to its leading eigenvectors
_FORMED = 640  # rows of the part of the Hessian that is formed
_BLOCK = 1000  # examples that a thread takes at a time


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
    accuracy, balanced = accuracies(data, problem, theta)
    return Optimum(
        l2=f.l2,
        pixel_scale=problem.scale(data),
        train_size=f.n,
        weights=weights,
        bias=bias,
        objective=value,
        gradient_norm=gradient_norm,
        test_accuracy=accuracy,
        balanced_accuracy=balanced,
        passes=passes,
        seconds=time.perf_counter() - started,
        coding=Coding.of(data),
        test_loss=f.test_loss(theta),
    )


def newton(f: Objective, bound: float) -> tuple[Floats, float, float, int]:
    """Try to get within `bound` of the optimum. Return theta, f, |gradient| and the passes."""
    with threads.one_blas_thread(), np.errstate(all="ignore"):
        theta, goal = np.zeros(f.shape), bound * f.l2
        unseen = np.setdiff1d(np.arange(f.n_classes), f.y)  # the classes without an example
        value, gradient, p = f.evaluate(theta)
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
            step[:, unseen] = step[:, unseen[:1]]  # so that they tie exactly, as at the optimum
            passes += products
            for _ in range(40):
                trial = f.evaluate(theta + step)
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


class Preconditioner:
    def __init__(self, f: Objective, p: Floats) -> None:
        """Estimate A where the probabilities are `p`. It still serves when they have moved."""
        self._f = f
        wide = f.shape[0] > _WIDE
        self._size = max(1, min(_WIDE // 2, 2**24 // f.shape[0])) if wide else _SAMPLE
        examples, weights = _sample(p, self._size)
        weights *= _variances(p[examples]) / _variances(p).mean()

        def inputs(block: slice) -> Floats:
            return f.inputs(examples[block]) * np.sqrt(weights[block])[:, None]

        def moment(block: slice) -> Floats:
            x = inputs(block)
            return x.T @ x

        if wide:
            self._basis, singular, _ = np.linalg.svd(inputs(slice(None)).T, full_matrices=False)
            self._moments = singular**2
        else:
            second_moment = threads.total(moment, threads.blocks(len(examples), _BLOCK))
            moments, basis = np.linalg.eigh(second_moment)
            self._moments, self._basis = np.maximum(moments[::-1], 0), basis[:, ::-1].copy()

    def at(self, p: Floats, formed: int = _FORMED) -> Callable[[Floats], Floats]:
        """Return the approximate inverse Hessian where the probabilities are `p`."""
        f, basis = self._f, self._basis
        variances, classes = np.linalg.eigh(np.diag(p.mean(axis=0)) - p.T @ p / f.n)
        eigenvalues = np.outer(self._moments, np.maximum(variances, 0)) + f.l2
        leading = min(basis.shape[1], formed // f.n_classes)
        inverse = self._leading_inverse(p, leading)

        def apply(vector: Floats) -> Floats:
            vector = vector[:, : f.n_classes]
            inside = basis.T @ vector
            solved = (inside @ classes / eigenvalues) @ classes.T
            solved[:leading].flat = inverse @ inside[:leading].ravel()
            out = np.zeros(f.shape)
            out[:, : f.n_classes] = basis @ solved
            if basis.shape[1] < len(basis):
                outside = vector - basis @ inside
                out[:, : f.n_classes] += (outside @ classes / eigenvalues.min(axis=0)) @ classes.T
            return out

        return apply

    def _leading_inverse(self, p: Floats, leading: int) -> Floats:
        """Invert the Hessian in A's `leading` eigenvectors. Rows go by eigenvector and class."""
        f, (examples, weights) = self._f, _sample(p, -(-self._size // 2))
        unit = 1 / np.sqrt(self._moments[:leading] + f.l2)  # in these units the rows are alike
        basis, size = self._basis[:, :leading] * unit, leading * f.n_classes

        def partial_sum(block: slice) -> Floats:
            z = f.inputs(examples[block]) @ basis * np.sqrt(weights[block])[:, None]
            zp = (z[:, :, None] * p[examples[block], None, :]).reshape(len(z), size)
            hessian: Floats = -(zp.T @ zp)
            same_class, stride = zp.T @ z, f.n_classes
            for k in range(f.n_classes):
                hessian[k::stride, k::stride] += same_class[k::stride]
            return hessian

        hessian = threads.total(partial_sum, threads.blocks(len(examples), _BLOCK))
        units = unit.repeat(f.n_classes)
        hessian += np.diag(f.l2 * units**2 + 1e-11)  # the last term outweighs all rounding
        return np.asarray(np.linalg.inv(hessian) * np.outer(units, units))


def _variances(p: Floats) -> Floats:
    """Return each example's tr(C_i), which is large where the model is unsure."""
    return np.asarray(np.maximum(1 - np.einsum("ik,ik->i", p, p), 1e-12))


def _sample(p: Floats, size: int) -> tuple[Ints, Floats]:
    """Sample examples in proportion to tr(C_i). Return them with weights that undo that bias."""
    n, share = len(p), _variances(p)
    if n <= size:
        return np.arange(n), np.full(n, 1 / n)
    share /= share.sum()
    # Systematic sampling: no random numbers, and less variance.
    drawn = np.searchsorted(np.cumsum(share), (np.arange(size) + 0.5) / size)
    examples, counts = np.unique(drawn, return_counts=True)
    return examples, counts / (size * n * share[examples])


def witness(data: Dataset, train_size: int) -> NDArray[np.bool_]:
    """Mark each weight whose feature keeps one sign, and is zero in its class but not in all.

    Moving that weight against the sign changes no example of the class, and lowers the class's
    score on some others. So it lowers the loss, from any point.
    """
    chosen = fair_sample(data.train_y, train_size)
    x, y = data.train_x[chosen], data.train_y[chosen]
    one_signed: NDArray[np.bool_] = (x.min(axis=0) < 0) != (x.max(axis=0) > 0)
    unseen = np.array([~x[y == label].any(axis=0) for label in range(data.n_classes)])
    return np.asarray(unseen & one_signed)
