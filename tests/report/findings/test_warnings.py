"""Data and settings that would mislead are warned of, in the terminal and on the page."""

import numpy as np
import pandas as pd

RNG = np.random.default_rng(0)
Y = np.arange(840) % 3
TABLE = pd.DataFrame(RNG.normal(np.eye(3)[Y] * 3), columns=["alcohol", "hue", "proline"])
WINE = TABLE.assign(proline=1000 + 300 * TABLE.proline, label=Y)
BOTH = 'languages = ["en", "zh"]\nchapters = ["method"]'
RUN = "[experiments.main]\nbatch_size = 8\nepochs = 5\n"
KINDS = {"scales", "small_test", "borrowed", "no_better", "hardly_moves", "bouncing"}
KINDS |= {"imbalance"}


def build(folder, table, runs, data=""):
    table.to_csv(folder.path / "t.csv", index=False)
    folder.settings(runs, top=BOTH, data=f'source = "t.csv"\n{data}')
    said = folder.build("--strict")  # a warning is no failure
    found = {name.partition(":")[0]: one for name, one in folder.findings().items()}
    return said, {kind: one for kind, one in found.items() if kind in KINDS}


def test_unlike_scales_and_their_fix(folder):
    said, found = build(folder, WINE, RUN + "step_size = 1e-3", "standardise = false")
    assert {"scales", "no_better", "hardly_moves"} >= set(found) >= {"scales", "no_better"}
    assert found["scales"]["evidence"]["greatest"] == "proline"
    assert "standardise = true" in said.err
    for page in (folder.text(), folder.text("zh/index.html")):
        assert "“proline”" in page and "standardise = true" not in page
    said, found = build(folder, WINE, RUN + "step_size = 0.1")
    assert not found and not said.err
    assert "3 features: “alcohol”, “hue” and “proline”." in folder.text()
    assert "are standardised" in folder.text()
    assert "标准化" in folder.text("zh/index.html")


def test_runs_that_share_a_fault_share_its_warning(folder):
    runs = "[experiments.main]\nbatch_size = 1\nstep_size = [1e-7, 1e-6, 0.1, 300]\nl2 = 1e-3"
    said, found = build(folder, TABLE.assign(label=Y), runs)
    ids = folder.table("summary.csv").id.tolist()
    assert {kind: one["evidence"]["ids"] for kind, one in found.items() if kind != "no_better"} == {
        "hardly_moves": ids[:2],
        "bouncing": ids[3:],
    }
    assert said.err.count("hardly move") == said.err.count("keeps bouncing") == 1


def test_labels_that_cannot_be_learnt(folder):
    table = TABLE[:140].assign(label=np.arange(140) % 10 == 0)
    said, found = build(folder, table, RUN + "step_size = 0.1")
    assert {kind: one["verdict"] for kind, one in found.items()} == {
        "no_better": "optimum too",
        "small_test": "data",
    }
    assert "“False”" in said.err and "20 examples, each is worth 5.0 points" in said.err


def test_published_settings_on_other_data(folder):
    article = (
        '[experiments.article]\nl2 = 0\npixel_scale = 1\nsampling = "in-order"\nstep_size = 1e-5\n'
        "batch_size = [1, 10]\npublished_accuracy = 0.8587"
    )
    said, found = build(folder, TABLE.assign(label=Y), article)
    assert set(found) == {"borrowed"}
    assert "“article” has settings that were published for other data" in said.err


def test_what_dropping_does_is_said(folder):
    table = pd.concat(
        [TABLE.assign(hue=TABLE.hue.mask((Y == 1) & (TABLE.alcohol > -1)), label=Y)] * 3
    )
    said, found = build(folder, table, RUN + "step_size = 0.1", 'missing = "drop"')
    lost = table.hue.isna().sum()
    assert set(found) == {"imbalance"}
    assert f"“1” lost {lost} of its 840 rows, “0” lost 0 of its 840, " in folder.text()
    assert f"“1”的 840 行中舍去了 {lost} 行" in folder.text("zh/index.html")
    assert "are copies of others, and each copy stays on its original’s side" in folder.text()
    assert 'missing = "fill"' in said.err


def test_filling_and_renaming_are_said(folder):
    table = TABLE.assign(hue=TABLE.hue.mask(Y == 1), cask=["oak", None] * 420, label=[None, *Y[1:]])
    keys = 'missing = "fill"\nheader_rows = 1\nrename_labels = { 2 = "two" }'
    _, found = build(folder, table, RUN + "step_size = 0.1", keys)
    assert not found
    for phrase in ("1 row has no label", "280 missing numbers", "420 missing words", "“2 → two”"):
        assert phrase in folder.text()
    assert "有 280 个数值缺失" in folder.text("zh/index.html")
