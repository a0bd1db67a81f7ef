"""This module lays the training set out for the two matrix products of a full pass.

A panel is a few rows of a matrix, one in each vector lane, without the columns where all of them
are zero. Its product with a dense table keeps the running sums of all classes in registers, and
stores nothing until the end. Scores need panels of examples, and gradients need panels of pixels.
Rows that are non-zero in the same places are put together, which keeps the panels sparse.

Those sums are a tile: a small matrix to which outer products of a column and a row are added. The
plain way repeats each number of the column across a vector: one load for every multiply-add, and
the loads are what limits it. So two numbers (a, b) are loaded at once, as (a, b, a, b), and
multiply both the row and the row with its neighbouring lanes swapped. Two rows of the tile are then
interleaved in two registers, until `in_order` sorts them out. An odd last row goes the plain way.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.kernels.internals import address, helper, kernel, pack_struct, processor
from mnistreg.kernels.vectors import (
    INDEX,
    Lanes,
    Vector,
    count_ones,
    emit_muladd,
    load,
    prefetch,
    repeat,
    shuffle,
    store,
)

_PAIR = ir.VectorType(ir.DoubleType(), 2)

WIDTH = 8 if "avx512f" in processor()[1] else 4  # one register of float64
LANES = (0,) * WIDTH
GROUP = 512  # examples whose residuals stay in the cache between the two products
_AHEAD = 512  # columns whose values are asked for before they are needed
_CANDIDATES = 256  # rows that are searched for the one most like a panel


@intrinsic
def zero_tile(_: Any, height: Any, lanes: Any) -> Any:
    """Return a float64 tile of zeros, with `len(height)` rows and `len(lanes)` columns."""
    tile = Vector(types.float64, height.count * lanes.count, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(context.get_value_type(tile), None)

    return tile(height, lanes), emit


def _widen(builder: Any, values: Any, doubles: Any) -> Any:
    """Emit the conversion of bytes or float32 to float64."""
    if values.type == doubles:
        return values
    if not isinstance(values.type.element, ir.IntType):
        return builder.fpext(values, doubles)
    # A byte put in the low bits of 2**52 gives 2**52 + byte, sooner than a conversion would.
    words = ir.VectorType(ir.IntType(64), doubles.count)
    large = ir.Constant(doubles, [2.0**52] * doubles.count)
    bits = builder.or_(builder.zext(values, words), builder.bitcast(large, words))
    return builder.fsub(builder.bitcast(bits, doubles), large)


@intrinsic
def add_outer(_: Any, tile: Any, column: Any, offset: Any, row: Any) -> Any:
    """Return `tile + outer(column.flat[offset:], row)`. The row may hold bytes or floats."""
    lanes = range(row.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, start = args[0], address(context, builder, column, *args[1:3])
        straight = _widen(builder, builder.extract_value(args[3], 0), sums.type.elements[0])
        swapped = shuffle(builder, straight, straight, [lane ^ 1 for lane in lanes])
        added: list[Any] = []
        for place in range(0, len(tile.lengths) - 1, 2):
            at = builder.bitcast(builder.gep(start, [INDEX(place)]), _PAIR.as_pointer())
            pair = builder.load(at, typ=_PAIR, align=8)
            pairs = shuffle(builder, pair, pair, [lane % 2 for lane in lanes])
            for values in (straight, swapped):
                so_far = builder.extract_value(sums, len(added))
                added.append(emit_muladd(builder, pairs, values, so_far))
        if len(tile.lengths) % 2:
            number = builder.load(builder.gep(start, [INDEX(len(added))]))
            repeated = repeat(builder, number, straight.type)
            so_far = builder.extract_value(sums, len(added))
            added.append(emit_muladd(builder, repeated, straight, so_far))
        return pack_struct(builder, added)

    return tile(tile, column, types.intp, row), emit


@intrinsic
def in_order(_: Any, tile: Any) -> Any:
    """Return the tile as a plain vector, row after row."""
    width = tile.lengths[0]
    evens = range(0, width, 2)
    upper = [lane for even in evens for lane in (even, width + even)]
    lower = [lane for even in evens for lane in (width + even + 1, even + 1)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = []
        for place in range(0, len(tile.lengths) - 1, 2):
            straight = builder.extract_value(args[0], place)
            swapped = builder.extract_value(args[0], place + 1)
            rows += [shuffle(builder, straight, swapped, lanes) for lanes in (upper, lower)]
        if len(tile.lengths) % 2:
            rows.append(builder.extract_value(args[0], len(rows)))
        return pack_struct(builder, rows)

    return tile(tile), emit


class Panels(NamedTuple):
    """Panel p has the rows `starts[p] : starts[p + 1]` of `values`, one for each of its columns."""

    starts: Ints
    columns: Numbers
    values: Numbers  # (n, WIDTH)


def class_tile(n_columns: int) -> Lanes:
    """Cut a table's columns into the fewest equal tiles that fit the registers, and return one."""
    tiles = -(-n_columns // 12)
    return (0,) * -(-n_columns // tiles)


def alike_order(x: Numbers) -> Ints:
    """Return an order of the rows in which those of a panel are non-zero in similar places."""
    nonzero = np.packbits(x != 0, axis=1)
    words = np.zeros((len(x), -(-nonzero.shape[1] // 8)), np.uint64)
    words.view(np.uint8)[:, : nonzero.shape[1]] = nonzero
    order = np.argsort(-np.bitwise_count(words).sum(axis=1, dtype=int), kind="stable")
    _match(words, order, np.empty_like(words[0]))
    return order


@kernel
def _match(nonzero: Numbers, order: Ints, panel: Numbers) -> None:
    """Fill each panel with the rows whose non-zero places differ least from its own so far."""
    for place in range(len(order)):
        if place % WIDTH == 0:
            for word in range(len(panel)):
                panel[word] = nonzero[order[place], word]
            continue
        best, fewest = place, 64 * len(panel)
        for candidate in range(place, min(place + _CANDIDATES, len(order))):
            row, unlike = nonzero[order[candidate]], 0
            for word in range(len(panel)):
                unlike += count_ones(panel[word] ^ row[word])
            if unlike < fewest:
                best, fewest = candidate, unlike
        order[place], order[best] = order[best], order[place]
        for word in range(len(panel)):
            panel[word] |= nonzero[order[place], word]


def lay_out(x: Numbers, pixels: Ints) -> tuple[Panels, Panels]:
    """Return [x, 1] as panels of examples, and as each group's panels of `pixels` and the 1s."""
    n, n_features = x.shape
    height, width = -(-n // GROUP) * GROUP, -(-(n_features + 1) // WIDTH) * WIDTH
    dense = np.zeros((height, width), x.dtype)
    dense[:n, :n_features], dense[:n, n_features] = x, 1
    order = np.append(pixels, np.arange(n_features, width))
    by_pixel = dense.reshape(-1, GROUP, width).transpose(0, 2, 1).take(order, axis=1)
    return _panels(dense), _panels(by_pixel.reshape(-1, GROUP))


def _panels(matrix: Numbers) -> Panels:
    """Return the matrix as panels, each of WIDTH neighbouring rows."""
    length = matrix.shape[1]
    rows = matrix.reshape(-1, WIDTH, length)
    is_used = rows.any(axis=1)
    panels, columns = np.divmod(np.flatnonzero(is_used), length)
    starts = np.append(0, is_used.sum(axis=1).cumsum())
    values = rows[panels, :, columns]
    return Panels(starts, columns.astype(np.uint16 if length < 2**16 else np.uint32), values)


@helper
def product(panels: Panels, panel: int, table: Floats, out: Floats, tile: Lanes) -> None:
    """Set `out[k, lane]` to `panel[lane] @ table[:, k]`. The tile divides the table's width."""
    width = table.shape[1]
    for first in range(0, width, len(tile)):
        sums = zero_tile(tile, LANES)
        for at in range(np.uint64(panels.starts[panel]), np.uint64(panels.starts[panel + 1])):
            prefetch(panels.values, (np.int64(at) + _AHEAD) * WIDTH)
            values = load(panels.values, np.int64(at) * WIDTH, LANES)
            sums = add_outer(sums, table, panels.columns[at] * width + first, values)
        store(out, first * WIDTH, in_order(sums))
