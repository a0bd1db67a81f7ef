import re

import numpy as np
import pytest
from datafiles import write_csv, write_idx_folder
from folders import ONE_RUN
from problems import blobs

RUNS = "[experiments.main]\nbatch_size = [8, 'full']\nstep_size = 0.3\nepochs = 2\nl2 = [0, 0.1]\n"
STUDIES = (
    "[studies.scaling]\nbatch_sizes = [2, 16, 'full']\nseeds = 1\n"
    "[studies.noise_floor]\nl2 = 0.1\npairs = [{ batch_size = 20, step_size = 0.1 }]\n"
)


def test_the_same_images_give_the_same_series_in_every_form(folder):
    data = blobs(300, 400, features=64)
    folder.save(data, (8, 8))
    assert (
        "300 training and 400 test examples, 8×8 images, values from 0 to 255" in folder.build().out
    )
    expected = folder.table(folder.table("summary.csv").series[0])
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
        folder.build("--force")
        np.testing.assert_allclose(
            folder.table(folder.table("summary.csv").series[0]), expected, rtol=1e-9
        )


@pytest.mark.parametrize(
    ("classes", "kind", "shape"),
    [(2, "bytes", (4, 4, 3)), (62, "bytes", (6, 8)), (3, "float64", (48,))],
)
def test_the_whole_report_on_other_data(folder, classes, kind, shape):
    folder.save(blobs(620, 310, 48, classes, kind), shape, [f"kind {k:02}" for k in range(classes)])
    folder.settings(RUNS + STUDIES, top='languages = ["en", "zh"]')
    folder.build()
    assert re.search(f"The {classes} classes are “kind 00”(,| and) “kind 01”", folder.text())
    assert "Gradient descent and SGD for softmax regression" in folder.text()
    assert "Softmax 回归的梯度下降与 SGD" in folder.text("zh/index.html")
    assert ("Each is a row of 48" if len(shape) == 1 else "Each is an image of") in folder.text()
    assert not re.search(r"MNIST|digit|\bnan\b|\bNone\b", folder.text())
    assert not re.search("MNIST|手写", folder.text("zh/index.html"))
    assert any(name.endswith(".png") for name in folder.site()) == (len(shape) > 1)
    assert len(shape) > 1 or not re.search("image|pixel", folder.text().replace("pixel_scale", ""))


def test_seventeen_classes_in_bytes_have_their_last_cell(folder):
    folder.save(blobs(340, 170, classes=17, noise=5), labels=np.arange(17, dtype=np.uint8))
    folder.build()
    assert folder.table("confusion.csv").iloc[-1][["label", "prediction", "count"]].tolist() == [
        16,
        16,
        10,
    ]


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
