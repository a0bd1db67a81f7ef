"""A linear probe on embeddings: from two files to a report, advice and a model."""

import re
from dataclasses import replace

import numpy as np
import pytest
from folders import ONE_RUN, Folder, command
from sklearn.metrics import balanced_accuracy_score
from stages import Computed

import mnistreg
from mnistreg.optimum import solve

Y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [1200, 140, 60]))
X = np.random.default_rng(1).normal(1.5 * np.eye(3, 5)[Y]) * [1, 1, 50, 1, 1] + 3
NAMES = np.array(["ash", "elm", "oak"])
PAIR = 'source = "x.npy"\nlabels = "y.npy"\ntest = ["xt.npy", "yt.npy"]'


def save(folder):
    arrays = {"x": X[:700], "y": NAMES[Y[:700]], "xt": X[700:], "yt": NAMES[Y[700:]]}
    for name, array in arrays.items():
        np.save(folder / name, array)


@pytest.fixture
def probe(folder):
    save(folder.path)
    return folder


def test_init_copies_the_pairs_and_a_new_label_is_noticed(tmp_path):
    save(tmp_path)
    words = "init", (new := Folder(tmp_path / "new")).path, "--data", tmp_path / "x.npy"
    new.config.unlink()
    assert "--set labels=FILE" in command(*words).err
    test = f"test={tmp_path}/xt.npy,{tmp_path}/yt.npy"
    assert command(*words, "--set", f"labels={tmp_path}/y.npy", "--set", test).status == 0
    keys = re.search(r"\[data]\n(.*?)\n\n", new.config.read_text("utf-8"), re.S)[1]
    assert keys.replace("data/", "").startswith(PAIR)
    new.settings(ONE_RUN, data=keys)
    assert "700 training and 700 test examples, 5 features" in new.build().out
    np.save(new.path / "data/yt.npy", NAMES[Y[:700]])
    assert new.build().counts == (1, 0)


def test_the_page_has_no_path_of_the_labels(probe):
    probe.settings(ONE_RUN, 'chapters = ["appendix"]', PAIR)
    test = f"test=[{probe.path}/xt.npy,{probe.path}/yt.npy]"
    probe.build("--set", f"labels={probe.path}/y.npy", "--set", test, "--set=test[2]=./yt.npy")
    assert "data.labels=y.npy" in probe.text() and "data.test=xt.npy,yt.npy" in probe.text()
    assert str(probe.path) not in probe.text()


def test_the_model_is_a_download_only_if_it_is_asked_for(probe):
    runs = f"{ONE_RUN}l2 = [0.1, 0.001]\n[problem]\nl2 = 0.001\n[studies.equal_work]\nseeds = 1"
    probe.settings(runs, 'chapters = ["appendix"]\nmodel = true', PAIR)
    probe.build("--strict")
    assert probe.read("index.html").count('href="data/model.npz"') == 2
    optimum = mnistreg.solve(mnistreg.load(X[:700], NAMES[Y[:700]], test=(X[700:], NAMES[Y[700:]])))
    with np.load(probe.output / "data/model.npz") as model:
        np.testing.assert_allclose(model["coef"], optimum.coef_, atol=1e-8)
        np.testing.assert_allclose(model["intercept"], optimum.intercept_, atol=1e-8)
        assert (model["classes"].tolist(), model["l2"]) == (NAMES.tolist(), 0.001)
        assert model["feature_names"].tolist() == ["x0", "x1", "x2", "x3", "x4"]
    probe.settings(runs, 'chapters = ["appendix"]', PAIR)
    probe.build()
    assert "data/model.npz" not in probe.site() and "model.npz" not in probe.read("index.html")


def test_there_is_no_model_without_an_optimum(probe):
    probe.settings(f"{ONE_RUN}l2 = 0", 'chapters = ["appendix"]\nmodel = true', PAIR)
    assert "but there is none" in probe.build("--strict").err
    assert "model.npz" not in probe.read("index.html")


def test_uneven_classes_show_both_accuracies(probe):
    probe.settings(f"{ONE_RUN}[studies.equal_work]\nseeds = 1", data=PAIR)
    report = Computed(probe)
    optimum = mnistreg.solve(report.results.data)
    balanced = balanced_accuracy_score(NAMES[Y[700:]], optimum.predict(X[700:]))
    assert report.tables["optimum"].balanced_accuracy[0] == pytest.approx(balanced)
    said = f"At the optimum it is {balanced:.2%}, where the accuracy is {optimum.test_accuracy:.2%}"
    assert said in report.text("summary")
    tracked, tried = (
        report.tables["summary"],
        report.tables["equal_work_best"].set_index("batch_size"),
    )
    assert tracked.balanced_accuracy[0] == report.tables["groups"].balanced_accuracy[0]
    assert tracked.balanced_accuracy[1] == tried.balanced_accuracy[tracked.batch_size[1]]
    assert f"{tracked.balanced_accuracy[1]:.2%}" in report.text("summary")
    assert f"optimum’s accuracy is {balanced:.1%}, and not" in report.text("conclusion")
    assert "Balanced accuracy" in report.text("optimum")


def test_even_classes_show_one_accuracy(folder):
    assert "alanced" not in Computed(folder).text("summary", "sgd", "optimum")


@pytest.mark.parametrize(("seconds", "is_said"), [(1e-6, True), (60, False)])
def test_advise_says_when_solving_is_as_quick(probe, monkeypatch, seconds, is_said):
    def timed(*given, **keys):
        return replace(solve(*given, **keys), seconds=seconds)

    optimum = mnistreg.solve(mnistreg.load(X[:700], Y[:700], test=(X[700:], Y[700:])))
    monkeypatch.setattr("mnistreg.optimum.solve", timed)
    probe.settings("[studies.equal_work]\nseeds = 1", data=PAIR)
    said = probe.run("advise", "--epochs=1").out
    run = re.search(r"Its test accuracy is (\S+%)", said)[1]
    both = f"optimum’s test accuracy is {optimum.test_accuracy:.2%}, where the run has {run}"
    assert "In the balanced accuracy, all count alike. For that run it is" in said
    assert ("--set model=true" in said) == is_said
    assert (both in said, "less than the advised run" in said) == (is_said, is_said)
