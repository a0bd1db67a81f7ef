"""Compiles a build's kernels in two processes, because Numba uses only one core in each.

They start from the two ends of the list, and each finds the other's kernels in Numba's cache.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache

from mnistreg import Dataset, Settings
from mnistreg.kernels import internals, threads, tiny
from mnistreg.tracking.warmup import Work, sample, warm_up

_HELPER = """
import gc, pickle, sys
gc.disable()
from mnistreg.tracking.warmup import warm_up
data, needs = pickle.load(sys.stdin.buffer)
for work, method in reversed(needs):
    warm_up(data, work, method=method)
"""


def compile_kernels(data: Dataset, runs: Sequence[Settings]) -> None:
    """Those that such runs need, and the searches for their step sizes."""
    needs: list[tuple[Work, str]] = [("newton", "")]
    for run in runs:
        works: list[Work] = ["steps", "trials"] if run.step_size == "auto" else ["steps"]
        needs += [(work, run.method_name) for work in works if not run.has_own_rule]
    needs = [*dict.fromkeys(needs), ("tracking", "")]
    # The few kernels of a tiny table are not worth a second process's start and its memory.
    is_tiny = tiny.is_tiny(data, len(data.train_y))
    with ExitStack() as stack:

        @cache
        def start_helper() -> None:
            given = stack.enter_context(tempfile.TemporaryFile())
            pickle.dump((sample(data), needs), given)
            given.seek(0)
            helper = subprocess.Popen(
                [sys.executable, "-P", "-c", _HELPER],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=given,
                stderr=subprocess.DEVNULL,  # whatever it fails at, this process will do or tell
            )
            stack.enter_context(helper)
            stack.callback(helper.kill)

        if threads.count() > 1 and not is_tiny:
            internals.miss_observers.append(start_helper)
            stack.callback(internals.miss_observers.remove, start_helper)
        for work, method in needs:
            warm_up(data, work, method=method)
