"""These kernels read a stretch of consecutive iterates, for distances and for `counting`."""

from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Singles
from mnistreg.kernels.arithmetic import flush, maximum, minimum
from mnistreg.kernels.internals import helper, kernel, summing_kernel
from mnistreg.kernels.vectors import FOUR, load, prefetch, store, transpose

STEPS = 16  # iterates in a part of a stretch: a cache line of float32
PARTS = 16  # as many, so that one kind of vector serves both
STRETCH = PARTS * STEPS
_FLUSHED = 1e-25  # smaller weights become zero, because denormals are slow
_AHEAD = 48  # how many weights ahead to prefetch


class Boxes(NamedTuple):
    """These are float32 bounds on a stretch's weights. Each one's last axis fills a vector."""

    whole: Singles  # [feature, each class's least weight and then its greatest]
    parts: Singles  # [class, feature, each part's least weight and then its greatest]


@summing_kernel
def distances(history: Floats, reference: Floats, out: Floats) -> None:
    """Write each iterate's squared norm, and its W's and b's squared distances, to `out`."""
    size, width = reference.size, reference.shape[1]
    for step in range(len(history)):
        theta = history[step]
        norm = distance_w = distance_b = 0.0
        for j in range(np.uint64(size - width)):
            norm += theta.flat[j] * theta.flat[j]
            gap = theta.flat[j] - reference.flat[j]
            distance_w += gap * gap
        for j in range(np.uint64(size - width), np.uint64(size)):
            norm += theta.flat[j] * theta.flat[j]
            gap = theta.flat[j] - reference.flat[j]
            distance_b += gap * gap
        out[step, 0], out[step, 1], out[step, 2] = norm, distance_w, distance_b


@kernel
def enclose(history: Floats, gains: Floats, out: Boxes, ranges: Singles) -> None:
    """Write the bounds of `gains * history` to `out`. Parts beyond its end get its last iterate.

    `ranges[feature, bound, class]` is a buffer, from which the parts' bounds are transposed.
    """
    steps, n_rows, width = history.shape
    size = n_rows * width
    for part in range(PARTS):
        first = _least(part * STEPS, steps - 1) * size
        stop = _least((part + 1) * STEPS, steps) * size
        for j in range(n_rows):
            for k in range(0, width, 4):
                low = high = load(history, first + j * width + k, FOUR)
                for at in range(first + j * width + k, stop, size):
                    prefetch(history, at + _AHEAD)
                    weights = load(history, at, FOUR)
                    low, high = minimum(weights, low), maximum(weights, high)
                at = (j * 2 * PARTS + part) * width + k
                store(ranges, at, flush(gains[j] * low, _FLUSHED))
                store(ranges, at + PARTS * width, flush(gains[j] * high, _FLUSHED))
    for j in range(n_rows):
        bounds = ranges[j]
        for k in range(0, width, 4):
            least = greatest = load(bounds, k, FOUR)
            for at in range(k, bounds.size, width):
                bound = load(bounds, at, FOUR)
                least, greatest = minimum(bound, least), maximum(bound, greatest)
            store(out.whole, j * 2 * width + k, least)
            store(out.whole, (j * 2 + 1) * width + k, greatest)
        _transpose_into(bounds, out.parts, j)


@kernel
def tabulate(history: Floats, gains: Floats, out: Singles, strip: Singles) -> None:
    """Round a part's `gains * history` to `out[class, feature, step]`, padded with its last step.

    `strip[step, class]` is a buffer, from which one feature's weights are transposed.
    """
    steps, n_rows, width = history.shape
    for j in range(n_rows):
        for step in range(STEPS):
            at = (_least(step, steps - 1) * n_rows + j) * width
            for k in range(0, width, 4):
                prefetch(history, at + k + _AHEAD)
                exact = gains[j] * load(history, at + k, FOUR)
                store(strip, step * width + k, flush(exact, _FLUSHED))
        _transpose_into(strip, out, j)


@helper
def _least(a: int, b: int) -> int:
    """Return the smaller number. Numba's own `min` takes long to compile."""
    return a if a < b else b


@helper
def _transpose_into(matrix: Singles, out: Singles, j: int) -> None:
    """Set `out[:, j, :]` to `matrix.T`."""
    height, width = matrix.shape
    stride = out.shape[1] * height
    for k in range(0, width, 4):
        for row in range(0, height, 4):
            transpose(matrix, row * width + k, width, out, k * stride + j * height + row, stride)
