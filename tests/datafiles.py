"""These helpers write small data files, and check what is read from them."""

import gzip
import re
import struct
import tomllib

import numpy as np
import pytest

from mnistreg.data import DataError, load

IDX_TYPES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
IDX_NAMES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)


def idx_header(shape, kind="u1"):
    return struct.pack(f">HBB{len(shape)}I", 0, IDX_TYPES[kind], len(shape), *shape)


def idx_bytes(array):
    array = np.asarray(array)
    kind = array.dtype.str[1:]
    if kind == "i8":  # NumPy's default, which IDX lacks
        kind = "u1" if ((array >= 0) & (array <= 255)).all() else "i4"
    return idx_header(array.shape, kind) + array.astype(">" + kind).tobytes()


def write_idx(path, array):
    """Write an IDX file, gzipped if its name ends in .gz."""
    content = idx_bytes(array)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        gzip.compress(content, 1, mtime=0) if path.suffix.lower() == ".gz" else content
    )
    return path


def write_idx_folder(folder, train_x, train_y, test_x, test_y, names=IDX_NAMES):
    for name, array in zip(names, (train_x, train_y, test_x, test_y), strict=True):
        write_idx(folder / name, array)
    return folder


def write_npz(path, train_x, train_y, test_x, test_y):
    np.savez(path, x_train=train_x, y_train=train_y, x_test=test_x, y_test=test_y)
    return path


def csv_rows(x, y):
    """Return rows of cells in Kaggle's form: a header, then each example's label and pixels."""
    flat = np.reshape(x, (len(x), -1)).tolist()
    header = ["label", *(f"pixel{i}" for i in range(len(flat[0])))]
    return [header, *([str(label), *map(str, row)] for label, row in zip(y, flat, strict=True))]


def csv_text(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def write_csv(path, x, y):
    path.write_text(csv_text(csv_rows(x, y)), encoding="utf-8")
    return path


def examples(shape=(8, 8), classes=3, train=21, test=6):
    """Return seeded (train_x, train_y, test_x, test_y) with pixels from 0 to 255."""
    x = np.random.default_rng(0).integers(0, 256, (train + test, *shape), np.uint8)
    x.flat[0] = 255
    y = (np.arange(train + test) % classes).astype(np.uint8)
    return x[:train], y[:train], x[train:], y[train:]


def assert_holds(data, train_x, train_y, test_x, test_y):
    for found, x in ((data.train_x, train_x), (data.test_x, test_x)):
        np.testing.assert_array_equal(found, x.reshape(len(x), -1), strict=True)
        assert found.flags.c_contiguous
    for found, y in ((data.train_y, train_y), (data.test_y, test_y)):
        np.testing.assert_array_equal(found, y.astype(np.int64), strict=True)


def assert_refused(source, *phrases, **settings):
    with pytest.raises(DataError) as caught:
        load(source, **settings)
    for phrase in phrases:
        assert phrase in str(caught.value)


def with_the_suggested_line(source, **settings):
    """Load the source with the first setting that its refusal suggests."""
    with pytest.raises(DataError) as caught:
        load(source, **settings)
    line = re.search(r'\w+ = (\[.*?]|\{.*?}|".*?"|\d+)', str(caught.value))[0]
    return load(source, **settings | tomllib.loads(line))
