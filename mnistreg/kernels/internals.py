"""This module compiles and caches kernels. No other uses Numba's private interface.

A new Numba may move those names. `tests/mnistreg/kernels/test_internals.py` then says which.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba import _dynfunc
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target

from mnistreg.fingerprint import kernel_fingerprint

F = TypeVar("F", bound=Callable[..., Any])

miss_observers: list[Callable[[], object]] = []  # each is called before a kernel is compiled

pack_struct = cgutils.pack_struct
on_stack = cgutils.alloca_once_value
declare_function = cgutils.get_or_insert_function


def address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    """Emit the address of `array.flat[offset]`."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def processor() -> tuple[str, list[str]]:
    """Return LLVM's name for the CPU that kernels are compiled for, and its SIMD features."""
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, [feature[1:] for feature in features.split(",") if feature.startswith("+")]


class _KernelCode(JITCodeLibrary):  # type: ignore[misc]
    """This optimises a kernel once, with its helpers inlined. Numba would do so several times."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):  # it only unpacks Python's arguments
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization, options.loop_unrolling = True, False
        passes = binding.create_pass_builder(self._codegen._tm, options)
        passes.getModulePassManager().run(self._final_module, passes)


class _HelperCode(_KernelCode):
    """A helper is only ever inlined, so this neither optimises it nor makes machine code of it."""

    def _optimize_final_module(self) -> None:
        return

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelCompiler(Compiler):  # type: ignore[misc]
    code = _KernelCode

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.code(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _HelperCompiler(_KernelCompiler):
    code = _HelperCode

    def compile_extra(self, function: Any) -> Any:
        def uncallable(code: Any, description: Any, environment: Any) -> Any:
            module, name = description.lookup_module(), description.qualname
            return _dynfunc.make_function(module, name, "", 0, environment, (code,))

        self.state.targetctx = self.state.targetctx.subtarget(get_executable=uncallable)
        return super().compile_extra(function)


# Kernels allocate nothing, so they do without reference counts, which threads would fight over.
_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


class _Cache(FunctionCache):  # type: ignore[misc]
    """This is Numba's disk cache, except that any trouble with it only means compiling again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None
        if not found:
            for observer in miss_observers:
                observer()
        # Two processes that save different signatures at once can take the same file name.
        return found if found and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def helper(function: F) -> F:
    """Compile a function that only kernels call."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(F, numba.njit(function, pipeline_class=_HelperCompiler, **options))


def kernel(function: F, **options: Any) -> F:
    """Compile a function that Python calls. It releases the GIL."""
    # Numba notices edits only to the kernel's own file. This name changes with its helpers too.
    function.__qualname__ += "_" + kernel_fingerprint()[:12]
    options |= _OPTIONS
    compiled = numba.njit(function, nogil=True, pipeline_class=_KernelCompiler, **options)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def summing_kernel(function: F) -> F:
    """Compile a kernel whose sums may be regrouped into lanes. NaN and infinity still work."""
    return kernel(function, fastmath={"reassoc"})
