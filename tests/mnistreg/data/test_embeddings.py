"""Embeddings, and files that declare their types, give the same arrays as clean ones."""

import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datafiles import assert_holds, assert_refused, with_the_suggested_line
from PIL import Image
from scipy import sparse

from mnistreg.data import files, load

Y = np.arange(90) % 3
X = np.random.default_rng(0).normal(2 * np.eye(3, 6)[Y]).astype(np.float32)
NAMES = np.array(["ash", "elm", "oak"])
CLEAN = load(X, Y)
WIDE = pd.DataFrame(X.astype(float), columns=[*"abcdef"])
VECTORS = pd.DataFrame({"embedding": list(X), "label": NAMES[Y]})
LISTS = VECTORS.assign(embedding=X.tolist())


def assert_clean(data):
    assert_holds(data, CLEAN.train_x, CLEAN.train_y, CLEAN.test_x, CLEAN.test_y)


def saved(folder, **arrays):
    folder.mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / name, array)
    return [folder / f"{name}.npy" for name in arrays]


FEATURES = {
    "x.npy": lambda path: np.save(path, X),
    "by columns.npy": lambda path: np.save(path, np.asfortranarray(X)),
    "big-endian.npy": lambda path: np.save(path, X.astype(">f8")),
    "x.npz": lambda path: np.savez_compressed(path, X),
    "csr.npz": lambda path: sparse.save_npz(path, sparse.csr_array(X)),
    "coo.npz": lambda path: sparse.save_npz(path, sparse.coo_matrix(X)),
    "x.txt": lambda path: np.savetxt(path, X),
    "x.csv": WIDE.to_csv,
    "wide.parquet": WIDE.to_parquet,
    "x.parquet": VECTORS[["embedding"]].to_parquet,
}
LABELS = {
    "y.npy": lambda path: np.save(path, Y),
    "names.npy": lambda path: np.save(path, NAMES[Y]),
    "one-hot.npy": lambda path: np.save(path, np.eye(3)[Y]),
    "y.txt": lambda path: np.savetxt(path, Y),
    "y.csv": lambda path: VECTORS["label"].to_csv(path, index=False, encoding="utf-8-sig"),
}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("features", FEATURES)
def test_features_and_labels_in_files_of_their_own(tmp_path, features, labels):
    x, y = tmp_path / features, tmp_path / labels
    FEATURES[features](x)
    LABELS[labels](y)
    assert_clean(data := load(x, str(y)))
    assert "label_column" not in dict(data.notes)
    assert files(x, y) == [x, y]


@pytest.mark.parametrize("features", ["x.npy", "x.csv"])
def test_a_label_too_few_is_refused(tmp_path, features):
    FEATURES[features](tmp_path / features)
    assert_refused(tmp_path / features, "has 90 ", "89 labels", labels=saved(tmp_path, y=Y[1:])[0])


@pytest.mark.parametrize(
    "names", [["1.1", "1.10", "2"], ["01", "1", "2"], [3, 1, 2], [True, False]]
)
def test_labels_beside_a_frame_keep_their_type(names):
    y = np.resize(names, 90)
    beside_frame, beside_array = load(WIDE, y), load(X, y)
    assert beside_frame.class_names == beside_array.class_names
    labels = beside_frame.origin.class_labels
    np.testing.assert_array_equal(labels, beside_array.origin.class_labels, strict=True)


def test_labels_as_text(tmp_path):
    (x,), y = saved(tmp_path, x=X), tmp_path / "y.csv"
    y.write_text("species\n" + 'cat\ndog, big\n"eel, electric"\n' * 30)
    assert load(x, y).class_names == ("cat", "dog, big", "eel, electric")
    pd.Series(NAMES[Y[1:]], name="species").to_csv(y, index=False)
    assert_refused(x, "y.csv (read below its header) has 89 labels", labels=y)
    pd.Series(Y).to_csv(y, index=False)
    assert_refused(x, "y.csv (read as having no header) has 91 labels", labels=y)
    pd.Series(Y).to_csv(y)
    assert_refused(x, "y.csv is no plain list", "index=False", labels=y)
    VECTORS[["label"]].to_parquet(y := tmp_path / "y.parquet")
    assert_refused(x, "y.parquet is no plain list", "numpy.save", labels=y)


