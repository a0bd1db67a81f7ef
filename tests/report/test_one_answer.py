"""An edit moves the whole report, and its evidence is the answer's."""

import re

import numpy as np
import pytest
from folders import MINE, ONE_RUN, PLAIN_RULE
from invented import brief_noise_floor
from problems import blobs
from stages import Computed

from report.wording import formats

TWO_RUNS = """[experiments.main]
runs = [{ batch_size = 5, step_size = 0.1 }, { batch_size = 50, step_size = 1, epochs = 3 }]
"""
EQUAL_WORK = "[studies.equal_work]\nbatch_sizes = [4, 16, 'full']\nepochs = 3\nseeds = 2\n"
NAN_RULE = (
    "def broken(theta, gradient, batches):\n    for _ in batches:\n        yield theta * np.nan\n"
)


def computed(folder, tables, data=None):
    folder.settings(tables)
    return Computed(folder, data)


def marked_row(markdown):
    [row] = re.findall(r'^\| <b class="marked">.*', markdown, re.MULTILINE)
    return re.findall(r">([^<|]+)</b>", row)


def test_set_moves_the_report_for_one_call(folder):
    folder.settings("[problem]\nl2 = 0.01\n" + ONE_RUN + EQUAL_WORK, 'chapters = ["appendix"]')
    said = folder.build("--set", "problem.l2=0.1", "--set", "author=<i>*Ada*</i>")
    summary = folder.table("summary.csv")
    assert (said.err, said.counts) == ("", (2, 0))
    assert summary.recommended.tolist() == [False, True]
    assert {*summary.l2, *folder.table("optimum.csv").l2} == {0.1}
    assert "--set problem.l2=0.1, --set author=<i>*Ada*</i>." in folder.text()
    recommended = summary.iloc[-1]
    assert len(folder.table(recommended.series)) == recommended.steps + 1
    for page in ("index.html", "explore.html"):
        assert recommended.id in folder.read(page)

    folder.build()
    assert set(folder.table("summary.csv").l2) == {0.01}
    assert "--set" not in folder.text()


def test_an_edit_that_leaves_the_studies_behind_is_warned_of(folder):
    published = (
        "[experiments.theirs]\nbatch_size = 9\nstep_size = 1\nl2 = 0\npublished_accuracy = 0.5\n"
    )
    folder.settings(ONE_RUN + "l2 = 0.01\n" + published + EQUAL_WORK)
    said = folder.build("--strict")
    found = folder.findings()["problems"]
    assert (found["verdict"], found["evidence"]["keys"]) == ("mixed", ["l2"])
    assert found["evidence"]["l2"] == 0.001
    for text in (said.err, folder.text()):
        assert "is 0.01 in experiments.main; 0.001 in studies.equal_work." in text


def test_the_summary_shows_the_table_of_its_answer(folder):
    report = computed(
        folder, "[problem]\nl2 = 0.02\n" + TWO_RUNS + EQUAL_WORK + "[studies.comparison]"
    )
    advice, markdown = (
        report.findings["recommendation"].evidence,
        report.compose("summary").markdown,
    )
    assert "λ = 0.02" in markdown
    size, step_size, distance, *_ = marked_row(markdown)
    assert (size, step_size) == (str(advice["batch_size"]), formats.step(advice["step_size"]))
    assert type(report.results.planned[-1].settings.step_size) is float  # its id hashes the repr
    assert distance.startswith(formats.number(advice["distance"]))

    text = report.text("summary", "sgd", "equal-work")
    assert text.count("Distance to optimum") == 2  # the answer's table once, and the runs'
    assert "The recommended run, under its first seed" in text
    assert marked_row(report.compose("equal-work").markdown)[0] == size

    folder.write(
        MINE, "{% for run in outline.tracked %}{{ setting(run).distance | exact }} {% endfor %}"
    )
    means = [*report.tables["groups"].distance, advice["distance"]]
    assert report.text("mine") == " ".join(map(formats.exact, means))


def test_without_studies_the_answer_and_its_table_come_from_the_runs(folder):
    runs = TWO_RUNS.replace("0.1 }", "0.1, epochs = 3 }")
    report = computed(folder, "[problem]\nl2 = 0.05\n" + runs + "[studies.comparison]")
    advice = report.findings["recommendation"].evidence
    name, _, distance, *_ = marked_row(report.compose("summary").markdown)
    assert name == f"batch {advice['batch_size']}"
    assert distance.startswith(formats.number(advice["distance"]))
    assert not report.tables["summary"].recommended.any()


