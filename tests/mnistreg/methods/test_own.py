import codecs
import pickle
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from problems import assert_follows_twin, blobs, scaled

from mnistreg import RuleError, Settings, advise, model, solve, train

DATA = blobs()
RULE = """# 我的方法
def mine(theta, gradient, batches):
    for t, (batch, step_size) in enumerate(batches, 1):
        theta -= step_size * gradient(theta, batch)
        yield theta
"""


@pytest.fixture
def saved(tmp_path):
    def settings(text, **given):
        (tmp_path / "rules.py").write_bytes(text if isinstance(text, bytes) else text.encode())
        method = f"{tmp_path}/rules.py:mine"
        return Settings(**{"method": method, "batch_size": 7, "step_size": 0.2} | given)

    return settings


@pytest.mark.parametrize("l2", [0, 0.01])
@pytest.mark.parametrize("batch_size", [1, 7, "full"])
def test_a_rule_that_updates_in_place_is_tracked_at_every_step(saved, batch_size, l2):
    settings = saved(RULE, batch_size=batch_size, l2=l2, epochs=3, schedule="linear")
    optimum = solve(DATA, l2) if l2 else None
    run = train(DATA, settings, optimum)
    assert_follows_twin(run, DATA, settings, optimum)
    assert run.examples[-1] == 180


def test_a_file_as_windows_saves_it(saved):
    notepad = train(DATA, saved(codecs.BOM_UTF8 + RULE.replace("\n", "\r\n").encode()))
    assert notepad.train_loss == train(DATA, saved(RULE)).train_loss
    for encoding in ("utf-16", "gbk"):
        with pytest.raises(RuleError, match=r"rules\.py.*UTF-8"):
            train(DATA, saved(RULE.encode(encoding)))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("step_size *", "1 / (t - 3) *", "line 4: ZeroDivisionError"),
        ("(theta, batch)", "(theta.T, batch)", "line 4: ValueError: theta must have the shape"),
        ("(theta, batch)", "(theta, batch + 60)", "line 4: ValueError: a batch must be"),
        ("yield theta", "yield theta.T", "line 5: the rule must yield the shape (3, 17)"),
        ("yield theta", "yield", "line 5: the rule must yield an array of real numbers"),
        ("yield theta", "return theta", "line 2: the rule must `yield theta`"),
        ("    yield theta", "yield theta", "line 2: the rule ended after 1 yields"),
        ("    for", "    yield theta\n    for", "line 6: the rule yields too often"),
        ("batches):", "batches, beta):", "line 2: the rule needs beta. Give it a default"),
        ("yield theta", "yield theta, None", "line 5: after theta, yield only a step size"),
        ("# 我的方法", "import absent", "line 1: ModuleNotFoundError"),
        ("# 我的方法", "raise SystemExit", "line 1: SystemExit"),
        ("1):", "1)", "line 3: expected ':'"),
        ("def mine", "def yours", "has no `def mine(theta, gradient, batches)`. It has yours."),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(saved, right, wrong, message):
    with pytest.raises(RuleError, match=r"rules\.py,? " + re.escape(message)):
        train(DATA, saved(RULE.replace(right, wrong)))


@pytest.mark.parametrize("l2", [0, 0.01])
def test_nan_is_a_diverged_run(saved, l2):
    run = train(DATA, saved(RULE.replace("yield theta", "yield theta / (t < 4)"), l2=l2))
    assert (run.diverged_at, len(run.objective)) == (4, 4)
    assert np.isfinite(run.weights).all()


def test_a_function_is_blamed_too():
    def mine(theta, gradient, batches):
        yield theta[0]

    with pytest.raises(RuleError, match=r"test_own\.py, line \d+: the rule must yield the shape"):
        train(DATA, Settings(method=mine, batch_size=7, step_size=0.1))


def test_a_rule_that_is_run_twice_must_repeat_itself(saved, monkeypatch):
    monkeypatch.setattr("mnistreg.tracking.series.MEMORY", 0)
    noisy = RULE.replace("step_size *", "np.random.default_rng().random() *")
    with pytest.raises(RuleError, match="ended elsewhere"):
        train(DATA, saved(noisy, l2=0))
    seeded = noisy.replace("rng()", "rng(seed)").replace("batches):", "batches, seed):")
    assert train(DATA, saved(seeded, l2=0)).distance[-1] == 0


