"""The one path from a table, and perhaps a test table, to their examples."""

from collections import Counter
from dataclasses import replace

from mnistreg.arrays import Numbers
from mnistreg.data import images, labels
from mnistreg.data.cells import LOGICAL, NO_NUMBER, are_words, is_number
from mnistreg.data.coding import expand
from mnistreg.data.dataset import Doubt, Feature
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
    asked = set(columns.look_up(table, options, "one_hot_columns"))
    categories = asked | _categories(table, [] if train.has_images else train.features)
    coded = [i in categories for i in train.features]
    tables = [train, columns.for_testing(test, train)] if test else [train]
    readings = [rows.read(roles, coded, options) for roles in tables]
    sets = [(reading.roles, reading.found) for reading in readings]
    notes = _notes(train, coded)
    if left_out := sum(reading.left_out for reading in readings):
        kind = "incomplete_rows" if options.missing == "drop" else "unlabelled_rows"
        notes.append((kind, str(left_out)))
    if train.split is not None:
        sides, unused = rows.split(train, train.split, sets[0][1], has_test=bool(test))
        sets[:1] = [(train, side) for side in sides]
        notes += [("unused_rows", str(unused))] if unused else []

    words = {
        column: Counter(word for roles, found in sets for word in found.words[roles.features[k]])
        for k, column in enumerate(train.features)
        if coded[k]
    }
    unasked = {column: counts for column, counts in words.items() if column not in asked}
    _refuse_faults(readings, unasked, options)
    if count := sum(counts[""] for counts in words.values()):
        notes.append(("filled_words", str(count)))

    features = [Feature(table.title(i), tuple(sorted(words.get(i, ())))) for i in train.features]
    first, *rest = (_part(roles, found, features) for roles, found in sets)
    classes = first.labels.read().tolist()
    doubts = [doubt for reading in readings for doubt in reading.doubts]
    if table.header is None and options.header_rows is None:
        doubts += _may_be_a_header(table, classes)
    hint = " ".join([first.label_hint, *(doubt.message for doubt in doubts)])
    doubts[:0] = train.doubts
    for column, counts in unasked.items():
        del counts[""]
        doubts += _gives_away(table, column, sets[0][1].words[column], classes)
        doubts += labels.spelling_doubts(table.name, counts, "one_hot_columns")
    if not train.has_images:
        first = replace(first, features=tuple(features))
    spellings = frozenset().union(*(reading.spellings for reading in readings))
    first = replace(first, label_hint=hint, spellings=spellings)
    return [replace(first, notes=tuple(notes), doubts=tuple(doubts)), *rest]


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


def _refuse_faults(
    readings: list[rows.Reading], words: dict[int, Counter[str]], options: ReadOptions
) -> None:
    """Those of both tables at once. Settings name the training table's columns."""
    train = readings[0].roles
    found = [
        fault for i, counts in words.items() for fault in faults.in_text(train.table, i, counts)
    ]
    for reading in readings:
        trained = dict(zip(reading.roles.used, train.used, strict=False))
        found += [fault._replace(column=trained[fault.column]) for fault in reading.faults]
    if found:
        dropped = columns.look_up(train.table, options, "drop_columns")
        raise faults.refusal(train.table, found, dropped, len(train.features))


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


def _may_be_a_header(table: Table, classes: list[str]) -> list[Doubt]:
    """Names that are numbers, such as years or wavelengths, look like an example."""
    if is_number(classes[0]) or classes.count(classes[0]) > 1 or 3 * len({*classes}) > len(classes):
        return []
    message = (
        f"{table.name}: the first row was read as an example, but no other is of its class, "
        f"{quoted(classes[0])}. Under [data], set header_rows = 1 if it is a header, and 0 if not."
    )
    return [Doubt("header", (classes[0],), "header_rows", message)]


def _gives_away(table: Table, column: int, words: Numbers, classes: list[str]) -> list[Doubt]:
    """A column of class names beside the class numbers would be learnt by heart."""
    if not len(set(zip(words, classes, strict=True))) == len(set(words)) == len(set(classes)):
        return []
    message = (
        f"{table.name}: {table.describe(column)} was read as a feature, but it repeats "
        "the labels in other words. Name it under [data]: in drop_columns to leave it out, or in "
        "one_hot_columns to keep it."
    )
    return [Doubt("copy", (table.title(column),), "drop_columns", message)]


def _part(roles: Roles, found: Values, features: list[Feature]) -> RawSplit:
    table = roles.table
    if roles.has_images:
        x = images.in_cells(table.name, found.cells[roles.features[0]], found.rows)
    else:
        shape = len(found.rows), sum(len(feature.names) for feature in features)
        check_values(table.name, shape[0] * shape[1])
        words = [found.words[i] for i in roles.features if i in found.words]
        x = Stored(table.name, shape, lambda: expand(features, found.numbers, words), found.rows)
    y = rows.label_texts(roles, found)
    hint = (
        f" The labels were read from {listing(map(table.describe, roles.labels))}; "
        f"if that is wrong, set {SETTING}."
    )
    given = found.cells[roles.labels[0]] if table.typed and len(roles.labels) == 1 else None
    stored = Stored(table.name, y.shape, lambda: y, found.rows)
    return RawSplit(x, stored, roles.named_as_pixels, hint, given_labels=given)
