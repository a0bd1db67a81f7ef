"""What a single cell or label means: a number, a gap or a word."""

import math
import re
import unicodedata
from collections import Counter

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
GROUPED = re.compile(r"[-+]?\d{1,3}([.,' \xa0\u202f]\d{3})+([.,]\d+)?")  # as in 1,234.5
LOGICAL = {"true": 1.0, "false": 0.0}
# In lower case. Among words, "-" and "null" may be meant.
NO_WORD = frozenset(["", "nan", "na", "n/a", "#n/a", "<na>", "?"])
NO_LABEL = frozenset(["", "nan", "<na>", "?"])  # "NA" can be a class
NO_NUMBER = NO_WORD | {"null", "-"}
SWAP_MARKS = str.maketrans(",.", ".,")
TOTAL = re.compile(r"(?i)((grand|sub)[- ]?)?(totals?|sum|average):?|[合总小]计|总和|平均值?")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # of a terminal
_TYPESET = str.maketrans("–—−‘’“”", "---''\"\"")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_numeric(text: str) -> bool:
    """Whether a cell belongs in a column of numbers, even if it will be refused there."""
    if is_number(text.replace(",", ".").replace("−", "-")) or GROUPED.fullmatch(text):
        return True
    return text.lower() in NO_NUMBER | {"inf", "-inf"}


def are_words(cells: list[str]) -> bool:
    """Whether half of the filled cells, or more, are no numbers."""
    counts = Counter(cell for cell in cells if cell.lower() not in NO_NUMBER)
    words = sum(count for cell, count in counts.items() if not is_numeric(cell))
    return words > 0 and 2 * words >= counts.total()


def as_text(cell: object) -> str:
    """Any cell as text, in one form: words that look alike on a page must be equal."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
    if text == "NaT":  # a missing date
        return ""
    if text.isascii() and text.isprintable() and " " not in text:  # most are; this saves time
        return text
    return unicodedata.normalize("NFC", " ".join(_COLOUR_CODE.sub("", text).split()))


def plain_spelling(word: str) -> str:
    """Return the form that a word shares with its variants in case, dashes and a closing point."""
    return unicodedata.normalize("NFKC", word).translate(_TYPESET).casefold().rstrip(".。")


def as_number(text: str) -> float:
    """NaN for a gap, and infinity for what is no finite number."""
    if text.lower() in NO_NUMBER:
        return math.nan
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return LOGICAL.get(text.lower(), math.inf)


def counts_up(texts: list[str]) -> bool:
    return any(all(text == str(n) for n, text in enumerate(texts, start)) for start in (0, 1))
