"""A stretch of consecutive iterates: their distances, and the tables that `counting` reads."""

from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Singles
from mnistreg.kernels.arithmetic import flush, maximum, minimum
from mnistreg.kernels.jit import helper, kernel, summing_kernel
from mnistreg.kernels.vectors import FOUR, load, prefetch, store, transpose

STEPS = 16  # iterates in a part of a stretch: a cache line of float32
PARTS = 16
STRETCH = PARTS * STEPS


class Float32Stretch(NamedTuple):
    """A stretch's weights in float32, in ever finer detail. What varies fastest fills a vector."""

    box: Singles  # [feature, each class's least weight and then its greatest]
    part_boxes: Singles  # [class, feature, each part's least weight and then its greatest]
    weights: Singles  # [part, class, feature, step]


@summing_kernel
def distances(history: Floats, reference: Floats, out: Floats) -> None:
    """Each iterate's squared norm, and the squared distances of its W and b from the reference."""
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
def tabulate(
    history: Floats, gains: Floats, out: Float32Stretch, ranges: Singles, strip: Singles
) -> None:
    """Round `gains * history` into the tables. A short stretch is padded with its last iterate.

    A row of iterates passes through `strip[step, class]`, and the parts' bounds through
    `ranges[feature, bound, class]`, to be transposed.
    """
    n_rows, width = history.shape[1:]
    for part in range(len(out.weights)):
        for j in range(n_rows):
            for step in range(STEPS):
                row = min(part * STEPS + step, len(history) - 1) * n_rows + j
                prefetch(history, (row + 4) * width)
                prefetch(history, (row + 4) * width + 8)
                for k in range(0, width, 4):
                    exact = gains[j] * load(history, row * width + k, FOUR)
                    store(strip, step * width + k, flush(exact, 1e-25))  # denormals are slow
            _extremes(strip, strip, ranges[j, part], ranges[j, PARTS + part])
            _turn(strip, out.weights[part], j)
    for j in range(n_rows):
        lows, highs = ranges[j, :PARTS], ranges[j, PARTS:]
        for part in range(len(out.weights), PARTS):
            for k in range(width):
                lows[part, k], highs[part, k] = lows[0, k], highs[0, k]
        _extremes(lows, highs, out.box[j, :width], out.box[j, width:])
        _turn(ranges[j], out.part_boxes, j)


@helper
def _extremes(lows: Singles, highs: Singles, least: Singles, greatest: Singles) -> None:
    """The least of each column of `lows`, and the greatest of each column of `highs`."""
    width = lows.shape[1]
    for k in range(0, width, 4):
        low, high = load(lows, k, FOUR), load(highs, k, FOUR)
        for row in range(1, len(lows)):
            low = minimum(load(lows, row * width + k, FOUR), low)
            high = maximum(load(highs, row * width + k, FOUR), high)
        store(least, k, low)
        store(greatest, k, high)


@helper
def _turn(matrix: Singles, out: Singles, j: int) -> None:
    """`out[:, j, :] = matrix.T`."""
    height, width = matrix.shape
    stride = out.shape[1] * height
    for k in range(0, width, 4):
        for row in range(0, height, 4):
            transpose(matrix, row * width + k, width, out, k * stride + j * height + row, stride)
