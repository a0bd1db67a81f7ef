"""This module has what templates know as `report`: the title block, and facts about the build."""

import datetime
import platform
from collections.abc import Collection, Sequence
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import mnistreg

from ..config.keys import in_language
from ..config.schema import Config
from ..wording.words import Words

_LIBRARIES = "numpy", "numba", "scipy", "pandas", "matplotlib"


class Facts(NamedTuple):
    """These hold for a build's editions alike."""

    chapters: list[str]
    overrides: Sequence[str] = ()
    coming: list[str] | None = None  # on a first page, the chapters that it still lacks


@cache
def _versions() -> dict[str, str]:
    versions = {"mnistreg": mnistreg.__version__, "Python": platform.python_version()}
    return versions | {library: version(library) for library in _LIBRARIES}


def _in_words(machine: str, words: Words) -> str:
    """Translate a description from `runs.jobs.machine`, which all languages share."""
    processor, threads, system = machine.rsplit(", ", 2)
    count = int(threads.split()[0])
    return words.text("phrases", "machine", processor=processor, threads=count, system=system)


def _date(given: datetime.date | str | dict[str, str], words: Words) -> str:
    if isinstance(given, datetime.date):
        return words.text("dates", "date", year=str(given.year), month=given.month, day=given.day)
    return in_language(given, words.language)


class FrontMatter:
    def __init__(
        self, config: Config, words: Words, facts: Facts, is_mnist: bool, machines: Collection[str]
    ) -> None:
        usual_title = words.text("page", "title", is_mnist=is_mnist)
        self.title = in_language(config.title, words.language) or usual_title
        self.author, self.date = config.author, _date(config.date, words)
        self.language, self.has_pdf, self.has_slides = words.language, config.pdf, config.slides
        self.has_model = config.model
        self.root = "" if words.language == config.languages[0] else "../"
        self.chapters, self.coming = facts.chapters, facts.coming
        self.machines = [_in_words(machine, words) for machine in sorted(machines)]
        self.overrides, self.versions = list(facts.overrides), _versions()
