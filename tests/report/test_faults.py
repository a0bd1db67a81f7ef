"""Whole builds that meet a fault. The cache's and the output folder's own tests try many more."""

import shutil
import signal

import pytest
from faults import full_disk
from folders import Folder

from report.support.files import Store

GRID = "[experiments.main]\nbatch_size = [1, 2, 3]\nstep_size = 0.01\nepochs = 8\n"


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("right") / "course")
    folder.settings(GRID)
    folder.build()
    return folder


@pytest.fixture
def folder(folder):
    """With an older site, and a file of the user's in it."""
    folder.build()
    folder.write("output/notes.txt", "mine")
    folder.settings(GRID)
    return folder


def assert_next_build_is_right(folder, right, kept=0):
    assert folder.build().counts[1] >= kept
    assert folder.series() == right.series()
    assert set(folder.site()) == {*right.site(), "notes.txt"}
    assert folder.read("notes.txt") == "mine"
    assert not list(folder.output.rglob("staging"))


@pytest.mark.parametrize("finished", [1, 3])
def test_a_build_that_is_killed(folder, fork, right, finished):
    process = fork("--verbose")
    process.wait_for("Computed main", finished)
    process.kill()
    assert_next_build_is_right(folder, right, finished)


def test_a_site_that_is_left_half_renamed(folder, right):
    before = folder.site()
    # The runs' results, the note that they are finished, the manifest, and four files.
    with full_disk("replace", after=3 + 1 + 1 + 4):
        assert folder.run("report").status == 2
    assert folder.site()["index.html"] == before["index.html"]
    assert len(set(folder.site().items()) - set(before.items())) == 4
    assert_next_build_is_right(folder, right, 3)


def test_a_real_limit_on_file_size(folder, fork, right):
    before = folder.site()
    largest_result = max(path.stat().st_size for path in right.cached_results())
    status, _, err = fork(largest_file=largest_result + 100).finish()  # a series is larger
    assert (status, folder.site()) == (2, before)
    assert err.splitlines()[0].endswith("Free some space, then run again. Finished runs are kept.")
    assert_next_build_is_right(folder, right, 3)


def test_every_file_of_the_cache_is_damaged(folder, right, monkeypatch):
    monkeypatch.setattr("report.support.project.Store", Store)  # the folder's own bytecode
    folder.build()
    for path in (folder.path / ".cache").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:-9])
    assert "its cache file was damaged" in folder.build().out
    assert_next_build_is_right(folder, right, 3)


def test_stray_folders_in_the_cache_and_a_lost_manifest(folder, right):
    for store in ("figures", "results", "stamps"):
        (folder.path / ".cache/mnistreg" / store / "stray/inner").mkdir(parents=True)
    folder.write("output/.mnistreg/files.json", "")
    assert_next_build_is_right(folder, right)


def test_with_the_cache_lost_too_it_says_what_to_delete(folder):
    folder.write("output/.mnistreg/files.json", "")
    shutil.rmtree(folder.path / ".cache")
    folder.refused(f"take your own files out of {folder.output} and delete it")


def test_two_builds_at_once(folder, fork, right):
    first, second = fork("--verbose"), fork("--verbose")
    statuses, outs, _ = zip(first.finish(), second.finish(), strict=True)
    assert statuses == (0, 0)
    assert "".join(outs).count("Computed main") == 3
    assert_next_build_is_right(folder, right, 3)


@pytest.mark.parametrize("flags", [[], ["--jobs", "2"]])
def test_ctrl_c_keeps_finished_runs(folder, fork, flags):
    quick = "[experiments.main]\nbatch_size = 7\nstep_size = 0.1\n"
    folder.settings(
        f"{quick}[experiments.long]\nbatch_size = 'full'\nstep_size = 0.1\nepochs = 5e6\n"
    )
    process = fork("--verbose", *flags)
    process.wait_for("Computed main")
    process.signal(signal.SIGINT)
    status, out, err = process.finish()
    assert (status, err) == (130, "Stopped. Finished runs are kept.\n")
    assert out.splitlines()[-1].startswith("Computed main")
    folder.settings(quick)
    assert folder.build().counts == (0, 1)
