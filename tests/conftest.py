import gc
import os
from functools import cache

import numpy as np
import pytest
from filelock import FileLock
from folders import ROOT, Folder
from forked import Forked
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import mnistreg
from report.support.files import Store
from report.support.project import BUILT_IN
from report.support.toml import read_texts

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

COSTLY_FIXTURES = "mnist", "site", "fork"
# The order in which tests start: by their costly fixture, or else by their folder. Long ones come
# first, so that the workers end together. The data's tests need no kernels, so the second worker
# runs them while the first compiles.
ORDER = "mnist", "data", "site", "fork", "report", "mnistreg", "tests"


def group_of(item):
    """Tests that share a costly fixture go to one worker, and so do the others of one file."""
    return next((name for name in COSTLY_FIXTURES if name in item.fixturenames), item.path.stem)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def turn(item):
        places = [group_of(item), *reversed(item.path.parent.parts)]
        return ORDER.index(next(place for place in places if place in ORDER))

    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    items.sort(key=turn)


def pytest_collection_finish():
    """The collector would walk through all the imported libraries again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="module", autouse=True)
def survivors_are_frozen():
    """Each build calls the collector, which would walk through all that earlier tests loaded."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def kernels_are_compiled_once():
    """Workers take turns at a kernel, so the second finds it in Numba's cache."""
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher

    locks, compile_ = ROOT / ".pytest_cache/kernels", Dispatcher.compile
    locks.mkdir(parents=True, exist_ok=True)

    def in_turn(kernel, signature):
        if not kernel.targetoptions.get("nogil"):  # a helper, which is never cached
            return compile_(kernel, signature)
        with global_compiler_lock, FileLock(locks / f"{kernel.__module__}.{kernel.__name__}"):
            return compile_(kernel, signature)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Dispatcher, "compile", in_turn)
        yield


@pytest.fixture(scope="session", autouse=True)
def no_time_is_wasted():
    """BLAS threads spin on another worker's core, and a process without bytecode starts slowly."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    threadpool_limits(1, "blas")


@pytest.fixture(scope="session", autouse=True)
def templates_are_read_once(tmp_path_factory):
    """The tests' folders share one bytecode cache, and the parsed texts of the theme."""
    shared, parsed = tmp_path_factory.mktemp("bytecode"), cache(read_texts)

    def texts(file):
        return parsed(file) if BUILT_IN in file.parents else read_texts(file)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("report.support.project.Store", lambda _: Store(shared))
        patch.setattr("report.wording.words.read_texts", texts)
        yield


@pytest.fixture
def kernels(monkeypatch):
    """Even the smallest table goes through the compiled code."""
    monkeypatch.setattr("mnistreg.kernels.paths.TINY", 0)


@pytest.fixture(params=["tiny", "compiled"])
def either_path(request):
    if request.param == "compiled":
        request.getfixturevalue("kernels")


@pytest.fixture(scope="module")
def few_checkpoints():
    """Each checkpoint costs a pass over the data. This is for tests that read only the last."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mnistreg.tracking.series._FEWEST_CHECKPOINTS", 2)
        yield


@pytest.fixture(scope="session")
def mnist():
    return mnistreg.load("mnist")


@pytest.fixture(scope="session")
def mnist_optimum(mnist):
    return mnistreg.solve(mnist, 1e-3)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "course")


@pytest.fixture
def fork(folder, tmp_path):
    """Starts `report` on the folder, in a process of its own."""
    started = []

    def fork(*flags, **options):
        words = ["report", "--config", folder.config, *flags]
        started.append(Forked(words, tmp_path / f"logs-{len(started)}", **options))
        return started[-1]

    yield fork
    for process in started:
        process.kill()


@pytest.fixture
def rng():
    return np.random.default_rng(0)
