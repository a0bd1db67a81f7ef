"""This module recognises runs on MNIST: those of two publications, and the shipped ones.

The article: Jed (2019), github.com/Jed-Z/optimization-theory.
The tutorial: "Classifying MNIST digits using Logistic Regression", DeepLearning 0.1.

`tests/step_sizes.py` writes the file, and a test checks it against the search.
"""

import json
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from mnistreg import Dataset, Settings
from mnistreg.results import Tuning

_ARTICLE = Settings(
    batch_size=1, step_size=1e-5, l2=0.0, sampling="in-order", last_batch="keep",
    pixel_scale=1.0, train_size=60_000, test_size=10_000,
)  # fmt: skip
_TUTORIAL = Settings(
    batch_size=600, step_size=0.13, epochs=73, l2=0.0, sampling="in-order", last_batch="keep",
    pixel_scale=256.0, train_size=49_800, test_size=9_600,
)  # fmt: skip

ARTICLE = {
    replace(_ARTICLE, batch_size=batch_size, epochs=epochs): accuracy
    for batch_size, epochs, accuracy in [
        (1, 1, 0.8587),
        (10, 1, 0.8592),
        (100, 2, 0.9134),
        (1000, 10, 0.9195),
        (60_000, 500, 0.9182),
    ]
}
_FIGURES = {**ARTICLE, _TUTORIAL: 1 - 719 / 9600}

FILE = Path(__file__).with_suffix(".json")


def source(settings: Settings) -> str:
    """Name the publication that has a run with these settings on MNIST, if there is one."""
    return "article" if settings in ARTICLE else "tutorial" if settings == _TUTORIAL else ""


def is_borrowed(settings: Settings) -> bool:
    """Tell whether these are a publication's settings, leaving the sizes aside."""
    keys = attrgetter("step_size", "epochs", "l2", "sampling", "pixel_scale")
    return keys(settings) in map(keys, _FIGURES)


def is_mnist_figure(accuracy: float | None, settings: Settings) -> bool:
    """Tell whether a publication found this accuracy on MNIST with such a run."""
    return accuracy is not None and any(
        abs(accuracy - figure) < 1e-5
        and (run.step_size, run.epochs) == (settings.step_size, settings.epochs)
        for run, figure in _FIGURES.items()
    )


def known_tuning(data: Dataset, settings: Settings) -> Tuning | None:
    """Return the stored answer for this very run, problem and data, if there is one."""
    if settings.step_size != "auto" or not data.is_mnist:
        return None
    found = json.loads(FILE.read_bytes()).get(repr(settings))
    if found is None:
        return None
    objectives = np.nan_to_num(np.array(found["objectives"], float), nan=np.inf)
    return Tuning(found["step_size"], np.array(found["tried"]), objectives)
