"""This module finds what would flatter the accuracy: leaking columns, sums and copied rows.

A row's twins are the other rows with the same features. In a table of categories, twins are
usually chance and no copies.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers

_FEWEST_ROWS = 10  # in fewer rows, a pattern could be chance
_SAMPLE = 200  # this many rows of each class are compared
_MISMATCHES = 0.02  # a copy of the labels may differ from them in this share of a class's rows
_ROUNDING = 0.002  # each term of a sum may be off by this many standard deviations
_UNLIKELY = 0.1  # a row's twins are no copies if chance would give it this share of them
_CONFLICTS = 0.2  # if this share of all twins differ in class, no row counts as a copy


def counters(x: Numbers) -> list[int]:
    """Return the columns that number the rows: in equal steps, or in any order with few gaps."""
    n, found = len(x), []
    if n < _FEWEST_ROWS:
        return []
    span = x.max(axis=0).astype(float) - x.min(axis=0)
    is_dense = (n - 1 <= span) & (span < 2 * n) & (n >= 3 * _FEWEST_ROWS)
    for i in np.flatnonzero(is_dense | _is_monotonic(x[:_FEWEST_ROWS])).tolist():
        column = x[:, i].astype(float)
        is_regular = not np.diff(column, 2).any() or (is_dense[i] and len(np.unique(column)) == n)
        if is_regular and (column == column.round()).all():
            found.append(i)
    return found


def sorted_with_the_classes(x: Numbers, y: Ints) -> list[int]:
    """Return the counters and monotonic columns along which the classes come one by one."""
    n_classes = len(np.unique(y))
    if len(y) < _FEWEST_ROWS * n_classes:
        return []
    likely = np.flatnonzero(_is_monotonic(x[:_FEWEST_ROWS]))
    columns = sorted({*likely[_is_monotonic(x[:, likely])].tolist(), *counters(x)})
    return [i for i in columns if np.count_nonzero(np.diff(y[x[:, i].argsort()])) < n_classes]


def label_copies(x: Numbers, y: Ints) -> list[int]:
    """Return the columns that have one value in each class, if they tell all classes apart."""
    classes = [np.flatnonzero(y == label) for label in np.unique(y)]
    evidence = sum((len(rows) - 1) * np.log2(len(y) / len(rows)) for rows in classes)  # in bits
    if evidence < np.log2(100 * x.shape[1]):  # one of so many columns could fit by chance
        return []
    columns, typical = np.arange(x.shape[1]), np.empty((len(classes), x.shape[1]))
    for label, rows in enumerate(classes):
        block = x[np.ix_(rows[:: -(-len(rows) // _SAMPLE)], columns)]
        typical[label, columns] = median = np.sort(block, axis=0)[len(block) // 2]
        mismatches = np.mean((block != median) & ~np.isnan(block), axis=0)
        columns = columns[(mismatches <= _MISMATCHES) & ~np.isnan(median)]
    values = {i: len(set(typical[:, i])) for i in columns.tolist()}
    if len({tuple(row) for row in typical[:, columns]}) < len(classes):
        return []
    return [i for i in values if values[i] == len(classes)] or [i for i in values if values[i] > 1]


def rows_of_sums(x: Numbers) -> list[int]:
    """Return the rows that sum all other rows or, among the last three, all rows above them."""
    n = len(x)
    if n < _FEWEST_ROWS or not x.size:
        return []
    x = np.nan_to_num(x[:, :: -(-x.shape[1] // 50)], posinf=0)  # fifty columns are enough
    greatest = int(np.bincount(x.argmax(axis=0)).argmax())  # sorting may have moved the sums
    found = [row for row in range(n - 3, n) if _is_sum(x[row], x[:row])]
    return found or [row for row in {0, greatest} if _is_sum(x[row], np.delete(x, row, axis=0))]


def _is_sum(row: Numbers, others: Numbers) -> bool:
    """Tell whether `row` is the sum of `others` in at least half of its non-zero columns.

    That takes two such columns, or one whose sum exceeds all the values that it adds up.
    """
    is_evidence = (row != 0) & (np.count_nonzero(others, axis=0) >= _FEWEST_ROWS / 2)
    with np.errstate(over="ignore"):
        slack = np.nan_to_num(_ROUNDING * others.std(axis=0, dtype=float), posinf=0)
    adds_up = is_evidence & (
        abs(row - others.sum(axis=0, dtype=float)) <= slack * len(others) ** 0.5
    )
    is_above_all = adds_up & (row > others.max(axis=0))
    return bool(2 * adds_up.sum() >= is_evidence.sum() and adds_up.sum() + is_above_all.sum() >= 2)


def _is_monotonic(x: Numbers) -> Numbers:
    return np.asarray((x[1:] > x[:-1]).all(axis=0) | (x[1:] < x[:-1]).all(axis=0))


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
