"""This module tells whether a site is up to date, without importing what a build needs."""

from __future__ import annotations

import json
import pickle
import sys
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mnistreg

from ..config import data
from ..config.reading import read
from ..config.schema import TITLE_KEYS, Config
from ..support.errors import FIXABLE
from ..support.files import Store, digest, file_digest
from ..support.outcome import Outcome
from ..support.project import PACKAGE, Project, Templates
from .folder import Site

if TYPE_CHECKING:
    from .edition import UnfinishedEdition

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
)


@dataclass(frozen=True)
class Built:
    outcome: Outcome
    unfinished: list[UnfinishedEdition] | None  # None if more than these files shows the title
    linked: list[str]  # what the pages link to and no build makes, by its path from the site


class Stamp:
    """A stamp records a build's inputs. Make it first, or an edit during the build is missed."""

    def __init__(self, project: Project, site: Site) -> None:
        self._project, self._site, self._store = project, site, _store(project)
        self._config: Config | None
        try:
            self._config = read(project.config_file, overrides=project.overrides)
            self._inputs = _inputs(project, self._config)
        except FIXABLE:  # the build will say what is wrong
            self._config, self._inputs = None, ""

    def reuse(self) -> Outcome | None:
        """Return the last outcome, if the site is up to date or needed only a new title block."""
        last = _last(self._project)
        if not self._config or not last or last["state"] != self._state(last["linked"]):
            return None
        if last["files"] != self._site.digests():
            return None
        if last["title_block"] != self._title_block():
            if (kept := self._store.get(last["unfinished"])) is None:
                return None
            from ..wording.words import Words
            from .edition import finish

            templates = Templates(self._project)
            languages = [Words(templates, code) for code in dict.fromkeys(self._config.languages)]
            pages = dict(finish(self._config, languages, pickle.loads(kept)))
            self._site.write(pages.items(), is_whole=False)
            self._keep(last, last["files"] | self._site.digests(pages))
        return Outcome(**last["outcome"])

    def record(self, built: Built) -> None:
        name = "none" if built.unfinished is None else f"unfinished-{self._inputs}"
        if built.unfinished is not None:
            self._store.put(name, pickle.dumps(built.unfinished))
        outcome = asdict(built.outcome) | {"computed": 0}
        state = self._state(built.linked)
        record = {"state": state, "outcome": outcome, "unfinished": name, "linked": built.linked}
        self._keep(record, self._site.digests())
        self._store.drop_unused()

    def _keep(self, record: dict[str, Any], files: dict[str, str]) -> None:
        record = record | {"title_block": self._title_block(), "files": files}
        self._store.put("site", json.dumps(record).encode())

    def _title_block(self) -> str:
        return repr([getattr(self._config, key, None) for key in TITLE_KEYS])

    def _state(self, linked: list[str]) -> str:
        results = sorted((self._project.cache / "results").glob("*"))
        return digest(
            self._inputs,
            self._site.has_manifest(),
            [(self._site.folder / name).exists() for name in linked],
            [(path.name, path.lstat().st_size, path.lstat().st_mtime_ns) for path in results],
        )


def last_files(project: Project) -> dict[str, str]:
    """Return the digest of each file that the last build made."""
    return dict(_last(project).get("files", {}))


def source_files(project: Project, config: Config) -> list[Path]:
    """Return the files that the results depend on, beside the settings."""
    data_files = mnistreg.data.files(*data.paths(project.folder, config.data))
    return [*data_files, *config.rule_files(project.folder)]


def without_title(config: Config) -> str:
    return repr([(key, value) for key, value in config if key not in TITLE_KEYS])


def _store(project: Project) -> Store:
    return Store(project.cache / "stamps")


def _last(project: Project) -> dict[str, Any]:
    return dict(json.loads(_store(project).get("site") or "{}"))


def _inputs(project: Project, config: Config) -> str:
    paths = [*project.template_files(hidden=True), *source_files(project, config)]
    contents = [(str(path), file_digest(path)) for path in paths]
    return digest(_program(), without_title(config), project.overrides, contents)


@cache
def _program() -> str:
    """Hash the program. Once is enough: a process goes on running the code that it started with."""
    packages = PACKAGE, Path(mnistreg.__file__).parent
    code = sorted(path for package in packages for path in package.rglob("*.py"))
    code += sorted(PACKAGE.rglob("*.js"))
    versions = sys.version, [version(library) for library in _LIBRARIES]
    return digest(versions, [(str(path), file_digest(path)) for path in code])
