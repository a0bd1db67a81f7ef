"""This module opens tables in ARFF, the format of Weka and OpenML. liac-arff parses them."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import arff

from mnistreg.data.cells import as_text
from mnistreg.data.errors import DataError
from mnistreg.data.readers import ReadOptions, lines, unpacked
from mnistreg.data.tables.grid import Layout
from mnistreg.data.tables.table import RowBlock, Table

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_WORD = rf"(?>{_QUOTED}|[^\s,{{}}]*)"
_VALUE_OR_COMMENT = re.compile(rf"{_QUOTED}|%.*|[^\s,]+")
_VALUES = rf"\{{\s*{_WORD}\s*(?:,\s*+{_WORD}\s*)*\}}"
_WEIGHT = re.compile(r"\S[,\s]+\{\s*[\d.eE+-]+\s*}\s*(%.*)?$")
_NO_WEIGHTS = "Remove the weights: here all examples count alike."
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_WORD})\s*({_VALUES}|\{{)?")


def is_arff(path: Path) -> bool:
    with unpacked(path) as stream:
        declared = re.search(rb"(?im)^@relation\s", stream.read(1 << 16))
    return bool(declared) or path.suffix.lower() == ".arff"


def open_table(path: Path, options: ReadOptions) -> Table:
    start = list(islice(_contents(path, options.encoding), 2))
    if len(start) < 2:
        raise DataError(f"{path} holds no examples. Give it a row for each, below @data.")
    _, attributes = start[0]

    names = [as_text(name) for name, _ in attributes]
    layout = Layout(str(path), [names], start[1][0], len(names))

    def blocks(numeric: list[int], others: list[int]) -> Iterator[RowBlock]:
        examples = islice(_contents(path, options.encoding), 1, None)
        while some := list(islice(examples, layout.block_rows)):
            yield layout.block(some, numeric, others)

    nominal = frozenset(i for i, (_, kind) in enumerate(attributes) if isinstance(kind, list))
    return Table(str(path), [names], len(names), blocks, nominal=nominal, ends_with_labels=True)


def _contents(path: Path, encoding: str | None) -> Iterator[tuple[int, list[Any]]]:
    """Yield the attributes and then each example, with the number of its line."""
    row = 0

    def texts() -> Iterator[str]:
        nonlocal row
        for number, line in lines(path, encoding):
            row = number
            if "{" in line and _WEIGHT.search(line) and line.lstrip()[0] not in "@%":
                raise DataError(f"{path}, row {row} has an instance weight. {_NO_WEIGHTS}")
            yield _for_the_library(line.strip())

    try:
        content = arff.load(texts(), return_type=arff.DENSE_GEN)
        yield row, content["attributes"]
        for cells in content["data"]:
            yield row, ["?" if cell is None else cell for cell in cells]
    except arff.ArffException as error:
        problem = error.message.replace("%d", str(row))[:200].rstrip(".")
        raise DataError(
            f"{path} is not valid ARFF: {problem}. Give each row a declared value for each "
            "attribute, and put quotes around those with spaces."
        ) from error


def _for_the_library(line: str) -> str:
    """Rewrite a line for liac-arff, and declare every attribute that is not nominal as text.

    The library knows no dates, tabs or comments within a line, and cuts 2.5 to an "integer" 2.
    """
    if found := _ATTRIBUTE.match(line):
        return f"@attribute {found[1]} {found[2] or 'string'}"
    if line[:9].lower() == "@relation":
        return "@relation unused"
    if line[:1] not in "@{%" and re.search(r"[\t%]|,$|^[^,]*$", line):  # Weka allows all these
        return ",".join(value for value in _VALUE_OR_COMMENT.findall(line) if value[0] != "%")
    return line
