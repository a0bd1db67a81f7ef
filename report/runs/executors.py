"""Where jobs run: here, in local processes, or on a Dask cluster.

An executor takes jobs, and calls `finished` with each result as soon as it has it.
"""

import gc
import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from mnistreg import Dataset, Settings
from mnistreg.kernels import threads
from mnistreg.kernels.prepared import forget

from ..support import processes
from ..support.errors import InputError
from ..support.outcome import BuildOptions
from . import workers
from .jobs import Job

Finished = Callable[[Job[Any], tuple[Any, str]], None]
Advanced = Callable[[Job[Any], float], None]  # is told which fraction of a job is done
Executor = Callable[[list[Job[Any]], Finished, Advanced], None]

_MOST_PROCESSES = 61  # that Windows allows a pool


@contextmanager
def chosen(data: Dataset, options: BuildOptions, runs: Sequence[Settings]) -> Iterator[Executor]:
    """`runs` show which methods the jobs will use, and which will be tuned."""
    if options.scheduler:
        from .cluster import connected

        with connected(data, options.scheduler) as cluster:
            yield cluster.execute
    elif options.jobs > 1:
        with local_processes(data, options.jobs) as executor:
            yield executor
    else:
        yield here(data, runs)
        forget(data)  # the figures can use that memory
        gc.collect()


def here(data: Dataset, runs: Sequence[Settings] = ()) -> Executor:
    @cache
    def compile_once() -> None:
        from .compiling import compile_kernels  # Numba is slow to import

        compile_kernels(data, runs)

    def execute(jobs: list[Job[Any]], finished: Finished, advanced: Advanced) -> None:
        compile_once()
        turn = threading.Lock()

        def beside_others(job: Job[Any]) -> None:
            outcome = job.perform(data)
            with turn:
                finished(job, outcome)

        for job in jobs:
            if job.alone:
                advanced(job, 0)
                finished(job, job.perform(data, partial(advanced, job)))
        threads.spread(beside_others, [job for job in jobs if not job.alone], pool="jobs")

    return execute


@contextmanager
def local_processes(data: Dataset, count: int) -> Iterator[Executor]:
    """The cores are shared out among the processes, so there are never more of them than cores."""
    count = min(count, threads.count(), _MOST_PROCESSES)
    start = data, threads.count() // count
    pool = ProcessPoolExecutor(count, processes.SPAWN, workers.start_local, start)

    def execute(jobs: list[Job[Any]], finished: Finished, _: Advanced) -> None:
        with processes.starting():
            futures = {pool.submit(workers.perform_local, job): job for job in jobs}
        for future in as_completed(futures):
            finished(futures.pop(future), future.result())  # a future holds on to its result

    try:
        yield execute
    except BrokenProcessPool:
        raise InputError(
            "A worker process died, perhaps for want of memory. Lower --jobs."
        ) from None
    except BaseException:
        for child in multiprocessing.active_children():
            child.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
