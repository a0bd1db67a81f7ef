"""Examples as sparse rows, and the two products that batches and test scores are made of."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from mnistreg.arrays import Ints, Numbers
from mnistreg.kernels import threads
from mnistreg.kernels.arithmetic import muladd
from mnistreg.kernels.jit import helper
from mnistreg.kernels.vectors import Lanes, load, prefetch, store, zeros

CACHE_LINE = 64
_BYTES = np.arange(256.0)


class Rows(NamedTuple):
    """Row i has `values[starts[i] : starts[i + 1]]` in the same stretch of `columns`."""

    starts: Ints
    columns: Numbers
    values: Numbers
    labels: Ints


class Cut(NamedTuple):
    """Batch t is `order[starts[t] : starts[t + 1]]`."""

    order: Ints
    starts: Ints


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float64, zeroed: bool = True) -> Numbers:
    """An array that starts on a cache line, so that no vector of a padded row straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = (np.zeros if zeroed else np.empty)(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


def storage_type(x: Numbers) -> DTypeLike:
    """The narrowest of the three types that kernels are compiled for that loses nothing."""
    return next((t for t in (np.uint8, np.float32) if np.can_cast(x.dtype, t)), np.float64)


def compress(x: Numbers, y: Ints) -> Rows:
    """Drop the zeros."""
    size = max(1, 2**20 // x.shape[1])
    pieces = [slice(first, first + size) for first in range(0, len(x), size)]
    counts = threads.spread(lambda piece: (x[piece] != 0).sum(axis=1, dtype=np.uint32), pieces)
    starts = np.append(0, np.cumsum(np.concatenate(counts), dtype=np.int64))
    places = np.arange(x.shape[1], dtype=np.uint16 if x.shape[1] < 2**15 - 1 else np.uint32)
    columns, values = np.empty(starts[-1], places.dtype), np.empty(starts[-1], storage_type(x))
    places = np.tile(places, min(size, len(x)))

    def fill(piece: slice) -> None:
        lit = np.flatnonzero(x[piece] != 0)
        stretch = slice(starts[piece.start], starts[piece.start] + len(lit))
        columns[stretch], values[stretch] = places.take(lit), x[piece].take(lit)

    threads.spread(fill, pieces)
    return Rows(starts, columns, values, np.array(y, np.int64))


@helper
def _value(values: Numbers, at: Any) -> Any:
    """A byte is looked up, which takes fewer instructions than to convert it."""
    value = values[at]
    return _BYTES[value] if isinstance(value, np.uint8) else value


@helper
def gather(rows: Rows, i: int, table: Numbers, first: int, gain: float, lanes: Lanes) -> Any:
    """The lanes from `first` on of `gain * x_i @ table[:-1] + table[-1]`."""
    width, columns, values = table.shape[1], rows.columns, rows.values
    # Unsigned, or Numba would allow for an index from the end.
    at, stop, one = np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1]), np.uint64(1)
    even = odd = zeros(table, lanes)  # two sums hide the latency of one
    while at + one < stop:
        even = muladd(_value(values, at), load(table, columns[at] * width + first, lanes), even)
        at += one
        odd = muladd(_value(values, at), load(table, columns[at] * width + first, lanes), odd)
        at += one
    if at < stop:
        even = muladd(_value(values, at), load(table, columns[at] * width + first, lanes), even)
    return muladd(gain, even + odd, load(table, table.size - width + first, lanes))


@helper
def affine(rows: Rows, i: int, table: Numbers, gain: float, out: Numbers, lanes: Lanes) -> None:
    """`out = gain * x_i @ table[:-1] + table[-1]`: the scores, if the table is theta."""
    for first in range(0, len(out), len(lanes)):
        store(out, first, gather(rows, i, table, first, gain, lanes))


@helper
def scatter(
    rows: Rows, i: int, table: Numbers, gain: float, times: Any, out: Numbers, lanes: Lanes
) -> None:
    """`table += outer([gain * x_i, 1], times * out)`: the transpose of `affine`."""
    width, columns, values = table.shape[1], rows.columns, rows.values
    stop, one = np.uint64(rows.starts[i + 1]), np.uint64(1)
    for first in range(0, width, len(lanes)):
        vector, bias = load(out, first, lanes), table.size - width + first
        store(table, bias, muladd(times, vector, load(table, bias, lanes)))
        vector, at = times * gain * vector, np.uint64(rows.starts[i])
        while at + one < stop:  # both rows are read before either is written, which is quicker
            here, there = columns[at] * width + first, columns[at + one] * width + first
            even = muladd(_value(values, at), vector, load(table, here, lanes))
            odd = muladd(_value(values, at + one), vector, load(table, there, lanes))
            store(table, here, even)
            store(table, there, odd)
            at += one + one
        if at < stop:
            here = columns[at] * width + first
            store(table, here, muladd(_value(values, at), vector, load(table, here, lanes)))


@helper
def look_ahead(rows: Rows, order: Ints, place: int) -> None:
    """Fetch the row after `order[place]`, which the hardware cannot guess in a shuffled epoch."""
    if place + 2 < len(order):
        prefetch(rows.starts, order[place + 2])
        prefetch(rows.labels, order[place + 2])
        i = order[place + 1]
        stride = CACHE_LINE // max(rows.values.itemsize, rows.columns.itemsize)
        for at in range(rows.starts[i], rows.starts[i + 1], stride):
            prefetch(rows.values, at)
            prefetch(rows.columns, at)
