"""This module finds how far an axis reaches, where values lie along it, and its ticks.

Lengths are in inches.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal, Self

import numpy as np

from ..wording import formats
from .layout import DIGIT, TEXT_LINE
from .shapes import Floats, Line, Panel, Scale

_FIRST_PERCENTS = 90, 80, 85, 50, 95, 100, 70, 10, 98
# The ticks within a power of ten start with these digits, from many ticks to few.
_LEADING_DIGITS = (1, 1.5, 2, 3, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3)
_X_SPACING, _Y_SPACING = 0.34, 0.22  # the least mean distance between ticks
_LABEL_GAP = 0.1  # between labels side by side


def stretch(accuracy: Floats) -> Floats:
    """Return nearly the logarithm of the error, which magnifies the top and cuts off no dip."""
    return -np.log(np.maximum(1.02 - accuracy, 1e-9))


def _position(scale: Scale, values: object) -> Floats:
    numbers: Floats = np.asarray(values, float)
    if scale == "log":
        return np.log(numbers)
    return stretch(numbers) if scale == "accuracy" else numbers


@dataclass(frozen=True)
class Ruler:
    """A Ruler is an axis with its scale and its two ends."""

    scale: Scale
    low: float
    high: float

    @classmethod
    def of(cls, panel: Panel, axis: Literal["x", "y"], headroom: float = 0.0) -> Self:
        """Reach a little beyond the values, and at the top by the share `headroom` more."""
        scale, values = panel.scales["xy".index(axis)], panel.values(axis)
        low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
        if scale == "linear":
            return cls(scale, min(0.0, low), high * (1.04 + headroom) or 1.0)
        start, stop = _position(scale, [low, high])
        least = {"log": 0.05, "accuracy": 0.02, "percent": 5e-4}.get(scale, 1e-9 * abs(high) or 1.0)
        span = max(stop - start, 20 * least)
        ends = np.array([start - 0.05 * span, stop + (0.05 + headroom) * span])
        if scale == "log":
            ends = np.exp(ends.clip(-700, 700))
        elif scale == "accuracy":
            ends = 1.02 - np.exp(-ends)
        return cls(scale, float(ends[0]), float(ends[1]))

    def shares(self, values: object) -> Floats:
        """Return how far along the axis each value lies, from 0 to 1."""
        start, stop = _position(self.scale, [self.low, self.high])
        return np.asarray((_position(self.scale, values) - start) / (stop - start))

    def share(self, value: float) -> float:
        return float(self.shares(value))


def points_along(line: Line, x: Ruler, y: Ruler, spacing: float) -> Floats:
    """Return the x and the y of evenly spaced points along a line, all as shares of the axes."""
    xs, ys = x.shares(line.x), y.shares(line.y).clip(0, 1)
    travelled = np.append(0, np.hypot(np.diff(xs), np.diff(ys)).cumsum())
    stops = np.arange(0, travelled[-1] + spacing, spacing)
    return np.array([np.interp(stops, travelled, along) for along in (xs, ys)])


def x_ticks(axis: Ruler, length: float, wanted: Sequence[float], are_whole: bool) -> list[float]:
    """Return the `wanted` ticks if their labels fit, or else as many round ones as fit."""

    def fit(ticks: list[float], gap: float, spacing: float) -> bool:
        widths = DIGIT * np.array([len(label) for label in tick_labels(axis.scale, ticks)])
        needed = (widths[1:] + widths[:-1]) / 2 + gap
        return _are_apart(length * axis.shares(ticks), needed, spacing)

    if wanted and fit(list(wanted), gap=0, spacing=0):
        return [tick for tick in wanted if axis.low <= tick <= axis.high]
    found = next(ticks for ticks in _round_ticks(axis) if fit(ticks, _LABEL_GAP, _X_SPACING))
    return [tick for tick in found if tick == round(tick) or not are_whole]  # there is no step 0.5


def y_ticks(axis: Ruler, length: float, wanted: float | None = None) -> list[float]:
    """Return as many round ticks as fit. On an axis of accuracy, one of them is near `wanted`."""
    if axis.scale == "accuracy":
        return _accuracy_ticks(axis, length, wanted)

    def fit(ticks: list[float]) -> bool:
        return _are_apart(length * axis.shares(ticks), TEXT_LINE, _Y_SPACING)

    return next(filter(fit, _round_ticks(axis)))


def tick_labels(scale: Scale, ticks: Sequence[float]) -> list[str]:
    """Write all the ticks of an axis in one notation."""
    if scale in ("accuracy", "percent"):
        percents = np.round(100 * np.array(ticks), 6) + 0.0
        places = next(n for n in range(7) if (percents == percents.round(n)).all())
        return [f"{percent:.{places}f}%" for percent in percents]
    if any(tick and not 1e-3 <= abs(tick) < 1e5 for tick in ticks):
        short = [f"{tick:g}" if tick in (0, 1) else formats.power_of_ten(tick) for tick in ticks]
        if len(set(short)) == len(short):
            return short
    return [formats.exact(float(f"{tick:.10g}")) for tick in ticks]


def _are_apart(places: Floats, each: Floats | float, on_average: float) -> bool:
    gaps = np.diff(places)
    return not len(gaps) or bool((gaps >= each).all() and gaps.mean() >= on_average)


def _round_ticks(axis: Ruler) -> Iterator[list[float]]:
    """Yield sets of round ticks, from many to few."""
    low, high = axis.low, min(axis.high, 1 + 1e-9) if axis.scale == "percent" else axis.high
    if axis.scale == "log" and high >= 4 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for leads in _LEADING_DIGITS:
            ticks = [float(f"{lead}e{power}") for power in powers for lead in leads]
            yield [tick for tick in ticks if low <= tick <= high]
        for stride in count(1):
            ticks = [float(f"1e{power}") for power in powers if power % stride == 0]
            yield [tick for tick in ticks if low <= tick <= high]
    for power in count(math.floor(math.log10(high - low)) - 1):
        for step in (float(f"{lead}e{power}") for lead in (1, 2, 5)):
            multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
            yield [float(f"{step * multiple:.12g}") for multiple in multiples]


def _accuracy_ticks(axis: Ruler, length: float, wanted: float | None) -> list[float]:
    """Place the most useful percentages first, and then others into the gaps that remain."""
    near = [] if wanted is None else [round(100 * wanted), math.floor(100 * wanted)]
    others = [*range(0, 100, 10), *range(5, 100, 10), *range(99, 0, -1)]
    places = dict[float, float]()  # by tick
    for percents, gap in (([*near, *_FIRST_PERCENTS], 0.9 * TEXT_LINE), (others, _Y_SPACING)):
        ticks = np.array(percents) / 100
        for tick, place in zip(ticks.tolist(), (length * axis.shares(ticks)).tolist(), strict=True):
            if 0 <= place <= length and all(abs(place - other) >= gap for other in places.values()):
                places[tick] = place
    return sorted(places)
