"""Finds the labels where no setting names them, or refuses where others could be meant."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mnistreg.data.cells import LOGICAL, NO_WORD, as_number, counts_up
from mnistreg.data.dataset import DataError
from mnistreg.data.parts import in_toml, listing
from mnistreg.data.tables.table import LABEL_NAME, Table

_MOST_LISTED = 100
SETTING = "label_column under [data] to the name or position (from 1) of the labels' column"
_ONE_HOT_NAME = re.compile(r"(?i)(label|class|target|y)([-_. =].+|\d+)")


def _stem(name: str) -> str:
    return re.sub(r"\d+", "0", name.casefold())


def infer(table: Table, free: list[int]) -> list[int]:
    """The labels' columns, chosen among the `free` ones."""
    free = [i for i in free if i not in table.image_columns]
    if not free:
        raise DataError(f"{table.name} has no column that could be labels. Set {SETTING}.")
    named = [i for i in free if LABEL_NAME.fullmatch(table.names[i])]
    group = [i for i in free if _ONE_HOT_NAME.fullmatch(table.names[i])]
    if len(group) > 1 and {*named} <= {*group} and _is_one_hot([table.sample[i] for i in group]):
        return group
    if table.ends_with_labels and free[-1] == table.width - 1:
        last = free[-1]
        if last in table.nominal:
            return _taken(table, [last], [[i] for i in named if i != last])
        if not named and _repeating(table, [last]):
            nominal = [[i] for i in free if i in table.nominal]
            return _taken(table, [last], nominal if len(nominal) == 1 else [])
    if len(named) > 1:
        raise _undecided(table, free, [[i] for i in named])
    # Before the last column, these two are as often features: a ticket's class, say.
    vague = named and table.names[named[0]].lower() in ("class", "category")
    if named and not (vague and named[0] in free[:-1]):
        return named

    taken, *rivals = _weigh(table, free, named)
    others = [rival.columns for rival in rivals if not {*rival.columns} <= {*taken.columns}]
    return _taken(table, taken.columns, others)


def _taken(table: Table, labels: list[int], rivals: list[list[int]]) -> list[int]:
    if rivals:
        raise _several(table, [labels, *rivals])
    return labels


@dataclass(frozen=True)
class _Candidate:
    """A column, or several one-hot columns, that might hold the labels."""

    columns: list[int]
    counts: Counter[str]
    inner: set[str]  # some values of the columns between the first and the last

    @property
    def repeats(self) -> bool:
        """Whether its values recur, as those of labels must."""
        per_value = 2 if len(self.counts) <= 10 else 3
        return 2 <= len(self.counts) <= self.counts.total() / per_value

    @property
    def whole(self) -> bool:
        return all(as_number(text).is_integer() for text in self.counts)

    @cached_property
    def like_classes(self) -> bool:
        """Whether it holds a few neighbouring whole numbers."""
        values = [as_number(text) for text in self.counts]
        return self.repeats and self.whole and max(values) - min(values) < 2 * len(values)

    @property
    def balanced(self) -> bool:
        return self.like_classes and max(self.counts.values()) <= 0.9 * self.counts.total()

    @property
    def like_the_rest(self) -> bool:
        """In a black-and-white image, for one, every column looks like labels."""
        return len(self.columns) == 1 and len(self.counts) <= len(self.inner) < 2 * len(self.counts)

    @property
    def stands_out(self) -> bool:
        return self.balanced and not self.like_the_rest


