"""The same examples give the same arrays, whatever holds them."""

import io
import pickle
import sqlite3
import struct
import sys
import zlib
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from datafiles import assert_holds, assert_refused, examples, write_csv, write_idx_folder
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csr_array

from mnistreg.classifier import Coding
from mnistreg.data import DataError, errors, files, load
from mnistreg.extras import MissingExtraError

DATA = X, Y, TEST_X, TEST_Y = examples(train=9, test=3)


def frame(x, y):
    return pd.DataFrame(x.reshape(len(x), -1)).add_prefix("pixel").assign(label=y)


def saved(image, form="png", **more):
    content = io.BytesIO()
    Image.fromarray(image).save(content, form, **more)
    return content.getvalue()


def parquet(path, x, y):
    frame(x, y).to_parquet(path.with_suffix(".parquet"))
    return path.with_suffix(".parquet")


def hugging_face(path, x, y):
    images = [{"bytes": saved(image), "path": None} for image in x]
    pd.DataFrame({"image": images, "label": y}).to_parquet(path.with_suffix(".parquet"))
    return path.with_suffix(".parquet")


def excel(path, x, y):
    frame(x, y).to_excel(path.with_suffix(".xlsx"), startrow=2, startcol=1)
    return path.with_suffix(".xlsx")


def libsvm(path, x, y):
    rows = (" ".join(f"{i}:{v}" for i, v in enumerate(image.flat, 1) if v) for image in x)
    path.write_text("".join(f"{label} {row}\n" for label, row in zip(y, rows, strict=True)))
    return path


def image_folders(path, x, y):
    for i, (image, label) in enumerate(zip(x, y, strict=True)):
        (path / str(label)).mkdir(parents=True, exist_ok=True)
        (path / str(label) / f"{i}.png").write_bytes(saved(image))
        (path / str(label) / f"._{i}.png").write_bytes(b"from macOS")
    return path


def by_class(x, y):
    order = np.argsort(y, kind="stable")
    return x[order], y[order]


def npz(path, x, y):
    np.savez(path, x=x, y=y)
    return path.with_suffix(".npz")


