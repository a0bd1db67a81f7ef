"""This module finds the labels' column where no setting names it.

If another column, a rival, is about as likely, the data is refused and the user chooses.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mnistreg.data.cells import LOGICAL, MISSING_WORD, as_number, counts_up
from mnistreg.data.errors import DataError, in_toml, listing
from mnistreg.data.tables.table import LABEL_NAME, Table

_MOST_LISTED = 100
SETTING = "label_column under [data] to the name or position (from 1) of the labels' column"
_ONE_HOT_NAME = re.compile(r"(?i)(label|class|target|y)([-_. =].+|\d+)")


def infer(table: Table, free: list[int]) -> list[int]:
    """Return the label column, or the one-hot label columns, from among the `free` ones."""
    free = [i for i in free if i not in table.bulky]
    if not free:
        raise _undecided(table, [], [])
    named = [i for i in free if LABEL_NAME.fullmatch(table.names[i])]
    named = named or [i for i in free if i in table.class_names]
    group = [i for i in free if _ONE_HOT_NAME.fullmatch(table.names[i])]
    if len(group) > 1 and {*named} <= {*group} and _is_one_hot([table.sample[i] for i in group]):
        return group
    if table.ends_with_labels and free[-1] == table.width - 1:
        last = free[-1]
        if last in table.nominal:
            return _unless_rivalled(table, [last], [[i] for i in named])
        if not named and _repeating(table, [last]):
            nominal = [[i] for i in free if i in table.nominal]
            return _unless_rivalled(table, [last], nominal if len(nominal) == 1 else [])
    if len(named) > 1:
        raise _undecided(table, free, [[i] for i in named])
    # Unless it is last, a column of either name is as often a feature: a ticket's class, say.
    vague = named and table.names[named[0]].lower() in ("class", "category")
    if named and not (vague and named[0] in free[:-1]):
        return named
    best, *others = (candidate.columns for candidate in _rank(table, free, named))
    return _unless_rivalled(table, best, others)


def _unless_rivalled(table: Table, labels: list[int], others: list[list[int]]) -> list[int]:
    if rivals := [columns for columns in others if not {*columns} <= {*labels}]:
        raise _undecided(table, [], [labels, *rivals])
    return labels


@dataclass(frozen=True)
class _Candidate:
    """A _Candidate is a column, or a group of one-hot columns, that might hold the labels."""

    columns: list[int]
    counts: Counter[str]
    inner: set[str]  # the sampled values of the columns between the first and the last

    @property
    def repeats(self) -> bool:
        """Tell whether its values recur, as labels must."""
        per_value = 2 if len(self.counts) <= 10 else 3
        return 2 <= len(self.counts) <= self.counts.total() / per_value

    @property
    def is_whole(self) -> bool:
        return all(as_number(text).is_integer() for text in self.counts)

    @cached_property
    def like_classes(self) -> bool:
        """Tell whether it holds a few neighbouring whole numbers."""
        values = [as_number(text) for text in self.counts]
        return self.repeats and self.is_whole and max(values) - min(values) < 2 * len(values)

    @property
    def balanced(self) -> bool:
        return self.like_classes and max(self.counts.values()) <= 0.9 * self.counts.total()

    @property
    def like_the_rest(self) -> bool:
        """Tell whether the inner columns have about as few values, as in two-tone images."""
        return len(self.columns) == 1 and len(self.counts) <= len(self.inner) < 2 * len(self.counts)

    @property
    def stands_out(self) -> bool:
        return self.balanced and not self.like_the_rest


def _rank(table: Table, free: list[int], named: list[int]) -> list[_Candidate]:
    """Return the likeliest labels and then their rivals, by the table's strongest clue.

    The clues, from the strongest, are a name such as "label", the name "y", being the only column
    of words, being the odd name among numbered ones (kind, x1, x2), and coming first or last.
    """
    words = [i for i in free if table.holds_words(i) and not _all_differ(table.sample[i])]
    free = sorted({*words, *(i for i in free if not table.holds_words(i))}) or free
    logical = [i for i in words if {cell.lower() for cell in table.sample[i]} <= {*LOGICAL, ""}]
    words = sorted({*words} - {*logical}) or logical
    names = {table.names[i].lower(): i for i in free}
    y = [names["y"]] if "y" in names and "x" not in names else []
    stem = {i: re.sub(r"\d+", "0", table.names[i].casefold()) for i in free}
    stems = Counter(stem.values())
    odd = [i for i in free if stems[stem[i]] == 1 and len(stems) == 2 < len(free)]
    runs = _one_hot_run(table, free), _one_hot_run(table, free[::-1])

    cells = table.read_columns(sorted({*named, *words, *y, *odd, *runs[0], *runs[1]}))
    inner = {cell for i in free[1:-1] for cell in table.sample[i]}

    def candidate(columns: list[int]) -> _Candidate:
        non_zero = [i for i in columns if "1" in cells[i]]
        if len(non_zero) > 1 and _is_one_hot([cells[i] for i in non_zero]):
            counts = Counter({str(k): cells[i].count("1") for k, i in enumerate(non_zero)})
            return _Candidate(sorted(non_zero), counts, inner)
        return _Candidate(columns[:1], _counted(cells[columns[0]]), inner)

    first, last = map(candidate, runs)
    is_image = _is_image_size(len(free) - 1)
    ends = [
        end
        for end in (first, last)
        if end.like_classes and end.columns[0] not in logical and (end.stands_out or not is_image)
    ]
    if y and not named and candidate(y).repeats:
        return [candidate(y)]
    if named:
        if named[0] == free[0]:  # labels are often first, so a rival must stand out
            ends = [last] if last.stands_out or (words == last.columns and last.repeats) else []
        return [candidate(named), *ends]
    if len(words) > 1:
        raise _undecided(table, free, [[i] for i in words])
    if words:
        if words[0] == free[-1]:  # labels are usually last, so a count is no rival
            ends = [end for end in ends if len(end.counts) <= 10]
        return [candidate(words), *ends]
    if odd and (candidate(odd).repeats or not ends):
        return [candidate(odd)]
    if table.has_names and len(free) > 1:
        raise _undecided(table, free, [end.columns for end in ends])
    if table.header is None and free[0] > 0 and counts_up(table.sample[0]) and not last.balanced:
        raise DataError(
            f"{table.name} has no column names, and its first column could be row numbers or "
            f"labels. Set {SETTING}."
        )
    return _choose_an_end(first, last, is_image)


def _choose_an_end(first: _Candidate, last: _Candidate, is_image: bool) -> list[_Candidate]:
    """Rank the first and the last column: MNIST's files have labels first, and UCI's last."""
    if last.like_classes and not (first.repeats and first.is_whole):
        # Row numbers or measurements are no rival, but a few values that recur are.
        recurs = first.is_whole and 2 <= len(first.counts) <= first.counts.total() / 2
        return [last, first] if recurs else [last]
    few = len(last.counts) <= (100 if last.like_classes else 10)
    if last.stands_out and (few or not first.balanced):
        return [last, first]
    if len(last.columns) > 1 and first.like_the_rest:
        return [last, first]
    is_corner_pixel = first.balanced and last.like_the_rest and not last.balanced
    if is_image and (first.stands_out or is_corner_pixel):
        return [first]
    return [first] if first.repeats and not (last.repeats and few) else [first, last]


def _counted(cells: list[str]) -> Counter[str]:
    return Counter(cell for cell in cells if cell.lower() not in MISSING_WORD)


def _repeating(table: Table, columns: list[int]) -> list[int]:
    """Return the columns whose values recur as labels do, without many-valued measurements."""
    found = []
    for column, cells in table.read_columns(columns).items():
        candidate = _Candidate([column], _counted(cells), set())
        counted = candidate.is_whole or table.holds_words(column) or len(candidate.counts) <= 10
        if candidate.repeats and counted:
            found.append(column)
    return found


def _all_differ(cells: list[str]) -> bool:
    return len(set(cells)) > max(10, 0.9 * len(cells))


def _is_image_size(features: int) -> bool:
    sides = [math.sqrt(features / channels) for channels in (1, 3)]
    return any(side >= 8 and side.is_integer() for side in sides)


def _is_one_hot(columns: list[list[str]]) -> bool:
    values = np.array([[as_number(cell) for cell in column] for column in columns])
    return bool(np.isin(values, (0, 1)).all() and (values.sum(axis=0) == 1).all())


def _one_hot_run(table: Table, order: list[int]) -> list[int]:
    """Return the columns at the start of `order` if they are one-hot, or else the first."""
    total = np.zeros(len(table.start))
    run = []
    for column in order[:-1]:
        values = np.array([as_number(cell) for cell in table.sample[column]])
        if not np.isin(values, (0, 1)).all() or (total + values).max() > 1:
            break
        total += values
        run.append(column)
    return run if total.all() else order[:1]


def _undecided(table: Table, free: list[int], likeliest: list[list[int]]) -> DataError:
    """Return the error that lists the `likeliest` labels, and any `free` column that could be."""
    listed = {i for columns in likeliest for i in columns}
    rest = [i for i in sorted({*free, *table.index} - listed) if not _all_differ(table.sample[i])]
    # A longer list, such as that of an image's pixels, would not help.
    others = _repeating(table, rest) if 0 < len(rest) <= _MOST_LISTED else []
    candidates = [*likeliest, *([i] for i in others)]
    if not candidates:
        return DataError(f"{table.name} has no labels that can be recognised. Set {SETTING}.")
    names = (
        f"the one-hot columns {[i + 1 for i in some]}" if some[1:] else table.describe(some[0])
        for some in candidates
    )
    keys = [table.key(i) for i in candidates[0]]
    return DataError(
        f"{table.name} has no column that is plainly the labels. These could be labels: "
        f"{listing(names, 2 * _MOST_LISTED)}. Set {SETTING}, as in "
        f"label_column = {in_toml(keys if keys[1:] else keys[0])}."
    )
