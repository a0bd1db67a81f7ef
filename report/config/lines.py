"""Finds the line on which a key of a TOML file stands. `tomllib` keeps no places."""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

_SUFFIX = re.compile(r"-on-line-(\d+)")
_parsed: Callable[[str], Any] = lru_cache(1)(tomllib.loads)  # for all of a file's mistakes


def line_of(text: str, names: Sequence[str | int]) -> int | None:
    """Of this key, or else of the nearest table around it that is there."""
    present, value = list[str | int](), _parsed(text)
    for name in names:
        try:
            value = value[name]
        except (KeyError, IndexError, TypeError):
            break
        present.append(name)
    if present and isinstance(present[-1], int) and isinstance(value, dict):
        present += list(value)[:1]  # an item of a list stands where its first key does
    while present and isinstance(present[-1], int):
        present.pop()
    if not present:
        return None
    lines = _lines(_with_lines(text, str(present[-1])), present)
    return min(lines, default=None)


@lru_cache(64)
def _with_lines(text: str, name: str) -> dict[str, Any]:
    """The file, read with each line's number added to that name."""
    word = re.compile(rf"(?<![\w\\-]){re.escape(name)}(?=[\"']?\s*[=.\]])")
    marked = (word.sub(rf"\g<0>-on-line-{n}", line) for n, line in enumerate(text.split("\n"), 1))
    try:
        return tomllib.loads("\n".join(marked))
    except ValueError:  # the name was also a value, such as 1
        return {}


def _lines(within: Any, names: Sequence[str | int]) -> list[int]:
    name, *rest = names
    if isinstance(name, int):
        return _lines(within[name], rest) if name < len(within) else []
    keys = [key for key in within if _SUFFIX.sub("", key) == name]
    if rest:
        return [line for key in keys for line in _lines(within[key], rest)]
    return [int(line) for key in keys for line in _SUFFIX.findall(key)]
