"""A file's order, its units and a short last batch do not decide what the report says."""

import numpy as np
import pytest
from folders import ONE_RUN
from sklearn.datasets import load_digits, load_wine
from stages import Computed

ARTICLE = (
    "[experiments.article]\nbatch_size = 9\nstep_size = 1\n"
    "pixel_scale = 1\npublished_accuracy = 0.9\n"
)


def test_a_grid_on_1025_rows_recommends_what_it_does_on_1024(folder):
    x, y = load_digits(return_X_y=True)
    grid = (
        "[experiments.main]\nbatch_size = [4, 32, 64]\nstep_size = [0.125, 1, 2]\n"
        "epochs = 10\nschedule = 'linear'\nl2 = 0.01\n[studies.comparison]\nseeds = 8"
    )
    folder.settings(grid)
    answers = []
    for n in (1024, 1025):
        arrays = {"x_train": x[:n], "y_train": y[:n], "x_test": x[1500:], "y_test": y[1500:]}
        np.savez(folder.path / "data.npz", **arrays)
        answers.append(Computed(folder).findings["recommendation"].evidence["batch_size"])
    assert answers == [32, 32]


def test_a_part_of_a_sorted_file_has_every_class_and_the_report_says_so(folder):
    x, y = load_digits(return_X_y=True)
    np.savez(folder.path / "data.npz", x=x[y.argsort()], y=np.sort(y))
    runs = "[experiments.main]\nbatch_size = 32\nstep_size = 1\nepochs = 20\n"
    folder.settings(runs + "test_size = [100, 200]\n[problem]\ntrain_size = 500")
    report = Computed(folder)
    assert report.tables["optimum"].test_accuracy[0] == pytest.approx(0.95, abs=0.02)
    assert report.tables["groups"].test_accuracy.tolist() == pytest.approx(
        report.tables["summary"].test_accuracy.tolist()
    )
    assert "uses a stratified sample of 500 training examples" in report.text("summary")
    assert "The first 100 and 200 test examples do not have the classes" in report.text("method")
    assert "前 500 个训练样本的类别比例与整体不符" in report.text("method", language="zh")


@pytest.mark.parametrize(
    ("more", "is_standardised"),
    [
        ("", True),
        (ARTICLE, True),
        ("pixel_scale = 9", False),
        ("[problem]\npixel_scale = 1", False),
    ],
    ids=["default", "a published run's scale", "a run's scale", "the problem's scale"],
)
def test_wine_is_standardised_unless_a_scale_is_set(folder, more, is_standardised):
    wine = load_wine(as_frame=True).frame.rename(columns={"target": "cultivar"})
    wine.to_csv(folder.path / "wine.csv", index=False)
    folder.settings(ONE_RUN + more, data='source = "wine.csv"\nlabel_column = "cultivar"')
    report = Computed(folder)
    assert report.results.data.standardised == is_standardised != ("scales" in report.findings)
    if is_standardised:
        assert report.tables["optimum"].test_accuracy[0] >= 0.96


def test_the_default_pairs_suit_a_table_whose_classes_separate_well(folder):
    x, y = load_wine(return_X_y=True)
    np.savez(folder.path / "data.npz", x=x, y=y)
    folder.settings(ONE_RUN + "[studies.noise_floor]")
    report = Computed(folder)
    floors = report.tables["noise_floor"].query("sampling == 'replacement'")
    assert floors.measured.tolist() == pytest.approx(floors.predicted.tolist(), rel=0.15)

    found = report.findings["floor_ratio"]
    assert (found.verdict, len(found.evidence["sizes"])) == ("shared", 3)
    assert len(report.results.data.train_y) % max(found.evidence["sizes"])  # a short last batch
