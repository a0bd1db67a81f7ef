"""This module gives Numba kernels SIMD vectors, and moves them to and from arrays.

These are generic LLVM vectors, which compile for any CPU. A vector's length must be known when
compiling, so it is passed as a type: `lanes` is a tuple, and only its length matters.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from mnistreg.kernels.internals import declare_function, first_element, pack_struct

Lanes: TypeAlias = tuple[int, ...]
ONE, TWO, FOUR = (0,), (0,) * 2, (0,) * 4  # four lanes divide every width of theta
INDEX = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    """A Vector is held in pieces whose lengths are powers of two (12 = 8 + 4), as LLVM prefers."""

    def __init__(self, dtype: Any, count: int, piece: int = 256) -> None:
        self.dtype, self.count = dtype, count
        whole, rest = divmod(count, piece)
        powers = [2**bit for bit in reversed(range(rest.bit_length()))]
        self.lengths = [piece] * whole + [power for power in powers if rest & power]
        super().__init__(f"Vector({dtype}, {self.lengths})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        pieces = [ir.VectorType(element, length) for length in vector.lengths]
        super().__init__(manager, vector, ir.LiteralStructType(pieces))


def address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(first_element(context, builder, kind, array), [offset])


def call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(declare_function(builder.module, kind, name), args)


def shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    """Emit a vector of the chosen lanes of a and b, which are numbered end to end."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INDEX, len(lanes)), lanes))


def repeat(builder: Any, number: Any, kind: Any) -> Any:
    """Emit a piece of that kind, with the number in every lane."""
    first = builder.insert_element(ir.Constant(kind, None), number, INDEX(0))
    return shuffle(builder, first, first, [0] * kind.count)


def _pieces(context: Any, builder: Any, kind: Any, args: Any, vector: Vector) -> Iterator[Any]:
    """Yield the address and the type of each piece of the vector at `array.flat[offset]`."""
    at = address(context, builder, kind, *args[:2])
    for piece in context.get_value_type(vector).elements:
        yield builder.bitcast(at, piece.as_pointer()), piece
        at = builder.gep(at, [INDEX(piece.count)])


@intrinsic
def zeros(_: Any, array: Any, lanes: Any) -> Any:
    """Return a vector of zeros of the array's dtype."""
    vector = Vector(array.dtype, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(context.get_value_type(vector), None)

    return vector(array, lanes), emit


@intrinsic
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Return `array.flat[offset : offset + len(lanes)]`. The array must be contiguous."""
    vector = Vector(array.dtype, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pieces = [
            builder.load(at, typ=piece, align=array.dtype.bitwidth // 8)
            for at, piece in _pieces(context, builder, array, args, vector)
        ]
        return pack_struct(builder, pieces)

    return vector(array, types.intp, lanes), emit


@intrinsic
def load_repeated(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """Return 1, 2 or 4 values from `array.flat[offset]` on, repeated to fill four lanes."""
    vector = Vector(array.dtype, 4)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, last = address(context, builder, array, *args[:2]), args[2]
        last = builder.sub(last, last.type(1))
        four = ir.Constant(context.get_value_type(vector).elements[0], None)
        for lane in range(4):
            at = builder.gep(start, [builder.and_(last, last.type(lane))])
            four = builder.insert_element(four, builder.load(at), INDEX(lane))
        return pack_struct(builder, [four])

    return vector(array, types.intp, types.intp), emit


@intrinsic
def exchange(_: Any, vector: Any, lanes: Any) -> Any:
    """Swap neighbouring blocks of `len(lanes)` lanes, in a vector of one piece."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        piece = builder.extract_value(args[0], 0)
        order = [lane ^ lanes.count for lane in range(vector.count)]
        return pack_struct(builder, [shuffle(builder, piece, piece, order)])

    return vector(vector, lanes), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write the vector at `array.flat[offset]`. A float32 array rounds a float64 vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target = Vector(array.dtype, vector.count, vector.lengths[0])
        for place, (at, kind) in enumerate(_pieces(context, builder, array, args, target)):
            piece = builder.extract_value(args[2], place)
            piece = piece if piece.type == kind else builder.fptrunc(piece, kind)
            builder.store(piece, at, align=array.dtype.bitwidth // 8)

    return types.void(array, types.intp, vector), emit


@intrinsic
def transpose(_: Any, source: Any, at: Any, stride: Any, out: Any, to: Any, step: Any) -> Any:
    """Set `out.flat[to + i * step + j] = source.flat[at + j * stride + i]` for i, j below 4."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        four = ir.VectorType(context.get_value_type(source.dtype), 4)

        def row(kind: Any, layout: Any, place: int) -> Any:
            array, start, stride = layout
            offset = builder.add(start, builder.mul(stride, stride.type(place)))
            return builder.bitcast(
                address(context, builder, kind, array, offset), four.as_pointer()
            )

        align = source.dtype.bitwidth // 8
        rows = [builder.load(row(source, args[:3], j), typ=four, align=align) for j in range(4)]
        for odd in (0, 1):
            picked = [odd, odd + 4, odd + 2, odd + 6]
            upper = shuffle(builder, rows[0], rows[1], picked)
            lower = shuffle(builder, rows[2], rows[3], picked)
            for i, lanes in ((odd, [0, 1, 4, 5]), (odd + 2, [2, 3, 6, 7])):
                column = shuffle(builder, upper, lower, lanes)
                builder.store(column, row(out, args[3:], i), align=align)

    return types.void(source, types.intp, types.intp, out, types.intp, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for `array.flat[offset]` to be brought into the cache. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        at = builder.bitcast(address(context, builder, array, *args), ir.IntType(8).as_pointer())
        flags = (INDEX(flag) for flag in (0, 3, 1))  # read, keep, data
        call(builder, "llvm.prefetch.p0", ir.VoidType(), at, *flags)

    return types.void(array, types.intp), emit
