"""What a finding is."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..wording.words import Words

TIE = "too close to call"  # the evidence cannot decide
EQUAL = "equally good"  # the evidence shows that no difference matters
NOTHING = "shows nothing"  # what it would rest on is missing
Z = 1.96  # standard errors in a 95% interval
LEVEL = 0.05  # of significance, for all the comparisons of a contest together
FACTOR = 1.25  # costs nearer than this are as good as equal
POINTS = 0.005  # and so are accuracies nearer than this
CLEAR_LEAD = 0.05  # in accuracy; if it is not significant, the examples are too few
TIMEABLE = 0.05  # seconds; shorter times are mostly the clock's noise


@dataclass(frozen=True)
class Finding:
    """A claim as data. `findings.toml` has its sentence under `[kind]`, keyed by the verdict."""

    kind: str
    subject: str
    verdict: str
    evidence: dict[str, Any]
    alarm: Literal["", "warning"] = ""  # a warning stands in the terminal and atop the page

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.subject}" if self.subject else self.kind

    @property
    def key(self) -> str:
        """Of its brief form and of its mend, where it has those."""
        return f"{self.kind}: {self.verdict}"

    def with_mend(self, words: Words) -> str:
        """Its sentence as the author needs it. The report has the first part alone."""
        parts = [words.text(self.kind, self.verdict, **self.evidence)]
        if self.key in words["mends"]:
            parts.append(words.text("mends", self.key, **self.evidence).strip())
        return words["lists"]["line_break"].join(parts)


def finding(kind: str, subject: object, verdict: str, /, **evidence: Any) -> Finding:
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in evidence.items()}
    return Finding(kind, str(subject), verdict, plain)


def warning(kind: str, subject: object, verdict: str, /, **evidence: Any) -> Finding:
    return replace(finding(kind, subject, verdict, **evidence), alarm="warning")


def sampling_error(accuracy: float, n: int) -> float:
    """Half the 95% interval of an accuracy on n examples. Wilson's, which is not 0 at 100%."""
    return Z * math.sqrt(accuracy * (1 - accuracy) / n + (Z / (2 * n)) ** 2) / (1 + Z * Z / n)
