"""This module writes the tables, series and findings under `data/`."""

import csv
import io
import json
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mnistreg.classifier import Coding
from mnistreg.results import SERIES
from mnistreg.settings import Problem

from ..config.keys import PROBLEM_KEYS
from ..figures.analysis import Analysis
from ..tables import ResultTables, RunRow
from ..wording.formats import in_spreadsheet
from .edition import Edition
from .folder import Files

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
    for run in tables.tracked():
        yield f"data/{run.series}", partial(_series, tables, run.id, _SERIES)
        if path := chosen_steps_file(run):
            yield path, partial(_series, tables, run.id, ["step", "step_size"], start=1)
    if edition.report.has_model:
        yield "data/model.npz", _model(analysis)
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


def _model(analysis: Analysis) -> bytes:
    """Save the optimum of the problem that the summary names, or else the first."""
    data, optima = analysis.results.data, analysis.results.optima
    named = Problem(**{key: analysis.findings["problems"].evidence[key] for key in PROBLEM_KEYS})
    optimum = replace(optima.get(named) or next(iter(optima.values())), coding=Coding.of(data))
    classes, file = optimum.classes_, io.BytesIO()
    np.savez(
        file,
        coef=optimum.coef_,
        intercept=optimum.intercept_,
        classes=classes.astype(str) if classes.dtype == object else classes,  # or it is a pickle
        feature_names=data.feature_names or [f"x{i}" for i in range(data.n_features)],
        l2=optimum.l2,
    )
    return file.getvalue()


def chosen_steps_file(run: RunRow) -> str:
    """Return the path of a run's step sizes, or "" if they follow from its settings."""
    return f"data/step_sizes/{run.id}.csv" if run.may_choose_steps else ""


def _table(frame: pd.DataFrame) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(frame.columns)
    writer.writerows(zip(*(_cells(frame[name]) for name in frame), strict=True))
    text = file.getvalue()
    # Spreadsheets need a byte-order mark to read UTF-8. Plain ASCII does without, to suit programs.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _cells(column: pd.Series) -> Iterable[Any]:
    values = column.to_numpy(object, na_value="")
    if column.name in _WHOLE:  # which are floats in a column that has a gap
        return (value if value == "" else int(value) for value in values)
    return values if pd.api.types.is_numeric_dtype(column) else map(in_spreadsheet, values)


def _series(tables: ResultTables, run_id: str, names: list[str], start: int = 0) -> bytes:
    """Format these columns as CSV with `%`, which is several times faster than `to_csv`."""
    frame = tables.series[run_id]
    columns, file = [frame[name].to_numpy() for name in names], io.BytesIO()
    line = b",".join(b"%d" if SERIES[name].axis == "x" else b"%.12g" for name in names) + b"\n"
    file.write(",".join(names).encode() + b"\n")
    for first in range(start, len(frame), _PIECE):
        piece = np.column_stack([column[first : first + _PIECE] for column in columns])
        file.write(line * len(piece) % tuple(piece.ravel().tolist()))
    return file.getvalue()
