"""This module lays examples out as rows, and multiplies one of them with theta.

Two or four runs that take the same batches can lie side by side in one theta. They fill the lanes
that one run's classes leave empty, and each example is fetched once for all. Column c is then class
c // n_runs of run c % n_runs. So any four columns hold the runs in the same order, and one vector
of four lanes can hold what differs between them, such as the step size.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.kernels import threads
from mnistreg.kernels.internals import helper
from mnistreg.kernels.vectors import Lanes, load, muladd, prefetch, store, zeros

CACHE_LINE = 64
UPPER, LOWER, WHOLE = range(3)  # the parts of a row
_AHEAD = 3  # examples


class Rows(NamedTuple):
    """Row i has `values[starts[i] : starts[i + 1]]`, and `columns` says where.

    Sparse rows have no zeros, and a column for each value. Dense rows all share one row's columns.
    """

    starts: Ints
    columns: Numbers
    values: Numbers
    labels: Ints
    middles: Ints  # where each row's second half of the features starts; empty for dense rows


class Examples(NamedTuple):
    """These are some examples, with all that one thread needs to score batches by a theta."""

    rows: Rows
    gain: float  # 1 / pixel_scale
    n_classes: int
    n_runs: int
    classes: Floats  # the class in each column of theta, or -inf in the padding
    lanes: Lanes
    scores: Floats  # a buffer with a row for each example of a batch
    at_once: int  # the examples in one product of BLAS, or 0 if they go row by row
    inputs: Floats  # for BLAS, a buffer with their rows [gain * x, 1]


def examples_for(
    rows: Rows, gain: float, n_classes: int, n_runs: int = 1, size: int = 1, at_once: int = 0
) -> Examples:
    """Return the examples, with buffers for batches up to that size. BLAS needs dense rows."""
    classes = np.full(theta_width(n_classes, n_runs), -math.inf)
    classes[: n_runs * n_classes] = np.arange(n_classes).repeat(n_runs)
    lanes, scores = (0,) * _n_lanes(n_classes, n_runs), aligned((size, len(classes)))
    inputs = np.empty((size, len(rows.columns) + 1) if at_once else (0, 1))
    inputs[:, -1] = 1
    return Examples(rows, gain, n_classes, n_runs, classes, lanes, scores, at_once, inputs)


def theta_width(n_classes: int, n_runs: int = 1) -> int:
    n_lanes = _n_lanes(n_classes, n_runs)
    return -(-n_runs * n_classes // n_lanes) * n_lanes


def _n_lanes(n_classes: int, n_runs: int) -> int:
    """Return how many columns of theta a kernel takes at a time: all of one run's, up to 16."""
    # Other lanes mean compiling again, so several runs get their own only to save a whole vector.
    return 20 if n_runs > 1 and n_classes in (9, 10) else min(16, -(-n_classes // 4) * 4)


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float64, zeroed: bool = True) -> Numbers:
    """Return an array that starts on a cache line, so that no vector in it straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = (np.zeros if zeroed else np.empty)(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


def storage_type(x: Numbers) -> DTypeLike:
    """Return the narrowest of uint8, float32 and float64 that holds x exactly."""
    return next((t for t in (np.uint8, np.float32) if np.can_cast(x.dtype, t)), np.float64)


def _places(x: Numbers) -> Numbers:
    return np.arange(x.shape[1], dtype=np.uint16 if x.shape[1] < 2**15 - 1 else np.uint32)


def _rows(starts: Ints, columns: Numbers, values: Numbers, y: Ints, middles: Ints) -> Rows:
    values.flags.writeable = False  # as the user's may be, since Numba compiles for each case
    return Rows(starts, columns, values, np.array(y, np.int64), middles)


def dense_rows(x: Numbers, y: Ints) -> Rows:
    """Return the examples as dense rows, if possible without a copy."""
    values = np.ascontiguousarray(x, storage_type(x)).ravel()
    return _rows(x.shape[1] * np.arange(len(x) + 1), _places(x), values, y, np.arange(0))


def compress(x: Numbers, y: Ints) -> Rows:
    """Return the examples as sparse rows, without their zeros."""
    size = max(1, 2**20 // x.shape[1])
    pieces = [slice(first, first + size) for first in range(0, len(x), size)]
    counts = threads.spread(lambda piece: (x[piece] != 0).sum(axis=1, dtype=np.uint32), pieces)
    starts = np.append(0, np.cumsum(np.concatenate(counts), dtype=np.int64))
    places = _places(x)
    columns, values = np.empty(starts[-1], places.dtype), np.empty(starts[-1], storage_type(x))
    places, middles = np.tile(places, min(size, len(x))), np.empty(len(x), np.int64)

    def fill(piece: slice) -> None:
        nonzero = np.flatnonzero(x[piece] != 0)
        span = slice(starts[piece.start], starts[piece.start] + len(nonzero))
        columns[span], values[span] = places.take(nonzero), x[piece].take(nonzero)
        halfway = x.shape[1] * np.arange(len(middles[piece])) + x.shape[1] // 2
        middles[piece] = span.start + np.searchsorted(nonzero, halfway)

    threads.spread(fill, pieces)
    return _rows(starts, columns, values, y, middles)


@helper
def _row(rows: Rows, i: int, part: int) -> tuple[Numbers, Numbers]:
    """Return the columns and the values of a part of row i. A dense row has no halves."""
    start = rows.middles[i] if part == LOWER else rows.starts[i]
    stop = rows.middles[i] if part == UPPER else rows.starts[i + 1]
    return rows.columns[start if len(rows.middles) else 0 :], rows.values[start:stop]


@helper
def _dot(row: tuple[Numbers, Numbers], table: Numbers, first: int, lanes: Lanes) -> Any:
    width, (columns, values) = table.shape[1], row
    # Unsigned, or Numba would allow for an index from the end.
    at, stop, one = np.uint64(0), np.uint64(len(values)), np.uint64(1)
    even = odd = zeros(table, lanes)  # two sums hide the latency of one
    while at + one < stop:
        even = muladd(values[at], load(table, columns[at] * width + first, lanes), even)
        at += one
        odd = muladd(values[at], load(table, columns[at] * width + first, lanes), odd)
        at += one
    if at < stop:
        even = muladd(values[at], load(table, columns[at] * width + first, lanes), even)
    return even + odd


@helper
def gather(rows: Rows, i: int, table: Numbers, first: int, gain: float, lanes: Lanes) -> Any:
    """Return a vector of `gain * x_i @ table[:-1] + table[-1]`, for sparse rows, from `first`."""
    start, bias = rows.starts[i], load(table, table.size - table.shape[1] + first, lanes)
    row = rows.columns[start:], rows.values[start : rows.starts[i + 1]]
    return muladd(gain, _dot(row, table, first, lanes), bias)


@helper
def affine(examples: Examples, i: int, part: int, theta: Floats, out: Floats) -> None:
    """Write example i's scores, `[gain * x_i, 1] @ theta`, to `out`. A lower half adds to them."""
    row, lanes = _row(examples.rows, i, part), examples.lanes
    so_far = out if part == LOWER else theta[-1]
    for first in range(0, len(out), len(lanes)):
        terms = _dot(row, theta, first, lanes)
        store(out, first, muladd(examples.gain, terms, load(so_far, first, lanes)))


@helper
def scatter(
    examples: Examples, i: int, part: int, table: Floats, times: Any, residual: Floats
) -> None:
    """Add `outer([gain * x_i, 1], times * residual)` to `table`. A lower half leaves out the 1."""
    gain, lanes = examples.gain, examples.lanes
    width, (columns, values) = table.shape[1], _row(examples.rows, i, part)
    for first in range(0, width, len(lanes)):
        vector, bias = load(residual, first, lanes), table.size - width + first
        if part != LOWER:
            store(table, bias, muladd(times, vector, load(table, bias, lanes)))
        vector = times * gain * vector
        for at in range(np.uint64(len(values))):
            row = columns[at] * width + first
            store(table, row, muladd(values[at], vector, load(table, row, lanes)))


@helper
def look_ahead(rows: Rows, order: Ints, place: int) -> None:
    """Prefetch a row soon after `order[place]`, which the CPU cannot guess in a shuffled epoch."""
    if place + 2 * _AHEAD < len(order):
        later, i = order[place + 2 * _AHEAD], order[place + _AHEAD]
        prefetch(rows.starts, later)
        prefetch(rows.middles, later)
        prefetch(rows.labels, later)
        stride = CACHE_LINE // max(rows.values.itemsize, rows.columns.itemsize)
        for at in range(rows.starts[i], rows.starts[i + 1], stride):
            prefetch(rows.values, at)
            prefetch(rows.columns, at if len(rows.middles) else 0)
