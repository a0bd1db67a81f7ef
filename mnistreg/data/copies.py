"""This module tells copied rows from rows that are equal by chance, as rows of categories are.

A row's twins are the other rows with the same features.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers

_UNLIKELY = 0.1  # a row's twins are no copies if chance would give it this share of them
_CONFLICTS = 0.2  # if this share of all twins differ in class, no row counts as a copy


def originals(xs: Sequence[Numbers], ys: Sequence[Ints]) -> Ints:
    """Return for each row the index of the first row that it copies, or else its own index."""
    firsts, labels = _first_equal(chain(*xs)), np.concatenate(ys)
    itself = np.arange(len(firsts))
    is_twin = firsts != itself
    if not is_twin.any() or np.mean((labels != labels[firsts])[is_twin]) >= _CONFLICTS:
        return itself
    x, twins = np.concatenate(xs), _twins(firsts)
    enough = np.where(twins, np.minimum(1, _UNLIKELY * twins), np.inf)
    is_chance = (_twins_by_halves(x, twins) >= enough) | _agree_by_columns(x, enough)
    return np.where(is_chance, itself, firsts)


def _first_equal(rows: Iterable[Numbers]) -> Ints:
    firsts: dict[int, int] = {}
    keys = (hash((row + 0 if row.dtype.kind == "f" else row).tobytes()) for row in rows)  # -0 is 0
    return np.array([firsts.setdefault(key, i) for i, key in enumerate(keys)])


def _twins(firsts: Ints) -> Ints:
    """Count each row's twins, given the index of the first row that equals each."""
    return np.bincount(firsts)[firsts] - 1


def _twins_by_halves(x: Numbers, twins: Ints) -> Floats:
    """Estimate how many twins chance gives each row, from the rows that share half of it."""
    halves = np.array_split(np.flatnonzero(x.min(axis=0) != x.max(axis=0)), 2)
    left, right = (_twins(_first_equal(x.take(half, axis=1))) - twins for half in halves)
    return np.asarray(left * right / len(x))


def _agree_by_columns(x: Numbers, enough: Floats) -> Numbers:
    """Tell whether each row would have `enough` twins if the columns were independent."""
    expected = np.full(len(x), float(len(x)))
    for column in x.T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        expected *= counts[value] / len(x)
        if (expected < enough).all():
            break
    return np.asarray(expected >= enough)
