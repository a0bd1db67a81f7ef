"""What could be misread ends in the right reading, or in a refusal with the line to paste."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from datafiles import assert_refused, with_the_suggested_line
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file, load_digits

from mnistreg import load, solve

N = 210
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(50, 10, (N, 2)).round(1), columns=["a", "b"])
KINDS = np.array(["apple", "pear", "plum"], object)[np.arange(N) % 3]
TABLE = X.assign(label=KINDS)
CLEAN = load(TABLE).fingerprint


@pytest.fixture
def save(tmp_path):
    def save(table):
        table.to_csv(tmp_path / "t.csv", index=False)
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize(("typo", "count"), [("Apple", 30), ("apple.", 2), ("appel", 1)])
def test_a_typo_in_a_label(save, typo, count):
    path = save(
        TABLE.assign(label=TABLE.label.mask(TABLE.index.isin(range(0, 3 * count, 3)), typo))
    )
    assert_refused(path, f"row 2 has the label '{typo}'", "a typo for 'apple'")
    assert with_the_suggested_line(path).fingerprint == CLEAN
    assert load(path, rename_labels={typo: typo}).n_classes == 4
    assert load(path, class_names=["a", "b", "c", "d"]).n_classes == 4


def test_a_terminals_colours_are_no_part_of_a_label(save):
    data = load(save(TABLE.assign(label=["\x1b[32mapple\x1b[0m", *KINDS[1:]])))
    assert data.fingerprint == CLEAN


def test_genotypes_differ_by_case():
    assert load(TABLE.assign(label=np.resize(["AA", "Aa", "aa"], N))).n_classes == 3


def test_spellings_of_a_category_are_one_feature():
    ages = np.resize(["20-29", "Older"], N).tolist()
    messy = TABLE.assign(age=["20–29", "older", *ages[2:]])
    data = load(messy)
    assert data.fingerprint == load(TABLE.assign(age=ages)).fingerprint
    assert ("respelt_word", "older → Older") in data.notes
    optimum = solve(data)
    assert optimum.predict(messy).tolist() == optimum.predict(TABLE.assign(age=ages)).tolist()


@pytest.mark.parametrize("missing", [None, "fill"])
def test_a_rare_na_among_labels(save, missing):
    path = save(pd.concat([TABLE, TABLE[:20].assign(a=0.5, label="NA")]))
    assert_refused(path, "row 212 has the label 'NA'", missing=missing)
    assert with_the_suggested_line(path, missing=missing).fingerprint == CLEAN


def test_a_header_of_years(save):
    path = save(TABLE.set_axis(["2023", "2024", "group"], axis=1))
    assert with_the_suggested_line(path).fingerprint == CLEAN


@pytest.mark.parametrize("survived", [np.arange(N) % 2, np.resize(["no", "yes"], N)])
def test_a_feature_named_class(save, survived):
    table = pd.DataFrame({"class": RNG.integers(1, 4, N), **X, "survived": survived})
    assert_refused(save(table), "could be labels", "'class'", "'survived'")
    assert load(table[["class", "a", "b"]]).n_classes == 3
    assert load(table[["survived", "a", "b", "class"]]).n_classes == 3


def test_a_count_in_the_first_column_is_no_rival_of_words_in_the_last():
    table = pd.DataFrame({"children": np.arange(N) % 14, **X, "kind": KINDS})
    assert load(table).class_names == ("apple", "pear", "plum")


@pytest.mark.parametrize("form", ["arff", "parquet"])
def test_a_declared_na_is_a_value(tmp_path, form):
    table = X.assign(region=np.resize(["EU", "NA"], N), label=["NA"] * 9 + [*KINDS[9:]])
    path = tmp_path / f"t.{form}"
    if form == "parquet":
        table.to_parquet(path)
    else:
        kinds = "a real", "b real", "region {EU,NA}", "label {NA,apple,pear,plum}"
        head = "@relation t\n" + "".join(f"@attribute {kind}\n" for kind in kinds) + "@data\n"
        path.write_text(head + table.to_csv(index=False, header=False))
    data = load(path, missing="drop")
    assert len(data.train_y) + len(data.test_y) == N
    assert ("region=NA" in data.feature_names, "NA" in data.class_names) == (True, True)


def workbook(path, saved):
    """Write a workbook with a column of formulas, whose XML is replaced by `saved`."""
    book = openpyxl.Workbook()
    for row in [["a", "b", "label"], *([a, f"={b}", label] for a, b, label in TABLE.values)]:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, re.sub(r"<f>(.*?)</f><v ?(/>|></v>)", saved, text))
    return path


def test_formulas_count_only_by_their_saved_values(tmp_path):
    for unsaved in (r"<f>\1</f>", r"<f>\1</f><v>0</v>"):
        path = workbook(tmp_path / "t.xlsx", unsaved)
        assert_refused(path, "cell B2 has a formula", "Open the workbook", missing="fill")
    assert load(workbook(path, r"<f>\1</f><v>\1</v>")).fingerprint == CLEAN


def test_a_delta_lake_table_is_refused_by_name(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    TABLE.to_parquet(tmp_path / "part-00000.parquet")
    assert_refused(tmp_path, "Delta Lake", "deleted rows")


def test_an_apostrophe_is_a_quote_only_if_the_settings_say_so(save):
    path = save(TABLE.assign(label="'" + KINDS + "'"))
    assert load(path).class_names[0] == "'apple'"
    assert load(path, quote="'").class_names[0] == "apple"


def test_square_rows_that_are_no_images(tmp_path, rng):
    y, (digits, labels) = np.arange(N) % 2, load_digits(return_X_y=True)
    answers, embeddings = rng.integers(1, 6, (N, 64)), rng.normal(size=(N, 144))
    unit = abs(embeddings) / np.linalg.norm(embeddings, axis=1, keepdims=True)
    dump_svmlight_file(digits, labels, str(tmp_path / "t.svm"))
    for source in [
        (answers, y),
        (embeddings, y),
        (unit, y),
        (pd.DataFrame(embeddings).add_prefix("pixel"), y),
        (pd.DataFrame(digits).add_prefix("q"), labels),
        (csr_array(digits), labels),
        tmp_path / "t.svm",
    ]:
        assert load(source).image_shape is None
    for pixels in (digits, digits / 17, digits / 8 - 1, pd.DataFrame(digits)):
        assert load(pixels, labels).image_shape == (8, 8)
