"""This module chooses among batch sizes that were given the same work, and explains the choice.

A larger batch takes fewer steps, so it chooses the largest that ends about as near the optimum as
any other.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mnistreg.method_traits import traits_of
from mnistreg.studies.batch_rule import NEAR_ENOUGH, largest_near

from ..tables import SearchSetup
from .base import Evidence, Finding, finding
from .warnings import is_handicapped

Verdict = Literal["one size", "no progress", "smallest", "middle", "largest"]

_PROGRESS = 0.8  # a run that keeps more than this share of its first distance shows nothing


@dataclass(frozen=True)
class Candidate:
    """A Candidate is a batch size at its best step size."""

    batch_size: int
    step_size: float
    steps: int
    distances: tuple[float, ...]  # under each seed; NaN where it diverged

    @property
    def distance(self) -> float:
        """Return the mean over the seeds, or infinity if any of them diverged."""
        return float(np.nan_to_num(np.mean(self.distances), nan=np.inf))


@dataclass(frozen=True)
class Choice:
    """A Choice holds the chosen candidate, and those that the report compares it with."""

    verdict: Verdict
    chosen: Candidate
    nearest: Candidate  # to the optimum
    smallest: Candidate
    larger: Candidate | None  # the next after the chosen one
    beats_smallest: bool
    other_choices: list[int]  # the batch sizes that single seeds would choose instead

    @property
    def is_made(self) -> bool:
        """Tell whether the runs support a choice at all."""
        return self.verdict not in ("one size", "no progress")

    def evidence(self) -> Evidence:
        chosen, smallest, larger = self.chosen, self.smallest, self.larger
        if not self.is_made:
            nearest = self.nearest.distance
            return {"nearest_distance": nearest, "all_diverged": nearest == np.inf}
        return {
            "batch_size": chosen.batch_size,
            "step_size": chosen.step_size,
            "steps": chosen.steps,
            "distance": chosen.distance,
            "nearest": self.nearest.batch_size,
            "nearest_distance": self.nearest.distance,
            "smallest": smallest.batch_size,
            "smallest_steps": smallest.steps,
            "smallest_distance": smallest.distance,
            "beats_smallest": self.beats_smallest,
            "larger": larger.batch_size if larger else None,
            "larger_distance": larger.distance if larger else None,
            "larger_diverged": bool(larger and larger.distance == np.inf),
            "seeds_overlap": bool(larger and np.min(larger.distances) < np.max(chosen.distances)),
            "tolerance": NEAR_ENOUGH - 1,
            "other_choices": self.other_choices,
        }


@dataclass(frozen=True)
class Answer:
    """An Answer is the choice that a study made, with the set-up of its search."""

    source: Literal["equal_work", "advice"]
    setup: SearchSetup
    choice: Choice

    @property
    def too_few_steps(self) -> bool:
        """Tell whether the next larger batch's steps add up to half the chosen one's, or less."""
        chosen, larger = self.choice.chosen, self.choice.larger
        # A short last batch may be what holds a step size down, and then the count is not to blame.
        if larger is None or is_handicapped(self.setup, larger.batch_size):
            return False
        return larger.step_size * larger.steps <= chosen.step_size * chosen.steps / 2

    def evidence(self) -> Evidence:
        setup = self.setup
        return self.choice.evidence() | {
            "l2": setup.l2,
            "train_size": setup.train_size,
            "method": setup.method,
            "momentum": setup.momentum,
            "last_batch": setup.last_batch,
            "epochs": setup.epochs,
            "schedule": setup.schedule,
            "seeds": setup.seeds,
            "start": setup.start,
            "distance_bound": setup.distance_bound,
            "too_few_steps": self.too_few_steps,
        }


def gets_far(distance: float, start: float) -> bool:
    """Tell whether a run has come far enough from its first distance, `start`, to be judged."""
    return distance < _PROGRESS * start


def choose(candidates: list[Candidate], start: float, bound: float) -> Choice:
    """Choose a batch size. Distances below `bound`, the optimum's precision, count as equal."""
    ordered = sorted(candidates, key=lambda one: one.batch_size)

    def place_chosen(distances: list[float]) -> int:
        return largest_near(dict(enumerate(distances)), bound)

    place = place_chosen([one.distance for one in ordered])
    chosen, smallest = ordered[place], ordered[0]
    nearest = min(ordered, key=lambda one: one.distance)
    larger = ordered[place + 1] if place + 1 < len(ordered) else None

    seeds = max(len(one.distances) for one in ordered)
    by_seed = np.nan_to_num([np.resize(one.distances, seeds) for one in ordered], nan=np.inf).T
    other_places = {place_chosen(list(distances)) for distances in by_seed} - {place}

    verdict: Verdict
    if len(ordered) == 1:
        verdict = "one size"
    elif not gets_far(nearest.distance, start):
        verdict = "no progress"
    elif chosen is smallest:
        verdict = "smallest"
    else:
        verdict = "middle" if larger else "largest"
    beats_smallest = smallest.distance > NEAR_ENOUGH * max(chosen.distance, 2 * bound)
    other_choices = [ordered[other].batch_size for other in sorted(other_places)]
    return Choice(verdict, chosen, nearest, smallest, larger, beats_smallest, other_choices)


def reason(answer: Answer) -> Finding:
    """Say why the next larger batch falls behind the chosen one."""
    setup, chosen, larger = answer.setup, answer.choice.chosen, answer.choice.larger
    n = setup.train_size
    if larger is None:
        return finding("reason", "no limit", batch_size=chosen.batch_size, train_size=n)

    needed = chosen.step_size * larger.batch_size / chosen.batch_size
    too_long_at_start = needed > (setup.step_limit_start or np.inf)
    too_long_at_optimum = needed > (setup.step_limit_optimum or np.inf)
    traits = traits_of(setup.method)
    if traits.sizes_steps:  # so its step size does not tell how long its steps are
        verdict = "searched"
    elif too_long_at_optimum:
        verdict = "curvature"
    elif is_handicapped(setup, larger.batch_size):
        verdict = "last batch"
    elif setup.step_limit_start is not None and traits.carries_gradients:
        verdict = "ceiling"
    elif too_long_at_start:
        verdict = "curvature"
    else:
        verdict = "short steps" if answer.too_few_steps else "unexplained"
    return finding(
        "reason",
        verdict,
        larger=larger.batch_size,
        needed=float(f"{needed:.2g}"),
        best=larger.step_size,
        is_only_at_start=too_long_at_start and not too_long_at_optimum,
        method=setup.method,
        train_size=n,
    )
