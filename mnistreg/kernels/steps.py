"""These kernels take the gradients of batches, and the steps of SGD, Adam and RMSProp.

An example's residual is softmax(scores) - onehot(label), and its gradient is the outer product of
[x, 1] with that. Whatever differs between runs, such as the step size, is a vector of four lanes.
"""

import math
from typing import Any, NamedTuple

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.batches import add_outers, score
from mnistreg.kernels.internals import helper, kernel
from mnistreg.kernels.layout import Examples
from mnistreg.kernels.vectors import (
    FOUR,
    ONE,
    TWO,
    absolute,
    equal,
    exchange,
    exp,
    flush,
    less,
    load,
    load_repeated,
    maximum,
    minimum,
    prefetch,
    select,
    sqrt,
    store,
    where_less,
    zeros,
)


class Steps(NamedTuple):
    """These are the next steps to take. Step t has the batch `order[starts[t] : starts[t + 1]]`."""

    done: int  # the steps that came before
    order: Ints
    starts: Ints
    step_sizes: Floats  # [step, run]
    shares: Floats  # a step's gradient is multiplied by this, which is below 1 for a short batch
    history: Floats  # receives each new iterate, unless it is empty


class Decay(NamedTuple):
    """These are the decay rates of the running means of the gradient and of its square."""

    mean: float
    square: float
    corrects_bias: bool  # which the means have from their start at zero


@helper
def to_residuals(examples: Examples, i: int, times: Any, scores: Floats) -> None:
    """Replace `scores` by softmax(times * scores) - onehot(label i). The padding stays zero."""
    classes, n_runs, label = examples.classes, examples.n_runs, examples.rows.labels[i]
    even = odd = zeros(scores, FOUR)
    top = even - math.inf
    for k in range(0, len(scores), 4):
        some = times * load(scores, k, FOUR) + minimum(load(classes, k, FOUR), 0)
        store(scores, k, some)
        top = maximum(some, top)
    top = maximum(top, exchange(top, TWO)) if n_runs < 4 else top
    top = maximum(top, exchange(top, ONE)) if n_runs < 2 else top
    # Sum every fourth class, then those four sums in pairs, to get the same bits for any n_runs.
    for phase in range(n_runs):
        some = zeros(scores, FOUR)
        for k in range(4 * phase, len(scores), 4 * n_runs):
            odds = exp(load(scores, k, FOUR) - top)
            store(scores, k, odds)
            some = some + odds
        even, odd = odd, even + some
    total = even + odd
    total = total + exchange(total, TWO) if n_runs < 4 else total
    total = total + exchange(total, ONE) if n_runs < 2 else total
    share = 1 / total
    for k in range(0, len(scores), 4):
        store(scores, k, share * load(scores, k, FOUR) - equal(load(classes, k, FOUR), label))


@kernel
def add_gradients(
    examples: Examples, batch: Ints, theta: Floats, table: Floats, renew: bool, out: Floats
) -> None:
    """Add the batch's gradients, without the penalty, to `out`, a buffer's length at a time.

    `table` may hold an earlier residual for each example, which is then subtracted from the new
    one. With `renew`, the new one takes its place.
    """
    ones, scores, width = zeros(theta, FOUR) + 1, examples.scores, theta.shape[1]
    for first in range(0, len(batch), len(scores)):
        part = batch[first : first + len(scores)]
        score(examples, batch[first:], len(part), theta, scores)
        for place in range(len(part)):
            i, row = part[place], scores[place]
            prefetch_row(table, i)
            to_residuals(examples, i, ones, row)
            for k in range(0, width if len(table) else 0, 4):
                residual = load(row, k, FOUR)
                store(row, k, residual - load(table, i * width + k, FOUR))
                if renew:
                    store(table, i * width + k, residual)
        add_outers(examples, part, out, ones, scores)


