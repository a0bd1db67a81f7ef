"""Counts the correctly classified images, exactly, for a stretch of consecutive iterates.

Each image is settled by the cheapest of four means that can prove the answer:

1. Bounds. Over the stretch each weight stays between its least and greatest value, so one pass
   over an image bounds all its scores at all steps. Most images are right, or wrong, throughout.
2. Tighter bounds, with a part of the stretch in each vector lane, for the image's class and the
   rivals that are left standing.
3. float32. In the parts that are still open, those classes are scored with a step in each lane.
4. float64. Where float32's margin is within its worst-case rounding error (`slack`), that one
   image is scored at that one step as the definition says.

Bounds must clear the slack too, so no count rests on float32's rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers, Singles
from mnistreg.kernels.arithmetic import count_ones, where_less
from mnistreg.kernels.jit import helper, kernel
from mnistreg.kernels.rows import Rows, affine, gather, look_ahead
from mnistreg.kernels.stretches import PARTS, STEPS
from mnistreg.kernels.vectors import Lanes, load, store

BLOCK = 256  # images that stay in the cache while they are scored class by class, like its table
_LANES = (0,) * STEPS
_ALL = 2**STEPS - 1  # a bit for each part, or for each step of one
_FEW = 2  # open parts, for which scoring costs less than to try whether they are wrong throughout


class Examples(NamedTuple):
    """As the definition has them."""

    rows: Rows
    gain: float
    n_classes: int
    lanes: Lanes


class Room(NamedTuple):
    """For what is known of each image of a block."""

    own: Singles  # its own class's scores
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
    """Means 1. Counts the images that are right throughout, and marks the open ones as `wanted`.

    `wanted[image, class]` has a bit for each part in which that class, the image's own or one that
    may beat it, is to be scored. `leads` grows with how far an image's class is ahead.
    """
    count, width, n_classes = 0, len(bounds) // 2, wanted.shape[1]
    for i in range(len(slack)):
        label = signed.labels[i]
        affine(signed, i, box, 1.0, bounds, lanes)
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
    room: Room,
    counts: Ints,
) -> None:
    """Means 2. Adds to `counts[part]` the images that are right throughout a part."""
    own, unsettled, _ = room
    for first in range(0, len(chosen), BLOCK):
        block = chosen[first : first + BLOCK]
        _score_own(signed, block, boxes, own)
        for place in range(len(block)):
            unsettled[place] = 0
        for k in range(wanted.shape[1]):
            for place in range(len(block)):
                i = block[place]
                if wanted[i, k] and k != signed.labels[i]:
                    high = gather(signed, i, boxes[k], PARTS, 1.0, _LANES)
                    lead = load(own, place * PARTS, _LANES) - high
                    wanted[i, k] = _ALL ^ where_less(slack[i], lead)
                    unsettled[place] |= wanted[i, k]
        for place in range(len(block)):
            i, parts = block[place], unsettled[place]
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
    room: Room,
    scores: Floats,
    counts: Ints,
) -> None:
    """Means 3 and 4. Adds to `counts[step]` the right answers in a part, which has that history."""
    own, right, wrong = room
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
    """The first lanes of each image's own class."""
    for place in range(len(block)):
        look_ahead(rows, block, place)
        i = block[place]
        store(out, place * STEPS, gather(rows, i, tables[rows.labels[i]], 0, 1.0, _LANES))


@kernel
def tally_exactly(examples: Examples, theta: Floats, scores: Floats) -> int:
    """The right answers of one iterate, by means 4 alone."""
    count = 0
    for i in range(len(examples.rows.labels)):
        count += _is_right(examples, i, theta, scores)
    return count


@helper
def _is_right(examples: Examples, i: int, theta: Floats, scores: Floats) -> bool:
    affine(examples.rows, i, theta, examples.gain, scores, examples.lanes)
    best = 0
    for k in range(1, examples.n_classes):
        if scores[k] > scores[best]:  # strictly: the lowest class wins a tie
            best = k
    return bool(best == examples.rows.labels[i])
