"""Missing values: what fills them, and what it does to the classes to drop their rows."""

from collections import Counter

import numpy as np

from mnistreg.arrays import Floats, Numbers
from mnistreg.data.dataset import Doubt
from mnistreg.data.parts import listing, quoted
from mnistreg.data.pixels import narrowest

_SHIFT = 0.05  # in a class's share of the rows


def means(rows: Numbers) -> Floats:
    """Of each column's known values. A column with none gets 0, and so no weight."""
    known = ~np.isnan(rows)
    found = rows.sum(axis=0, dtype=np.float64, where=known) / known.sum(axis=0).clip(1)
    # Rounding in a long sum must not give a constant column a second value.
    return np.asarray(np.fmin(np.fmax(found, np.fmin.reduce(rows)), np.fmax.reduce(rows)))


def filled(rows: Numbers, fills: Floats) -> Numbers:
    gaps = np.isnan(rows)
    return narrowest(np.where(gaps, fills, rows)) if gaps.any() else rows


def imbalance(source: str, before: Counter[str], after: Counter[str]) -> list[Doubt]:
    """Gaps are seldom spread evenly: the ill have more tests done than the healthy."""
    rows, left = before.total(), after.total()

    def has_shifted(name: str) -> bool:
        fair = left * before[name] / rows
        return not after[name] or abs(after[name] - fair) > max(1, min(_SHIFT * left, fair / 2))

    if not any(map(has_shifted, before)):
        return []
    names = sorted(before, key=lambda name: (after[name] / before[name], name))
    counts = tuple((before[name] - after[name], before[name]) for name in names)
    losses = (
        f"{quoted(name)} lost {lost:,} of its {had:,} rows"
        for name, (lost, had) in zip(names, counts, strict=True)
    )
    message = (
        f"{source}: leaving out the rows with a gap changed the balance of the classes: "
        f'{listing(losses, 62)}. Set missing = "fill" under [data] to keep them.'
    )
    return [Doubt("imbalance", tuple(names), message, counts)]
