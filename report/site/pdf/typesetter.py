"""This module writes Typst source, and runs Typst in a folder outside which it can read nothing."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mnistreg.extras import need

from ...support.errors import InputError
from ...support.files import digest
from ...support.project import Templates

_drawn = set[str]()  # letters that are known to have a font

_PLACE = re.compile(r"([\w-]+\.typ):(\d+):")
_SVG_TEXT = re.compile(rb">([^<]+)</(?:text|tspan)>")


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


def _typst() -> Any:
    return need("typst", "pdf", "pdf = true")


@cache
def installed_fonts() -> Any:
    return _typst().Fonts()


def letters_without_font(text: str) -> set[str]:
    """Return the letters that no font has. Refuse Chinese text if there is no Chinese font."""
    letters = {letter for letter in set(text) - _drawn if not letter.isascii()}
    unknown = _without_font(sorted(letters))
    _drawn.update(letters - unknown)
    lacks_chinese = any(unicodedata.name(letter, "").startswith("CJK") for letter in unknown)
    if lacks_chinese and not _can_draw("中"):
        installed_fonts.cache_clear()  # `serve` carries on, and must find a font that is added
        raise InputError(
            "The PDF needs a Chinese font, and none is installed. Install Noto CJK (on Debian "
            "and Ubuntu: sudo apt install fonts-noto-cjk), or leave out pdf and slides."
        )
    return unknown


def _without_font(letters: list[str]) -> set[str]:
    if not letters or _can_draw(" ".join(letters)):
        return set()
    if len(letters) == 1:
        return set(letters)
    half = len(letters) // 2
    return _without_font(letters[:half]) | _without_font(letters[half:])


def _can_draw(text: str) -> bool:
    """Try the text as PDF/A, which forbids a missing letter, so that Typst refuses one."""
    engine, source = _typst(), f"#{string(text)}".encode()
    try:
        engine.compile(source, font_paths=installed_fonts(), pdf_standards="a-2b", timestamp=0)
    except engine.TypstError:
        return False
    return True


class RefusedError(Exception):
    def __init__(self, message: str, details: str) -> None:
        super().__init__(message)
        self.details = details


class Typesetter:
    def __init__(
        self, folder: Path, templates: Templates, themes: Sequence[str], front: Mapping[str, str]
    ) -> None:
        """Set up with `themes`, such as `page.typ`. `front` has the arguments of their `report`.

        The product's file comes first, so a user's needs only the functions that it changes.
        """
        self._folder, self._typst = folder, _typst()
        self.unknown_letters = set[str]()
        self._themes: dict[str, Path] = {}  # by their names in the folder
        for theme in themes:
            built_in = templates.built_in / theme
            self._themes[f"built-in-{theme}"] = built_in
            self._themes[theme] = templates.find(theme) or built_in
        for name, path in self._themes.items():
            (folder / name).write_bytes(path.read_bytes())
        imports = "".join(f"#import {string(name)}: *\n" for name in self._themes)
        report = expression("report.with", **{key: string(text) for key, text in front.items()})
        self._opening = f"{imports}#show: {report}\n"

    def add(self, content: bytes, suffix: str) -> str:
        """Keep a picture, and give its name as Typst source."""
        if suffix == "svg":
            content = _SVG_TEXT.sub(self._legible_in_svg, content)
        name = f"{digest(content)}.{suffix}"
        (self._folder / name).write_bytes(content)
        return string(name)

    def typeset(self, body: str) -> bytes:
        """Typeset twice, because only a proof shows which figures fit where they stand."""
        self.proof(body)
        return self._compile(fitting=self._compiler().query("<fitting>", field="value"))

    def proof(self, body: str) -> bytes:
        source = self._legible(self._opening + body)
        (self._folder / "main.typ").write_text(source, encoding="utf-8")
        return self._compile(fitting="[]")

    def _compile(self, fitting: str, tags: bool = True) -> bytes:
        (self._folder / "fitting.json").write_text(fitting)
        try:
            return bytes(self._compiler().compile(format="pdf", pdf_tags=tags))
        except self._typst.TypstError as error:
            if tags and "PDF tag" in error.message:  # a bug of Typst, with some floats
                return self._compile(fitting, tags=False)
            raise RefusedError(error.message, self._located(error)) from None

    def _located(self, error: Any) -> str:
        """Return the error with the innermost line of a theme that Typst names."""
        for name, line in _PLACE.findall(error.diagnostic):
            if name in self._themes:
                return f"{self._themes[name]}, line {line}: {error.message}"
        return f"{[*self._themes.values()][-1]}: {error.message}"

    def _compiler(self) -> Any:
        return self._typst.Compiler(self._folder / "main.typ", font_paths=installed_fonts())

    def _legible(self, text: str) -> str:
        """Write a letter that no font has as its number, where Typst would print a box."""
        unknown = letters_without_font(text)
        self.unknown_letters |= unknown
        return text.translate({ord(letter): f"[U+{ord(letter):04X}]" for letter in unknown})

    def _legible_in_svg(self, found: re.Match[bytes]) -> bytes:
        text = html.unescape(found[1].decode(errors="replace"))
        if (legible := self._legible(text)) == text:
            return found[0]
        return found[0].replace(found[1], html.escape(legible).encode(), 1)
