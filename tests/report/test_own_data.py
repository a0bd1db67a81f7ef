"""The report suits data that are not MNIST, in every form that they may come in."""

import re

import numpy as np
import pytest
from datafiles import write_csv, write_idx_folder
from folders import ONE_RUN
from invented import brief_noise_floor
from problems import blobs
from stages import Computed

RUNS = "[experiments.main]\nbatch_size = [8, 'full']\nstep_size = 0.3\nepochs = 2\nl2 = [0, 0.1]\n"
STUDIES = (
    "[studies.scaling]\nbatch_sizes = [2, 16, 'full']\nseeds = 1\n"
    "[studies.noise_floor]\nl2 = 0.1\npairs = [{ batch_size = 20, step_size = 0.1 }]\n"
)


def test_the_same_images_give_the_same_series_in_every_form(folder):
    data = blobs(300, 400, features=64)
    folder.save(data, (8, 8))
    said = folder.build()
    assert "300 training and 400 test examples, 8×8 images, values from 0 to 255" in said.out
    [run_id] = folder.table("summary.csv").id
    expected = folder.table(f"series/{run_id}.csv")
    images = (
        data.train_x.reshape(-1, 8, 8),
        data.train_y.astype("u1"),
        data.test_x.reshape(-1, 8, 8),
    )
    write_idx_folder(folder.path / "idx", *images, data.test_y.astype("u1"))
    write_csv(folder.path / "train.csv", data.train_x, data.train_y)
    write_csv(folder.path / "test.csv", data.test_x, data.test_y)
    np.savez(
        folder.path / "floats.npz", x_train=data.train_x / 255, x_test=data.test_x / 255,
        y_train=data.train_y + 1, y_test=data.test_y + 1,
    )  # fmt: skip
    for source in ('"idx"', '"train.csv"\ntest = "test.csv"', '"floats.npz"'):
        folder.settings(ONE_RUN, data=f"source = {source}")
        [series] = Computed(folder).analysis.tables.series.values()
        np.testing.assert_allclose(series[expected.columns], expected, rtol=1e-9)


def build_on_other_data(folder, classes, kind, shape, chapters=""):
    """Build in both languages, and check that the words suit these data."""
    folder.save(blobs(248, 124, 48, classes, kind), shape, [f"kind {k:02}" for k in range(classes)])
    folder.settings(RUNS + STUDIES, top=f'languages = ["en", "zh"]\n{chapters}')
    with brief_noise_floor():
        folder.build()
    english, chinese = folder.text(), folder.text("zh/index.html")
    assert re.search(f"The {classes} classes are “kind 00”(,| and) “kind 01”", english)
    assert "Gradient descent and SGD for softmax regression" in english
    assert "Softmax 回归的梯度下降与 SGD" in chinese
    assert not re.search(r"MNIST|digit|\bnan\b|\bNone\b", english)
    assert not re.search("MNIST|手写", chinese)
    return english


def test_the_whole_report_on_a_table(folder):
    text = build_on_other_data(folder, 3, "float64", (48,))
    assert "Each is a row of 48" in text
    assert not re.search("image|pixel", text.replace("pixel_scale", ""))
    assert not any(name.endswith(".png") for name in folder.site())


@pytest.mark.parametrize(("classes", "shape"), [(2, (4, 4, 3)), (62, (6, 8))])
def test_the_chapters_that_show_images_and_classes(folder, classes, shape):
    chapters = 'chapters = ["method", "optimum", "errors"]'
    assert "Each is an image of" in build_on_other_data(folder, classes, "bytes", shape, chapters)
    assert any(name.endswith(".png") for name in folder.site())


def test_seventeen_classes_in_bytes_have_their_last_cell(folder):
    folder.save(blobs(340, 170, classes=17, noise=5), labels=np.arange(17, dtype=np.uint8))
    last = Computed(folder).tables["confusion"].iloc[-1]
    assert last[["label", "prediction", "count"]].tolist() == ["16", "16", 10]


def test_the_report_shows_what_was_inferred(folder):
    data = blobs(70, 1, features=3)
    rows = [
        f"{i},{a},{b},{c},{'xyz'[k]}"
        for i, ((a, b, c), k) in enumerate(zip(data.train_x, data.train_y, strict=True))
    ]
    folder.write("table.csv", "\n".join(["id,length,width,depth,species", *rows]))
    folder.settings(ONE_RUN, top='chapters = ["method"]', data='source = "table.csv"')
    assert "label column: species" in folder.build().out
    for phrase in (
        "60 training examples and 10 test",
        "from column “species”",
        "“id” was left out",
        "held out",
    ):
        assert phrase in folder.text()


def test_bad_data_is_refused_and_the_old_site_stays(folder):
    folder.build()
    folder.write("data.npz", "<!doctype html><title>Sign in</title>")
    folder.refused("data.npz")
    folder.settings(ONE_RUN, data='source = "missing.csv"')
    folder.refused("missing.csv")


@pytest.mark.parametrize(
    "extra",
    [
        "train_size = 1",
        "test_size = 1",
        "pixel_scale = 1e-300",
        "pixel_scale = 1e300",
        "l2 = 1e-300",
    ],
)
def test_extreme_settings_still_build(folder, extra):
    folder.settings(
        f"[experiments.main]\nbatch_size = [1, 'full']\nstep_size = 0.1\n{extra}", top=""
    )
    assert folder.build().counts[0] > 0
    assert not re.search(r"\bnan\b|\bNone\b", folder.text())
