"""This module describes what a build is asked for, and what it tells the terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

PAGES = "Pages"  # the title of a build's last stage
FIRST_PAGE = 'id="mnistreg-first-page"'  # marks a page whose other chapters are still to come


@dataclass(frozen=True)
class BuildOptions:
    force: bool = False
    jobs: int = 1
    scheduler: str | None = None
    verbose: bool = False
    on_first_page: Callable[[], None] | None = None  # with this, that page may replace a whole site
    memory: dict[str, Any] = field(default_factory=dict)  # for the next build with these options


@dataclass(frozen=True)
class Changes:
    """These are the differences from the build before."""

    lines: Sequence[str]  # on the edits and the answer
    details: Sequence[str] = ()  # on the runs and the findings
    sections: dict[str, str] = field(default_factory=dict)  # their titles, by their anchors
    successors: dict[str, str] = field(default_factory=dict)  # the new id of each edited run
    former: dict[str, str] = field(default_factory=dict)  # by that id, its old result in the cache
    was_up_to_date: bool = False  # so nothing was built


@dataclass(frozen=True)
class Outcome:
    data: str
    table: list[list[str]]
    warnings: list[str]
    failed: list[str]
    answer: str = ""
    hints: Sequence[str] = ()  # on findings that are no fault
    computed: int = 0
    changes: Changes | None = None  # None after a first build
