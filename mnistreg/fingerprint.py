"""Identifies the numerical code, so that no cache or worker can serve results of other code."""

import hashlib
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent


@cache
def code_fingerprint() -> str:
    """Of all that a result depends on. The readers are left out: their output is hashed."""
    used_later = {_ROOT / f"data/{name}.py" for name in ("dataset", "split", "copies")}
    readers = set(_ROOT.glob("data/**/*.py")) - used_later
    return _hash(set(_ROOT.rglob("*.py")) - readers)


@cache
def kernel_fingerprint() -> str:
    """Of the folder that holds compiled code, and of the one constant that it imports."""
    return _hash({*_ROOT.glob("kernels/*.py"), _ROOT / "results.py"})


def _hash(paths: set[Path]) -> str:
    """The same whatever line endings a checkout has."""
    source = [(path.relative_to(_ROOT).as_posix(), path.read_text("utf-8")) for path in paths]
    return hashlib.sha256(repr(sorted(source)).encode()).hexdigest()