def test_pooled_embeddings_are_no_images():
    assert_clean(data := load(X[:, None], Y))
    assert data.image_shape is None


def test_only_a_table_leaves_rows_out():
    assert_refused(X, "only of a table", labels=Y - 1, rename_labels={-1: ""})


def test_shortened_vectors_and_too_many_codes_are_named(tmp_path):
    VECTORS.assign(embedding=list(np.tile(X, 200))).to_csv(tmp_path / "a.csv")
    assert_refused(tmp_path / "a.csv", "vectors that NumPy shortened", "Parquet")
    prices = WIDE.assign(price=(np.arange(90) ** 2).astype(str), label=Y)
    assert_refused(prices, "('price') is stored as text", "convert")


def test_a_frame_of_polars_keeps_its_names():
    class Polars:
        __module__ = "polars.dataframe.frame"
        to_pandas = WIDE.assign(label=Y).copy

    assert load(Polars()).feature_names == tuple("abcdef")


def test_a_folder_of_npy_files_is_like_an_archive(tmp_path):
    paths = saved(tmp_path / "pair", features=X, labels=Y)
    assert_clean(load(tmp_path / "pair"))
    assert files(tmp_path / "pair") == paths
    np.savez(tmp_path / "both.npz", embeddings=X, labels=Y)
    assert_clean(load(tmp_path / "both.npz"))


def test_a_test_set_is_a_pair_too(tmp_path):
    parts = {"X_train": X[:60], "y_train": Y[:60], "X_test": X[60:], "y_test": Y[60:]}
    x, y, *test = saved(tmp_path, **parts)
    assert_holds(load(x, y, test=test), *parts.values())
    assert_holds(load(tmp_path), *parts.values())
    assert_refused(x, "same form", "test = [", labels=y, test=test[0])


@pytest.mark.parametrize(
    ("name", "cause"), [("x.npy", "single array"), ("csr.npz", "SciPy sparse")]
)
def test_features_alone_ask_for_their_labels(tmp_path, name, cause):
    FEATURES[name](tmp_path / name)
    assert_refused(tmp_path / name, cause, "Set labels under [data]")


def test_damaged_arrays_are_refused(tmp_path):
    x, y = saved(tmp_path, x=X, y=Y)
    x.write_bytes(x.read_bytes()[:-5])
    assert_refused(x, "x.npy is truncated", labels=y)
    matrix = sparse.csr_array(X)
    matrix.indices[7] = 10**9
    sparse.save_npz(tmp_path / "s.npz", matrix)
    assert_refused(tmp_path / "s.npz", "s.npz is damaged", labels=y)
    assert_refused(y, "pickled", labels=saved(tmp_path, names=NAMES[Y].astype(object))[0])


def test_unused_arrays_and_folders_are_named(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=X, y_train=Y, x_val=X + 1, y_val=Y, x_test=-X, y_test=Y)
    assert load(tmp_path / "a.npz").notes == (("unused_part", "x_val"), ("unused_part", "y_val"))
    for shade, name in enumerate(f"{part}/{k}" for part in ("train", "val", "test") for k in "ab"):
        (tmp_path / name).mkdir(parents=True)
        Image.new("L", (2, 2), shade).save(tmp_path / name / "0.png")
    assert load(tmp_path).notes == (("unused_part", "val"),)


def printed(path):
    cells = [np.array2string(row, formatter={"all": lambda v: repr(float(v))}) for row in X]
    VECTORS.assign(embedding=cells).to_csv(path, index=False)


def records(frame):
    return frame.to_dict("records")


def json_lines(frame):
    return "".join(json.dumps(row) + "\n" for row in records(frame))


