"""Steps of rules that are linear in theta, one more array (the state) and the batch's gradient.

    [theta, state] = mix @ arrays

The dense part of a step (the penalty, a velocity's decay, SAGA's mean) then changes only the four
numbers of `mix`, and a small batch touches only its lit pixels. Now and then `mix` is folded into
the arrays, in one pass, so that inverting it never costs more than two or three digits.

Each of those numbers is a vector of four lanes, because runs that lie side by side have their own.
"""

from typing import Any

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.arithmetic import absolute, all_less, equal, flush, less, select
from mnistreg.kernels.columns import Columns
from mnistreg.kernels.jit import helper, kernel
from mnistreg.kernels.rows import Cut, Rows, affine, look_ahead, scatter
from mnistreg.kernels.steps import to_residuals
from mnistreg.kernels.vectors import FOUR, load, load_repeated, prefetch, store, zeros

_FOLD_EVERY = 256  # steps, at the latest
_LEAST = 2.0**-1022  # that is no denormal, which a process may be set to take for zero


@kernel
def take_steps(
    rows: Rows,
    batches: Cut,
    done: int,
    plan: Floats,
    gain: float,
    columns: Columns,
    arrays: Floats,
    mix: Floats,
    table: Floats,
    renews: bool,
    scratch: Floats,
    total: Floats,
    history: Floats,
) -> None:
    """Step through the batches. `total` must be zero.

    With G the batch's mean of (residual - table) [x, 1]', a step makes the new theta and state by
    `plan[:2, :, step, run] @ [theta, state, G]`. Of those, `plan[2, :2, step, run]` goes to
    `history`. The table and the history may be empty.
    """
    order, starts = batches
    (n_runs, classes, lanes), zero = columns, zeros(mix, FOUR)
    size, width, one = scratch.shape[1], len(classes), zero + 1
    a, b, c, d = load(mix, 0, FOUR), load(mix, 4, FOUR), load(mix, 8, FOUR), load(mix, 12, FOUR)
    # Touching a batch's pixels twice costs more than a pass over the weights from about here on.
    eager = size * rows.starts[-1] > 2 * len(total) * len(rows.labels)
    for step in range(plan.shape[2]):
        first, count = starts[step], starts[step + 1] - starts[step]
        for place in range(count):
            i, fresh, change = order[first + place], scratch[0, place], scratch[1, place]
            look_ahead(rows, order, first + place)
            _fetch_row(table, i)
            for array in range(1 if _is_zero(b) else 2):
                affine(rows, i, arrays[array], gain, change, lanes)
                for k in range(0, width, 4):
                    term = (b if array else a) * load(change, k, FOUR)
                    store(fresh, k, load(fresh, k, FOUR) + term if array else term)
            to_residuals(fresh, one, rows.labels[i], classes, n_runs)
            for k in range(0, width, 4):
                remembered = load(table, i * width + k, FOUR) if len(table) else zero
                store(change, k, load(fresh, k, FOUR) - remembered)

        p, q, to_theta = _row(plan, 0, step)
        r, s, to_state = _row(plan, 1, step)
        a, b, c, d = p * a + q * c, p * b + q * d, r * a + s * c, r * b + s * d
        to_theta, to_state = to_theta / count, to_state / count + (1 / len(table) if renews else 0)
        is_due = eager or (done + step + 1) % _FOLD_EVERY == 0
        waits = zero if is_due else _well_conditioned(a * d, b * c)  # 0 for a run that folds now
        if not all_less(0, waits):
            for place in range(count):
                scatter(rows, order[first + place], total, gain, one, scratch[1, place], lanes)
            theta = select(waits, 1, a), select(waits, 0, b), select(waits, 0, to_theta)
            state = select(waits, 0, c), select(waits, 1, d), select(waits, 0, to_state)
            _fold(arrays, theta, state, total)
            a, b, to_theta = select(waits, a, 1), select(waits, b, 0), select(waits, to_theta, 0)
            c, d, to_state = select(waits, c, 0), select(waits, d, 1), select(waits, to_state, 0)
        inverse = 1 / (a * d - b * c)
        for place in range(count):
            i, of_state = order[first + place], to_state
            if renews:  # an example that was drawn twice has been counted once too often
                of_state = to_state - _renew(table[i], scratch[0, place]) / len(table)
            for array in range(2):
                times = a * of_state - c * to_theta if array else d * to_theta - b * of_state
                if not _is_zero(times):
                    scatter(rows, i, arrays[array], gain, inverse * times, scratch[1, place], lanes)
        if len(history):
            p, q, _ = _row(plan, 2, step)
            _combine(arrays, p * a + q * c, p * b + q * d, history[step])
    for place, number in enumerate((a, b, c, d)):
        store(mix, 4 * place, number)


