"""Exact test accuracy for many iterates at once. `kernels.counting` explains the method."""

from functools import partial

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers, Singles
from mnistreg.data import Dataset
from mnistreg.kernels import counting, tiny
from mnistreg.kernels.columns import class_lanes
from mnistreg.kernels.counting import Images, Piece
from mnistreg.kernels.prepared import prepared
from mnistreg.kernels.rows import aligned, compress
from mnistreg.kernels.stretches import PARTS, STEPS, Float32Stretch, tabulate
from mnistreg.settings import Problem

_LARGE = 2**19  # parameters beyond which the float32 tables take too much memory
_PIECE = 10_000  # pairs of image and class for each call, whose scores stay in the cache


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
        rounded = signed = exact._replace(values=values)
        self._gains = np.append(reach * gain, 1.0)
        if values.min(initial=0) < 0:
            columns = np.where(values < 0, exact.columns + len(reach), exact.columns)
            signed = rounded._replace(columns=columns)
        self._images = Images(exact, rounded, signed, gain, n_classes, lanes, lanes * 2)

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
        return counting.tally_exactly(self._images, theta, aligned(theta.shape[1:])) / self.size

    def count(self, history: Floats, norm: float, needed: int = 0) -> Ints:
        """The right answers of each of up to `STRETCH` iterates, none longer than `norm`.

        Counts below `needed` may come out too low: once enough errors are found, the search ends.
        """
        steps, n_rows, width = history.shape
        if not steps or n_rows * width > _LARGE:
            return np.array([round(self.accuracy(theta) * self.size) for theta in history], int)
        tables, slack = self._tabulate(history, norm)
        images, n_classes = self._images, self._images.n_classes
        wanted, leads = np.zeros((self.size, n_classes), bool), np.empty(self.size, np.float32)
        bounds = aligned((2 * width,), np.float32)
        always = counting.screen(images, tables.box, slack, bounds, wanted, leads)
        unsettled = np.flatnonzero(wanted[np.arange(self.size), images.exact.labels])
        if needed:  # the likeliest errors first
            unsettled = unsettled[np.argsort(leads[unsettled])]

        size = max(1, _PIECE // n_classes)
        scores = aligned((size, n_classes, 2 * PARTS), np.float32, zeroed=False)
        rival, exact_scores = aligned((2 * PARTS,), np.float32), aligned((width,))
        counts = np.full((PARTS, STEPS), always)
        for first in range(0, len(unsettled), size):
            possible = counts.max(axis=1) + len(unsettled) - first
            parts = np.flatnonzero(possible[: len(tables.weights)] >= needed)
            if not len(parts):
                break
            chosen = np.sort(unsettled[first : first + size])
            wanted_in = np.zeros((PARTS, len(chosen), n_classes), bool)
            piece = Piece(chosen, wanted[chosen], wanted_in, scores, rival)
            counting.screen_parts(images, piece, tables.part_boxes, slack, counts)
            counting.tally(
                images, piece, parts, tables.weights, slack, history, exact_scores, counts
            )
        return counts.ravel()[:steps]

    def _tabulate(self, history: Floats, norm: float) -> tuple[Float32Stretch, Singles]:
        """The stretch in float32, and each image's worst-case rounding error of a margin."""
        steps, n_rows, width = history.shape

        def singles(*shape: int) -> Singles:
            return aligned(shape, np.float32, zeroed=False)

        tables = Float32Stretch(
            box=singles(n_rows, 2 * width),
            part_boxes=singles(width, n_rows, 2 * PARTS),
            weights=singles(-(-steps // STEPS), width, n_rows, STEPS),
        )
        unit = max(norm, 1e-150)  # a norm underflows below this; its weights are then rechecked
        gains = self._gains / self._gains.max() / unit
        tabulate(history, gains, tables, singles(n_rows, 2 * PARTS, width), singles(STEPS, width))
        # 1e-17 is the weight whose rounding error covers those that `tabulate` flushed to zero.
        largest = np.abs(tables.box, dtype=float).reshape(n_rows, 2, width).max(axis=1) + 1e-17
        slack = self._error * np.linalg.norm(largest, axis=0).max()
        if self._images.signed is not self._images.rounded:
            tables = Float32Stretch(
                _both_signs(tables.box), _both_signs(tables.part_boxes), tables.weights
            )
        return tables, slack.astype(np.float32)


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
    is_tiny = size <= tiny.most_examples(data.n_features, data.n_classes)
    kind: type[AnyScorer] = TinyScorer if is_tiny else Scorer
    make = partial(kind, data.test_x[:size], data.test_y[:size], data.n_classes, scale)
    return prepared(data, "scorer", (size, scale, kind), make)
