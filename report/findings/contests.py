"""Who is best among several settings, and whether the evidence can tell."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mnistreg.studies import significance

from .base import EQUAL, FACTOR, LEVEL, TIE

_ALIKE_SECONDS = 0.01  # which of two shorter times is the less changes from build to build
_APART = 2  # a factor between all seeds of two settings, which a test on three seeds can miss


@dataclass(frozen=True)
class Entry:
    """One setting's values over its seeds."""

    name: Any
    values: tuple[float, ...]

    @property
    def mean(self) -> float:
        return float(np.mean(self.values))


@dataclass(frozen=True)
class Standing:
    """Of one entry against the best: shown to be worse, shown to be as good, or neither."""

    place: Literal["behind", "level", "open"]
    margin: float  # a lead smaller than this would not have counted


Judge = Callable[[Entry, Entry, float], Standing]  # the best, another, and the p to get below


def contest(
    entries: Iterable[Entry], judge: Judge, *, highest: bool = False
) -> tuple[str, dict[str, Any]]:
    """The verdict ("none", "only", "winner", `EQUAL` or `TIE`), and its evidence.

    Each is judged against the best alone. So a steady one can be shown to be behind, while one with
    a worse mean and scattered seeds remains a rival.
    """
    ranked = sorted(entries, key=lambda entry: entry.mean, reverse=highest)
    if not ranked:
        return "none", {}
    best, *others = ranked
    evidence = {"best": best.name, "value": best.mean, "seeds": len(best.values)}
    if not others:
        return "only", {**evidence, "spread": max(best.values) - min(best.values)}
    # The best was picked after the fact, so every pair counts as a comparison (Bonferroni).
    standings = [judge(best, other, LEVEL / math.comb(len(ranked), 2)) for other in others]
    places = [(other, standing.place) for other, standing in zip(others, standings, strict=True)]
    rivals = [other for other, place in places if place != "behind"]
    behind = [other for other, place in places if place == "behind"]
    verdict = TIE if any(place == "open" for _, place in places) else EQUAL
    margins = [one.margin for one in standings if one.place != "behind"] or [standings[0].margin]
    return verdict if rivals else "winner", {
        **evidence,
        "second": others[0].name,
        "second_value": others[0].mean,
        "margin": max(margins),
        "tied": [entry.name for entry in (best, *rivals)],
        "tied_value": (rivals or [best])[-1].mean,
        "rivals": [entry.name for entry in rivals],
        "rival_values": [entry.mean for entry in rivals],
        "behind": [entry.name for entry in behind],
        "behind_values": [entry.mean for entry in behind],
        "last": others[-1].name,
        "last_value": others[-1].mean,
    }


def by_cost(name: str) -> Judge:
    return by_ratio(least=_ALIKE_SECONDS) if name.endswith("seconds") else by_ratio()


def by_ratio(factor: float = FACTOR, least: float = 1e-12) -> Judge:
    """For costs and distances. Values below `least` are all alike."""

    def judge(best: Entry, other: Entry, level: float) -> Standing:
        ours, theirs = (np.log(np.maximum(entry.values, least)).tolist() for entry in (best, other))
        margin = (factor - 1) * max(best.mean, least)
        if other.mean > max(best.mean, least) + margin:
            is_far_apart = min(other.values) > _APART * max(best.values)
            shown = is_far_apart or significance.over_seeds(ours, theirs) < level
            return Standing("behind" if shown else "open", margin)
        # Means that agree show nothing if single seeds are far apart.
        steady = max(ours + theirs) - min(ours + theirs) <= 2 * math.log(factor)
        return Standing("level" if steady else "open", margin)

    return judge
