"""These findings describe runs and optima, without comparing them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mnistreg import Dataset
from mnistreg.arrays import Ints
from mnistreg.data.split import fair_sample
from mnistreg.method_traits import traits_of

from ..tables import ResultTables, RunRow
from .base import HALF_POINT, Finding, Z, finding, warning
from .groups import parts
from .trends import Steadiness


def each_run(tables: ResultTables) -> Iterator[Finding]:
    """Say how each run's accuracy behaves."""
    for run in tables.runs():
        if run.status == "ok":
            yield _accuracy(run, Steadiness(tables.series[run.id]))
        else:
            step, product = int(run.diverged_at), run.step_size * run.l2
            overshoots = product > 2 and bool(traits_of(run.method).summed_gradients)
            evidence = {"step": step, "product": product, "overshoots": overshoots}
            yield finding(f"accuracy:{run.id}", "diverged", **evidence)


def _accuracy(run: RunRow, steadiness: Steadiness) -> Finding:
    if not steadiness.last_dip:
        verdict = "steady"
    elif steadiness.deepest_jitter > HALF_POINT:
        verdict = "unsteady"
    else:
        verdict = "declines" if steadiness.last_dip == run.steps else "settles"
    return finding(
        f"accuracy:{run.id}",
        verdict,
        final=run.test_accuracy,
        steps=run.steps,
        error=HALF_POINT,
        peak=steadiness.peak,
        peak_step=steadiness.peak_step,
        deepest=steadiness.deepest,
        last_dip=steadiness.last_dip,
        late_shortfall=steadiness.late_shortfall,
        deepest_jitter=steadiness.deepest_jitter,
    )


def optima(tables: ResultTables) -> Iterator[Finding]:
    """Say whether each problem's optimum is certified, or whether it is proved to have none."""
    for place, row in enumerate(tables.optima, 1):
        make, verdict = (finding, "certified") if row.certified else (warning, "uncertified")
        yield make(
            f"optimum:{place}",
            verdict,
            l2=row.l2,
            same_l2=(tables.frames["optimum"]["l2"] == row.l2).sum() > 1,
            train_size=row.train_size,
            pixel_scale=row.pixel_scale,
            distance_bound=row.distance_bound,
            test_accuracy=row.test_accuracy,
            passes=row.passes,
        )
    for place, witness in enumerate(tables.rows("witness"), 1):
        verdict = "proved" if witness.pairs else "unknown"
        yield finding(f"no_optimum:{place}", verdict, **witness._asdict())


def each_part(tables: ResultTables) -> Iterator[Finding]:
    """Say so where step sizes that were written for another problem have been tuned again."""
    for runs in tables.by_experiment().values():
        for key, members in parts(runs):
            if others := [run.step_size_for for run in members if run.step_size_for]:
                yield finding(
                    f"step_sizes:{key}", "retuned", chosen_for=list(dict.fromkeys(others))
                )


def samples(tables: ResultTables, data: Dataset) -> Iterator[Finding]:
    """Say where a sample is used, because the first examples would misrepresent the classes."""
    for part, labels in ("train", data.train_y), ("test", data.test_y):
        asked = {getattr(row, f"{part}_size") for row in (*tables.runs(), *tables.optima)}
        if sizes := sorted(n for n in asked if not isinstance(fair_sample(labels, n), slice)):
            yield finding(f"sample:{part}", part, sizes=sizes)


def balance(tables: ResultTables, data: Dataset) -> list[Finding]:
    """Say so if uneven classes set the two accuracies apart: the optimum's, or else a setting's."""
    recommended = [run for run in tables.tracked() if run.recommended]
    optima = [row for row in tables.optima if all(row.l2 == run.l2 for run in recommended)]
    settings = [row for row in tables.rows("groups") if row.status == "ok"]
    settings.sort(key=lambda row: -abs(row.test_accuracy - row.balanced_accuracy))
    for row in (*optima[:1], *settings):
        labels = data.test_y[fair_sample(data.test_y, row.test_size)]
        l2 = row.l2 if tables.optima[1:] else 0  # it is named only among several
        if found := uneven(row, labels, getattr(row, "name", ""), l2):
            return [found]
    return []


def uneven(row: Any, labels: Ints, name: str, l2: float = 0) -> Finding | None:
    """Test whether a row's two accuracies differ. It is a run's, or an optimum's if unnamed."""
    (_, sizes), accuracy = np.unique_counts(labels), row.test_accuracy
    # If all classes had one accuracy p, the difference's variance would be p (1 - p) spread.
    spread = np.sum((sizes / len(labels) - 1 / len(sizes)) ** 2 / sizes)
    chance = Z * np.sqrt(accuracy * (1 - accuracy) * spread)
    if not abs(accuracy - row.balanced_accuracy) > max(chance, HALF_POINT):
        return None
    both = {"test_accuracy": accuracy, "balanced_accuracy": row.balanced_accuracy}
    ends = {"smallest": sizes.min(), "largest": sizes.max()}
    return finding("balance", "uneven", name=name, l2=l2, **both, **ends)
