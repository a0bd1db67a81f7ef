"""Copied rows, counters, copies of the label and rows of sums never reach the model."""

import numpy as np
import pandas as pd
import pytest
from datafiles import assert_refused, with_the_suggested_line
from sklearn.datasets import load_iris

from mnistreg import load, solve

N = 700
RNG = np.random.default_rng(0)
Y = np.arange(N) // 350  # sorted by class
NOISE = pd.DataFrame(RNG.normal(50, 10, (N, 4)).round(1), columns=list("abcd"))
TABLE = NOISE.assign(label=Y)
CLEAN = load(TABLE).fingerprint


@pytest.fixture
def save(tmp_path):
    def save(table, name="t.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def shared_rows(data):
    return {row.tobytes() for row in data.train_x} & {row.tobytes() for row in data.test_x}


@pytest.mark.parametrize("flipped", [0, 4])
@pytest.mark.parametrize("values", [2, 1000])
def test_copies_stay_on_one_side(rng, flipped, values):
    x, y = np.tile(rng.integers(values, size=(240, 150)), (3, 1)), np.tile(np.arange(240) % 2, 3)
    y[:flipped] ^= 1
    data = load(x, y)
    assert not shared_rows(data) and ("copies_kept_together", "480") in data.notes
    assert (len(data.train_y), len(data.test_y)) == (615, 105)
    assert solve(data).test_accuracy == pytest.approx(0.5, abs=0.17)


@pytest.mark.parametrize("columns", [1, 3, 8])
def test_rows_of_a_few_categories_agree_by_chance(rng, columns):
    x = rng.integers(0, 2, (900, columns)) ^ (rng.random((900, 1)) < 0.3)
    y = x[:, 0] ^ (rng.random(900) < 0.1)
    assert shared_rows(load(x, y))
    assert len(load(x[:700], y[:700], test=(x[700:], y[700:])).test_y) == 200


def test_a_test_set_of_copies_is_refused(save):
    path = save(TABLE)
    assert_refused(path, "u.csv, row 2 is a copy", "140 of the 140", test=save(TABLE[::5], "u.csv"))
    split = save(pd.concat([TABLE.assign(part="train"), TABLE[::5].assign(part="test")]))
    assert_refused(split, "row 702 is a copy")
    assert not shared_rows(with_the_suggested_line(split))


def test_a_few_copies_are_left_out_of_a_test_set():
    data = load(TABLE[::2], test=pd.concat([TABLE[1::2], TABLE[::70]]))
    assert (len(data.test_y), dict(data.notes)["copied_test_rows"]) == (350, "10")
    assert not shared_rows(data)


COUNTERS = {
    "from 1": np.arange(N) + 1,
    "in tens, falling": 9000 - 10 * np.arange(N),
    "with gaps": np.arange(N) * 4 // 3,
    "shuffled": RNG.permutation(N),
}


@pytest.mark.parametrize("counter", COUNTERS.values(), ids=COUNTERS)
def test_a_counter_is_left_out_wherever_it_stands(save, counter):
    path = save(TABLE.assign(record=counter)[["a", "b", "record", "c", "d", "label"]])
    data = load(path)
    assert data.fingerprint == CLEAN and ("dropped_column", "record") in data.notes
    assert load(path, keep_columns="record").n_features == 5


def test_a_repeated_id_is_left_out_and_large_numbers_are_not():
    assert load(TABLE.assign(store_id=np.arange(N) % 9)).fingerprint == CLEAN
    prices = TABLE.assign(a=RNG.integers(10**4, 10**6, N))
    assert load(prices).n_features == load(prices.sort_values("a")).n_features == 4


def test_a_time_that_rises_through_sorted_classes_is_refused(save):
    table = NOISE.assign(time=RNG.exponential(size=N).cumsum())
    assert_refused(save(table.assign(label=Y)), "'time' follows the order of the rows")
    assert with_the_suggested_line(save(table.assign(label=Y))).fingerprint == CLEAN
    assert_refused((np.c_[NOISE, np.arange(N)], Y), "'#5' follows the order of the rows")


COPIES = {
    "a code": {"code": 10 * Y},
    "words": {"code": np.where(Y, "yes", "no")},
    "with typos": {"code": Y ^ (np.arange(N) % 200 == 0)},
    "with gaps": {"code": np.where(np.arange(N) % 9, Y, np.nan)},
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_copy_of_the_label_is_refused(save, copy):
    path = save(TABLE.assign(**copy, note="x"))
    keys = {"missing": "fill", "drop_columns": ["note"]}
    assert_refused(path, "'code' is the label in another form", **keys)
    assert with_the_suggested_line(path, **keys).fingerprint == CLEAN
    assert "code" in load(path, keep_columns="code", **keys).feature_names[4]


def test_iris_with_its_species_or_its_one_hot_labels():
    iris = load_iris(as_frame=True)
    assert_refused(iris.frame.assign(species=iris.target_names[iris.target]), "'species'")
    dummies = pd.get_dummies(iris.target, prefix="is")
    assert_refused(iris.frame.join(dummies), 'drop_columns = ["is_0", "is_1", "is_2"]')
    assert_refused((iris.frame.to_numpy(), iris.target), "'#5' is the label")
    assert load(iris.frame.join(dummies["is_0"])).n_features == 5  # it identifies only one class


@pytest.mark.parametrize("label", [350, "Grand Total", "合计", None])
@pytest.mark.parametrize("place", [0, 300, N])
def test_a_row_of_sums_is_left_out(save, label, place):
    sums = pd.DataFrame([{**NOISE.sum().round(), "label": label}])
    data = load(save(pd.concat([TABLE[:place], sums, TABLE[place:]])), header_rows=1)
    assert data.fingerprint == CLEAN and ("dropped_row_of_sums", str(place + 2)) in data.notes


@pytest.mark.parametrize("label", ["Grand Total", "合计", "Average", "0.5"])
def test_another_summary_is_refused_by_its_label(save, label):
    table = TABLE if label == "0.5" else TABLE.assign(label=np.where(Y, "yes", "no"))
    path = save(pd.concat([table, pd.DataFrame([{**NOISE.mean(), "label": label}])]))
    assert_refused(path, f"row 702 has the label '{label}'")
    assert with_the_suggested_line(path).fingerprint == CLEAN


def test_a_total_among_categories_is_refused():
    assert_refused(TABLE.assign(age=[*np.resize(["young", "old"], N - 1), "Total"]), "'Total' once")
