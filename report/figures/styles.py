"""Which runs make one line, and how that line looks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..config.grouping import first_experiment
from ..tables import RunRow
from .shapes import COLOURS, DASHES, SYMBOLS, Style


@dataclass(frozen=True)
class StyledGroup:
    """Runs that differ only in their seed, as rows of the summary."""

    name: str
    runs: list[RunRow]
    style: Style


def styled_groups(runs: Sequence[RunRow], colours: Mapping[int, str]) -> list[StyledGroup]:
    groups: dict[tuple[str, str], dict[str, RunRow]] = {}
    for run in runs:
        groups.setdefault((run.experiment, run.group), {})[run.id] = run
    members = [list(group.values()) for group in groups.values()]
    firsts = [seeds[0] for seeds in members]
    names = [seeds[0].group if seeds[1:] else seeds[0].name for seeds in members]
    if len(set(names)) < len(names):
        names = [f"{run.experiment_title}: {name}" for run, name in zip(firsts, names, strict=True)]
    looks = _looks(firsts, colours)
    return [StyledGroup(*parts) for parts in zip(names, members, looks, strict=True)]


def batch_colours(runs: Sequence[RunRow], of_studies: Iterable[int]) -> dict[int, str]:
    """A batch size has one colour throughout. The first experiment gets the most distinct ones."""
    of_first = sorted(run.batch_size for run in first_experiment(runs))
    of_all = sorted(run.batch_size for run in runs)
    sizes = dict.fromkeys([*of_first, *of_all, *of_studies])
    return {size: COLOURS[place % len(COLOURS)] for place, size in enumerate(sizes)}


def _looks(runs: Sequence[RunRow], colours: Mapping[int, str]) -> list[Style]:
    """Lines of one colour differ in dashes and, as jitter blurs those, in symbols too."""
    symbols = ["", *SYMBOLS]
    found, seen = [], Counter[str]()
    for run in runs:
        colour = colours[run.batch_size]
        place = seen[colour]  # 7 dashes and 9 symbols come round together only after 63
        dash, symbol = DASHES[place % len(DASHES)], symbols[place % len(symbols)]
        found.append(Style(colour, dash, symbol=symbol))
        seen[colour] += 1
    return found