FIXED = pa.table({"v": pa.FixedSizeListArray.from_arrays(X.ravel(), 6), "label": Y})
MIXED = pd.DataFrame({"a": X[:, 0], "u": list(X[:, 1:3]), "d": X[:, 3], "v": list(X[:, 4:])})
NESTED = pd.DataFrame({"x": records(WIDE), "label": Y})
TABLES = {
    "list.parquet": VECTORS.to_parquet,
    "fixed.parquet": lambda path: pq.write_table(FIXED, path),
    "mixed.parquet": MIXED.assign(label=Y).to_parquet,
    "list.csv": lambda path: LISTS.to_csv(path, index=False),
    "no header.csv": lambda path: LISTS.to_csv(path, index=False, header=False),
    "printed.csv": printed,
    "rows.json": lambda path: path.write_text(json.dumps(records(WIDE.assign(label=Y)), indent=1)),
    "marked.json": lambda path: path.write_text(json.dumps(records(LISTS)), "utf-8-sig"),
    "lines.json": lambda path: path.write_text(json_lines(LISTS)),
    "nested.jsonl": lambda path: path.write_text(json_lines(NESTED)),
    "list.jsonl.gz": lambda path: path.write_bytes(gzip.compress(json_lines(LISTS).encode())),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_of_vectors_and_of_records(tmp_path, name):
    TABLES[name](tmp_path / name)
    assert_clean(load(tmp_path / name))


def test_vectors_in_memory():
    assert_clean(data := load(VECTORS))
    assert data.feature_names == tuple(f"embedding[{i}]" for i in range(6))
    assert_clean(load(VECTORS["embedding"], VECTORS["label"]))
    assert_clean(load(LISTS[["embedding"]], Y))


def test_a_column_of_vectors_counts_as_one():
    frame = VECTORS.assign(tokens=[[1, 2, 3][: 2 + k % 2] for k in Y], side=["l", "r"] * 45)
    assert_refused(frame, "row 1, column 3 ('tokens')", "no vector of 3", "drop_columns")
    assert_clean(load(frame, label_column=2, drop_columns=[3, "side"]))
    data = load(frame, drop_columns="tokens")
    assert data.feature_names[5:] == ("embedding[5]", "side=l", "side=r")
    np.testing.assert_array_equal(data.train_x[:, :6], CLEAN.train_x)
    shorter = VECTORS.assign(embedding=list(X[:, :5]))
    assert_refused(VECTORS, "The test data frame, row 1", "no vector of 6", test=shorter)


def test_a_missing_vector_is_a_gap():
    frame = VECTORS.assign(embedding=[None, *X[1:]])
    assert_refused(frame, "row 1, column 1 ('embedding') is empty")
    assert dict(load(frame, missing="drop").notes)["incomplete_rows"] == "1"
    assert dict(load(frame, missing="fill").notes)["filled_numbers"] == "6"


def test_records_of_words(tmp_path):
    frame = pd.DataFrame({"sky": ["rain", "sun"] * 45, "label": NAMES[Y]})
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    data = load(tmp_path / "a.jsonl")
    assert (data.feature_names, data.class_names) == (("sky=rain", "sky=sun"), tuple(NAMES))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WIDE.to_json(), "no list of records"),
        (WIDE.to_json(orient="split", indent=1), "row 1 is no JSON record"),
        (WIDE.to_json(orient="values"), "no list of records"),
        (json_lines(LISTS)[:-9], "row 90 is no JSON record"),
        ('[\n{"a": 1},\n{"a": 2,}]', "row 3 is no JSON record"),
    ],
    ids=["columns", "split", "values", "cut", "comma"],
)
def test_other_json_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    assert_refused(tmp_path / "a.json", cause, 'orient="records"')


ZONES = np.arange(90) % 4 + 1


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(
    "zone",
    [pd.Categorical(ZONES), pd.Categorical(ZONES.astype(str)), ZONES.astype(str)],
    ids=range(3),
)
def test_declared_categories_are_no_numbers(tmp_path, zone, in_file):
    source = pd.DataFrame({"x": X[:, 0], "zone": zone, "label": NAMES[Y]})
    if in_file:
        source.to_parquet(source := tmp_path / "a.parquet")
    assert load(source).feature_names == ("x", "zone=1", "zone=2", "zone=3", "zone=4")


def test_a_table_that_is_all_strings_declares_nothing():
    frame = pd.DataFrame({"zone": ZONES, "label": Y}).astype(str)
    assert load(frame).feature_names == ("zone",)


