"""Reads a table's rows, and picks those that are used: by their gaps, and by a split column."""

from collections import Counter
from itertools import compress
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data import gaps, labels, leaks
from mnistreg.data.cells import NO_LABEL, NO_NUMBER, as_number, as_text
from mnistreg.data.dataset import DataError, Doubt
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import Stored, quoted, side_named
from mnistreg.data.tables import values
from mnistreg.data.tables.columns import Roles
from mnistreg.data.tables.faults import Fault, in_cell
from mnistreg.data.tables.values import Values


class Reading(NamedTuple):
    found: Values  # with the labels among its words
    faults: list[Fault]
    doubts: list[Doubt]
    left_out: list[str]  # the labels of the rows with gaps
    sums: list[int]  # the rows that were left out for holding the others' sums


def read(roles: Roles, coded: list[bool], options: ReadOptions) -> Reading:
    """Gaps are faults unless `missing` deals with them. Nothing can stand in for a label."""
    table, label = roles.table, roles.labels[0]
    pictures = roles.features if roles.has_images else []
    words = list(compress(roles.features, coded))
    numeric = [] if pictures else list(compress(roles.features, np.logical_not(coded)))
    words += [] if roles.split is None else [roles.split]
    found, faults = values.read(table, numeric, words, roles.labels + pictures)
    found.words[label] = _label_texts(roles, found)
    sums = found.rows[leaks.rows_of_sums(found.numbers)].tolist()
    found = found.take(~np.isin(found.rows, sums))
    texts = found.words[label]

    handles_gaps = options.missing in ("drop", "fill")
    no_label = table.gap_marks(label) if options.missing == "drop" else NO_LABEL
    if handles_gaps and not table.holds_words(label) and label not in table.nominal:
        no_label = NO_NUMBER
    names = {text: labels.whole_number(labels.renamed(text, options.renames)) for text in {*texts}}
    labelled = np.array([names[text].lower() not in no_label for text in texts])
    if not labelled.any():
        raise DataError(f"{table.name} has no labels: {table.describe(label)} is empty.")
    if not handles_gaps:
        is_unwanted = np.isin(texts, [text for text in names if text and not names[text]])
        for at in np.flatnonzero(~labelled & ~is_unwanted)[:1]:
            faults.append(in_cell(table, found.rows[at], label, texts[at], is_gap=True))
        return Reading(found.take(~is_unwanted), faults, [], texts[is_unwanted].tolist(), sums)

    kept = labelled & found.complete if options.missing == "drop" else labelled
    if not kept.any():
        raise DataError(
            f'{table.name} has a gap in every row. Under [data], set missing = "fill", or set '
            "drop_columns to the columns that are mostly empty."
        )
    before, after = (Counter(names[text] for text in texts[some]) for some in (labelled, kept))
    doubts = gaps.imbalance(table.name, before, after)
    faults = [fault for fault in faults if not fault.is_gap]
    return Reading(found.take(kept), faults, doubts, texts[~kept].tolist(), sums)


def split(roles: Roles, column: int, found: Values, has_test: bool) -> tuple[list[Values], int]:
    """The training rows, any test rows that are needed, and the number of the others."""
    table = roles.table
    texts = found.words[column]
    sides = [side_named(text) if text else "neither" for text in texts]
    if None in sides or "train" not in sides:
        row = sides.index(None) if None in sides else 0
        raise DataError(
            f"{table.name}, row {found.rows[row]}, {table.describe(column)} holds "
            f'{quoted(texts[row])}. To split the data it must say "train" for some rows, and '
            '"test" or "validation" for the others. Otherwise name it under [data], in '
            "label_column or drop_columns."
        )
    held = [side for side in ("test", "validation") if side in sides and not has_test]
    sets = [found.take(np.array(sides) == side) for side in ["train", *held[:1]]]
    return sets, len(sides) - sum(len(side.rows) for side in sets)


def _label_texts(roles: Roles, found: Values) -> Numbers:
    table = roles.table
    texts = [list(map(as_text, found.cells[i])) for i in roles.labels]
    if len(texts) == 1:
        if values.has_decimal_comma(table, roles.features + roles.labels):
            texts[0] = list(map(values.with_a_point, texts[0]))
        return np.array(texts[0], object)
    marks = np.array([list(map(as_number, column)) for column in texts]).T
    known = ~np.isnan(marks).any(axis=1)
    marks[~known] = np.eye(1, len(texts))
    which = labels.from_one_hot(Stored(table.name, marks.shape, lambda: marks, found.rows))
    names = [table.names[i] or str(k) for k, i in enumerate(roles.labels)]
    return np.where(known, np.array(names, object)[which], "")
