"""Exact test accuracy for many iterates at once. `kernels.counting` explains the method."""

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers, Singles
from mnistreg.data import Dataset
from mnistreg.kernels import counting, tiny
from mnistreg.kernels.columns import class_lanes
from mnistreg.kernels.counting import BLOCK, Examples, Room
from mnistreg.kernels.prepared import prepared
from mnistreg.kernels.rows import aligned, compress
from mnistreg.kernels.stretches import PARTS, STEPS, Boxes, enclose, tabulate
from mnistreg.settings import Problem

_LARGE = 2**19  # parameters beyond which the float32 tables take too much memory
_PIECE = 1000  # images, at least, after which a search for errors looks whether it has enough


class Scorer:
    """Counts the right answers on a fixed set of examples."""

    def __init__(self, x: Numbers, y: Ints, n_classes: int, pixel_scale: float) -> None:
        by_label = np.argsort(y, kind="stable")  # neighbours then share a table and their rivals
        x = x[by_label]
        exact, gain, lanes = compress(x, y[by_label]), 1 / pixel_scale, class_lanes(n_classes)
        self.size = len(y)

        # The float32 copy has each column within [-1, 1], and the weights make up for it. So no
        # range of values overflows, and a large column does not blunt the error bound of the rest.
        reach = np.maximum(x.max(axis=0).astype(float), -x.min(axis=0).astype(float))
        values = (exact.values / reach[exact.columns]).astype(np.float32)
        self._rounded = self._signed = exact._replace(values=values)
        self._gains = np.append(reach * gain, 1.0)
        if values.min(initial=0) < 0:
            # A negative pixel reads a row of a box whose bounds are swapped.
            columns = np.where(values < 0, exact.columns + len(reach), exact.columns)
            self._signed = self._rounded._replace(columns=columns)
        self._exact = Examples(exact, gain, n_classes, lanes)

        # A float32 sum of m products is off by at most about m * 2**-24 * sum |x_j w_j|, in any
        # order (Higham's gamma_m), and that sum is at most |x| |w|. Rounding x and w and adding
        # the bias make it m + 4, and a margin has two such sums. The last factor covers
        # second-order terms up to m = 10**6.
        terms = np.diff(exact.starts)
        totals = np.append(0, np.cumsum(np.square(values, dtype=float)))
        lengths = np.sqrt(np.diff(totals[exact.starts]) + 1)
        self._error = np.where(terms < 10**6, 2 * (terms + 4) * 2.0**-24 * lengths * 1.1, np.inf)

    def accuracy(self, theta: Floats) -> float:
        """Of one iterate, by the definition."""
        return counting.tally_exactly(self._exact, theta, np.empty(theta.shape[1])) / self.size

    def count(self, history: Floats, norm: float, needed: int = 0) -> Ints:
        """The right answers of each of up to `STRETCH` iterates, none longer than `norm`.

        Counts below `needed` may come out too low: once enough errors are found, the search ends.
        """
        steps, n_rows, width = history.shape
        if not steps or n_rows * width > _LARGE:
            return np.array([round(self.accuracy(theta) * self.size) for theta in history], int)
        unit = max(norm, 1e-150)  # a norm underflows below this; its weights are then rechecked
        gains = self._gains / self._gains.max() / unit
        boxes, slack = self._enclose(history, gains)
        wanted = np.zeros((self.size, self._exact.n_classes), np.uint16)
        bounds, leads, lanes = _singles(2 * width), _singles(self.size), self._exact.lanes * 2
        always = counting.screen(self._signed, boxes.whole, slack, bounds, wanted, leads, lanes)
        labels = self._signed.labels
        unsettled = np.flatnonzero(wanted[np.arange(self.size), labels])
        size = max(_PIECE, self.size - needed)
        if needed:  # the likeliest errors first
            unsettled = unsettled[np.argsort(leads[unsettled])]

        counts = np.full((PARTS, STEPS), always)
        weights, strip = _singles(width, n_rows, STEPS), _singles(STEPS, width)
        room = Room(_singles(BLOCK, STEPS), np.empty(BLOCK, int), np.empty(BLOCK, int))
        for first in range(0, len(unsettled), size):
            possible = counts.max(axis=1) + len(unsettled) - first
            parts = np.flatnonzero(possible[: -(-steps // STEPS)] >= needed).tolist()
            if not parts:
                break
            chosen = np.sort(unsettled[first : first + size])
            throughout = np.zeros(PARTS, int)
            counting.screen_parts(
                self._signed, chosen, boxes.parts, slack, wanted, room, throughout
            )
            counts += throughout[:, None]
            is_open = wanted[chosen, labels[chosen]] & 1 << np.arange(PARTS)[:, None] > 0
            for part in parts:
                iterates = history[part * STEPS : (part + 1) * STEPS]
                tabulate(iterates, gains, weights, strip)  # only now, to be in the cache
                images = self._exact, self._rounded, chosen[is_open[part]], slack, wanted
                counting.tally(
                    *images, part, weights, iterates, room, np.empty(width), counts[part]
                )
        return counts.ravel()[:steps]

    def _enclose(self, history: Floats, gains: Floats) -> tuple[Boxes, Singles]:
        """The boxes, and each image's worst-case rounding error of a margin."""
        _, n_rows, width = history.shape
        boxes = Boxes(_singles(n_rows, 2 * width), _singles(width, n_rows, 2 * PARTS))
        enclose(history, gains, boxes, _singles(n_rows, 2 * PARTS, width))
        # 1e-17 is the weight whose rounding error covers those that were flushed to zero.
        largest = np.abs(boxes.whole, dtype=float).reshape(n_rows, 2, width).max(axis=1) + 1e-17
        slack = self._error * np.linalg.norm(largest, axis=0).max()
        if self._signed is not self._rounded:
            boxes = Boxes(*map(_both_signs, boxes))
        return boxes, slack.astype(np.float32)


def _singles(*shape: int) -> Singles:
    return aligned(shape, np.float32, zeroed=False)


def _both_signs(box: Singles) -> Singles:
    """The features' rows, then the same with least and greatest swapped, then the bias's."""
    features, bias = box[..., :-1, :], box[..., -1:, :]
    swapped = np.roll(features, box.shape[-1] // 2, axis=-1)
    return np.concatenate([features, swapped, bias], axis=-2)


class TinyScorer:
    """A `Scorer` that goes by the definition, in NumPy."""

    def __init__(self, x: Numbers, y: Ints, n_classes: int, pixel_scale: float) -> None:
        self._inputs, self._labels = tiny.with_ones(x.astype(float) / pixel_scale), y
        self._n_classes, self.size = n_classes, len(y)

    def accuracy(self, theta: Floats) -> float:
        return int(self.count(theta[None], 0.0)[0]) / self.size

    def count(self, history: Floats, norm: float, needed: int = 0) -> Ints:
        scores = np.einsum("tjk,ji->tki", history[:, :, : self._n_classes], self._inputs)
        return np.asarray(np.sum(scores.argmax(axis=1) == self._labels, axis=1))


AnyScorer = Scorer | TinyScorer


def scorer_for(data: Dataset, problem: Problem) -> AnyScorer:
    """The scorer of a problem's test set."""
    size, scale = problem.n_test(data), problem.scale(data)
    kind = TinyScorer if tiny.is_tiny(data, size) else Scorer

    def make() -> AnyScorer:
        chosen = problem.test_rows(data)
        return kind(data.test_x[chosen], data.test_y[chosen], data.n_classes, scale)

    return prepared(data, kind.__name__, (size, scale), make)
