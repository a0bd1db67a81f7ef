"""This module finds the sharpest curvature of f, which limits the step size."""

import math

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh
from threadpoolctl import threadpool_limits

from mnistreg.arrays import Floats
from mnistreg.data import Dataset
from mnistreg.objective import Objective
from mnistreg.results import Optimum
from mnistreg.studies.results import Sharpness


def sharpness(data: Dataset, optimum: Optimum) -> Sharpness:
    f = Objective(data, optimum.problem)
    start, star = np.zeros(f.shape), f.pack(optimum.weights, optimum.bias)
    with threadpool_limits(1, "blas"):
        return Sharpness(_largest_eigenvalue(f, start), _largest_eigenvalue(f, star))


def _largest_eigenvalue(f: Objective, theta: Floats) -> float:
    _, _, p = f.evaluate(theta)
    hessian, size = f.hessian(p), math.prod(f.shape)

    def product(vector: Floats) -> Floats:
        return hessian(vector.reshape(f.shape)).ravel()

    matrix = LinearOperator((size, size), matvec=product, dtype=np.float64)
    first = np.random.default_rng(0).standard_normal(size)
    (largest,) = eigsh(matrix, 1, v0=first, tol=1e-4, return_eigenvectors=False)
    return float(largest)
