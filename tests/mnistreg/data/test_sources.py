"""These tests cover paths, the held-out split and the limits."""

import gzip
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from datafiles import (
    IDX_NAMES,
    assert_refused,
    examples,
    idx_header,
    write_csv,
    write_idx_folder,
    write_npz,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from mnistreg.data import DataError, files, load
from mnistreg.data.labels import MAX_CLASSES
from mnistreg.data.split import stratified_split

DATA = X, Y, _, _ = examples()


def run(code, *arguments):
    result = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_import_is_light():
    assert not {"pandas", "numba"} & {
        *run("import sys, mnistreg.data; print(*sys.modules)").split()
    }


def test_every_form_gives_the_same_fingerprint(tmp_path):
    forms = [
        load(write_idx_folder(tmp_path / "idx", *DATA)),
        load(write_npz(tmp_path / "a.npz", *(array.astype(float) for array in DATA))),
        load(write_csv(tmp_path / "a.csv", X, Y), test=write_csv(tmp_path / "b.csv", *DATA[2:])),
    ]
    assert len({data.fingerprint for data in forms}) == 1


def test_only_the_string_means_the_bundled_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_idx_folder(tmp_path / "mnist", *DATA)
    assert len(load(Path("mnist")).train_y) == len(load("./mnist").train_y) == 21
    assert not any(path.resolve().is_relative_to(tmp_path) for path in files("mnist"))


def test_wrong_paths(tmp_path):
    assert_refused(tmp_path, "no IDX files", "nothing")
    assert_refused(tmp_path / "MNIST", "does not exist", '"mnist"')
    assert_refused("a\0b", "does not exist")
    (tmp_path / "a.xlsx").write_bytes(b"PK")
    assert_refused(tmp_path / "a.xlsx", "a.xlsx", "damaged")
    train = write_csv(tmp_path / "train.csv", X, Y)
    assert_refused(tmp_path, "train.csv", "Set source")
    assert_refused(train, "gone.csv does not exist", "Set test", test=tmp_path / "gone.csv")
    assert_refused(train, "same form", test=write_npz(tmp_path / "a.npz", *DATA))
    assert_refused("mnist", "Remove label_column", label_column=1)
    with pytest.raises(DataError, match="does not exist"):
        files(tmp_path / "gone.csv")


def test_unreadable_file(tmp_path, monkeypatch):
    def deny(*_):
        raise PermissionError(13, "Permission denied")

    path = write_csv(tmp_path / "a.csv", X, Y)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", deny)
        assert_refused(path, "a.csv", "Permission denied")


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, 5), max_size=60), st.integers(0, 70))
def test_split_is_a_sorted_partition_that_keeps_every_class(labels, count):
    labels = np.array(labels, np.int64)
    kept, held = stratified_split(labels, np.arange(len(labels)), count)
    assert sorted([*kept, *held]) == list(range(len(labels)))
    assert (list(kept), list(held)) == (sorted(kept), sorted(held))
    assert set(labels[kept]) == set(labels)
    assert len(held) == min(count, len(labels) - len(set(labels)))


def test_split_is_proportional_and_seeded():
    labels = np.repeat([0, 1, 2], [700, 70, 7])
    held = stratified_split(labels, np.arange(777), 111)[1]
    assert np.bincount(labels[held]).tolist() == [100, 10, 1]
    assert np.array_equal(held, stratified_split(labels, np.arange(777), 111)[1])


def test_class_limit(tmp_path):
    x, y = np.zeros((2002, 2)), np.arange(2002) // 2
    assert load(write_csv(tmp_path / "a.csv", x[2:], y[2:])).n_classes == MAX_CLASSES
    assert_refused(write_csv(tmp_path / "a.csv", x, y), "1,001", "1,000 classes", "label_column")
    assert_refused(write_npz(tmp_path / "a.npz", x, y, x, y), "1,001", "1,000 classes")


def bomb(start, unit, mebibytes):
    """Return a small gzip file that unpacks to `start` and then a great many `unit`s."""
    return gzip.compress(start) + gzip.compress(unit * (2**20 // len(unit))) * mebibytes


def idx_with(folder, train, test=None):
    write_idx_folder(folder, *DATA)
    (folder / IDX_NAMES[0]).write_bytes(train)
    if test:
        (folder / IDX_NAMES[2]).write_bytes(test)
    return folder


def npz_promising(folder, shape):
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    np.savez(folder / "a.npz", y=Y)
    with zipfile.ZipFile(folder / "a.npz", "a") as archive:
        archive.writestr("x.npy", header.getvalue())
    return folder / "a.npz"


def csv_with(folder, content):
    (folder / "a.csv.gz").write_bytes(content)
    return folder / "a.csv.gz"


WIDE = idx_header((21, 9000, 9000)), idx_header((6, 9000, 9000))
LESS_WIDE = idx_header((21, 8000, 8000)), idx_header((6, 8000, 8000))
LIMIT = "limit is 2,000,000,000"
OVERSIZED = {
    "idx": (lambda f: idx_with(f, bomb(idx_header((21, 10**4, 10**4)), b"\0", 2100)), LIMIT),
    "idx, both sets": (lambda f: idx_with(f, *WIDE), LIMIT),
    "idx promise": (lambda f: idx_with(f, *LESS_WIDE), "1,344,000,016 bytes"),
    "idx.gz promise": (
        lambda f: idx_with(f, bomb(LESS_WIDE[0], b"\0", 520), LESS_WIDE[1]),
        "holds 545,259,536",
    ),
    "idx.gz tail": (lambda f: idx_with(f, bomb(idx_header(X.shape), b"\0", 4000)), "too long"),
    "npz": (lambda f: npz_promising(f, (21, 10**9)), LIMIT),
    "npz promise": (lambda f: npz_promising(f, (21, 9 * 10**7)), "promises 1,890,000,128 bytes"),
    "csv.gz": (lambda f: csv_with(f, bomb(b"", b"0," * 511 + b"0\n", 4000)), LIMIT),
    "csv.gz, one line": (lambda f: csv_with(f, bomb(b"", b"0,", 4000)), "row 1 is past the limit"),
    "csv.gz, blank": (lambda f: csv_with(f, bomb(b"", b"\n", 4000)), "blank"),
}
CAPPED = """
import resource, sys
from mnistreg.data import DataError, load
resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(load(path))
    except DataError as error:
        print(repr(str(error).replace(path, "")))
"""


@pytest.fixture(scope="module")
def refusals_in_little_memory(tmp_path_factory):
    paths = [make(tmp_path_factory.mktemp("oversized")) for make, _ in OVERSIZED.values()]
    return dict(zip(OVERSIZED, run(CAPPED, *paths).splitlines(), strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced RLIMIT_AS")
@pytest.mark.parametrize("case", OVERSIZED)
def test_oversized_data_is_refused_in_little_memory(refusals_in_little_memory, case):
    _, phrase = OVERSIZED[case]
    assert phrase in refusals_in_little_memory[case]
