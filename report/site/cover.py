"""The last step of the files that show the title, the author or the date.

A new title repeats this step alone, so it must not import pandas, Matplotlib or Numba.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..config.schema import Config
from ..support.project import Project
from ..support.templates import Templates
from ..text.front_matter import Facts, FrontMatter
from ..text.loading import Loader
from ..wording.words import Words


@dataclass(frozen=True)
class Cover:
    project: Project
    config: Config
    words: Words
    report: FrontMatter
    editions: list[dict[str, str]]  # the others: the language, name and folder of each

    def fill(self, layout: str, escape: Callable[[str], str], **values: Any) -> str:
        words = self.words
        loader = Loader(Templates(self.project), [words.language, *self.config.languages])
        values |= {"report": self.report, "words": words, "editions": self.editions}
        return loader.render(words.environment(escape, loader), layout, **values)[0]


# Gives a file's content. It is pickled, so make it a `partial` of a module's function.
RenderWithCover = Callable[[Cover], bytes]


def filled(cover: Cover, layout: str, escape: Callable[[str], str], **values: Any) -> bytes:
    """Used as `partial(filled, layout="page.html", escape=in_html, body=body)`."""
    return cover.fill(layout, escape, **values).encode()


@dataclass(frozen=True)
class FilesAwaitingCover:
    """One edition's files that wait for its cover."""

    language: str
    facts: Facts
    files: dict[str, RenderWithCover]


def finish(
    project: Project, config: Config, editions: list[FilesAwaitingCover]
) -> Iterator[tuple[str, bytes]]:
    templates = Templates(project)
    languages = {edition.language: Words(templates, edition.language) for edition in editions}
    for edition in editions:
        words = languages[edition.language]
        report = FrontMatter(config, words, edition.facts)
        others = [
            {
                "language": code,
                "name": other["page"]["language"],
                "folder": report.root + folder_of(config, code),
            }
            for code, other in languages.items()
            if other is not words
        ]
        cover = Cover(project, config, words, report, others)
        for name, render in edition.files.items():
            yield name, render(cover)


def folder_of(config: Config, language: str) -> str:
    return "" if language == config.languages[0] else f"{language}/"
