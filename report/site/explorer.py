"""This module writes the explorer's page, its scripts, and a script with each run's series.

The series are scripts because a page on file:// cannot fetch data.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mnistreg import Run
from mnistreg.arrays import Floats
from mnistreg.results import SERIES

from ..config.planning import by_experiment
from ..figures import series
from ..figures.analysis import Analysis
from ..figures.curves import label
from ..figures.palette import styled_groups
from ..figures.shapes import SYMBOLS
from ..studies.search import figures as equal_work
from ..support.migration import unused_scripts
from ..tables import RunRow
from ..wording import formats
from ..wording.checks import Place
from .downloads import chosen_steps_file
from .edition import Edition
from .folder import Files

_SCRIPTS = "series.js", "scales.js", "lines.js", "zoom.js", "chart.js", "readout.js", "main.js"
_XS = "step", "examples", "seconds", "epochs"
_OTHERS = [name for name in series.Y if name not in ("test_accuracy", *series.DISTANCES)]
_YS = "test_accuracy", *series.DISTANCES, *_OTHERS


def write(edition: Edition) -> Files:
    analysis, words = edition.analysis, edition.analysis.words
    page = edition.fill(
        "explore.html",
        formats.in_html,
        explorer=catalogue(analysis, edition.report.root),
        scripts=_SCRIPTS,
        notes=[
            words.checks.fail(Place(file, 1), claim, formats.in_html)
            for file, claim in unused_scripts(words.templates).items()
        ],
    )
    yield f"{edition.folder}explore.html", page.encode()
    if not edition.is_first:
        return
    spec = find_spec("plotly")  # its script is all that is needed, so it is not imported
    plotly = Path(str(spec and spec.origin)).parent / "package_data" / "plotly.min.js"
    for file in (plotly, *(Path(__file__).parent / "explore" / name for name in _SCRIPTS)):
        yield f"explore/{file.name}", file.read_bytes()

    def script_of(run_id: str) -> bytes:
        return script(run_id, analysis.results.runs[run_id])

    for run_id in analysis.results.runs:
        yield f"explore/{run_id}.js", partial(script_of, run_id)


def catalogue(analysis: Analysis, root: str) -> dict[str, Any]:
    """Return all that the page and its scripts know before a run's series is loaded."""
    tables, words = analysis.tables, analysis.words
    colours = {
        run.id: group.style.colour
        for runs in by_experiment(tables.tracked()).values()
        for group in styled_groups(runs, analysis.palette)
        for run in group.runs
    }
    runs = [
        {
            "id": row.id,
            "experiment": row.experiment_title,
            "name": row.name,
            "colour": colours[row.id],
            "file": f"{root}explore/{row.id}.js",
            "csv": {name: root + path for name in _YS if (path := _csv(row, name))},
            "to": row.distance_to,
            "least_distance": series.least_distance(analysis, row),
            "diverged": row.status == "diverged",
        }
        for row in tables.tracked()
    ]
    return {
        "runs": runs,
        "cells": list(_cells(analysis, root)) if "equal_work" in tables.frames else [],
        "plotly": f"{root}explore/plotly.min.js",
        "xs": _XS,
        "ys": _YS,
        "logarithmic": [name for name in _OTHERS if SERIES[name].is_logarithmic],
        "labels": {
            to: {name: label(words, name, to) for name in (*_XS, *_YS)}
            for to in ("optimum", "last-iterate", "mixed")
        },
        "words": {key: words["explorer"][key] for key in words.built_in["explorer"]},
        "symbols": list(SYMBOLS.items()),
    }


def _csv(row: RunRow, name: str) -> str:
    """Return the download that has this series of a run, or nothing if none has."""
    if name == "step_size":
        return chosen_steps_file(row)
    return f"data/{row.series}" if SERIES[name].every_step else "data/objective.csv"


