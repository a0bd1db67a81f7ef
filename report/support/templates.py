"""This module finds a report's templates. A user's file always wins over the product's."""

from collections.abc import Iterator
from pathlib import Path

from .files import Store
from .project import Project

EJECTED = "Ejected from mnistreg"  # and its version, in the first line of a file from `eject`


class Templates:
    """A template's name is its path below `templates/`, with forward slashes."""

    def __init__(self, project: Project) -> None:
        self.own, self.built_in = project.template_folders
        self.bytecode = Store(project.cache / "templates")

    def find(self, name: str) -> Path | None:
        return next(filter(Path.is_file, (self.own / name, self.built_in / name)), None)

    def original(self, name: str) -> Path | None:
        """Return the product's file of this name. English stands in for a language it lacks."""
        _, _, in_language = name.partition("/")
        paths = self.built_in / name, self.built_in / "en" / in_language
        return next(filter(Path.is_file, paths), None)

    def copies(self) -> Iterator[str]:
        """Yield the names of the user's files that take the place of one of the product's."""
        for path in sorted([*self.own.glob("*.*"), *self.own.glob("[!.]*/*.*")]):
            name = path.relative_to(self.own).as_posix()
            original = self.original(name)
            # In a checkout, the user's folder is the product's.
            if original and path.is_file() and path.resolve() != (self.built_in / name).resolve():
                yield name
