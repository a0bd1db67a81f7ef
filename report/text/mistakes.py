"""This module traces a mistake in a chapter's text back to the line of its template."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

_NEARBY = 2  # lines on each side


@dataclass
class TextError(Exception):
    """The text has been filled in, so its lines are no longer the template's."""

    problem: str
    typed: str  # a few letters that the template's line has too
    text: str = ""
    line: int = 0  # of the text, from 0

    def located(self, files: Sequence[Path]) -> str:
        """Return the message, with the line of these files that is most like the faulty one.

        The first file is the chapter's own, and is preferred.
        """
        own_line, around = _with_neighbours(self.text.split("\n"), self.line)
        best, place = -1.0, str(files[0])
        for file in files:
            lines = file.read_text(encoding="utf-8-sig", errors="replace").split("\n")
            for number in (n for n, line in enumerate(lines) if self.typed in line):
                line, neighbours = _with_neighbours(lines, number)
                likeness = _likeness(line, own_line) + _likeness(neighbours, around)
                if file == files[0]:
                    likeness += 0.5
                if likeness > best:
                    best, place = likeness, f"{file}, line {number + 1}"
        return f"{place}: {self.problem}"


def _with_neighbours(lines: Sequence[str], number: int) -> tuple[str, str]:
    return lines[number], "\n".join(lines[max(0, number - _NEARBY) : number + _NEARBY + 1])


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
