import gzip
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from datafiles import (
    IDX_NAMES,
    IDX_TYPES,
    assert_holds,
    assert_refused,
    examples,
    idx_bytes,
    idx_header,
    write_idx,
    write_idx_folder,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from tools import missing

from mnistreg.data import DataError, files, load
from mnistreg.data.idx import open_idx

DATA = examples((4, 6))
IMAGES = idx_bytes(DATA[0])
PLAIN = [name.removesuffix(".gz") for name in IDX_NAMES]
FASHION = Path("/usr/share/datasets/fashion-mnist")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture
def folder(tmp_path):
    return write_idx_folder(tmp_path / "set", *DATA)


@pytest.mark.parametrize(
    "rename",
    [
        str,
        str.upper,
        lambda name: name.removesuffix(".gz").replace("-idx", ".idx"),
        lambda name: name.replace("t10k", "test"),
        lambda name: name.replace("-", "_"),
        lambda name: name.replace(".gz", " (1).gz"),
        lambda name: "emnist-letters-" + name,
        lambda name: "raw/" + name,
        lambda name: "MNIST/raw/" + name,
        lambda name: f"{name[:-3]}/{name[:-3]}",
        lambda name: ("train/" if "train" in name else "test/") + name,
    ],
)
def test_names_and_places(tmp_path, rename):
    names = [rename(name) for name in IDX_NAMES]
    data = load(write_idx_folder(tmp_path, *DATA, names))
    assert_holds(data, *DATA)
    assert (data.image_shape, data.class_names, data.notes) == ((4, 6), ("0", "1", "2"), ())
    assert files(tmp_path) == files(tmp_path / names[3]) == sorted(tmp_path / n for n in names)


def test_compression_is_recognised_by_content(folder):
    (folder / IDX_NAMES[0]).write_bytes(IMAGES)
    (folder / IDX_NAMES[1]).rename(folder / PLAIN[1])
    assert_holds(load(folder), *DATA)


def test_copies_side_by_side_must_agree(folder):
    write_idx_folder(folder, *DATA, PLAIN)
    write_idx_folder(folder, *DATA, [f"{name}/{name}".replace("-idx", ".idx") for name in PLAIN])
    (folder / f"._{PLAIN[0]}").write_text("macOS")
    (folder / f"{PLAIN[0]}.md5").write_text("0123")
    assert_holds(load(folder), *DATA)
    assert len(files(folder)) == 12
    write_idx(folder / PLAIN[0], DATA[0] // 2)
    assert_refused(folder, PLAIN[0], "differ", "Remove")


@pytest.mark.parametrize("kind", IDX_TYPES)
def test_every_type_gives_the_same_bytes(tmp_path, kind):
    small = [array % 128 for array in DATA]
    assert_holds(load(write_idx_folder(tmp_path, *(a.astype(kind) for a in small))), *small)


@pytest.mark.parametrize("places", [("emnist-a-", "emnist-b-"), ("MNIST/raw/", "KMNIST/raw/")])
def test_several_data_sets_are_listed_and_one_file_chooses(tmp_path, places):
    write_idx_folder(tmp_path, *DATA, [places[0] + name for name in IDX_NAMES])
    write_idx_folder(tmp_path, *examples(), [places[1] + name for name in IDX_NAMES])
    firsts = [place + IDX_NAMES[0] for place in places]
    assert_refused(tmp_path, "several data sets", *firsts, "source")
    assert_holds(load(tmp_path / firsts[0]), *DATA)


def test_emnist_is_drawn_upright_but_its_numbers_stay(tmp_path, folder):
    emnist = load(write_idx_folder(tmp_path / "e", *DATA, ["emnist-x-" + n for n in IDX_NAMES]))
    plain = load(folder)
    assert emnist.fingerprint == plain.fingerprint
    np.testing.assert_array_equal(emnist.picture(emnist.train_x[0]), DATA[0][0].T)
    np.testing.assert_array_equal(plain.picture(plain.train_x[0]), DATA[0][0])


def test_test_files_held_out_misnamed_or_elsewhere(tmp_path, folder):
    for name in IDX_NAMES[2:]:
        (folder / name).rename(folder / f"{name}.zip")
    assert_refused(folder, "t10k-images-idx3-ubyte.gz.zip", "rename")
    (tmp_path / "other").mkdir()
    for name in IDX_NAMES[2:]:
        (folder / f"{name}.zip").rename(tmp_path / "other" / name)
    assert load(folder).notes == (("held_out", "3"),)
    assert_holds(load(folder, test=tmp_path / "other"), *DATA)


@pytest.mark.parametrize("name", IDX_NAMES)
def test_missing_file(folder, name):
    (folder / name).unlink()
    assert_refused(folder, f"named like {name}")


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        (b"<!DOCTYPE html><html>403", ["web page", "Download"]),
        (gzip.compress(b"\n<html>"), ["web page"]),
        (b"version https://git-lfs.github.com/spec/v1", ["git lfs pull"]),
        (b"", ["empty", "0 bytes"]),
        (IMAGES[:10], ["truncated"]),
        (IMAGES[:100], ["truncated", "520 bytes", "holds 100"]),
        (gzip.compress(IMAGES)[:300], ["truncated"]),
        (gzip.compress(IMAGES)[:-3], ["truncated"]),
        (gzip.compress(IMAGES)[:-8] + bytes(8), ["damaged"]),
        (gzip.compress(gzip.compress(IMAGES)), ["twice"]),
        (IMAGES + b"\0", ["too long", "520 bytes"]),
        (b"\3\x08\0\0" + IMAGES[4:], ["not an IDX file", "big-endian"]),
        (idx_header((2**32 - 1, 28, 28)), ["promises", "2,000,000,000"]),
        (idx_header((0, 4, 6)), ["no examples"]),
        (idx_bytes(DATA[0][:20]), ["20 examples", "21 labels", IDX_NAMES[1]]),
        (idx_bytes(DATA[0][:, :3]), ["3×6 values", "4×6", IDX_NAMES[2]]),
        (idx_bytes(DATA[0].reshape(-1, 6, 4)), ["6×4", "4×6"]),
        (idx_bytes(DATA[1]), ["swapped"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_bad_file(folder, content, phrases):
    (folder / IDX_NAMES[0]).write_bytes(content)
    assert_refused(folder, IDX_NAMES[0], *phrases)


@seeded
@given(
    npst.arrays(st.sampled_from(list(IDX_TYPES)), npst.array_shapes(max_dims=4, min_side=0)),
    st.sampled_from(["array", "array.gz"]),
)
def test_any_array_reads_back(tmp_path_factory, array, name):
    found = open_idx(write_idx(tmp_path_factory.getbasetemp() / name, array)).read()
    np.testing.assert_array_equal(found.astype(found.dtype.newbyteorder("=")), array, strict=True)


@seeded
@given(st.integers(0, 3), st.booleans(), st.integers(0, 40), st.integers(0, 4), st.binary())
def test_damage_gives_data_or_a_refusal(tmp_path_factory, which, packed, at, cut, patch):
    folder = write_idx_folder(tmp_path_factory.getbasetemp() / "damaged", *DATA)
    content = idx_bytes(DATA[which])
    content = gzip.compress(content, mtime=0) if packed else content
    (folder / IDX_NAMES[which]).write_bytes(content[:at] + patch[:cut] + content[at + cut :])
    with suppress(DataError):
        assert load(folder).train_x.shape == (21, 24)


def test_mnist_is_recognised_by_its_content(tmp_path):
    data = load()
    assert data.is_mnist
    assert (data.image_shape, data.class_names) == ((28, 28), tuple("0123456789"))
    for path in files("mnist"):
        shutil.copy(path, tmp_path / f"mine-{path.name}")
    assert load(tmp_path).is_mnist
    write_idx(tmp_path / f"mine-{IDX_NAMES[3]}", data.test_y[::-1])
    assert not load(tmp_path).is_mnist


def test_fashion_mnist():
    if not FASHION.is_dir():
        missing("Debian's dataset-fashion-mnist")
    data = load(FASHION)
    assert (data.train_x.shape, data.test_x.shape) == ((60_000, 784), (10_000, 784))
    assert data.train_y[:5].tolist() == [9, 0, 0, 3, 0]
    assert not data.is_mnist
