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
from mnistreg.kernels.vectors import Lanes

_LANES = (0,) * STEPS
_ALL = 2**STEPS - 1  # a bit for each part, or for each step of one
_FEW = 2  # open parts, for which scoring costs less than to try whether they are wrong throughout


class Examples(NamedTuple):
    """As the definition has them."""

    rows: Rows
    gain: float
    n_classes: int
    lanes: Lanes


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
    signed: Rows, chosen: Ints, boxes: Singles, slack: Singles, wanted: Numbers, counts: Ints
) -> None:
    """Means 2. Adds to `counts[part]` the images that are right throughout a part."""
    for place in range(len(chosen)):
        look_ahead(signed, chosen, place)
        i = chosen[place]
        label, unsettled = signed.labels[i], 0
        low = gather(signed, i, boxes[label], 0, 1.0, _LANES)
        for k in range(wanted.shape[1]):
            if wanted[i, k] and k != label:
                lead = low - gather(signed, i, boxes[k], PARTS, 1.0, _LANES)
                wanted[i, k] = _ALL ^ where_less(slack[i], lead)
                unsettled |= wanted[i, k]
        for part in range(PARTS):
            counts[part] += 1 ^ (unsettled >> part & 1)
        if count_ones(unsettled) > _FEW:
            high = gather(signed, i, boxes[label], PARTS, 1.0, _LANES)
            for k in range(wanted.shape[1]):
                if count_ones(wanted[i, k] & unsettled) > _FEW and k != label:
                    lag = gather(signed, i, boxes[k], 0, 1.0, _LANES) - high
                    unsettled &= _ALL ^ where_less(slack[i], lag)
        wanted[i, label] = unsettled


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
    scores: Floats,
    counts: Ints,
) -> None:
    """Means 3 and 4. Adds to `counts[step]` the right answers in a part, which has that history."""
    for place in range(len(chosen)):
        look_ahead(rounded, chosen, place)
        i = chosen[place]
        label, right, wrong = rounded.labels[i], _ALL, 0
        own = gather(rounded, i, weights[label], 0, 1.0, _LANES)
        for k in range(wanted.shape[1]):
            if wanted[i, k] >> part & 1 and k != label and wrong != _ALL:
                margin = own - gather(rounded, i, weights[k], 0, 1.0, _LANES)
                right &= where_less(slack[i], margin)
                wrong |= where_less(margin, -slack[i])
        for step in range(len(history) if right | wrong != _ALL else 0):
            if not (right | wrong) >> step & 1:
                counts[step] += _is_right(examples, i, history[step], scores)
        for step in range(STEPS):
            counts[step] += right >> step & 1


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
