"""This module has an edition's text as plain data, and numbers its headings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from string import ascii_uppercase

from . import markup

_LEVELS = {"h1": 2, "h2": 2, "h3": 3}
KEPT_CHAPTERS = 128  # texts that stay parsed for the preview's next build, where few will differ
_blocks = lru_cache(KEPT_CHAPTERS)(markup.blocks)


@dataclass(frozen=True)
class Heading:
    level: int
    anchor: str
    number: str
    markdown: str


@dataclass(frozen=True)
class Document:
    """Every writer of pages starts from this."""

    markdown: str  # with placeholders for its formulas, which `markup` and `github` write out
    headings: list[Heading]
    figures: Mapping[str, bytes]  # the files that the text shows, by their paths from the page
    remarks: list[str]  # for the author
    said: dict[str, str]  # by a finding's id, the first chapter that says it

    @property
    def contents(self) -> str:
        """Return the table of contents, as a Markdown list."""
        return "\n".join(
            f"{'  ' * (one.level - 2)}- [{one.number} {one.markdown}](#{one.anchor})"
            for one in self.headings
        )


@dataclass
class Numbering:
    """This numbers the chapters and their sections. The appendix's chapters get letters."""

    is_appendix: bool = False
    chapter: int = 0
    section: int = 0

    def apply(self, text: str, anchor: str) -> tuple[str, list[Heading]]:
        """Give a chapter's `##` and `###` headings numbers and anchors. A `#` counts as `##`."""
        lines, headings = text.split("\n"), list[Heading]()
        for token, inline in pairwise(_blocks(text)):
            is_heading = token.type == "heading_open" and token.tag in _LEVELS
            is_nested = token.level > 0  # in a list or a quote
            if not is_heading or is_nested or not token.map:
                continue
            level, title = _LEVELS[token.tag], inline.content.replace("\n", " ")
            own = f"{anchor}--{len(headings)}" if headings else anchor
            headings.append(Heading(level, own, number := self._next(level), title))
            start, stop = token.map
            lines[start:stop] = [""] * (stop - start)
            lines[start] = f'{"#" * level} <a id="{own}"></a>{number} {title}'
        return "\n".join(lines), headings

    def _next(self, level: int) -> str:
        if level == 2:
            self.chapter, self.section = self.chapter + 1, 0
        else:
            self.section += 1
        has_letter = self.is_appendix and 0 < self.chapter <= len(ascii_uppercase)
        chapter = ascii_uppercase[self.chapter - 1] if has_letter else str(self.chapter)
        return f"{chapter}.{self.section}" if self.section else chapter
