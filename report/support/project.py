"""This module finds a report's files. A user's template always wins over the product's."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mnistreg.rule_file import locate

from .errors import InputError
from .files import Store

PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (PACKAGE / "templates").is_dir()
HOME = PACKAGE if INSTALLED else PACKAGE.parent  # holds the product's templates and report.toml
BUILT_IN = HOME / "templates"
_LISTED = re.compile(r"""["']([^"'\n]+\.py:)""")
_LITTER = re.compile(r"\.DS_Store|\.[#_].*|\..*\.sw.")  # of file managers and editors

LANGUAGE_CODE = r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$"
EJECTED = "Ejected from mnistreg"  # and its version, in the first line of a file from `eject`


@dataclass(frozen=True)
class Project:
    config_file: Path
    output: Path
    overrides: tuple[str, ...] = ()  # of the settings, as they were given to `--set`

    @classmethod
    def find(
        cls, config: str | None = None, output: str | None = None, overrides: Sequence[str] = ()
    ) -> "Project":
        """Find the settings: `config`, else the current folder's, else the checkout's."""
        file = Path(config or "report.toml").expanduser()
        if file.is_dir():
            file /= "report.toml"
        if not config and not INSTALLED and not file.exists():
            file = HOME / "report.toml"
        if not file.is_file():
            raise InputError(
                f"{file}: there is no such file. "
                "Name your settings with --config, or start a report with `init DIR`."
            )
        site = Path(output).expanduser() if output else file.parent / "output"
        return cls(file, site, tuple(overrides))

    @property
    def folder(self) -> Path:
        return self.config_file.parent

    @property
    def cache(self) -> Path:
        return self.folder / ".cache" / "mnistreg"  # other programs use .cache too

    @property
    def template_folders(self) -> list[Path]:
        """Return the user's folder, and then the product's."""
        return [self.folder / "templates", BUILT_IN]

    def template_files(self, hidden: bool = False) -> list[Path]:
        """List both folders' files, and the `hidden` ones too: a template can include those."""
        found = list[Path]()
        for top in self.template_folders:
            for place, folders, names in os.walk(top, followlinks=True):
                folders[:] = [name for name in folders if hidden or name[0] != "."]
                wanted = (name for name in names if hidden or name[0] != ".")
                found += [Path(place, name) for name in wanted if not _LITTER.fullmatch(name)]
        return sorted(filter(Path.is_file, found))

    def text_files(self) -> list[Path]:
        """List the templates, and the Python files from which the user's may print a listing."""
        own, templates = self.template_folders[0], self.template_files(hidden=True)
        chapters = (path for path in templates if path.suffix == ".md" and own in path.parents)
        text = "\n".join(path.read_text("utf-8", errors="replace") for path in chapters)
        listed = {locate(name, self.folder) for name in _LISTED.findall(text)}
        return templates + sorted(filter(Path.is_file, listed))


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

    def in_languages(self, pattern: str) -> list[Path]:
        """List the user's files that match a pattern and lie in a language's folder."""
        found = self.own.glob(f"*/{pattern}")
        return sorted(path for path in found if re.fullmatch(LANGUAGE_CODE, path.parent.name))

    def copies(self) -> Iterator[str]:
        """Yield the names of the user's files that take the place of one of the product's."""
        for path in sorted([*self.own.glob("*.*"), *self.in_languages("*.*")]):
            name = path.relative_to(self.own).as_posix()
            original = self.original(name)
            # In a checkout, the user's folder is the product's.
            if original and path.is_file() and path.resolve() != (self.built_in / name).resolve():
                yield name
