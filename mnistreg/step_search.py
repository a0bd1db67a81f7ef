"""This module searches the powers of two for the step size with the lowest score."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

Trial = TypeVar("Trial")  # what a run at one step size gives

_MOST_TRIED = 60
_CHEAP = 2**29  # examples times parameters, of a run that takes a few hundredths of a second


@dataclass(frozen=True)
class Search(Generic[Trial]):
    best: float
    trials: dict[float, Trial]  # by step size, from the smallest


def is_cheap(examples: int, shape: tuple[int, int]) -> bool:
    """Return whether trials of so many examples are too short for saving any to be worthwhile."""
    return examples * math.prod(shape) < _CHEAP


def search(
    guess: float,
    run: Callable[[list[float], Trial | None], Iterable[Trial]],
    score: Callable[[Trial], float],
    *,
    reach: int = 1,
    most: int = _MOST_TRIED,
    clear_lead: float = math.inf,
    tolerance: Callable[[float], float] = lambda score: 0.0,
    may_lie_lower: Callable[[Mapping[float, Trial]], bool] = lambda trials: False,
) -> Search[Trial]:
    """Start near `guess`, and go on until the best has `reach` tried step sizes on each side.

    - `run` returns a trial for each of some step sizes, which come with the likeliest first. It
      also gets the best trial so far, and may cut short any trial that cannot beat it.
    - The lowest `score` is best. Scores within `tolerance` of it are tied, and the smallest step
      size wins a tie. If every score is infinite, the first step size is returned.
    - The search gives up after `most` trials.
    - Twice the guess is not tried if half the guess beats the guess by more than `clear_lead`.
    - While `may_lie_lower` holds, the search also goes on below all that it has tried.
    """
    best = first = 2.0 ** round(math.log2(guess))
    trials: dict[float, Trial] = {}
    while len(trials) < most:
        wanted = [best * 2.0**power for power in sorted(range(-reach, reach + 1), key=abs)]
        if not trials and clear_lead < math.inf:
            wanted = [first, first / 2]
        elif trials and not score(trials[first]) - score(trials[first / 2]) > clear_lead:
            wanted.append(first * 2)
        if trials and may_lie_lower(trials):
            wanted.append(min(trials) / 2)
        untried = [step_size for step_size in dict.fromkeys(wanted) if step_size not in trials]
        if not untried:
            break
        trials.update(zip(untried, run(untried, trials.get(best)), strict=True))
        scores = {step_size: score(trial) for step_size, trial in trials.items()}
        least = min(scores.values())
        best = min(size for size, its in scores.items() if its <= least + tolerance(least))
    if math.isinf(score(trials[best])):
        best = first
    return Search(best, {step_size: trials[step_size] for step_size in sorted(trials)})
