"""Real small projects, whose sentences must follow their results."""

import re

import pytest
from folders import MINE
from invented import brief_noise_floor
from problems import blobs
from stages import Computed

from report.figures.shapes import COLOURS
from report.findings.base import EQUAL
from report.text.chapters import BUILT_IN

BOTH = 'languages = ["en", "zh"]'


@pytest.fixture
def folder(folder):
    folder.save(blobs(600, 2000, classes=10))
    return folder


def pair(first, second, shared="batch_size = 20"):
    runs = f'[{{ name = "Ada", {first} }}, {{ name = "Bo", {second} }}]'
    return f"[experiments.main]\n{shared}\nruns = {runs}\n"


def computed(folder, tables):
    folder.settings(tables)
    return Computed(folder)


def test_the_winner_is_swapped(folder):
    strong, weak = "step_size = 1", "step_size = 1, batch_size = 600"
    for runs, winner, loser in (((strong, weak), "Ada", "Bo"), ((weak, strong), "Bo", "Ada")):
        report = computed(folder, pair(*runs, "batch_size = 20\nepochs = 5"))
        found = report.findings["best_accuracy:main"]
        sentence = report.sentence("best_accuracy:main")
        best = report.tables["summary"].test_accuracy.max()
        assert (found.verdict, found.evidence["best"]) == ("winner", winner)
        assert f"is that of {winner}, {best:.2%}. Next is {loser}" in sentence
        assert report.findings["closest:main"].evidence["best"] == winner
    assert sentence in report.text("summary", "batch-size")


def test_runs_of_unequal_work_show_their_curves_and_are_not_ranked(folder):
    report = computed(folder, pair("step_size = 1, epochs = 10", "step_size = 1, batch_size = 600"))
    for kind in ("best_accuracy", "closest"):
        assert report.findings[f"{kind}:main"].verdict == "unequal work"
    assert report.findings["recommendation"].verdict == "no comparison"
    text = report.text(*BUILT_IN)
    assert "The runs against three measures of cost" in text
    assert not re.search("highest final|nearest the optimum|[Mm]easurably", text)


def test_a_sweep_of_the_penalty_has_a_figure_and_no_warning(folder):
    sweep = "[experiments.main]\nbatch_size = 20\nstep_size = 1\nl2 = [1e-4, 1e-3, 1e-2]\n"
    report = computed(folder, sweep + "[studies.equal_work]\nepochs = 1\nseeds = 1")
    assert [found.id for found in report.findings.values() if found.alarm] == []
    for language in ("en", "zh"):
        assert 'id="figure-sweep-main"' in report.compose("batch-size", language=language).markdown
    assert "λ = 0.001 and the features divided by 255 (one experiment also tries" in report.text(
        "sgd"
    )


def test_two_runs_that_are_alike_have_no_winner(folder):
    runs = pair("step_size = 1", "step_size = 1.01", "batch_size = 20\nepochs = 5")
    assert computed(folder, runs).findings["best_accuracy:main"].verdict == EQUAL


def test_further_seeds_are_what_tracked_runs_would_give(folder):
    runs = "[experiments.main]\nbatch_size = [20, 'full']\nstep_size = 1\n"
    report = computed(folder, runs + "[studies.comparison]\nseeds = 3")
    endings, groups = report.tables["endings"], report.tables["groups"]
    assert (len(report.results.runs), groups.seeds.tolist()) == (2, [3, 1])
    with_range = f"{groups.test_accuracy[0]:.2%} ({100 * groups.test_accuracy_low[0]:.2f}–"
    assert with_range in report.text("summary")
    results = ["test_accuracy", "distance", "gap"]
    tracked = computed(folder, runs + "seed = 2").tables["summary"][results].iloc[0].tolist()
    assert endings.query("seed == 2")[results].iloc[0].tolist() == pytest.approx(tracked)


