"""This module reads LIBSVM's text: each line is a label, then `index:value` for non-zeros."""

import math
import re
from array import array
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.errors import DataError, check_values, quoted
from mnistreg.data.pixels import narrowest
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions, lines, unpacked

_EXAMPLE = re.compile(rb"\s*[-+.,\w]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+)+\s*(#.*)?")


class _SparseRows(NamedTuple):
    labels: LazyArray
    counts: list[int]  # each example's number of entries
    indices: Ints
    values: Numbers

    def dense(self, first_index: int, width: int) -> LazyArray:
        shape = len(self.counts), width

        def read() -> Numbers:
            values = narrowest(self.values)
            x = np.zeros(shape, values.dtype)
            x[np.repeat(np.arange(len(x)), self.counts), self.indices - first_index] = values
            return x

        return LazyArray(self.labels.name, shape, read, self.labels.rows)


def is_libsvm(path: Path) -> bool:
    if not path.is_file():
        return False
    with unpacked(path) as stream:
        start = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf").splitlines()
    # An example of zeros is a bare label. The last line may be cut, so only its start counts.
    examples = (line.split()[:9] for line in start if not line.startswith(b"#"))
    tested = list(islice((cells for cells in examples if len(cells) > 1), 3))
    return bool(tested) and all(_EXAMPLE.fullmatch(b" ".join(cells)) for cells in tested)


def read(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
    """Read the training set and any test set. Both get the width of the wider."""
    sets = [_parse(path, options.encoding) for path in paths]
    first = min(int(one.indices.min(initial=1)) for one in sets)  # scikit-learn counts from 0
    width = max(int(one.indices.max(initial=1)) for one in sets) + 1 - first
    return [RawSplit(one.dense(first, width), one.labels, are_pixels=False) for one in sets]


def _parse(path: Path, encoding: str | None) -> _SparseRows:
    labels, rows, counts, width = [], [], [], 1
    indices, values = array("q"), array("d")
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
        labels.append(label)
        rows.append(number)
        width = max([width, *row])
        check_values(str(path), len(rows) * width, "has, with its zeros, at least")
        counts.append(len(row))
        indices.extend(row)
        values.extend(row.values())
    y = LazyArray(str(path), (len(rows),), lambda: np.array(labels), np.array(rows))
    return _SparseRows(y, counts, np.asarray(indices), np.asarray(values))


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
