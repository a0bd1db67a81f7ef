"""A column's role is inferred where it is plain, and otherwise the user is asked."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from datafiles import assert_refused

from mnistreg.data import DataError, load

N = 60
RNG = np.random.default_rng(0)
X = RNG.normal(30, 5, (N, 2)).round(1)
Y = np.arange(N) % 3
A, B = X.T
WORDS = np.array(["rose", "setosa", "tulip"])[Y]
SEX = RNG.choice(["F", "M"], N)
ONE_HOT = np.eye(3, dtype=int)[Y].T
CLEAN = load(X, Y)


@pytest.fixture
def save(tmp_path):
    def save(*unnamed, name="table.csv", style=None, **named):
        frame = pd.DataFrame(named or dict(enumerate(unnamed)))
        frame.to_csv(tmp_path / name, **{"index": False, "header": bool(named)} | (style or {}))
        return tmp_path / name

    return save


def is_clean(data):
    return data.fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize(
    "first",
    [RNG.integers(1, 3, N), RNG.integers(1, 5, N), SEX, np.arange(N) % 20 + 1],
    ids=["binary", "four values", "text", "a counter"],
)
@pytest.mark.parametrize(
    "last", [Y, np.arange(N) % 10, np.arange(N) // 56], ids=["three", "ten", "rare"]
)
def test_first_and_last_could_both_be_labels(save, first, last):
    path = save(first, A, B, last)
    assert_refused(path, "could be labels", "column 1", "column 4", "label_column = ")
    assert load(path, label_column=-1, drop_columns=1).fingerprint == load(X, last).fingerprint


@pytest.mark.parametrize(
    "columns",
    [(Y, A, B), (A, B, Y), (A, WORDS, B), (np.arange(N), A, B, Y), (A, B, *ONE_HOT)],
    ids=["first", "last", "words", "after row numbers", "one-hot"],
)
def test_the_only_likely_column_is_the_label(save, columns):
    assert is_clean(load(save(*columns)))


def test_neither_a_rounded_measurement_nor_a_corner_pixel_is_a_rival(save):
    assert load(save(np.arange(N) % 7 / 10, B, Y)).n_classes == 3
    pixels = RNG.integers(0, 5, (64, N))
    pixels[-1] = np.r_[1:5, np.zeros(N - 4)]
    assert load(save(Y, *pixels)).n_classes == 3


def test_a_table_as_wide_as_a_tiny_image_is_no_image(save):
    path = save(Y, *RNG.normal(size=(15, N)), np.arange(N) // 56)
    assert_refused(path, "could be labels: column 1, column 17")


def test_where_no_column_is_likelier_it_stops(save):
    assert_refused(save(sex=SEX, a=A, kind=WORDS), "'sex'", "'kind'", "label_column")
    assert_refused(save(floor=Y, a=A, grade=Y[::-1]), "'floor'", "'grade'", "label_column")


def test_text_features_are_one_hot_coded_or_dropped(save):
    path = save(sex=SEX, a=A, b=B, y=Y)
    data = load(path)
    assert data.feature_names == ("sex=F", "sex=M", "a", "b")
    assert data.fingerprint == load(np.c_[SEX == "F", SEX == "M", X], Y).fingerprint
    assert is_clean(load(path, drop_columns=["sex"]))
    coded = load(save(floor=np.arange(N) % 2 + 4, a=A, label=Y), one_hot_columns="floor")
    assert coded.feature_names == ("floor=4", "floor=5", "a")


@pytest.mark.parametrize(
    "words",
    [
        ("20-29", "30-39", "40+"),
        ("1 - 4 yrs", "< 1 yr", "> 4 yrs"),
        ("<=50K", ">50K", "≥90K"),
        ("(-inf, 10]", "(10, 20]", "(20, inf]"),
        ("$0–$9", "$10 to $19", "20 or more"),
    ],
)
def test_ranges_are_categories(save, words):
    data = load(save(band=np.repeat(words, N // 3), a=A, label=Y))
    assert data.feature_names == (*(f"band={word}" for word in words), "a")


@pytest.mark.parametrize("form", ["{} cm", "${}", "2024-01-0{}", "2024-0{}", "1{}:00-20:00"])
def test_quantities_and_dates_are_no_categories(save, form):
    path = save(note=[form.format(k + 1) for k in Y], a=A, label=Y)
    assert_refused(path, "'note'", 'drop_columns = ["note"]')


def test_one_range_among_quantities(save):
    masses = ["3-4 kg", *(f"{k} kg" for k in Y[1:])]
    with pytest.raises(DataError, match="one_hot_columns") as caught:
        load(save(mass=masses, label=Y))
    assert "drop_columns" not in str(caught.value)  # no feature would be left


def test_a_refusal_lists_every_fault_and_its_settings_fix_them(save):
    names, typos = [f"Ms {i}" for i in range(N)], [*A[1:], "3o"]
    columns = {"skip": A, "who": names, "a": A, "typo": typos, "late": B, "b": B, "label": Y}
    path = save(**columns | {"a": [*A[:-1], None]})
    test = save(
        **columns | {"who": [f"Mr {i}" for i in range(N)], "late": [*B[1:], "x"], "a": -A},
        name="test.csv",
    )
    with pytest.raises(DataError) as caught:
        load(path, test=test, drop_columns="skip")
    *faults, columns_fix, gaps_fix = str(caught.value).splitlines()
    assert [re.search(r"\('(\w+)'\)", line)[1] for line in faults] == ["who", "typo", "late", "a"]
    assert "test.csv, row 61" in faults[2]
    fixes = (
        re.search(r"drop_columns = \[.*?]", columns_fix),
        re.search(r'missing = "\w+"', gaps_fix),
    )
    settings = tomllib.loads("\n".join(fix[0] for fix in fixes))
    assert load(path, test=test, **settings).feature_names == ("a", "b")


def test_a_long_refusal_still_names_every_column(save):
    texts = {f"note {k}": [f"Ms {i}" for i in range(N)] for k in range(30)}
    gaps = {f"gap {k}": [None, *A[1:]] for k in range(30)}
    assert_refused(save(**texts, **gaps, label=Y), *texts, *gaps)


@pytest.mark.parametrize("labels", [Y, 10 * Y, Y + 0.5, np.arange(N) // 55])
@pytest.mark.parametrize("more", [{}, {"sex": SEX, "kind": WORDS}])
def test_the_list_of_possible_labels_holds_the_true_one(save, monkeypatch, labels, more):
    monkeypatch.setattr("mnistreg.data.tables.table.SAMPLE_ROWS", 20)
    with pytest.raises(DataError, match="'renewed'") as caught:
        load(save(a=A, renewed=labels, b=B, **more))
    assert "('a')" not in str(caught.value)


@pytest.mark.parametrize("text", [[f"Ms {a}" for a in A], [f"{k} cm" for k in Y]])
def test_text_that_is_no_category(save, text):
    assert_refused(save(note=text, a=A, label=Y), "'note'", "drop_columns", "one_hot_columns")


@pytest.mark.parametrize("name", ["PassengerId", "patient_id", "ID", "编号"])
def test_a_named_id_is_left_out(save, name):
    path = save(**{name: RNG.permutation(N) + 500}, a=A, b=B, label=Y)
    assert is_clean(load(path))
    assert load(path, keep_columns=name).feature_names == (name, "a", "b")


def test_an_unnamed_id_is_refused(save):
    path = save(RNG.integers(10**6, 10**7, N), WORDS, A, B)
    assert_refused(path, "drop_columns = [1]", "keep_columns = [1]")
    assert is_clean(load(path, drop_columns=[1]))
    assert load(path, keep_columns=[1]).n_features == 3


@pytest.mark.parametrize("sides", [("Training", "PublicTest"), ("train", "val"), ("训练", "测试")])
@pytest.mark.parametrize("setting", [None, "Usage"])
def test_a_column_gives_the_split(save, sides, setting):
    data = load(save(emotion=Y, p0=A, p1=B, Usage=np.repeat(sides, [45, 15])), split_column=setting)
    assert data.fingerprint == load(X[:45], Y[:45], test=(X[45:], Y[45:])).fingerprint


def test_a_split_column_must_say_train_or_test(save):
    assert_refused(save(a=A, sex=SEX, label=Y), "row 2", '"train"', split_column="sex")


def test_named_one_hot_labels(save):
    path = save(a=A, b=B, **dict(zip(["cat", "dog", "eel"], ONE_HOT, strict=True)))
    assert_refused(path, "one-hot columns [3, 4, 5]", "label_column")
    data = load(path, label_column=[3, 4, 5])
    assert is_clean(data) and data.class_names == ("cat", "dog", "eel")
    assert is_clean(load(save(a=A, b=B, **{f"class_{k}": ONE_HOT[k] for k in range(3)})))


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_encodings(save, encoding):
    kinds = np.array(["丁", "乙", "甲"])[Y]
    path = save(长=A, 宽=B, 类别=kinds, style={"encoding": encoding, "sep": "\t"})
    assert_refused(path, "Set encoding", f'"{encoding}"')
    data = load(path, encoding=encoding)
    assert is_clean(data) and data.feature_names == ("长", "宽")
    assert_refused(path, "cannot be read as utf-9", "Set encoding", encoding="utf-9")


LAYOUTS = {
    "count line": ("60,2,rose,setosa,tulip\n", "{a},{b},{y}"),
    "write.table": ('"a" "b" "class"\n', '"{i}" {a} {b} "{word}"'),
    "padded quotes": ("", '{a}, {b}, "{word}"'),
    "single quotes": ("a,b,class\n", "{a},{b},'{word}, wild'"),
    "single quotes, no header": ("", "{a},{b},'{word}, wild'"),
    "single quotes, no need": ("'a','b','class'\n", "{a},{b},'{word}'"),
    "savetxt": ("# made by numpy on a Monday\n# a b class\n", "{a} {b} {y}"),
    "a comment as wide as the table": ("# a class\n", "{a} {b} {y}"),
    "quoted newline": ("a,b,class\n", '{a},{b},"{word}\nwild"'),
    "commas beside semicolons": ("a;b;class\n", "{a};{b};{word}, wild"),
}


@pytest.mark.parametrize(("top", "row"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_under_any_suffix(tmp_path, monkeypatch, top, row):
    monkeypatch.setattr("mnistreg.data.tables.grid.BLOCK_CELLS", 63)  # cuts a cell of two lines
    rows = [row.format(i=i + 1, a=A[i], b=B[i], y=Y[i], word=WORDS[i]) for i in range(N)]
    (tmp_path / "a.tra").write_text(top + "\n".join(rows))
    data = load(tmp_path / "a.tra", quote="'" if "'" in row else None)
    assert is_clean(data)
    assert data.class_names[0] in ("0", "rose", "rose, wild", "rose wild")


def test_logicals_and_typeset_minus_signs_are_numbers(save):
    hair = np.where(A > 30, "TRUE", "FALSE")
    data = load(save(hair=hair, b=[f"−{b}" for b in B], type=WORDS))
    assert data.fingerprint == load(np.c_[A > 30, -B], Y).fingerprint


def test_values_from_minus_one_to_one_can_be_images(save):
    pixels = RNG.normal(size=(256, N)).clip(-1, 1)
    assert load(save(Y * 1.0, *pixels, style={"sep": " "})).image_shape == (16, 16)


@pytest.mark.parametrize("header", [True, False])
def test_a_last_column_that_is_mostly_empty(save, header):
    path = save(label=WORDS, a=np.where(np.arange(N) % 5, np.nan, A), style={"header": header})
    assert ("filled_numbers", "96") in load(path, test=path, missing="fill").notes


def test_a_column_has_one_role(save):
    assert_refused(save(a=A, b=B, y=Y), "named twice", label_column="y", drop_columns=[3])


def test_standardising_uses_the_training_set_alone():
    x = np.c_[X, np.full(N, 0.1)]
    data = load(x[:40], Y[:40], test=(x[40:] + 100, Y[40:]), standardise=True)
    expected = (X[40:] + 100 - X[:40].mean(axis=0)) / X[:40].std(axis=0)
    np.testing.assert_allclose(data.test_x, np.c_[expected, np.zeros(20)])
    np.testing.assert_allclose(data.train_x.std(axis=0), [1, 1, 0])
    np.testing.assert_array_equal(data.raw.train_x, x[:40])
    assert data.largest_value == 1
