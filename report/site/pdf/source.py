"""This module writes Typst source. Text enters it only as a quoted string, so it is never code."""

import re
from collections.abc import Iterable


def string(text: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\u{{{ord(match[0]):x}}}", text)
    return f'"{escaped}"'


def array(items: Iterable[str]) -> str:
    return "(" + "".join(f"{item}, " for item in items) + ")"


def expression(function: str, *arguments: str, **named: str | None) -> str:
    """Return a call for use as an argument. Named arguments that are None are left out."""
    options = [f"{key}: {value}" for key, value in named.items() if value is not None]
    return f"{function}({', '.join([*options, *arguments])})"


def call(function: str, *arguments: str, **named: str | None) -> str:
    """Return a call for use in markup."""
    return f"#{expression(function, *arguments, **named)};"


def content(markup: str) -> str:
    """Return markup for use as an argument."""
    return f"[{markup}]"


def text(words: str) -> str:
    """Return text as markup. Spaces at its ends are Typst's own, and vanish where HTML's would."""
    words = re.sub(r"[ \t\r\n]+", " ", words)
    return re.sub(r"[^ ](.*[^ ])?", lambda inner: f"#{string(inner[0])};", words)
