"""This module chooses checkpoints along a run, for what would cost too much at every step."""

import numpy as np

from mnistreg.arrays import Ints


def even_marks(last: int, count: int) -> Ints:
    """Return at most `count` evenly spaced steps, from 0 to `last`."""
    return np.unique(np.linspace(0, last, count).round().astype(np.int64))
