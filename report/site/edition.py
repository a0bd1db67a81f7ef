"""What a writer is given for one language, and what it gives back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..config.schema import Config
from ..support.project import Project
from ..text.document import Document
from ..text.front_matter import FrontMatter
from .cover import RenderWithCover, folder_of

if TYPE_CHECKING:  # it brings pandas, which a new title does without
    from ..figures.analysis import Analysis

# By their paths in the site. Each is written as it is yielded, so a large site is never in memory.
Files = Iterator[tuple[str, bytes | RenderWithCover]]


@dataclass(frozen=True)
class Edition:
    project: Project
    config: Config  # take the title, author and date from `report`, or better from a `Cover`
    analysis: Analysis
    report: FrontMatter
    document: Document
    slides: Document | None

    @property
    def folder(self) -> str:
        return folder_of(self.config, self.report.language)

    @property
    def is_first(self) -> bool:
        """The first edition also writes the files that all of them share."""
        return not self.folder
