"""One table gives the same data, however it was saved."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from datafiles import assert_refused
from hypothesis import given, settings
from hypothesis import strategies as st

from mnistreg.data import files, load

WORDS = ["matt", "high gloss", "a, b", "a;b", "Bill's", "'Til Dawn'", 'w 5"', "釉", "x|y", "C#"]
RNG = np.random.default_rng(0)
POTS = pd.DataFrame(
    {
        "rim width": RNG.normal(size=42).round(2),
        "glaze": RNG.choice(["matt", "high gloss"], 42),
        "kind": np.resize(["cup", "bowl"], 42),
    }
)


def to_arff(table, path):
    def text(cell):
        if isinstance(cell, str):
            return "'" + cell.replace("'", "\\'") + "'"
        return "?" if pd.isna(cell) else str(cell)

    def kind(column):
        is_number = pd.api.types.is_numeric_dtype(column)
        return "real" if is_number else "{" + ",".join(map(text, set(column.dropna()))) + "}"

    head = [f"@attribute {text(name)} {kind(column)}" for name, column in table.items()]
    rows = [",".join(map(text, row)) for row in table.itertuples(index=False)]
    path.write_text("\n".join(["@relation pots", *head, "@data", *rows]), encoding="utf-8")


def as_text(**style):
    return lambda table, path: table.to_csv(path, **{"index": False} | style)


WAYS = {
    "plain.csv": as_text(),
    "index.csv": as_text(index=True),
    "excel.csv": as_text(encoding="utf-8-sig", lineterminator="\r\n"),
    "european.csv": as_text(sep=";", decimal=","),
    "tabs.tsv": as_text(sep="\t"),
    "bars.txt": as_text(sep="|"),
    "quoted.csv": as_text(quoting=csv.QUOTE_ALL),
    "r.csv": as_text(index=True, quoting=csv.QUOTE_NONNUMERIC, na_rep="NA"),
    "r.txt": as_text(index=True, index_label=False, sep="\t", na_rep="NA"),
    "uci.data.gz": as_text(na_rep="?"),
    "book.xlsx": lambda table, path: table.to_excel(path),
    "plain.parquet": lambda table, path: table.to_parquet(path),
    "weka.arff": to_arff,
}


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    words = st.lists(st.sampled_from(WORDS), min_size=2, max_size=3, unique=True)
    table = pd.DataFrame({"length, cm": rng.normal(size=30).round(3)})
    for k, kind in enumerate(draw(st.lists(st.sampled_from("fiw"), max_size=3))):
        numbers = rng.normal(size=30).round(3) if kind == "f" else rng.integers(0, 300, 30)
        table[f"x {k}"] = rng.choice(draw(words), 30) if kind == "w" else numbers
    table = table.mask(rng.random(table.shape) < draw(st.sampled_from([0, 0.1])))
    return table.assign(label=np.resize(draw(words | st.just([0, 1, 2])), 30))


@pytest.mark.filterwarnings("ignore::mnistreg.DataWarning")
@settings(max_examples=40)
@given(tables())
def test_every_usual_way(tmp_path_factory, table):
    def read(source):
        data = load(source, missing="fill")
        return data.fingerprint, data.class_names, data.feature_names, len(data.doubts)

    wanted = read(table)
    for name, save in WAYS.items():
        save(table, path := tmp_path_factory.getbasetemp() / name)
        assert read(path) == wanted, name


ARFF = """% Made up.
@RELATION\tpots of clay

@ATTRIBUTE 'rim width'\tINTEGER [0, 9]
@attribute made date "yyyy-MM-dd"
@attribute firings {2,1} % in the kiln
@attribute kind{ cup, 'soup bowl' }

