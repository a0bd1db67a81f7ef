"""These values on real MNIST come from the publications and a separate float64 implementation."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from problems import solved, twin

from mnistreg import Settings, train
from mnistreg.methods.descent import Descent
from mnistreg.objective import Objective
from mnistreg.optimum import witness
from mnistreg.studies import design, floor, scaling
from mnistreg.studies.untracked import final_accuracies
from mnistreg.tracking.scoring import scorer_for

ARTICLE = {"pixel_scale": 1, "l2": 0, "sampling": "in-order", "step_size": 1e-5}

pytestmark = pytest.mark.usefixtures("few_checkpoints")


def accuracies(data, settings, steps):
    """Return the accuracy at these steps alone, which is much quicker than tracking them all."""
    descent, scorer = Descent(Objective(data, settings), settings), scorer_for(data, settings)
    return [scorer.is_right(descent.finish(step)[None]).mean() for step in steps]


def twin_accuracies(data, settings, every=1):
    """Return the test accuracy of `model.descend`'s iterates, scored in one matrix product."""
    weights, biases = zip(*islice(twin(data, settings), 0, None, every), strict=True)
    scores = data.test_x / settings.scale(data) @ np.concatenate(weights).T + np.concatenate(biases)
    predicted = scores.reshape(len(scores), len(weights), -1).argmax(axis=2)
    return np.mean(data.test_y == predicted.T, axis=1).tolist()


def test_the_articles_chaotic_run(mnist):
    first = Settings(batch_size=1, train_size=50, **ARTICLE)
    assert train(mnist, first).test_accuracy.tolist() == twin_accuracies(mnist, first)
    spread = final_accuracies(mnist, Settings(batch_size=1, **ARTICLE), 20, 1e-15)
    assert np.ptp(spread) > 0.01
    assert 0.845 < np.median(spread) < 0.878


def test_the_tutorial(mnist):
    settings = Settings(
        batch_size=600, step_size=0.13, epochs=73, l2=0, sampling="in-order",
        pixel_scale=256, train_size=49800, test_size=9600,
    )  # fmt: skip
    last_epochs = accuracies(mnist, settings, [72 * 83, 73 * 83])
    assert [round(9600 * (1 - accuracy)) for accuracy in last_epochs] == [721, 719]


def test_shuffled_steps_with_a_penalty_are_counted_exactly(mnist, mnist_optimum):
    settings = Settings(batch_size=10, step_size=0.03)
    run = train(mnist, settings, mnist_optimum)
    assert run.test_accuracy[::97].tolist() == twin_accuracies(mnist, settings, every=97)


@pytest.mark.parametrize(
    ("l2", "objective", "norm_w", "norm_b", "right"),
    [
        (1e-3, 0.338336645381209, 10.1493063288, 2.1097008531, 9224),
        (1e-4, 0.259922540411602, 20.0360727294, 3.4649844176, 9261),
    ],
)
def test_the_optimum(mnist, mnist_optimum, l2, objective, norm_w, norm_b, right):
    found = mnist_optimum if l2 == mnist_optimum.l2 else solved(mnist, l2)
    assert found.distance_bound < 1e-8
    assert found.objective == pytest.approx(objective, abs=1e-14)
    assert np.linalg.norm(found.weights) == pytest.approx(norm_w, abs=1e-8)
    assert np.linalg.norm(found.bias) == pytest.approx(norm_b, abs=1e-8)
    assert found.test_accuracy == right / 10_000


