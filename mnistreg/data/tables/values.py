"""This module parses a table's cells, and describes those that keep a column from being read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import GROUPED, SWAP_POINT_AND_COMMA, TOTAL, as_number, as_text, is_number
from mnistreg.data.dataset import Feature
from mnistreg.data.errors import DataError, check_values, in_toml, listing, quoted, reading
from mnistreg.data.pixels import narrowest
from mnistreg.data.tables.columns import Roles
from mnistreg.data.tables.table import Table, as_vector

_MOST_CATEGORIES = 100  # a column may have more if one_hot_columns names it
_MOST_DESCRIBED = 20
_swap_commas = np.frompyfunc(lambda cell: cell.translate(SWAP_POINT_AND_COMMA), 1, 1)
_QUANTITY = re.compile(r"\W*\d")  # 5 cm, $12 and 2024-01-31 are no categories
_RANGE = re.compile(
    r"[<>≤≥].*|\W*[\d.,]+\s*\+.*"  # < 1 yr, 65+
    r"|[(\[].+,.+[)\]]"  # (0, 10]
    r"|(?!\d{4}-\d\d$|\d\d-\d{4}$)\W*\d[\d.,]*\s*(-|–|~|to)\s*\W?\d[\d.,]*+[^-:\d]*"  # 20-29
)

Faults = dict[int, str]  # for each column that has a fault, a sentence about its first fault


@dataclass(frozen=True)
class Values:
    """A Values holds the parsed columns of a table's rows."""

    rows: Ints  # each example's row in the table
    numbers: Numbers  # a column for each one asked for as numbers; NaN is a gap
    words: dict[int, Numbers]  # by their place in the table; "" is a gap
    cells: dict[int, Numbers]  # the other columns, as they are

    def take(self, chosen: Numbers) -> "Values":
        if chosen.all():
            return self
        words = {i: column[chosen] for i, column in self.words.items()}
        cells = {i: column[chosen] for i, column in self.cells.items()}
        return Values(self.rows[chosen], self.numbers[chosen], words, cells)

    def respell(self, column: int, spellings: Mapping[str, str]) -> None:
        if spellings:
            self.words[column] = np.array([spellings.get(w, w) for w in self.words[column]], object)


def read(
    table: Table, numeric: list[int], words: list[int], others: list[int]
) -> tuple[Values, Faults]:
    """Parse the columns. A cell of `numeric` is a fault if it is neither a number nor a gap.

    A column of vectors is in `numeric` once for each of their numbers.
    """
    vectors = {i: size for i, size in Counter(numeric).items() if size > 1}
    plain, kept = [i for i in numeric if i not in vectors], [*words, *others]
    decimal_comma, unparsed = has_decimal_comma(table, plain), [*kept, *vectors]
    gap_words = np.array([table.gap_words(i) for i in words], object)
    row_blocks, cell_blocks, faults = [], [], Faults()
    numbers: Numbers = np.empty((0, len(numeric)), np.uint8)
    blocks = table.blocks([], plain + unparsed) if decimal_comma else table.blocks(plain, unparsed)
    with reading(table.name):
        for rows, raw, cells in blocks:
            if decimal_comma:  # the numbers were read as text
                raw, cells = np.hsplit(cells, [len(plain)])
            check_values(table.name, numbers.size + len(rows) * len(numeric), "has at least")
            parsed = _numbers(_swap_commas(raw) if decimal_comma else raw)
            for k in np.flatnonzero(np.isinf(parsed).any(axis=0)):
                at, column = np.isinf(parsed[:, k]).argmax(), plain[k]
                faults.setdefault(column, _no_number(table, rows[at], column, as_text(raw[at, k])))
            for i, lists in zip(vectors, cells.T[len(kept) :], strict=True):
                before, after = np.hsplit(parsed, [numeric.index(i)])
                parsed = np.hstack([before, _stacked(table, i, rows, lists, vectors[i]), after])
            row_blocks.append(rows)
            texts = np.frompyfunc(_as_word, 2, 1)(cells[:, : len(words)], gap_words)
            cell_blocks.append(np.hstack([texts, cells[:, len(words) : len(kept)]]))
            # The rows are appended in place, as joining all blocks would take twice the memory.
            numbers = numbers.astype(np.result_type(numbers, narrowest(parsed)), copy=False)
            numbers.resize((len(numbers) + len(rows), len(numeric)), refcheck=False)
            numbers[len(numbers) - len(rows) :] = parsed
    columns = dict(zip(kept, np.concatenate(cell_blocks).T, strict=True))
    word_columns = {i: columns.pop(i) for i in words}
    return Values(np.hstack(row_blocks), numbers, word_columns, columns), faults


def expand(features: Sequence[Feature], numbers: Numbers, words: Sequence[Numbers]) -> Numbers:
    """Put the numeric and the one-hot coded columns side by side, in the order of `features`."""
    if not words:
        return numbers
    number_columns, word_columns = iter(numbers.T), iter(words)
    columns = []
    for feature in features:
        if feature.categories:
            texts = next(word_columns)
            columns += [texts == category for category in feature.categories]
        else:
            columns += islice(number_columns, feature.size)
    return np.column_stack(columns)


