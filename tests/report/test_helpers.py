"""The second process, which compiles and draws."""

from contextlib import closing

import pytest
from problems import blobs

from mnistreg import Settings
from mnistreg.kernels import internals
from report.figures import drawings
from report.runs import compiling
from report.support.files import remove
from report.support.helper import Helper

STEPS = "[experiments.main]\nbatch_size = 30\nstep_size = 0.1\n"


def test_calls_are_answered_in_order_until_one_fails():
    with closing(Helper("builtins:int")) as helper:
        answers = [helper.submit(text, base=2) for text in ("10", "11", "12", "1")]
        assert [answer.result() for answer in answers[:2]] == [2, 3]
        assert all(answer.exception() for answer in answers[2:])


@pytest.mark.parametrize("function", [drawings._DRAW, "sys:exit"])
def test_figures_are_the_same_with_a_helper_even_if_it_dies(folder, monkeypatch, function):
    folder.settings(STEPS, top='chapters = ["sgd"]')
    folder.build()
    alone, helpers = folder.site(), []

    def get_ready(self):
        self._helper = self._helper or Helper(function)
        helpers.append(self._helper)
        return self._helper

    monkeypatch.setattr(drawings.Drawings, "get_ready", get_ready)
    for name in (".cache/mnistreg/figures", ".cache/mnistreg/stamps", "output"):
        remove(folder.path / name)
    folder.build()
    assert folder.site() == alone
    assert helpers
    assert helpers[0]._process.returncode is not None


@pytest.mark.parametrize("is_cold", [False, True])
def test_a_helper_compiles_from_the_other_end_if_there_is_need(monkeypatch, is_cold):
    ours, theirs = [], []

    class Recorder:
        def __init__(self, function):
            self.close = lambda: theirs.append("closed")

        def submit(self, data, work, method):
            theirs.append((work, method))

    def warm_up(data, work, method):
        ours.append((work, method))
        for observer in internals.miss_observers * is_cold:
            observer()

    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    monkeypatch.setattr(compiling, "Helper", Recorder)
    monkeypatch.setattr(compiling, "warm_up", warm_up)
    runs = [Settings(batch_size=size, step_size=1, method="adam") for size in (1, 2)]
    compiling.compile_kernels(blobs(2300), [*runs, Settings(batch_size=1, step_size="auto")])
    assert ours[1:-1] == [("steps", "adam"), ("steps", "sgd"), ("trials", "sgd")]
    assert theirs == [*reversed(ours), "closed"] * is_cold
    assert internals.miss_observers == []
