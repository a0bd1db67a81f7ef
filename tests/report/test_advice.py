"""The one search behind three studies and `advise`, and the chapter that explains its answer."""

import re

import numpy as np
import pytest
from folders import ONE_RUN, PLAIN_RULE, Folder
from problems import blobs
from stages import Computed

import mnistreg

PROBLEM = "[problem]\nl2 = 0.01\n"
STUDIES = "[studies.equal_work]\n[studies.advice]\nepochs = [1, 10]\n[studies.flattening]\n"


def computed(folder, tables, data=None):
    folder.settings(PROBLEM + ONE_RUN + tables)
    return Computed(folder, data)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return computed(Folder(tmp_path_factory.mktemp("advice") / "course"), STUDIES)


def test_every_place_has_the_one_answer_that_advise_gives(report):
    tables, direct = report.tables, mnistreg.advise(report.results.data, 10, l2=0.01)
    rows = [
        tables["equal_work_setup"].iloc[0],
        tables["advice"].set_index(["method", "epochs"]).loc["sgd", 10],
        tables["flattening"].iloc[0],
        tables["equal_work_best"].set_index("batch_size", drop=False).loc[direct.batch_size],
    ]
    for row in rows:
        assert (row.batch_size, row.step_size) == (direct.batch_size, direct.step_size)
        assert row.distance == pytest.approx(direct.distance)
    cells = tables["equal_work"].groupby(["batch_size", "step_size"]).distance.mean(skipna=False)
    trials = tables["advice_trials"].query("method == 'sgd' and epochs == 10")
    assert trials.distance.tolist() == pytest.approx(cells.tolist(), nan_ok=True)
    assert tables["summary"].batch_size.iloc[-1] == direct.batch_size


def test_the_first_screen_names_no_other_batch_size(report):
    answer = report.findings["recommendation"].evidence
    prose = report.text("summary").partition("Table 1")[0]
    assert re.findall(r"batch (?:size of )?(\d+)", prose) == [str(answer["batch_size"])]
    assert f"Its test accuracy is {answer['test_accuracy']:.2%}, and it takes" in prose
    assert "We judge by the distance, because" in prose


def test_the_prediction_is_the_batch_size_times_the_fall_in_the_curvature(report):
    rows = report.tables["flattening"]
    assert rows.directions.tolist() == [0, 1, 10]
    falls = rows.sharpness[0] / rows.sharpness
    assert rows.predicted_batch_size.tolist() == pytest.approx(
        (rows.batch_size[0] * falls).clip(upper=300)
    )
    direct = mnistreg.advise(report.results.data, l2=0.01, method="preconditioned")
    assert rows.batch_size[1] == direct.batch_size > rows.batch_size[0]
    for language in ("en", "zh"):
        markdown = report.compose("why-this-size", language=language).markdown
        assert {"figure-valley", "table-flattening"} <= set(re.findall(r'id="(.*?)"', markdown))


@pytest.mark.parametrize("chapters", [["gradient-descent", "why-this-size"], ["why-this-size"]])
def test_the_limit_is_derived_once_before_it_is_used(report, chapters):
    before, _, after = report.text(*chapters).partition("On a parabola")
    assert "overshoots" not in before
    assert "however exact" in after
    assert "On a parabola" not in after


def test_advice_takes_from_equal_work_what_it_does_not_set(folder):
    keys = "epochs = 2\nseeds = 1\nschedule = 'cosine'\nlast_batch = 'drop'\nbatch_sizes = [3, 5]\n"
    keys += "method = 'momentum'\nmomentum = 0.5\n"
    report = computed(folder, f"[studies.equal_work]\n{keys}[studies.advice]\nepochs = [1, 2]")
    rows, (answer,) = report.tables["advice"], report.tables["equal_work_setup"].itertuples()
    assert ({*rows.schedule}, {*rows.last_batch}) == ({"cosine"}, {"drop"})
    assert (rows.batch_size[3], rows.distance[3]) == (answer.batch_size, answer.distance)
    assert {3, 5} <= {*report.tables["advice_trials"].batch_size}
    assert (
        f"batch_size = {answer.batch_size},"
        in folder.run("advise", "--epochs=2", "--method=momentum").out
    )


@pytest.mark.parametrize(
    ("kind", "verdicts"),
    [("centred", {"nothing"}), ("raw", {"no room", "holds", "shows nothing"})],
)
def test_flattening_claims_nothing_false_of_pure_noise(folder, rng, kind, verdicts):
    x, y = rng.integers(256, size=(400, 16)), rng.integers(3, size=400)
    x = (x - x.mean(axis=0)) / x.std(axis=0) if kind == "centred" else x.astype(np.uint8)
    data = mnistreg.Dataset(x[:300], y[:300], x[300:], y[300:], tuple("abc"))
    scale = "pixel_scale = 1" if kind == "centred" else ""
    report = computed(folder, f"[studies.flattening]\ndirections = 1\n{scale}", data)
    found, rows = report.findings["flattening:1"], report.tables["flattening"]
    assert found.verdict in verdicts
    assert (found.evidence["before"], found.evidence["after"]) == tuple(rows.batch_size)
    assert (report.findings["centring"].verdict == "done") == (kind == "centred")
    assert report.sentence("flattening:1") in report.text("why-this-size")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "chapters", [["equal-work"], ["why-this-size"], ["equal-work", "why-this-size"]]
)
def test_any_of_the_two_chapters_has_the_map_once(report, chapters, language):
    markdown = report.compose(*chapters, language=language).markdown
    assert markdown.count('<figure id="figure-equal-work-map') == 1


def test_the_maps_lines_cross_where_the_rule_says(report):
    [matrix] = report.gallery().chart("equal_work_map", None).panels
    rising, at_optimum = matrix.guides
    (setup,) = report.tables["equal_work_setup"].itertuples()
    sizes = report.tables["equal_work_best"].batch_size
    column = np.interp(-at_optimum.y[0], -rising.y, rising.x)
    crossing = 2 ** np.interp(column, rising.x, np.log2(sizes))
    assert crossing == pytest.approx(2 / setup.sharpness_optimum / setup.step_per_example)
    assert (rising.y[0], 0) in matrix.framed  # it starts at the smallest batch's best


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
    assert "The answer. These results support no choice. Every batch size diverged" in folder.text()


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ("[studies.flattening]\ndirections = 0", "studies.flattening.directions"),
        ("method = 'sgd'\ndirections = 2", "which none of its methods uses"),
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
    method, epochs = ("rules.py:plain", 2) if "2" in flags else ("sgd", 10)
    keys = "method = 'momentum'\nmomentum = 0.5" if len(flags) == 3 else f"method = '{method}'"
    folder.settings(f"{PROBLEM}[studies.equal_work]\nseeds = 1\nepochs = {epochs}\n{keys}")
    said = folder.run("advise", *flags)
    assert (said.status, said.err, folder.output.exists()) == (0, "", False)
    folder.settings(f"{PROBLEM}[experiments.main]\nruns = [\n{said.out.splitlines()[-1]}\n]")
    [distance] = Computed(folder).tables["summary"].distance
    assert float(re.search(r"it ends (\S+) from", said.out)[1]) == float(f"{distance:.2g}")
    assert re.search(r"test accuracy is [\d.]+%, and it takes .* seconds\.", said.out)
    assert "\nWe judge by" in said.out


def test_the_command_reuses_the_reports_results(folder):
    folder.settings(PROBLEM + ONE_RUN + "[studies.advice]\nepochs = 10")
    folder.build()
    said = folder.run("advise", "--method", "momentum")
    assert "Batch sizes" not in said.out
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
