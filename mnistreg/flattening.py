"""This module finds the inputs' strongest directions, and the matrix P that flattens them.

Let C be the mean of [x, 1][x, 1]' over the training set, with eigenvalues l_1 >= l_2 >= ... and
eigenvectors u_j. For k directions, P = I - sum over j <= k of (1 - l_(k+1) / l_j) u_j u_j'. This is
the preconditioner of EigenPro (Ma and Belkin 2017). Neither C nor P is formed.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from mnistreg.arrays import Floats
from mnistreg.data import Dataset
from mnistreg.kernels import threads
from mnistreg.kernels.prepared import prepared
from mnistreg.objective import Objective
from mnistreg.settings import Problem

_ZERO = 1e-10  # of the largest eigenvalue; a direction with less is one that no input takes


class Flattening(NamedTuple):
    values: Floats  # the k + 1 largest eigenvalues of C
    vectors: Floats  # the first k eigenvectors, as rows

    def times(self, g: Floats, power: float = 1.0) -> Floats:
        """Multiply an array of theta's shape by a power of P."""
        cuts = 1 - (self.values[-1] / self.values[:-1]) ** power
        return np.asarray(g - self.vectors.T @ (cuts[:, None] * (self.vectors @ g)))


def flattening(data: Dataset, problem: Problem, directions: int) -> Flattening:
    """Return P. If the inputs span fewer directions, it flattens all but the weakest of them."""
    key = replace(problem.problem(data), l2=0.0, test_size=None)
    f = Objective(data, key)
    _ = f.sweeper  # `make` must not be the first to ask for it; see `prepared`

    def make() -> Flattening:
        with threads.one_blas_thread():
            values, vectors = _largest_eigenpairs(f, directions + 1)
        values = values[values > _ZERO * values[0]]
        return Flattening(values, vectors.T[: len(values) - 1].copy())

    return prepared(data, f"{directions} directions", key, make)


def _largest_eigenpairs(f: Objective, count: int) -> tuple[Floats, Floats]:
    """Return eigenvalues of C from the largest, and their eigenvectors as columns."""
    size = f.shape[0]
    hessian = f.hessian(np.full((f.n, f.n_classes), 1 / f.n_classes))

    def product(vector: Floats) -> Floats:
        """Multiply by C: at zero, the Hessian is C / n_classes for weights that sum to zero."""
        theta = np.zeros(f.shape)
        theta[:, :2] = np.outer(vector, [1, -1])
        return f.n_classes * hessian(theta)[:, 0]

    if size <= 20 + 2 * count:  # Lanczos would take as many products
        values, vectors = np.linalg.eigh(np.array([product(unit) for unit in np.eye(size)]))
    else:
        matrix = LinearOperator((size, size), matvec=product, dtype=np.float64)
        first = np.random.default_rng(0).standard_normal(size)
        values, vectors = eigsh(matrix, count, v0=first, tol=1e-10, ncv=2 * count + 10)
    largest = np.argsort(-values)[:count]
    return values[largest], vectors[:, largest]
