"""This module makes full passes in NumPy, for data so small that compiling would take longer."""

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.kernels.passes import CURVATURE, GRADIENT


class TinySweeper:
    """This stands in for a `Sweeper`. It uses `einsum`, which unlike BLAS starts no threads."""

    def __init__(self, x: Numbers, y: Ints, n_classes: int) -> None:
        self._inputs = np.vstack([x.T, np.ones(len(x))], dtype=float)  # an example in each column
        self._is_label = np.arange(n_classes)[:, None] == y

    def arrange(self, vectors: Floats) -> Floats:
        return vectors.T

    def blank(self) -> Floats:
        return np.zeros(self._is_label.shape)

    def restore(self, arranged: Floats) -> Floats:
        return arranged.T

    def losses(self, tables: Floats) -> Floats:
        return np.array([self._softmax(table)[1] for table in tables])

    def run(self, task: int, table: Floats, vectors: Floats | None = None) -> tuple[Floats, float]:
        vectors, loss = self.blank() if vectors is None else vectors, 0.0
        if task == GRADIENT:
            vectors[:], loss = self._softmax(table)
            vectors = vectors - self._is_label
        elif task == CURVATURE:
            scores = self._scores(table)
            vectors = vectors * (scores - (vectors * scores).sum(axis=0))
        return np.einsum("ji,ki->jk", self._inputs, vectors), loss

    def _scores(self, table: Floats) -> Floats:
        return np.asarray(np.einsum("jk,ji->ki", table[:, : len(self._is_label)], self._inputs))

    def _softmax(self, table: Floats) -> tuple[Floats, float]:
        scores = self._scores(table)
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        return odds / totals, np.log(totals).sum() - scores[self._is_label].sum()
