import re
import weakref
from types import SimpleNamespace

from folders import ONE_RUN
from problems import blobs

from mnistreg import Run
from report.runs import forecast, result_cache
from report.support import terminal


def test_the_size_is_announced_first_and_is_roughly_right(folder):
    folder.save(blobs(300, 20))
    folder.settings("[experiments.main]\nbatch_size = 1\nstep_size = [0.01, 0.02]\nepochs = 100\n")
    before_work = folder.build().out.partition("Computed")[0]
    announced = re.search(
        r"2 runs, 60,000 steps in all; the site will take about (\d+) MB", before_work
    )
    assert 0.75 < int(announced[1]) * 1e6 / sum(map(len, folder.site().values())) < 1.25


def test_too_many_steps_together_are_refused_at_once(folder):
    grid = f"batch_size = 1\nstep_size = 0.1\nepochs = 16_000\nseed = {list(range(3000))}"
    folder.settings(f"[experiments.main]\n{grid}\n")
    folder.refused("3,000 runs have 14,400,000,000 steps", "500,000,000", "1.0 TB")
    assert folder.cached_results() == []


def test_a_disk_too_small_is_reported(folder, monkeypatch):
    monkeypatch.setattr(forecast.shutil, "disk_usage", lambda _: SimpleNamespace(free=2e6))
    assert "only 2 MB is free" in folder.build().err


def test_the_time_left_is_the_whole_builds_at_the_pace_so_far(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    for module in (terminal, forecast):
        monkeypatch.setattr(module, "time", clock)
    parts = [("Runs", 1, 300), ("Runs", 2, 100), ("Cached", 3, 500), ("Later", 4, 595)]
    ahead = forecast.Forecast(forecast.Part(*part) for part in parts)
    assert ahead.seconds == 1500  # with the pages
    ahead.skip("Cached")
    with ahead.stage("Runs", 40, "2 computed") as show:
        for clock.now, done in ((1, 1), (210, 10), (220, 11), (810, 40)):  # half as fast
            show(done, "main")
    with ahead.stage("Unforeseen", 2, "done") as show:
        clock.now += 60
        show(1)
    assert capsys.readouterr().out.splitlines() == [
        "Runs 25%, about 30 min left in all (main)",
        "Runs 100%, about 20 min left in all (main)",
        "Runs: 2 computed, 14 min",
        "Unforeseen 50%, about 21 min left in all",
        "Unforeseen: done, 60 s",
    ]


def test_the_time_that_is_announced_first_leaves_out_what_is_finished(folder, monkeypatch):
    monkeypatch.setattr("report.runs.forecast._STEP", 1.0)  # so that a tracked step is a second
    runs = "[experiments.main]\nbatch_size = 1\nstep_size = {}\n"
    for step_sizes, announced in (([0.01, 0.02], "10 min"), ([0.01, 0.02, 0.03], "5 min")):
        folder.settings(runs.format(step_sizes))
        assert f"this build takes about {announced}" in folder.build().out.partition("Computed")[0]
    assert "this build takes about 15 min" in folder.build("--force").out


def test_a_whole_report_never_holds_many_runs_series(folder, monkeypatch):
    """A chapter or finding that gathers the series of all runs, or of all seeds, fails this."""
    alive, counts, real = weakref.WeakValueDictionary(), [], Run.__init__

    def counted(run, **fields):
        real(run, **fields)
        alive[len(counts)] = run.test_accuracy
        counts.append(len(alive))

    monkeypatch.setattr(Run, "__init__", counted)
    monkeypatch.setattr(result_cache, "_HELD_BYTES", 0)
    grid = ONE_RUN.replace("32", "[8, 'full']") + f"seed = {list(range(6))}\n"
    folder.settings(grid, top='chapters = ["summary", "sgd"]')
    assert folder.build().counts == (12, 0)
    assert max(counts) <= 4
