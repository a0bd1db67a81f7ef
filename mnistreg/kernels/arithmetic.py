"""This module gives vectors lane-by-lane arithmetic, including +, -, * and /.

A number stands for a vector with it in every lane, and a shorter vector is repeated likewise.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from mnistreg.kernels.internals import pack_struct
from mnistreg.kernels.vectors import Vector, call, repeat, shuffle

# log(2) in two parts. The first has so few bits that its whole multiples are exact.
_LOG_2 = 0.693145751953125, 1.4286068203094173e-06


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


def _lanewise(operation: Callable[..., Any], *kinds: Any) -> Any:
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


def _define(symbol: Callable[..., Any], operation: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lanewise(operation, *signature.args)[1](context, builder, signature, args)

    type_callable(symbol)(lambda _: lambda a, b: _longest(a, b))
    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(symbol, *kinds)(emit)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


def emit_muladd(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _builtin(builder, "fmuladd", a, b, c)


def _builtin(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    bits = 64 if isinstance(kind.element, ir.DoubleType) else 32
    return call(builder, f"llvm.{name}.v{kind.count}f{bits}", kind, *args)


def _exp(builder: Any, x: Any) -> Any:
    """Emit exp(x) = 2**m exp(r). As |r| <= log(2) / 2, 14 terms of its series are enough."""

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


@intrinsic
def muladd(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return `a * b + c`, fused where the CPU can."""
    return _lanewise(emit_muladd, a, b, c)


@intrinsic
def absolute(_: Any, vector: Any) -> Any:
    return _lanewise(lambda builder, x: _builtin(builder, "fabs", x), vector)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return _lanewise(lambda builder, x: _builtin(builder, "sqrt", x), vector)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b), a, b)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b), a, b)


@intrinsic
def equal(_: Any, a: Any, b: Any) -> Any:
    """Return 1 in the lanes where a == b, and 0 in the others."""
    return _lanewise(lambda code, a, b: code.uitofp(code.fcmp_ordered("==", a, b), a.type), a, b)


@intrinsic
def less(_: Any, a: Any, b: Any) -> Any:
    """Return 1 in the lanes where a < b, and 0 in the others."""
    return _lanewise(lambda code, a, b: code.uitofp(code.fcmp_ordered("<", a, b), a.type), a, b)


@intrinsic
def select(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Return a in the lanes where the mask is 1, and b where it is 0."""

    def operation(builder: Any, mask: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", mask, ir.Constant(mask.type, None)), a, b)

    return _lanewise(operation, mask, a, b)


def _compare(a: Any, b: Any, returns: Any, conclude: Callable[[Any, Any], Any]) -> Any:
    """Build an intrinsic that passes `conclude` a bit for each lane, set where a < b."""
    signature, compare = _lanewise(lambda code, a, b: code.fcmp_ordered("<", a, b), a, b)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.extract_value(compare(context, builder, signature, args), 0)
        return conclude(builder, builder.bitcast(lanes, ir.IntType(lanes.type.count)))

    return returns(*signature.args), emit


@intrinsic
def where_less(_: Any, a: Any, b: Any) -> Any:
    """Return a number whose bit j is set if a < b in lane j. The vectors must be one piece."""
    return _compare(a, b, types.int64, lambda code, bits: code.zext(bits, ir.IntType(64)))


@intrinsic
def all_less(_: Any, a: Any, b: Any) -> Any:
    return _compare(
        a, b, types.boolean, lambda code, bits: code.icmp_signed("==", bits, bits.type(-1))
    )


@intrinsic
def flush(_: Any, vector: Any, least: Any) -> Any:
    """Return the vector with zero in the lanes that are nearer to zero than `least`."""

    def operation(builder: Any, x: Any, least: Any) -> Any:
        size = _builtin(builder, "fabs", x)
        return builder.select(builder.fcmp_ordered("<", size, least), ir.Constant(x.type, None), x)

    return _lanewise(operation, vector, least)


@intrinsic
def exp(_: Any, vector: Any) -> Any:
    """Return exp of float64 lanes <= 0. Results below 1e-260 become 0, as denormals are slow."""
    return _lanewise(_exp, vector)


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    """Return the number of bits that are set in a uint64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), emit
