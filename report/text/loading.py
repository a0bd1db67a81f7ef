"""Finds templates for Jinja, and tells which line of one is at work or at fault."""

import inspect
import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2

from ..support.errors import InputError
from ..support.templates import Templates
from .latex import braces

# The first release had no such chapters. A user's file of that name is a chapter of their own, and
# so stands in every edition.
_NEW_CHAPTERS = "equal-work.md", "arrival.md", "published-runs.md", "conclusion.md", "details.md"
_MACROS = "_figures-and-tables.md"
_MACRO = re.compile(r"\{%[-+]?\s*macro\s+(?P<name>\w+).*?endmacro\s*[-+]?%\}", re.DOTALL)


@dataclass(frozen=True)
class Place:
    template: str
    line: int

    def __str__(self) -> str:
        return f"{self.template}, line {self.line}"


class Loader(jinja2.BaseLoader):
    """A language's folder comes first, then those of the report's other languages, then English."""

    def __init__(self, templates: Templates, languages: Sequence[str]) -> None:
        self._templates = templates
        self._folders = dict.fromkeys([*languages, "en", ""])
        self._loaded: dict[str, tuple[jinja2.Environment, str]] = {}  # by file

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        parts = PurePosixPath(template.lstrip("/")).parts
        names = (PurePosixPath(folder, *parts).as_posix() for folder in self._folders)
        paths = list(filter(None, map(self._templates.find, names)))
        if template in _NEW_CHAPTERS and self._templates.is_from_first_release:
            paths.sort(key=lambda path: not path.is_relative_to(self._templates.own))
        path = next(iter(paths), None)
        if path is None or ".." in parts:
            raise jinja2.TemplateNotFound(template)
        self._loaded[str(path)] = environment, template
        try:
            source = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        if template == _MACROS:
            source += self._macros_missing_from(source)
        if path.suffix == ".md":
            source = braces.protected(source)
        return source, str(path), None

    def render(
        self, environment: jinja2.Environment, template: str, **values: Any
    ) -> tuple[str, Path]:
        """A chapter, the slides or a page's frame, filled in; and the file that it came from."""
        with self.blaming():
            found = environment.get_template(template)
            return found.render(values), Path(found.filename or "")

    def _macros_missing_from(self, source: str) -> str:
        """A copy that was edited under an earlier release lacks those that newer chapters call."""
        built_in = (self._templates.built_in / _MACROS).read_text(encoding="utf-8")
        present = {match["name"] for match in _MACRO.finditer(source)}
        macros = _MACRO.finditer(built_in)
        return "".join(f"\n{match[0]}" for match in macros if match["name"] not in present)

    def place(self) -> Place:
        """The line of the template that is being rendered."""
        for frame, line in traceback.walk_stack(inspect.currentframe()):
            if (file := frame.f_code.co_filename) in self._loaded:
                environment, name = self._loaded[file]
                return Place(file, environment.get_template(name).get_corresponding_lineno(line))
        return Place("", 0)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """What goes wrong in a template is the author's to mend, so it gets a file and line."""
        try:
            yield
        except jinja2.TemplateNotFound as error:
            raise self._blamed(error, f"there is no template {error.name}") from None
        except (InputError, OSError):
            raise
        except Exception as error:
            raise self._blamed(error, str(error)) from None

    def _blamed(self, error: Exception, cause: str) -> Exception:
        # Jinja puts the templates' own files and lines into the traceback.
        frames = traceback.extract_tb(error.__traceback__)
        places = [Place(f.filename, f.lineno or 0) for f in frames if f.filename in self._loaded]
        return InputError(f"{places[-1]}: {cause}") if places else error
