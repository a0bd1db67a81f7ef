"""This module finds the exact test accuracy of many iterates. `kernels.counting` says how."""

import math

import numpy as np
from numpy.typing import NDArray

from mnistreg.arrays import Floats, Ints, Numbers, Singles
from mnistreg.data import Dataset
from mnistreg.kernels import counting
from mnistreg.kernels.counting import BLOCK, PARTS, STEPS, BlockBuffers, Boxes, enclose, tabulate
from mnistreg.kernels.layout import aligned, compress, examples_for
from mnistreg.kernels.paths import paths_for
from mnistreg.kernels.prepared import prepared
from mnistreg.settings import Problem
from mnistreg.tracking.dense import DenseScorer, balanced_accuracy, margin_error, reach_of

_LARGE = 2**19  # parameters beyond which the float32 tables take too much memory
_PIECE = 1000  # the fewest images that are scored between two checks of `needed`


class Scorer:
    """A Scorer counts the right answers on a fixed set of examples."""

    def __init__(self, x: Numbers, y: Ints, n_classes: int, pixel_scale: float) -> None:
        by_label = np.argsort(y, kind="stable")  # neighbours then share a table and their rivals
        x = x[by_label]
        exact, gain = compress(x, y[by_label]), 1 / pixel_scale
        self.size, self.labels = len(y), y[by_label]

        reach = reach_of(x)
        values = (exact.values / reach[exact.columns]).astype(np.float32)
        self._rounded = self._signed = exact._replace(values=values)
        self._gains = np.append(reach * gain, 1.0)
        if values.min(initial=0) < 0:
            # A negative pixel reads a row of a box whose bounds are swapped.
            columns = np.where(values < 0, exact.columns + len(reach), exact.columns)
            self._signed = self._rounded._replace(columns=columns)
        self._exact = examples_for(exact, gain, n_classes)

        totals = np.append(0, np.cumsum(np.square(values, dtype=float)))
        self._error = margin_error(np.diff(exact.starts), np.diff(totals[exact.starts]))

    def is_right(self, thetas: Floats) -> NDArray[np.bool_]:
        """Return, as `[theta, example]`, which answers are right by the definition."""
        right = np.empty((len(thetas), self.size), bool)
        for theta, marks in zip(thetas, right, strict=True):
            counting.mark_exactly(self._exact, theta, np.empty(theta.shape[1]), marks)
        return right

    def count(self, history: Floats, norm: float, needed: int = 0) -> Ints:
        """Return the right answers of up to `STRETCH` iterates, whose norms are at most `norm`.

        A count below `needed` may come out too low, as scoring stops once there are enough errors.
        """
        steps, n_rows, width = history.shape
        if not steps or n_rows * width > _LARGE:
            return np.asarray(self.is_right(history).sum(axis=1))
        unit = max(norm, 1e-150)  # a norm underflows below this; its weights are then rechecked
        gains = self._gains / self._gains.max() / unit
        boxes, slack = self._enclose(history, gains)
        wanted = np.zeros((self.size, self._exact.n_classes), np.uint16)
        bounds, leads, lanes = _singles(2 * width), _singles(self.size), self._exact.lanes * 2
        signed, labels = self._signed, self._signed.labels
        always = counting.screen(signed, boxes.whole, slack, bounds, wanted, leads, lanes)
        undecided = np.flatnonzero(wanted[np.arange(self.size), labels])
        size = max(_PIECE, self.size - needed)
        if needed:  # the likeliest errors first
            undecided = undecided[np.argsort(leads[undecided])]

        counts = np.full((PARTS, STEPS), always)
        weights, strip = _singles(width, n_rows, STEPS), _singles(STEPS, width)
        scores = np.empty(width)
        work = BlockBuffers(_singles(BLOCK, STEPS), np.empty(BLOCK, int), np.empty(BLOCK, int))
        for first in range(0, len(undecided), size):
            possible = counts.max(axis=1) + len(undecided) - first
            parts = np.flatnonzero(possible[: -(-steps // STEPS)] >= needed).tolist()
            if not parts:
                break
            chosen = np.sort(undecided[first : first + size])
            throughout = np.zeros(PARTS, int)
            counting.screen_parts(signed, chosen, boxes.parts, slack, wanted, work, throughout)
            counts += throughout[:, None]
            is_undecided = wanted[chosen, labels[chosen]] & 1 << np.arange(PARTS)[:, None] > 0
            for part in parts:
                iterates = history[part * STEPS : (part + 1) * STEPS]
                tabulate(iterates, gains, weights, strip)  # only now, to be in the cache
                images = self._exact, self._rounded, chosen[is_undecided[part]], slack, wanted
                counting.tally(*images, part, weights, iterates, work, scores, counts[part])
        return counts.ravel()[:steps]

    def _enclose(self, history: Floats, gains: Floats) -> tuple[Boxes, Singles]:
        """Return the weights' bounds, and each image's worst-case rounding error of a margin."""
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
    """Return the features' rows, then the same with their bounds swapped, then the bias's."""
    features, bias = box[..., :-1, :], box[..., -1:, :]
    swapped = np.roll(features, box.shape[-1] // 2, axis=-1)
    return np.concatenate([features, swapped, bias], axis=-2)


AnyScorer = Scorer | DenseScorer


def scorer_for(data: Dataset, problem: Problem, batch_size: float = math.inf) -> AnyScorer:
    """Return the test set's scorer for the steps of that batch size, or else for lone iterates."""
    size, scale, paths = problem.n_test(data), problem.scale(data), paths_for(data)
    kind = DenseScorer if paths.is_tiny(size) or paths.dense_scoring(batch_size) else Scorer

    def make() -> AnyScorer:
        chosen = problem.test_rows(data)
        return kind(data.test_x[chosen], data.test_y[chosen], data.n_classes, scale)

    return prepared(data, kind.__name__, (size, scale), make)


def accuracies(data: Dataset, problem: Problem, theta: Floats) -> tuple[float, float]:
    """Return one iterate's test accuracy, and its balanced accuracy."""
    (right,) = (scorer := scorer_for(data, problem)).is_right(theta[None])
    return float(right.mean()), balanced_accuracy(right, scorer.labels)
