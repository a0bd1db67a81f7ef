"""Round values to mark on an axis, and their labels. Lengths are in inches."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from ...wording import formats
from ..frames import LETTER, TEXT_LINE
from ..scales import share
from ..shapes import Range, Scale

if TYPE_CHECKING:
    from mnistreg.arrays import Floats

_FIRST_PERCENTS = 90, 80, 85, 50, 95, 100, 70, 10, 98
_LEADS = (1, 1.5, 2, 3, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3)  # of the ticks within a power of ten
_EVEN_ACROSS, _EVEN_UP = 0.34, 0.22  # the least mean distance between ticks
_GAP = 0.1  # between labels side by side


def across(
    scale: Scale, ends: Range, length: float, wanted: Sequence[float], are_whole: bool
) -> list[float]:
    """Along an axis of x: those `wanted` if they have room, or else as many round ones as have."""

    def fit(ticks: list[float], gap: float, on_average: float) -> bool:
        widths = LETTER * np.array([len(text) for text in labels(scale, ticks)])
        needed = (widths[1:] + widths[:-1]) / 2 + gap
        return _are_apart(_gaps(scale, ticks, ends, length), needed, on_average)

    if wanted and fit(list(wanted), gap=0, on_average=0):
        return list(wanted)
    found = next(ticks for ticks in _candidates(scale, ends) if fit(ticks, _GAP, _EVEN_ACROSS))
    return [tick for tick in found if tick == round(tick) or not are_whole]  # there is no step 0.5


def up(scale: Scale, ends: Range, length: float, wanted: float | None = None) -> list[float]:
    """Along an axis of y. On one of accuracy, a tick is near `wanted`."""
    if scale == "accuracy":
        return _accuracies(ends, length, wanted)

    def fit(ticks: list[float]) -> bool:
        return _are_apart(_gaps(scale, ticks, ends, length), TEXT_LINE, _EVEN_UP)

    return next(filter(fit, _candidates(scale, ends)))


def labels(scale: Scale, ticks: Sequence[float]) -> list[str]:
    """All in one notation."""
    if scale in ("accuracy", "percent"):
        percents = np.round(100 * np.array(ticks), 6) + 0.0
        places = next(n for n in range(7) if (percents == percents.round(n)).all())
        return [f"{percent:.{places}f}%" for percent in percents]
    if any(tick and not 1e-3 <= abs(tick) < 1e5 for tick in ticks):
        short = [f"{tick:g}" if tick in (0, 1) else formats.power_of_ten(tick) for tick in ticks]
        if len(set(short)) == len(short):
            return short
    return [formats.exact(float(f"{tick:.10g}")) for tick in ticks]


def _gaps(scale: Scale, ticks: list[float], ends: Range, length: float) -> Floats:
    return length * np.diff(share(scale, np.array(ticks), ends))


def _are_apart(gaps: Floats, each: Floats | float, on_average: float) -> bool:
    return not len(gaps) or bool((gaps >= each).all() and gaps.mean() >= on_average)


def _candidates(scale: Scale, ends: Range) -> Iterator[list[float]]:
    """From many ticks to few."""
    low, high = ends[0], min(ends[1], 1 + 1e-9) if scale == "percent" else ends[1]
    if scale == "log" and high >= 4 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for leads in _LEADS:
            ticks = [float(f"{lead}e{power}") for power in powers for lead in leads]
            yield [tick for tick in ticks if low <= tick <= high]
        for stride in count(1):
            ticks = [float(f"1e{power}") for power in powers if power % stride == 0]
            yield [tick for tick in ticks if low <= tick <= high]
    for power in count(math.floor(math.log10(high - low)) - 1):
        for step in (float(f"{lead}e{power}") for lead in (1, 2, 5)):
            multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
            yield [float(f"{step * multiple:.12g}") for multiple in multiples]


def _accuracies(ends: Range, length: float, wanted: float | None) -> list[float]:
    """The most useful percentages first, and then others into the gaps that remain."""
    near = [] if wanted is None else [round(100 * wanted), math.floor(100 * wanted)]
    others = [*range(0, 100, 10), *range(5, 100, 10), *range(99, 0, -1)]
    ticks = list[float]()
    for percents, room in (([*near, *_FIRST_PERCENTS], 0.9 * TEXT_LINE), (others, _EVEN_UP)):
        for percent in percents:
            *taken, here = length * share("accuracy", np.array([*ticks, percent / 100]), ends)
            if 0 <= here <= length and all(abs(here - other) >= room for other in taken):
                ticks.append(percent / 100)
    return sorted(ticks)
