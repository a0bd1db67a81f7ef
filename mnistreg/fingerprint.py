"""This module hashes the numerical code, so no cache or worker can serve results of other code."""

import hashlib
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent


@cache
def code_fingerprint() -> str:
    """Hash all the source that a result depends on. The readers' output is hashed elsewhere."""
    used_later = {_ROOT / f"data/{name}.py" for name in ("dataset", "split", "leaks")}
    readers = set(_ROOT.glob("data/**/*.py")) - used_later
    return _hash(set(_ROOT.rglob("*.py")) - readers)


@cache
def kernel_fingerprint() -> str:
    """Hash the kernels' source, and `results.py`, from which they import a constant."""
    return _hash({*_ROOT.glob("kernels/*.py"), _ROOT / "results.py"})


def _hash(paths: set[Path]) -> str:
    """Hash the files, with the same result whatever line endings a checkout has."""
    source = [(path.relative_to(_ROOT).as_posix(), path.read_text("utf-8")) for path in paths]
    return hashlib.sha256(repr(sorted(source)).encode()).hexdigest()
