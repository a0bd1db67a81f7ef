"""The tables of the scaling study."""

import numpy as np
import pandas as pd

from ...tables import Frames, ResultTables
from .jobs import Measured


def tabulate(study: Measured, _: ResultTables) -> Frames:
    rows, scales = [], []
    for (size, seed), search in study.searches.items():
        found = {k: getattr(search, k) for k in ("step_size", "steps", "examples", "train_seconds")}
        found = {key: np.nan if value is None else value for key, value in found.items()}
        tried = {"least_tried": search.tried[0], "greatest_tried": search.tried[-1]}
        rows.append({"batch_size": size, "seed": seed, **found, **tried, "limit": search.limit})
        scales += [
            (size, seed, *at) for at in zip(search.noise_steps, search.noise_scales, strict=True)
        ]
    setup = {key: value for key, value in vars(study).items() if key != "searches"}
    return {
        "scaling": pd.DataFrame(rows),
        "scaling_setup": pd.DataFrame([setup]),
        "noise_scale": pd.DataFrame(scales, columns=["batch_size", "seed", "step", "noise_scale"]),
    }
