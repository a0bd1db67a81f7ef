"""The study `advice`, the command `advise`, and the chapter that explains the answer."""

import re

import numpy as np
import pytest
from folders import ONE_RUN, PLAIN_RULE, Folder
from problems import blobs
from stages import Computed

import mnistreg

PROBLEM = "[problem]\nl2 = 0.01\n"
STUDIES = "[studies.equal_work]\nseeds = 1\n[studies.advice]\nepochs = [1, 10]\n"


def computed(folder, tables, data=None):
    folder.settings(PROBLEM + ONE_RUN + tables)
    return Computed(folder, data)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return computed(Folder(tmp_path_factory.mktemp("advice") / "course"), STUDIES)


def test_the_first_screen_has_the_reason_and_other_cases_from_the_tables(report):
    rows = report.tables["advice"].set_index(["method", "epochs"])
    direct = mnistreg.advise(report.results.data, 10, l2=0.01, method="momentum")
    assert tuple(rows.loc["momentum", 10][["batch_size", "distance", "rule_start"]]) == (
        direct.batch_size,
        direct.distance,
        direct.rule.start,
    )
    text = report.text("summary")
    assert "Why. A larger batch" in text
    assert f"With 1 pass over the data, use batch {rows.batch_size['sgd', 1]} " in text
    assert f"With momentum and 10 passes over the data, use batch {direct.batch_size} " in text


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "chapters", [["equal-work"], ["why-this-size"], ["equal-work", "why-this-size"]]
)
def test_any_of_the_two_chapters_has_the_map_once(report, chapters, language):
    markdown = report.compose(*chapters, language=language).markdown
    assert markdown.count('<figure id="figure-equal-work-map') == 1


def test_the_maps_lines_cross_where_the_rule_says(report):
    [matrix] = report.gallery().chart("equal_work_map", None).panels
    rising, at_optimum, _ = matrix.guides
    (setup,) = report.tables["equal_work_setup"].itertuples()
    sizes = report.tables["equal_work_best"].batch_size
    column = np.interp(-at_optimum.y[0], -rising.y, rising.x)
    crossing = 2 ** np.interp(column, rising.x, np.log2(sizes))
    assert crossing == pytest.approx(2 / setup.sharpness_optimum / setup.step_per_example)
    assert (rising.y[0], 0) in matrix.framed  # it starts at the smallest batch's best


def test_the_rule_can_fail(folder):
    """With few features and many classes, a decaying step can start far above the limit."""
    data = blobs(257, 20, 4, 10, "float64", seed=1, noise=150)
    found = computed(folder, "[studies.advice]\nepochs = 1\nmethod = 'sgd'", data).findings["rule"]
    assert (found.verdict, found.evidence["batch_size"]) == ("misses", 257)
    assert found.evidence["factor"] == 257 / found.evidence["high"] > 4


def test_the_advice_alone_gives_the_answer_and_follows_an_edit_to_a_rule(folder):
    folder.write("rules.py", PLAIN_RULE)
    study = "[studies.advice]\nepochs = 2\nmethod = ['rules.py:plain', 'sgd']"
    folder.settings(PROBLEM + ONE_RUN + study, 'languages = ["en", "zh"]')
    folder.build("--strict")
    own, built_in = folder.table("advice.csv").itertuples()
    assert own.batch_size == built_in.batch_size
    assert f"The method is plain. Use a batch size of {own.batch_size}," in folder.text()

    folder.write("rules.py", PLAIN_RULE.replace("yield theta", "yield theta * np.nan"))
    folder.build("--strict")
    assert folder.findings()["advice:rules.py:plain"]["verdict"] == "shows nothing"
    assert f"The answer. Use a batch size of {built_in.batch_size}," in folder.text()


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ("epochs = [1, 0]", "studies.advice.epochs[2] must be"),
        ("method = ['sgd', 'nope']", "studies.advice.method[2] must be"),
        ("method = 'missing.py:rule'", "studies.advice.method: "),
        ("method = 'sgd'\nmomentum = 0.5", "studies.advice"),
    ],
)
def test_mistakes_in_the_study(folder, keys, phrase):
    folder.settings(f"{ONE_RUN}[studies.advice]\n{keys}")
    folder.refused(phrase)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--method", "rules.py:plain", "--epochs", "2"],
        ["--method=momentum", "--set=problem.l2=0.1", "--set=studies.advice.momentum=0.5"],
    ],
)
def test_the_commands_line_runs_what_it_advised(folder, flags):
    folder.write("rules.py", PLAIN_RULE)
    folder.settings(PROBLEM)
    said = folder.run("advise", *flags)
    assert (said.status, said.err, folder.output.exists()) == (0, "", False)
    folder.settings(f"{PROBLEM}[experiments.main]\nruns = [\n{said.out.splitlines()[-1]}\n]")
    [distance] = Computed(folder).tables["summary"].distance
    assert float(re.search(r"it ends (\S+) from", said.out)[1]) == float(f"{distance:.2g}")


def test_the_command_reuses_the_reports_results(folder):
    folder.settings(PROBLEM + ONE_RUN + "[studies.advice]\nepochs = 10")
    folder.build()
    said = folder.run("advise", "--method", "momentum")
    assert "Computed" not in said.out
    assert f"batch_size = {folder.table('advice.csv').batch_size[1]}," in said.out


def test_the_command_tells_of_an_override_that_it_ignores(folder):
    said = folder.run("advise", "--epochs=1", "--set=studies.advice.method=adam", "--set=pdf=true")
    assert said.err.splitlines() == [
        "--set studies.advice.method changes nothing here. Use --method.",
        "--set pdf changes nothing here.",
    ]


def test_the_command_tells_of_an_experiment_on_another_problem(folder):
    folder.settings(ONE_RUN + "l2 = 0.05")
    assert "add --set problem.l2=0.05." in folder.run("advise", "--epochs", "3").err


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--set", "problem.l2=0"], "Set l2 above 0"),
        (["--method", "sdg"], '--method must be "sgd"'),
        (["--method", "missing.py:rule"], "missing.py"),
        (["--set", "problem.train_size=1"], "only one batch size"),
        (["--epochs", "0"], "must be a whole number"),
        (["--method", "rules.py:stuck"], "Try more epochs"),
        (["--method", "rules.py:broken"], "Check the method for NaN"),
    ],
)
def test_what_the_command_refuses(folder, flags, phrase):
    folder.save(blobs(8))
    stuck = PLAIN_RULE.replace("plain", "stuck").replace("step_size *", "0 *")
    folder.write(
        "rules.py",
        stuck
        + PLAIN_RULE.replace("plain", "broken").replace("yield theta", "yield theta * np.nan"),
    )
    said = folder.run("advise", *flags)
    assert said.status == 2
    assert phrase in said.err