def _weigh(table: Table, free: list[int], named: list[int]) -> list[_Candidate]:
    """Return the likeliest labels and then their rivals, by the table's strongest clue."""
    words = [i for i in free if table.holds_words(i) and not _all_differ(table.sample[i])]
    free = sorted({*words, *(i for i in free if not table.holds_words(i))}) or free
    logical = [i for i in words if {cell.lower() for cell in table.sample[i]} <= {*LOGICAL, ""}]
    words = sorted({*words} - {*logical}) or logical
    names = {table.names[i].lower(): i for i in free}
    y = [names["y"]] if "y" in names and "x" not in names else []
    stems = Counter(_stem(table.names[i]) for i in free)
    odd = [i for i in free if stems[_stem(table.names[i])] == 1 and len(stems) == 2 < len(free)]
    runs = _one_hot_run(table, free), _one_hot_run(table, free[::-1])

    whole = table.whole(sorted({*named, *words, *y, *odd, *runs[0], *runs[1]}))
    inner = {cell for i in free[1:-1] for cell in table.sample[i]}

    def candidate(columns: list[int]) -> _Candidate:
        lit = [i for i in columns if "1" in whole[i]]
        if len(lit) > 1 and _is_one_hot([whole[i] for i in lit]):
            counts = Counter({str(k): whole[i].count("1") for k, i in enumerate(lit)})
            return _Candidate(sorted(lit), counts, inner)
        return _Candidate(columns[:1], _counted(whole[columns[0]]), inner)

    first, last = map(candidate, runs)
    image = _is_image_size(len(free) - 1)
    ends = [
        end
        for end in (first, last)
        if end.like_classes and end.columns[0] not in logical and (end.stands_out or not image)
    ]
    if y and not named and candidate(y).repeats:
        return [candidate(y)]
    if named:
        if named[0] == free[0]:  # where labels usually are, so a rival must stand out
            ends = [last] if last.stands_out or (words == last.columns and last.repeats) else []
        return [candidate(named), *ends]
    if len(words) > 1:
        raise _undecided(table, free, [[i] for i in words])
    if words:
        if words[0] == free[-1]:  # where labels usually are, so a count is no rival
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
    return _choose_an_end(first, last, image)


def _choose_an_end(first: _Candidate, last: _Candidate, image: bool) -> list[_Candidate]:
    """Without names, labels come first (as in MNIST's files) or last (as in UCI's)."""
    if last.like_classes and not (first.repeats and first.whole):
        # Row numbers or measurements are no rival, but a few values that recur are.
        recurs = first.whole and 2 <= len(first.counts) <= first.counts.total() / 2
        return [last, first] if recurs else [last]
    few = len(last.counts) <= (100 if last.like_classes else 10)
    if last.stands_out and (few or not first.balanced):
        return [last, first]
    if len(last.columns) > 1 and first.like_the_rest:
        return [last, first]
    is_corner_pixel = first.balanced and last.like_the_rest and not last.balanced
    if image and (first.stands_out or is_corner_pixel):
        return [first]
    return [first] if first.repeats and not (last.repeats and few) else [first, last]


def _counted(cells: list[str]) -> Counter[str]:
    return Counter(cell for cell in cells if cell.lower() not in NO_WORD)


def _repeating(table: Table, columns: list[int]) -> list[int]:
    """Those whose values recur as labels do. Measurements with many values are left out."""
    found = []
    for column, cells in table.whole(columns).items():
        candidate = _Candidate([column], _counted(cells), set())
        counted = candidate.whole or table.holds_words(column) or len(candidate.counts) <= 10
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
    """The first column of `order`, with those after it if together they start as one-hot."""
    total = np.zeros(len(table.start))
    run = []
    for column in order[:-1]:
        values = np.array([as_number(cell) for cell in table.sample[column]])
        if not np.isin(values, (0, 1)).all() or (total + values).max() > 1:
            break
        total += values
        run.append(column)
    return run if total.all() else order[:1]


def _describe(table: Table, columns: list[int]) -> str:
    if len(columns) == 1:
        return table.describe(columns[0])
    return f"the one-hot columns {[i + 1 for i in columns]}"


def _several(table: Table, candidates: list[list[int]]) -> DataError:
    names = listing((_describe(table, columns) for columns in candidates), 2 * _MOST_LISTED)
    keys = [table.key(i) for i in candidates[0]]
    return DataError(
        f"{table.name} has several columns that could be labels: {names}. Set {SETTING}, as in "
        f"label_column = {in_toml(keys if keys[1:] else keys[0])}."
    )


def _undecided(table: Table, free: list[int], likeliest: list[list[int]]) -> DataError:
    listed = {i for columns in likeliest for i in columns}
    rest = [i for i in sorted({*free, *table.index} - listed) if not _all_differ(table.sample[i])]
    # With more, as among an image's pixels, a list tells nothing.
    others = _repeating(table, rest) if 0 < len(rest) <= _MOST_LISTED else []
    candidates = [*likeliest, *([i] for i in others)]
    if len(candidates) > 1:
        return _several(table, candidates)
    problem = 'has no labels that can be told: no column is named "label", "class" or "target"'
    problem += f". They may be in {_describe(table, candidates[0])}" if candidates else ""
    return DataError(f"{table.name} {problem}. Set {SETTING}.")
