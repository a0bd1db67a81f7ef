"""The article's five runs on MNIST: their values, and what the report makes of them."""

import re

import pytest
from folders import ROOT, Folder
from stages import Computed

SHIPPED = (ROOT / "report.toml").read_text(encoding="utf-8")
ARTICLE = SHIPPED[SHIPPED.index("[experiments.article]") : SHIPPED.index("[experiments.tutorial]")]
PRINTED_BIAS = [
    -6.19853360e-06, 6.94547322e-06, 2.20740170e-06, -5.36776685e-06, 1.36657366e-06,
    2.59711614e-05, -1.24314695e-06, 1.08946752e-05, -3.03490069e-05, -4.22683084e-06,
]  # fmt: skip


@pytest.fixture(scope="module")
def article(mnist, few_checkpoints, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("article") / "course")
    folder.settings(ARTICLE, data="")
    return Computed(folder, mnist)


@pytest.mark.parametrize(
    ("batch_size", "accuracies"),
    [
        (10, {6000: 0.8810}),
        (100, {1200: 0.9045}),
        (1000, {600: 0.9195}),
        (60_000, {100: 0.9038, 500: 0.9182}),
    ],
)
def test_the_stable_runs_match_a_separate_implementation(article, batch_size, accuracies):
    (run,) = (run for run in article.results.runs.values() if run.batch_size == batch_size)
    assert run.step[-1] == max(accuracies)
    assert {step: run.test_accuracy[step] for step in accuracies} == accuracies
    assert (run.distance_to, run.distance[-1]) == ("last-iterate", 0)
    if batch_size == 1000:
        assert [float(f"{value:.8e}") for value in run.bias] == PRINTED_BIAS


def test_its_figures_and_claims(article):
    verdicts = ["sensitive to rounding", "differs", "differs", "reproduced", "reproduced"]
    assert article.tables["replication"].verdict.tolist() == verdicts
    text = article.text("replication")
    for claim in ("monotone", "oscillation", "smaller_steps", "sooner"):
        assert article.findings[f"claim_{claim}"].verdict == "holds"
        assert article.sentence(f"claim_{claim}") in text
    middling = article.findings["claim_middling"].evidence  # its verdict also rests on times
    assert (middling["size"], middling["accuracy"], middling["best"]) == (1000, 0.9195, 0.9195)
    assert "91.95%" in article.text("replication", language="zh")


def test_the_same_settings_on_other_data_replicate_nothing(folder):
    folder.settings(re.sub("(title|only_for) = .*", "", ARTICLE), top="")
    folder.build()
    assert "here these runs replicate nothing" in folder.text()
    assert folder.headings()[1:4] == [
        "2 Gradient descent",
        "3 Stochastic gradient descent",
        "4 Conclusion",
    ]
    assert not re.search("MNIST|Jed", folder.text())
