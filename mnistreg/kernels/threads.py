"""This module spreads work over threads, for kernels that release the GIL.

Work is always cut into pieces by its size alone, their results are combined in order, and BLAS is
held to one thread. So no result depends on the number of threads. Plain Python threads, unlike
Numba's own layers, compile nothing, can be used from several callers at once and leave the main
thread free for Ctrl-C.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from mnistreg.arrays import Floats

T = TypeVar("T")
R = TypeVar("R")

_MAX_BLOCKS = 16

_is_held = ContextVar("is_held", default=False)  # by this thread


def count() -> int:
    """Return `NUMBA_NUM_THREADS` if it is set, or else the number of cores that may be used."""
    if chosen := os.environ.get("NUMBA_NUM_THREADS"):
        return max(1, int(chosen))
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def blas() -> Any:
    """Return the controller of the BLAS libraries."""
    import_module("scipy.linalg")  # it loads a BLAS of its own
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread. On more it would sum differently, and its idle threads spin."""
    if _is_held.get():  # asking again would cost as much as a small step
        yield
        return
    token = _is_held.set(True)
    try:
        with blas().limit(limits=1):
            yield
    finally:
        _is_held.reset(token)


@cache
def _pool(name: str, size: int, _process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits a pool but not its threads.
    return ThreadPoolExecutor(size, name)


@one_blas_thread()
def spread(work: Callable[[T], R], items: Iterable[T], pool: str = "pieces") -> list[R]:
    """Return `[work(item) for item in items]`, computed on this thread and the pool's idle ones.

    Long items should have another `pool`, so that an idle thread is left to help with their pieces.
    """
    todo = [(place, partial(work, item)) for place, item in enumerate(items)][::-1]
    helpers = min(count(), len(todo)) - 1
    if helpers < 1:
        return [task() for _, task in reversed(todo)]
    results: dict[int, R] = {}

    @one_blas_thread()  # some kinds of BLAS have a limit for each thread
    def drain() -> None:
        try:
            while True:
                try:
                    place, task = todo.pop()
                except IndexError:
                    return
                results[place] = task()
        finally:
            todo.clear()  # after an error or Ctrl-C, nothing more is started

    futures = [_pool(pool, count() - 1, os.getpid()).submit(drain) for _ in range(helpers)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
    # A cancelled `drain` waits in a busy pool's queue, so it must be left holding nothing.
    return [results.pop(place) for place in range(len(results))]


def total(work: Callable[[T], Floats], items: Iterable[T]) -> Floats:
    """Return the sum of the results of `spread`, added in order."""
    first, *rest = spread(work, items)
    for part in rest:
        first += part
    return first


def blocks(n: int, least: int) -> list[slice]:
    """Cut range(n) into equal parts. Their number is a power of two, which suits most CPUs."""
    parts = min(_MAX_BLOCKS, 1 << max(0, (n // least).bit_length() - 1))
    return [slice(n * part // parts, n * (part + 1) // parts) for part in range(parts)]
