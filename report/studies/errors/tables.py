"""The confusion matrix, and the most confident mistakes."""

import numpy as np
import pandas as pd

from ...tables import Frames, ResultTables
from .jobs import Measured

_MISTAKES = 10


def tabulate(study: Measured | None, tables: ResultTables) -> Frames:
    if study is None:
        return {}
    truth, guess, called = study.truth, study.guess, np.array(study.class_names, object)
    cells, counts = np.unique(truth * len(called) + guess, return_counts=True)
    true_class, predicted_class = np.divmod(cells, len(called))
    wrong = np.flatnonzero(guess != truth)
    worst = wrong[np.argsort(-study.confidence[wrong], kind="stable")[:_MISTAKES]]
    confusion = {
        "true_class": true_class,
        "predicted_class": predicted_class,
        "count": counts,
        "label": called[true_class],
        "prediction": called[predicted_class],
        "run": tables.frames["summary"].set_index("id")["name"].get(study.run_id, ""),
    }
    mistakes = {
        "example": study.examples[worst],
        "label": called[truth[worst]],
        "prediction": called[guess[worst]],
        "probability": study.confidence[worst],
    }
    return {"confusion": pd.DataFrame(confusion), "mistakes": pd.DataFrame(mistakes)}
