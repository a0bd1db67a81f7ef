"""This module defines a finding, and the thresholds that many findings share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ..wording.engine import EvidenceDict
from ..wording.words import Words

# Evidence holds only what JSON can hold. It is for sentences, chapters and figures to show.
Value: TypeAlias = bool | int | float | str | Sequence["Value"] | Mapping[str, "Value"] | None
Evidence: TypeAlias = dict[str, Value]

TIE = "too close to call"  # the evidence cannot decide
EQUAL = "equally good"  # the evidence shows that no difference matters
NOTHING = "shows nothing"  # the measurements that the finding needs are missing

Z = 1.96  # standard errors in a 95% interval
SIGNIFICANCE = 0.05  # for all the comparisons of a contest together
COST_FACTOR = 1.25  # costs within this factor count as equal
HALF_POINT = 0.005  # accuracies that differ by less count as equal
CLEAR_LEAD = 0.05  # if such a lead in accuracy is not significant, the examples are too few
SHORTEST_TIME = 0.05  # seconds; shorter times are mostly the clock's noise
_PROGRESS = 0.8  # a run that keeps more than this share of its first distance shows nothing


@dataclass(frozen=True)
class Finding:
    """A Finding is a claim as data. The templates have a sentence for each kind and verdict."""

    id: str  # its kind, such as "reason", or its kind and subject, such as "closest:main"
    verdict: str
    evidence: EvidenceDict
    alarm: Literal["", "warning"] = ""  # a warning is shown in the terminal and atop the page

    @property
    def kind(self) -> str:
        return self.id.partition(":")[0]

    @property
    def subject(self) -> str:
        return self.id.partition(":")[2]

    @property
    def key(self) -> str:
        """Return the key under which the templates have its brief sentence and its fix."""
        return f"{self.kind}: {self.verdict}"

    def sentence(self, words: Words) -> str:
        return words.text(self.kind, self.verdict, **self.evidence)

    def fix(self, words: Words) -> str:
        """Return what the author can do about it, if anything."""
        is_mended = self.key in words["mends"]
        return words.text("mends", self.key, **self.evidence).strip() if is_mended else ""

    def with_fix(self, words: Words) -> str:
        parts = filter(None, [self.sentence(words), self.fix(words)])
        return words["lists"]["line_break"].join(parts)


def finding(name: str, verdict: str, /, **evidence: Value | np.generic) -> Finding:
    """Make the finding whose id is `name`, with Python's own numbers in place of NumPy's."""
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in evidence.items()}
    return Finding(name, verdict, EvidenceDict(plain))


def warning(name: str, verdict: str, /, **evidence: Value | np.generic) -> Finding:
    return replace(finding(name, verdict, **evidence), alarm="warning")


def gets_far(distance: float, start: float) -> bool:
    """Tell whether a run has come far enough from its first distance, `start`, to be judged."""
    return distance < _PROGRESS * start


def no_progress(start: float, least: float, epochs: int) -> Finding:
    """Make the recommendation for runs that hardly move. `least` is NaN if they all diverged."""
    evidence = {"start": start, "nearest_distance": least, "all_diverged": math.isnan(least)}
    return finding("recommendation", "no progress", **evidence, epochs=epochs)


def sampling_error(accuracy: float, n: int) -> float:
    """Return half the width of Wilson's 95% interval for an accuracy on n examples.

    Unlike the usual interval, Wilson's does not shrink to nothing at an accuracy of 100%.
    """
    return Z * math.sqrt(accuracy * (1 - accuracy) / n + (Z / (2 * n)) ** 2) / (1 + Z * Z / n)
