"""This module ranks several settings, and says whether the evidence shows a winner."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mnistreg.studies import statistics

from .base import EQUAL, SIGNIFICANCE, TIE, Evidence

# Against the best, another entry is shown to be worse, is shown to be as good, or neither.
Standing = Literal["behind", "level", "open"]

_ALIKE = 1.1  # distances within this factor count as equal
_APART = 2  # a factor between all seeds of two settings, which a test on three seeds can miss


@dataclass(frozen=True)
class Entry:
    """An Entry holds one setting's value under each of its seeds."""

    name: str
    values: tuple[float, ...]

    @property
    def mean(self) -> float:
        return float(np.mean(self.values))


@dataclass(frozen=True)
class Contest:
    """A Contest holds the entries from the best to the worst, and the verdict on them."""

    verdict: str  # "none", "only", "winner", EQUAL or TIE
    ranked: list[Entry]
    rivals: list[Entry]  # the others that are not shown to be behind the best

    @property
    def tied(self) -> list[str]:
        """Return the names of the best and of its rivals."""
        return [entry.name for entry in self.ranked[:1] + self.rivals]

    def evidence(self) -> Evidence:
        if not self.ranked:
            return {}
        best, *others = self.ranked
        if not others:
            return {"best": best.name, "value": best.mean}
        behind = [entry for entry in others if entry.name not in self.tied]
        return {
            "best": best.name,
            "value": best.mean,
            "second": others[0].name,
            "second_value": others[0].mean,
            "tied": self.tied,
            "tied_value": (self.rivals or [best])[-1].mean,
            "rivals": [entry.name for entry in self.rivals],
            "rival_values": [entry.mean for entry in self.rivals],
            "behind": [entry.name for entry in behind],
            "behind_values": [entry.mean for entry in behind],
        }


def contest(
    entries: Iterable[Entry],
    judge: Callable[[Entry, Entry, float], Standing],
    *,
    highest_wins: bool = False,
) -> Contest:
    """Rank the entries, and call `judge` with the best, each other one, and the p to get below.

    Each is judged against the best alone. So a steady entry can be shown to be behind, while one
    with a worse mean and scattered seeds remains a rival.
    """
    ranked = sorted(entries, key=lambda entry: entry.mean, reverse=highest_wins)
    if len(ranked) < 2:
        return Contest("only" if ranked else "none", ranked, [])
    # The best was picked after the fact, so every pair counts as a comparison (Bonferroni).
    threshold = SIGNIFICANCE / math.comb(len(ranked), 2)
    best, *others = ranked
    standings = {other.name: judge(best, other, threshold) for other in others}
    rivals = [other for other in others if standings[other.name] != "behind"]
    if not rivals:
        return Contest("winner", ranked, [])
    return Contest(TIE if "open" in standings.values() else EQUAL, ranked, rivals)


def distance_contest(entries: Iterable[Entry], least: float) -> Contest:
    """Find the least distance. Those below `least` are equal."""

    def judge(best: Entry, other: Entry, threshold: float) -> Standing:
        ours, theirs = (np.log(np.maximum(entry.values, least)).tolist() for entry in (best, other))
        if other.mean > _ALIKE * max(best.mean, least):
            is_far_apart = min(other.values) > _APART * max(best.values)
            is_shown = is_far_apart or statistics.over_seeds(ours, theirs) < threshold
            return "behind" if is_shown else "open"
        # Means that agree show nothing if single seeds are far apart.
        is_steady = max(ours + theirs) - min(ours + theirs) <= 2 * math.log(_ALIKE)
        return "level" if is_steady else "open"

    return contest(entries, judge)
