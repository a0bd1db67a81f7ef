"""This kernel takes the steps of momentum, Nesterov, averaged SGD, SVRG and SAGA, lazily.

Each of these methods keeps theta and one more array, its state (a velocity, say). A step makes both
anew, as linear combinations of theta, the state and the batch's gradient. Taken literally, that
changes every weight, although a small batch has few non-zero features. So the two are never formed.
They are held as blends of two stored arrays U and V:

    theta = a U + b V
    state = c U + d V

The dense part of a step (the penalty, a velocity's decay) then changes only a, b, c and d. The
gradient is sparse, and is added to U and V through the inverse of [[a, b], [c, d]]. That inverse
loses accuracy as the steps go on. So before it costs more than two or three digits, the blends are
folded in: one pass over all weights sets U = theta and V = state.

Each coefficient is a vector of four lanes, because runs that lie side by side have their own.
"""

from typing import Any, NamedTuple

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.batches import add_outers, score
from mnistreg.kernels.internals import helper, kernel
from mnistreg.kernels.layout import WHOLE, Examples, scatter
from mnistreg.kernels.steps import Steps, add_scaled, prefetch_row, scale, to_residuals
from mnistreg.kernels.vectors import (
    FOUR,
    absolute,
    equal,
    flush,
    less,
    load,
    load_repeated,
    select,
    store,
    where_less,
    zeros,
)

_FOLD_EVERY = 256  # steps, at the latest
_SMALLEST_NORMAL = 2.0**-1022  # a process may be set to treat anything smaller as zero


class LazyArrays(NamedTuple):
    """These are the arrays that `take_steps` works on."""

    stored: Floats  # U and V
    mix: Floats  # [[a, b], [c, d]], each in four lanes
    table: Floats  # an earlier residual of each example, for SVRG and SAGA; otherwise empty
    renews: bool  # whether a step replaces its batch's rows of the table, as SAGA does
    changes: Floats  # a buffer for a batch's residuals, less their rows of the table
    gradient: Floats  # a buffer for G, which is zero except during a fold


class Blend(NamedTuple):
    """A Blend stands for u U + v V + g G. G is the batch's sum of outer([x, 1], change)."""

    u: Any
    v: Any
    g: Any


@kernel
def take_steps(examples: Examples, steps: Steps, plan: Floats, arrays: LazyArrays) -> None:
    """Take the steps as `plan[result, :, step, run]` says.

    That has the coefficients of theta, the state and the batch's mean gradient. Result 0 is the new
    theta, and result 1 the new state. Result 2 goes to the history, and is made of those new two.
    """
    rows, mix, zero = examples.rows, arrays.mix, zeros(arrays.mix, FOUR)
    theta = Blend(load(mix, 0, FOUR), load(mix, 4, FOUR), zero)
    state = Blend(load(mix, 8, FOUR), load(mix, 12, FOUR), zero)
    # Laziness stops paying once a batch has about twice as many non-zero values as theta has rows.
    size, n = len(arrays.changes), len(rows.labels)
    always_folds = size * rows.starts[-1] > 2 * n * len(arrays.gradient)
    for step in range(len(steps.shares)):
        batch = steps.order[steps.starts[step] : steps.starts[step + 1]]
        _find_changes(examples, steps.order[steps.starts[step] :], len(batch), theta, arrays)

        new_theta = _follow_plan(plan, 0, step, theta, state, len(batch))
        state = _follow_plan(plan, 1, step, theta, state, len(batch))
        theta = new_theta
        if arrays.renews:  # the state is the mean over the table, so it changes with the table
            state = Blend(state.u, state.v, state.g + 1 / len(arrays.table))

        is_due = always_folds or (steps.done + step + 1) % _FOLD_EVERY == 0
        stays_lazy = zero if is_due else _is_well_conditioned(theta, state)
        if where_less(stays_lazy, 1):  # in any lane
            theta, state = _fold(examples, batch, theta, state, stays_lazy, arrays)
        _add_to_stored(examples, batch, theta, state, arrays)

        if len(steps.history):
            tracked = _follow_plan(plan, 2, step, theta, state, 1)
            _evaluate(tracked, arrays.stored, steps.history[step])
    for place, coefficient in enumerate((theta.u, theta.v, state.u, state.v)):
        store(mix, 4 * place, coefficient)


@helper
def _find_changes(
    examples: Examples, order: Ints, size: int, theta: Blend, arrays: LazyArrays
) -> None:
    """Write the batch's residuals at theta to `examples.scores`, and their changes to a buffer."""
    residuals, changes, table = examples.scores[:size], arrays.changes[:size], arrays.table
    for place in range(size):
        prefetch_row(table, order[place])
    for which in range(1 if _is_zero(theta.v) else 2):  # a loop, so that `score` is compiled once
        score(examples, order, size, arrays.stored[which], changes)
        if which:
            add_scaled(changes, theta.v, residuals)
        else:
            scale(changes, theta.u, residuals)
    zero, width = zeros(table, FOUR), changes.shape[1]
    for place in range(size):
        to_residuals(examples, order[place], zero + 1, residuals[place])
        for k in range(0, width, 4):
            earlier = load(table, order[place] * width + k, FOUR) if len(table) else zero
            store(changes[place], k, load(residuals[place], k, FOUR) - earlier)


