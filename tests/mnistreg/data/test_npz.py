"""These tests cover the .npz reader and what all formats share: pixels, shapes and labels."""

import string
from contextlib import suppress

import numpy as np
import pytest
from datafiles import assert_holds, assert_refused, examples, write_npz
from hypothesis import given, settings
from hypothesis import strategies as st

from mnistreg.data import DataError, files, load

DATA = X, Y, TEST_X, TEST_Y = examples()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "set.npz"


@pytest.mark.parametrize(
    "keys",
    [
        "x_train y_train x_test y_test",
        "X_train Y_train X_test Y_test",
        "trainX trainY testX testY",
        "train_images train_labels test_images test_labels",
    ],
)
def test_array_names(path, keys):
    np.savez_compressed(path, **dict(zip(keys.split(), DATA, strict=True)))
    assert_holds(load(path), *DATA)


def test_medmnist(path):
    x, y, test_x, test_y = data = examples((5, 4, 3))
    arrays = {"train_images": x, "val_images": x, "test_images": test_x}
    np.savez(path, **arrays, train_labels=y[:, None], val_labels=y, test_labels=test_y[:, None])
    assert_holds(load(path), *data)
    assert load(path).image_shape == (5, 4, 3)


def test_one_pair_of_arrays(path, tmp_path):
    np.savez(path, images=X, labels=Y)
    assert load(path).notes == (("held_out", "3"),)
    test = tmp_path / "test.npz"
    np.savez(test, x=TEST_X, y=TEST_Y)
    assert_holds(load(path, test=test), *DATA)
    assert files(path, test) == [path, test]


@pytest.mark.parametrize(
    ("arrays", "phrases"),
    [
        ({"arr_0": X, "arr_1": Y}, ["arr_0, arr_1", "x_train="]),
        ({"x": X, "images": X, "y": Y}, ["several arrays"]),
        ({"x_train": X, "y_train": Y, "x_test": X}, ["test labels"]),
        ({"x_train": X, "y_train": Y, "test_pics": X}, ["test features", "test_pics"]),
        ({"x": X, "y": Y.astype(object)}, ["(y)", "pickled", "astype"]),
        ({"x": X * 1j, "y": Y}, ["complex"]),
        ({"x": X.astype(str), "y": Y}, ["text"]),
        ({"x": X, "y": 3}, ["no examples"]),
        ({"x": X, "y": Y * 0}, ["only one class"]),
        ({"x": X[:3], "y": Y[:3]}, ["one example of each class"]),
        ({"x": X, "y": np.stack([Y, Y], 1)}, ["several labels for one example"]),
        ({"x": X, "y": np.where(Y == 2, np.nan, Y)}, ["row 3", "no label"]),
        ({"x": np.where(Y == 2, np.nan, X.T).T, "y": Y}, ["row 3", "NaN"]),
        ({"x": np.where(Y == 1, -np.inf, X.T).T, "y": Y}, ["row 2", "infinity"]),
        ({"x_train": X, "y_train": Y, "x_test": X, "y_test": Y + 1}, ["row 3", "'3'", "lacks"]),
        ({"x_train": X / 255, "y_train": Y, "x_test": X, "y_test": Y}, ["same scale"]),
    ],
)
def test_refusals(path, arrays, phrases):
    np.savez(path, **arrays)
    assert_refused(path, "set.npz", *phrases)


def test_not_an_archive(path):
    whole = write_npz(path, *DATA).read_bytes()
    for content, phrase in [
        (whole[:900], "truncated"),
        (b"", "empty"),
        (b"<html>", "web page"),
        (b"\x80\x04K\x01.", "not an .npz"),
    ]:
        path.write_bytes(content)
        assert_refused(path, "set.npz", phrase)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.integers(0, 2700), st.binary(min_size=1, max_size=4))
def test_damage_gives_the_data_or_a_refusal(tmp_path_factory, at, patch):
    path = write_npz(tmp_path_factory.getbasetemp() / "damaged.npz", *DATA)
    content = path.read_bytes()
    path.write_bytes(content[:at] + patch + content[at + len(patch) :])
    with suppress(DataError):
        assert_holds(load(path), *DATA)


@pytest.mark.parametrize(
    ("convert", "dtype"),
    [
        (lambda x: x.astype(">f8"), np.uint8),
        (lambda x: np.asfortranarray(x, np.int64), np.uint8),
        (lambda x: x > 127, np.uint8),
        (lambda x: x.astype(">i2") - 128, np.float32),
        (lambda x: (x / 255).astype(np.float16), np.float32),
        (lambda x: (x / 255).astype(">f4"), np.float32),
        (lambda x: x / 255, np.float64),
        (lambda x: x * 1e200, np.float64),
        (lambda x: x.astype(np.int64) + 2**30, np.float64),
    ],
)
def test_pixels_keep_their_values_in_the_narrowest_type(path, convert, dtype):
    x, test_x = convert(X), convert(TEST_X)
    data = load(write_npz(path, x, Y, test_x, TEST_Y))
    assert_holds(data, x.astype(dtype), Y, test_x.astype(dtype), TEST_Y)


