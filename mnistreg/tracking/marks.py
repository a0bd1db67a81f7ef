"""The steps at which a run is looked at, where every step would cost too much."""

import numpy as np

from mnistreg.arrays import Ints


def even_marks(last: int, count: int) -> Ints:
    """At most `count` steps, from 0 to `last`."""
    return np.unique(np.linspace(0, last, count).round().astype(np.int64))


def even_and_logarithmic_marks(last: int, fewest: int) -> Ints:
    """Step 0, and at least so many more up to `last`. A shorter run has all of its steps."""
    if last <= fewest:
        return np.arange(last + 1)
    count, marks = fewest // 2, np.arange(0)
    while len(marks) <= fewest:  # the two kinds share some steps
        logarithmic = np.geomspace(1, last, count).round().astype(np.int64)
        marks = np.union1d(even_marks(last, count), logarithmic)
        count += 1
    return marks
