"""This module ranks several settings, and says whether the evidence shows a winner."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np

from mnistreg.studies import statistics

from .base import EQUAL, SIGNIFICANCE, TIE, Finding, Value, finding

# Against the best, another setting is shown to be worse, is shown to be as good, or neither.
Standing = Literal["behind", "level", "open"]

_ALIKE = 1.1  # distances within this factor count as equal
_APART = 2  # a factor between all seeds of two settings, which a test on three seeds can miss


def threshold(settings: int) -> float:
    """Return the p that a test must get below, in a contest of so many settings."""
    # The best was picked after the fact, so every pair counts as a comparison (Bonferroni).
    return SIGNIFICANCE / math.comb(settings, 2)


def contest(
    name: str, means: Mapping[str, float], standings: Mapping[str, Standing], /, **more: Value
) -> Finding:
    """Make the finding from the `means`, which go from the best setting to the worst.

    Each other setting has its standing against the best alone. So a steady one can be shown to be
    behind, while one with a worse mean and scattered seeds remains a rival.
    """
    best, *others = means
    if not others:
        return finding(name, "only", best=best, value=means[best], **more)
    rivals = [other for other in others if standings[other] != "behind"]
    behind = [other for other in others if standings[other] == "behind"]
    tied = [best, *rivals]
    return finding(
        name,
        TIE if "open" in standings.values() else EQUAL if rivals else "winner",
        best=best,
        value=means[best],
        second=others[0],
        second_value=means[others[0]],
        tied=tied,
        tied_value=means[tied[-1]],
        rivals=rivals,
        rival_values=[means[other] for other in rivals],
        behind=behind,
        behind_values=[means[other] for other in behind],
        **more,
    )


def distance_contest(name: str, distances: Mapping[str, list[float]], least: float) -> Finding:
    """Rank the settings by their distances under each seed. Those below `least` are equal."""
    means = {setting: float(np.mean(seeds)) for setting, seeds in distances.items()}
    best, *others = ranked = sorted(means, key=lambda setting: means[setting])

    def standing(other: str) -> Standing:
        ours, theirs = (np.log(np.maximum(distances[one], least)).tolist() for one in (best, other))
        if means[other] > _ALIKE * max(means[best], least):
            is_far_apart = min(distances[other]) > _APART * max(distances[best])
            is_shown = is_far_apart or statistics.over_seeds(ours, theirs) < threshold(len(means))
            return "behind" if is_shown else "open"
        # Means that agree show nothing if single seeds are far apart.
        is_steady = max(ours + theirs) - min(ours + theirs) <= 2 * math.log(_ALIKE)
        return "level" if is_steady else "open"

    standings = {other: standing(other) for other in others}
    return contest(name, {setting: means[setting] for setting in ranked}, standings)
