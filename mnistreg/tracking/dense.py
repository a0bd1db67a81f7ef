"""This module finds which examples some models get right, by matrix products.

Several models share one product in float32. Wherever an example's margin is within float32's
worst-case rounding error, it is scored again in float64. So no answer rests on float32's rounding.
"""

import numpy as np
from numpy.typing import NDArray

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.classifier import exact_scores
from mnistreg.kernels import threads

STACKED = 512  # classes of several models that share one product
_BLOCK = 512  # examples whose scores stay in the cache
_MARGINS = 2**21  # held at once
_WORTH_A_THREAD = 2**24  # multiplications


def reach_of(x: Numbers) -> Floats:
    """Return each column's greatest absolute value.

    A float32 copy is divided by it, and the weights make up for that. So no range of values
    overflows, and a large column does not blunt the error bound of the rest.
    """
    return np.asarray(np.maximum(x.max(axis=0).astype(float), -x.min(axis=0).astype(float)))


def margin_error(terms: Ints | int, squares: Floats) -> Floats:
    """Return the worst error of a margin in float32, for classes whose weights have length 1.

    An example has so many `terms`, and such a sum of `squares`. A sum of m products is off by at
    most about m * 2**-24 * sum |x_j w_j|, in any order (Higham's gamma_m), and that sum is at most
    |x| |w|. Rounding x and w and adding the bias make it m + 4, and a margin has two such sums.
    The last factor covers second-order terms up to m = 10**6.
    """
    return np.where(terms < 10**6, 2 * (terms + 4) * 2.0**-24 * np.sqrt(squares + 1) * 1.1, np.inf)


def balanced_accuracy(right: NDArray[np.bool_], labels: Ints) -> float:
    """Return the mean of the accuracies of those classes that have an example."""
    sizes = np.bincount(labels)
    return float(np.mean(np.bincount(labels, right)[sizes > 0] / sizes[sizes > 0]))


class DenseScorer:
    """This stands in for a `scoring.Scorer`."""

    def __init__(self, x: Numbers, y: Ints, n_classes: int, pixel_scale: float) -> None:
        self._x, self.labels, self._scale = x, y, pixel_scale
        self._n_classes, self.size = n_classes, len(y)
        reach = reach_of(x)
        self._rounded = np.ones((len(x), len(reach) + 1), np.float32)
        features = np.divide(x, np.where(reach, reach, 1), out=self._rounded[:, :-1])
        self._error = margin_error(len(reach), np.vecdot(features, features))
        self._gains = np.append(reach / pixel_scale, 1.0)
        self._gains /= self._gains.max()

    def count(self, history: Floats, norm: float = 0.0, needed: int = 0) -> Ints:
        """Return the right answers of each iterate. It needs no `norm`, and never stops early."""
        count = max(1, min(STACKED // self._n_classes, _MARGINS // self.size))
        counts = np.zeros(len(history), int)
        for first in range(0, len(history), count):
            counts[first:][:count] = self.is_right(history[first:][:count]).sum(axis=1)
        return counts

    @threads.one_blas_thread()
    def is_right(self, thetas: Floats) -> NDArray[np.bool_]:
        """Return, as `[theta, example]`, whether the example's class has the first top score."""
        thetas = thetas[:, :, : self._n_classes].transpose(0, 2, 1)
        weights = np.multiply(thetas, self._gains, order="C")
        # A length underflows below 1e-150. Such weights round to zero, and so are all rechecked.
        weights /= np.sqrt(np.vecdot(weights, weights).max(axis=1))[:, None, None] + 1e-150
        stack = weights.reshape(-1, weights.shape[2]).astype(np.float32)
        margins = np.empty((len(thetas), self.size), np.float32)

        def find_margins(share: slice) -> None:
            for first in range(share.start, share.stop, _BLOCK):
                rows = slice(first, min(first + _BLOCK, share.stop))
                labels = self.labels[rows]
                scores = (stack @ self._rounded[rows].T).reshape(len(thetas), -1, len(labels))
                places = slice(None), labels, np.arange(len(labels))
                own, scores[places] = scores[places], -np.inf
                margins[:, rows] = own - scores.max(axis=1)

        least = max(_BLOCK, _WORTH_A_THREAD // stack.size)
        threads.spread(find_margins, threads.blocks(self.size, least))
        is_right, is_sure = margins > 0, np.abs(margins) > self._error
        for which in np.flatnonzero(~is_sure.all(axis=1)):
            theta, doubtful = thetas[which], np.flatnonzero(~is_sure[which])
            x = self._x[doubtful].astype(float) / self._scale
            best = exact_scores(x, theta[:, :-1], theta[:, -1]).argmax(axis=1)
            is_right[which, doubtful] = best == self.labels[doubtful]
        return is_right
