"""All that is taken from Numba beyond its public interface, which a new Numba may move.

`tests/mnistreg/kernels/test_internals.py` says which of these a version has broken.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from llvmlite import binding
from numba import _dynfunc
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target

miss_observers: list[Callable[[], object]] = []  # each is told before a kernel is compiled

pack_struct = cgutils.pack_struct
declare_function = cgutils.get_or_insert_function


def first_element(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The address of an array's data, in code that is being generated."""
    return context.make_array(kind)(context, builder, array).data


def processor() -> tuple[str, list[str]]:
    """LLVM's name for the CPU that kernels are compiled for, and its features, such as "avx2"."""
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, [feature[1:] for feature in features.split(",") if feature.startswith("+")]


class _KernelCode(JITCodeLibrary):  # type: ignore[misc]
    """Optimised once, with its helpers inlined. Numba would go over each part several times."""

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
    """It is only ever inlined, so by itself it is neither optimised nor made machine code."""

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
KERNEL = {"_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": _KernelCompiler}
HELPER = KERNEL | {"no_cpython_wrapper": True, "pipeline_class": _HelperCompiler}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's disk cache, except that any trouble with it only means compiling again."""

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


def keep_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
