"""Compiles a build's kernels in two processes, because Numba uses only one core in each.

They start from the two ends of the list, and each finds the other's kernels in Numba's cache.
"""

import gc
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import cache

from mnistreg import Dataset, Settings
from mnistreg.kernels import internals, threads, tiny
from mnistreg.method_traits import DEFAULT_METHOD
from mnistreg.tracking.warmup import Work, sample, warm_up

from ..support.helper import Helper


def compile_kernels(data: Dataset, runs: Sequence[Settings]) -> None:
    """Those that such runs need, and the searches for their step sizes."""
    needs: list[tuple[Work, str]] = [("newton", DEFAULT_METHOD)]
    for run in runs:
        works: list[Work] = ["steps", "trials"] if run.step_size == "auto" else ["steps"]
        needs += [(work, run.method_name) for work in works if not run.has_own_rule]
    needs = [*dict.fromkeys(needs), ("tracking", DEFAULT_METHOD)]

    with ExitStack() as stack:

        @cache
        def start_helper() -> None:
            helper = stack.enter_context(closing(Helper("mnistreg.tracking.warmup:warm_up")))
            for work, method in reversed(needs):
                helper.submit(sample(data), work, method=method)

        # The few kernels of a tiny table are not worth a second process's start and its memory.
        if threads.count() > 1 and not tiny.is_tiny(data, len(data.train_y)):
            internals.miss_observers.append(start_helper)
            stack.callback(internals.miss_observers.remove, start_helper)
        for work, method in needs:
            warm_up(data, work, method=method)
            gc.collect(1)  # the compiler leaves much in cycles
