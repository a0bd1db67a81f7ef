"""This module puts a table's columns and their values into a reader's words."""

from numbers import Real
from typing import Any

from . import formats
from .run_names import method_in_words
from .words import Words

TRANSLATED = "status", "sampling", "schedule", "last_batch", "distance_to", "verdict"


def heading(column: str, words: Words) -> str:
    """Return a column's heading, or its name if it has none."""
    if column in words["columns"] or column not in words["axes"]:
        return words["columns"].get(column, str(column))
    return words.text("axes", column, to="optimum")


def value_in_words(column: str, value: Any, words: Words) -> str:
    if column == "method":
        return method_in_words(str(value), False, words).rpartition(":")[2]
    if column in TRANSLATED:
        return words["values"].get(value, str(value))
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return formats.exact(value) if is_number else str(value)
