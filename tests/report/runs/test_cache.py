"""The cache of results by itself: what it keeps through a fault, and why it computes again."""

import pytest
from faults import full_disk
from problems import blobs

from mnistreg import Settings
from report.runs import executors, result_cache
from report.runs.experiments import training
from report.runs.result_cache import Cache
from report.runs.runner import Runner

DATA = blobs()
JOBS = {
    size: training("main", Settings(batch_size=size, step_size=0.1, l2=0), None)
    for size in (1, 2, 3)
}


@pytest.fixture
def compute(tmp_path, capsys):
    """As a new build would. It gives each run's distances, and why each was computed."""

    def compute(data=DATA, force=False):
        capsys.readouterr()
        runner = Runner(Cache(tmp_path, data, force), executors.here(data), verbose=True)
        distances = [run.distance.tolist() for run in runner.all("Runs", JOBS).values()]
        lines = capsys.readouterr().out.splitlines()
        return distances, [line[line.index("(") + 1 : -1] for line in lines[:-1]]

    return compute


def test_it_says_why_it_computes(compute, monkeypatch):
    right, reasons = compute()
    assert reasons == ["new settings"] * 3
    assert compute() == (right, [])
    assert compute(force=True) == (right, ["--force"] * 3)
    assert compute(blobs(seed=1))[1] == ["the data changed"] * 3
    monkeypatch.setattr(result_cache, "numerics", lambda: {"numerical code": "edited"})
    assert compute() == (right, ["the numerical code changed"] * 3)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:200] + b"\xff" + b[201:]]
)
def test_a_damaged_file_is_made_again(compute, tmp_path, damage):
    right, _ = compute()
    path = min(tmp_path.iterdir())
    path.write_bytes(damage(path.read_bytes()))
    assert compute() == (right, ["its cache file was damaged"])


@pytest.mark.parametrize("operation", ["write_bytes", "replace"])
@pytest.mark.parametrize("fails_at", [0, 2])
def test_a_write_that_fails_keeps_the_earlier_results(compute, tmp_path, operation, fails_at):
    with full_disk(operation, fails_at), pytest.raises(OSError, match="No space"):
        compute()
    assert len(list(tmp_path.iterdir())) == fails_at
    distances, reasons = compute()
    assert reasons == ["new settings"] * (3 - fails_at)
    assert distances == compute(force=True)[0]
