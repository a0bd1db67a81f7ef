"""This module finds which letters Typst can draw, with its own fonts and this machine's."""

import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

from mnistreg.extras import need

from ...support.errors import InputError
from .source import string

_drawn = set[str]()  # letters that are known to have a font


def typst() -> Any:
    return need("typst", "pdf", "pdf = true")


@cache
def installed() -> Any:
    return typst().Fonts()


def missing(text: str) -> set[str]:
    """Return the letters that no font has. Refuse Chinese text if there is no Chinese font."""
    letters = {letter for letter in set(text) - _drawn if not letter.isascii()}
    unknown = _without_font(sorted(letters))
    _drawn.update(letters - unknown)
    if any(map(_is_chinese, unknown)) and _without_font(["中"]):
        installed.cache_clear()  # `serve` carries on, and should find the font once it is there
        raise InputError(
            "The PDF needs a Chinese font, and none is installed. Install Noto CJK (on Debian "
            "and Ubuntu: sudo apt install fonts-noto-cjk), or leave out pdf and slides."
        )
    return unknown


def advice(letters: Iterable[str]) -> str:
    listed = " ".join(sorted(letters)[:8])
    return (
        f"shows the numbers of letters that no installed font has: {listed}. "
        "Install a font that has them, such as one of the Noto family, and build with --force."
    )


def _is_chinese(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("CJK")


def _without_font(letters: list[str]) -> set[str]:
    if not letters or _can_draw(" ".join(letters)):
        return set()
    if len(letters) == 1:
        return set(letters)
    half = len(letters) // 2
    return _without_font(letters[:half]) | _without_font(letters[half:])


def _can_draw(text: str) -> bool:
    """Try the text as PDF/A, which forbids a missing letter, so that Typst refuses one."""
    engine, source = typst(), f"#{string(text)}".encode()
    try:
        engine.compile(source, font_paths=installed(), pdf_standards="a-2b", timestamp=0)
    except engine.TypstError:
        return False
    return True
