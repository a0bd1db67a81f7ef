"""This module gives each column of a table its role: label, feature, split, or none."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mnistreg.data.cells import counts_up, is_number, split_named
from mnistreg.data.errors import DataError, in_toml, listing, quoted
from mnistreg.data.readers import Column, ReadOptions
from mnistreg.data.tables import label_column
from mnistreg.data.tables.table import LABEL_NAME, Table

_INDEX_NAME = re.compile(
    r"(?i)unnamed: \d+(\.\d+)?|((image|img|row|sample|example)[-_. ]?)?(id|index|idx)"
    r"|row|rownames|file([-_ ]?name)?|#|no\.|__index_level_\d+__|序号|编号"
)
_ID_NAME = re.compile(r".*[a-z]I[dD]|(?i:.*[-_. ]id|id[-_. ].*)")
_PIXEL_NAME = re.compile(r"(?i)(pixel|pix|px)[-_. ]?\d+([-_x]\d+)?|\d+x\d+")


@dataclass(frozen=True)
class Roles:
    table: Table
    labels: list[int]  # the label column, or several one-hot columns
    features: list[int]
    split: int | None = None

    @property
    def used(self) -> list[int]:
        return [*self.labels, *self.features, *([] if self.split is None else [self.split])]

    @property
    def has_images(self) -> bool:
        return self.features[0] in self.table.image_columns

    @property
    def named_as_pixels(self) -> bool | None:
        """Tell whether the features are named like pixels, or return None if they are unnamed."""
        names = [self.table.names[i] for i in self.features]
        if all(map(_PIXEL_NAME.fullmatch, names)):
            return True
        return None if not any(names) or counts_up(names) else False


def for_training(table: Table, options: ReadOptions) -> Roles:
    """Assign the roles that the settings name, and infer those of the other, free columns."""
    labels = look_up(table, options, "label_column")
    dropped = look_up(table, options, "drop_columns")
    kept = look_up(table, options, "keep_columns")
    coded = look_up(table, options, "one_hot_columns")
    splits = look_up(table, options, "split_column")
    named = Counter([*labels, *dropped, *{*kept, *coded}, *splits])
    if twice := [i for i, count in named.items() if count > 1]:
        raise DataError(
            f"{table.name}: {table.describe(twice[0])} is named twice under [data]. "
            "Give each column one role."
        )
    free = [i for i in range(table.width) if i not in named and not _is_index_or_margin(table, i)]
    splits = splits or [i for i in free if _looks_like_a_split(table, i)][:1]
    free = [i for i in free if i not in splits]
    labels = labels or label_column.infer(table, free)
    ids = {i for i in free if _is_named_as_an_id(table, i)}
    usable = {*free, *kept, *coded} - {*labels} - ids
    features = sorted(table.image_columns - {*dropped} or usable)
    _check_features(table, labels, features, requested={*kept, *coded})
    if free and free[0] in features:
        _refuse_a_nameless_id(table, free[0], dropped)
    roles = Roles(table, labels, features, splits[0] if splits else None)
    numbers = {i: re.findall(r"\d+", table.names[i]) for i in features}
    if roles.named_as_pixels and all(len(found) == 1 for found in numbers.values()):
        # Some tools sort columns as text: pixel1, pixel10, pixel2.
        return replace(roles, features=sorted(features, key=lambda i: int(numbers[i][0])))
    return roles


def for_testing(table: Table, train: Roles) -> Roles:
    """Find the training table's columns: by name if both tables have names, or by position."""
    used = sorted(train.labels + train.features)
    names = [name.casefold() for name in table.names]
    train_names = [name.casefold() for name in train.table.names]
    named = table.has_names and train.table.has_names
    if table.width == train.table.width and (names == train_names or not named):
        kept = used
    elif table.width == len(used) and table.header is None:
        kept = list(range(table.width))
    else:
        wanted = {train_names[i] for i in used} - {""}
        unwanted = set(train_names) - wanted - {""}
        kept = [
            i
            for i, name in enumerate(names)
            if name in wanted or not (name in unwanted or _is_index_or_margin(table, i))
        ]
    if len(kept) != len(used):
        raise DataError(
            f"{train.table.name} has {len(used):,} columns with its labels, but {table.name} has "
            f"{len(kept):,}. Give both the same columns. A file with no labels cannot measure "
            "accuracy. Remove test under [data] to hold out a seventh of the rows instead."
        )
    place = dict(zip(used, kept, strict=True))
    if named and any(names[place[i]] != train_names[i] for i in train.features):
        places, train_places = table.places, train.table.places
        for i in used:
            if not len(places.get(train_names[i], [])) == len(train_places[train_names[i]]) == 1:
                raise DataError(
                    f"{table.name} has no single column {quoted(train_names[i])} to match that "
                    f"of {train.table.name}. Give both files the same header."
                )
            place[i] = places[train_names[i]][0]
    return Roles(table, [place[i] for i in train.labels], [place[i] for i in train.features])


