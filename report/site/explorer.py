"""What `explore.html` loads. The series are scripts, because a page on file:// cannot fetch.

Users keep edited copies of `explore.html` and `explore.js`, so the catalogue and the arguments of
`receive` may gain entries but never lose one.
"""

import base64
import json
import re
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mnistreg.arrays import Floats
from mnistreg.results import SERIES

from ..config.grouping import by_experiment
from ..figures import series
from ..figures.analysis import Analysis
from ..figures.curves import label
from ..figures.shapes import SYMBOLS
from ..figures.styles import styled_groups
from ..studies.equal_work import figures as equal_work
from ..support.errors import InputError
from ..support.templates import Templates
from ..tables import RunRow
from ..wording import formats
from .cover import filled
from .downloads import chosen_steps_file
from .edition import Edition, Files

_PARTS = (
    "explore.js",
    "explore-series.js",
    "explore-chart.js",
    "explore-readout.js",
    "explore-map.js",
    "explore.css",
)
_INCLUDE = re.compile(rb"^// include (explore-[\w-]+\.js)\r?$", re.MULTILINE)
_COLUMNS = "test_accuracy", "distance_w", "distance_b"  # the second argument of `receive`
_FURTHER = [name for name in series.Y if name not in (*_COLUMNS, "distance")]


def write(edition: Edition) -> Files:
    analysis = edition.analysis
    listed = catalogue(analysis, edition.report.root)
    page = partial(filled, layout="explore.html", escape=formats.in_html, catalogue=listed)
    yield f"{edition.folder}explore.html", page
    if not edition.is_first:
        return
    templates = Templates(edition.project)
    for name in _PARTS:
        if path := templates.find(name):
            yield name, _INCLUDE.sub(partial(_included, templates), path.read_bytes())
    spec = find_spec("plotly")  # its script is all that is needed, so it is not imported
    plotly = Path(str(spec and spec.origin)).parent / "package_data" / "plotly.min.js"
    yield "explore/plotly.min.js", plotly.read_bytes()
    for row in analysis.tables.tracked():
        yield f"explore/{row.id}.js", _script(analysis, row)


def _included(templates: Templates, line: re.Match[bytes]) -> bytes:
    """A script names its own parts, as an edited `explore.js` of a release would not load them."""
    if not (path := templates.find(name := line[1].decode())):
        raise InputError(f"a script of the explorer includes {name}, which is not in templates/")
    return path.read_bytes()


def catalogue(analysis: Analysis, root: str) -> dict[str, Any]:
    tables, words = analysis.tables, analysis.words
    colours = {
        run.id: group.style.colour
        for runs in by_experiment(tables.tracked()).values()
        for group in styled_groups(runs, analysis.palette)
        for run in group.runs
    }
    settings = {plan.id: plan.settings for plan in analysis.results.planned}
    runs = [
        {
            "id": row.id,
            "experiment": row.experiment_title,
            "name": row.name,
            "colour": colours[row.id],
            "file": f"{root}explore/{row.id}.js",
            "csv": f"{root}data/{row.series}",
            "downloads": _downloads(row, root),
            "batch": row.batch_size,
            "n": row.train_size,
            "per_epoch": settings[row.id].steps_per_epoch(row.train_size),
            "seconds": row.train_seconds,
            "to": row.distance_to,
            "least_distance": series.least_distance(analysis, row),
            "diverged": row.status == "diverged",
        }
        for row in tables.tracked()
    ]
    labels = {
        to: {name: label(words, name, to) for name in (*series.X, *series.Y)}
        for to in ("optimum", "last-iterate", "mixed")
    }
    return {
        "runs": runs,
        "labels": labels,
        "series": {name: {"logarithmic": SERIES[name].is_logarithmic} for name in _FURTHER},
        "root": root,
        "words": words["explorer"],
        "symbols": list(SYMBOLS.items()),
        "map": _map(analysis, root) if "equal_work" in tables.frames else None,
    }