def _stacked(table: Table, column: int, rows: Ints, cells: Numbers, size: int) -> Numbers:
    """Return a column's vectors as rows. A missing vector is a gap in each of its numbers."""
    stacked = np.full((len(cells), size), np.nan)
    for at, cell in enumerate(cells):
        if len(vector := as_vector(cell)) == size:
            stacked[at] = vector
        elif not np.isnan(as_number(as_text(cell))):
            raise DataError(
                f"{table.place(rows[at], column)} holds {quoted(as_text(cell))}, and no vector of "
                f"{size:,} numbers. Correct it, or name the column in drop_columns under [data]."
            )
    return stacked


def _as_word(cell: object, gap_words: frozenset[str]) -> str:
    text = as_text(cell)
    return "" if text.lower() in gap_words else text


def has_decimal_comma(table: Table, numeric: Sequence[int]) -> bool:
    """Tell whether a cell must have a decimal comma: 0,5 does, but 1,234 may be a thousand."""
    return table.allows_decimal_comma and any(
        "," in cell
        and is_number(cell.replace(",", "."))
        and not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell)
        for i in numeric
        for cell in table.sample[i]
    )


def with_a_point(text: str) -> str:
    swapped = text.translate(SWAP_POINT_AND_COMMA)
    return swapped if is_number(swapped) else text


def _numbers(cells: Numbers) -> Numbers:
    """Parse cells as numbers: NaN if one is missing, and infinity if it is not a number."""
    if cells.dtype.kind in "uif":
        return cells
    if cells.dtype.kind in "bO":  # not dates, which NumPy would turn into nanoseconds
        with suppress(TypeError, ValueError):
            return cells.astype(np.float64)
    if cells.ndim == 2:
        return np.column_stack([_numbers(column) for column in cells.T])
    return np.array([as_number(as_text(cell)) for cell in cells])


def _no_number(table: Table, row: int, column: int, cell: str) -> str:
    problem = "not a finite number"
    if GROUPED.fullmatch(cell) or re.fullmatch(r"[-+]?\d*[.,]\d+", cell):
        problem = "ambiguous: write all decimals with a point, and no thousands separator"
    return f"{table.place(row, column)} holds {quoted(cell)}, which is {problem}."


def gaps(table: Table, found: Values, numeric: list[int], words: list[int]) -> Faults:
    """Return each column's first gap."""
    incomplete = np.flatnonzero(np.isnan(found.numbers.min(axis=0)))
    is_gap = {numeric[k]: np.isnan(found.numbers[:, k]) for k in incomplete}
    is_gap |= {i: found.words[i] == "" for i in words}
    return {
        i: f"{table.place(found.rows[is_gap[i].argmax()], i)} is empty, or marked as missing."
        for i in sorted(is_gap)
        if is_gap[i].any()
    }


def category_faults(table: Table, column: int, counts: Counter[str]) -> Faults:
    """Return a fault unless a column's words are plainly a few categories, or ranges (20-29)."""
    words = [word for word in counts if word]
    where = f"{table.name}, {table.describe(column)}"
    if totals := [word for word in words if counts[word] == 1 and TOTAL.fullmatch(word)]:
        return {column: f"{where} holds {quoted(totals[0])} once, so that row may hold totals."}
    if column in table.nominal:  # declared categories are plain, unless they are ids
        plain = len(words) <= 0.9 * counts.total()
    else:
        numbered = [word for word in words if _QUANTITY.match(word)]
        measured = 2 * sum(bool(_RANGE.fullmatch(word)) for word in numbered) < len(numbered)
        plain = 2 * len(words) <= counts.total() - counts[""] and not measured
    if plain and len(words) <= _MOST_CATEGORIES:
        return {}
    if re.fullmatch(r"\[.*\.\.\..*]", words[0]):
        return {column: f"{where} holds vectors that NumPy shortened. Save the table as Parquet."}
    some = listing(map(quoted, words), 3)
    if column in table.nominal:
        return {column: f"{where} is stored as text or categories, and has too many: {some}."}
    return {column: f"{where} holds text that is neither numbers nor a few categories: {some}."}


def describe_faults(table: Table, unread: Faults, gaps: Faults) -> str:
    """Return a line for each column. A cell that cannot be used goes before a gap."""
    faulty = [*sorted(unread), *sorted(gaps.keys() - unread)]
    lines = [unread.get(i) or gaps[i] for i in faulty[:_MOST_DESCRIBED]]
    if more := faulty[_MOST_DESCRIBED:]:
        lines.append(f"These columns also have faults: {listing(map(table.title, more), 200)}.")
    return "\n".join(lines)


def refusal(roles: Roles, unread: Faults, gaps: Faults, dropped: set[int]) -> DataError:
    """Return the error that lists all faults and fixes. `dropped` is `drop_columns` so far."""
    lines = [describe_faults(roles.table, unread, gaps)]
    if unread:
        columns = in_toml([roles.table.key(column) for column in sorted({*dropped, *unread})])
        drop = f"set drop_columns = {columns}, or " if len(unread) < len(roles.features) else ""
        lines.append(
            f"Correct or convert the cells, or remove a row that is no example. Otherwise, under "
            f"[data], {drop}name a column in one_hot_columns to make a feature of each value."
        )
    if gaps.keys() - unread:
        lines.append(
            'For the gaps, set missing = "fill" under [data] to keep every labelled row, or '
            'missing = "drop" to keep only the complete ones.'
        )
    return DataError("\n".join(lines))
