"""Reads a table's rows, and picks those that are used: by their gaps, and by a split column."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data import gaps, labels
from mnistreg.data.cells import (
    NO_LABEL,
    NO_NUMBER,
    NO_WORD,
    SWAP_MARKS,
    as_number,
    as_text,
    is_number,
)
from mnistreg.data.dataset import DataError, Doubt
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import Stored, quoted, side_named
from mnistreg.data.tables import values
from mnistreg.data.tables.columns import Roles
from mnistreg.data.tables.faults import Fault, in_cell
from mnistreg.data.tables.values import Values


@dataclass(frozen=True)
class Reading:
    roles: Roles
    found: Values
    faults: list[Fault]
    doubts: list[Doubt]
    spellings: set[str]  # of the labels, also in rows that are left out
    left_out: int = 0  # rows


def read(roles: Roles, coded: list[bool], options: ReadOptions) -> Reading:
    """Gaps are faults unless `missing` deals with them. Nothing can stand in for a label."""
    table, label = roles.table, roles.labels[0]
    words = [i for i, is_coded in zip(roles.features, coded, strict=True) if is_coded]
    words += [] if roles.split is None else [roles.split]
    pictures = roles.features if roles.has_images else []
    not_numeric = {*words, *pictures}
    numeric = [i for i in roles.features if i not in not_numeric]
    found, faults = values.read(table, numeric, words, roles.labels + pictures)
    spellings = set(map(as_text, found.cells[label]))
    if options.missing not in ("drop", "fill"):
        for at in np.flatnonzero(~_is_labelled(roles, found, NO_LABEL, options))[:1]:
            cell = as_text(found.cells[label][at])
            faults.append(in_cell(table, found.rows[at], label, cell, is_gap=True))
        return Reading(roles, found, faults, [], spellings)

    among_words = NO_WORD if options.missing == "drop" else NO_LABEL
    gap_words = among_words if table.holds_words(label) else NO_NUMBER
    labelled = found.take(_is_labelled(roles, found, gap_words, options))
    if not len(labelled.rows):
        raise DataError(f"{table.name} has no labels: {table.describe(label)} is empty.")
    kept = labelled.take(labelled.complete) if options.missing == "drop" else labelled
    if not len(kept.rows):
        raise DataError(
            f'{table.name} has a gap in every row. Under [data], set missing = "fill", or set '
            "drop_columns to the columns that are mostly empty."
        )
    doubts = []
    if kept is not labelled:
        before, after = (_class_sizes(roles, some, options) for some in (labelled, kept))
        doubts = gaps.imbalance(table.name, before, after)
    faults = [fault for fault in faults if not fault.is_gap]
    return Reading(roles, kept, faults, doubts, spellings, len(found.rows) - len(kept.rows))


def _is_labelled(
    roles: Roles, found: Values, gap_words: frozenset[str], options: ReadOptions
) -> Numbers:
    @cache
    def is_label(text: str) -> bool:
        return labels.renamed(text, options.renames).lower() not in gap_words

    columns = [[is_label(as_text(cell)) for cell in found.cells[i]] for i in roles.labels]
    return np.asarray(np.all(columns, axis=0))


def _class_sizes(roles: Roles, found: Values, options: ReadOptions) -> Counter[str]:
    texts = label_texts(roles, found).tolist()
    return Counter(labels.whole_number(labels.renamed(text, options.renames)) for text in texts)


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


def label_texts(roles: Roles, found: Values) -> Numbers:
    table = roles.table
    texts = [list(map(as_text, found.cells[i])) for i in roles.labels]
    if len(texts) == 1:
        if values.has_decimal_comma(table, roles.features + roles.labels):
            texts[0] = [_with_a_point(text) for text in texts[0]]
        return np.array(texts[0], np.dtypes.StringDType())
    marks = np.array([list(map(as_number, column)) for column in texts]).T
    which = labels.from_one_hot(Stored(table.name, marks.shape, lambda: marks, found.rows))
    names = [table.names[i] or str(k) for k, i in enumerate(roles.labels)]
    return np.array(names, np.dtypes.StringDType())[which]


def _with_a_point(text: str) -> str:
    swapped = text.translate(SWAP_MARKS)
    return swapped if is_number(swapped) else text