@DATA
2.5, 2024-01-01, 1, cup
% a remark
?\t2024-01-02,2,'soup bowl', % Weka allows all this
{0 0.5, 1 2024-01-03}
"""


@pytest.mark.parametrize("name", ["a.arff", "a.arff.gz", "dataset"])
def test_arff(tmp_path, name):
    (path := tmp_path / name).write_bytes((gzip.compress if "gz" in name else bytes)(ARFF.encode()))
    assert_refused(path, "row 12, column 1 ('rim width') is empty", '["made"]', '"fill"')
    data = load(path, test=path, drop_columns="made", missing="fill")
    assert data.feature_names == ("rim width", "firings=1", "firings=2")
    assert data.train_x.tolist() == [[2.5, 1, 0], [1.5, 0, 1], [0.5, 0, 1]]
    assert (data.class_names, data.train_y.tolist()) == (("cup", "soup bowl"), [0, 1, 0])


def test_the_last_attribute_is_the_label(tmp_path):
    numbered = POTS.assign(kind=np.arange(42) % 2)
    for table in (POTS, numbered.drop(columns="glaze")):
        to_arff(table, path := tmp_path / "a.arff")
        assert ("label_column", "kind") in load(path).notes
    to_arff(numbered, path)
    assert_refused(path, "could be labels", "'kind'", "'glaze'")
    to_arff(POTS.rename(columns={"kind": "class"}).iloc[:, ::-1], path)
    assert ("label_column", "class") in load(path).notes


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        (", 1, cup", ", 3, cup", "value 3 not found in nominal declaration, at line 10"),
        (", 1, cup", ", 5%", "line 10"),
        ("{2,1}", "{" + "a," * 50 + "b c}", "line 6"),
        ("@DATA", "", "line 13"),
        (ARFF.partition("@DATA")[2], "", "no examples"),
    ],
    ids=["undeclared", "short", "unquoted", "no @data", "no rows"],
)
def test_bad_arff(tmp_path, old, new, phrase):
    (tmp_path / "a.arff").write_text(ARFF.replace(old, new))
    assert_refused(tmp_path / "a.arff", "a.arff", phrase)


@pytest.mark.parametrize("names", [["visit"], ["visit", "ward"], [None]])
def test_a_saved_index_is_no_feature(tmp_path, names):
    table = POTS.set_index([pd.Index(RNG.integers(0, 9, 42), name=name) for name in names])
    table.to_parquet(path := tmp_path / "a.parquet")
    for label in ("kind", -1):
        assert (
            load(path, label_column=label).fingerprint
            == load(table, label_column=label).fingerprint
        )
    if names[0]:
        assert load(path, label_column="kind", drop_columns="visit").n_features == 3
        assert "visit" in load(path, label_column="kind", keep_columns="visit").feature_names


def test_labels_in_a_saved_index_are_named(tmp_path):
    POTS.drop(columns="glaze").assign(a=0.5).set_index("kind").to_parquet(tmp_path / "a.pq")
    assert_refused(tmp_path / "a.pq", "'kind'", "label_column")


@pytest.mark.parametrize("start", [b"\0\1", b"\xff\xfe", b"\x89PNG"])
def test_a_binary_column_can_be_dropped(tmp_path, start):
    POTS.assign(raw=[start + bytes([i]) for i in range(42)]).to_parquet(path := tmp_path / "a.pq")
    data = load(path, label_column="kind", drop_columns="raw")
    assert data.fingerprint == load(POTS, label_column="kind").fingerprint
    assert_refused(path, "not read" if b"PNG" in start else '["raw"]', label_column="kind")


def test_a_folder_of_parts(tmp_path):
    """The first part's columns are of other types: whole numbers, and nothing."""
    table = POTS.assign(count=np.r_[1, 2, 3, 4.5:43], glaze=[None] * 3 + ["matt"] * 39)
    for k in range(14):
        part = table[3 * k : 3 * k + 3]
        (part if k else part.assign(count=[1, 2, 3], glaze=None)).to_parquet(
            tmp_path / f"part.{k}.parquet"
        )
    (tmp_path / "_SUCCESS").touch()
    keys = {"label_column": "kind", "missing": "fill"}
    assert load(tmp_path, **keys).fingerprint == load(table, **keys).fingerprint
    assert len(files(tmp_path)) == 14


def test_a_folder_parted_by_a_column(tmp_path):
    POTS.to_parquet(tmp_path / "pots.parquet", partition_cols=["kind"])
    wanted = load(POTS.sort_values("kind", kind="stable"), label_column="kind")
    assert load(tmp_path / "pots.parquet", label_column="kind").fingerprint == wanted.fingerprint


def test_training_and_test_files_are_no_parts(tmp_path):
    for side in ("train", "test"):
        POTS.to_parquet(tmp_path / f"{side}-00000-of-00001.parquet")
    assert_refused(tmp_path, "train-00000", "Set source")
