"""This module gives Numba kernels SIMD vectors, with their loads, stores and arithmetic.

These are generic LLVM vectors, which compile for any CPU. A vector's length must be known when
compiling, so it is passed as a type: `lanes` is a tuple, and only its length matters.

In arithmetic, a number stands for a vector with it in every lane, and a shorter one is repeated.
"""

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mnistreg.kernels.internals import address, declare_function, pack_struct

Lanes: TypeAlias = tuple[int, ...]
ONE, TWO, FOUR = (0,), (0,) * 2, (0,) * 4  # four lanes divide every width of theta
INDEX = ir.IntType(32)

# log(2) in two parts. The first has so few bits that its whole multiples are exact.
_LOG_2 = 0.693145751953125, 1.4286068203094173e-06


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


def _operand(builder: Any, value: Any, kind: Any, place: int, piece: Any, vector: Vector) -> Any:
    """Emit what `value` has in the lanes of that piece of `vector`."""
    if kind == vector:
        return builder.extract_value(value, place)
    if isinstance(kind, Vector):
        short = builder.extract_value(value, 0)
        return shuffle(builder, short, short, [lane % kind.count for lane in range(piece.count)])
    return repeat(builder, value, piece)


def _longest(*kinds: Any) -> Any:
    vectors = [kind for kind in kinds if isinstance(kind, Vector)]
    return max(vectors, key=lambda vector: vector.count, default=None)


def _by_pieces(operation: Callable[..., Any], *kinds: Any) -> Any:
    """Return the signature and the code of an intrinsic that applies `operation` to each piece."""
    vector = _longest(*kinds)
    kinds = tuple(kind if isinstance(kind, Vector) else vector.dtype for kind in kinds)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cast = map(partial(context.cast, builder), args, signature.args, kinds)
        typed, pieces = list(zip(cast, kinds, strict=True)), []
        for place, piece in enumerate(context.get_value_type(vector).elements):
            operands = [_operand(builder, *one, place, piece, vector) for one in typed]
            pieces.append(operation(builder, *operands))
        return pack_struct(builder, pieces)

    return vector(*kinds), emit


def _lanewise(operation: Callable[..., Any]) -> Any:
    """Make an intrinsic of a function that emits the code for one piece of each operand."""
    return intrinsic(wraps(operation)(lambda _, *kinds: _by_pieces(operation, *kinds)))


def _define(symbol: Callable[..., Any], operation: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _by_pieces(operation, *signature.args)[1](context, builder, signature, args)

    type_callable(symbol)(lambda _: lambda a, b: _longest(a, b))
    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(symbol, *kinds)(emit)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


def emit_muladd(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Emit `a * b + c`, fused where the CPU can."""
    return _builtin(builder, "fmuladd", a, b, c)


muladd = _lanewise(emit_muladd)


def _builtin(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    bits = 64 if isinstance(kind.element, ir.DoubleType) else 32
    return call(builder, f"llvm.{name}.v{kind.count}f{bits}", kind, *args)


@_lanewise
def exp(builder: Any, x: Any) -> Any:
    """Return exp of float64 lanes <= 0. Results below 1e-260 become 0, as denormals are slow.

    It takes exp(x) = 2**m exp(r). As |r| <= log(2) / 2, 14 terms of its series are enough.
    """

    def every(number: float, kind: Any = x.type) -> Any:
        return ir.Constant(kind, [number] * x.type.count)

    rounder = every(1.5 * 2**52 + 1023)  # adding it leaves m's biased exponent in the low bits
    shifted = emit_muladd(builder, x, every(1 / math.log(2)), rounder)
    m, r = builder.fsub(shifted, rounder), x
    for part in _LOG_2:
        r = emit_muladd(builder, m, every(-part), r)
    # Estrin's scheme joins neighbouring terms, round by round, so that few wait for each other.
    terms, power = [every(1 / math.factorial(degree)) for degree in range(2, 14)], r
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        joined = [emit_muladd(builder, high, power, low) for low, high in pairs]
        terms, power = joined + terms[2 * len(joined) :], builder.fmul(power, power)
    series = builder.fadd(emit_muladd(builder, terms[0], builder.fmul(r, r), r), every(1.0))
    whole = ir.VectorType(ir.IntType(64), x.type.count)
    scale = builder.bitcast(builder.shl(builder.bitcast(shifted, whole), every(52, whole)), x.type)
    tiny = builder.fcmp_ordered("<", x, every(-600.0))
    return builder.select(tiny, every(0.0), builder.fmul(series, scale))


@_lanewise
def absolute(builder: Any, x: Any) -> Any:
    return _builtin(builder, "fabs", x)


@_lanewise
def sqrt(builder: Any, x: Any) -> Any:
    return _builtin(builder, "sqrt", x)


@_lanewise
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_lanewise
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_lanewise
def equal(builder: Any, a: Any, b: Any) -> Any:
    """Return 1 in the lanes where a == b, and 0 in the others."""
    return builder.uitofp(builder.fcmp_ordered("==", a, b), a.type)


@_lanewise
def less(builder: Any, a: Any, b: Any) -> Any:
    """Return 1 in the lanes where a < b, and 0 in the others."""
    return builder.uitofp(builder.fcmp_ordered("<", a, b), a.type)


@_lanewise
def select(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    """Return a in the lanes where the mask is 1, and b where it is 0."""
    return builder.select(builder.fcmp_ordered(">", mask, ir.Constant(mask.type, None)), a, b)


@_lanewise
def flush(builder: Any, x: Any, least: Any) -> Any:
    """Return the vector with zero in the lanes that are nearer to zero than `least`."""
    size = _builtin(builder, "fabs", x)
    return builder.select(builder.fcmp_ordered("<", size, least), ir.Constant(x.type, None), x)


@intrinsic
def where_less(_: Any, a: Any, b: Any) -> Any:
    """Return a number whose bit j is set if a < b in lane j. The vectors must be one piece."""
    signature, compare = _by_pieces(lambda code, a, b: code.fcmp_ordered("<", a, b), a, b)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.extract_value(compare(context, builder, signature, args), 0)
        return builder.zext(builder.bitcast(lanes, ir.IntType(lanes.type.count)), ir.IntType(64))

    return types.int64(*signature.args), emit


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    """Return the number of bits that are set in a uint64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), emit
