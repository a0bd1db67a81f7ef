"""This study finds the fewest steps to a target accuracy, with a tuned step size.

The data set given here has the validation examples as its test set, so the real one is never seen.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.data import Dataset
from mnistreg.methods.descent import Descent, updates_of
from mnistreg.methods.updates import OVERFLOW
from mnistreg.objective import Objective
from mnistreg.optimum import newton
from mnistreg.settings import Problem, Settings
from mnistreg.step_search import is_cheap, search
from mnistreg.studies.results import FewestSteps
from mnistreg.tracking.scoring import AnyScorer, accuracies, scorer_for
from mnistreg.tracking.series import blank_history, distances_within, stretch_length

_CHECKPOINTS = 6
_LAP = 256, 2**14  # a lap of a race is at least so many steps, or else so many examples


class _Counter:
    """This counts the right answers along descents, with one buffer for them all."""

    def __init__(self, f: Objective, scorer: AnyScorer) -> None:
        self._scorer, self._origin = scorer, np.zeros(f.shape)
        self._buffer = blank_history(f, stretch_length(f))

    def counts(self, descent: Descent, stop: int, needed: int) -> Ints:
        """Go on to step `stop`. Return each step's `Scorer.count`, then -1 if it diverges."""
        found = [np.arange(0)]
        while descent.step < stop:
            history = self._buffer[: stop - descent.step]
            descent.advance(len(history), history)
            bounded, norm = distances_within(history, self._origin, OVERFLOW)
            found.append(self._scorer.count(history[: len(bounded)], norm, needed))
            if len(bounded) < len(history):
                return np.concatenate([*found, [-1]])
        return np.concatenate(found)


def attainable_accuracy(data: Dataset, problem: Problem) -> float:
    """Return the optimum's accuracy, solving only as far as can change the accuracy."""
    theta, *_ = newton(Objective(data, problem), 0.1)
    return accuracies(data, problem, theta)[0]


def fewest_steps(
    data: Dataset, settings: Settings, target: float, limit: int, guess: float | None = None
) -> FewestSteps:
    """Tune `settings.step_size` in powers of two, allowing each `limit` steps.

    The search stops at a step size that is no slower than its half and its double. While none
    reaches the target, it moves toward the one that comes nearest. It starts from the method's
    own guess, or if trials are costly from the given one.
    """
    f = Objective(data, settings)
    scorer = scorer_for(data, settings, settings.batch(f.n))
    settings = replace(settings, epochs=-(-limit // settings.steps_per_epoch(f.n)))
    needed, counter = math.ceil(target * scorer.size - 1e-9), _Counter(f, scorer)
    none_right = limit + 1 + scorer.size  # the score of a miss without any right answer

    def descent_at(step_size: float) -> Descent:
        return Descent(f, replace(settings, step_size=step_size))

    def run(step_sizes: list[float], best: float) -> list[float]:
        """Score each by its steps to the target, or as infinite if it is given up as no better.

        A miss counts as more steps than are allowed, plus one for each of its errors.
        """
        rivals = {step_size: descent_at(step_size) for step_size in step_sizes}
        if won := _race(rivals, counter, needed, int(min(limit, best - 1))):
            steps, winner = won
            return [steps if one == winner else math.inf for one in step_sizes]
        if best <= limit:
            return [math.inf] * len(step_sizes)
        misses = _near_misses(map(descent_at, step_sizes), counter, limit, none_right - best)
        return [none_right - most_right for most_right in misses]

    if guess is None or is_cheap(limit * settings.batch(f.n), f.shape):
        guess = updates_of(settings).likely_step_size(f, settings)
    step_size, scores = search(guess, run)
    tried = np.array(list(scores))
    if scores[step_size] > limit:
        return FewestSteps(tried, limit, None, None, None, np.arange(0), np.zeros(0))

    steps, descent = int(scores[step_size]), descent_at(step_size)
    # The last step is left out: it is the last because it was lucky, and so not typical.
    checkpoints = np.unique((np.arange(_CHECKPOINTS) + 0.5) * steps // _CHECKPOINTS).astype(int)
    scales = np.array([noise_scale(f, descent.finish(step)) for step in checkpoints.tolist()])
    if descent.updates.ledger:  # it counts its examples as it goes
        descent.finish(steps)
    examples = int(descent.updates.examples(np.array(steps)))
    return FewestSteps(tried, limit, step_size, steps, examples, checkpoints, scales)


def noise_scale(f: Objective, theta: Floats) -> float:
    """Return tr(S) / |g|^2, the batch size at which a gradient's noise is as long as it is."""
    _, gradient, p = f.evaluate(theta)
    residuals, mean = f.residuals(p), gradient - f.l2 * theta
    spread = np.mean(f.squared_lengths * np.einsum("ik,ik->i", residuals, residuals))
    return float((spread - np.sum(mean**2)) / max(np.sum(gradient**2), 1e-300))


def _race(
    rivals: dict[float, Descent], counter: _Counter, needed: int, limit: int
) -> tuple[int, float] | None:
    """Return the first step at which any rival gets `needed` right, and that rival's step size.

    The smaller step size wins a tie. The rivals advance in laps, which grow with the steps so far,
    so none goes far past the winner.
    """
    size = next(iter(rivals.values())).batching.largest
    shortest, done, won = max(4, min(_LAP[0], _LAP[1] // size)), 0, None
    running = sorted(rivals)
    while running and done < limit and not won:
        stop = min(limit, done + shortest * max(1, done // (8 * shortest)))
        for step_size in list(running):
            counts = counter.counts(rivals[step_size], stop, needed)
            if counts.max(initial=-1) >= needed:
                won = done + int(np.argmax(counts >= needed)) + 1, step_size
                stop = won[0] - 1
            elif counts.min(initial=0) < 0:
                running.remove(step_size)
        done = stop
    return won


def _near_misses(
    descents: Iterable[Descent], counter: _Counter, limit: int, record: float
) -> Iterator[float]:
    """Yield each descent's most right answers, if above the `record`. Lower counts are inexact."""
    for descent in descents:
        most_right = int(counter.counts(descent, limit, int(max(record, 0))).max())
        yield most_right if most_right > record else -math.inf
        record = max(record, most_right)
