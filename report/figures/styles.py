"""This module decides which runs make one line, and how that line looks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..tables import RunRow
from .palette import Palette
from .shapes import DASHES, SYMBOLS, Style


@dataclass(frozen=True)
class Group:
    """A Group makes one line: runs that differ only in their seed, or some rows of a table."""

    name: str
    style: Style
    runs: Sequence[RunRow] = ()


def styled_groups(runs: Sequence[RunRow], palette: Palette, but_for: str = "") -> list[Group]:
    """Group the runs. Colour shows what differs between the groups, `but_for` one setting."""
    groups: dict[tuple[str, str], dict[str, RunRow]] = {}
    for run in runs:
        groups.setdefault((run.experiment, run.group), {})[run.id] = run
    members = [list(group.values()) for group in groups.values()]
    firsts = [seeds[0] for seeds in members]
    names = [seeds[0].group if seeds[1:] else seeds[0].name for seeds in members]
    if len(set(names)) < len(names):
        names = [f"{run.experiment_title}: {name}" for run, name in zip(firsts, names, strict=True)]
    return list(map(Group, names, styles(palette.of_runs(firsts, but_for)), members))


def styles(colours: Iterable[str]) -> list[Style]:
    """Give lines of one colour different dashes and, as jitter blurs those, symbols too."""
    symbols = ["", *SYMBOLS]
    found, seen = [], Counter[str]()
    for colour in colours:
        place = seen[colour]  # 7 dashes and 9 symbols come round together only after 63
        dash, symbol = DASHES[place % len(DASHES)], symbols[place % len(symbols)]
        found.append(Style(colour, dash, symbol=symbol))
        seen[colour] += 1
    return found
