"""The Runner takes the results of jobs from the cache, or has them computed and says why."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeVar

from ..support import terminal
from ..support.errors import InputError
from ..support.lazy import Lazy
from .forecast import Forecast
from .jobs import Executor, Job
from .result_cache import Cache

K = TypeVar("K")
R = TypeVar("R")


class Runner:
    def __init__(
        self,
        cache: Cache,
        executor: Executor,
        forecast: Forecast | None = None,
        verbose: bool = False,
    ) -> None:
        self.cache, self._executor, self._forecast = cache, executor, forecast or Forecast()
        self._verbose, self.machines = verbose, set[str]()
        self.computed = Counter[str]()  # by title

    def all(
        self, title: str, jobs: Mapping[K, Job[R]], work: Mapping[K, float] | None = None
    ) -> dict[K, R]:
        return dict(self.stored(title, jobs, work))

    def one(self, title: str, job: Job[R]) -> R:
        return self.all(title, {None: job})[None]

    def stored(
        self, title: str, jobs: Mapping[K, Job[R]], work: Mapping[K, float] | None = None
    ) -> Mapping[K, R]:
        """Return the jobs' results in a mapping that reads each from the disk at its look-up.

        Jobs that ask for the same thing are computed once. `work` says how long each takes, in any
        unit.
        """
        distinct = {job.description: key for key, job in jobs.items()}
        missing: dict[Job[Any], float] = {}
        for key in distinct.values():
            if found := self.cache.get(jobs[key]):
                self.machines.add(found[1])
            else:
                missing[jobs[key]] = work[key] if work else 1
        self.computed[title] += len(missing)
        if missing:
            self._compute(title, missing)
        self._forecast.skip(title)
        return Lazy(jobs, lambda key: self._load(jobs[key]))

    def _compute(self, title: str, work: dict[Job[Any], float]) -> None:
        done, reasons = 0.0, dict.fromkeys(map(self.cache.why_missing, work))
        summary = f"{len(work):,} computed ({'; '.join(reasons)})"
        with self._forecast.stage(title, sum(work.values()), summary) as show:

            def advanced(job: Job[Any], fraction: float) -> None:
                show(done + fraction * work[job], job.label)

            def finished(job: Job[Any], outcome: tuple[Any, str]) -> None:
                nonlocal done
                self.cache.put(job, *outcome)
                self.machines.add(outcome[1])
                if self._verbose:
                    terminal.log(f"Computed {job.label} ({self.cache.why_missing(job)})")
                done += work[job]
                show(done)

            # Of jobs that share the cores, the longest start first, so that all end together.
            jobs = sorted(work, key=lambda job: 0 if job.alone else -work[job])
            self._executor(jobs, finished, advanced)

    def _load(self, job: Job[R]) -> R:
        if found := self.cache.get(job):
            return found[0]
        raise InputError(f"The cache lost {job.label} during the build. Run again.")
