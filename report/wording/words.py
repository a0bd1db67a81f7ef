"""A language's short texts: the TOML files of its templates, whose values are Jinja too."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ..support.errors import InputError
from ..support.templates import Templates
from ..support.toml import read_toml
from . import formats
from .compiling import CachingEnvironment
from .phrases import Phrases
from .undefined import Undefined

_SPARE_SPACE = re.compile(" (?=[ ，。；：、）])")


def _texts(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each table, key and text of a file, if it is there."""
    for table, texts in read_toml(path).items() if path.is_file() else ():
        if not isinstance(texts, dict) or not all(isinstance(t, str) for t in texts.values()):
            raise InputError(f"{path}: {table} must be a table of texts in quotes.")
        yield from ((table, key, text) for key, text in texts.items())


class Words:
    """Each key comes from the user's file, else the product's, else from English."""

    def __init__(self, templates: Templates, language: str) -> None:
        self.language = language
        self._tables: dict[str, dict[str, str]] = {}
        self._origins: dict[tuple[str, str], Path] = {}
        # words.toml comes last, so that any key can be replaced there.
        files = sorted((templates.built_in / "en").glob("*.toml"), key=lambda f: f.stem == "words")
        for code in dict.fromkeys(["en", language]):
            names = [f"{code}/{file.name}" for file in files]
            for name in names:
                for table, key, text in _texts(templates.built_in / name):
                    self._set(table, key, text, templates.built_in / name)
            for name in names:
                for table, key, text in _texts(templates.own / name):
                    if not templates.is_original(name, table, key, text):
                        self._set(table, key, text, templates.own / name)
        self._plain = cache(self.environment(str).from_string)
        self._marked = cache(self.environment(formats.in_markdown).from_string)

    def _set(self, table: str, key: str, text: str, origin: Path) -> None:
        self._tables.setdefault(table, {})[key] = text
        self._origins[table, key] = origin

    def __getitem__(self, table: str) -> dict[str, str]:
        return self._tables[table]

    def __contains__(self, table: str) -> bool:
        return table in self._tables

    def text(self, table: str, key: str, /, **values: Any) -> str:
        return self._render(self._plain, table, key, values)

    def markdown(self, table: str, key: str, /, **values: Any) -> Markup:
        return Markup(self._render(self._marked, table, key, values))

    def show(self, value: Any) -> str:
        """Any value as a reader of this language should see it."""
        if isinstance(value, list | tuple):
            items, style = [self.show(item) for item in value], self["lists"]
            marks = style["comma"], self["names"]["separator"], ": "
            if any(mark in item for mark in marks for item in items):
                items = [self.text("lists", "quoted", item=item) for item in items]
            if len(items) > 9:
                items[8:] = [self.text("lists", "more", count=len(items) - 8)]
            return style["and"].join(filter(None, [style["comma"].join(items[:-1]), *items[-1:]]))
        if value is None or (isinstance(value, Real) and not isinstance(value, bool)):
            return formats.number(value)
        return str(value)

    def environment(
        self, escape: Callable[[str], str], loader: jinja2.BaseLoader | None = None
    ) -> jinja2.Environment:
        """Jinja, with every value passed through `escape` unless it is `Markup` already."""

        @jinja2.pass_context
        def finalize(_: object, value: Any) -> Markup:
            return value if isinstance(value, Markup) else Markup(escape(self.show(value)))

        environment = CachingEnvironment(
            loader=loader,
            autoescape=True,
            finalize=finalize,
            undefined=Undefined,
            trim_blocks=True,
            lstrip_blocks=True,
            comment_start_string="{##",  # "{#" occurs in LaTeX
            comment_end_string="##}",
        )
        environment.filters |= formats.FILTERS | Phrases(self.text, self["values"]).filters()
        return environment

    def _render(
        self, compile_: Callable[[str], jinja2.Template], table: str, key: str, values: Any
    ) -> str:
        try:
            source = re.sub(r"\s*\n\s*", self["lists"]["line_break"], self[table][key].strip("\n"))
            return _SPARE_SPACE.sub("", compile_(source).render(values))
        except Exception as error:  # the text is the author's, and can raise anything
            raise InputError(f"{self._origins[table, key]}: {table}.{key}: {error}") from None
