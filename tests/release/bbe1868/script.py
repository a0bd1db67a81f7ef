"""A program written against docs/api.md of the first release, with the values that it gave."""

from dataclasses import replace
from math import isclose
from pathlib import Path

import mnistreg
from mnistreg import DataError, Dataset, Optimum, Run, Settings, load, solve, train

read = load(
    Path(__file__).with_name("data.npz"),
    test=None,
    label_column=None,
    image_shape=[2, 8],
    class_names=["a", "b", "c", "d"],
)
data = Dataset(read.train_x, read.train_y, read.test_x, read.test_y, read.class_names, (2, 8))
assert (data.n_features, data.n_classes, data.image_shape) == (16, 4, read.image_shape)

optimum = solve(data, 0.01, pixel_scale=200, train_size=250)
assert isinstance(optimum, Optimum)
assert (optimum.l2, optimum.pixel_scale, optimum.train_size) == (0.01, 200, 250)
assert (optimum.weights.shape, optimum.bias.shape) == ((4, 16), (4,))
assert optimum.certified
assert optimum.distance_bound == optimum.gradient_norm / 0.01
assert optimum.passes > 0
assert optimum.seconds > 0
assert isclose(optimum.objective, 0.5696147894032)
assert optimum.test_accuracy == 0.82

settings = Settings(
    batch_size=7,
    step_size=0.5,
    epochs=2,
    l2=0.01,
    sampling="replacement",
    schedule="inverse-sqrt",
    seed=3,
    last_batch="keep",
    pixel_scale=200,
    train_size=250,
    test_size=100,
)
done = []
run = train(data, settings, optimum, progress=done.append)
assert isinstance(run, Run)
assert done[-1] == 1
assert (run.step[-1], run.examples[-1], run.test_accuracy[-1]) == (72, 500, 0.8)
assert (run.status, run.diverged_at, run.distance_to) == ("ok", None, "optimum")
assert (run.weights.shape, run.bias.shape) == ((4, 16), (4,))
assert run.train_seconds > 0
assert isinstance(run.tracking_seconds, float)
found = run.distance[-1], run.distance_w[-1], run.distance_b[-1], run.train_loss
for value, gave in zip(found, (3.584662464, 3.547091213, 0.517637819, 0.839268748), strict=True):
    assert isclose(value, gave, rel_tol=1e-7)
assert train(data, replace(settings, batch_size="full", l2=0)).distance_to == "last-iterate"

refused = []
for call in (lambda: load("nowhere.csv"), lambda: Settings(batch_size=0, step_size=1)):
    try:
        call()
    except ValueError as error:
        refused.append(isinstance(error, DataError))
assert refused == [True, False]
checked = mnistreg.__version__