def test_both_sets_share_one_type(path):
    data = load(write_npz(path, X, Y, TEST_X + 0.1, TEST_Y))
    assert data.train_x.dtype == data.test_x.dtype == np.float64


def test_fractions_scale_to_the_same_inputs(path):
    data = load(write_npz(path, X / 255, Y, TEST_X / 255, TEST_Y))
    np.testing.assert_array_equal(data.train_x / data.largest_value, X.reshape(21, -1) / 255)


@pytest.mark.parametrize(
    ("stored", "setting", "shape"),
    [
        ((3, 5), None, (3, 5)),
        ((6, 5, 1), None, (6, 5)),
        ((1, 6, 5), None, (6, 5)),
        ((6, 5, 4), None, (6, 5, 4)),
        ((5, 5, 5), None, None),
        ((4,), None, None),
        ((9,), None, None),
        ((65,), None, None),
        ((64,), None, (8, 8)),
        ((64,), [], None),
        ((8, 8), [], None),
        ((64,), [4, 16], (4, 16)),
        ((12,), [2, 2, 3], (2, 2, 3)),
    ],
)
def test_image_shape(path, stored, setting, shape):
    data = load(write_npz(path, *examples(stored)), image_shape=setting)
    assert_holds(data, *examples(stored))
    assert data.image_shape == shape
    assert data.notes == ((("guessed_shape", "8×8"),) if (stored, shape) == ((64,), (8, 8)) else ())


def test_square_embeddings_are_no_images(path):
    np.savez(path, x=np.random.default_rng(0).normal(size=(21, 256)), y=Y)
    assert load(path).image_shape is None


@pytest.mark.parametrize(
    ("stored", "setting"), [((3, 5, 6), None), ((3, 5, 6), [5, 6, 3]), ((90,), [3, 5, 6])]
)
def test_channels_are_moved_last(path, stored, setting):
    x, y, test_x, test_y = data = examples((5, 6, 3))
    x, test_x = (np.moveaxis(a, 3, 1).reshape(-1, *stored) for a in (x, test_x))
    found = load(write_npz(path, x, y, test_x, test_y), image_shape=setting)
    assert_holds(found, *data)
    assert found.image_shape == (5, 6, 3)


@pytest.mark.parametrize("setting", [[7, 7], [64], [-8, -8], [8, 4, 2]])
def test_wrong_image_shape(path, setting):
    assert_refused(
        write_npz(path, *DATA), "set.npz", f"image_shape = {setting}", image_shape=setting
    )


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([1, 2, 10], "1 2 10"),
        ([0, 1, 3], "0 1 3"),
        ([-1.0, 3.0, 1e16], "-1 3 10000000000000000"),
        (np.float32([0.1, 0.5, 2]), "0.1 0.5 2.0"),
        (["2", "03", "10"], "2 03 10"),
        (["ant", "Bee", "批量"], "ant Bee 批量"),
        ([b"a", b"b", b"c"], "a b c"),
    ],
)
def test_labels(path, labels, names):
    labels = np.array(labels)
    data = load(write_npz(path, X, labels[Y], TEST_X, labels[TEST_Y]))
    assert_holds(data, *DATA)
    assert data.class_names == tuple(names.split())


def test_one_hot_labels(path):
    assert_holds(load(write_npz(path, X, np.eye(3)[Y], TEST_X, np.eye(3)[TEST_Y])), *DATA)


@pytest.mark.parametrize("count", [2, 62])
def test_sorted_classes_keep_their_order_and_are_all_held_out(path, count):
    labels = np.repeat(list(string.ascii_letters + string.digits)[:count], 7)
    np.savez(path, x=np.arange(7 * count)[:, None], y=labels)
    data = load(path)
    assert sorted(data.test_y) == list(range(count))
    for x, y in ((data.train_x, data.train_y), (data.test_x, data.test_y)):
        rows = x[:, 0].astype(int)
        assert (np.diff(rows) > 0).all()
        assert [data.class_names[i] for i in y] == labels[rows].tolist()


def test_class_names(path):
    write_npz(path, *DATA)
    assert load(path, class_names=["z", "y", "x"]).class_names == ("z", "y", "x")
    assert_refused(path, "class_names", "2 names", "'0', '1', '2'", class_names=["a", "b"])
    assert_refused(path, "repeated", class_names=["a", "b", "a"])
    np.savez(path, x=X, y=np.array(["a", "b", "c"])[Y])
    assert_refused(path, "label of another", class_names=["b", "a", "c"])
