"""This module describes what a writer gets for one language."""

from dataclasses import dataclass
from typing import Any

from ..config.schema import Config
from ..figures.analysis import Analysis
from ..support.project import Project
from ..text.chapters import Loader
from ..text.document import Document
from ..text.front_matter import FrontMatter
from ..wording.checks import Escape
from ..wording.words import Words


@dataclass(frozen=True)
class Edition:
    project: Project
    config: Config
    analysis: Analysis
    report: FrontMatter
    document: Document
    slides: Document | None
    others: list[Words]  # the languages of the other editions

    @property
    def folder(self) -> str:
        return self._folder_of(self.report.language)

    @property
    def is_first(self) -> bool:
        """The first edition also writes the files that all of them share."""
        return not self.folder

    def fill(self, template: str, escape: Escape, **values: Any) -> str:
        """Fill in a page's template, with these values and those that every page has."""
        words = self.analysis.words
        loader = Loader(words.templates, [words.language, *self.config.languages])
        editions = [
            {
                "language": other.language,
                "name": other["page"]["language"],
                "folder": self.report.root + self._folder_of(other.language),
            }
            for other in self.others
        ]
        values |= {"report": self.report, "words": words, "editions": editions}
        values["has_extra_css"] = bool(words.templates.find("extra.css"))
        return loader.render(words.environment(escape, loader), template, **values)

    def _folder_of(self, language: str) -> str:
        return "" if language == self.config.languages[0] else f"{language}/"
