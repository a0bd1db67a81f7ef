"""This module decides what the text of one cell or label means: a number, a gap or a word."""

import math
import re
import unicodedata
from collections import Counter

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
GROUPED = re.compile(r"[-+]?\d{1,3}([.,' \xa0\u202f]\d{3})+([.,]\d+)?")  # as in 1,234.5
LOGICAL = {"true": 1.0, "false": 0.0}
# These texts, in lower case, mean that a value is missing. "-" and "null" can be categories.
MISSING_WORD = frozenset(["", "nan", "na", "n/a", "#n/a", "<na>", "?"])
MISSING_LABEL = frozenset(["", "nan", "<na>", "?"])  # "NA" can be a class
MISSING_NUMBER = MISSING_WORD | {"null", "-"}
MISSING_OR_INFINITE = MISSING_NUMBER | {"inf", "-inf"}
SWAP_POINT_AND_COMMA = str.maketrans(",.", ".,")
TOTAL = re.compile(r"(?i)((grand|sub)[- ]?)?(totals?|sum|average):?|[合总小]计|总和|平均值?")
_SPLIT_NAME = re.compile(
    r"(?i)(?P<train>train(ing)?|训练集?)"
    r"|(?P<test>(public|private)?[-_ ]?test(ing)?|测试集?)"
    r"|(?P<validation>val(id(ation)?)?|dev|验证集?)"
)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # a terminal's escape sequence


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_numeric(text: str) -> bool:
    """Tell whether a cell belongs in a column of numbers, even if it will be refused there."""
    if is_number(text.replace(",", ".").replace("−", "-")) or GROUPED.fullmatch(text):
        return True
    return text.lower() in MISSING_OR_INFINITE


def are_words(cells: list[str]) -> bool:
    """Tell whether at least half of the filled cells are not numbers."""
    counts = Counter(cell for cell in cells if cell.lower() not in MISSING_NUMBER)
    words = sum(count for cell, count in counts.items() if not is_numeric(cell))
    return words > 0 and 2 * words >= counts.total()


def as_text(cell: object) -> str:
    """Return any cell as normalised text, so that words that look alike on a page are equal."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
    if text == "NaT":  # a missing date
        return ""
    if text.isascii() and text.isprintable() and " " not in text:  # the usual case, made quick
        return text
    return unicodedata.normalize("NFC", " ".join(_COLOUR_CODE.sub("", text).split()))


def as_number(text: str) -> float:
    """Return the cell's number: NaN if it is missing, and infinity if it is not a number."""
    if text.lower() in MISSING_NUMBER:
        return math.nan
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return LOGICAL.get(text.lower(), math.inf)


def counts_up(texts: list[str]) -> bool:
    """Tell whether the texts are 0, 1, 2, … or 1, 2, 3, …"""
    return any(all(text == str(n) for n, text in enumerate(texts, start)) for start in (0, 1))


def split_named(word: str) -> str | None:
    """Return "train", "test" or "validation" if a cell or a folder's name means one of them."""
    match = _SPLIT_NAME.fullmatch(word)
    return match.lastgroup if match else None
