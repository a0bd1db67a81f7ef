"""Reads LIBSVM's sparse text: on each line a label, then `index:value` for what is not zero."""

import math
import re
from array import array
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from mnistreg.arrays import Numbers
from mnistreg.data.dataset import DataError
from mnistreg.data.limits import check_values
from mnistreg.data.opening import lines, unpacked
from mnistreg.data.options import ReadOptions
from mnistreg.data.parts import RawSplit, Stored, quoted
from mnistreg.data.pixels import narrowest

_EXAMPLE = re.compile(rb"\s*[-+.,\w]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+)+\s*(#.*)?")


def is_libsvm(path: Path) -> bool:
    if not path.is_file():
        return False
    with unpacked(path) as stream:
        start = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf").splitlines()
    # An example of zeros is a bare label. The last line may be cut, so only its start counts.
    examples = (line.split()[:9] for line in start if not line.startswith(b"#"))
    tested = list(islice((cells for cells in examples if len(cells) > 1), 3))
    return bool(tested) and all(_EXAMPLE.fullmatch(b" ".join(cells)) for cells in tested)


@dataclass
class _Entries:
    path: Path
    labels: list[str] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)  # of entries in each example
    indices: "array[int]" = field(default_factory=lambda: array("q"))
    values: "array[float]" = field(default_factory=lambda: array("d"))


def read(source: Path, test: Path | None, options: ReadOptions) -> list[RawSplit]:
    """The training set, and the test set if there is one. Both get the width of the wider."""
    sets = [_parse(path, options.encoding) for path in (source, test) if path]
    indices = [np.asarray(entries.indices) for entries in sets]
    # scikit-learn counts from 0.
    first = min(int(found.min(initial=1)) for found in indices)
    width = max(int(found.max(initial=1)) for found in indices) + 1 - first
    return [_part(entries, first, width) for entries in sets]


def _parse(path: Path, encoding: str | None) -> _Entries:
    entries, width = _Entries(path), 1
    for number, line in lines(path, encoding):
        cells = [cell for cell in line.partition("#")[0].split() if not cell.startswith("qid:")]
        if not cells:
            continue
        label, *pairs = cells
        row = dict(_entry(f"{path}, row {number}", pair) for pair in pairs)
        if len(row) < len(pairs) or "," in label or ":" in label:
            raise DataError(
                f"{path}, row {number} has several labels, or none, or an index twice. "
                "Give it one label, and each index once."
            )
        entries.labels.append(label)
        entries.rows.append(number)
        width = max([width, *row])
        check_values(str(path), len(entries.rows) * width, "has, with its zeros, at least")
        entries.counts.append(len(row))
        entries.indices.extend(row)
        entries.values.extend(row.values())
    return entries


def _entry(where: str, pair: str) -> tuple[int, float]:
    index, _, value = pair.partition(":")
    try:
        if int(index) >= 0 and math.isfinite(float(value)):
            return int(index), float(value)
    except ValueError:
        pass
    raise DataError(
        f"{where} holds {quoted(pair)}, where LIBSVM has an index and a finite value, as in "
        "3:0.5. Correct it, or remove the row."
    )


def _part(entries: _Entries, first: int, width: int) -> RawSplit:
    name, rows = str(entries.path), np.array(entries.rows)

    def dense() -> Numbers:
        values = narrowest(np.asarray(entries.values))
        x = np.zeros((len(rows), width), values.dtype)
        examples = np.repeat(np.arange(len(rows)), entries.counts)
        x[examples, np.asarray(entries.indices) - first] = values
        return x

    labels = Stored(name, rows.shape, lambda: np.array(entries.labels), rows)
    return RawSplit(Stored(name, (len(rows), width), dense, rows), labels, are_pixels=False)
