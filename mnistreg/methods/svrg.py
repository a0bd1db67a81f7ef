"""Stochastic variance-reduced gradient (Johnson and Zhang 2013), with an anchor an epoch."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.methods.linear import ThetaAndState
from mnistreg.methods.plain import Batches, Gradient, Iterates
from mnistreg.methods.remembering import RememberingUpdates


def svrg(theta: Floats, gradient: Gradient, batches: Batches) -> Iterates:
    for t, (batch, step_size) in enumerate(batches):
        if t in batches.epoch_starts:
            anchor, full = theta, gradient(theta)
        change = gradient(theta, batch) - gradient(anchor, batch)
        theta = theta - step_size * (change + batches.share * full)
        yield theta


class Compiled(RememberingUpdates):
    """The table has the anchor's residuals, so a step computes no gradient at the anchor."""

    heeds_epochs = True

    def begin_epoch(self) -> None:
        self.remember_all()

    def update(
        self, theta: Floats, mean: Floats, /, g: Floats, step_size: Floats, t: Floats
    ) -> ThetaAndState:
        return theta - step_size * (g + mean), mean

    def examples(self, steps: Ints) -> Ints:
        anchors = np.ceil(self.batching.epochs(steps)).astype(np.int64)
        return super().examples(steps) + anchors * self.f.n
