"""A second Python that calls a function for this one, in order.

It starts sooner and smaller than a process of `multiprocessing`, and a daemon may have one too.
"""

import os
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

# It ends with the pipe, so it never outlives its parent by more than one call.
_SERVE = """
import gc, pickle, pkgutil, sys
gc.set_threshold(50_000)
answers, sys.stdout = sys.stdout.buffer, sys.stderr
function = pkgutil.resolve_name(sys.argv[1])
while True:
    arguments, options = pickle.load(sys.stdin.buffer)
    pickle.dump(function(*arguments, **options), answers)
    answers.flush()
"""


class Helper:
    """It fails in silence, so give it only work that this process can do again, and tell about."""

    def __init__(self, function: str) -> None:
        """`function` is "module:name", so that only the helper has to import it."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, function],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._caller = ThreadPoolExecutor(1)

    def submit(self, *arguments: Any, **options: Any) -> Future[Any]:
        def call() -> Any:
            assert self._process.stdin and self._process.stdout
            pickle.dump((arguments, options), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)

        return self._caller.submit(call)

    def close(self) -> None:
        self._process.kill()
        self._caller.shutdown(cancel_futures=True)
        with suppress(OSError):  # half a call may be left in the pipe
            self._process.communicate()
