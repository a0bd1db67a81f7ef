"""This module searches the powers of two for the step size with the lowest score."""

import math
from collections.abc import Callable, Iterable, Mapping

_MOST_TRIED = 60
_CHEAP = 2**29  # examples times parameters, of a run that takes a few hundredths of a second


def is_cheap(examples: int, shape: tuple[int, int]) -> bool:
    """Return whether trials of so many examples are too short for saving any to be worthwhile."""
    return examples * math.prod(shape) < _CHEAP


def search(
    guess: float,
    run: Callable[[list[float], float], Iterable[float]],
    *,
    reach: int = 1,
    clear_lead: float = math.inf,
    tolerance: Callable[[float], float] = lambda score: 0.0,
    may_lie_lower: Callable[[Mapping[float, float]], bool] = lambda scores: False,
) -> tuple[float, dict[float, float]]:
    """Return the best step size, and the scores of all that were tried, from the smallest.

    - The search starts near `guess`, and goes on until the best has `reach` tried step sizes on
      each side. It gives up after `_MOST_TRIED` trials.
    - `run` returns a score for each of some step sizes, which come with the likeliest first. It
      also gets the best one's score so far, and may cut short any trial that cannot beat it.
    - The lowest score is best. Scores within `tolerance` of it are tied, and the smallest step
      size wins a tie. If every score is infinite, the first step size is returned.
    - Twice the guess is not tried if half the guess beats the guess by more than `clear_lead`.
    - While `may_lie_lower` holds, the search also goes on below all that it has tried.
    """
    best = first = 2.0 ** round(math.log2(guess))
    scores: dict[float, float] = {}
    while len(scores) < _MOST_TRIED:
        wanted = [best * 2.0**power for power in sorted(range(-reach, reach + 1), key=abs)]
        if not scores and clear_lead < math.inf:
            wanted = [first, first / 2]
        elif scores and not scores[first] - scores[first / 2] > clear_lead:
            wanted.append(first * 2)
        if scores and may_lie_lower(scores):
            wanted.append(min(scores) / 2)
        untried = [step_size for step_size in dict.fromkeys(wanted) if step_size not in scores]
        if not untried:
            break
        scores.update(zip(untried, run(untried, scores.get(best, math.inf)), strict=True))
        least = min(scores.values())
        best = min(size for size, its in scores.items() if its <= least + tolerance(least))
    return first if math.isinf(scores[best]) else best, dict(sorted(scores.items()))
