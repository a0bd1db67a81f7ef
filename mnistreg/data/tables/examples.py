"""This module picks the usable rows of a table, and makes features and labels of them."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data import cells, images, labels, leaks
from mnistreg.data.dataset import Doubt, Feature
from mnistreg.data.errors import DataError, listing, quoted
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions
from mnistreg.data.tables import columns, values
from mnistreg.data.tables.columns import Roles
from mnistreg.data.tables.label_column import SETTING
from mnistreg.data.tables.table import Table
from mnistreg.data.tables.values import Faults, Values

_SHIFT = 0.05  # a change of this much in a class's share of the rows is always reported


class Reading(NamedTuple):
    roles: Roles
    found: Values  # the usable rows; their labels are among the words
    unread: Faults
    gaps: Faults  # unless `missing` drops or fills them
    doubts: list[Doubt]
    left_out: list[str]  # the labels of the rows that were left out for a gap
    sums: list[int]  # the rows that were left out because they sum the others


def read(tables: list[Table], options: ReadOptions) -> list[RawSplit]:
    """Return the examples of a training table and any test table, or list all their faults."""
    table, *tests = tables
    train = columns.for_training(table, options)
    one_hot = set(columns.look_up(table, options, "one_hot_columns"))
    kept = set(columns.look_up(table, options, "keep_columns"))
    dropped = set(columns.look_up(table, options, "drop_columns"))
    categories = one_hot | _categories(table, [i for i in train.features if i not in table.bulky])
    coded = [i in categories for i in train.features]
    sizes = [0 if i in categories else table.vectors.get(i, 1) for i in train.features]
    every = [train, *(columns.for_testing(test, train) for test in tests)]
    readings = [_read_rows(roles, sizes, options) for roles in every]
    _refuse_a_header_among_the_rows(train, readings[0].found, options)
    numeric = np.repeat(train.features, sizes).tolist()
    counters = {numeric[i] for i in leaks.counters(readings[0].found.numbers)} - kept - table.bulky
    if counters and len(counters) < len(train.features):
        # Counters show only in the whole table, so start again without them.
        label, drop = ([i + 1 for i in some] for some in (train.labels, dropped | counters))
        return read(tables, replace(options, label_column=label, drop_columns=drop))

    sets = [(reading.roles, reading.found) for reading in readings]
    unused = 0
    if train.split is not None:
        splits, unused = _split(train, train.split, sets[0][1], has_test=bool(tests))
        sets[:1] = [(train, split) for split in splits]
    words, respelt, unread, gaps = {}, [], Faults(), Faults()
    for k, column in compress(enumerate(train.features), coded):
        texts = (word for roles, found in sets for word in found.words[roles.features[k]])
        words[column] = counts = Counter(texts)
        if column not in one_hot:
            variants = labels.variants(counts)
            for roles, found in sets:
                found.respell(roles.features[k], variants)
            for word, meant in variants.items():
                counts[meant] += counts.pop(word)
                respelt.append(("respelt_word", f"{word} → {meant}"))
            unread |= values.category_faults(table, column, counts)
    for reading in reversed(readings):  # the settings count columns as the training table does
        trained = dict(zip(reading.roles.used, train.used, strict=False))
        unread |= {trained[i]: text for i, text in reading.unread.items()}
        gaps |= {trained[i]: text for i, text in reading.gaps.items()}
    if unread or gaps:
        raise values.refusal(train, unread, gaps, dropped)

    left_out = [label for reading in readings for label in reading.left_out]
    counted = {
        "incomplete_rows" if options.missing == "drop" else "unlabelled_rows": len(left_out),
        "unused_rows": unused,
        "filled_words": sum(counts[""] for counts in words.values()),
    }
    features = [
        Feature(table.title(i), tuple(sorted(words.get(i, ()))), size)
        for i, size in zip(train.features, sizes, strict=True)
    ]
    first, *rest = (_part(roles, found, features) for roles, found in sets)
    doubts = [doubt for reading in readings for doubt in reading.doubts]
    notes = [*_notes(train, coded)[1 if options.labels else 0 :], *respelt]
    notes += [("dropped_row_of_sums", str(row)) for one in readings for row in one.sums]
    first = replace(
        first,
        label_hint=" ".join([first.label_hint, *(doubt.message for doubt in doubts)]),
        notes=(*notes, *((kind, str(n)) for kind, n in counted.items() if n)),
        doubts=tuple(doubts),
        features=None if train.has_images else tuple(features),
        kept_columns=frozenset(map(table.title, one_hot | kept)),
        dropped_columns=tuple(map(table.key, sorted(dropped))),
        dropped_labels=frozenset(left_out),
    )
    return [first, *rest]


def _categories(table: Table, features: list[int]) -> set[int]:
    """Return the columns that hold words, other than true and false."""
    texts = {i: table.sample[i] for i in features}
    if blank := [i for i in features if cells.MISSING_NUMBER.issuperset(map(str.lower, texts[i]))]:
        texts |= table.read_columns(blank)
    return {
        i
        for i, column in texts.items()
        if (i in table.nominal or cells.are_words(column))
        and not {*map(str.lower, column)} <= {*cells.LOGICAL, *cells.MISSING_NUMBER}
    }


def _notes(roles: Roles, coded: list[bool]) -> list[tuple[str, str]]:
    def name(column: int) -> str:
        return roles.table.names[column] or str(column + 1)

    kind = "label_column" if len(roles.labels) == 1 else "label_columns"
    notes = [(kind, ", ".join(map(name, roles.labels)))]
    for column in sorted({*range(roles.table.width)} - {*roles.used}):
        if column == 0 and roles.table.header and not roles.table.header[0]:
            notes.append(("dropped_index", "the unnamed first column"))
        else:
            notes.append(("dropped_column", name(column)))
    notes += [("one_hot_column", name(i)) for k, i in enumerate(roles.features) if coded[k]]
    notes += [] if roles.split is None else [("split_column", name(roles.split))]
    return notes


def _refuse_a_header_among_the_rows(roles: Roles, found: Values, options: ReadOptions) -> None:
    """Refuse a first row that is alone in its class: it may be a header of years, say."""
    table, classes = roles.table, found.words[roles.labels[0]]
    sizes, first = Counter(classes), classes[0]
    alone = sizes[first] == 1 and 3 * len(sizes) <= len(classes) and not cells.is_number(first)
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
        words = [found.words[i] for i in roles.features if i in found.words]
        expand = partial(values.expand, features, found.numbers, words)
        x = LazyArray(table.name, shape, expand, found.rows)
    texts = found.words[roles.labels[0]].astype(np.dtypes.StringDType())
    y = LazyArray.of(table.name, texts, found.rows)
    hint = (
        f" The labels were read from {listing(map(table.describe, roles.labels))}; "
        f"if that is wrong, set {SETTING}."
    )
    original = found.cells[roles.labels[0]] if table.typed and len(roles.labels) == 1 else None
    declared, names = table.declares(roles.labels[0]), table.class_names.get(roles.labels[0], ())
    return RawSplit(x, y, roles.named_as_pixels, original, (), hint, names, declared)


def _read_rows(roles: Roles, sizes: list[int], options: ReadOptions) -> Reading:
    """Read a table's rows, in which each feature has `sizes` numbers, or else a word."""
    table, label = roles.table, roles.labels[0]
    pictures = roles.features if roles.has_images else []
    words = list(compress(roles.features, np.logical_not(sizes)))
    numeric = [] if pictures else np.repeat(roles.features, sizes).tolist()
    words += [] if roles.split is None else [roles.split]
    found, unread = values.read(table, numeric, words, roles.labels + pictures)
    found.words[label] = _label_texts(roles, found)
    sums = found.rows[leaks.rows_of_sums(found.numbers)].tolist()
    found = found.take(~np.isin(found.rows, sums))
    texts = found.words[label]

    handles_gaps = options.missing in ("drop", "fill")
    no_label = table.gap_words(label) if options.missing == "drop" else cells.MISSING_LABEL
    if handles_gaps and not table.holds_words(label) and label not in table.nominal:
        no_label = cells.MISSING_NUMBER
    names = {text: labels.whole_number(labels.renamed(text, options.renames)) for text in {*texts}}
    if label in table.class_names:
        names["-1"] = ""  # Hugging Face's code for "no label"
    labelled = np.array([names[text].lower() not in no_label for text in texts])
    if not labelled.any():
        raise DataError(f"{table.name} has no labels: {table.describe(label)} is empty, or all -1.")
    if options.missing == "drop":
        is_filled = [column != "" for column in found.words.values()]
        kept = np.all([labelled, ~np.isnan(found.numbers).any(axis=1), *is_filled], axis=0)
    elif handles_gaps:
        kept = labelled
    else:  # only labels that were renamed to "" go; a missing label is refused later
        kept = ~np.isin(texts, [text for text in names if text and not names[text]])
    if not kept.any():
        raise DataError(
            f'{table.name} has a gap in every row. Under [data], set missing = "fill", or set '
            "drop_columns to the columns that are mostly empty."
        )
    before, after = (Counter(names[text] for text in texts[some]) for some in (labelled, kept))
    doubts = _imbalance(table.name, before, after) if options.missing == "drop" else []
    found = found.take(kept)
    gaps = {} if handles_gaps else values.gaps(table, found, numeric, words)
    return Reading(roles, found, unread, gaps, doubts, texts[~kept].tolist(), sums)


