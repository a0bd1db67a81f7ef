"""Numbers the headings of chapters, and gives them anchors."""

from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

from . import markup
from .document import Heading

_LEVELS = {"h1": 2, "h2": 2, "h3": 3}


@dataclass
class Numbering:
    """Chapters of the appendix get letters."""

    is_appendix: bool = False
    chapter: int = 0
    section: int = 0

    def next(self, level: int) -> str:
        if level == 2:
            self.chapter, self.section = self.chapter + 1, 0
        else:
            self.section += 1
        has_letter = self.is_appendix and 0 < self.chapter <= len(ascii_uppercase)
        chapter = ascii_uppercase[self.chapter - 1] if has_letter else str(self.chapter)
        return f"{chapter}.{self.section}" if self.section else chapter


def number(text: str, anchor: str, numbering: Numbering, headings: list[Heading]) -> str:
    """Give `##` and `###` headings their numbers and anchors. A `#` counts as `##`."""
    lines, tokens, first = text.split("\n"), markup.blocks(text), len(headings)
    for token, inline in pairwise(tokens):
        is_nested = token.level > 0  # in a list or a quote
        if token.type != "heading_open" or token.tag not in _LEVELS or is_nested or not token.map:
            continue
        level, earlier = _LEVELS[token.tag], len(headings) - first
        own = f"{anchor}--{earlier}" if earlier else anchor
        heading = Heading(level, own, numbering.next(level), inline.content.replace("\n", " "))
        headings.append(heading)
        start, stop = token.map
        lines[start:stop] = [""] * (stop - start)
        lines[start] = f'{"#" * level} <a id="{own}"></a>{heading.number} {heading.markdown}'
    return "\n".join(lines)