@helper
def _follow_plan(
    plan: Floats, result: int, step: int, theta: Blend, state: Blend, size: int
) -> Blend:
    """Return one result of the plan, for a batch of `size`. The blends' own g is ignored."""
    n_runs = plan.shape[3]
    stride = plan.shape[2] * n_runs
    at = 3 * result * stride + step * n_runs
    of_theta = load_repeated(plan, at, n_runs)
    of_state = load_repeated(plan, at + stride, n_runs)
    of_gradient = load_repeated(plan, at + 2 * stride, n_runs)
    u, v = of_theta * theta.u + of_state * state.u, of_theta * theta.v + of_state * state.v
    return Blend(u, v, of_gradient / size)


@helper
def _is_well_conditioned(theta: Blend, state: Blend) -> Any:
    """Return 1 for each run whose [[a, b], [c, d]] can be inverted accurately, and otherwise 0."""
    ad, bc = theta.u * state.v, theta.v * state.u
    determinant = absolute(ad - bc)
    is_moderate = less(0.02, determinant) * less(determinant, 50)
    return is_moderate * less(absolute(ad) + absolute(bc), 50 * determinant)


@helper
def _fold(
    examples: Examples, batch: Ints, theta: Blend, state: Blend, stays_lazy: Any, arrays: LazyArrays
) -> tuple[Blend, Blend]:
    """Set U = theta and V = state, except for the runs that stay lazy. Return the new blends."""
    stored, gradient, zero = arrays.stored, arrays.gradient, zeros(arrays.mix, FOUR)
    add_outers(examples, batch, gradient, zero + 1, arrays.changes)
    just_u, just_v = Blend(zero + 1, zero, zero), Blend(zero, zero + 1, zero)
    new_u, new_v = _choose(stays_lazy, just_u, theta), _choose(stays_lazy, just_v, state)
    size = gradient.size
    for at in range(0, size, 4):
        U, V, G = load(stored, at, FOUR), load(stored, size + at, FOUR), load(gradient, at, FOUR)
        store(stored, at, new_u.u * U + new_u.v * V + new_u.g * G)
        # Denormals are slow, and a velocity decays into them.
        store(stored, size + at, flush(new_v.u * U + new_v.v * V + new_v.g * G, 1e-290))
        store(gradient, at, zero)
    return _choose(stays_lazy, theta, just_u), _choose(stays_lazy, state, just_v)


@helper
def _add_to_stored(
    examples: Examples, batch: Ints, theta: Blend, state: Blend, arrays: LazyArrays
) -> None:
    """Add multiples of G to U and V, so that theta and the state no longer need their term g G.

    The two multiples solve a 2 x 2 system, by Cramer's rule. After a fold they are zero.
    """
    inverse = 1 / (theta.u * state.v - theta.v * state.u)
    for place in range(len(batch)):
        i, state_g = batch[place], state.g
        if arrays.renews:  # an example that was drawn twice must change the table's mean only once
            is_repeat = _renew(arrays.table[i], examples.scores[place])
            state_g = state_g - is_repeat / len(arrays.table)
        to_u, to_v = state.v * theta.g - theta.v * state_g, theta.u * state_g - state.u * theta.g
        for which in range(2):  # a loop, so that `scatter` is compiled once
            times = to_v if which else to_u
            if not _is_zero(times):
                stored, change = arrays.stored[which], arrays.changes[place]
                scatter(examples, i, WHOLE, stored, inverse * times, change)


@helper
def _renew(row: Floats, residual: Floats) -> Any:
    """Write the residual to its row of the table. Return 1 for each run that had it already."""
    same = zeros(row, FOUR) + 1
    for k in range(0, len(row), 4):
        same = same * equal(load(row, k, FOUR), load(residual, k, FOUR))
        store(row, k, load(residual, k, FOUR))
    return same


@helper
def _evaluate(blend: Blend, stored: Floats, out: Floats) -> None:
    for at in range(0, out.size, 4):
        U, V = load(stored, at, FOUR), load(stored, out.size + at, FOUR)
        store(out, at, blend.u * U + blend.v * V)


@helper
def _choose(mask: Any, a: Blend, b: Blend) -> Blend:
    return Blend(select(mask, a.u, b.u), select(mask, a.v, b.v), select(mask, a.g, b.g))


@helper
def _is_zero(vector: Any) -> Any:
    return where_less(absolute(vector), _SMALLEST_NORMAL) == 0b1111
