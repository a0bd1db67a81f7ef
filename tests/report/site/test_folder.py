"""The output folder by itself: whatever stops a write, no file is lost, left over or in part."""

import errno
import subprocess
import sys

import pytest
from faults import full_disk
from folders import ROOT

from report.site.folder import PRIVATE, Site
from report.support.errors import InputError, explain

OLD = {"index.html": b"old page", "style.css": b"style", "data/gone.csv": b"1", "data/a.csv": b"2"}
NEW = {"index.html": b"new page", "style.css": b"style", "data/a.csv": b"33", "new/b.svg": b"44"}
MINE = {"notes.txt": b"mine"}
# Three changed files are staged and then renamed, and the manifest is written before and after.
N_WRITES = 5
DYING = f"""
import itertools, os, sys
from pathlib import Path
from report.site.folder import Site
calls, replace = itertools.count(), Path.replace
Path.replace = lambda *paths: os._exit(9) if next(calls) == int(sys.argv[2]) else replace(*paths)
Site(Path(sys.argv[1]), {{}}).write({NEW!r}.items())
"""


@pytest.fixture
def site(tmp_path):
    """An older one, with a file of the user's in it."""
    site = Site(tmp_path / "output", {})
    site.write(OLD.items())
    (site.folder / "notes.txt").write_bytes(MINE["notes.txt"])
    return site


def contents(site):
    files = (path for path in site.folder.rglob("*") if path.is_file())
    found = {path.relative_to(site.folder).as_posix(): path.read_bytes() for path in files}
    return {name: content for name, content in found.items() if not name.startswith(PRIVATE)}


def assert_files_are_whole(site):
    found = contents(site)
    assert set(found.items()) <= {*OLD.items(), *NEW.items(), *MINE.items()}
    shown = NEW if found["index.html"] == NEW["index.html"] else OLD
    assert set(shown) <= set(found)


def assert_next_write_is_right(site):
    site.write(NEW.items())
    assert contents(site) == NEW | MINE
    assert {path.name for path in (site.folder / PRIVATE).iterdir()} <= {"files.json", "lock"}


@pytest.mark.parametrize("operation", ["write_bytes", "replace"])
@pytest.mark.parametrize("fails_at", range(N_WRITES))
def test_a_write_that_fails(site, operation, fails_at):
    with full_disk(operation, fails_at), pytest.raises(OSError) as failure:
        site.write(NEW.items())
    assert "Free some space" in explain(failure.value)
    assert_files_are_whole(site)
    if operation == "write_bytes" and fails_at < N_WRITES - 1:  # all is staged before any rename
        assert contents(site) == OLD | MINE
    assert_next_write_is_right(site)


@pytest.mark.parametrize("dies_at", [0, 2, N_WRITES - 1])
def test_a_process_that_dies_between_two_renames(site, dies_at):
    line = [sys.executable, "-c", DYING, site.folder, str(dies_at)]
    assert subprocess.run(line, cwd=ROOT, check=False).returncode == 9
    assert_files_are_whole(site)
    assert_next_write_is_right(site)


@pytest.mark.parametrize("damage", ["", "[]", "{"])
def test_a_lost_manifest_is_mended_from_what_the_cache_remembers(site, damage):
    remembered = site.digests()
    (site.folder / PRIVATE / "files.json").write_text(damage)
    with pytest.raises(InputError, match=r"take your own files out of .*output and delete it"):
        site.write(NEW.items())
    assert contents(site) == OLD | MINE
    assert_next_write_is_right(Site(site.folder, remembered))


def test_a_manifest_cannot_reach_outside_the_site(site, tmp_path):
    (tmp_path / "data.npz").touch()
    manifest = site.folder / PRIVATE / "files.json"
    manifest.write_text(manifest.read_text().replace("[", '["../data.npz", 7,'))
    assert site.clean() == len(OLD)
    assert contents(site) == MINE
    assert (tmp_path / "data.npz").exists()


def test_a_file_that_windows_holds_open_is_named():
    error = PermissionError(errno.EACCES, "Access is denied", "staging/3", None, "summary.csv")
    assert explain(error).startswith("summary.csv: Access is denied. Close any program")


@pytest.mark.parametrize("content", [b"picture", b"another picture"])
def test_a_file_renamed_by_case_alone_is_kept(site, content):
    site.write([("static/Plot.png", b"picture")])
    (site.folder / "static/plot.png").symlink_to("Plot.png")  # as on a disk that ignores case
    site.write([("static/plot.png", content)])
    assert contents(site) == {"static/plot.png": content, **MINE}
    assert site.made() == ["static/plot.png"]
