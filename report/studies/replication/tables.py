"""Published accuracies beside ours."""

import numpy as np
import pandas as pd

from ...tables import Frames, ResultTables
from .findings import verdict
from .jobs import NUDGE, Measured


def tabulate(study: Measured, tables: ResultTables) -> Frames:
    rows, probes = [], []
    for run in tables.runs():
        common = {key: getattr(run, key) for key in ("id", "experiment", "name", "test_accuracy")}
        probes += [
            {**common, "smaller_step": step, "its_accuracy": probe.values[0]}
            for (of, step), probe in study.smaller_step.items()
            if of == run.id
        ]
        if np.isnan(run.published_accuracy):
            continue
        nudged = study.nudged.get(run.id)
        spread = pd.Series([run.test_accuracy, *nudged.values] if nudged else [], dtype=float)
        rows.append(
            {
                **common,
                "published_accuracy": run.published_accuracy,
                "lowest": spread.min(),
                "highest": spread.max(),
                "starts": len(nudged.values) if nudged else 0,
                "nudge": NUDGE,
                "verdict": verdict(run, spread.min(), spread.max()),
                "experiment_title": run.experiment_title,
                "test_size": run.test_size,
            }
        )
    return {"replication": pd.DataFrame(rows), "smaller_step": pd.DataFrame(probes)}
