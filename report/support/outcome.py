"""This module describes what a build is asked for, and what it tells the terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

PAGES = "Pages"  # the title of a build's last stage
FIRST_PAGE = 'id="mnistreg-first-page"'  # marks a page whose other chapters are still to come


@dataclass(frozen=True)
class BuildOptions:
    force: bool = False
    jobs: int = 1
    scheduler: str | None = None
    on_first_page: Callable[[], None] | None = None  # with this, that page may replace a whole site


@dataclass(frozen=True)
class Outcome:
    data: str
    table: list[list[str]]
    warnings: list[str]
    failed: list[str]
    computed: int = 0
    hints: Sequence[str] = ()  # on findings that are no fault
