"""This module has an edition's text as plain data, and numbers its headings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase
from urllib.parse import unquote

from . import addresses, markup

_DEEPEST = 3  # level that is numbered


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
    labels: dict[str, str]  # of its figures, tables and headings, by their anchors
    equations: dict[str, tuple[str, str]]  # the tag and the anchor, by label
    own_figures: list[tuple[str, str]]  # of the user's chapters, each with the heading above it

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
        """Give a chapter's headings anchors and numbers, and lead its links to them.

        `##` is a chapter and `###` a section. In a text that has a `#`, that is a chapter instead,
        and the next level that it uses is a section.
        """
        lines, headings, targets = text.split("\n"), list[Heading](), dict[str, str]()
        found = markup.headings(text)
        levels = sorted({level for _, level, _ in found})
        for place, typed, title in found:
            level = min(2 + levels.index(typed), 6) if 1 in levels else typed
            own, shown = f"{anchor}--line-{place.start}", title
            if level <= _DEEPEST:
                own = f"{anchor}--{len(headings)}" if headings else anchor
                headings.append(Heading(level, own, number := self._next(level), title))
                shown = f"{number} {title}"
            targets.setdefault(_letters(markup.plain(title)), own)
            lines[place] = [""] * len(lines[place])
            lines[place.start] = f'{"#" * level} <a id="{own}"></a>{shown}'

        def target(address: str, _: bool) -> str:
            name = unquote(address.removeprefix("#"))
            if not address.startswith("#") or _letters(name) not in targets:
                return address
            is_anchor = re.search(rf"""(id|name)=["']?{re.escape(name)}["' >]""", text)
            return address if is_anchor else f"#{targets[_letters(name)]}"

        return addresses.replaced("\n".join(lines), target), headings

    def _next(self, level: int) -> str:
        if level == 2:
            self.chapter, self.section = self.chapter + 1, 0
        else:
            self.section += 1
        has_letter = self.is_appendix and 0 < self.chapter <= len(ascii_uppercase)
        chapter = ascii_uppercase[self.chapter - 1] if has_letter else str(self.chapter)
        return f"{chapter}.{self.section}" if self.section else chapter


def _letters(title: str) -> str:
    """Return what a heading has in common with the names that Jupyter and GitHub give it."""
    return re.sub(r"[\W_]", "", title.casefold())
