"""How kernels are compiled and cached."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from mnistreg.fingerprint import kernel_fingerprint
from mnistreg.kernels import internals

F = TypeVar("F", bound=Callable[..., Any])


def helper(function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, numba.njit(function, forceinline=True, error_model="numpy", **internals.HELPER))


def kernel(function: F, **options: Any) -> F:
    """Compile a function that Python calls. It releases the GIL."""
    # Numba watches only the function's own file. The name of its cache covers its helpers too.
    function.__qualname__ += "_" + kernel_fingerprint()[:12]
    compiled = numba.njit(function, nogil=True, error_model="numpy", **internals.KERNEL, **options)
    internals.keep_on_disk(compiled, function)
    return cast(F, compiled)


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be regrouped into vector lanes. NaN and infinity still hold."""
    return kernel(function, fastmath={"reassoc"})