def _imbalance(source: str, before: Counter[str], after: Counter[str]) -> list[Doubt]:
    """Warn if dropping rows changed the classes' shares, as gaps are seldom spread evenly."""
    rows, left = before.total(), after.total()

    def has_shifted(name: str) -> bool:
        fair = left * before[name] / rows
        return not after[name] or abs(after[name] - fair) > max(1, min(_SHIFT * left, fair / 2))

    if not any(map(has_shifted, before)):
        return []
    names = sorted(before, key=lambda name: (after[name] / before[name], name))
    counts = tuple((before[name] - after[name], before[name]) for name in names)
    losses = (
        f"{quoted(name)} lost {lost:,} of its {had:,} rows"
        for name, (lost, had) in zip(names, counts, strict=True)
    )
    message = (
        f"{source}: leaving out the rows with a gap changed the balance of the classes: "
        f'{listing(losses, 62)}. Set missing = "fill" under [data] to keep them.'
    )
    return [Doubt(tuple(names), message, counts)]


def _split(roles: Roles, column: int, found: Values, has_test: bool) -> tuple[list[Values], int]:
    """Return the training rows and any test rows needed, and the number of unused rows."""
    table = roles.table
    texts = found.words[column]
    splits = [cells.split_named(text) if text else "neither" for text in texts]
    if None in splits or "train" not in splits:
        row = splits.index(None) if None in splits else 0
        raise DataError(
            f"{table.place(found.rows[row], column)} holds {quoted(texts[row])}. To split the data "
            'it must say "train" for some rows, and "test" or "validation" for the others. '
            "Otherwise name it under [data], in label_column or drop_columns."
        )
    held = [split for split in ("test", "validation") if split in splits and not has_test]
    sets = [found.take(np.array(splits) == split) for split in ["train", *held[:1]]]
    return sets, len(splits) - sum(len(split.rows) for split in sets)


def _label_texts(roles: Roles, found: Values) -> Numbers:
    """Return each row's label as text, or "" if it is missing."""
    table = roles.table
    texts = [list(map(cells.as_text, found.cells[i])) for i in roles.labels]
    if len(texts) == 1:
        if values.has_decimal_comma(table, roles.features + roles.labels):
            texts[0] = list(map(values.with_a_point, texts[0]))
        return np.array(texts[0], object)
    one_hot = np.array([list(map(cells.as_number, column)) for column in texts]).T
    is_labelled = ~np.isnan(one_hot).any(axis=1)
    one_hot[~is_labelled] = np.eye(1, len(texts))
    which = labels.from_one_hot(LazyArray.of(table.name, one_hot, found.rows))
    names = [table.names[i] or str(k) for k, i in enumerate(roles.labels)]
    return np.where(is_labelled, np.array(names, object)[which], "")
