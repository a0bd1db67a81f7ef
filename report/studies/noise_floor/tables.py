"""The tables of the noise-floor study."""

import pandas as pd

from mnistreg.studies import design

from ...tables import Frames, ResultTables
from .jobs import Measured


def tabulate(study: Measured, _: ResultTables) -> Frames:
    rows, paths, n = [], [], study.optimum.train_size
    for s, floor in study.floors.items():
        pair = {"batch_size": s.batch_size, "step_size": s.step_size, "sampling": s.sampling}
        predicted = design.predicted_floor(study.curvature, s, n)
        rows.append(
            {
                **pair,
                "predicted": predicted,
                "measured": floor.measured,
                "spread": floor.spread,
                "steps": floor.steps,
                "settled": floor.settled,
                "schedule": s.schedule,
            }
        )
        path = {"schedule": s.schedule, "step": floor.path_steps, "distance": floor.path_distances}
        paths.append(pd.DataFrame(pair | path))
    floors, (settings, run) = pd.DataFrame(rows), study.descent
    constant = floors.pop("schedule") == "constant"
    curvature = {
        "l2": study.optimum.l2,
        **vars(study.curvature),
        "distance_bound": study.optimum.distance_bound,
        "step_size": settings.step_size,
        "predicted_rate": design.predicted_rate(study.curvature, settings.step_size),
        "pixel_scale": study.optimum.pixel_scale,
        "train_size": n,
        "last_batch": next(iter(study.floors)).last_batch,
    }
    return {
        "noise_floor": floors[constant].reset_index(drop=True),
        "noise_floor_paths": pd.concat(paths, ignore_index=True),
        "curvature": pd.DataFrame([curvature]),
        "descent_rate": pd.DataFrame({"step": run.step, "distance": run.distance}),
    }