@pytest.mark.parametrize(
    ("keys", "steps", "distance", "right", "test_loss"),
    [
        ({}, 1800, 1.97336608, 9131, 0.30735160),
        ({"schedule": "cosine"}, 1800, 3.15909471, 9171, 0.30231046),
        ({"schedule": "cosine", "warmup": 0.125}, 1800, 3.39088201, 9164, 0.30528398),
        ({"final_batch_size": 1600}, 788, 3.41868238, 9171, 0.30579719),
        ({"batch_size": 131}, 1377, 2.44966543, 9163, 0.30829493),
        ({"batch_size": 131, "last_batch": "scale"}, 1377, 2.40929995, 9131, 0.30744321),
        ({"batch_size": 131, "last_batch": "drop"}, 1374, 2.40933602, 9130, 0.30798747),
        ({"method": "rmsprop", "step_size": 0.001}, 1800, 3.24693108, 9170, 0.30136785),
        ({"method": "line-search", "step_size": 4}, 1800, 2.18319233, 8907, 0.35134290),
        (
            {"method": "line-search", "batch_size": "full", "step_size": 16, "epochs": 10},
            *(10, 7.36209551, 8788, 0.47005277),
        ),
    ],
)
def test_methods_and_schedules(mnist, mnist_optimum, keys, steps, distance, right, test_loss):
    usual = {"batch_size": 100, "step_size": 0.3, "epochs": 3, "sampling": "in-order"}
    settings = Settings(**usual | {"last_batch": "keep"} | keys)
    run = train(mnist, settings, mnist_optimum)
    assert (run.step[-1], run.epoch[-1]) == (steps, settings.epochs)
    assert run.test_accuracy[-1] == right / 10_000
    assert [run.distance[-1], run.test_loss[-1]] == pytest.approx([distance, test_loss], abs=1e-8)
    in_an_epoch = 59_998 if settings.last_batch == "drop" else 60_000
    passes = 2 if settings.method == "line-search" else 1
    assert run.examples[-1] == settings.epochs * passes * in_an_epoch


def test_the_optimums_test_loss(mnist_optimum):
    assert mnist_optimum.test_loss == pytest.approx(0.28285479, abs=1e-8)


def test_lbfgs(mnist, mnist_optimum):
    settings = Settings(method="lbfgs", batch_size="full", step_size=1, epochs=250)
    distance = train(mnist, settings, mnist_optimum).distance
    assert distance[[5, 10]] == pytest.approx([7.66604702, 6.46574943], abs=1e-8)
    # Later steps depend on rounding.
    assert 0.06 / 2 < distance[100] < 0.06 * 2
    assert 2e-5 / 4 < distance[250] < 2e-5 * 4


def test_the_witness(mnist):
    found = witness(mnist, 60_000)
    assert (found.sum(), found.any(axis=0).sum()) == (1393, 292)


def test_full_batch_steps_to_the_target(mnist):
    data = design.validation_split(mnist, 60_000, 10_000)
    found = scaling.fewest_steps(data, Settings(batch_size="full", step_size=1), 0.91, 500)
    last = accuracies(data, Settings(batch_size="full", step_size=1, epochs=86), [84, 85, 86])
    assert last == [0.9097, 0.9101, 0.9105]  # what `model.descend` gives, in plain NumPy
    assert (found.step_size, found.steps) == (1, 85)


@pytest.fixture(scope="module")
def curvature(mnist, mnist_optimum):
    return floor.curvature(mnist, mnist_optimum)


@pytest.mark.parametrize(
    ("batch_size", "step_size", "predicted", "drawn", "shuffled"),
    [
        (1, 0.003, 1.12, 1.13, 0.56),
        (10, 0.03, 1.12, 1.15, 0.57),
        (100, 0.3, 1.12, 1.15, 0.57),
        (10, 0.1, 2.04, 2.22, 1.56),
        (100, 0.1, 0.64, 0.64, 0.22),
        (1000, 0.5, 0.46, 0.47, 0.12),  # over all steps; 0.11 if measured only twice an epoch
    ],
)
def test_the_noise_floor(
    mnist, mnist_optimum, curvature, batch_size, step_size, predicted, drawn, shuffled
):
    assert curvature.noise_trace == pytest.approx(830, rel=0.04)
    pair = Settings(batch_size=batch_size, step_size=step_size)
    ours = design.predicted_floor(curvature, pair, 60_000)
    assert ours == pytest.approx(predicted, rel=0.03)
    for sampling, expected in (("replacement", drawn), ("reshuffle", shuffled)):
        measured = floor.settle(mnist, mnist_optimum, replace(pair, sampling=sampling)).measured
        assert measured == pytest.approx(expected, rel=0.06)
        assert sampling == "reshuffle" or measured == pytest.approx(ours, rel=0.15)
