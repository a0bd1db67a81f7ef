"""What stands above a table's examples, and how its text is cut into cells."""

import numpy as np
import pytest
from datafiles import assert_refused

from mnistreg.data import DataWarning, load

X = np.random.default_rng(0).normal(30, 5, (42, 2)).round(2)
KINDS = np.array(["bowl", "cup"])[np.arange(42) % 2]
CLEAN = load(X, KINDS).fingerprint


@pytest.fixture
def save(tmp_path):
    def save(top, row="{a},{b},{kind}", kinds=KINDS):
        examples = enumerate(zip(X, kinds, strict=True))
        rows = [row.format(i=i, a=a, b=b, kind=kind) for i, ((a, b), kind) in examples]
        (tmp_path / "a.csv").write_text(top + "\n".join(rows))
        return tmp_path / "a.csv"

    return save


def assert_clean(data, names=("length", "mass")):
    assert (data.fingerprint, data.feature_names) == (CLEAN, names)


@pytest.mark.parametrize("title", ["", "Pots of 2024\n\n"])
@pytest.mark.parametrize("units", ["cm,g,\n", "[cm],-,text\n", "real,real,word\ncm,g,\n"])
@pytest.mark.parametrize("missing", [None, "drop", "fill"])
def test_units(save, title, units, missing):
    path, count = save(f"{title}length,mass,kind\n{units}"), 1 + units.count("\n")
    assert_refused(path, f"header_rows = {count}", missing=missing)
    assert_clean(load(path, header_rows=count, missing=missing))


def test_names_that_are_numbers(save):
    path = save("450,460,kind\n")
    with pytest.warns(DataWarning, match="header_rows = 1"):
        assert load(path).doubts[0].kind == "header"
    assert_clean(load(path, header_rows=1), ("450", "460"))
    assert load(path, header_rows=0).class_names == ("bowl", "cup", "kind")
    assert_refused(
        save("450,460,kind\n", kinds=np.arange(42) % 2), "header_rows = 1", label_column=3
    )
    assert_clean(load(save(",450,460,kind\n", "{i},{a},{b},{kind}")), ("450", "460"))
    assert_clean(load(save("0,1,kind\n"), header_rows=1), ("0", "1"))


def test_an_example_that_looks_like_a_header(save):
    path = save("cup,matt,\n", "{kind},matt,{a}")
    assert_refused(path, "header_rows = 0")
    data = load(path, header_rows=0, label_column=1, missing="fill")
    assert len(data.train_y) + len(data.test_y) == 43


def test_an_index_beside_a_single_number(save):
    path = save('"","length","kind"\n', '"1{i}",{a},"{kind}"')
    assert load(path).fingerprint == load(X[:, :1], KINDS).fingerprint


@pytest.mark.parametrize(("row", "label"), [("{kind},{a},{b}", 1), ("{a},{b},{kind}", -1)])
@pytest.mark.parametrize("header_rows", [None, 1])
def test_labels_without_a_name(save, row, label, header_rows):
    path = save("length,mass\n\n", row)
    assert_refused(path, "label_column", header_rows=header_rows)
    assert_clean(load(path, label_column=label, header_rows=header_rows))


def test_the_header_that_numpy_writes(tmp_path):
    np.savetxt(tmp_path / "a.txt", np.c_[X, KINDS == "cup"], header="length mass label")
    assert_clean(load(tmp_path / "a.txt"))


@pytest.mark.parametrize("late", ["plain", '"Late, Again"'])
@pytest.mark.parametrize("title", ["'Til Dawn'", "'Tis", "Bill's", "the '80s", "boys'"])
def test_apostrophes_are_text(save, title, late):
    titles = [*["plain"] * 3, title, *["plain"] * 33, *[late] * 5]
    path = save("title,length,mass,label\n", "{kind[0]},{a},{b},{kind[1]}", np.c_[titles, KINDS])
    assert_clean(load(path, drop_columns="title"))
    assert f"title={title}" in load(path).feature_names


def test_a_setting_gives_the_quote(save):
    kinds = np.array(["bowl", "'cup, tall'"])[np.arange(42) // 30]
    path = save("length,mass,kind\n", kinds=kinds)
    assert_refused(path, "row 32", "quote under [data]")
    assert load(path, quote="'").class_names == ("bowl", "cup, tall")
    assert load(save("", "{a},{b},'{kind}'"), quote='"').class_names == ("'bowl'", "'cup'")


def test_apostrophes_leave_the_order_of_the_classes(save):
    kinds = np.where(KINDS == "cup", "'cup of tea'", KINDS)
    assert_clean(load(save("length,mass,kind\n", kinds=kinds)))


@pytest.mark.parametrize("separator", [":", " "])
def test_a_setting_gives_the_separator(save, separator):
    path = save(
        "length mass kind\n".replace(" ", separator), "{a} {b} {kind}".replace(" ", separator)
    )
    path.write_text(path.read_text().replace(".", ","))
    assert_refused(path, "[data]")
    assert_clean(load(path, separator=separator))


@pytest.mark.parametrize(
    "setting",
    [
        {"header_rows": -1},
        {"separator": "::"},
        {"quote": "`"},
        {"missing": 0},
        {"rename_labels": []},
    ],
)
def test_a_bad_setting(save, setting):
    assert_refused(save(""), f"{next(iter(setting))} must be", **setting)
