"""This module runs jobs on a Dask cluster. Its workers call `hold` and `perform`.

This package is `report` in a checkout and `mnistreg_report` once installed, and a cluster may mix
the two. So nothing that is sent names it: Dask sends a nested function or class as code.
"""

import asyncio
import logging
import pickle
import platform
import queue
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from mnistreg import Dataset
from mnistreg.extras import need

from ..support import terminal
from ..support.errors import InputError
from .jobs import Executor, Finished, Job
from .result_cache import numerics

distributed = need("distributed", "dask", "--scheduler")

_PATIENCE = 3  # seconds to wait for a scheduler, and for its first worker

_held: dict[str, Dataset] = {}  # in a worker: the data, by the token of the build that sent it


@contextmanager
def connected(data: Dataset, address: str) -> Iterator[Executor]:
    """Open an executor on a scheduler, after checking its workers and sending them the data."""
    try:
        _check_scheduler(address)
        mismatch = distributed.versions.VersionMismatchWarning  # those that matter are refused
        with warnings.catch_warnings(action="ignore", category=mismatch):
            client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from None
    with ExitStack() as undo, client:
        logging.disable(logging.ERROR)  # Dask logs tracebacks of the failures that we explain
        undo.callback(logging.disable, logging.NOTSET)
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {address} has no worker. Run `dask worker {address}`."
            ) from None
        _check_workers(client)
        token = f"mnistreg-{uuid.uuid4()}"
        client.register_plugin(_data_plugin(token, data))
        try:
            yield partial(_execute, client, address, token)
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise InputError(f"The Dask cluster at {address} failed: {error}") from None
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(token)


def _execute(
    client: Any, address: str, token: str, jobs: list[Job[Any]], finished: Finished, _: object
) -> None:
    perform, done, waiting = _on_worker("perform"), queue.SimpleQueue[Any](), {}
    for job in jobs:
        future = client.submit(perform, token, pickle.dumps(vars(job)), pure=False)
        future.add_done_callback(done.put)
        waiting[future] = job
    while waiting:
        future = _next(client, address, done)
        if (outcome := future.result()) is None:
            _check_workers(client)
            raise InputError("Refused a worker that joined later, with other code.")
        finished(waiting.pop(future), outcome)
        future.release()


def _next(client: Any, address: str, done: "queue.SimpleQueue[Any]") -> Any:
    """Wait for the next future to finish, and say so if no worker is left to finish it."""
    had_workers = True
    while True:
        with suppress(queue.Empty):
            return done.get(timeout=1)
        try:
            has_workers = bool(client.nthreads())
        except (OSError, RuntimeError) as error:
            raise distributed.CancelledError(f"its scheduler is gone ({error})") from None
        if had_workers and not has_workers:
            terminal.say(
                "The cluster has lost its last worker. Waiting for another: "
                f"run `dask worker {address}`, or stop with Ctrl-C."
            )
        had_workers = has_workers


def _check_scheduler(address: str) -> None:
    """Check its version before a client connects, which could crash another version."""

    async def ask() -> Any:
        security = distributed.Security().get_connection_args("client")
        async with distributed.rpc(address, timeout=_PATIENCE, connection_args=security) as remote:
            return await remote.versions()

    _refuse_other_dask(f"the scheduler at {address}", asyncio.run(ask()))


def _check_workers(client: Any) -> None:
    for address, versions in client.get_versions()["workers"].items():
        _refuse_other_dask(f"the worker at {address}", versions)
    for address, theirs in client.run(_on_worker("numerics")).items():
        if theirs is None:
            raise InputError(
                f"Refused the worker at {address}: it has no mnistreg, or an older one. "
                "Install this build's version there, and restart it."
            )
        _refuse_other(f"the worker at {address}", theirs, numerics())


def _refuse_other_dask(who: str, versions: dict[str, Any]) -> None:
    def essentials(dask: str, python: str) -> dict[str, str]:
        return {"Dask": dask, "Python": ".".join(python.split(".")[:2])}

    theirs = essentials(versions["packages"]["distributed"], versions["packages"]["python"])
    _refuse_other(who, theirs, essentials(distributed.__version__, platform.python_version()))


def _refuse_other(who: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    if differing := [name for name in ours if theirs.get(name) != ours[name]]:
        there, here = (
            " and ".join(f"{name} {versions.get(name)}" for name in differing)
            for versions in (theirs, ours)
        )
        raise InputError(
            f"Refused {who}: it has {there}, and this build has {here}. "
            "Install the same there, and restart it."
        )


def _on_worker(name: str) -> Callable[..., Any]:
    """Return a function that calls `name` in a worker's copy of this module, or else gives None."""

    def mnistreg_job(*arguments: Any) -> Any:
        try:
            home = Path(str(import_module("mnistreg").__file__)).parents[1]
            package = "mnistreg_report" if (home / "mnistreg_report").is_dir() else "report"
            function = getattr(import_module(f"{package}.runs.cluster"), name)
        except (ImportError, AttributeError):
            return None
        return function(*arguments)

    return mnistreg_job


def _data_plugin(token: str, data: Dataset) -> Any:
    """Return a plugin that hands the data once to each worker, also to those that join later."""
    hold_there, pickled, wanted = _on_worker("hold"), pickle.dumps(data), numerics()

    class HoldData(distributed.WorkerPlugin):  # type: ignore[name-defined, misc]
        name = token

        def setup(self, worker: Any) -> None:
            hold_there(token, pickled, wanted)

        def teardown(self, worker: Any) -> None:
            hold_there(token, None, wanted)

    return HoldData()


def hold(token: str, pickled: bytes | None, wanted: dict[str, str]) -> None:
    """Keep a build's data if this worker has the `wanted` code. Given None, drop the data."""
    if pickled is None:
        _held.pop(token, None)
    elif numerics() == wanted:  # other code may be unable to unpickle it
        _held[token] = pickle.loads(pickled)


def perform(token: str, fields: bytes) -> tuple[Any, str] | None:
    """Perform the job with these pickled fields, or return None if `hold` refused the data."""
    if token not in _held:
        return None
    job: Job[Any] = Job(**pickle.loads(fields))
    return job.perform(_held[token])
