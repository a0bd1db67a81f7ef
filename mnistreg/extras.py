"""This module imports the heavy libraries that only some reports need."""

import re
import sys
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_PINS = Path(__file__).resolve().parents[1] / "requirements"  # in a checkout


class MissingExtraError(ImportError):
    """An extra is not installed. `tasks.py` then installs `requirements/EXTRA.txt`."""

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f'{purpose} needs the extra "{extra}". Install it with: {install_command(extra)}'
        )
        self.extra = extra


def need(module: str, extra: str, purpose: str) -> Any:
    """Import a module that comes with an extra. `purpose` starts the message if it is missing."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise MissingExtraError(extra, purpose) from None


def install_command(extra: str) -> str:
    """Return the command that installs an extra into the running Python.

    It names the libraries themselves, because no package index has mnistreg.
    """
    python = _quoted(sys.executable)
    installer = f"{python} -m pip install"
    if not find_spec("pip"):  # as in an environment that uv has made
        installer = f"uv pip install --python {python}"
    if (_PINS / "report.txt").is_file():
        return f"{installer} -r {_quoted(str(_PINS / f'{extra}.txt'))}"
    return " ".join([installer, *map(_quoted, _libraries(extra))])


def _libraries(extra: str) -> list[str]:
    requirements = (line.partition(";") for line in metadata.requires("mnistreg") or [])
    marker = re.compile(rf"extra == ['\"]{extra}['\"]")
    return [library.strip() for library, _, when in requirements if marker.search(when)]


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{word}"'
