"""Holds out examples in proportion to their classes."""

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.dataset import Dataset, Doubt

_FEW_COPIES = 0.1  # of the held-out examples


def stratified_split(labels: Numbers, count: int, seed: int = 0) -> tuple[Ints, Ints]:
    """The sorted indices of the examples to keep, and of the `count` to hold out.

    Each class keeps at least one example, even if fewer than `count` are then held out.
    """
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    grouped = shuffled[np.argsort(classes[shuffled], kind="stable")]
    size = np.repeat(sizes, sizes)
    rank = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Each class is spread evenly over (0, 1), so any first stretch holds a fair share of it.
    turn = np.empty(len(labels))
    turn[grouped] = np.where(rank < size - 1, (rank + 0.5) / size, np.inf)
    order = shuffled[np.argsort(turn[shuffled], kind="stable")]
    count = max(0, min(count, len(labels) - len(sizes)))
    return np.sort(order[count:]), np.sort(order[:count])


def repeats(source: str, data: Dataset) -> list[Doubt]:
    """Held-out examples that are copies of training examples are no test."""
    known = {hash(row.tobytes()) for row in data.train_x}
    copies, held = sum(hash(row.tobytes()) in known for row in data.test_x), len(data.test_x)
    if copies <= max(1, _FEW_COPIES * held) or not _allows(data, 2 * len(known)):
        return []
    message = (
        f"{source} repeats its rows: {copies:,} of the {held:,} that were held out for testing are "
        "copies of training rows. Remove the repeats, or set test under [data] to other examples."
    )
    return [Doubt("repeats", (), "test", message, ((copies, held),))]


def _allows(data: Dataset, rows: int) -> bool:
    """Whether the columns' values combine to more different rows. If not, repeats are natural."""
    features = data.origin.features
    widths = [len(feature.names) for feature in features] if features else [1] * data.n_features
    combinations = 1
    for column in np.split(data.train_x, np.cumsum(widths)[:-1], axis=1):
        combinations *= len(np.unique(column, axis=0))
        if combinations > rows:
            return True
    return False
