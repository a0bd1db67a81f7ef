"""No run keeps a step size that was chosen for another problem."""

import json
import math
from dataclasses import replace

import pytest
from folders import ROOT
from problems import blobs
from stages import Computed
from step_sizes import runs_to_tune

from mnistreg import tuning
from report.config.known_runs import FILE
from report.config.planning import is_published, plan
from report.config.reading import read

SHIPPED = ROOT / "report.toml"
RENEW = "Renew the stored step sizes: python -m tests.step_sizes"


def shipped(data, *overrides):
    return plan(SHIPPED, read(SHIPPED, overrides=overrides), data)


def test_the_stored_step_sizes_are_what_the_search_finds(mnist, monkeypatch):
    """The real search is replayed on the stored objectives, since all its trials take a minute.

    Each mini-batch run's smallest step size is really run, which shows that the objectives are
    current. Larger steps can be chaotic, and so end elsewhere on another processor.
    """
    stored, runs, in_packs = json.loads(FILE.read_bytes()), runs_to_tune(mnist), tuning.in_packs
    assert list(stored) == list(map(repr, runs)), RENEW

    def replay(f, trials, final_objectives):
        for trial in trials:
            known = stored[repr(replace(trial, step_size="auto"))]
            assert trial.step_size in known["tried"], RENEW
            objective = known["objectives"][known["tried"].index(trial.step_size)] or math.inf
            if trial.step_size == known["tried"][0] and not trial.is_full_batch(f.n):
                afresh = in_packs(f, [trial], final_objectives)
                assert afresh == pytest.approx([objective], rel=1e-9), RENEW
            yield objective

    monkeypatch.setattr(tuning, "in_packs", replay)
    for run, known in zip(runs, stored.values(), strict=True):
        found = tuning.tune(mnist, run)
        assert found.step_size == known["step_size"], RENEW
        assert found.tried.tolist() == known["tried"], RENEW


def test_the_shipped_runs_need_no_search_and_the_published_keep_their_settings(mnist):
    runs = shipped(mnist)
    assert "auto" not in {run.settings.step_size for run in runs}
    published = {(run.publication, run.settings.last_batch) for run in runs if is_published(run)}
    assert published == {("article", "keep"), ("tutorial", "keep")}


@pytest.mark.parametrize("edit", ["l2=0.01", "train_size=3000", "pixel_scale=100", None])
def test_after_an_edit_every_step_size_is_searched_for(mnist, edit):
    runs = shipped(mnist, f"problem.{edit}") if edit else shipped(blobs())
    written = [run for run in runs if run.settings.step_size != "auto"]
    assert [run.settings.method for run in written if not run.publication] == ["lbfgs"]
    assert len(written) == (7 if edit else 1)


@pytest.mark.parametrize(("l2", "is_obeyed"), [(1e-3, True), (0.1, False)])
def test_a_step_size_for_another_problem_is_only_the_first_guess(folder, l2, is_obeyed):
    runs = '[experiments.main]\nbatch_size = "full"\nepochs = 50\nstep_size = 64\n'
    folder.settings(f"{runs}step_sizes_for = {{ l2 = 1e-3 }}\n[problem]\nl2 = {l2}")
    report = Computed(folder)
    (run,) = report.tables["summary"].itertuples()
    assert (run.step_size == 64, run.tuned) == (is_obeyed, not is_obeyed)
    if not is_obeyed:
        assert run.greatest_tried >= 64 and run.distance < 0.01
        assert "chosen for l2 = 0.001, so each was tuned again" in report.text("gradient-descent")


def test_a_last_batch_that_is_left_out_is_no_part_of_the_id(folder):
    def ids(line):
        folder.settings(f"[experiments.main]\nbatch_size = 7\nstep_size = 1\n{line}")
        return [run.id for run in plan(folder.config, read(folder.config), blobs())]

    assert ids("") == ids('last_batch = "keep"') != ids('last_batch = "scale"')
