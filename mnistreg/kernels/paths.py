"""This module chooses, for each kind of work, between BLAS and the kernels that skip zeros.

The choice rests on the data's density and shape, and on the batch size. Nothing is timed, so no
result depends on the machine's load. Full passes have no choice: `panels` beats BLAS on dense data.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data import Dataset
from mnistreg.kernels import threads
from mnistreg.kernels.prepared import prepared

TINY = 2**15  # multiplications in the scores of all examples, which are not worth compiling for
SAMPLE = 256  # examples that show the density
_SMALL_PRODUCT = 10**6  # multiplications


class Paths(NamedTuple):
    """Paths says, for some data, which work goes through BLAS, NumPy or several threads."""

    n_features: int
    n_classes: int
    density: float  # the share of the values that are not zero

    @property
    def most_tiny(self) -> int:
        """Return the most examples that count as tiny. A softmax costs as much as 8 features."""
        return TINY // ((self.n_features + 8) * self.n_classes)

    def is_tiny(self, n_examples: int) -> bool:
        return n_examples <= self.most_tiny

    @property
    def block(self) -> int:
        """Return the fewest examples of a batch that are worth handing to a thread."""
        terms = self.density * self.n_features * self.n_classes
        return int(min(max(2**21 / (terms + 1), 250), 1024))

    @property
    def least_threaded(self) -> int:
        """Return the size from which a batch is shared between threads."""
        return 2 * self.block

    def dense_batches(self, batch_size: int) -> bool:
        """Return whether a batch goes through BLAS, and not row by row."""
        # Beyond 16 classes, going row by row reads each row several times.
        least_density, least_size = (0.3, 4) if self.n_classes > 16 else (0.7, 8)
        return self.n_features >= 64 and self.density > least_density and batch_size >= least_size

    def at_once(self, batch_size: int, n_runs: int) -> int:
        """Return how many examples of a batch share one product, or 0 if they go row by row."""
        if not self.dense_batches(batch_size):
            return 0
        small = _SMALL_PRODUCT // ((self.n_features + 1) * self.n_classes * n_runs)
        return small if small >= 24 and _favours_small_products() else batch_size

    def dense_scoring(self, batch_size: float) -> bool:
        """Return whether to score all examples at every step, rather than bound their scores.

        Bounds settle less as the steps grow with the batch, and as more classes are rivals.
        """
        share_in_products = self.n_features / (self.n_features + 64)
        gain = self.density**3 * share_in_products * self.n_classes * batch_size
        return self.density > 0.3 and gain > 150

    def dense_rows(self, batch_size: int) -> bool:
        """Return whether batches read the examples where they are, with no sparse copy."""
        return self.density > 0.8 or self.dense_batches(batch_size)


def paths_for(data: Dataset) -> Paths:
    def make() -> Paths:
        some = evenly_spaced(data.train_x, SAMPLE)
        return Paths(data.n_features, data.n_classes, np.count_nonzero(some) / some.size)

    return prepared(data, "paths", None, make)


@cache
def _favours_small_products() -> bool:
    """With AVX-512, OpenBLAS takes small products without first copying their matrices."""
    kernels = {library.get("architecture") for library in threads.blas().info()}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})


def evenly_spaced(rows: Numbers, most: int) -> Numbers:
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)])
