"""This module inverts the Hessian roughly and cheaply, for conjugate gradients to correct.

The Hessian is mean_i (x_i x_i') (x) C_i + l2, with C_i = diag(p_i) - p_i p_i'. If each C_i were a
multiple of their mean C, it would be A (x) C + l2, where A is the inputs' second moment weighted by
tr(C_i), and (x) is the Kronecker product. That is inverted in the eigenvectors of A and C.

It errs most along A's leading eigenvectors, which tell the classes apart. There the Hessian itself
is formed, from a sample of the examples, and inverted.
"""

from collections.abc import Callable

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import threads
from mnistreg.objective import Objective

_SAMPLE = 8000  # examples that estimate A. Half as many estimate the Hessian
_WIDE = 1500  # beyond so many features, A is kept to its leading eigenvectors
_FORMED = 640  # rows of the part of the Hessian that is formed
_BLOCK = 1000  # examples that a thread takes at a time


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
