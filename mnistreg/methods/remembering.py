"""Linear rules that keep a residual for each example, to cancel a batch's noise."""

import numpy as np

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels import pairs, threads
from mnistreg.kernels.rows import aligned
from mnistreg.methods.linear import LinearUpdates
from mnistreg.objective import BLOCK, Objective
from mnistreg.settings import Settings


class RememberingUpdates(LinearUpdates):
    """`table` has a residual r for each example, and the state is the mean of r [x, 1]'.

    The `g` of `update` is the batch's mean of (r_new - r) [x, 1]', plus l2 * theta. With `renews`,
    each step then writes r_new to the table, and brings the state up to date.

    A full batch has no noise to cancel. Its table would drop out of g + state, so none is kept.
    """

    cheap_to_copy = False

    def __init__(self, f: Objective, settings: Settings, start: Floats) -> None:
        super().__init__(f, settings, start)
        if not settings.is_full_batch(f.n):
            self.table = aligned((f.n, f.shape[1]))

    def scaled(self, g: Floats, step_size: Floats, share: Floats | float) -> tuple[Floats, Floats]:
        """Scale the step, and with it both g and the state, so that they still cancel."""
        return g, share * step_size

    def remember_all(self) -> None:
        """Fill the table with the residuals at the present theta."""
        if not len(self.table):
            return
        self.restart()
        self.table[:] = 0
        self.arrays[1] = self._changes(np.arange(self.f.n), renew=True) / self.f.n

    def large_step(self, done: int, batch: Ints, step_size: Floats, share: float) -> None:
        if not len(self.table):
            super().large_step(done, batch, step_size, share)
            return
        once, again = batch, batch[:0]
        if self.renews and self.settings.sampling == "replacement":
            once, firsts = np.unique(batch, return_index=True)
            again = np.delete(batch, firsts)
        repeated = self._changes(again, renew=False)  # first, while the table has the old residuals
        changes = self._changes(once, self.renews)
        g = (changes + repeated) / len(batch) + self.f.l2 * self.arrays[0]
        self.apply(*self.scaled(g, step_size, share), done + 1)
        if self.renews:
            self.arrays[1] += changes / self.f.n

    def _changes(self, batch: Ints, renew: bool) -> Floats:
        """The sum of (r_new - r) [x, 1]'. To `renew` the table, no example may come twice."""
        f, rows, held = self.f, self.f.rows, (self.arrays[0], self.table, renew)

        def partial_sum(part: slice) -> Floats:
            out, scratch = aligned(f.shape), aligned(f.shape[1:])
            pairs.add_changes(rows, batch[part], f.gain, f.columns, *held, out, scratch)
            return out

        return threads.total(partial_sum, threads.blocks(len(batch), BLOCK))
