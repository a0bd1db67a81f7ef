"""This module runs Typst in a temporary folder, outside which it can read nothing."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...support.files import digest
from ...support.templates import Templates
from . import fonts
from .source import expression, string

_PLACE = re.compile(r"([\w-]+\.typ):(\d+):")
_SVG_TEXT = re.compile(rb">([^<]+)</(?:text|tspan)>")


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
        self._folder, self._typst = folder, fonts.typst()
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

    def _compile(self, fitting: str) -> bytes:
        (self._folder / "fitting.json").write_text(fitting)
        try:
            return bytes(self._compiler().compile(format="pdf"))
        except self._typst.TypstError as error:
            raise RefusedError(error.message, self._located(error)) from None

    def _located(self, error: Any) -> str:
        """Return the error with the innermost line of a theme that Typst names."""
        for name, line in _PLACE.findall(error.diagnostic):
            if name in self._themes:
                return f"{self._themes[name]}, line {line}: {error.message}"
        return f"{[*self._themes.values()][-1]}: {error.message}"

    def _compiler(self) -> Any:
        return self._typst.Compiler(self._folder / "main.typ", font_paths=fonts.installed())

    def _legible(self, text: str) -> str:
        """Write a letter that no font has as its number, where Typst would print a box."""
        unknown = fonts.missing(text)
        self.unknown_letters |= unknown
        return text.translate({ord(letter): f"[U+{ord(letter):04X}]" for letter in unknown})

    def _legible_in_svg(self, found: re.Match[bytes]) -> bytes:
        text = html.unescape(found[1].decode(errors="replace"))
        if (legible := self._legible(text)) == text:
            return found[0]
        return found[0].replace(found[1], html.escape(legible).encode(), 1)


@contextmanager
def open_typesetter(
    templates: Templates, themes: Sequence[str], front: Mapping[str, str]
) -> Iterator[Typesetter]:
    with TemporaryDirectory() as folder:
        yield Typesetter(Path(folder), templates, themes, front)
