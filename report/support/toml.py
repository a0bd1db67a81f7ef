"""This module reads a TOML file, and explains what keeps a file from being TOML."""

import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from .errors import InputError

MAX_BYTES = 1_000_000
BACKSLASH = "In double quotes a backslash is an escape. Write a Windows path in single quotes."

# These are the slips that the parser's own message does not explain. Each pattern is looked for
# in the faulty line, without its quoted text and its comment.
_HINTS = {
    r"[\u00a0\u3000]": "This line has a no-break or full-width space. Type a plain one.",
    r"[\u200b-\u200f\u2060\ufeff]": "This line has an invisible character. Type it afresh.",
    r"[“”‘’，＝【】［］｛｝−–]": (
        "TOML needs plain quotes, commas, brackets and signs, not typographic ones."
    ),
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in small letters.",
    r"=\s*(?!true\b|false\b)([^\W\d]|\.*/|~)[^=]*$": "Text needs quotes.",
    r"[=,\[]\s*\.\d|=\s*\d+,\d|\d\s*[*/^]": "Write numbers like 0.5, 60000 or 1e-3.",
}
_QUOTED_OR_COMMENT = re.compile(r""""[^"]*"|'[^']*'|#.*""")
_LINE_SUFFIX = re.compile(r"-on-line-(\d+)")


def read_toml(path: Path) -> dict[str, Any]:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path} has {size:,} bytes, and the limit is 1 MB. Use lists for grids.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        number = int(place[1]) if place else text.rstrip().count("\n") + 1
        line = text.split("\n")[number - 1].strip()
        message = f"{path}, line {number}: this is not valid TOML: {error}\n    {line[:200]}"
        raise InputError(f"{message}\n{_hint(line, str(error))}".rstrip()) from None


def read_texts(*paths: Path) -> dict[tuple[str, str], str]:
    """Return the short texts of these files of the theme's, by their table and key."""
    found: dict[tuple[str, str], str] = {}
    for path in paths:
        for table, texts in read_toml(path).items():
            if not isinstance(texts, dict) or not all(isinstance(t, str) for t in texts.values()):
                raise InputError(f"{path}: {table} must be a table of texts in quotes.")
            found |= {(table, key): text for key, text in texts.items()}
    return found


def _hint(line: str, error: str) -> str:
    """Name the likely slip behind the parser's error. No hint is better than a wrong one."""
    if re.search(r"Unescaped|Invalid hex|Escaped character", error):
        return BACKSLASH
    bare = _QUOTED_OR_COMMENT.sub('""', line)
    for pattern, hint in _HINTS.items():
        if re.search(pattern, bare):
            return hint
    if error.startswith("Cannot overwrite"):
        return "An earlier line sets this key too. Keep one of the two."
    if error.startswith("Unclosed"):
        return "A comma or a closing bracket is missing, here or on the line before."
    return ""


def line_of(text: str, names: Sequence[str | int]) -> int | None:
    """Return the line of this key, or else of the nearest table around it that the file has.

    `tomllib` keeps no positions. So the file is read again, with each line's number added to the
    key's name wherever that stands.
    """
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
    return min(_lines(_with_line_numbers(text, str(present[-1])), present), default=None)


@lru_cache(1)  # a file may have many mistakes
def _parsed(text: str) -> Any:
    return tomllib.loads(text)


@lru_cache(64)
def _with_line_numbers(text: str, name: str) -> dict[str, Any]:
    word = re.compile(rf"(?<![\w\\-]){re.escape(name)}(?=[\"']?\s*[=.\]])")
    lines = (word.sub(rf"\g<0>-on-line-{n}", line) for n, line in enumerate(text.split("\n"), 1))
    try:
        return tomllib.loads("\n".join(lines))
    except ValueError:  # the name was also a value, such as 1
        return {}


def _lines(within: Any, names: Sequence[str | int]) -> list[int]:
    name, *rest = names
    if isinstance(name, int):
        return _lines(within[name], rest) if name < len(within) else []
    keys = [key for key in within if _LINE_SUFFIX.sub("", key) == name]
    if rest:
        return [line for key in keys for line in _lines(within[key], rest)]
    return [int(line) for key in keys for line in _LINE_SUFFIX.findall(key)]
