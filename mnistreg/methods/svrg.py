"""SVRG (Johnson and Zhang 2013) cancels a batch's noise with an anchor, set once an epoch."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.methods.linear import UNMIXED, RememberingUpdates
from mnistreg.methods.plain import Batches, Gradient, Iterates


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
        if len(self.table):
            self.stored[0] = self.theta
            self.mix[:] = UNMIXED
            self.table[:] = 0
            total = self.f.gradient_sum(self.stored[0], np.arange(self.f.n), self.table, renew=True)
            self.stored[1] = total / self.f.n

    def examples(self, steps: Ints) -> Ints:
        anchors = np.ceil(self.batching.epochs(steps)).astype(np.int64)
        return super().examples(steps) + anchors * self.f.n