def test_three_more_rows_leave_the_advice_alone(folder):
    def study(n, keys=""):
        tables = (
            f"[problem]\ntrain_size = {n}\n[experiments.main]\nbatch_size = 1\nstep_size = 0.1\n"
        )
        tables += (
            f"[studies.equal_work]\nbatch_sizes = [4, 16, 64, 256]\nepochs = 30\nl2 = 0.01\n{keys}"
        )
        return computed(folder, tables + "\nseeds = 2", blobs(771, classes=10)).findings

    even, scaled, kept = study(768), study(771), study(771, "last_batch = 'keep'")
    size = even["equal_work"].evidence["batch_size"]
    assert (
        kept["equal_work"].evidence["batch_size"]
        < scaled["equal_work"].evidence["batch_size"]
        == size
    )
    assert kept["last_batch:equal_work"].evidence["sizes"] == [16, 32, 64, 128, 256]
    assert "last_batch:equal_work" not in scaled


def test_a_kept_last_batch_is_warned_of_where_it_matters(folder):
    runs = "[experiments.main]\nbatch_size = [7, 37, 160]\nstep_size = 0.1\n"
    report = computed(folder, runs + "last_batch = ['keep', 'scale', 'drop']")
    assert report.findings["last_batch"].evidence["runs"] == ["batch 37, last batch kept"]
    assert "it has 4 examples, and each weighs 9 times" in report.sentence("last_batch")


@pytest.mark.parametrize("method", ["'momentum'\nmomentum = 0.5", "'rules.py:plain'"])
def test_the_studies_take_a_method(folder, method):
    folder.write("rules.py", PLAIN_RULE)
    scaling = "[studies.scaling]\nbatch_sizes = [10]\nseeds = 1\n"
    plain = computed(folder, ONE_RUN + EQUAL_WORK + scaling)
    report = computed(folder, f"{ONE_RUN}{EQUAL_WORK}method = {method}\n{scaling}method = {method}")
    distances = [one.tables["equal_work_best"].distance for one in (plain, report)]
    is_own = "rules" in method
    assert np.allclose(*distances) == is_own
    assert (
        report.tables["summary"].method.iloc[-1]
        == report.tables["scaling_setup"].method[0]
        != "sgd"
    )
    assert report.sentence("recommendation").startswith(
        "The method is plain. " if is_own else "The method is momentum (μ = 0.5). "
    )


def test_an_edit_to_a_studys_rule_is_followed(folder):
    folder.write("rules.py", PLAIN_RULE)
    folder.settings(ONE_RUN + EQUAL_WORK + "method = 'rules.py:plain'")
    assert Computed(folder).findings["recommendation"].verdict != "no progress"
    folder.write("rules.py", NAN_RULE.replace("broken", "plain"))
    assert "at every step size that we tried" in Computed(folder).sentence("recommendation")


def test_a_rule_that_yields_nan_has_no_tuned_step(folder):
    folder.write("rules.py", NAN_RULE)
    report = computed(
        folder, "[experiments.main]\nbatch_size = 9\nstep_size = 'auto'\nmethod = 'rules.py:broken'"
    )
    assert report.sentence("diverged:main").endswith("No step size that we tried helps.")
    assert "smaller step" not in report.text("summary", "sgd")
    assert not re.search(r"2⁻|\d\*", report.text("summary", "sgd", "appendix"))


def test_a_descent_between_two_points_is_warned_of(folder):
    runs = "[experiments.main]\nbatch_size = 'full'\nl2 = 0.1\nepochs = 200\nstep_size = [0.5, 4]"
    assert computed(folder, runs).findings["swinging"].evidence["runs"] == ["step 4"]


def test_a_tuned_run_that_bounces_is_told_of_in_its_chapter_alone(folder):
    runs = "[experiments.main]\nbatch_size = 5\nstep_size = 'auto'"
    report = computed(folder, runs, blobs(300, 2000, noise=200))
    assert [found.id for found in report.findings.values() if found.alarm] == []
    assert report.sentence("unsettled:main:stochastic") in report.text("sgd")


def test_one_run_has_one_rate_in_both_chapters(folder):
    tables = "[problem]\nl2 = 0.02\n[experiments.main]\nmethod = ['sgd', 'adam']\n"
    tables += "batch_size = 'full'\nepochs = 1500\nstep_size = 1\n"
    tables += "[studies.noise_floor]\npairs = [{ batch_size = 100, step_size = 1 }]"
    with brief_noise_floor():
        report = computed(folder, tables)
    halving = report.findings["descent_rate"].evidence["halving"]
    assert report.tables["convergence"].halving[0] == halving


def test_the_order_of_a_sum_does_not_choose_a_digit():
    assert formats.percent(np.nextafter(0.90175, 0)) == formats.percent(np.nextafter(0.90175, 1))
