import codecs
import re

import numpy as np
import pytest
from problems import assert_follows_twin, blobs

from mnistreg import RuleError, Settings, solve, train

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
        ("batches):", "batches, beta):", "line 2: TypeError"),
        ("# 我的方法", "import absent", "line 1: ModuleNotFoundError"),
        ("# 我的方法", "raise SystemExit", "line 1: SystemExit"),
        ("1):", "1)", "line 3: expected ':'"),
        ("def mine", "def yours", "has no `def mine(theta, gradient, batches)`. It has yours."),
    ],
)
def test_a_mistake_is_told_with_its_file_and_line(saved, right, wrong, message):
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
    monkeypatch.setattr("mnistreg.tracking.follower.MEMORY", 0)
    noisy = RULE.replace("step_size *", "np.random.default_rng().random() *")
    with pytest.raises(RuleError, match="ended elsewhere"):
        train(DATA, saved(noisy, l2=0))
    seeded = noisy.replace("rng()", "rng(seed)").replace("batches):", "batches, seed):")
    assert train(DATA, saved(seeded, l2=0)).distance[-1] == 0
