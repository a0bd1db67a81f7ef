"""The helper process, which compiles and draws, and the pool that it shares with `--jobs`."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from contextlib import closing

import pytest
from folders import ROOT
from problems import blobs

from mnistreg import Settings
from mnistreg.kernels import internals
from mnistreg.tracking import warmup
from report.figures.draw import draw
from report.figures.drawings import Drawings
from report.figures.shapes import Panel, Style, line
from report.runs import executors
from report.support import processes
from report.support.files import Store
from report.support.processes import Helper

PATIENCE = 120  # seconds, after which a test fails instead of hanging
LONGER_THAN_A_PIPE = bytes(10**6)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture
def helper():
    with closing(Helper()) as helper:
        yield helper


def test_a_call_that_fails_does_not_stop_the_later_ones(helper):
    wrong, right = (helper.submit("builtins:int", text, base=2) for text in ("12", "11"))
    assert right.result(PATIENCE) == 3
    assert isinstance(wrong.exception(), ValueError)


def test_it_answers_though_python_prints_at_start_up(helper, tmp_path, monkeypatch, capfd):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome to the cluster', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert helper.submit("builtins:abs", -3).result(PATIENCE) == 3
    assert "Welcome to the cluster" in capfd.readouterr().out


def test_a_users_file_does_not_replace_a_standard_module(helper, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    assert helper.submit("builtins:abs", -3).result(PATIENCE) == 3


def test_a_death_fails_the_waiting_calls_and_the_later_ones(helper):
    helper.submit("os:_exit", 1)
    for _ in ("waiting", "later"):
        call = helper.submit("builtins:len", LONGER_THAN_A_PIPE)
        assert isinstance(call.exception(PATIENCE), BrokenExecutor)


def test_a_system_without_semaphores_only_fails_the_calls(helper, monkeypatch):
    def refuse(*_):
        raise OSError("Function not implemented")

    monkeypatch.setattr(type(processes.SPAWN), "Lock", refuse)
    assert isinstance(helper.submit("builtins:abs", -3).exception(), OSError)


@posix_only
def test_it_ignores_ctrl_c_and_closing_waits_for_no_work(helper):
    child = helper.submit("os:getpid").result(PATIENCE)
    os.kill(child, signal.SIGINT)
    assert helper.submit("os:getpid").result(PATIENCE) == child
    calls = [
        helper.submit("time:sleep", PATIENCE),
        helper.submit("builtins:len", LONGER_THAN_A_PIPE),
    ]
    helper.close()
    assert all(call.exception() for call in calls)
    assert child not in [process.pid for process in multiprocessing.active_children()]


def test_it_ends_in_silence_with_a_parent_that_is_killed():
    script = (
        "import os; from report.support.processes import Helper; helper = Helper();"
        "helper.submit('os:getpid').result(); helper.submit('time:sleep', 1000); os._exit(0)"
    )
    # The output ends only when the helper, which shares it, has ended too.
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, timeout=PATIENCE
    )
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.parametrize("dies", [False, True])
def test_a_drawing_is_the_same_with_a_helper_even_if_it_dies(tmp_path, monkeypatch, dies):
    scales = "linear", "log"
    panel = Panel(("步数", "Distance"), scales, [line([0, 1], [2, 1], Style(), scales)])
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    with closing(Drawings(Store(tmp_path))) as drawings:
        with monkeypatch.context() as patch:  # as in a command that has not drawn yet
            patch.delitem(sys.modules, "matplotlib")
            patch.setattr(multiprocessing, "parent_process", lambda: None)
            helper = drawings.get_ready()
        if dies:
            for child in helper._pool._children.values():
                child.kill()
        drawing = drawings.order(panel, 2)
        (order,) = drawings._ordered.values()
        assert drawing() == draw(panel, 2).decode()
        assert bool(order.exception()) == dies


@pytest.mark.parametrize("is_cold", [False, True])
def test_a_helper_compiles_from_the_other_end_if_there_is_need(monkeypatch, is_cold):
    ours, theirs = [], []

    def submit(_, function, data, work, method):
        theirs.append((work, method))

    def warm_up(data, work, method):
        ours.append((work, method))
        for observer in internals.miss_observers * is_cold:
            observer()

    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    monkeypatch.setattr(Helper, "submit", submit)
    monkeypatch.setattr(Helper, "close", lambda _: theirs.append("closed"))
    monkeypatch.setattr(warmup, "warm_up", warm_up)
    runs = [Settings(batch_size=size, step_size=1, method="adam") for size in (1, 2)]
    executors.compile_kernels(blobs(2300), [*runs, Settings(batch_size=1, step_size="auto")])
    assert ours[1:-1] == [("steps", "adam"), ("steps", "sgd"), ("trials", "sgd")]
    assert theirs == [*reversed(ours)] * is_cold + ["closed"]
    assert internals.miss_observers == []
