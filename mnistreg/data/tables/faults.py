"""What keeps a table's columns from being read, and the one refusal that lists it all."""

import re
from collections import Counter
from typing import NamedTuple

from mnistreg.data.cells import GROUPED, SWAP_MARKS, TOTAL
from mnistreg.data.dataset import DataError
from mnistreg.data.parts import in_toml, listing, quoted
from mnistreg.data.tables.table import Table

_MOST_CATEGORIES = 100  # unless one_hot_columns names the column
_MOST_DESCRIBED = 20
_QUANTITY = re.compile(r"\W*\d")  # 5 cm, $12 and 2024-01-31 are no categories
_BAND = re.compile(
    r"[<>≤≥].*|\W*[\d.,]+\s*\+.*"  # < 1 yr, 65+
    r"|[(\[].+,.+[)\]]"  # (0, 10]
    r"|(?!\d{4}-\d\d$|\d\d-\d{4}$)\W*\d[\d.,]*\s*(-|–|~|to)\s*\W?\d[\d.,]*+[^-:\d]*"  # 20-29
)


class Fault(NamedTuple):
    column: int
    is_gap: bool
    text: str


def in_cell(
    table: Table, row: int, column: int, cell: str, is_gap: bool, decimal_comma: bool = False
) -> Fault:
    if decimal_comma:
        cell = cell.translate(SWAP_MARKS)
    if is_gap:
        problem = f"holds {quoted(cell)}, a missing value" if cell else "is empty"
    elif GROUPED.fullmatch(cell) or re.fullmatch(r"[-+]?\d*[.,]\d+", cell):
        mark = "a comma, as in the other rows," if decimal_comma else "a point"
        problem = (
            f"holds {quoted(cell)}, which is ambiguous: write numbers with {mark} for decimals, "
            "and no thousands separator"
        )
    else:
        problem = f"holds {quoted(cell)}, which is not a finite number"
    return Fault(column, is_gap, f"{table.name}, row {row}, {table.describe(column)} {problem}.")


def in_text(table: Table, column: int, counts: Counter[str]) -> list[Fault]:
    """Unless the words are plainly a few categories. Ranges, such as 20-29, are."""
    words = [word for word in counts if word]
    if totals := [word for word in words if counts[word] == 1 and TOTAL.fullmatch(word)]:
        text = f"holds {quoted(totals[0])} once, so that row may be a row of totals."
        return [Fault(column, False, f"{table.name}, {table.describe(column)} {text}")]
    if column in table.nominal:  # all but ids
        plain = len(words) <= 0.9 * counts.total()
    else:
        numbered = [word for word in words if _QUANTITY.match(word)]
        measured = 2 * sum(bool(_BAND.fullmatch(word)) for word in numbered) < len(numbered)
        plain = 2 * len(words) <= counts.total() - counts[""] and not measured
    if plain and len(words) <= _MOST_CATEGORIES:
        return []
    text = (
        f"{table.name}, {table.describe(column)} holds text that is neither numbers nor plainly a "
        f"few categories: {listing(map(quoted, words), 3)}."
    )
    return [Fault(column, False, text)]


def described(table: Table, faults: list[Fault]) -> str:
    """A line for each column, with its graver fault."""
    texts: dict[int, str] = {}
    for fault in sorted(faults, key=lambda fault: (fault.is_gap, fault.column)):
        texts.setdefault(fault.column, fault.text)
    lines = [*texts.values()][:_MOST_DESCRIBED]
    if more := [*texts][_MOST_DESCRIBED:]:
        lines.append(f"Also at fault: {listing(map(table.title, more), 200)}.")
    return "\n".join(lines)


def refusal(table: Table, faults: list[Fault], dropped: list[int], features: int) -> DataError:
    """`dropped` are the columns that the settings leave out already."""
    unread = {fault.column for fault in faults if not fault.is_gap}
    lines = [described(table, faults)]
    if unread:
        columns = [table.key(column) for column in sorted({*dropped, *unread})]
        drop = f"set drop_columns = {in_toml(columns)}, or " if len(unread) < features else ""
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
