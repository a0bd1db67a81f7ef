"""This module marks the places in a report where a check has failed, and lists them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from mnistreg.rule_file import without_folders

from ..support.migration import GONE_NAMES
from ..support.project import Templates
from .engine import ALL_NAMES, NO_EVIDENCE
from .formats import in_html

Escape = Callable[[str], str]  # `str` for plain text


@dataclass(frozen=True)
class Place:
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Checks:
    """A check fails where an `expect` is false, and where a template uses a name that is gone."""

    def __init__(self, templates: Templates, text: Callable[..., str]) -> None:
        self._templates, self._text = templates, text
        self.failed: list[str] = []  # a line for each, for the terminal

    def fail(self, place: Place, claim: str, escape: Escape) -> Markup:
        """Record a failed check, and return its note for the page."""
        self.failed.append(f"{place}: check failed: {claim}")
        file = "/".join(place.file.parts[-2:])  # no path of the author's machine
        note = escape(self._text("page", "failed", claim=claim, file=file, line=str(place.line)))
        if escape is str:
            return Markup(f"[{note}]")
        # In a page's template, the note may land between an attribute's double quotes.
        opening = "<mark class=failed>" if escape is in_html else '<mark class="failed">'
        return Markup(f"{opening}{note}</mark>")

    def outdated(self, place: Place, cause: str, escape: Escape) -> Markup | None:
        """Fail a check if a newer version of the product may have caused this error.

        Return None otherwise: the error is then a mistake, which stops the build.
        """
        copies = {self._templates.own / name: name for name in self._templates.copies()}
        if place.file.is_relative_to(self._templates.built_in):  # it may call the user's macros
            suspects = [name for path, name in copies.items() if path.name.startswith("_")]
        else:
            suspects = [copies[place.file]] if place.file in copies else []
        quoted = re.search(r"'(?:table:)?(\w*)[^']*'", cause)
        command = f"mnistreg eject {suspects[0]} --diff" if suspects else ""
        if quoted and quoted[1] in GONE_NAMES:
            cause = f"the name {quoted[0]} is gone"
            step = f"To upgrade, run: {command}" if command else "To upgrade, remove it"
        elif command:
            step = f"If an upgrade caused this, run: {command}"
        elif cause.startswith(NO_EVIDENCE):
            step = "Take the number from `tables`, or see data/findings.json for the evidence"
        else:
            return None
        brief = without_folders(cause.partition(ALL_NAMES)[0].rstrip(". "))  # it is published
        return self.fail(place, f"{brief}{'' if brief.endswith('?') else '.'} {step}", escape)
