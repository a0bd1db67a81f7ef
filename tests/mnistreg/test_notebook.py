import re

import numpy as np
import pandas as pd
import pytest
from folders import ROOT
from matplotlib.figure import Figure
from problems import blobs

import mnistreg
from mnistreg import Settings, load, plot, solve, train

DATA = blobs()
DOCS = (ROOT / "docs/api.md").read_text(encoding="utf-8")


def test_the_docs_list_the_whole_surface():
    assert [name for name in mnistreg.__all__ if f"| `{name}" not in DOCS] == []


def test_the_example_of_the_docs(monkeypatch):
    monkeypatch.setattr("matplotlib.pyplot.gca", Figure().add_subplot)
    data = blobs(70, kind="float64")
    names = {"mnistreg": mnistreg, "X": data.train_x * 1000 + 5000, "y": data.train_y * 10 - 5}
    exec(re.findall(r"```python\n(.*?)```", DOCS, re.DOTALL)[1], names)
    assert np.mean(names["labels"] == names["y"]) > 0.9
    assert [text.get_text()[:3] for text in names["axes"].get_legend().get_texts()] == [
        "sgd",
        "sag",
    ]


@pytest.mark.parametrize("standardise", [False, True])
def test_predict_takes_the_users_columns_and_gives_their_labels(standardise):
    def frame(x, y):
        return pd.DataFrame(x).add_prefix("x").assign(kind=np.array(["ant", "bee", "cow"])[y])

    data = blobs(60, 200, kind="float64", noise=200)
    test = frame(data.test_x, data.test_y)
    given = {"label_column": "kind", "test": test, "standardise": standardise}
    loaded = load(frame(data.train_x, data.train_y), **given)
    optimum, run = solve(loaded), train(loaded, Settings(batch_size=5, step_size=0.1))
    for model, accuracy in ((optimum, optimum.test_accuracy), (run, run.test_accuracy[-1])):
        assert np.mean(model.predict(test.iloc[:, ::-1]) == test["kind"]) == accuracy


def test_a_run_as_a_frame_and_as_a_summary():
    run = train(DATA, Settings(batch_size=1, step_size=0.1, epochs=5))
    frame = run.to_frame()
    assert frame["distance"].tolist() == run.distance.tolist()
    assert frame.dropna()["step"].tolist() == run.objective_steps.tolist()
    assert frame["gap"].dropna().tolist() == run.gap.tolist()
    assert f"{run.test_accuracy[-1]:.2%}" in repr(run)
    blown = repr(train(DATA, Settings(batch_size=1, step_size=1e200)))
    assert blown.endswith(": steps 0, epochs 0, diverged at step 1)")


def test_plot_draws_no_gap_below_its_error():
    run = train(DATA, Settings(batch_size="full", step_size=0.3, l2=1, epochs=200))
    axes = plot({"mine": run}, y="gap", x="step", ax=Figure().add_subplot())
    (line,) = axes.lines
    assert (line.get_label(), axes.get_yscale()) == ("mine", "log")
    assert line.get_xdata().tolist() == run.objective_steps.tolist()
    assert np.isnan(line.get_ydata()[-1])
    assert np.nanmin(line.get_ydata()) >= run.gap_error
    with pytest.raises(ValueError, match="y must be one of test_accuracy"):
        plot(run, y="loss")


def test_the_loop_and_the_gradient_of_the_docs(monkeypatch):
    monkeypatch.setattr("matplotlib.pyplot.gca", Figure().add_subplot)
    monkeypatch.setattr(mnistreg, "load", lambda _: DATA)
    names = {"mnistreg": mnistreg, "my_gradient": mnistreg.model.gradient}
    for example in re.findall(r"```python\n(.*?)```", DOCS, re.DOTALL)[2:4]:
        exec(example, names)
    run = names["run"]
    assert names["verdict"].ok and run.epoch[-1] == 1 and run.distance[-1] < run.distance[0]
