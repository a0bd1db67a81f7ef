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
from mnistreg.kernels.arithmetic import maximum
from mnistreg.kernels.jit import helper, kernel
from mnistreg.kernels.rows import Rows, affine
from mnistreg.kernels.stretches import PARTS, STEPS
from mnistreg.kernels.vectors import Lanes, load, store, zeros

_STEPS, _BOUNDS = (0,) * STEPS, (0,) * (2 * PARTS)


class Images(NamedTuple):
    exact: Rows
    rounded: Rows  # in float32
    signed: Rows  # the same, but a negative pixel reads a row of a box whose bounds are swapped
    gain: float
    n_classes: int
    lanes: Lanes  # for a row of theta
    box_lanes: Lanes  # twice as many


class Piece(NamedTuple):
    """Some images that the stretch's box left open, and room for what is found out about them."""

    chosen: Ints
    wanted: Numbers  # [image, class]: the image's own class, and those that may beat it
    wanted_in: Numbers  # [part, image, class]: the same, but none if the part is settled
    scores: Singles  # [image, class, lane]
    rival: Singles  # [lane]: the best of the other classes' scores


@kernel
def screen(
    images: Images, box: Singles, slack: Singles, bounds: Singles, wanted: Numbers, leads: Singles
) -> int:
    """Means 1. Counts the images that are right throughout, and marks the open ones as `wanted`.

    `leads` grows with how far an image's class is ahead, in the middle of the box.
    """
    count, width = 0, len(bounds) // 2
    for i, label in enumerate(images.exact.labels):
        affine(images.signed, i, box, 1.0, bounds, images.box_lanes)
        floor = ceiling = np.float32(-math.inf)  # of the best rival's score
        for k in range(images.n_classes):
            if k != label:
                floor = bounds[k] if bounds[k] > floor else floor
                ceiling = bounds[width + k] if bounds[width + k] > ceiling else ceiling
        leads[i] = (bounds[label] - floor) + (bounds[width + label] - ceiling)
        if bounds[label] - ceiling > slack[i]:
            count += 1
        elif not floor - bounds[width + label] > slack[i]:
            for k in range(images.n_classes):
                wanted[i, k] = not bounds[label] - bounds[width + k] > slack[i]
    return count


@kernel
def screen_parts(
    images: Images, piece: Piece, part_boxes: Singles, slack: Singles, counts: Ints
) -> None:
    """Means 2. Adds to `counts[part]` the images that are right throughout a part."""
    _score(images.signed, piece, piece.wanted, part_boxes, _BOUNDS)
    for place, i in enumerate(piece.chosen):
        label, scores, limit = images.exact.labels[i], piece.scores[place], slack[i]
        _best_rival(scores, piece.wanted[place], label, piece.rival, _BOUNDS)
        for part in range(PARTS):
            right = scores[label, part] - piece.rival[PARTS + part] > limit
            wrong = piece.rival[part] - scores[label, PARTS + part] > limit
            if right:
                for step in range(STEPS):
                    counts[part, step] += 1
            elif not wrong:
                for k in range(images.n_classes):
                    beaten = scores[label, part] - scores[k, PARTS + part] > limit
                    piece.wanted_in[part, place, k] = piece.wanted[place, k] and not beaten


@kernel
def tally(
    images: Images,
    piece: Piece,
    parts: Ints,
    weights: Singles,
    slack: Singles,
    history: Floats,
    exact_scores: Floats,
    counts: Ints,
) -> None:
    """Means 3 and 4. Adds to `counts[part, step]` the right answers in these parts."""
    for part in parts:
        wanted, first = piece.wanted_in[part], part * STEPS
        _score(images.rounded, piece, wanted, weights[part], _STEPS)
        for place, i in enumerate(piece.chosen):
            label, scores = images.exact.labels[i], piece.scores[place]
            if not wanted[place, label]:
                continue
            _best_rival(scores, wanted[place], label, piece.rival, _STEPS)
            for step in range(min(STEPS, len(history) - first)):
                margin = scores[label, step] - piece.rival[step]
                if abs(margin) > slack[i]:
                    counts[part, step] += margin > 0
                else:
                    counts[part, step] += _is_right(images, i, history[first + step], exact_scores)


@helper
def _score(rows: Rows, piece: Piece, wanted: Numbers, tables: Singles, lanes: Lanes) -> None:
    for k in range(wanted.shape[1]):  # class by class, so that its table stays in the cache
        for place, i in enumerate(piece.chosen):
            if wanted[place, k]:
                affine(rows, i, tables[k], 1.0, piece.scores[place, k], lanes)


@helper
def _best_rival(scores: Singles, wanted: Numbers, label: int, out: Singles, lanes: Lanes) -> None:
    best = zeros(scores, lanes) - math.inf
    for k in range(len(wanted)):
        if wanted[k] and k != label:
            best = maximum(load(scores[k], 0, lanes), best)
    store(out, 0, best)


@kernel
def tally_exactly(images: Images, theta: Floats, scores: Floats) -> int:
    """The right answers of one iterate, by means 4 alone."""
    count = 0
    for i in range(len(images.exact.labels)):
        count += _is_right(images, i, theta, scores)
    return count


@helper
def _is_right(images: Images, i: int, theta: Floats, scores: Floats) -> bool:
    affine(images.exact, i, theta, images.gain, scores, images.lanes)
    best = 0
    for k in range(1, images.n_classes):
        if scores[k] > scores[best]:  # strictly: the lowest class wins a tie
            best = k
    return bool(best == images.exact.labels[i])