def test_the_first_experiment_is_the_same_for_seeds_colours_and_text(folder):
    borrowed = "l2 = 0\npixel_scale = 1\nsampling = 'in-order'\nstep_size = 1e-5\nbatch_size = 10"
    own = "batch_size = [50, 20]\nstep_size = 1\n[studies.comparison]\nseeds = 2"
    folder.write(MINE, "About {{ outline.first.name }}.")
    report = computed(folder, f"[experiments.article]\n{borrowed}\n[experiments.own]\n{own}")
    assert report.tables["endings"].query("not tracked").experiment.tolist() == ["own", "own"]
    colours = report.analysis.palette.of_values("batch_size", [10, 20, 50])
    assert colours == dict(zip([20, 50, 10], COLOURS, strict=False))
    assert report.text().endswith("About own.")


def test_like_is_compared_with_like(folder):
    sizes = "train_size = 200\ntest_size = 50"
    report = computed(folder, pair("step_size = 1", "step_size = 2") + sizes)
    text = report.text("summary")
    assert "the first 200 training examples" in text
    assert "on 50 test examples" in text
    on_these = report.findings["final_accuracy:main:stochastic"].evidence["optimum"]
    assert 50 * on_these == pytest.approx(round(50 * on_these))
    assert on_these != report.tables["optimum"].test_accuracy[0]


def test_without_a_penalty_the_mistakes_are_a_runs_though_a_study_has_an_optimum(folder):
    runs = pair("step_size = 1e300", "step_size = 1", "batch_size = 20\nl2 = 0\ntest_size = 50")
    report = computed(folder, runs + "[studies.equal_work]\nbatch_sizes = [300]\nepochs = 1")
    cells = report.tables["confusion"]
    assert (set(cells.run), cells["count"].sum()) == ({"Bo"}, 50)


def test_a_diverged_run_never_wins(folder):
    folder.settings(pair("step_size = 10", "step_size = 1e-9", "batch_size = 20\nl2 = 1"), top=BOTH)
    assert "diverged: Ada" in folder.build().err
    row = folder.table("summary.csv").iloc[0]
    assert row.status == "diverged"
    assert f"diverged, and was stopped at step {row.diverged_at:.0f}" in folder.text()
    assert {found["evidence"].get("best") for found in folder.findings().values()} == {"Bo", None}


@pytest.mark.parametrize(("l2", "step"), [(1, 10), (0, 1e300)])
def test_all_diverge(folder, l2, step):
    folder.settings(
        pair("batch_size = 5", "batch_size = 50", f"l2 = {l2}\nstep_size = {step}"), top=BOTH
    )
    folder.build()
    assert "Every run of “main” diverged" in folder.text()
    assert "These runs cannot say which batch size to use" in folder.text()
    assert not any("best" in found["evidence"] for found in folder.findings().values())


def test_a_single_run_is_compared_with_nothing(folder):
    folder.settings("[experiments.solo]\nbatch_size = 'full'\nstep_size = 1\n", top=BOTH)
    folder.build()
    assert "That takes several batch sizes" in folder.text()
    assert folder.headings() == [
        "1 Summary",
        "2 Gradient descent",
        "3 Conclusion",
        "A The data, the model and its gradient",
        "B The optimum",
        "C The errors",
        "D Settings and sources",
    ]


def test_seeds_of_one_setting_do_not_compete(folder):
    report = computed(folder, "[experiments.main]\nbatch_size = 5\nstep_size = 3\nseed = [0, 1, 2]")
    assert "as the mean of 3 seeds" in report.sentence("best_accuracy:main")


def test_replication_verdicts(folder):
    stable, chaotic = "step_size = 0.3", "step_size = 300, l2 = 0, batch_size = 1, epochs = 20"
    ours = computed(folder, pair(stable, chaotic)).tables["summary"].test_accuracy[0]
    for figure, verdict in ((ours, "reproduced"), (ours + 0.0001, "differs")):
        report = computed(folder, pair(f"{stable}, published_accuracy = {figure}", chaotic))
        assert report.tables["replication"].verdict.tolist() == [verdict]
    assert "20 starts moved by 10⁻¹⁵ all end at our number" in report.text("replication")


def test_an_uncertified_optimum_is_called_that(folder, monkeypatch):
    monkeypatch.setattr("mnistreg.optimum.MAX_PASSES", 5)
    said, found = folder.build(), folder.findings()["optimum:1"]
    assert found["verdict"] == "uncertified"
    assert "could not certify the optimum" in found["text"]
    assert found["text"] in said.err
    assert found["text"] in folder.text()


