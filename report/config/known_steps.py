"""This module has the tuned step sizes of the shipped runs, so that no first build searches.

`tests/step_sizes.py` writes the file, and a test checks it against the search.
"""

import json
from pathlib import Path

import numpy as np

from mnistreg import Dataset, Settings
from mnistreg.results import Tuning

FILE = Path(__file__).with_suffix(".json")


def known_tuning(data: Dataset, settings: Settings) -> Tuning | None:
    """Return the stored answer for this very run, problem and data, if there is one."""
    if settings.step_size != "auto" or not data.is_mnist:
        return None
    found = json.loads(FILE.read_bytes()).get(repr(settings))
    if found is None:
        return None
    objectives = np.nan_to_num(np.array(found["objectives"], float), nan=np.inf)
    return Tuning(found["step_size"], np.array(found["tried"]), objectives)
