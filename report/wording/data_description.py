"""This module says in one line, for the terminal, what data was read."""

from itertools import groupby
from operator import itemgetter

from mnistreg import Dataset
from mnistreg.data.errors import listing

from . import formats


def describe(data: Dataset) -> str:
    shape = "×".join(map(str, data.image_shape or ()))
    names = ", ".join(data.class_names[:12])
    if data.n_classes > 12:
        names += ", …"
    low, high = data.raw.value_range
    notes = "".join(
        f"; {key.replace('_', ' ')}: {listing(value for _, value in alike)}"
        for key, alike in groupby(data.notes, itemgetter(0))
    )
    if data.standardised:
        notes += "; standardised"
    return formats.one_line(
        f"Data: {len(data.train_y):,} training and {len(data.test_y):,} test examples, "
        + (f"{shape} images" if shape else f"{data.n_features:,} features")
        + f", values from {low:g} to {high:g}, {data.n_classes:,} classes ({names}){notes}"
    )
