"""This module writes the tables, series and findings under `data/`."""

import csv
import io
import json
from typing import Any

import numpy as np
import pandas as pd

from mnistreg.results import SERIES

from ..tables import RunRow
from ..wording.formats import in_spreadsheet
from .edition import Edition, Files

_SERIES = [name for name, series in SERIES.items() if series.saved]
_PIECE = 10_000  # steps that are formatted at a time
_WHOLE = "steps", "examples", "diverged_at", "final_batch_size"


def write(edition: Edition) -> Files:
    if not edition.is_first:
        return
    analysis = edition.analysis
    tables, findings, words = analysis.tables, analysis.findings, analysis.words
    for name, frame in tables.frames.items():
        yield f"data/{name}.csv", _table(frame)
    for run_id in tables.series:
        yield f"data/series/{run_id}.csv", _series(tables.series[run_id], _SERIES)
    for run in tables.tracked():
        if path := chosen_steps_file(run):
            yield path, _series(tables.series[run.id][1:], ["step", "step_size"])
    claims = [
        {
            "id": claim.id,
            "verdict": claim.verdict,
            "text": claim.with_fix(words),
            "evidence": claim.evidence,
        }
        for claim in findings.values()
    ]
    valid = json.loads(json.dumps(claims), parse_constant=lambda _: None)  # JSON has no NaN or inf
    text = json.dumps(valid, indent=1, ensure_ascii=False)
    yield "data/findings.json", f"{text}\n".encode()


def chosen_steps_file(run: RunRow) -> str:
    """Return the path of a run's step sizes, or "" if they follow from its settings."""
    return f"data/step_sizes/{run.id}.csv" if run.may_choose_steps else ""


def _table(frame: pd.DataFrame) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(names := list(frame.columns))
    writer.writerows(map(_cell, names, row) for row in frame.to_numpy(object, na_value=""))
    text = file.getvalue()
    # Spreadsheets need a byte-order mark to read UTF-8. Plain ASCII does without, to suit programs.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _cell(column: str, value: Any) -> Any:
    """Return what to write for a cell. Whole numbers are floats in a column that has a gap."""
    return int(value) if column in _WHOLE and value != "" else in_spreadsheet(value)


def _series(frame: pd.DataFrame, names: list[str]) -> bytes:
    """Format these columns as CSV with `%`, which is several times faster than `to_csv`."""
    columns, file = [frame[name].to_numpy() for name in names], io.BytesIO()
    line = b",".join(b"%d" if SERIES[name].axis == "x" else b"%.12g" for name in names) + b"\n"
    file.write(",".join(names).encode() + b"\n")
    for first in range(0, len(frame), _PIECE):
        piece = np.column_stack([column[first : first + _PIECE] for column in columns])
        file.write(line * len(piece) % tuple(piece.ravel().tolist()))
    return file.getvalue()