FORMS = {
    "npz": npz,
    "parquet": parquet,
    "hugging face": hugging_face,
    "excel": excel,
    "libsvm": libsvm,
    "image folders": image_folders,
    "csv": write_csv,
    "frame": lambda _, x, y: frame(x, y),
    "frame and labels": lambda _, x, y: (frame(x, y).drop(columns="label"), pd.Series(y)),
    "arrays": lambda _, x, y: (x, y.tolist()),
    "sparse": lambda _, x, y: (csr_array(x.reshape(len(x), -1)), y),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_and_their_limit(tmp_path, monkeypatch, form):
    train, test, write = by_class(X, Y), by_class(TEST_X, TEST_Y), FORMS[form]
    source = write(tmp_path / "a", *train)
    data = load(source, test=write(tmp_path / "b", *test))
    assert_holds(data, *train, *test)
    shape = None if form in ("libsvm", "sparse") else (8, 8)
    assert (data.class_names, data.image_shape) == (("0", "1", "2"), shape)
    monkeypatch.setattr(errors, "MAX_VALUES", X.size - 1)
    assert_refused(source, "the limit is 575")


def test_image_folders_with_their_own_test_set(tmp_path):
    image_folders(tmp_path / "train", X, Y)
    image_folders(tmp_path / "test", TEST_X, TEST_Y)
    assert_holds(load(tmp_path), *by_class(X, Y), TEST_X, TEST_Y)
    assert len(files(tmp_path)) == 12
    (tmp_path / "train/2/wide.png").write_bytes(saved(np.zeros((8, 9), np.uint8)))
    assert_refused(tmp_path, "wide.png", "8×9", "one size")


@pytest.mark.parametrize("coloured", [None, 0, 4])
def test_images_are_grey_unless_one_has_colour(tmp_path, coloured):
    x, y = by_class(X[..., None].repeat(3, axis=3), Y)
    if coloured is not None:
        x[coloured, 0, 0] = 255, 0, 0
    data = load(image_folders(tmp_path / "a", x, y), test=image_folders(tmp_path / "b", ~x, y))
    wanted = x[..., 0] if coloured is None else x
    assert_holds(data, wanted, y, ~wanted, y)
    assert data.image_shape == wanted.shape[1:]


def test_too_many_classes_are_refused_before_any_image_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("mnistreg.data.labels.MAX_CLASSES", 1)
    assert_refused(one_image(tmp_path, "0.png", b"no image"), "2 different labels")


def one_image(folder, name, content):
    for label in "ab":
        (folder / label).mkdir()
        (folder / label / name).write_bytes(content)
    return folder


@pytest.mark.parametrize("form", ["tiff", "png"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_images_are_turned_upright(tmp_path, form, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    folder = one_image(tmp_path, f"0.{form}", saved(X[0, :5], form, exif=exif))
    data = load(folder, test=folder)
    np.testing.assert_array_equal(data.picture(data.train_x[0]), np.rot90(X[0, :5], turns))


def deep_png(kind, channels):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    head = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 16, kind, 0, 0, 0)
    body = b"IDAT" + zlib.compress(b"\0" + b"\x12\x34" * channels)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (head, body, b"IEND")))


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("rgb.png", deep_png(2, 3), "16 bits"),
        ("grey-alpha.png", deep_png(4, 2), "16 bits"),
        ("rgba.png", deep_png(6, 4), "16 bits"),
        ("rgb.ppm", b"P6 1 1 65535 123456", "16 bits"),
        ("phone.heic", b"\0\0\0\x18ftypheic", "a form that is not read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_images_that_would_be_cut_or_passed_over(tmp_path, name, content, phrase):
    assert_refused(one_image(tmp_path, name, content), name, phrase)


@pytest.mark.parametrize(
    ("name", "content", "value"),
    [
        ("0.png", deep_png(0, 1), 0x1234),
        ("0.jfif", saved(np.uint8([[128]]), "jpeg"), 128),
        ("0.ppm", b"P6 1 1 255 ccc", 99),
    ],
    ids=["grey of 16 bits", "jfif", "ppm"],
)
def test_images_that_are_read_whole(tmp_path, name, content, value):
    folder = one_image(tmp_path, name, content)
    assert load(folder, test=folder).train_x.tolist() == [[value]] * 2


@pytest.mark.parametrize("encoding", [None, "latin-1"])
@pytest.mark.parametrize("name", ["a.mat", "a.sqlite", "a.bin"])
def test_a_binary_file_is_told_which_forms_are_read(tmp_path, name, encoding):
    savemat(tmp_path / "a.mat", {"x": X, "y": Y})
    with closing(sqlite3.connect(tmp_path / "a.sqlite")) as database:
        frame(X, Y).to_sql("a", database)
    (X / 255).tofile(tmp_path / "a.bin")
    assert_refused(tmp_path / name, "form that is not read", "CSV, ARFF", encoding=encoding)


def test_kmnist(tmp_path):
    names = "train-imgs", "train-labels", "test-imgs", "test-labels"
    for name, array in zip(names, DATA, strict=True):
        np.savez_compressed(tmp_path / f"kmnist-{name}.npz", array)
    assert_holds(load(tmp_path), *DATA)
    assert_holds(load(tmp_path / "kmnist-train-imgs.npz"), *DATA)


def test_qmnist(tmp_path):
    wide = [np.c_[y, np.full((len(y), 7), 4000)] for y in (Y, TEST_Y)]
    ends = "images-idx3-ubyte.gz", "labels-idx2-int.gz"
    names = [f"qmnist-{part}-{end}" for part in ("train", "test") for end in ends]
    assert_holds(load(write_idx_folder(tmp_path, X, wide[0], TEST_X, wide[1], names)), *DATA)


def test_a_workbook_of_several_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        frame(TEST_X, TEST_Y).to_excel(book, sheet_name="notes")
        frame(X, Y).to_excel(book, sheet_name="数据")
    assert_refused(path, "several sheets", "'notes', '数据'", "Set sheet")
    for sheet in ("数据", 2):
        assert load(path, sheet=sheet).fingerprint == load(X, Y).fingerprint


@pytest.mark.parametrize("row", ["1 2:x", "1 2:nan", "1 2:1 2:3", "1,2 3:1", "1 -2:1", "1 2"])
def test_bad_libsvm(tmp_path, row):
    path = libsvm(tmp_path / "a", X, Y)
    path.write_text(path.read_text() + row)
    assert_refused(path, "row 10")


@pytest.mark.parametrize(
    ("write", "module", "extra"),
    [(parquet, "pyarrow.parquet", "parquet"), (excel, "openpyxl", "excel")],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, write, module, extra):
    path = write(tmp_path / "a", X, Y)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=f'needs the extra "{extra}"'):
        load(path)


def test_a_pickle_is_never_loaded(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(DATA))
    assert_refused(tmp_path / "a.pkl", "pickle", "never loaded")


@pytest.mark.parametrize("names", [["a", "b", "c"], [-1, 5, 70], [0.5, 1.5, 2.5], ["1", "2", "3"]])
def test_labels_come_back_as_they_were_given(names):
    y = np.array(names)[Y]
    for data in (load(X, y), load(frame(X, y))):
        assert Coding.of(data).class_labels.tolist() == names


def test_new_rows_are_coded_as_the_training_rows_were():
    table = pd.DataFrame({"a": np.arange(9) / 7, "sex": ["F", "M"] * 4 + ["F"], "label": Y})
    data = load(table, test=table, standardise=True)
    np.testing.assert_array_equal(Coding.of(data).rows(table.iloc[:, ::-1]), data.train_x)
    with pytest.raises(DataError, match="knows only 'F', 'M'"):
        Coding.of(data).rows(table.assign(sex="X"))
