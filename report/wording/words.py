"""This module has a language's short texts, which are the TOML files of its templates."""

import difflib
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from mnistreg.method_traits import DEFAULT_METHOD, traits_of

from ..support.errors import InputError
from ..support.lazy import Lazy
from ..support.project import Templates
from ..support.toml import line_of, read_texts
from . import engine, formats
from .checks import Checks, Escape, Place

_SPARE_SPACE = re.compile(" (?=[ ，。；：、）])")


class Words:
    """Each text comes from the user, else the product, else English. `text` fills one in."""

    def __init__(self, templates: Templates, language: str) -> None:
        self.templates, self.language = templates, language
        self.checks = Checks(templates, self.text)
        self.built_in: dict[str, list[str]] = {}  # the keys of each of the product's tables
        self._texts: dict[str, dict[str, str]] = {}
        self._files: dict[tuple[str, str], Path] = {}
        self._read = set[tuple[str, str]]()
        # words.toml comes last, so that any key can be replaced there.
        files = sorted((templates.built_in / "en").glob("*.toml"), key=lambda f: f.stem == "words")
        for code in dict.fromkeys(["en", language]):
            for folder in (templates.built_in, templates.own):
                for file in files:
                    self._add(folder / code / file.name, is_built_in=folder is templates.built_in)
        self._tables = {
            table: Lazy(texts, partial(self._source, table)) for table, texts in self._texts.items()
        }
        loader = jinja2.FunctionLoader(self._template)
        self._plain = self.environment(str, loader)
        self._marked = self.environment(formats.in_markdown, loader)

    def __getitem__(self, table: str) -> Mapping[str, str]:
        return self._tables[table]

    def __contains__(self, table: str) -> bool:
        return table in self._tables

    def text(self, table: str, key: str, /, **values: Any) -> str:
        return self._render(self._plain, table, key, values)

    def markdown(self, table: str, key: str, /, **values: Any) -> Markup:
        return Markup(self._render(self._marked, table, key, values))

    def show(self, value: Any) -> str:
        """Return any value as a reader of this language should see it."""
        if isinstance(value, list | tuple):
            items, style = [self.show(item) for item in value], self["lists"]
            separators = style["comma"], self["names"]["separator"], ": "
            if any(separator in item for separator in separators for item in items):
                items = [self.text("lists", "quoted", item=item) for item in items]
            if len(items) > 9:
                items[8:] = [self.text("lists", "more", count=len(items) - 8)]
            return style["and"].join(filter(None, [style["comma"].join(items[:-1]), *items[-1:]]))
        if value is None or (isinstance(value, Real) and not isinstance(value, bool)):
            return formats.number(value)
        return str(value)

    def environment(self, escape: Escape, loader: jinja2.BaseLoader) -> jinja2.Environment:
        """Return Jinja in this language. It passes every value but `Markup` through `escape`."""

        @jinja2.pass_context  # or Jinja would call it while it compiles, in one language for all
        def finalize(_: object, value: Any) -> Markup:
            return value if isinstance(value, Markup) else Markup(escape(self.show(value)))

        environment = engine.environment(loader, self.templates.bytecode, finalize=finalize)
        environment.filters |= formats.FILTERS | _Phrases(self).filters()
        environment.globals[engine.ON_ERROR] = partial(self._on_error, escape)
        return environment

    def _add(self, file: Path, is_built_in: bool) -> None:
        for (table, key), text in read_texts(file).items() if file.is_file() else ():
            self._texts.setdefault(table, {})[key] = text
            self._files[table, key] = file
            if is_built_in:
                self.built_in.setdefault(table, []).append(key)

    def _source(self, table: str, key: str) -> str:
        self._read.add((table, key))
        return self._texts[table][key]

    def _template(self, name: str) -> tuple[str, str, None]:
        """Give Jinja the text "TABLE.KEY" as one line, with its file."""
        table, _, key = name.partition(".")
        source = re.sub(r"\s*\n\s*", self["lists"]["line_break"], self[table][key].strip("\n"))
        return source, str(self._files[table, key]), None

    def _place(self, table: str, key: str) -> Place:
        file = self._files[table, key]
        return Place(file, line_of(file.read_text("utf-8-sig"), (table, key)) or 1)

    def _render(self, environment: jinja2.Environment, table: str, key: str, values: Any) -> str:
        try:
            return _SPARE_SPACE.sub("", environment.get_template(f"{table}.{key}").render(values))
        except Exception as error:  # the text is the author's, and can raise anything
            raise InputError(f"{self._place(table, key)}: {table}.{key}: {error}") from None

    def _on_error(self, escape: Escape, name: str, file: str, line: int) -> Markup:
        """Return a note in place of a statement that has just failed, or raise its error again."""
        error, place = sys.exception(), Place(Path(file), line)
        if place.file.suffix == ".toml":
            place = self._place(*name.split(".", 1))
        cause = engine.cause_of(error)
        # No new version causes these errors, and no note can be written if its own text fails.
        is_fatal = isinstance(error, jinja2.TemplateSyntaxError | RecursionError)
        if not cause or is_fatal or name == "page.failed":
            raise
        if note := self.checks.outdated(place, cause, escape):
            return note
        raise


def unread_keys(languages: Sequence[Words]) -> Iterator[str]:
    """Yield a warning for each key that the user has added and that the build has not read."""
    read = {key for words in languages for key in words._read}
    for words in languages:
        for table, key in words._files:
            if key in words.built_in.get(table, ()) or (table, key) in read:
                continue
            if table in words.built_in:
                close = difflib.get_close_matches(key, words.built_in[table], 1, cutoff=0.75)
            else:
                close = difflib.get_close_matches(table, words.built_in, 1, cutoff=0.75)
            hint = f"Did you mean {close[0]}?" if close else "You can remove it."
            yield f"{words._place(table, key)}: nothing reads the key {table}.{key}. {hint}"


class _Phrases:
    """These filters put numbers into words, which are the table `phrases` of `words.toml`."""

    def __init__(self, words: Words) -> None:
        self._text, self._values = partial(words.text, "phrases"), words["values"]

    def filters(self) -> dict[str, Callable[..., str]]:
        counts = self.span, self.steps, self.examples, self.passes, self.batch
        return {one.__name__: one for one in (*counts, self.method, self.by_method)}

    def span(self, values: Sequence[Any], form: str = "number", *digits: int) -> str:
        """Give the range from the least value to the greatest, or one value if they read alike."""
        low, high = (formats.FILTERS[form](end(values), *digits) for end in (min, max))
        return low if low == high else self._text("span", low=low, high=high)

    def steps(self, count: float) -> str:
        return self._text("steps", count=formats.whole(count))

    def examples(self, count: float) -> str:
        return self._text("examples", count=formats.whole(count))

    def passes(self, count: float) -> str:
        return self._text("passes", count=formats.exact(round(count, 1)))

    def batch(self, sizes: int | list[int], train_size: int) -> str:
        """Name one batch size or several, and call the full batch by its name."""
        listed = sizes if isinstance(sizes, list) else [sizes]
        smaller = [size for size in listed if size != train_size]
        return self._text("batch", sizes=smaller, full=smaller != listed).lstrip()

    def method(self, method: str) -> str:
        """Name a method. A user's own rule has the name of its function."""
        return self._values.get(method, method.rpartition(":")[2])

    def by_method(self, method: str, momentum: float | None = None) -> str:
        """Open a sentence that holds for one method. The default method goes unsaid."""
        if method == DEFAULT_METHOD:
            return ""
        facts = {"momentum": momentum, "costs_double": traits_of(method).costs_double}
        return self._text("by_method", name=self.method(method), **facts)
