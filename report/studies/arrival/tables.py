"""A row for each setting of an experiment that compares methods on one problem."""

from typing import Any

import numpy as np
import pandas as pd

from mnistreg.tracking.marks import even_marks

from ...findings.groups import Groups, compared_groups, shared_optimum
from ...tables import Frames, OptimumRow, ResultTables
from .shape import shape

_POINTS = 1000  # of a noisy curve, that are judged


def tabulate(_: None, tables: ResultTables) -> Frames:
    rows = []
    for name, runs in tables.by_experiment().items():
        optimum = shared_optimum(tables, runs)
        if optimum and len({run.method for run in runs}) > 1:
            rows += _shapes(name, compared_groups(tables, runs), optimum, tables)
    if not rows:
        return {}
    return {"convergence": tables.frames["groups"].merge(pd.DataFrame(rows))}


def _shapes(
    name: str, groups: Groups, optimum: OptimumRow, tables: ResultTables
) -> list[dict[str, Any]]:
    rows = []
    for group, seeds in groups.items():
        run = seeds[0]
        steps = even_marks(run.steps, run.steps + 1 if run.full_batch else _POINTS)
        curves = [tables.series[seed.id]["distance"].to_numpy()[steps] for seed in seeds]
        epochs = steps * run.epochs / run.steps
        verdict, halving = shape(epochs, np.mean(curves, axis=0), optimum.distance_bound, run)
        cost = tables.series[run.id]["examples"].iloc[-1] / run.epochs
        judged = {"verdict": verdict, "halving": halving, "examples_per_epoch": cost}
        rows.append({"experiment": name, "name": group, **judged})
    return rows