def hub_file(path, labels, names=("oak", "ash", "elm"), column="label"):
    features = {column: {"names": names, "_type": "ClassLabel"}, "a": {"_type": "Value"}}
    table = pa.Table.from_pandas(WIDE.assign(**{column: labels}))
    note = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(note), path)
    return path


@pytest.mark.parametrize("column", ["label", "tree"])
def test_declared_class_names_and_the_code_for_no_label(tmp_path, column):
    path = hub_file(tmp_path / "a.parquet", [-1] * 4 + [*Y[4:]], column=column)
    data, clean = load(path), load(X[4:], Y[4:])
    assert_holds(data, clean.train_x, clean.train_y, clean.test_x, clean.test_y)
    assert (data.class_names, dict(data.notes)["unlabelled_rows"]) == (("oak", "ash", "elm"), "4")
    assert load(path, rename_labels={-1: "", 1: 2}).class_names == ("oak", "elm")
    assert load(path, class_names=[*"012"]).class_names == tuple("012")


def test_a_test_file_must_have_labels_and_number_them_alike(tmp_path):
    path = hub_file(tmp_path / "a.parquet", Y)
    other = hub_file(tmp_path / "b.parquet", Y, ["ash", "elm", "oak"])
    assert_refused(path, "b.parquet declares other classes", test=other)
    assert_refused(path, "b.parquet has no labels", test=hub_file(other, -1))


@pytest.mark.parametrize("features", [WIDE, VECTORS["embedding"]], ids=["frame", "series"])
def test_labels_in_another_order_are_not_paired_by_position(features):
    y = pd.Series(Y).sample(frac=1, random_state=0)
    assert_refused(features, "differ in their index", "y.loc[X.index]", labels=y)
    assert_clean(load(features, y.loc[features.index]))
    assert_refused(features, "index", labels=Y, test=(features, y))
    some = features.set_axis(range(100, 280, 2))
    assert_clean(load(some, pd.Series(Y)))
    assert_refused(some, "index", labels=pd.Series(Y, index=some.index + 2))


@pytest.mark.parametrize("labels", [NAMES[Y], Y], ids=["words", "numbers"])
def test_parts_that_hold_their_folders_column_as_polars_writes_them(tmp_path, labels):
    frame = WIDE.assign(label=labels)
    for label, part in frame.groupby("label"):
        (tmp_path / f"label={label}").mkdir()
        part.to_parquet(tmp_path / f"label={label}/00000000.parquet", index=False)
    clean = load(frame.sort_values("label", kind="stable"))
    assert_holds(load(tmp_path), clean.train_x, clean.train_y, clean.test_x, clean.test_y)
    assert_refused(tmp_path, "reorders rows", labels=Y)


@pytest.mark.parametrize("row", ["1.5,a,{2}", "1.5, a, {0.5} % heavy", "{0 1.5, 1 a}, {2}"])
def test_instance_weights_are_refused_by_name(tmp_path, row):
    head = "@relation r\n@attribute x real\n@attribute one {1}\n@attribute class {a,b}\n@data\n"
    (tmp_path / "a.arff").write_text(f"{head}1,1,a\n{{0 2, 2 b}}\n{row}\n")
    assert_refused(tmp_path / "a.arff", "row 8 has an instance weight")


def test_a_strict_workbook_is_refused_by_name(tmp_path):
    WIDE.assign(label=Y).to_excel(tmp_path / "a.xlsx")
    usual = b"schemas.openxmlformats.org/officeDocument/2006"
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(usual, b"purl.oclc.org/ooxml/officeDocument"))
    assert_refused(tmp_path / "b.xlsx", "Strict Open XML")


@pytest.mark.parametrize("units", ["-,-,-,-,-,-,-", "-,-,-,-,-,-,", "-,-,cm,-,-,-,-"])
def test_a_row_of_units_that_are_dashes(tmp_path, units):
    text = WIDE.assign(label=Y).to_csv(index=False)
    (tmp_path / "a.csv").write_text(text.replace("\n", f"\n{units}\n", 1))
    assert_refused(tmp_path / "a.csv", "row 2", "units", missing="fill")
    assert_clean(with_the_suggested_line(tmp_path / "a.csv"))