def script(run_id: str, run: Run) -> bytes:
    """Return the script that hands a run's series to `receive`.

    A series with a value at every step is float32 in base64, or one number if it is constant from
    step 1. Any other is a list, with a value for each of `measured_steps`.
    """
    # The script works out the whole distance from its two parts.
    saved = (name for name in _YS if SERIES[name].saved)
    values: dict[str, Any] = {name: _encoded(run.series(name)) for name in saved}
    for name in _OTHERS:
        y = series.shown(run, name)
        if not SERIES[name].every_step:
            values[name] = _numbers(y)
        elif np.isnan(y[0]) and len(distinct := np.unique(y[1:])) == 1:
            values[name] = distinct[0]
        else:
            values[name] = _encoded(y)
    if run.distance_to != "optimum":
        del values["gap"]
    added = np.diff(run.examples)
    starts = np.flatnonzero(np.diff(added, prepend=-1))
    stages = zip(run.batching.stages, np.diff([*run.stage_starts, run.train_seconds]), strict=False)
    payload = {
        "id": run_id,
        "facts": {"n": run.train_size, "to": run.distance_to, "diverged": run.status != "ok"},
        # A stretch is so many steps in a row, each of so many examples.
        "stretches": np.column_stack([np.diff(starts, append=len(added)), added[starts]]).tolist(),
        "stages": [[one.stop, one.steps_per_epoch, one.batch_size, time] for one, time in stages],
        "measured_steps": run.objective_steps.tolist(),
        "series": values,
    }
    return f"receive({json.dumps(payload, separators=(',', ':'))});\n".encode()


def _encoded(values: Floats) -> str:
    return base64.b64encode(np.minimum(values, 3e38).astype("<f4").tobytes()).decode()


def _cells(analysis: Analysis, root: str) -> Iterator[dict[str, Any]]:
    """Yield each cell of the equal-work map as a run, with the few points that the study kept."""
    tables, words = analysis.tables, analysis.words
    (setup,) = tables.rows("equal_work_setup")
    tried, paths = equal_work.cells(tables), tables.frames["equal_work_paths"]
    places = paths.groupby(["batch_size", "step_size"]).indices
    steps, examples = paths["step"].to_numpy(), paths["examples"].to_numpy()
    distances = paths["distance"].mask(paths["distance"] < setup.distance_bound).to_numpy()
    colours = analysis.palette.of_values("batch_size", tried["batch_size"])
    # Trials share their passes over the data, so only the best of each size has a time of its own.
    timed = {row.batch_size: row for row in tables.rows("equal_work_best")}
    # The first of a colour gets the plain line.
    best_first = tried.sort_values(["batch_size", "best"], ascending=[True, False])
    for cell in best_first.to_dict("records"):
        size, step_size = cell["batch_size"], cell["step_size"]
        run, path = timed[size], places[size, step_size]
        yield {
            "id": cell["id"],
            "experiment": words.text("explorer", "map"),
            "name": words.text("explorer", "cell", batch_size=size, step_size=step_size),
            "colour": colours[size],
            "csv": {"distance": f"{root}data/equal_work_paths.csv"},
            "n": setup.train_size,
            "to": "optimum",
            "batch": size,
            "step_size": step_size,
            "epochs": setup.epochs,
            "row": equal_work.step_size_label(step_size),
            "entry": "×" if cell["is_lost"] else formats.number(cell["distance"], 2),
            "tint": f"{cell['colour']}{round(255 * cell['opacity']):02x}",
            "best": cell["best"],
            "stored": {
                "step": steps[path].tolist(),
                "examples": examples[path].tolist(),
                "stages": [[run.steps, run.steps // setup.epochs, size, run.train_seconds]],
                "distance": _numbers(distances[path]),
            },
        }


def _numbers(values: Iterable[float]) -> list[float | None]:
    """Return the values for JSON, which has no NaN."""
    return [float(f"{value:.12g}") if np.isfinite(value) else None for value in values]
