"""`plot` draws runs in a notebook. Matplotlib is imported only when it is called."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from mnistreg.results import SERIES, Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    runs: Run | Iterable[Run] | Mapping[str, Run],
    y: str = "distance",
    x: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a line for each run, on `ax` or the current axes. A mapping's keys are the labels."""
    if isinstance(runs, Mapping):
        labelled = list(runs.items())
    else:
        labelled = [(run.label, run) for run in ([runs] if isinstance(runs, Run) else runs)]
    has_epochs = all(run.batch_size for _, run in labelled)
    x = x or ("epoch" if has_epochs else "step")
    _check_choice("x", x)
    _check_choice("y", y)
    if x in ("epoch", "examples") and not has_epochs:
        raise ValueError(f'To plot a loop against x="{x}", give `track` its batch_size.')
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    for label, run in labelled:
        across, values = run.series(x)[run.steps_of(y)], run.series(y)
        if y == "gap":
            if run.distance_to != "optimum":
                raise ValueError('With l2 = 0 there is no optimum, so no gap. Use y="objective".')
            values = np.where(values < run.gap_error, np.nan, values)
        ax.plot(across, values, label=label)
    ax.set(xlabel=x, ylabel=y.replace("_", " "))
    if SERIES[y].is_logarithmic:
        ax.set_yscale("log", nonpositive="mask")
    ax.legend()
    return ax


def _check_choice(axis: str, name: str) -> None:
    choices = [key for key, series in SERIES.items() if series.axis == axis]
    if name not in choices:
        raise ValueError(f"{axis} must be one of {', '.join(choices)}, not {name!r}")
