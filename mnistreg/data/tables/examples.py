"""The one path from a table, and perhaps a test table, to their examples."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from mnistreg.data import images, labels, leaks
from mnistreg.data.cells import LOGICAL, NO_NUMBER, are_words, is_number
from mnistreg.data.coding import expand
from mnistreg.data.dataset import DataError, Feature
from mnistreg.data.limits import check_values
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, Stored, listing, quoted
from mnistreg.data.tables import columns, faults, rows
from mnistreg.data.tables.columns import Roles
from mnistreg.data.tables.label_column import SETTING
from mnistreg.data.tables.table import Table
from mnistreg.data.tables.values import Values


def read(table: Table, test: Table | None, options: ReadOptions) -> list[RawSplit]:
    """The training set, and the test set if there is one."""
    train = columns.for_training(table, options)
    asked, kept, dropped = (
        set(columns.look_up(table, options, f"{role}_columns"))
        for role in ("one_hot", "keep", "drop")
    )
    categories = asked | _categories(table, [] if train.has_images else train.features)
    coded = [i in categories for i in train.features]
    tables = [train, columns.for_testing(test, train)] if test else [train]
    readings = [rows.read(roles, coded, options) for roles in tables]
    _refuse_a_header_among_the_rows(train, readings[0].found, options)
    numeric = list(compress(train.features, np.logical_not(coded)))
    counters = {numeric[i] for i in leaks.counters(readings[0].found.numbers)} - kept
    if counters and len(counters) < len(train.features):
        label, drop = ([i + 1 for i in some] for some in (train.labels, dropped | counters))
        return read(table, test, replace(options, label_column=label, drop_columns=drop))

    sets = [(roles, reading.found) for roles, reading in zip(tables, readings, strict=True)]
    unused = 0
    if train.split is not None:
        sides, unused = rows.split(train, train.split, sets[0][1], has_test=bool(test))
        sets[:1] = [(train, side) for side in sides]
    words = {
        column: Counter(word for roles, found in sets for word in found.words[roles.features[k]])
        for k, column in enumerate(train.features)
        if coded[k]
    }
    unasked = {column: counts for column, counts in words.items() if column not in asked}
    respelt = []
    for column, counts in unasked.items():
        variants = labels.variants(counts)
        for roles, found in sets:
            found.respell(roles.features[train.features.index(column)], variants)
        for word, meant in variants.items():
            counts[meant] += counts.pop(word)
            respelt.append(("respelt_word", f"{word} → {meant}"))

    at_fault = [
        fault for i, counts in unasked.items() for fault in faults.in_text(table, i, counts)
    ]
    for roles, reading in zip(tables, readings, strict=True):
        trained = dict(zip(roles.used, train.used, strict=False))  # as the settings count them
        at_fault += [fault._replace(column=trained[fault.column]) for fault in reading.faults]
    if at_fault:
        raise faults.refusal(table, at_fault, [*dropped], len(train.features))

    left_out = [label for reading in readings for label in reading.left_out]
    counted = {
        "incomplete_rows" if options.missing == "drop" else "unlabelled_rows": len(left_out),
        "unused_rows": unused,
        "filled_words": sum(counts[""] for counts in words.values()),
    }
    features = [Feature(table.title(i), tuple(sorted(words.get(i, ())))) for i in train.features]
    first, *rest = (_part(roles, found, features) for roles, found in sets)
    doubts = [doubt for reading in readings for doubt in reading.doubts]
    notes = [*_notes(train, coded), *respelt]
    notes += [("dropped_row_of_sums", str(row)) for one in readings for row in one.sums]
    first = replace(
        first,
        label_hint=" ".join([first.label_hint, *(doubt.message for doubt in doubts)]),
        notes=(*notes, *((kind, str(n)) for kind, n in counted.items() if n)),
        doubts=tuple(doubts),
        features=None if train.has_images else tuple(features),
        asked=frozenset(map(table.title, asked | kept)),
        dropped=tuple(map(table.key, sorted(dropped))),
        left_out=frozenset(left_out),
    )
    return [first, *rest]


def _categories(table: Table, features: list[int]) -> set[int]:
    """The columns of words, other than true and false."""
    cells = {i: table.sample[i] for i in features}
    if blank := [i for i in features if all(cell.lower() in NO_NUMBER for cell in cells[i])]:
        cells |= table.whole(blank)
    return {
        i
        for i, column in cells.items()
        if (i in table.nominal or are_words(column))
        and not {*map(str.lower, column)} <= {*LOGICAL, *NO_NUMBER}
    }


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


def _refuse_a_header_among_the_rows(roles: Roles, found: Values, options: ReadOptions) -> None:
    """Names that are numbers, such as years or wavelengths, look like an example."""
    table, classes = roles.table, found.words[roles.labels[0]]
    sizes, first = Counter(classes), classes[0]
    alone = sizes[first] == 1 and 3 * len(sizes) <= len(classes) and not is_number(first)
    if alone and first and table.header is None and options.header_rows is None:
        raise DataError(
            f"{table.name}: the first row looks like an example, but no other is of its class, "
            f"{quoted(first)}. Under [data], set header_rows = 1 if it is a header, and "
            "header_rows = 0 if not."
        )


def _part(roles: Roles, found: Values, features: list[Feature]) -> RawSplit:
    table = roles.table
    if roles.has_images:
        x = images.in_cells(table.name, found.cells[roles.features[0]], found.rows)
    else:
        shape = len(found.rows), sum(len(feature.names) for feature in features)
        check_values(table.name, shape[0] * shape[1])
        words = [found.words[i] for i in roles.features if i in found.words]
        x = Stored(table.name, shape, lambda: expand(features, found.numbers, words), found.rows)
    y = found.words[roles.labels[0]].astype(np.dtypes.StringDType())
    hint = (
        f" The labels were read from {listing(map(table.describe, roles.labels))}; "
        f"if that is wrong, set {SETTING}."
    )
    given = found.cells[roles.labels[0]] if table.typed and len(roles.labels) == 1 else None
    stored = Stored(table.name, y.shape, lambda: y, found.rows)
    declared = table.declares(roles.labels[0])
    return RawSplit(
        x, stored, roles.named_as_pixels, hint, declares_labels=declared, given_labels=given
    )
