"""These tests cover what stands above a table's examples, and how text is cut into cells."""

import numpy as np
import pytest
from datafiles import assert_refused

from mnistreg.data import load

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
    assert_refused(path, "'kind'", "header_rows = 1")
    assert_clean(load(path, header_rows=1), ("450", "460"))
    assert load(path, header_rows=0).class_names == ("bowl", "cup", "kind")
    assert_refused(
        save("450,460,kind\n", kinds=np.arange(42) % 2), "header_rows = 1", label_column=3
    )
    assert_clean(load(save(",450,460,kind\n", "{i},{a},{b},{kind}")), ("450", "460"))
    assert_clean(load(save("0,1,kind\n"), header_rows=1), ("0", "1"))


@pytest.mark.parametrize("header_rows", [None, 0])
@pytest.mark.parametrize("label", [None, 1])
@pytest.mark.parametrize("top", ["cup,1.5,\n", "cup,,\nbowl,2.5,\n", "Pots,,\ncup,1.5,\n"])
def test_first_examples_that_end_in_gaps(save, top, label, header_rows):
    path = save(top, "{kind},{a},{b}")
    data = load(path, label_column=label, header_rows=header_rows, missing="fill")
    assert len(data.train_y) + len(data.test_y) == 42 + top.count("cup") + top.count("bowl")


@pytest.mark.parametrize("top", ["", "length,mass,kind\n", "Length,Mass,Kind\ncm,g,\n"])
def test_a_test_file_with_a_shorter_heading_loses_no_example(save, tmp_path, top):
    test = save(top, "{b},{a},{kind}").rename(tmp_path / "test.csv")
    data = load(save("length,mass,kind\ncm,g,\n"), test=test, header_rows=2)
    assert data.test_x[:, ::-1].tolist() == data.train_x.tolist() == X.tolist()


def test_the_names_that_r_gives_to_copied_rows(save):
    names = [f"{i // 4}.{i % 4}".removesuffix(".0") for i in range(42)]
    assert_clean(
        load(save("length mass label\n", "{kind[0]} {a} {b} {kind[1]}", np.c_[names, KINDS]))
    )


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("# a remark\n" * 30 + "length,mass,kind\n", "{a},{b},{kind}"),
        ("length,mass,kind\n", '{a},{b},"{kind}\nof\nred\nfired\nclay"'),
        ("length mass kind\n", '{a} {b} "{kind}, red"'),
        ("Pots, 2024\nlength mass kind\n", "{a} {b} {kind}"),
        ("Three title words\nlength, mass, kind\n", "{a}, {b}, {kind}"),
        ("length,mass,kind\n", "{a},{b},{kind};red|blue green"),
    ],
    ids=["comments", "long cells", "quoted commas", "title", "padding", "every separator"],
)
def test_the_separator_among_other_punctuation(save, top, row):
    assert_clean(load(save(top, row)))


def test_decimal_commas_between_spaces(save):
    path = save("length mass kind\n", "{a} {b} {kind}")
    path.write_text(path.read_text().replace(".", ","))
    assert_clean(load(path))


def test_apostrophes_that_keep_numbers_as_text(save):
    path = save("zip,phone,length,mass,kind\n", "'0{i},'00{i},{a},{b},{kind}")
    assert_clean(load(path, drop_columns=["zip", "phone"]))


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


def test_a_setting_gives_the_separator(save):
    path = save("length:mass:kind\n", "{a}:{b}:{kind}")
    assert_refused(path, "set separator")
    assert_clean(load(path, separator=":"))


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
