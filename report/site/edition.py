"""This module describes what a writer gets for one language, and what it gives back.

Files that show the title block (the title, author and date) are finished last. A new title repeats
that step alone, so this module must not import pandas, Matplotlib or Numba.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from ..config.schema import Config
from ..support.project import Project
from ..text.chapters import Loader
from ..text.front_matter import Facts, FrontMatter
from ..text.github import for_github
from ..wording.checks import Escape
from ..wording.formats import in_markdown
from ..wording.words import Words

if TYPE_CHECKING:
    from ..figures.analysis import Analysis
    from ..text.document import Document


@dataclass(frozen=True)
class Edition:
    project: Project
    config: Config  # take the title, author and date from a `TitleBlock`, not from here
    analysis: Analysis
    report: FrontMatter
    document: Document
    slides: Document | None

    @property
    def folder(self) -> str:
        return _folder_of(self.config, self.report.language)

    @property
    def is_first(self) -> bool:
        """The first edition also writes the files that all of them share."""
        return not self.folder


@dataclass(frozen=True)
class TitleBlock:
    config: Config
    words: Words
    report: FrontMatter
    editions: list[dict[str, str]]  # the others: the language, name and folder of each

    def fill(self, template: str, escape: Escape, **values: Any) -> bytes:
        """Fill in a page's template, which may show the title block beside these values."""
        words, templates = self.words, self.words.templates
        loader = Loader(templates, [words.language, *self.config.languages])
        values |= {"report": self.report, "words": words, "editions": self.editions}
        values["has_extra_css"] = bool(templates.find("extra.css"))
        return loader.render(words.environment(escape, loader), template, **values)[0].encode()

    def fill_markdown(self, contents: Markup, body: Markup, converted: str) -> bytes:
        """Fill in `page.md`. If the body ends it, a new title need not convert the body again."""
        page = self.fill("page.md", in_markdown, contents=contents, body=body).decode()
        if page.endswith(f"\n\n{body}"):
            return f"{for_github(page.removesuffix(body))}\n{converted}".encode()
        return for_github(page).encode()


# It returns a file's content. It is pickled, so make it a `partial`, as of `TitleBlock.fill`.
Unfinished = Callable[[TitleBlock], bytes]
# Each file, by its path in the site, is written as it is yielded: a large site is never in memory.
Files = Iterator[tuple[str, bytes | Unfinished]]


@dataclass(frozen=True)
class UnfinishedEdition:
    """These are the files of one edition that wait for its title block."""

    facts: Facts
    files: dict[str, Unfinished]


def finish(
    config: Config, languages: Sequence[Words], editions: Sequence[UnfinishedEdition]
) -> Iterator[tuple[str, bytes]]:
    for words, edition in zip(languages, editions, strict=True):
        report = FrontMatter(config, words, edition.facts)
        others = [
            {
                "language": other.language,
                "name": other["page"]["language"],
                "folder": report.root + _folder_of(config, other.language),
            }
            for other in languages
            if other is not words
        ]
        title_block = TitleBlock(config, words, report, others)
        for name, render in edition.files.items():
            yield name, render(title_block)


def _folder_of(config: Config, language: str) -> str:
    return "" if language == config.languages[0] else f"{language}/"