def _downloads(row: RunRow, root: str) -> dict[str, str]:
    """The file of each series that the run's own CSV lacks, or nothing."""
    paths = {name: "data/objective.csv" for name in _FURTHER if not SERIES[name].every_step}
    paths["step_size"] = chosen_steps_file(row)
    return {name: path and root + path for name, path in paths.items()}


def _script(analysis: Analysis, row: RunRow) -> bytes:
    """A series of every step is encoded, or is its one value from step 1. Any other is a list."""
    run = analysis.results.runs[row.id]
    added = np.diff(run.examples)
    starts = np.flatnonzero(np.diff(added, prepend=-1))
    stages = zip(run.batching.stages, np.diff([*run.stage_starts, run.train_seconds]), strict=False)
    more: dict[str, Any] = {
        # So many steps in a row, each of so many examples.
        "stretches": np.column_stack([np.diff(starts, append=len(added)), added[starts]]).tolist(),
        "stages": [[one.stop, one.steps_per_epoch, one.batch_size, time] for one, time in stages],
        "step": run.objective_steps.tolist(),
    }
    for name, curve in series.read(analysis, row, _FURTHER).items():
        if not SERIES[name].every_step:
            more[name] = _numbers(curve.y)
        elif np.isnan(curve.y[0]) and len(values := np.unique(curve.y[1:])) == 1:
            more[name] = values[0]
        else:
            more[name] = _encoded(curve.y)
    arguments = [row.id, _encoded(np.array([run.series(name) for name in _COLUMNS])), more]
    return f"receive(...{json.dumps(arguments, separators=(',', ':'))});\n".encode()


def _encoded(values: Floats) -> str:
    return base64.b64encode(np.minimum(values, 3e38).astype("<f4").tobytes()).decode()


def _map(analysis: Analysis, root: str) -> dict[str, Any]:
    """Each cell is also a run, with the few points that the study has stored."""
    tables, words = analysis.tables, analysis.words
    (setup,) = tables.rows("equal_work_setup")
    tried, paths = equal_work.cells(tables), tables.frames["equal_work_paths"]
    colours = analysis.palette.of_values("batch_size", tried["batch_size"])
    first_seeds = {
        (row.batch_size, row.step_size): row for row in tables.rows("equal_work") if row.seed == 0
    }
    cells = []
    # The first of a colour gets the plain line.
    best_first = tried.sort_values(["batch_size", "best"], ascending=[True, False])
    for cell in best_first.to_dict("records"):
        size, step_size = cell["batch_size"], cell["step_size"]
        path = paths[(paths["batch_size"] == size) & (paths["step_size"] == step_size)]
        distance = path["distance"]
        cells.append(
            {
                "id": cell["id"],
                "experiment": words.text("explorer", "map"),
                "name": words.text("explorer", "cell", batch_size=size, step_size=step_size),
                "colour": colours[size],
                "csv": f"{root}data/equal_work_paths.csv",
                "batch": size,
                "n": setup.train_size,
                "per_epoch": first_seeds[size, step_size].steps // setup.epochs,
                "seconds": first_seeds[size, step_size].train_seconds,
                "to": "optimum",
                "column": formats.number(size),
                "row": equal_work.step_size_label(step_size),
                "step_size": step_size,
                "entry": "×" if cell["unstable"] else formats.number(cell["distance"]),
                "tint": f"{cell['colour']}{round(255 * cell['opacity']):02x}",
                "best": cell["best"],
                "stored": {
                    "step": path["step"].tolist(),
                    "examples": path["examples"].tolist(),
                    "distance": _numbers(distance.mask(distance < setup.distance_bound)),
                },
            }
        )
    return {
        "cells": cells,
        "columns": words.text("axes", "batch_size"),
        "rows": words.text("axes", "step_size"),
        "help": words.text("explorer", "map_help", epochs=setup.epochs),
    }


def _numbers(values: Iterable[float]) -> list[float | None]:
    """For JSON, which has no NaN."""
    return [float(f"{value:.12g}") if np.isfinite(value) else None for value in values]
