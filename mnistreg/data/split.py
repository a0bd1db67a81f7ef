"""This module chooses examples in proportion to their classes, whatever the order of the rows."""

import numpy as np

from mnistreg.arrays import Ints, Numbers

_SIGNIFICANCE = 0.01


def fair_sample(labels: Ints, count: int) -> slice | Ints:
    """Return the first `count` rows if their classes are in proportion, or else a seeded sample."""
    if count >= len(labels) or is_in_proportion(labels[:count], labels):
        return slice(count)
    return np.sort(mixed_order(labels)[-count:])


def is_in_proportion(part: Ints, whole: Ints) -> bool:
    """Test by Pearson's chi-squared whether `part` could be a random draw from `whole`."""
    from scipy.special import chdtrc

    sizes = np.bincount(whole)
    found = np.bincount(part, minlength=len(sizes))[sizes > 0]
    expected = sizes[sizes > 0] * len(part) / len(whole)
    without_replacement = (len(whole) - 1) / (len(whole) - len(part))
    statistic = np.sum((found - expected) ** 2 / expected) * without_replacement
    return len(found) == 1 or bool(chdtrc(len(found) - 1, statistic) >= _SIGNIFICANCE)


def mixed_order(labels: Numbers) -> Ints:
    """Return a seeded order in which any stretch has a fair share of each class.

    It ends with one example of each class.
    """
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(0).permutation(len(labels))
    grouped = shuffled[np.argsort(classes[shuffled], kind="stable")]
    size = np.repeat(sizes, sizes)
    rank = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    position = np.empty(len(labels))  # each class is spread evenly over (0, 1)
    position[grouped] = np.where(rank < size - 1, (rank + 0.5) / size, np.inf)
    return shuffled[np.argsort(position[shuffled], kind="stable")]


def holding_order(labels: Ints, originals: Ints, count: int) -> Ints:
    """Return a mixed order whose first `count` rows are to be held out.

    If that would separate a row from its copies, all copies are put next to their `originals`.
    """
    order = mixed_order(labels)
    if not np.isin(originals[order[:count]], originals[order[count:]]).any():
        return order
    firsts, group = np.unique(originals, return_inverse=True)
    positions = np.argsort(mixed_order(labels[firsts]))
    return np.argsort(positions[group], kind="stable")


def stratified_split(labels: Ints, originals: Ints, count: int) -> tuple[Ints, Ints]:
    """Return the rows to keep, and about `count` to hold out, with copies on one side.

    Each class keeps at least one example, even if fewer are then held out.
    """
    order = holding_order(labels, originals, count)
    last_of_each_class = dict(zip(labels[order].tolist(), originals[order].tolist(), strict=True))
    held = np.setdiff1d(originals[order[:count]], list(last_of_each_class.values()))
    is_held = np.isin(originals, held)
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)
