"""Where values lie along an axis, and how far the axis reaches."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .shapes import Line, Range, Scale

if TYPE_CHECKING:
    from mnistreg.arrays import Floats


def stretch(accuracy: Floats) -> Floats:
    """Nearly the logarithm of the error, so the top is magnified and yet no dip is cut off."""
    return -np.log(np.maximum(1.02 - accuracy, 1e-9))


def unstretch(height: Floats) -> Floats:
    return 1.02 - np.exp(-height)


def limits(scale: Scale, values: Floats, headroom: float = 0.0) -> Range:
    """A little beyond the values. `headroom` is a share of their range, to add at the top."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
    if scale == "linear":
        return min(0.0, low), high * (1.04 + headroom) or 1.0
    start, stop = _position(scale, np.array([low, high]))
    least = {"log": 0.05, "accuracy": 0.02, "percent": 5e-4}.get(scale, 1e-9 * abs(high) or 1.0)
    span = max(stop - start, 20 * least)
    ends = np.array([start - 0.05 * span, stop + (0.05 + headroom) * span])
    if scale == "log":
        ends = np.exp(ends.clip(-700, 700))
    elif scale == "accuracy":
        ends = unstretch(ends)
    return float(ends[0]), float(ends[1])


def share(scale: Scale, values: Floats, ends: Range) -> Floats:
    """How far along an axis with these ends each value lies, from 0 to 1."""
    start, stop = _position(scale, np.array(ends))
    return np.asarray((_position(scale, values) - start) / (stop - start))


def trail(
    line: Line, scales: tuple[Scale, Scale], ends: tuple[Range, Range], apart: float
) -> Floats:
    """The x and the y of points along a line that are so far `apart`, all as shares of the axes."""
    x, y = share(scales[0], line.x, ends[0]), share(scales[1], line.y, ends[1]).clip(0, 1)
    travelled = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    stops = np.arange(0, travelled[-1] + apart, apart)
    return np.array([np.interp(stops, travelled, along) for along in (x, y)])


def _position(scale: Scale, values: Floats) -> Floats:
    if scale == "log":
        return np.log(values)
    return stretch(values) if scale == "accuracy" else values
