import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from importlib.metadata import version
from unittest.mock import Mock

import pytest
from distributed import Client
from folders import MINE, ROOT, Folder
from problems import blobs

from mnistreg import Settings
from mnistreg.kernels import threads
from report.runs import executors
from report.runs.cluster import hold, perform
from report.runs.experiments import training
from report.runs.result_cache import numerics

OWN = "[experiments.own]\nbatch_size = 50\nstep_size = 'auto'\nmethod = 'rules.py:mine'\n"
GRID = (
    "[experiments.main]\nbatch_size = [1, 2, 3, 'full']\nstep_size = [0.5, 1]\nepochs = 2\n"
    f"{OWN}[studies.scaling]\nbatch_sizes = [4, 16]\nseeds = 1\n"
)
# A worker that has the installed package dies in this rule, as it looks for a step size.
RULE = """import os, sys, threading

def mine(theta, gradient, batches, waits=False):
    if "mnistreg_report" in sys.modules:
        os._exit(1)
    if waits:
        print("The rule waits", file=sys.stderr, flush=True)
        threading.Event().wait()
    for batch, step_size in batches:
        yield (theta := theta - step_size * gradient(theta, batch))
"""


def prepare(folder):
    folder.write("rules.py", RULE)
    folder.write(MINE, "{{ report.machines }}")
    folder.settings(GRID)
    return folder


def results(folder):
    return folder.series(), folder.table("scaling.csv").steps.tolist()


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    folder = prepare(Folder(tmp_path_factory.mktemp("serial") / "course"))
    folder.build()
    return results(folder)


def test_local_processes_give_the_serial_results_and_share_the_cores(folder, serial):
    assert prepare(folder).build("--jobs", "64").counts == (9, 0)
    assert results(folder) == serial
    assert threads.count() > 64 or ", 1 thread," in folder.text()


def test_a_pool_has_no_more_processes_than_windows_allows(monkeypatch):
    monkeypatch.setattr(threads, "count", lambda: 128)
    monkeypatch.setattr(executors, "Pool", pool := Mock())
    with executors.local_processes(None, 128):
        assert pool.call_args.args[0] == 61


def test_a_worker_holds_data_only_for_its_own_code_and_until_told():
    data, job = blobs(), training("main", Settings(batch_size=9, step_size=1, l2=0), None)
    pickled, fields = pickle.dumps(data), pickle.dumps(vars(job))
    hold("a build", pickled, numerics() | {"NumPy": "1.0"})
    assert perform("a build", fields) is None
    hold("a build", pickled, numerics())
    run, _ = perform("a build", fields)
    assert run.train_loss == job.perform(data)[0].train_loss
    hold("a build", None, numerics())
    assert perform("a build", fields) is None


class Cluster:
    """Real Dask processes on loopback. Each finds its packages in the folders that it is given."""

    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder

    def start_scheduler(self, *code):
        self.scheduler, found = self._start(
            "scheduler", ["--port=0"], code, r"Scheduler at: +(\S+)"
        )
        self.address = found[1]

    def add_worker(self, *code):
        flags = [self.address, "--nthreads=1", "--no-nanny"]
        return self._start("worker", flags, code, "Registered to")[0]

    def _start(self, kind, flags, code, ready):
        private = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{kind}", *flags, *private],
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, code))},
            stderr=subprocess.PIPE,
            text=True,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process, next(found for text in process.stderr if (found := re.search(ready, text)))


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path)


def refusal(fork, address):
    status, _, err = fork("--scheduler", address).finish()
    assert (status, len(err.splitlines())) == (2, 1), err
    return err


def test_a_cluster_loses_its_worker_and_then_its_scheduler(folder, fork, serial, cluster, tmp_path):
    """The first worker has the package as installed, and the one that takes over a checkout."""
    (installed := tmp_path / "site-packages").mkdir()
    (installed / "mnistreg").symlink_to(ROOT / "mnistreg")
    (installed / "mnistreg_report").symlink_to(ROOT / "report")
    cluster.start_scheduler()
    cluster.add_worker(installed)
    prepare(folder)
    process = fork("--scheduler", cluster.address)
    process.wait_for("Optima: 1 computed")
    process.wait_for("Waiting for another")
    worker = cluster.add_worker(ROOT)
    status, out, err = process.finish()
    assert (status, err) == (0, "")
    assert "9 runs computed" in out
    assert results(folder) == serial

    folder.settings(OWN + "options = { waits = true }")
    process = fork("--scheduler", cluster.address)
    assert any("The rule waits" in line for line in worker.stderr)
    cluster.scheduler.kill()
    status, _, err = process.finish()
    assert status == 2
    assert err.startswith(f"The Dask cluster at {cluster.address} failed"), err


def pretend_installed(folder, name, release):
    (record := folder / f"{name}-{release}.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: {release}\n")


def test_no_worker_or_one_with_other_code_is_refused(folder, fork, cluster, tmp_path, monkeypatch):
    cluster.start_scheduler()
    wait = Client.wait_for_workers
    monkeypatch.setattr(Client, "wait_for_workers", lambda client, n, timeout: wait(client, n, 0.1))
    said = folder.refused("has no worker", flags=["--scheduler", cluster.address])
    assert len(said.err.splitlines()) == 1
    other = tmp_path / "other"
    shutil.copytree(
        ROOT / "mnistreg", other / "mnistreg", ignore=shutil.ignore_patterns("*.gz", "*.nb?")
    )
    with (other / "mnistreg/model.py").open("a") as file:
        file.write("EDITED = True\n")
    pretend_installed(other, "numpy", "2.2.0")
    cluster.add_worker(other, ROOT)
    both = rf"has numerical code \w+ and NumPy 2.2.0, and this build has .* {version('numpy')}"
    assert re.search(both, refusal(fork, cluster.address))
    assert folder.cached_results() == []


def test_a_scheduler_of_another_version(fork, cluster, tmp_path):
    pretend_installed(tmp_path / "other", "distributed", "2024.8.0")
    cluster.start_scheduler(tmp_path / "other")
    both = f"it has Dask 2024.8.0, and this build has Dask {version('distributed')}"
    assert both in refusal(fork, cluster.address)


def test_a_scheduler_that_does_not_answer(folder, monkeypatch):
    monkeypatch.setattr("report.runs.cluster._PATIENCE", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        folder.refused(f"No Dask scheduler answers at {address}", flags=["--scheduler", address])
