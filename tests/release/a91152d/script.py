"""A program written against what docs/api.md gained in this release, with the values it gave."""

import warnings
from math import isclose
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mnistreg
from mnistreg import DataWarning, RuleError, Settings, load, plot, solve, train

table = Path(__file__).with_name("folder") / "plants.csv"
keys = {"label_column": "species", "drop_columns": ["id", "note"], "standardise": True}
data = load(table, **keys, missing="drop", one_hot_columns="soil", encoding="utf-8")
frame = pd.read_csv(table).dropna()
assert np.array_equal(load(frame, **keys).train_x, data.train_x)
assert data.feature_names[:2] == ("height", "leaf width")
assert (data.standardised, data.raw.standardised, data.doubts) == (True, False, ())
assert np.array_equal(data.raw.standardise().test_x, data.test_x)

x, y = frame[["height", "mass"]].to_numpy(), frame["species"].to_numpy()
arrays = load(x[:200], y[:200], test=(x[200:], y[200:]))
assert (arrays.class_names, len(arrays.test_y)) == (("fern", "moss", "reed"), 28)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    doubted = load(
        frame.assign(mass=frame.mass.where(frame.species != "fern")), **keys, missing="drop"
    )
assert [one.category for one in caught] == [DataWarning] * len(doubted.doubts) == [DataWarning]

optimum = solve(data, l2=0.01)
assert np.sum(optimum.predict(frame) == y) == 190


def sign_descent(theta, gradient, batches):
    for batch, step_size in batches:
        theta = theta - step_size * np.sign(gradient(theta, batch))
        yield theta


shared = {"batch_size": 15, "epochs": 4, "l2": 0.01, "momentum": 0.5, "average_from": 0.25}
runs = {
    name: train(data, Settings(method=method, step_size="auto", **shared), optimum)
    for name, method in [("nesterov", "nesterov"), ("svrg", "svrg"), ("own", sign_descent)]
}
gave = {
    "nesterov": ("nesterov", 0.25, 780, 4.73218108e-3),
    "svrg": ("svrg", 2.0, 1560, 9.97984760e-5),
    "own": ("sign_descent", 0.0625, 780, 1.40358064e-2),
}
for name, run in runs.items():
    method, step_size, examples, gap = gave[name]
    assert (run.method, run.step_size, run.examples[-1]) == (method, step_size, examples)
    assert isclose(run.gap[-1], gap, rel_tol=1e-6)
    assert (run.batch_size, run.epoch[-1], run.objective_steps[-1]) == (15, 4, 52)
    assert isclose(run.seconds[-1], run.train_seconds)
    assert run.objective[-1] == run.train_loss
    assert 0 < run.gap_error < 1e-12
    assert set(run.predict(frame)) == set(y)
    assert {"step", "epoch", "seconds", "distance", "objective", "gap"} <= set(run.to_frame())

axes = plot(runs, y="gap", x="examples", ax=Figure().add_subplot())
assert [line.get_label() for line in axes.lines] == list(runs)

refused = None
try:
    train(data, Settings(method="nowhere.py:rule", batch_size="full", step_size=1))
except ValueError as error:
    refused = error
assert isinstance(refused, RuleError)
checked = mnistreg.__version__
