"""These kernels search for a step size a along a line, theta + a * direction.

Scores are linear in a. So two matrix products, for the scores at theta and for their slopes, serve
every a that is tried. A theta here holds a single run.
"""

import math
from typing import NamedTuple

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import batches
from mnistreg.kernels.internals import kernel, summing_kernel
from mnistreg.kernels.layout import Examples, aligned
from mnistreg.kernels.steps import Steps, add_scaled, scale, to_residuals
from mnistreg.kernels.vectors import (
    FOUR,
    ONE,
    TWO,
    exchange,
    exp,
    load,
    maximum,
    minimum,
    store,
    zeros,
)
from mnistreg.results import ROUNDING

HALVINGS = 50  # after so many, the search gives up and takes no step


class ScoreLine(NamedTuple):
    """The scores of the batch's example number `place` are `start[place] + a * slope[place]`."""

    start: Floats
    slope: Floats
    scratch: Floats  # one more row
    labels: Ints  # of all examples
    classes: Floats  # as in `Examples`


def blank_line(examples: Examples, batch_size: int) -> ScoreLine:
    start, slope = aligned((2, batch_size, len(examples.classes)))
    return ScoreLine(start, slope, aligned(start.shape[1:]), examples.rows.labels, examples.classes)


@kernel
def score(examples: Examples, batch: Ints, theta: Floats, out: Floats) -> None:
    """Write the scores of each example of the batch to a row of `out`."""
    most = len(examples.scores)
    for first in range(0, len(batch), most):
        batches.score(examples, batch[first:], min(most, len(batch) - first), theta, out[first:])


@kernel
def mean_loss(line: ScoreLine, batch: Ints, a: float) -> float:
    """Return the batch's mean loss after a step of size a, without the penalty."""
    width, scores = len(line.classes), line.scratch
    added, multiplied = 0.0, 1.0  # the sum is added + log(multiplied), which saves logarithms
    for place in range(len(batch)):
        total = zeros(scores, FOUR)
        top = total - math.inf
        for k in range(0, width, 4):
            at = place * width + k
            some = load(line.start, at, FOUR) + a * load(line.slope, at, FOUR)
            some = some + minimum(load(line.classes, k, FOUR), 0)  # the padding becomes -inf
            store(scores, k, some)
            top = maximum(some, top)
        top = maximum(top, exchange(top, TWO))
        top = maximum(top, exchange(top, ONE))
        for k in range(0, width, 4):
            shifted = load(scores, k, FOUR) - top
            store(scores, k, shifted)
            total = total + exp(shifted)
        added -= scores[line.labels[batch[place]]]
        store(scores, 0, total)
        multiplied *= (scores[0] + scores[1]) + (scores[2] + scores[3])
        if multiplied > 1e200:
            added, multiplied = added + math.log(multiplied), 1.0
    return (added + math.log(multiplied)) / len(batch)


@summing_kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(a.size):
        total += a.flat[j] * b.flat[j]
    return total


@kernel
def backtrack(
    line: ScoreLine,
    batch: Ints,
    l2: float,
    theta: Floats,
    direction: Floats,
    promised: float,
    a: float,
) -> float:
    """Halve `a` until the objective changes by at most `a * promised`, which is negative.

    A miss within rounding passes. Near the optimum, chance would otherwise refuse good steps.
    """
    outward, length = dot(theta, direction), dot(direction, direction)
    loss = mean_loss(line, batch, 0.0)
    for _ in range(HALVINGS):
        change = mean_loss(line, batch, a) - loss
        change += l2 * a * (outward + a * length / 2)
        if change <= a * promised + ROUNDING * (1 + loss):
            return a
        a /= 2
    return 0.0


@kernel
def take_steps(
    examples: Examples,
    steps: Steps,
    l2: float,
    decrease: float,
    theta: Floats,
    direction: Floats,
    line: ScoreLine,
    chosen: Floats,
) -> None:
    """Search against each batch's gradient, take that step, and write its size to `chosen`."""
    residuals, ones = examples.scores, zeros(theta, FOUR) + 1
    for step in range(len(chosen)):
        batch = steps.order[steps.starts[step] : steps.starts[step + 1]]
        score(examples, batch, theta, line.start)
        scale(theta, -l2, direction)
        for place in range(len(batch)):
            scale(line.start[place], 1.0, residuals[place])
            to_residuals(examples, batch[place], ones, residuals[place])
        batches.add_outers(examples, batch, direction, ones / -len(batch), residuals)
        score(examples, batch, direction, line.slope)
        promised = -decrease * dot(direction, direction)
        first_try = steps.step_sizes[step, 0] * steps.shares[step]
        chosen[step] = backtrack(line, batch, l2, theta, direction, promised, first_try)
        add_scaled(direction, chosen[step], theta)
        if len(steps.history):
            scale(theta, 1.0, steps.history[step])
