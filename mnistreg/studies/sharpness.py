"""This module finds the sharpest curvature of f, and follows runs across and along its valley."""

import math

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from mnistreg.arrays import Floats
from mnistreg.batching import even_marks
from mnistreg.data import Dataset
from mnistreg.flattening import flattening
from mnistreg.kernels import threads
from mnistreg.methods.descent import Descent
from mnistreg.methods.updates import has_overflowed
from mnistreg.objective import Objective
from mnistreg.results import Optimum
from mnistreg.settings import Settings
from mnistreg.studies.results import Sharpness, ValleyPath

_POINTS = 601  # of a path


def sharpness(data: Dataset, optimum: Optimum, directions: int = 0) -> Sharpness:
    """Measure the Hessian H, or P^(1/2) H P^(1/2) if so many `directions` are flattened.

    At the start, H is the inputs' second moment over the number of classes, plus the penalty.
    """
    f, flat = Objective(data, optimum.problem), flattening(data, optimum.problem, directions)
    _, _, p = f.evaluate(f.pack(optimum.weights, optimum.bias))
    hessian, size = f.hessian(p), math.prod(f.shape)

    def product(vector: Floats) -> Floats:
        return flat.times(hessian(flat.times(vector.reshape(f.shape), 0.5)), 0.5).ravel()

    matrix = LinearOperator((size, size), matvec=product, dtype=np.float64)
    first = np.random.default_rng(0).standard_normal(size)
    with threads.one_blas_thread():
        (value,), vectors = eigsh(matrix, 1, v0=first, tol=1e-4, ncv=min(size, 12))
    start = float(flat.values[-1]) / f.n_classes + f.l2
    direction = vectors.reshape(f.shape)[:, : f.n_classes].copy()
    mean = f.gain * f.x.mean(axis=0, dtype=float)
    return Sharpness(start, float(value), direction, float(np.sum(mean**2)) / f.n_classes / start)


def valley_path(
    data: Dataset, optimum: Optimum, sharpness: Sharpness, settings: Settings
) -> ValleyPath:
    """Project a run's error on the sharpest direction, and on the rest of its way from the start.

    The path ends early if the run overflows.
    """
    f = Objective(data, settings)
    star, across = f.pack(optimum.weights, optimum.bias)[:, : f.n_classes], sharpness.direction
    along = star - np.sum(star * across) * across
    along /= math.sqrt(np.sum(along**2)) or 1
    descent, points = Descent(f, settings), []
    for step in even_marks(descent.n_steps, _POINTS).tolist():
        error = descent.finish(step)[:, : f.n_classes] - star
        if has_overflowed(error):
            break
        distance = math.sqrt(np.sum(error**2))
        points.append((step, np.sum(error * along), np.sum(error * across), distance))
    return ValleyPath(*map(np.array, zip(*points, strict=True)))
