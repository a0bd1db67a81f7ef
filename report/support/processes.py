"""This module starts child processes that leave Ctrl-C to their parent, and never outlive it."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from pkgutil import resolve_name
from typing import Any

SPAWN = multiprocessing.get_context("spawn")  # a forked child would inherit locks, not threads

_CHILD_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # a user's own random.py must not replace the standard one
    "PYTHONWARNINGS": "ignore:resource_tracker",  # it frees a killed pool's locks, and would say so
}


class Pool(ProcessPoolExecutor):
    """A Pool is the standard library's pool of such children, which can also be closed at once."""

    def __init__(self, count: int, prepare: Callable[[], None] | None = None) -> None:
        """Each of the `count` children calls `prepare` before its first task."""
        with starting():
            super().__init__(count, SPAWN, follow_parent, (prepare,))
        self._count, self._children = count, self._processes
        self._child_ends = self._call_queue._reader, self._result_queue._writer  # type: ignore[attr-defined]

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with starting():  # the pool starts its children as they are needed
            future = super().submit(function, *args, **kwargs)
        if len(self._children) == self._count:
            self._close_child_ends()
        return future

    def close(self) -> None:
        """Kill the children, without waiting for running or queued tasks."""
        for child in list(self._children.values()):
            child.kill()
        self._close_child_ends()
        self.shutdown()

    def _close_child_ends(self) -> None:
        """Close our copies of the children's pipes, or a death in mid-message would hang us."""
        for end in self._child_ends:
            end.close()


class Helper:
    """A Helper is a second process, for work that this process can do again if the helper fails."""

    def __init__(self) -> None:
        self._pool: Pool | None = None

    def submit(self, function: str, *args: Any, **kwargs: Any) -> Future[Any]:
        """Call "module:name", which only the helper imports. Any failure goes into the future."""
        try:
            self._pool = self._pool or Pool(1)
            return self._pool.submit(_call, function, *args, **kwargs)
        except (BrokenExecutor, OSError, NotImplementedError) as error:  # it died, or cannot start
            failed = Future[Any]()
            failed.set_exception(error)
            return failed

    def close(self) -> None:
        if self._pool:
            self._pool.close()


def _call(function: str, /, *args: Any, **kwargs: Any) -> Any:
    return resolve_name(function)(*args, **kwargs)


@contextmanager
def starting() -> Iterator[None]:
    """Give the children that start in this block their environment, and block Ctrl-C for them."""
    with ExitStack() as undo:
        for name in _CHILD_ENVIRONMENT.keys() - os.environ.keys():
            os.environ[name] = _CHILD_ENVIRONMENT[name]
            undo.callback(os.environ.pop, name)
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # if it started later, it would unblock Ctrl-C
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def follow_parent(prepare: Callable[[], None] | None = None) -> None:
    """Make this child ignore Ctrl-C and end when its parent does. Then call `prepare`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(50_000)  # imports and the compiler make millions of objects, and keep most
    if prepare:
        prepare()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
