"""Holds out examples in proportion to their classes."""

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.dataset import Doubt

_FEW_COPIES = 0.2  # of the held-out examples
_FEW_CONFLICTS = 0.02  # of the different training examples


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


def repeats(source: str, xs: list[Numbers], ys: list[Ints]) -> list[Doubt]:
    """Held-out examples that are copies of training examples are no test."""
    train, held = (
        [(hash(row.tobytes()), label) for row, label in zip(x, y.tolist(), strict=True)]
        for x, y in zip(xs, ys, strict=True)
    )
    known = set(train)
    copies = sum(example in known for example in held)
    # Where equal rows often differ in class, they are equal by chance, as answers to a survey are.
    by_chance = len(known) - len({row for row, _ in known}) > max(1, _FEW_CONFLICTS * len(known))
    if copies <= max(2, _FEW_COPIES * len(held)) or by_chance:
        return []
    message = (
        f"{source} repeats its rows: {copies:,} of the {len(held):,} that were held out are copies "
        "of training rows. Remove the repeats, or set test under [data] to other examples."
    )
    return [Doubt("repeats", (), "test", message, ((copies, len(held)),))]
