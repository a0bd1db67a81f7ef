"""How steadily a run's accuracy rises."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .base import POINTS, TIE

_MORE_JITTER = 2  # the factor by which one setting's jitter must exceed another's


def steadiness(series: pd.DataFrame) -> dict[str, Any]:
    """How far the accuracy falls below its best so far. A dip is a fall of more than `POINTS`.

    Every step is scored on the same examples, so their sampling error is no yardstick for this.
    """
    accuracy = series["test_accuracy"].to_numpy()
    best_so_far, half = np.maximum.accumulate(accuracy), (len(accuracy) + 1) // 2
    best_to_come = np.maximum.accumulate(accuracy[::-1])[::-1]
    shortfall = best_so_far - accuracy
    dips = shortfall > POINTS + 1e-12
    # Only falls that are made good again: a slow decline is no jitter.
    jitter = (np.minimum(best_so_far, best_to_come) - accuracy)[half:]
    return {
        "error": POINTS,
        "deepest": shortfall.max(),
        "last_dip": int(np.flatnonzero(dips).max(initial=0)),
        "dip_share": dips.mean(),
        "late_dips": int(dips[half:].sum()),
        "late_steps": len(dips) - half,
        "late_shortfall": shortfall[half:].mean(),
        "jitter": jitter.mean(),
        "deepest_jitter": jitter.max(),
        "peak": best_so_far[-1],
        "peak_step": int(accuracy.argmax()),
    }


def more_jitter(first: Sequence[float], second: Sequence[float], test_size: int) -> str:
    """Of two settings' jitter under each seed: "first", "second", "alike" or `TIE`."""
    less, more = sorted((first, second), key=np.mean)
    within_an_example = np.mean(more) - np.mean(less) < min(1 / test_size, POINTS / 5)
    if within_an_example or np.mean(more) <= _MORE_JITTER * np.mean(less):
        return "alike"
    if min(more) <= max(less):
        return TIE
    return "first" if more is first else "second"
