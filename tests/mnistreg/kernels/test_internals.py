"""These check Numba's private names. If one fails after an upgrade, fix `kernels/internals.py`."""

import ast
import pkgutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
MOVED = "This Numba has moved or changed {}. Fix mnistreg/kernels/internals.py, or pin Numba."


@pytest.mark.parametrize(
    "name",
    [
        "numba._dynfunc:make_function",
        "numba.core.base:BaseContext.make_array",
        "numba.core.caching:FunctionCache.flush",
        "numba.core.caching:FunctionCache.load_overload",
        "numba.core.caching:FunctionCache.save_overload",
        "numba.core.cgutils:get_or_insert_function",
        "numba.core.cgutils:pack_struct",
        "numba.core.codegen:JITCPUCodegen.magic_tuple",
        "numba.core.codegen:JITCodeLibrary._finalize_final_module",
        "numba.core.codegen:JITCodeLibrary._optimize_final_module",
        "numba.core.codegen:JITCodeLibrary._optimize_functions",
        "numba.core.compiler:Compiler.compile_extra",
        "numba.core.cpu:CPUContext.get_executable",
        "numba.core.cpu:CPUTargetOptions._nrt",
        "numba.core.cpu:CPUTargetOptions.no_cfunc_wrapper",
        "numba.core.cpu:CPUTargetOptions.no_cpython_wrapper",
        "numba.core.registry:cpu_target.target_context",
    ],
)
def test_the_name_is_where_it_was(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        pytest.fail(MOVED.format(name))


def test_a_kernel_is_saved_and_loaded_by_our_cache(tmp_path, monkeypatch):
    from mnistreg.kernels.internals import kernel

    def compiled():
        return kernel(lambda x: 2 * x)

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    first, second = compiled(), compiled()
    assert (first(3), second(4)) == (6, 8)
    assert sum(second.stats.cache_hits.values()) == 1, MOVED.format("Dispatcher._cache")


def test_no_other_module_reaches_into_numba():
    reaching = set()
    for folder in ("mnistreg", "report", "benchmarks"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                is_import = isinstance(node, ast.Import | ast.ImportFrom)
                if is_import and "numba.core" in ast.unparse(node):
                    reaching.add(path.name)
    assert reaching == {"internals.py"}
