"""This module has what templates know as `report`: the title block, and facts about the build."""

import datetime
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import mnistreg

from ..config.schema import Config
from ..wording.words import Words

_LIBRARIES = "numpy", "numba", "scipy", "pandas", "matplotlib"


@dataclass(frozen=True)
class Facts:
    """Only a whole build can tell these."""

    chapters: list[str]
    is_mnist: bool
    machines: list[str]
    versions: dict[str, str]
    overrides: list[str]
    coming: list[str] | None = None  # on a first page, the chapters that it still lacks


def facts(
    chapters: list[str], is_mnist: bool, machines: Iterable[str], overrides: Iterable[str] = ()
) -> Facts:
    return Facts(chapters, is_mnist, sorted(machines), _versions(), list(overrides))


@cache
def _versions() -> dict[str, str]:
    versions = {"mnistreg": mnistreg.__version__, "Python": platform.python_version()}
    return versions | {library: version(library) for library in _LIBRARIES}


def _in_words(machine: str, words: Words) -> str:
    """Translate a description from `runs.jobs.machine`, which all languages share."""
    processor, threads, system = machine.rsplit(", ", 2)
    count = int(threads.split()[0])
    return words.text("phrases", "machine", processor=processor, threads=count, system=system)


class FrontMatter:
    """This notes whether the title, author or date is read, as the reader must follow edits."""

    def __init__(self, config: Config, words: Words, facts: Facts) -> None:
        self._config, self._words = config, words
        self.facts, self.is_quoted = facts, False
        self.language, self.has_pdf, self.has_slides = words.language, config.pdf, config.slides
        self.root = "" if words.language == config.languages[0] else "../"
        self.chapters, self.versions = facts.chapters, facts.versions
        self.machines = [_in_words(machine, words) for machine in facts.machines]
        self.overrides = facts.overrides

    @property
    def title(self) -> str:
        self.is_quoted = True
        given = self._config.title
        title = given.get(self.language) if isinstance(given, dict) else given
        return title or self._words.text("page", "title", is_mnist=self.facts.is_mnist)

    @property
    def author(self) -> str:
        self.is_quoted = True
        return self._config.author

    @property
    def date(self) -> str:
        self.is_quoted = True
        given = self._config.date
        if isinstance(given, datetime.date):
            return self._words.text(
                "dates", "date", year=str(given.year), month=given.month, day=given.day
            )
        return given.get(self.language, "") if isinstance(given, dict) else given