def test_a_target_that_is_not_reached(folder):
    study = "[studies.scaling]\nbatch_sizes = [1, 'full']\nmax_steps = 30\ntarget_accuracy = "
    report = computed(folder, pair("step_size = 1", "step_size = 2") + study + "0.999")
    assert report.tables["scaling"][["steps", "examples", "train_seconds"]].isna().all(axis=None)
    assert "No batch size reaches 99.9%" in report.text("summary", "scaling")
    assert "99.9%" in report.text("summary", "scaling", language="zh")
    report = computed(folder, pair("step_size = 1", "step_size = 2") + study + "0.7")
    assert report.findings["target"].evidence["missed"] == [1]
    assert "missed under at least one seed by batch 1" in report.text("summary", "scaling")
    assert "the target is to get 70 of them right" in report.text("scaling")
    assert "分对其中 70 个" in report.text("scaling", language="zh")


def test_the_scaling_study_never_sees_the_test_set(folder):
    folder.settings(pair("step_size = 1", "step_size = 2") + "[studies.scaling]\nseeds = 1")
    found = []
    for seed in (0, 1):
        data = blobs(600, 2000, classes=10)
        data.test_x[:] = blobs(600, 2000, classes=10, seed=seed).test_x
        found.append(Computed(folder, data).tables["scaling"].drop(columns="train_seconds"))
    assert found[0].steps.notna().all()
    assert found[0].equals(found[1])


def test_a_noise_floor_study_that_diverges(folder):
    study = "[studies.noise_floor]\nl2 = 1\npairs = [{ batch_size = 5, step_size = 10 }]"
    report = computed(folder, pair("step_size = 1", "step_size = 2") + study)
    assert "Every run of the noise-floor study diverged" in report.text("noise-floor")
    assert "发散" in report.text("noise-floor", language="zh")


def test_the_measured_rate_is_the_predicted_one_in_the_end(folder):
    folder.save(blobs(3000, 400, noise=150))
    long = "[experiments.main]\nbatch_size = 'full'\nstep_size = 2\nepochs = 900\n"
    study = "[studies.noise_floor]\npairs = [{ batch_size = 100, step_size = 0.5 }]"
    with brief_noise_floor():
        found = computed(folder, long + study).findings["descent_rate"]
    assert found.evidence["speed"] == pytest.approx(1, abs=0.05)


def main(folder, settings):
    return computed(folder, f"[experiments.main]\n{settings}")


def verdicts(report, kind):
    return {found.verdict for found in report.findings.values() if found.kind == kind}


def test_a_run_at_its_floor_is_not_said_to_be_closing(folder):
    settings = "batch_size = 10\nstep_size = 0.3\nl2 = 0.1\nepochs = 100\nseed = [0, 1, 2, 3, 4, 5]"
    assert verdicts(main(folder, settings), "final_distance") == {"stalled"}


def test_the_effect_of_the_step_size_is_not_taken_for_chance(folder):
    settings = "batch_size = [1, 300]\nstep_size = [0.01, 2]\nepochs = 20"
    assert verdicts(main(folder, settings), "oscillation") == {"smaller"}


def test_named_seeds_do_not_compete(folder):
    runs = '[{ name = "a" }, { name = "b", seed = 1 }]'
    report = main(folder, f"batch_size = 5\nstep_size = 3\nruns = {runs}")
    assert verdicts(report, "best_accuracy") == {"only"}
    assert "a / b" in report.sentence("best_accuracy:main")


def test_runs_on_different_examples(folder):
    report = main(folder, "batch_size = 5\nstep_size = 1\ntest_size = [5, 400]")
    assert "on the 5 examples that all are scored on" in report.sentence("best_accuracy:main")
    report = main(folder, "batch_size = 'full'\nstep_size = 1\ntrain_size = [30, 100]")
    assert not verdicts(report, "oscillation")
    assert report.tables["summary"].name[0] == "30 training examples"
    assert "with 100 training examples" in report.sentence("optimum:2")
