"""This module finds templates for Jinja, and tells which line of one is at work or at fault."""

import inspect
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2

from ..support.errors import InputError
from ..support.templates import Templates
from ..wording.checks import Place
from ..wording.engine import cause_of
from .latex import braces


class Loader(jinja2.BaseLoader):
    """Look in a language's folder, then in those of the report's other languages, then in English.

    A name that starts with "!" is the product's file, even where the user has one of that name.
    """

    def __init__(self, templates: Templates, languages: Sequence[str]) -> None:
        self._templates = templates
        self._folders = dict.fromkeys([*languages, "en", ""])
        self._loaded: dict[str, tuple[jinja2.Environment, str]] = {}  # by file

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        name = PurePosixPath(template.lstrip("!/"))
        own, built_in = self._templates.own, self._templates.built_in
        roots = [built_in] if template.startswith("!") else [own, built_in]
        paths = (root / folder / name for folder in self._folders for root in roots)
        path = next(filter(Path.is_file, paths), None)
        if path is None or ".." in name.parts:
            raise jinja2.TemplateNotFound(template)
        self._loaded[str(path)] = environment, template
        try:
            source = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        return braces.protected(source) if path.suffix == ".md" else source, str(path), None

    def render(
        self, environment: jinja2.Environment, template: str, **values: Any
    ) -> tuple[str, Path]:
        """Fill in a template, and return its text and its file."""
        with self.locating_errors():
            found = environment.get_template(template)
            return found.render(values), Path(found.filename or "")

    def place(self) -> Place:
        """Return the line of the template that is being rendered."""
        for frame, line in traceback.walk_stack(inspect.currentframe()):
            if (file := frame.f_code.co_filename) in self._loaded:
                environment, name = self._loaded[file]
                template = environment.get_template(name)
                return Place(Path(file), template.get_corresponding_lineno(line))
        return Place(Path(), 0)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Turn an error in a template into a message for its author, with the file and line."""
        try:
            yield
        except Exception as error:
            # Jinja puts the templates' own files and lines into the traceback.
            frames = traceback.extract_tb(error.__traceback__)
            in_templates = [frame for frame in frames if frame.filename in self._loaded]
            if not in_templates or not (cause := cause_of(error)):
                raise
            place = Place(Path(in_templates[-1].filename), in_templates[-1].lineno or 0)
            raise InputError(f"{place}: {cause}") from None
