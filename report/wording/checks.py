"""This module marks the places in a report where a check has failed, and lists them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from mnistreg.rule_file import without_folders

from ..support.migration import GONE_NAMES
from ..support.project import Templates
from .engine import NO_EVIDENCE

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
        return Markup(f"[{note}]" if escape is str else f'<mark class="failed">{note}</mark>')

    def outdated(self, place: Place, cause: str, escape: Escape) -> Markup | None:
        """Fail a check if a newer version of the product may have caused this error.

        Return None otherwise: the error is then a mistake, which stops the build.
        """
        copies = {self._templates.own / name: name for name in self._templates.copies()}
        if place.file.is_relative_to(self._templates.built_in):  # it may call the user's macros
            suspects = [name for path, name in copies.items() if path.name.startswith("_")]
        else:
            suspects = [copies[place.file]] if place.file in copies else []
        missing_name = re.search(r"'([^']+)'", cause)
        if suspects:
            step = f"compare your copy with today's: mnistreg eject {suspects[0]} --diff"
        elif cause.startswith(NO_EVIDENCE):
            step = "choose from its evidence in data/findings.json"
        elif missing_name and missing_name[1] in GONE_NAMES:
            step = "do without that name, which is gone"
        else:
            return None
        first_sentence = without_folders(cause.partition(". ")[0].rstrip("."))  # it is published
        return self.fail(place, f"{first_sentence}. To upgrade, {step}", escape)
