"""This module decides where jobs run: in this process, in others, or on a Dask cluster."""

import gc
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from typing import Any

from threadpoolctl import threadpool_limits

from mnistreg import Dataset, Settings
from mnistreg.kernels import threads
from mnistreg.kernels.paths import paths_for
from mnistreg.kernels.prepared import forget
from mnistreg.method_traits import DEFAULT_METHOD

from ..support.errors import InputError
from ..support.outcome import BuildOptions
from ..support.processes import Helper, Pool
from .jobs import Advanced, Executor, Finished, Job

_MOST_PROCESSES = 61  # Windows allows no larger pool

_worker_data: Dataset  # is set in each local worker as it starts


@contextmanager
def chosen(data: Dataset, options: BuildOptions, runs: Sequence[Settings]) -> Iterator[Executor]:
    """Open the executor that the options ask for. `runs` show which kernels the jobs will need."""
    if options.scheduler:
        from .cluster import connected

        with connected(data, options.scheduler) as executor:
            yield executor
    elif options.jobs > 1:
        with local_processes(data, options.jobs) as executor:
            yield executor
    else:
        yield here(data, runs)
        forget(data)  # the figures can use that memory
        gc.collect()


def here(data: Dataset, runs: Sequence[Settings] = ()) -> Executor:
    """Return an executor that works in this process, and compiles before its first job."""
    compile_once = cache(partial(compile_kernels, data, runs))

    def execute(jobs: list[Job[Any]], finished: Finished, advanced: Advanced) -> None:
        compile_once()
        lock = threading.Lock()

        def beside_others(job: Job[Any]) -> None:
            outcome = job.perform(data)
            with lock:
                finished(job, outcome)

        for job in jobs:
            if job.alone:
                advanced(job, 0)
                finished(job, job.perform(data, partial(advanced, job)))
        threads.spread(beside_others, [job for job in jobs if not job.alone], pool="jobs")

    return execute


def compile_kernels(data: Dataset, runs: Sequence[Settings]) -> None:
    """Compile the kernels for these runs, and for the searches for their step sizes.

    Numba uses one core, so at the first kernel that is not cached, a helper process starts from
    the other end of the list. Each process finds the other's kernels in Numba's cache.
    """
    from mnistreg.kernels import internals  # Numba is slow to import
    from mnistreg.tracking.warmup import Work, sample, warm_up

    needs: list[tuple[Work, str]] = [("newton", DEFAULT_METHOD)]
    for run in runs:
        works: list[Work] = ["steps", "trials"] if run.step_size == "auto" else ["steps"]
        needs += [(work, run.method_name) for work in works if not run.has_own_rule]
    needs = [*dict.fromkeys(needs), ("tracking", DEFAULT_METHOD)]

    with closing(Helper()) as helper, ExitStack() as undo:

        @cache
        def start_helper() -> None:
            for work, method in reversed(needs):
                helper.submit("mnistreg.tracking.warmup:warm_up", sample(data), work, method=method)

        # The few kernels of a tiny table are not worth a second process's start and its memory.
        if threads.count() > 1 and not paths_for(data).is_tiny(len(data.train_y)):
            internals.miss_observers.append(start_helper)
            undo.callback(internals.miss_observers.remove, start_helper)
        for work, method in needs:
            warm_up(data, work, method=method)
            gc.collect(1)  # the compiler leaves much garbage in cycles


@contextmanager
def local_processes(data: Dataset, count: int) -> Iterator[Executor]:
    """Open an executor of up to `count` processes, which share out the cores among them."""
    count = min(count, threads.count(), _MOST_PROCESSES)
    pool = Pool(count, partial(_prepare_worker, data, threads.count() // count))

    def execute(jobs: list[Job[Any]], finished: Finished, _: Advanced) -> None:
        futures = {pool.submit(_perform_in_worker, job): job for job in jobs}
        for future in as_completed(futures):
            finished(futures.pop(future), future.result())  # a future holds on to its result

    try:
        yield execute
        pool.shutdown()  # workers that end by themselves flush what a user's rule has printed
    except BrokenExecutor:
        raise InputError(
            "A worker process died, perhaps for want of memory. Lower --jobs."
        ) from None
    finally:
        pool.close()


def _prepare_worker(data: Dataset, n_threads: int) -> None:
    global _worker_data
    _worker_data = data
    os.environ["NUMBA_NUM_THREADS"] = str(n_threads)
    threadpool_limits(1)


def _perform_in_worker(job: Job[Any]) -> tuple[Any, str]:
    return job.perform(_worker_data)
