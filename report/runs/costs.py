"""This module estimates the seconds of each kind of work, on two cores like the benchmark's."""

import math

import numpy as np

from mnistreg import Dataset, Settings
from mnistreg.method_traits import traits_of

_TERM = 0.29e-9  # seconds in a gradient for one non-zero feature and one class
_EXAMPLE = 50e-9  # the other seconds in a gradient for one example
_FULL_PASS = 0.4  # a full pass takes this share of the time of its examples one by one
_SCORE, _STEP = 3.5e-12, 3e-6  # seconds of tracking for each term of the test scores, and each step
_OBJECTIVES = 25  # measuring a run's objective costs so many full passes, on both cores
_TRIALS = 4.6  # "auto" tries so many step sizes on average


class Costs:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        some = data.train_x[:: math.ceil(len(data.train_y) / 1000)]
        non_zero = np.count_nonzero(some) / len(some)
        padded_classes = 4 * math.ceil(data.n_classes / 4)  # the kernels take four at a time
        self.example = _TERM * non_zero * padded_classes + _EXAMPLE  # on one core
        self._score = _SCORE * non_zero * data.n_classes

    def full_pass(self, n: int) -> float:
        """Return the seconds of a full gradient over `n` examples, on one core."""
        return _FULL_PASS * n * self.example

    def updates(self, settings: Settings) -> float:
        """Return the seconds of a run's updates, on one core."""
        n = settings.n_train(self.data)
        epoch = self.full_pass(n) if settings.is_full_batch(n) else n * self.example
        return settings.epochs * epoch * (1.5 if traits_of(settings.method).costs_double else 1)

    def tracking(self, n_test: int) -> float:
        """Return the seconds that it takes to measure one step."""
        return _STEP + self._score * n_test

    def run(self, settings: Settings) -> float:
        n = settings.n_train(self.data)
        tracking = settings.n_steps(n) * self.tracking(settings.n_test(self.data))
        if settings.is_full_batch(n):
            return self.updates(settings) / 2 + tracking
        return self.updates(settings) + tracking + _OBJECTIVES * self.full_pass(n)

    def trials(self, settings: Settings, count: float = _TRIALS) -> float:
        return count * self.updates(settings) / 2
