"""The one path from a table, and perhaps a test table, to their examples."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data import images, labels
from mnistreg.data.cells import LOGICAL, NO_NUMBER, SWAP_MARKS, as_number, as_text, is_number
from mnistreg.data.coding import expand
from mnistreg.data.dataset import DataError, Doubt, Feature
from mnistreg.data.limits import check_values
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, Stored, listing, quoted, side_named
from mnistreg.data.tables import columns, values
from mnistreg.data.tables.columns import Roles
from mnistreg.data.tables.label_column import SETTING
from mnistreg.data.tables.table import Table
from mnistreg.data.tables.values import Values

_MOST_CATEGORIES = 100  # unless one_hot_columns names the column
_QUANTITY = re.compile(r"\W*\d")  # 5 cm, $12 and 2024-01-31 are no categories


def read(table: Table, test: Table | None, options: ReadOptions) -> list[RawSplit]:
    """The training set, and the test set if there is one."""
    train = columns.for_training(table, options)
    asked = columns.look_up(table, options, "one_hot_columns")
    coded = [i in asked or _holds_categories(table, i) for i in train.features]
    sets = [(train, _values(train, coded, options))]
    if test:
        roles = columns.for_testing(test, train)
        sets.append((roles, _values(roles, coded, options)))
    notes = _notes(train, coded)
    if incomplete := sum(found.incomplete for _, found in sets):
        notes.append(("incomplete_rows", str(incomplete)))
    if train.split is not None:
        sides, unused = _split(train, train.split, sets[0][1], has_test=bool(test))
        sets[:1] = [(train, side) for side in sides]
        notes += [("unused_rows", str(unused))] if unused else []

    features, doubts = [], list(train.doubts)
    for k, column in enumerate(train.features):
        counts: Counter[str] = Counter()
        if coded[k]:
            for roles, found in sets:
                counts.update(map(as_text, found.cells[roles.features[k]]))
            if column not in asked:
                _check_categories(table, column, counts)
                doubts += _gives_away(train, column, sets[0][1])
                doubts += labels.spelling_doubts(table.name, counts, "one_hot_columns")
        features.append(Feature(table.title(column), tuple(sorted(counts))))
    first, *rest = (_part(roles, found, features) for roles, found in sets)
    if not table.image_columns:
        first = replace(first, features=tuple(features))
    return [replace(first, notes=tuple(notes), doubts=tuple(doubts)), *rest]


def _holds_categories(table: Table, column: int) -> bool:
    logical = {cell.lower() for cell in table.sample[column]} <= {*LOGICAL, *NO_NUMBER}
    return table.holds_words(column) and not logical


def _values(roles: Roles, coded: list[bool], options: ReadOptions) -> Values:
    table = roles.table
    words = [i for i, is_coded in zip(roles.features, coded, strict=True) if is_coded]
    pictures = [i for i in roles.features if i in table.image_columns]
    numeric = [i for i in roles.features if i not in words and i not in pictures]
    words += [] if roles.split is None else [roles.split]
    return values.read(table, numeric, words, roles.labels + pictures, options.missing == "drop")


def _notes(roles: Roles, coded: list[bool]) -> list[tuple[str, str]]:
    def name(column: int) -> str:
        return roles.table.names[column] or str(column + 1)

    kind = "label_column" if len(roles.labels) == 1 else "label_columns"
    notes = [(kind, ", ".join(map(name, roles.labels)))]
    for column in roles.dropped:
        if column == 0 and roles.table.header and not roles.table.header[0]:
            notes.append(("dropped_index", "the unnamed first column"))
        else:
            notes.append(("dropped_column", name(column)))
    notes += [("one_hot_column", name(i)) for k, i in enumerate(roles.features) if coded[k]]
    notes += [] if roles.split is None else [("split_column", name(roles.split))]
    return notes


def _split(roles: Roles, column: int, found: Values, has_test: bool) -> tuple[list[Values], int]:
    """The training rows, any test rows that are needed, and the number of the others."""
    table = roles.table
    texts = [as_text(cell) for cell in found.cells[column]]
    sides = [side_named(text) for text in texts]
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


def _check_categories(table: Table, column: int, counts: Counter[str]) -> None:
    few = len(counts) <= min(_MOST_CATEGORIES, counts.total() / 2)
    if not few or any(map(_QUANTITY.match, counts)):
        raise DataError(
            f"{table.name}, {table.describe(column)} holds text that is neither numbers nor "
            f"plainly a few categories: {listing(map(quoted, counts), 3)}. Under [data], name it "
            "in drop_columns to leave it out, or in one_hot_columns to make a feature of each "
            "value. If it holds numbers with a unit, remove the unit."
        )


def _gives_away(roles: Roles, column: int, found: Values) -> list[Doubt]:
    """A column of class names beside the class numbers would be learnt by heart."""
    words, classes = list(map(as_text, found.cells[column])), _labels(roles, found).tolist()
    if not len(set(zip(words, classes, strict=True))) == len(set(words)) == len(set(classes)):
        return []
    message = (
        f"{roles.table.name}: {roles.table.describe(column)} was read as a feature, but it repeats "
        "the labels in other words. Name it under [data]: in drop_columns to leave it out, or in "
        "one_hot_columns to keep it."
    )
    return [Doubt("copy", (roles.table.title(column),), "drop_columns", message)]


def _labels(roles: Roles, found: Values) -> Numbers:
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


def _part(roles: Roles, found: Values, features: list[Feature]) -> RawSplit:
    table = roles.table
    if roles.features[0] in table.image_columns:
        x = images.in_cells(table.name, found.cells[roles.features[0]], found.rows)
    else:
        shape = len(found.rows), sum(len(feature.names) for feature in features)
        check_values(table.name, shape[0] * shape[1])
        words = [found.cells[i] for i in roles.features if i in found.cells]
        x = Stored(table.name, shape, lambda: expand(features, found.numbers, words), found.rows)
    y = _labels(roles, found)
    hint = (
        f" The labels were read from {listing(map(table.describe, roles.labels))}; "
        f"if that is wrong, set {SETTING}."
    )
    given = found.cells[roles.labels[0]] if table.typed and len(roles.labels) == 1 else None
    stored = Stored(table.name, y.shape, lambda: y, found.rows)
    return RawSplit(x, stored, roles.named_as_pixels, hint, given_labels=given)