@kernel
def add_changes(
    rows: Rows,
    order: Ints,
    gain: float,
    columns: Columns,
    theta: Floats,
    table: Floats,
    renew: bool,
    out: Floats,
    scratch: Floats,
) -> None:
    """Add the examples' (residual - table) [x, 1]' to `out`, and `renew` the table if asked."""
    (n_runs, classes, lanes), ones = columns, zeros(theta, FOUR) + 1
    for place in range(len(order)):
        i = order[place]
        look_ahead(rows, order, place)
        _fetch_row(table, i)
        affine(rows, i, theta, gain, scratch, lanes)
        to_residuals(scratch, ones, rows.labels[i], classes, n_runs)
        for k in range(0, len(scratch), 4):
            fresh, at = load(scratch, k, FOUR), i * len(scratch) + k
            store(scratch, k, fresh - load(table, at, FOUR))
            if renew:
                store(table, at, fresh)
        scatter(rows, i, out, gain, ones, scratch, lanes)


@helper
def _is_zero(vector: Any) -> Any:
    return all_less(absolute(vector), _LEAST)


@helper
def _row(plan: Floats, row: int, step: int) -> tuple[Any, Any, Any]:
    """`plan[row, :, step]`."""
    n_runs = plan.shape[3]
    stride = plan.shape[2] * n_runs
    at = 3 * row * stride + step * n_runs
    return (
        load_repeated(plan, at, n_runs),
        load_repeated(plan, at + stride, n_runs),
        load_repeated(plan, at + 2 * stride, n_runs),
    )


@helper
def _renew(row: Floats, fresh: Floats) -> Any:
    """Write the residual to its row of the table. 1 in the lanes where it was there already."""
    same = zeros(row, FOUR) + 1
    for k in range(0, len(row), 4):
        same = same * equal(load(row, k, FOUR), load(fresh, k, FOUR))
        store(row, k, load(fresh, k, FOUR))
    return same


@helper
def _fetch_row(table: Floats, i: int) -> None:
    for k in range(0, table.shape[1] + 4, 8):
        prefetch(table, i * table.shape[1] + k)


@helper
def _well_conditioned(along: Any, across: Any) -> Any:
    determinant = absolute(along - across)
    is_moderate = less(0.02, determinant) * less(determinant, 50)
    return is_moderate * less(absolute(along) + absolute(across), 50 * determinant)


@helper
def _fold(arrays: Floats, theta: Any, state: Any, total: Floats) -> None:
    """Make the arrays these multiples of the two and of `total`, which is cleared."""
    for at in range(0, total.size, 4):
        u, v, g = load(arrays, at, FOUR), load(arrays, total.size + at, FOUR), load(total, at, FOUR)
        store(arrays, at, theta[0] * u + theta[1] * v + theta[2] * g)
        new_state = state[0] * u + state[1] * v + state[2] * g
        store(arrays, total.size + at, flush(new_state, 1e-290))  # denormals are slow
        store(total, at, zeros(total, FOUR))


@helper
def _combine(arrays: Floats, a: Any, b: Any, out: Floats) -> None:
    for at in range(0, out.size, 4):
        store(out, at, a * load(arrays, at, FOUR) + b * load(arrays, out.size + at, FOUR))
