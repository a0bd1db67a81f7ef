import itertools
import os
import shutil
import time

import numpy as np
from folders import BRIEF, MINE, ONE_RUN, ROOT, Folder, command
from problems import blobs

import mnistreg


def grid(sizes, extra=""):
    return f"[experiments.main]\nbatch_size = {sizes}\nstep_size = 0.3\n{extra}\n"


def test_a_new_python_in_an_ascii_terminal_gives_the_same_bytes(folder):
    top = 'languages = ["en", "zh"]\nchapters = ["summary", "sgd"]'
    folder.settings(grid([10, 32], 'name = "批量"'), top=top)
    folder.build()
    first = folder.site()
    for name in ("stamps", "figures"):  # so that every page and figure is really made again
        shutil.rmtree(folder.path / ".cache/mnistreg" / name)
    shutil.rmtree(folder.output)
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out, err = (process := folder.start("report", env=plain)).communicate()
    assert (process.returncode, err) == (0, "")
    assert "0 runs computed, 2 reused\n" in out
    assert out.endswith(f"The report is at {folder.output / 'index.html'}\n")
    assert all(line.isprintable() for line in out.splitlines())
    assert folder.site() == first
    assert "批量, batch 32" in folder.text()


def test_a_build_writes_the_promised_files(site):
    promised = {
        "summary.csv": "experiment name batch_size step_size epochs l2 sampling schedule seed "
        "pixel_scale train_size test_size published_accuracy steps status test_accuracy "
        "train_loss distance distance_to train_seconds tracking_seconds series",
        "optimum.csv": "l2 pixel_scale train_size objective gradient_norm distance_bound "
        "test_accuracy seconds",
        "scaling.csv": "batch_size seed step_size steps examples train_seconds",
        "noise_floor.csv": "batch_size step_size sampling predicted measured",
    }
    for name, columns in promised.items():
        assert set(columns.split()) <= set(site.table(name))
    assert all(
        set(found) == {"id", "verdict", "text", "evidence"} for found in site.findings().values()
    )

    data = mnistreg.load(site.path / "data.npz")
    run = mnistreg.train(data, mnistreg.Settings(batch_size="full", step_size=0.1, epochs=50))
    series = site.table(site.table("summary.csv").series[1])
    for column in ("step", "examples", "test_accuracy", "distance_w", "distance_b"):
        np.testing.assert_allclose(series[column], getattr(run, column), rtol=1e-11)
    for content in site.site().values():
        assert str(site.path).encode() not in content
        assert str(ROOT).encode() not in content
    assert "```math" in site.read("report.md")
    assert "<math" in site.read("index.html")


def test_only_what_changed_is_computed(folder):
    folder.settings(grid([32, 128]))
    assert folder.build().counts == (2, 0)
    assert folder.build().counts == (0, 2)
    folder.settings(grid([128, 32, 64]))
    said = folder.build("--verbose")
    assert said.counts == (1, 2)
    assert "batch 64, step size 0.3 (new settings)" in said.out

    folder.settings(grid([128, 32, 64], 'name = "renamed"'), top=f'{BRIEF}\ntitle = "New title"')
    assert folder.build().counts == (0, 3)
    assert "New title" in folder.text()
    assert folder.table("summary.csv").name[2] == "renamed, batch 64"
    folder.write(MINE, "## My own words")
    assert folder.build().counts == (0, 3)
    assert "My own words" in folder.text()
    assert folder.build("--force").counts == (3, 0)

    data = blobs(300, 400)
    data.train_x[7, 3] ^= 1
    folder.save(data)
    said = folder.build()
    assert said.counts == (3, 0)
    assert "(the data changed)" in said.out


def test_a_damaged_site_is_mended(folder):
    folder.build()
    first = folder.site()
    (folder.output / "style.css").unlink()
    (folder.output / "index.html").write_text("oops")
    assert folder.build().counts == (0, 1)
    assert folder.site() == first


def test_a_removed_runs_files_go_and_the_users_stay(folder):
    folder.settings(grid([32, 128]), top='chapters = ["sgd"]')
    folder.build()
    own = {"CNAME": b"x.example", "notes.txt": b"mine", "figures/mine.png": b"png"}
    for name, content in own.items():
        (folder.output / name).write_bytes(content)
    assert sum("b128" in name for name in folder.site()) == 2  # its table and its series
    folder.settings(grid([32]), top='chapters = ["sgd"]')
    folder.build()
    assert not any("b128" in name for name in folder.site())

    folder.write(".cache/other/program", "theirs")
    assert folder.run("clean").status == 0
    assert folder.site() == own
    assert [path.name for path in (folder.path / ".cache").iterdir()] == ["other"]


def test_clean_leaves_the_folder_as_it_was(folder):
    before = sorted(folder.path.rglob("*"))
    folder.build()
    assert folder.run("clean").status == 0
    assert sorted(folder.path.rglob("*")) == before


def test_a_users_file_is_never_overwritten(folder):
    folder.write("output/index.html", "my home page")
    folder.refused("index.html", "will not overwrite")
    (folder.output / "index.html").rename(folder.output / "style.css")
    folder.refused("style.css", "will not overwrite")


def test_an_output_folder_that_cannot_be_written(folder):
    folder.refused("cannot be written", "--output", flags=["--output", folder.config / "site"])
    assert folder.cached_results() == []


START = {"sizes": [16], "extra": "", "title": "A", "data": 0, "text": "{{ say('closest:main') }}"}
EDITS = [
    {"sizes": [16, "full"]},
    {"title": "B"},
    {"text": "{{ figure('f', runs=runs) }}"},
    {"extra": 'name = "mine"'},
    {"data": 1},
    {"extra": "l2 = 0"},
    {"extra": "seed = 1"},
    {"extra": "test_size = 100"},
    START,
]


def test_after_each_edit_a_cached_build_equals_a_cold_one(folder, tmp_path, monkeypatch):
    def build(one, sizes, extra, title, data, text):
        one.save(blobs(300, 400, seed=data))
        one.settings(grid(sizes, extra), top=f'{BRIEF}\ntitle = "{title}"')
        one.write(MINE, text)
        one.build()
        return one.site()

    monkeypatch.setattr(time, "perf_counter", itertools.count(0.0).__next__)  # times repeat exactly
    state = START
    build(folder, **state)
    for place, edit in enumerate(EDITS):
        state = state | edit
        assert build(folder, **state) == build(Folder(tmp_path / str(place)), **state), edit


def test_paths_are_relative_to_the_settings(folder, monkeypatch, tmp_path):
    (folder.path / "sets").mkdir()
    (folder.path / "data.npz").rename(folder.path / "sets/data.npz")
    folder.settings(ONE_RUN, data=r"source = 'sets\data.npz'")
    monkeypatch.chdir(tmp_path)
    assert command("report", "--config", "course/report.toml").counts == (1, 0)
    assert command("report", "--config", "course").counts == (0, 1)
    monkeypatch.chdir(folder.path)
    assert command("report").counts == (0, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["course"]