@pytest.mark.usefixtures("either_path")
def test_the_value_is_the_batchs_loss_with_the_penalty_and_is_counted(rng):
    settings = Settings(batch_size="full", step_size=1, l2=0.1)
    (x, y, *_), point = scaled(DATA, settings), 30 * rng.normal(size=(3, 17))

    def checks(theta, gradient, batches):
        for batch in (None, [4], [9, 2, 9], np.arange(60)[::-1]):
            rows = slice(None) if batch is None else batch
            wanted = model.loss(point[:, :-1], point[:, -1], x[rows], y[rows], 0.1)
            assert gradient.value(point, batch) == pytest.approx(wanted, rel=1e-13)
        yield theta

    assert train(DATA, replace(settings, method=checks)).examples.tolist() == [0, 124]


SHOWS = """def mine(theta, gradient, batches, momentum=0.25, *, seed=7, l2=9, beta=0.5):
    for _ in batches:
        yield theta, momentum + seed + l2 + beta
"""


@pytest.mark.parametrize(
    ("given", "total"),
    [
        ({}, 16.75),
        ({"momentum": 0.5}, 17),
        ({"momentum": 0.9}, 17.4),  # the setting's own default, written out
        ({"seed": 0, "l2": 1}, 1.75),
        ({"options": {"beta": 1.5}}, 17.75),
        ({"momentum": 0.5, "options": {"momentum": 2}}, 18.5),
    ],
)
@pytest.mark.parametrize("as_function", [False, True])
def test_what_was_written_reaches_a_parameter_with_a_default(saved, given, total, as_function):
    settings = pickle.loads(pickle.dumps(saved(SHOWS, **given)))
    if as_function:
        exec(SHOWS, names := {})
        settings = replace(settings, method=names["mine"])
    assert train(DATA, settings).step_sizes[1] == pytest.approx(total)


def test_options_that_nothing_takes_are_refused(saved):
    with pytest.raises(RuleError, match=r"line 1: options has bta.* momentum, seed, l2, beta"):
        train(DATA, saved(SHOWS, options={"bta": 1}))
    with pytest.raises(ValueError, match='"adam" takes none'):
        Settings(method="adam", batch_size=1, step_size=1, options={"beta": 1})


def test_a_rule_cannot_change_its_options_for_the_next_run():
    def pops(theta, gradient, batches, **options):
        yield theta, options["sizes"].pop()

    settings = Settings(method=pops, batch_size="full", step_size=1, options={"sizes": [3, 2]})
    assert [train(DATA, settings).step_sizes[1] for _ in range(2)] == [2, 2]


def test_neither_advise_nor_a_setting_overrides_what_was_given_to_the_rule():
    seen = set()

    def heavy(theta, gradient, batches, momentum=0.3):
        seen.add(momentum)
        for batch, step_size in batches:
            theta = theta - step_size * gradient(theta, batch)
            yield theta

    advise(DATA, 1, method=heavy)
    bound = partial(heavy, momentum=0.1)
    train(DATA, Settings(method=bound, momentum=0.5, batch_size=9, step_size=0.1))
    assert seen == {0.3, 0.1}
    advise(DATA, 1, method=heavy, momentum=0.9)
    assert seen == {0.3, 0.1, 0.9}


def test_a_rule_with_its_own_gradient_is_sgd_and_does_its_work():
    def mine(theta, gradient, batches):
        X, y = gradient.inputs()[:, :-1], gradient.labels()
        for batch, step_size in batches:
            assert np.array_equal(gradient.labels(batch), y[batch])
            parts = model.gradient(theta[:, :-1], theta[:, -1], X[batch], y[batch], gradient.l2)
            theta = theta - step_size * np.column_stack(parts)
            yield theta

    settings = Settings(batch_size=7, step_size=0.2, epochs=2, train_size=45)
    theirs, ours = train(DATA, replace(settings, method=mine)), train(DATA, settings)
    np.testing.assert_allclose(theirs.distance, ours.distance)
    assert theirs.examples.tolist() == ours.examples.tolist()
