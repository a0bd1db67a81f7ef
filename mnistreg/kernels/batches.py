"""These helpers multiply a batch with theta: row by row, or at once through BLAS.

Kernels call BLAS themselves, so a whole epoch of small batches needs neither Python nor its lock.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import get_cython_function_address, intrinsic

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.internals import helper, on_stack
from mnistreg.kernels.layout import LOWER, UPPER, WHOLE, Examples, affine, look_ahead, scatter
from mnistreg.kernels.vectors import FOUR, INDEX, call, load, store

_GEMM = "mnistreg_dgemm"
binding.add_symbol(_GEMM, get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))

_PLAIN, _TRANSPOSED = ord("N"), ord("T")


@intrinsic
def _gemm(_: Any, how: Any, shape: Any, a: Any, b: Any, keep: Any, out: Any) -> Any:
    """Set `out` to `a @ b + keep * out`, or with `a.T` if `how` says so.

    Only the arrays' first rows and columns take part. The `shape` is (rows, terms, columns).
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def whole(value: Any, kind: Any = INDEX) -> Any:
            return on_stack(builder, builder.trunc(value, kind))

        def matrix(place: int) -> tuple[Any, Any]:
            array = context.make_array(signature.args[place])(context, builder, args[place])
            return array.data, whole(builder.extract_value(array.shape, 1))

        # BLAS goes by columns, so it is asked for out.T = b.T @ a.T.
        letters = on_stack(builder, ir.IntType(8)(_PLAIN)), whole(args[0], ir.IntType(8))
        rows, terms, columns = (whole(builder.extract_value(args[1], axis)) for axis in range(3))
        one, kept = on_stack(builder, ir.DoubleType()(1)), on_stack(builder, args[4])
        operands = columns, rows, terms, one, *matrix(3), *matrix(2), kept, *matrix(5)
        call(builder, _GEMM, ir.VoidType(), *letters, *operands)

    return types.void(types.intp, shape, a, b, types.float64, out), emit


@helper
def _parts(examples: Examples, size: int) -> range:
    """Go through a batch once for each half of the features, whose weights stay in the cache."""
    is_halved = size >= 16 and len(examples.rows.middles) > 0
    return range(UPPER, LOWER + 1) if is_halved else range(WHOLE, WHOLE + 1)


@helper
def score(examples: Examples, order: Ints, size: int, theta: Floats, out: Floats) -> None:
    """Write the scores of the first `size` examples of `order` to the rows of `out`."""
    rows, inputs, most = examples.rows, examples.inputs, examples.at_once
    if most:
        for place in range(size):
            look_ahead(rows, order, place)
            values, row = rows.values[rows.starts[order[place]] :], inputs[place]
            for j in range(len(row) - 1):
                row[j] = examples.gain * values[j]
        for first in range(0, size, most):
            shape = min(most, size - first), len(theta), examples.n_runs * examples.n_classes
            _gemm(_PLAIN, shape, inputs[first:], theta, 0.0, out[first:])
    else:
        for part in _parts(examples, size):
            for place in range(size):
                if part != LOWER:
                    look_ahead(rows, order, place)
                affine(examples, order[place], part, theta, out[place])


@helper
def add_outers(examples: Examples, batch: Ints, table: Floats, times: Any, vectors: Floats) -> None:
    """Add each example's `outer([gain * x, 1], times * vector)` to `table`.

    The batch must be the one that was scored last. Its vectors may be left multiplied.
    """
    most = examples.at_once
    if most:
        for at in range(0, len(batch) * vectors.shape[1], 4):
            store(vectors, at, times * load(vectors, at, FOUR))
        for first in range(0, len(batch), most):
            shape = len(table), min(most, len(batch) - first), examples.n_runs * examples.n_classes
            _gemm(_TRANSPOSED, shape, examples.inputs[first:], vectors[first:], 1.0, table)
    else:
        for part in _parts(examples, len(batch)):
            for place in range(len(batch)):
                scatter(examples, batch[place], part, table, times, vectors[place])
