"""Missing values are refused, dropped or filled, and never in silence."""

import numpy as np
import pandas as pd
import pytest
from datafiles import assert_refused

from mnistreg.classifier import Coding
from mnistreg.data import DataError, DataWarning, load

RNG = np.random.default_rng(0)
WHOLE = pd.DataFrame(
    {
        "a": RNG.normal(30, 5, 64).round(2),
        "sex": RNG.choice(["F", "M"], 64),
        "label": np.arange(64) % 2,
    }
)
TRAIN = pd.DataFrame(
    {"a": [1, None, 2, 6], "b": [1, 2, 3, 4], "sex": ["F", "F", None, "F"], "label": [0, 0, 1, 1]}
)
TEST = pd.DataFrame({"a": [None, 1000], "b": [1000, None], "sex": [None, "F"], "label": [0, 1]})


def with_gaps(column, rows, gap=None):
    table = WHOLE.astype(object)
    table.loc[rows, column] = gap
    return table


@pytest.mark.parametrize("gap", ["", "NA", "?"])
@pytest.mark.parametrize("column", ["a", "sex", "label"])
def test_dropping(tmp_path, gap, column):
    with_gaps(column, [4, 9], gap).to_csv(path := tmp_path / "a.csv", index=False)
    assert_refused(path, "row 6", 'missing = "drop"')
    data = load(path, missing="drop")
    assert ("incomplete_rows", "2") in data.notes
    assert data.fingerprint == load(WHOLE.drop([4, 9])).fingerprint


@pytest.mark.parametrize("kind", ["float64", "Float64", "object"])
def test_gaps_in_a_frame(kind):
    table = with_gaps("a", [0]).astype({"a": kind})
    assert_refused(table, "row 1, column 1 ('a')", 'missing = "drop"', 'missing = "fill"')
    assert load(table, missing="drop").fingerprint == load(WHOLE[1:]).fingerprint


def test_dropping_that_changes_the_balance_is_reported():
    table = with_gaps("a", range(32)).assign(b=WHOLE.a, label=np.repeat(["ill", "well"], [40, 24]))
    said = "'ill' lost 32 of its 40 rows, 'well' lost 0 of its 24 rows. Set missing = \"fill\""
    with pytest.warns(DataWarning, match=said):
        (doubt,) = load(table, missing="drop").doubts
    assert (doubt.rivals, doubt.counts) == (("ill", "well"), ((32, 40), (0, 24)))
    data = load(table, missing="fill")
    assert np.bincount([*data.train_y, *data.test_y]).tolist() == [40, 24]
    assert not load(with_gaps("a", range(32)), missing="drop").doubts  # half of each class


def test_dropping_that_loses_a_class_is_reported():
    table = with_gaps("a", [0])
    with pytest.warns(DataWarning, match="'2' lost 1 of its 1"):
        load(table.assign(label=[2, *WHOLE.label[1:]]), missing="drop")
    assert_refused(table.assign(label=[1] + [0] * 63), "one class", '"fill"', missing="drop")


def test_filling_takes_the_training_sets_means():
    data = load(TRAIN, test=TEST, missing="fill")
    assert data.feature_names == ("a", "b", "sex=(missing)", "sex=F")
    assert data.train_x.tolist() == [[1, 1, 0, 1], [3, 2, 0, 1], [2, 3, 1, 0], [6, 4, 0, 1]]
    assert data.test_x.tolist() == [[3, 1000, 1, 0], [1000, 2.5, 0, 1]]
    assert {("filled_numbers", "3"), ("filled_words", "2")} <= set(data.notes)


@pytest.mark.parametrize("as_arrays", [False, True])
def test_held_out_rows_leak_nothing(as_arrays):
    def read(a):
        table = pd.DataFrame({"a": a, "b": np.arange(64) + 0.5})
        return load(table.to_numpy() if as_arrays else table, WHOLE.label, missing="fill")

    a = WHOLE.a.mask(np.arange(64) % 3 == 0).to_numpy()
    data = read(a)
    trained, held = (x[:, 1].astype(int) for x in (data.train_x, data.test_x))
    assert data.train_x[np.isnan(a[trained]), 0] == pytest.approx(np.nanmean(a[trained]))
    moved = a + 1000 * np.isin(np.arange(64), held)
    np.testing.assert_array_equal(read(moved).train_x, data.train_x)


@pytest.mark.parametrize("standardise", [False, True])
def test_new_rows_are_filled_alike(standardise):
    data = load(TRAIN, test=TEST, missing="fill", standardise=standardise)
    np.testing.assert_array_equal(Coding.of(data).rows(TEST), data.test_x)
    np.testing.assert_array_equal(Coding.of(data).rows([np.nan, 1000, 1, 0]), data.test_x[:1])


def test_new_rows_with_gaps_that_training_never_had():
    new = pd.DataFrame({"a": [None], "sex": [None]})
    data = load(WHOLE, missing="fill")
    assert Coding.of(data).rows(new)[0] == pytest.approx([data.train_x[:, 0].mean(), 0, 0])
    with pytest.raises(DataError, match=r"(?s)'a'.*'sex'.*missing=\"fill\""):
        Coding.of(load(WHOLE)).rows(new)


def test_a_column_with_no_value_is_constant():
    assert not load(WHOLE.assign(a=np.nan), missing="fill").train_x[:, 0].any()


def test_a_constant_column_stays_constant():
    table = pd.DataFrame({"a": np.arange(5000) / 7, "b": [None, 0.1, 0.1, 0.1] * 1250})
    assert (
        not load(table, np.arange(5000) % 3, missing="fill", standardise=True).train_x[:, 1].any()
    )


def test_words_that_begin_far_down():
    table = pd.DataFrame({"a": np.arange(1100) / 7, "b": [None] * 1050 + ["u"] * 50})
    data = load(table, np.arange(1100) % 2, missing="fill")
    assert data.feature_names == ("a", "b=(missing)", "b=u")


def test_filling_keeps_a_class_called_na_until_it_is_renamed():
    table = WHOLE.assign(label=np.resize(["AS", "EU", "NA"], 64))
    assert load(table, missing="fill").class_names == ("AS", "EU", "NA")
    assert load(table, missing="fill", rename_labels={"NA": ""}).class_names == ("AS", "EU")
    assert_refused(table, "has no labels", test=table.assign(label=None), missing="fill")


@pytest.mark.parametrize("gap", [None, "?", "null"])
def test_no_label_is_filled(gap):
    data = load(with_gaps("label", [3], gap), missing="fill")
    assert ("unlabelled_rows", "1") in data.notes
    assert data.fingerprint == load(WHOLE.drop(3)).fingerprint


def test_one_hot_labels_with_a_gap():
    table = WHOLE.drop(columns="label").assign(no=1 - WHOLE.label, yes=WHOLE.label[1:])
    assert_refused(table, "row 1", "an empty cell", label_column=["no", "yes"])
    data = load(table, label_column=["no", "yes"], missing="drop")
    assert data.fingerprint == load(WHOLE[1:]).fingerprint


def test_a_missing_date_is_no_class(tmp_path):
    days = pd.to_datetime([None, *np.array(["2024-01-01", "2024-01-02"])[WHOLE.label[1:]]])
    WHOLE.assign(label=days).to_parquet(path := tmp_path / "a.parquet")
    assert_refused(path, "row 1 has no label", "an empty cell", "column 3 ('label')")
    assert load(path, missing="drop").fingerprint == load(WHOLE[1:]).fingerprint
    for labels in (days.to_numpy(), days.astype(object)):
        assert_refused((WHOLE[["a"]].to_numpy(), labels), "row 1 has no label")