@kernel
def take_sgd_steps(
    examples: Examples, steps: Steps, l2: float, unscaled: Floats, factors: Floats
) -> None:
    """Take steps of SGD.

    theta is held as `factors * unscaled`, so the penalty shrinks one number instead of every
    weight, and a step touches only the weights of the batch's non-zero features.
    """
    order, n_runs, factor = steps.order, examples.n_runs, load(factors, 0, FOUR)
    for step in range(len(steps.shares)):
        first, size = steps.starts[step], steps.starts[step + 1] - steps.starts[step]
        score(examples, order[first:], size, unscaled, examples.scores)
        for place in range(size):
            to_residuals(examples, order[first + place], factor, examples.scores[place])
        step_size = load_repeated(steps.step_sizes, step * n_runs, n_runs) * steps.shares[step]
        factor = factor * (1 - step_size * l2)
        # Zero is out of range too: step_size * l2 may be exactly 1.
        in_range = less(1e-9, absolute(factor)) * less(absolute(factor), 1e9)
        if where_less(in_range, 1):  # in any lane
            scale(unscaled, select(in_range, 1, factor), unscaled)
            factor = select(in_range, factor, 1)
        times = step_size / (-size * factor)
        add_outers(examples, order[first : first + size], unscaled, times, examples.scores)
        if len(steps.history):
            scale(unscaled, factor, steps.history[step])
    store(factors, 0, factor)


@kernel
def take_adam_steps(
    examples: Examples, steps: Steps, l2: float, decay: Decay, state: Floats
) -> None:
    """Take steps of Adam or RMSProp. `state` holds theta, the two means and a gradient buffer."""
    theta, total, no_table = state[0], state[3], state[0][:0]
    renew = len(no_table) > 0  # for a literal False, Numba would compile `add_gradients` again
    for step in range(len(steps.shares)):
        batch, share = steps.order[steps.starts[step] : steps.starts[step + 1]], steps.shares[step]
        add_gradients(examples, batch, theta, no_table, renew, total)
        t = steps.done + step + 1
        adam_update(state, share / len(batch), share * l2, decay, steps.step_sizes[step], t)
        if len(steps.history):
            scale(theta, 1.0, steps.history[step])


@kernel
def adam_update(
    state: Floats, share: float, l2: float, decay: Decay, step_size: Floats, t: int
) -> None:
    """Take step t with the gradient `share * total + l2 * theta`, and set `total` to zero."""
    theta, mean, square, total = state[0], state[1], state[2], state[3]
    rate, unbias = load_repeated(step_size, 0, len(step_size)), 1.0
    if decay.corrects_bias:
        rate = rate / (1 - math.pow(decay.mean, t))
        unbias = 1 / (1 - math.pow(decay.square, t))
    for at in range(0, theta.size, 4):
        weights = load(theta, at, FOUR)
        g = share * load(total, at, FOUR) + l2 * weights
        m = decay.mean * load(mean, at, FOUR) + (1 - decay.mean) * g
        v = decay.square * load(square, at, FOUR) + (1 - decay.square) * g * g
        store(theta, at, weights - rate * m / (sqrt(unbias * v) + 1e-8))
        store(mean, at, flush(m, 1e-290))  # denormals are slow
        store(square, at, flush(v, 1e-290))
        store(total, at, zeros(total, FOUR))


@helper
def prefetch_row(table: Floats, i: int) -> None:
    for k in range(0, table.shape[1] + 4, 8):
        prefetch(table, i * table.shape[1] + k)


@helper
def scale(source: Floats, times: Any, out: Floats) -> None:
    """Set `out` to `times * source`."""
    for at in range(0, source.size, 4):
        store(out, at, times * load(source, at, FOUR))


@helper
def add_scaled(source: Floats, times: Any, out: Floats) -> None:
    """Add `times * source` to `out`."""
    for at in range(0, source.size, 4):
        store(out, at, load(out, at, FOUR) + times * load(source, at, FOUR))
