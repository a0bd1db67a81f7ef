import gzip
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from datafiles import assert_holds, assert_refused, csv_rows, csv_text, examples, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st

from mnistreg.data import DataError, load
from mnistreg.data.split import stratified_split

DATA = X, Y, TEST_X, TEST_Y = examples()
ROWS = csv_rows(X, Y)


@pytest.fixture
def save(tmp_path):
    def save(content, name="train.csv"):
        content = csv_text(content) if isinstance(content, list) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    for module in ("grid", "table"):
        monkeypatch.setattr(f"mnistreg.data.tables.{module}.BLOCK_CELLS", 6500)


def label_last(rows):
    return [[*row[1:], row[0]] for row in rows]


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


def with_cell(row, column, cell, rows=ROWS):
    """Return the rows with one cell replaced. `row` counts from 1, as messages do."""
    rows = [list(cells) for cells in rows]
    rows[row - 1][column] = cell
    return rows


FORMS = {
    "kaggle": csv_text,
    "no header": lambda rows: rows[1:],
    "openml": lambda rows: label_last([['"class"', *(f'"{n}"' for n in rows[0][1:])], *rows[1:]]),
    "all quoted": lambda rows: [[f'"{cell}"' for cell in row] for row in rows],
    "label in the middle": lambda rows: [[*row[1:9], row[0], *row[9:]] for row in rows],
    "sorted by name": lambda rows: frame(rows).sort_index(axis=1).to_csv(index=False),
    "label of any name": lambda rows: with_cell(1, 0, "Ziffer", rows),
    "byte-order mark": lambda rows: "\ufeff" + csv_text(rows),
    "byte-order mark, no header": lambda rows: "\ufeff" + csv_text(rows[1:]),
    "crlf": lambda rows: csv_text(rows).replace("\n", "\r\n"),
    "cr": lambda rows: csv_text(rows).replace("\n", "\r"),
    "no last newline": lambda rows: csv_text(rows).rstrip(),
    "semicolons": lambda rows: csv_text(rows, ";"),
    "excel's sep line": lambda rows: "sep=;\n" + csv_text(rows[1:], ";"),
    "tabs": lambda rows: csv_text(rows, "\t"),
    "spaces": lambda rows: csv_text(rows, "  "),
    "padded": lambda rows: csv_text(rows, " , "),
    "blank lines": lambda rows: "\n \n" + csv_text(rows).replace("\n", "\n\n,,,\n"),
    "margins": lambda rows: [["", *row, "", ""] for row in rows],
    "title": lambda rows: "My digits, 2024\n\n" + csv_text(rows),
    "title, no header": lambda rows: [["Digits"], *rows[1:]],
    "padded title": lambda rows: [["Digits", *[""] * 64], *rows],
    "pandas index": lambda rows: frame(rows).to_csv(),
    "pandas index twice": lambda rows: frame(rows).reset_index(names="Unnamed: 0").to_csv(),
    "pandas numbered": lambda rows: pd.DataFrame(rows[1:]).to_csv(index=False),
    "pandas numbered, index": lambda rows: pd.DataFrame(rows[1:]).to_csv(),
    "numbered pixels": lambda rows: [["label", *map(str, range(64))], *rows[1:]],
    "id": lambda rows: [[f"a{i}" if i else "ImageId", *row] for i, row in enumerate(rows)],
    "savetxt": lambda rows: [
        ["# label", *rows[0][1:]],
        *([f"{float(cell):.18e}" for cell in row] for row in rows[1:]),
    ],
    "gzip": lambda rows: gzip.compress(csv_text(rows).encode()),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms(save, form):
    data = load(save(form(ROWS)), test=save(form(csv_rows(TEST_X, TEST_Y)), "test.csv"))
    assert_holds(data, *DATA)
    assert (data.class_names, data.image_shape) == (("0", "1", "2"), (8, 8))


@pytest.mark.parametrize("name", ["a.CSV", "a.tsv", "a.csv.gz", "a.txt"])
def test_suffixes(save, name):
    assert load(save(ROWS, name)).fingerprint == load(save(ROWS)).fingerprint


def test_notes(save):
    assert load(save(frame(ROWS).to_csv())).notes == (
        ("label_column", "label"),
        ("dropped_index", "the unnamed first column"),
        ("guessed_shape", "8×8"),
        ("held_out", "3"),
    )
    assert load(save(ROWS[1:])).notes[0] == ("label_column", "1")


@pytest.mark.parametrize(("separator", "point"), [(",", "."), (";", "."), (";", ","), ("\t", ",")])
def test_fractions_are_read_exactly(save, separator, point):
    train, test = (
        save(csv_text(csv_rows(x / 255, y), separator).replace(".", point), name)
        for x, y, name in ((X, Y, "train.csv"), (TEST_X, TEST_Y, "test.csv"))
    )
    assert_holds(load(train, test=test), X / 255, Y, TEST_X / 255, TEST_Y)


@pytest.mark.parametrize("header", [0, 1])
@pytest.mark.parametrize(
    "names",
    [("01", "02", "10"), ("NA", "None", "批量"), ("#", "a, b", "y"), ("1.1", "1.10", "2.5")],
)
def test_labels_stay_as_written(save, names, header):
    rows = csv_rows(X, [f'"{names[i]}"' for i in Y])
    assert load(save(rows[1 - header :])).class_names == names


def test_labels_that_look_alike_are_one_class(save):
    spellings = ["café noir", "tea", "cafe\u0301\xa0noir "]
    assert load(save(csv_rows(X, [spellings[i] for i in Y]))).class_names == ("café noir", "tea")


def test_a_table_of_measurements(save):
    rows = [["5.1", "3.5", str(i * i), "-0.2", kind] for i, kind in enumerate(["iris", "rose"] * 7)]
    for header in ([], [["length", "width", "age", "tilt", "species"]]):
        data = load(save(header + rows))
        assert (data.image_shape, data.class_names) == (None, ("iris", "rose"))
        assert (len(data.train_y), len(data.test_y), data.n_features) == (12, 2, 4)


def test_pixel_names_make_small_images(save):
    assert load(save(csv_rows(*examples((3, 3))[:2]))).image_shape == (3, 3)


@pytest.mark.parametrize(
    ("rows", "setting", "phrase"),
    [
        ([[str(i), *row] for i, row in enumerate(ROWS[1:])], 2, "row numbers"),
        ([["Kind", "mass", *(f"c{i}" for i in range(63))], *ROWS[1:]], "kind", "'Kind'"),
        ([["label", "class", *(f"c{i}" for i in range(63))], *ROWS[1:]], "label", "'class'"),
    ],
)
def test_label_column_settles_an_ambiguity(save, rows, setting, phrase):
    path = save(rows)
    assert_refused(path, "train.csv", phrase, "label_column")
    assert load(path, label_column=setting).fingerprint == load(X, Y).fingerprint


def test_labels_last_are_noticed_in_a_file_sorted_by_class(save):
    x, _, _, _ = examples((3,), train=2400)
    x[:, 0] = np.arange(2400) % 100 == 0  # a corner pixel
    rows = csv_rows(x, np.arange(2400) // 1200)[1:]
    assert_refused(
        save(label_last(rows)), "could be labels: column 4, column 1", "label_column = 4"
    )
    assert load(save(rows)).class_names == ("0", "1")


@pytest.mark.parametrize("setting", [None, 65, -1])
def test_labels_last_without_a_header(save, setting):
    path = save(label_last(ROWS[1:]))
    assert load(path, label_column=setting).fingerprint == load(X, Y).fingerprint


def test_black_and_white_pixels_are_not_taken_for_labels(save):
    assert load(save(csv_rows(X // 128, Y)[1:])).class_names == ("0", "1", "2")


@pytest.mark.parametrize("setting", [0, 66, "lable", "1"])
def test_wrong_label_column(save, setting):
    assert_refused(save(ROWS), "train.csv", "no column", "label_column", label_column=setting)


def test_test_columns_are_matched_by_name_or_else_by_position(save):
    rows = csv_rows(TEST_X, TEST_Y)
    for test in ([row[::-1] for row in rows], rows[1:], frame(rows).to_csv(sep=";")):
        assert_holds(load(save(ROWS), test=save(test, "test.csv")), *DATA)


def test_a_test_file_without_names_follows_the_training_file(save):
    train, test = ([row[::-1] for row in rows] for rows in (ROWS, csv_rows(TEST_X, TEST_Y)[1:]))
    assert_holds(load(save(train), test=save(test, "test.csv")), *DATA)


def test_test_labels_that_count_up_are_no_index(save):
    x, y, test_x, test_y = data = examples(classes=10, train=30, test=10)
    test = save(csv_rows(test_x, test_y)[1:], "test.csv")
    assert_holds(load(save(csv_rows(x, y)[1:]), test=test), *data)


@pytest.mark.parametrize(
    ("rows", "phrases"),
    [
        ([row[1:] for row in ROWS], ["no labels", "Remove test"]),
        ([row[1:] for row in ROWS[1:]], ["no labels", "Remove test"]),
        ([row[:-1] for row in ROWS], ["65 columns", "64"]),
        ([row[:-5] for row in ROWS[1:]], ["65 columns", "60"]),
        (with_cell(1, 1, "pixel64"), ["'pixel0'", "same header"]),
        (with_cell(4, 0, "7", with_cell(9, 0, "7")), ["row 4", "'7'", "lacks"]),
    ],
)
def test_bad_test_file(save, rows, phrases):
    assert_refused(save(ROWS), "test.csv", *phrases, test=save(rows, "test.csv"))


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        ("", ["empty"]),
        ("\n\n", ["no rows"]),
        ("<!doctype html>", ["web page"]),
        (ROWS[:1], ["header but no row"]),
        (csv_text(ROWS).encode("utf-16"), ["UTF-8"]),
        (csv_text(ROWS).encode("utf-16-le"), ["UTF-8"]),
        (csv_text(with_cell(5, 0, "é")).encode("cp1252"), ["UTF-8"]),
        (gzip.compress(csv_text(ROWS).encode())[:-50], ["truncated"]),
        (csv_text(ROWS)[:-50], ["row 22", "truncated"]),
        ([ROWS[0][1:], *ROWS[1:]], ["64 names", "65 filled cells"]),
        ([ROWS[1][:9], *ROWS[2:]], ["row 1", "ends at column 9"]),
        (ROWS + ROWS, ["row 23", "'pixel0'"]),
        ([*ROWS, ["Total", *ROWS[1][1:]]], ["row 23", "'Total'"]),
        ([row[1:] for row in ROWS], ["no labels", "label_column"]),
        ([[*row, row[0].replace("label", "label2")] for row in ROWS], ["be labels", "'label2'"]),
        ([[*row, row[0].replace("label", "colour")] for row in ROWS], ["one label", "'colour'"]),
        (csv_rows(X, Y * 0), ["only one class", "column 1"]),
        ('mass,kind\n"1,234.5",a\n"2,000.0",b\n', ["row 2", "thousands"]),
        ("0,1,2\n1,5,6\n0,7,8\n", ["row 1", "header or an example", "header_rows"]),
        ("0,1,kind\n1,5,a\n0,7,b\n", ["row 1", "header or an example", "header_rows"]),
        (with_cell(5, 3, ""), ["row 5, column 4 ('pixel2') is empty"]),
        ("\n\n" + csv_text(with_cell(5, 3, "NaN")), ["row 7, column 4", "missing"]),
        (with_cell(2, 3, "x")[1:], ["row 1", "'x'"]),
        (with_cell(5, 3, "1e999"), ["row 5", "finite"]),
        (with_cell(5, 3, "1,2"), ["row 5", "66"]),
        (with_cell(5, 3, '"1'), ["row 5"]),
        (with_cell(5, -1, ""), ["row 5", "'pixel63'", "empty"]),
        (with_cell(5, 0, ""), ["row 5", "empty"]),
        (with_cell(5, 0, "NA"), ["row 5", "no label"]),
        (with_cell(5, 0, "O"), ["row 5", "'O'"]),
        (csv_text(with_cell(5, 3, "1,234"), ";"), ["row 5", "'1,234'", "ambiguous"]),
        (csv_text(with_cell(6, 3, "0,5", with_cell(5, 3, "1.234")), ";"), ["row 5", "ambiguous"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) and isinstance(value[0], str) else "",
)
def test_refusals(save, content, phrases):
    assert_refused(save(content), "train.csv", *phrases)


def test_fractions_are_not_cut_to_bytes(save):
    """Before NumPy 2.3, `loadtxt` made 2 of 2.5."""
    path = save("a,b,label\n" + "2.5,200,0\n3,7.75,1\n")
    assert load(path, test=path).raw.train_x.tolist() == [[2.5, 200], [3, 7.75]]


def test_a_very_long_cell(save):
    notes = ["note", *['"' + "a b, " * 40_000 + '"'] * 3]
    path = save([[*row, note] for row, note in zip(ROWS, notes, strict=False)])
    test = save(csv_rows(TEST_X, TEST_Y), "test.csv")
    assert_holds(load(path, test=test, drop_columns="note"), X[:3], Y[:3], TEST_X, TEST_Y)


def test_many_blocks(tmp_path, small_blocks):
    x, y, test_x, test_y = examples(train=500)
    x = x.astype(np.float64)
    x[-1, 0, 0] = 0.1
    path = write_csv(tmp_path / "big.csv", x, y)
    test = write_csv(tmp_path / "test.csv", test_x, test_y)
    assert_holds(load(path, test=test), x, y, test_x.astype(float), test_y)
    x[-1, 0, 0] = np.nan
    assert_refused(write_csv(path, x, y), "row 501, column 2")


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.integers(0, 150), st.integers(0, 200), st.text('01.,;" \n\t\0-ea#', max_size=6))
def test_damage_gives_data_or_a_refusal(tmp_path_factory, at, cut, patch):
    text = csv_text(csv_rows(*examples((3,), train=9)[:2]))
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(text[:at] + patch + text[at + cut :])
    with suppress(DataError):
        assert np.isfinite(load(path).train_x).all()


def test_a_table_wider_than_a_block(tmp_path, small_blocks):
    x, y, _, _ = examples((20_000,), classes=2, train=8, test=0)
    data = load(write_csv(tmp_path / "wide.csv", x, y))
    np.testing.assert_array_equal(data.raw.train_x, x[stratified_split(y, np.arange(8), 1)[0]])
