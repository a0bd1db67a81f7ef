"""Steps that scale each weight by running means of its gradient and of that gradient's square."""

import math
from typing import NamedTuple

from mnistreg.arrays import Floats
from mnistreg.kernels.arithmetic import flush, sqrt
from mnistreg.kernels.columns import Columns
from mnistreg.kernels.jit import kernel
from mnistreg.kernels.rows import Cut, Rows
from mnistreg.kernels.steps import add_gradients
from mnistreg.kernels.vectors import FOUR, load, load_repeated, store, zeros


class Memory(NamedTuple):
    """The share of itself that each running mean keeps at a step."""

    mean: float
    square: float
    is_corrected: bool  # for their start at zero


@kernel
def take_steps(
    rows: Rows,
    batches: Cut,
    step_sizes: Floats,
    shares: Floats,
    l2: float,
    gain: float,
    columns: Columns,
    memory: Memory,
    done: int,
    state: Floats,
    scratch: Floats,
    history: Floats,
) -> None:
    """`state` is theta, the two means, and room for a sum of gradients."""
    (order, starts), theta = batches, state[0]
    for step in range(len(step_sizes)):
        batch = order[starts[step] : starts[step + 1]]
        add_gradients(rows, batch, theta, gain, columns, state[3], scratch)
        share = shares[step]
        update(state, share / len(batch), share * l2, memory, step_sizes[step], done + step + 1)
        for at in range(0, theta.size if len(history) else 0, 4):
            store(history, step * theta.size + at, load(theta, at, FOUR))


@kernel
def update(
    state: Floats, share: float, l2: float, memory: Memory, step_size: Floats, t: int
) -> None:
    """One pass over the weights, for g = share * total + l2 * theta. It also clears `total`."""
    theta, mean, square, total = state[0], state[1], state[2], state[3]
    rate, unbias = load_repeated(step_size, 0, len(step_size)), 1.0
    if memory.is_corrected:
        rate = rate / (1 - math.pow(memory.mean, t))
        unbias = 1 / (1 - math.pow(memory.square, t))
    for at in range(0, theta.size, 4):
        weights = load(theta, at, FOUR)
        g = share * load(total, at, FOUR) + l2 * weights
        m = memory.mean * load(mean, at, FOUR) + (1 - memory.mean) * g
        v = memory.square * load(square, at, FOUR) + (1 - memory.square) * g * g
        store(theta, at, weights - rate * m / (sqrt(unbias * v) + 1e-8))
        store(mean, at, flush(m, 1e-290))  # denormals are slow
        store(square, at, flush(v, 1e-290))
        store(total, at, zeros(total, FOUR))
