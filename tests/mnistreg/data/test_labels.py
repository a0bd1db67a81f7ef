"""Labels may be spelt in several ways."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from datafiles import assert_refused

from mnistreg.classifier import Coding
from mnistreg.data import DataError, load

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(42, 2)), np.arange(42) % 2


def labelled(*names):
    return pd.DataFrame(X, columns=["a", "b"]).assign(label=np.resize(names, 42))


def test_the_refusal_of_a_test_files_spelling_holds_its_fix():
    train, test = labelled("high", "low"), labelled("high.", "LOW").assign(a=0.5)
    with pytest.raises(DataError) as caught:
        load(train, test=test)
    settings = tomllib.loads(re.search(r"rename_labels = \{.*\}", str(caught.value))[0])
    data = load(train, test=test, **settings)
    assert (data.class_names, data.test_y.tolist()) == (("high", "low"), Y.tolist())
    assert ("renamed_label", "LOW → low") in data.notes


@pytest.mark.parametrize(
    ("written", "renames", "names"),
    [
        (["a", "b", "c", "b"], {"c": "a"}, ["a", "b"]),
        (["a", "b"], {"a": "b", "b": "a"}, ["b", "a"]),
        ([0, 1, 0, 2], {2: 1}, [0, 1]),
        (["0.0", "1.0"], {"0": "no", "1": "yes"}, ["no", "yes"]),
        (["0", "1", "O", "1"], {"O": "0"}, [0, 1]),
        (["a", "?"], {"?": "unknown"}, ["a", "unknown"]),
    ],
)
@pytest.mark.parametrize("as_arrays", [False, True])
def test_renaming(written, renames, names, as_arrays):
    table = labelled(*written)
    source = (X, table.label.to_numpy()) if as_arrays else table
    test = (-X, source[1]) if as_arrays else table.assign(a=0.5)
    data = load(source, test=test, rename_labels=renames)
    for y in (data.train_y, data.test_y):
        assert Coding.of(data).class_labels[y].tolist() == names * 21


def test_renaming_a_label_that_is_not_there():
    assert_refused(labelled("a", "b"), "names 'A'", "'a', 'b'", rename_labels={"A": "b"})


@pytest.mark.parametrize(
    ("train", "test", "names"),
    [("-1 +1", "-1 1", "-1 1"), ("-1 +1 -1 1", "-1 +1", "-1 1"), ("-1 +1", "-1 +1", "-1 +1")],
)
def test_a_plus_sign_makes_no_class(tmp_path, train, test, names):
    for name, labels, x in ("train", train, X), ("test", test, -X):
        rows = zip(np.resize(labels.split(), 42), x, strict=True)
        (tmp_path / name).write_text("".join(f"{y} 1:{a} 2:{b}\n" for y, (a, b) in rows))
    data = load(tmp_path / "train", test=tmp_path / "test")
    assert data.class_names == tuple(names.split())
    assert data.train_y.tolist() == data.test_y.tolist() == Y.tolist()
