"""This module reads LIBSVM's text: each line is a label, then `index:value` for non-zeros."""

import re
from array import array
from itertools import islice
from pathlib import Path

import numpy as np

from mnistreg.arrays import Ints, Numbers
from mnistreg.data.errors import DataError
from mnistreg.data.pixels import narrowest
from mnistreg.data.readers import LazyArray, RawSplit, ReadOptions, lines, unpacked

_EXAMPLE = re.compile(rb"\s*[-+.,\w]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+)+\s*(#.*)?")


def is_libsvm(path: Path) -> bool:
    with unpacked(path) as stream:
        start = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf").splitlines()
    # An example of zeros is a bare label. The last line may be cut, so only its start counts.
    examples = (line.split()[:9] for line in start if not line.startswith(b"#"))
    tested = list(islice((cells for cells in examples if len(cells) > 1), 3))
    return bool(tested) and all(_EXAMPLE.fullmatch(b" ".join(cells)) for cells in tested)


def read(paths: list[Path], options: ReadOptions) -> list[RawSplit]:
    """Read the training set and any test set. Both get the width of the wider."""
    from scipy.sparse import csr_array

    sets = [_parse(path, options.encoding) for path in paths]
    first = min(indices.min(initial=1) for _, _, indices, _ in sets)  # scikit-learn counts from 0
    width = max(indices.max(initial=1) for _, _, indices, _ in sets) + 1 - first
    parts = []
    for y, values, indices, starts in sets:
        sparse = csr_array((values, indices - first, starts), (y.shape[0], width))
        x = LazyArray(y.name, sparse.shape, sparse.toarray, y.rows)
        parts.append(RawSplit(x, y, are_pixels=False))
    return parts


def _parse(path: Path, encoding: str | None) -> tuple[LazyArray, Numbers, Ints, list[int]]:
    """Return the labels, all values, their indices, and where each example's values start."""
    labels, rows, starts = [], [], [0]
    indices, values = array("q"), array("d")
    for number, line in lines(path, encoding):
        cells = [cell for cell in line.partition("#")[0].split() if not cell.startswith("qid:")]
        if not cells:
            continue
        label, *pairs = cells
        try:
            row = {int(i): float(value) for i, value in (pair.split(":") for pair in pairs)}
        except ValueError:
            row = {}
        if len(row) < len(pairs) or min(row, default=0) < 0 or "," in label or ":" in label:
            raise DataError(
                f"{path}, row {number} is not a LIBSVM row such as '1 3:0.5 7:2'. Give it one "
                "label, and then each index once, with a colon and a number."
            )
        labels.append(label)
        rows.append(number)
        indices.extend(row)
        values.extend(row.values())
        starts.append(len(values))
    y = LazyArray.of(str(path), np.array(labels), np.array(rows))
    return y, narrowest(np.asarray(values)), np.asarray(indices), starts
