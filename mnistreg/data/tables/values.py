"""This module parses a table's cells, and describes those that keep a column from being read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.cells import GROUPED, SWAP_POINT_AND_COMMA, TOTAL, as_number, as_text, is_number
from mnistreg.data.dataset import Feature
from mnistreg.data.errors import DataError, check_values, in_toml, listing, quoted, reading
from mnistreg.data.pixels import narrowest
from mnistreg.data.tables.table import Table

_MOST_CATEGORIES = 100  # a column may have more if one_hot_columns names it
_MOST_DESCRIBED = 20
_swap_commas = np.frompyfunc(lambda cell: cell.translate(SWAP_POINT_AND_COMMA), 1, 1)
_QUANTITY = re.compile(r"\W*\d")  # 5 cm, $12 and 2024-01-31 are no categories
_RANGE = re.compile(
    r"[<>≤≥].*|\W*[\d.,]+\s*\+.*"  # < 1 yr, 65+
    r"|[(\[].+,.+[)\]]"  # (0, 10]
    r"|(?!\d{4}-\d\d$|\d\d-\d{4}$)\W*\d[\d.,]*\s*(-|–|~|to)\s*\W?\d[\d.,]*+[^-:\d]*"  # 20-29
)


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

    @property
    def complete(self) -> Numbers:
        is_filled = [column != "" for column in self.words.values()]
        return np.asarray(np.all([~np.isnan(self.numbers).any(axis=1), *is_filled], axis=0))


class Fault(NamedTuple):
    """A Fault is a problem in one column: a gap, or else a cell or text that cannot be used."""

    column: int
    is_gap: bool
    text: str


def read(
    table: Table, numeric: list[int], words: list[int], others: list[int]
) -> tuple[Values, list[Fault]]:
    """Parse the columns. The faults are each one's first gap, and first cell that is no number."""
    decimal_comma = has_decimal_comma(table, numeric)
    checked, kept = [*numeric, *words], [*words, *others]
    gap_words = np.array([table.gap_words(i) for i in words], object)
    row_blocks, cell_blocks = [], []
    faults: dict[tuple[int, bool], Fault] = {}
    numbers: Numbers = np.empty((0, len(numeric)), np.uint8)
    blocks = table.blocks([], numeric + kept) if decimal_comma else table.blocks(numeric, kept)
    with reading(table.name):
        for rows, raw, cells in blocks:
            if decimal_comma:  # the numbers were read as text
                raw, cells = _swap_commas(cells[:, : len(numeric)]), cells[:, len(numeric) :]
            check_values(table.name, numbers.size + raw.size, "has at least")
            parsed = _numbers(raw)
            texts = np.frompyfunc(_as_word, 2, 1)(cells[:, : len(words)], gap_words)
            gaps = np.hstack([np.isnan(parsed), texts == ""])
            for is_gap, is_faulty in (False, np.isinf(parsed)), (True, gaps):
                for k in np.flatnonzero(is_faulty.any(axis=0)):
                    if (checked[k], is_gap) in faults:
                        continue
                    at, column = is_faulty[:, k].argmax(), checked[k]
                    cell = as_text(raw[at, k] if k < len(numeric) else cells[at, k - len(numeric)])
                    fault = cell_fault(table, rows[at], column, cell, is_gap, decimal_comma)
                    faults[column, is_gap] = fault
            row_blocks.append(rows)
            cell_blocks.append(np.hstack([texts, cells[:, len(words) :]]))
            numbers = _extended(numbers, narrowest(parsed))
    columns = dict(zip(kept, np.concatenate(cell_blocks).T, strict=True))
    word_columns = {i: columns.pop(i) for i in words}
    return Values(np.concatenate(row_blocks), numbers, word_columns, columns), [*faults.values()]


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
            columns.append(next(number_columns))
    return np.column_stack(columns)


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


def _extended(numbers: Numbers, more: Numbers) -> Numbers:
    """Append rows in place, as joining all blocks at the end would take twice the memory."""
    numbers = numbers.astype(np.result_type(numbers, more), copy=False)
    start = len(numbers)
    numbers.resize((start + len(more), more.shape[1]), refcheck=False)
    numbers[start:] = more
    return numbers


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


def cell_fault(
    table: Table, row: int, column: int, cell: str, is_gap: bool, decimal_comma: bool = False
) -> Fault:
    if decimal_comma:
        cell = cell.translate(SWAP_POINT_AND_COMMA)
    if is_gap:
        problem = f"holds {quoted(cell)}, a missing value" if cell else "is empty"
    elif GROUPED.fullmatch(cell) or re.fullmatch(r"[-+]?\d*[.,]\d+", cell):
        sign = "a comma, as in the other rows," if decimal_comma else "a point"
        problem = (
            f"holds {quoted(cell)}, which is ambiguous: write numbers with {sign} for decimals, "
            "and no thousands separator"
        )
    else:
        problem = f"holds {quoted(cell)}, which is not a finite number"
    return Fault(column, is_gap, f"{table.name}, row {row}, {table.describe(column)} {problem}.")


def category_faults(table: Table, column: int, counts: Counter[str]) -> list[Fault]:
    """Return a fault unless a column's words are plainly a few categories, or ranges (20-29)."""
    words = [word for word in counts if word]
    if totals := [word for word in words if counts[word] == 1 and TOTAL.fullmatch(word)]:
        text = f"holds {quoted(totals[0])} once, so that row may be a row of totals."
        return [Fault(column, False, f"{table.name}, {table.describe(column)} {text}")]
    if column in table.nominal:  # declared categories are plain, unless they are ids
        plain = len(words) <= 0.9 * counts.total()
    else:
        numbered = [word for word in words if _QUANTITY.match(word)]
        measured = 2 * sum(bool(_RANGE.fullmatch(word)) for word in numbered) < len(numbered)
        plain = 2 * len(words) <= counts.total() - counts[""] and not measured
    if plain and len(words) <= _MOST_CATEGORIES:
        return []
    text = (
        f"{table.name}, {table.describe(column)} holds text that is neither numbers nor plainly a "
        f"few categories: {listing(map(quoted, words), 3)}."
    )
    return [Fault(column, False, text)]


def describe_faults(table: Table, faults: list[Fault]) -> str:
    """Return a line for each column. A cell that cannot be used goes before a gap."""
    texts: dict[int, str] = {}
    for fault in sorted(faults, key=lambda fault: (fault.is_gap, fault.column)):
        texts.setdefault(fault.column, fault.text)
    lines = [*texts.values()][:_MOST_DESCRIBED]
    if more := [*texts][_MOST_DESCRIBED:]:
        lines.append(f"These columns also have faults: {listing(map(table.title, more), 200)}.")
    return "\n".join(lines)


def refusal(table: Table, faults: list[Fault], dropped: set[int], n_features: int) -> DataError:
    """Return the error that lists all faults and fixes. `dropped` is `drop_columns` so far."""
    unread = {fault.column for fault in faults if not fault.is_gap}
    lines = [describe_faults(table, faults)]
    if unread:
        columns = [table.key(column) for column in sorted({*dropped, *unread})]
        drop = f"set drop_columns = {in_toml(columns)}, or " if len(unread) < n_features else ""
        lines.append(
            f"Correct the cells, or remove a row that is no example. Otherwise, under [data], "
            f"{drop}name a column in one_hot_columns to make a feature of each of its values."
        )
    if any(fault.column not in unread for fault in faults):
        lines.append(
            'For the gaps, set missing = "fill" under [data] to keep every labelled row, or '
            'missing = "drop" to keep only the complete ones.'
        )
    return DataError("\n".join(lines))
