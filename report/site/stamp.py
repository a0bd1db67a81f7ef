"""This module tells whether a site is up to date, without importing what a build needs."""

import json
import os
import sys
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import mnistreg

from ..config import data
from ..config.reading import read
from ..config.schema import Config
from ..support.errors import FIXABLE
from ..support.files import Store, digest, file_digest
from ..support.outcome import Outcome
from ..support.project import PACKAGE, Project
from .folder import Site

_LIBRARIES = (
    "numpy",
    "numba",
    "scipy",
    "pandas",
    "matplotlib",
    "pillow",
    "plotly",
    "jinja2",
    "markdown-it-py",
    "mdit-py-plugins",
    "math-core",
    "pygments",
    "nbformat",
    "nh3",
)


class Stamp:
    """A stamp records a build's inputs. Make it first, or an edit during the build is missed."""

    def __init__(self, project: Project, site: Site) -> None:
        self._project, self._site, self._last = project, site, _last(project)
        self.last_record = str(self._last.get("record"))  # for `changes`
        self.sources = {"mnistreg itself": _program()}  # digests, by the names that users know
        try:
            config = read(project.config_file, overrides=project.overrides)
            self.sources |= _digests(source_files(project, config), project)
            templates = _digests(project.text_files(), project)
            self._of_results = digest(config.of_results(), self.sources)
            self._of_text = digest(config, project.overrides, templates)
        except FIXABLE:  # the build will say what is wrong
            self._of_results = self._of_text = uuid4().hex

    def results(self) -> str:
        """Return a digest that differs if the results may, as the cache is now."""
        files = sorted((self._project.cache / "results").glob("*"))
        states = [(path.name, path.lstat().st_size, path.lstat().st_mtime_ns) for path in files]
        return digest(self._of_results, states)

    def current_files(self) -> set[str]:
        """Return the site's files that the last build made from these very results."""
        if self._last.get("results") != self.results():
            return set()
        return {name for name, _ in self._site.digests().items() & self._last["files"].items()}

    def reuse(self) -> Outcome | None:
        """Return the last outcome, if the site is up to date."""
        last = self._last
        if last.get("text") != self._text(last.get("linked", [])):
            return None
        is_whole = self.current_files() == last["files"].keys()
        return Outcome(**last["outcome"]) if is_whole else None

    def keep(self, outcome: Outcome, linked: list[str], files: dict[str, str], record: str) -> None:
        """Note a finished build. `linked` are the files that pages link to and no build makes."""
        kept = {"results": self.results(), "text": self._text(linked), "linked": linked}
        again = asdict(replace(outcome, computed=0, changes=None))
        content = json.dumps(kept | {"outcome": again, "files": files, "record": record})
        store = _store(self._project)
        store.put("last", content.encode())
        store.drop_unused()

    def _text(self, linked: list[str]) -> str:
        return digest(self._of_text, [(self._site.folder / name).exists() for name in linked])


def last_files(project: Project) -> dict[str, str]:
    """Return the digest of each file that the last build made."""
    return dict(_last(project).get("files", {}))


def source_files(project: Project, config: Config) -> list[Path]:
    """Return the files that the results depend on, beside the settings."""
    data_files = mnistreg.data.files(**data.paths(project.folder, config.data))
    return [*data_files, *config.rule_files(project.folder)]


def _store(project: Project) -> Store:
    return Store(project.cache / "stamps")


def _last(project: Project) -> dict[str, Any]:
    return dict(json.loads(_store(project).get("last") or "{}"))


def _digests(paths: list[Path], project: Project) -> dict[str, str]:
    folder = f"{project.folder}{os.sep}"
    return {str(path).removeprefix(folder): file_digest(path) for path in paths}


@cache
def _program() -> str:
    """Hash the program. Once is enough: a process goes on running the code that it started with."""
    packages = PACKAGE, Path(mnistreg.__file__).parent
    code = sorted(path for package in packages for path in package.rglob("*.py"))
    code += sorted(PACKAGE.rglob("*.js"))
    versions = sys.version, [version(library) for library in _LIBRARIES]
    return digest(versions, [(str(path), file_digest(path)) for path in code])