def look_up(table: Table, options: ReadOptions, setting: str) -> list[int]:
    """Return the positions, from 0, of the columns that a setting names."""
    value = getattr(options, setting)
    columns: Any = [] if value is None else np.ravel(np.array(value, object))
    return [_find(table, column, setting) for column in columns]


def _find(table: Table, column: Column, setting: str) -> int:
    if isinstance(column, str):
        alike = table.places.get(" ".join(column.casefold().split()), []) if table.header else []
        found = [i for i in alike if table.names[i] == column] or alike
    elif column == -1 and setting == "label_column":
        found = [max(i for i in range(table.width) if i not in table.index)]
    else:
        place = column - 1 if column > 0 else table.width + column
        found = [place] if 0 <= place < table.width else []
    if len(found) == 1:
        return found[0]
    raise DataError(
        f"{table.name} has {'several columns' if found else 'no column'} {column!r}; it has "
        f"{listing(table.header or [], 30) or 'no header'}. Set {setting} under [data] to a name, "
        f"or to a position without quotes: from 1 to {table.width}, or -1 for the last."
    )


def _is_index_or_margin(table: Table, column: int) -> bool:
    """Tell whether a column is plainly an index, an id or an empty margin."""
    name, cells = table.names[column], table.sample[column]
    if not name and {*cells} == {""}:
        return True
    if column in table.index:
        return not LABEL_NAME.fullmatch(name)
    if table.header is None:
        return column == 0 and table.width > 2 and len(cells) >= 10 and counts_up(cells)
    if _ID_NAME.fullmatch(name) and len(set(cells)) == len(cells):
        return not LABEL_NAME.fullmatch(name) and not any("." in cell for cell in cells)
    if name == "#" and any("." in cell for cell in cells):  # "#" starts a comment here
        return False
    return bool(_INDEX_NAME.fullmatch(name)) or (not name and (column == 0 or counts_up(cells)))


def _looks_like_a_split(table: Table, column: int) -> bool:
    name, cells = table.names[column], table.sample[column]
    return bool(cells) and all(map(split_named, cells)) and not LABEL_NAME.fullmatch(name)


def _check_features(
    table: Table, labels: list[int], features: list[int], requested: set[int]
) -> None:
    if not features:
        raise DataError(
            f"{table.name} has no column of features beside its labels and ids. Add them, or "
            "name a column in keep_columns under [data]."
        )
    if features[0] in table.image_columns and len(features) > 1:
        raise DataError(
            f"{table.name} has images in {listing(map(table.describe, features))}. "
            "Set drop_columns under [data] to all but one of them."
        )
    others = [i for i in features if not _PIXEL_NAME.fullmatch(table.names[i])]
    if set(others) - requested and 4 * len(others) <= len(features) - len(others):
        raise DataError(
            f"{table.name} has the labels in {table.describe(labels[0])}, and "
            f"{listing(map(table.describe, others))} beside its pixels. An image can have only "
            "one label: under [data], set drop_columns to what is neither label nor pixel, or "
            "keep_columns to use it as a feature."
        )


def _is_named_as_an_id(table: Table, column: int) -> bool:
    has_fractions = any("." in cell and is_number(cell) for cell in table.sample[column])
    return bool(_ID_NAME.fullmatch(table.names[column])) and not has_fractions


def _refuse_a_nameless_id(table: Table, column: int, dropped: list[int]) -> None:
    cells = table.sample[column]
    if table.names[column] or len(cells) < 10 or not all(map(str.isdecimal, cells)):
        return
    values = [int(cell) for cell in cells]
    is_distinct = len(set(values)) > 0.8 * len(values)
    if is_distinct and (values == sorted(values) or sorted(values)[len(values) // 2] >= 1000):
        keys = in_toml([table.key(i) for i in sorted([*dropped, column])])
        raise DataError(
            f"{table.name}: {table.describe(column)} has no name, and whole numbers that hardly "
            f"repeat. Under [data], set drop_columns = {keys} if it is an id, and "
            f"keep_columns = [{column + 1}] if it is a feature."
        )
