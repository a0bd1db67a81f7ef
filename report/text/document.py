"""One edition's text, as plain data. Every writer of pages starts from this."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    level: int
    anchor: str
    number: str
    markdown: str


@dataclass(frozen=True)
class Document:
    markdown: str  # with marks for its formulas, which `markup` and `github` write out
    headings: list[Heading]
    figures: Mapping[str, bytes]  # the files that the text shows, by their paths from the page
    failed: list[str]  # checks of `expect`
    remarks: list[str]  # for the author

    @property
    def contents(self) -> str:
        """As a Markdown list."""
        return "\n".join(
            f"{'  ' * (one.level - 2)}- [{one.number} {one.markdown}](#{one.anchor})"
            for one in self.headings
        )
