"""These findings compare the curves of the runs within one experiment."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mnistreg.method_traits import METHODS

from ..tables import ResultTables, RunRow
from .base import Finding, finding, warning
from .groups import batch_sizes, compared_groups, runs_of, with_one_batch_size
from .trends import Steadiness, more_jitter


def each_experiment(tables: ResultTables) -> Iterator[Finding]:
    for name, runs in tables.by_experiment().items():
        if diverged := [run for run in runs if run.status != "ok"]:
            yield warning(
                f"diverged:{name}",
                "all" if diverged == runs else "some",
                runs=[run.name for run in diverged],
                title=runs[0].experiment_title,
                untunable=[run.name for run in diverged if run.tuned],  # at every step size tried
                has_own_rule=any(run.method not in METHODS for run in diverged),
            )
        stable = runs_of(compared_groups(tables, runs))
        if len(batch_sizes(fixed := with_one_batch_size(stable))) > 1:
            yield _oscillation(tables, name, fixed)


def _oscillation(tables: ResultTables, name: str, runs: list[RunRow]) -> Finding:
    """Say whether the accuracy jitters more at the smallest batch size or at the largest."""
    frame = pd.DataFrame(runs)
    frame["jitter"] = [Steadiness(tables.series[run.id]).jitter for run in runs]
    # For each seed, take the mean over the settings with that batch size.
    jitter = frame.groupby(["batch_size", "seed"])["jitter"].mean()
    small, large = frame["batch_size"].min(), frame["batch_size"].max()
    first, second = jitter[small].tolist(), jitter[large].tolist()
    test_size = frame["test_size"].min()
    most = max(frame["batch_size"].unique(), key=lambda size: jitter[size].mean())
    verdict = more_jitter(first, second, test_size)
    of_most = jitter[most].tolist()
    beats_both = all(more_jitter(of_most, end, test_size) == "first" for end in (first, second))
    return finding(
        f"oscillation:{name}",
        {"first": "smaller", "second": "larger"}.get(verdict, verdict),
        small=small,
        large=large,
        small_value=np.mean(first),
        large_value=np.mean(second),
        between=most if beats_both else None,  # a size that jitters more than either of these
        between_value=np.mean(of_most),
        train_size=frame["train_size"].max(),
    )
