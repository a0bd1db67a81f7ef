"""These kernels measure consecutive iterates: their distances, and their exact accuracies.

A stretch of up to 256 iterates is cut into 16 parts. Each image is decided by the first of four
stages that can prove the answer:

1. Bounds. Over the stretch each weight stays between its least and greatest value, so one pass
   over an image bounds all its scores at all steps. Most images are right, or wrong, throughout.
2. Tighter bounds, with a part in each vector lane. They are found only for the image's own class
   and its rivals, which are the classes that may still beat it.
3. float32. In the undecided parts, those classes are scored with a step in each lane.
4. float64. Where float32's margin is within its worst-case rounding error (`slack`), that one
   image is scored at that one step, by the definition.

Bounds must clear the slack too, so no count depends on float32's rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers, Singles
from mnistreg.kernels.internals import helper, kernel, summing_kernel
from mnistreg.kernels.layout import WHOLE, Examples, Rows, affine, gather, look_ahead
from mnistreg.kernels.vectors import (
    FOUR,
    Lanes,
    count_ones,
    flush,
    load,
    maximum,
    minimum,
    prefetch,
    store,
    transpose,
    where_less,
)

STEPS = 16  # iterates in a part of a stretch: a cache line of float32
PARTS = 16  # as many, so that one kind of vector serves both
STRETCH = PARTS * STEPS
_FLUSHED = 1e-25  # smaller weights become zero, because denormals are slow
_AHEAD = 48  # how many weights ahead to prefetch

BLOCK = 256  # images that stay in the cache while they are scored class by class, like its table
_LANES = (0,) * STEPS
_ALL = 2**STEPS - 1  # a bit for each part, or for each step of one
_FEW = 2  # so few undecided parts cost less to score than to prove wrong by their bounds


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
        first = min(part * STEPS, steps - 1) * size
        stop = min((part + 1) * STEPS, steps) * size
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
            at = (min(step, steps - 1) * n_rows + j) * width
            for k in range(0, width, 4):
                prefetch(history, at + k + _AHEAD)
                exact = gains[j] * load(history, at + k, FOUR)
                store(strip, step * width + k, flush(exact, _FLUSHED))
        _transpose_into(strip, out, j)


@helper
def _transpose_into(matrix: Singles, out: Singles, j: int) -> None:
    """Set `out[:, j, :]` to `matrix.T`."""
    height, width = matrix.shape
    stride = out.shape[1] * height
    for k in range(0, width, 4):
        for row in range(0, height, 4):
            transpose(matrix, row * width + k, width, out, k * stride + j * height + row, stride)


class BlockBuffers(NamedTuple):
    """These buffers have an entry for each image of a block."""

    own: Singles  # the scores of its own class
    bits: Ints
    more_bits: Ints


@kernel
def screen(
    signed: Rows,
    box: Singles,
    slack: Singles,
    bounds: Singles,
    wanted: Numbers,
    leads: Singles,
    lanes: Lanes,
) -> int:
    """Do stage 1, and return the number of images that are right throughout.

    For an undecided image, `wanted[image, class]` gets a bit for each part in which that class must
    be scored. `leads[image]` grows with how far the image's own class is ahead.
    """
    count, width, n_classes = 0, len(bounds) // 2, wanted.shape[1]
    for i in range(len(slack)):
        label = signed.labels[i]
        for first in range(0, len(bounds), len(lanes)):
            store(bounds, first, gather(signed, i, box, first, 1.0, lanes))
        floor = ceiling = np.float32(-math.inf)  # of the best rival's score
        for k in range(n_classes):
            if k != label:
                floor = bounds[k] if bounds[k] > floor else floor
                ceiling = bounds[width + k] if bounds[width + k] > ceiling else ceiling
        low, high = bounds[label], bounds[width + label]
        leads[i] = (low - floor) + (high - ceiling)
        if low - ceiling > slack[i]:
            count += 1
        elif not floor - high > slack[i]:
            for k in range(n_classes):
                wanted[i, k] = 0 if low - bounds[width + k] > slack[i] else _ALL
    return count


@kernel
def screen_parts(
    signed: Rows,
    chosen: Ints,
    boxes: Singles,
    slack: Singles,
    wanted: Numbers,
    buffers: BlockBuffers,
    counts: Ints,
) -> None:
    """Do stage 2, and add to `counts[part]` the images that are right throughout that part."""
    own, undecided, _ = buffers
    for first in range(0, len(chosen), BLOCK):
        block = chosen[first : first + BLOCK]
        _score_own(signed, block, boxes, own)
        for place in range(len(block)):
            undecided[place] = 0
        for k in range(wanted.shape[1]):
            for place in range(len(block)):
                i = block[place]
                if wanted[i, k] and k != signed.labels[i]:
                    high = gather(signed, i, boxes[k], PARTS, 1.0, _LANES)
                    lead = load(own, place * PARTS, _LANES) - high
                    wanted[i, k] = _ALL ^ where_less(slack[i], lead)
                    undecided[place] |= wanted[i, k]
        for place in range(len(block)):
            i, parts = block[place], undecided[place]
            label = signed.labels[i]
            for part in range(PARTS):
                counts[part] += 1 ^ (parts >> part & 1)
            if count_ones(parts) > _FEW:
                high = gather(signed, i, boxes[label], PARTS, 1.0, _LANES)
                for k in range(wanted.shape[1]):
                    if count_ones(wanted[i, k] & parts) > _FEW and k != label:
                        lag = gather(signed, i, boxes[k], 0, 1.0, _LANES) - high
                        parts &= _ALL ^ where_less(slack[i], lag)
            wanted[i, label] = parts


@kernel
def tally(
    examples: Examples,
    rounded: Rows,
    chosen: Ints,
    slack: Singles,
    wanted: Numbers,
    part: int,
    weights: Singles,
    history: Floats,
    buffers: BlockBuffers,
    scores: Floats,
    counts: Ints,
) -> None:
    """Do stages 3 and 4 for the part with that `history`. Add its right answers to `counts`."""
    own, right, wrong = buffers
    for first in range(0, len(chosen), BLOCK):
        block = chosen[first : first + BLOCK]
        _score_own(rounded, block, weights, own)
        for place in range(len(block)):
            right[place], wrong[place] = _ALL, 0
        for k in range(wanted.shape[1]):
            for place in range(len(block)):
                i = block[place]
                if wanted[i, k] >> part & 1 and k != rounded.labels[i] and wrong[place] != _ALL:
                    rival = gather(rounded, i, weights[k], 0, 1.0, _LANES)
                    margin = load(own, place * STEPS, _LANES) - rival
                    right[place] &= where_less(slack[i], margin)
                    wrong[place] |= where_less(margin, -slack[i])
        for place in range(len(block)):
            sure, doubtful = right[place], _ALL ^ (right[place] | wrong[place])
            for step in range(STEPS):
                counts[step] += sure >> step & 1
            for step in range(len(history) if doubtful else 0):
                if doubtful >> step & 1:
                    counts[step] += _is_right(examples, block[place], history[step], scores)


@helper
def _score_own(rows: Rows, block: Ints, tables: Singles, out: Singles) -> None:
    """Write the first vector of each image's scores by its own class's table to `out`."""
    for place in range(len(block)):
        look_ahead(rows, block, place)
        i = block[place]
        store(out, place * STEPS, gather(rows, i, tables[rows.labels[i]], 0, 1.0, _LANES))


@kernel
def mark_exactly(examples: Examples, theta: Floats, scores: Floats, right: Numbers) -> None:
    """Mark the right answers of one iterate, by stage 4 alone."""
    for i in range(len(right)):
        right[i] = _is_right(examples, i, theta, scores)


@helper
def _is_right(examples: Examples, i: int, theta: Floats, scores: Floats) -> bool:
    affine(examples, i, WHOLE, theta, scores)
    best = 0
    for k in range(1, examples.n_classes):
        if scores[k] > scores[best]:  # strictly: the lowest class wins a tie
            best = k
    return bool(best == examples.rows.labels[i])
