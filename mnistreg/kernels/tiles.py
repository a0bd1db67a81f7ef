"""A tile is a small matrix of sums, held in registers while outer products are added to it.

The plain way repeats each number of the column across a vector: one load for every multiply-add,
and the loads are what limits it. So two numbers (a, b) are loaded at once, as (a, b, a, b), and
multiply both the row and the row with its neighbouring lanes swapped. Two rows of the tile are then
interleaved in two registers, until `in_order` sorts them out. An odd last row goes the plain way.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mnistreg.kernels.arithmetic import emit_muladd
from mnistreg.kernels.internals import pack_struct
from mnistreg.kernels.vectors import INDEX, Vector, address, repeat, shuffle

_PAIR = ir.VectorType(ir.DoubleType(), 2)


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
