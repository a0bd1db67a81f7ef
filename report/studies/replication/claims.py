"""The article's claims about batch size, put to its own five runs."""

import math
from collections.abc import Iterator

from scipy.special import ndtri

from ...config.literature import ARTICLE
from ...findings.base import FACTOR, LEVEL, POINTS, TIE, Finding, finding
from ...findings.experiments import first_reach
from ...findings.steadiness import more_jitter, steadiness
from ...tables import ResultTables, RunRow

_ALMOST_ALL = 0.95


def article_claims(tables: ResultTables) -> Iterator[Finding]:
    found = {run.batch_size: run for run in tables.runs() if run.publication == "article"}
    if len(found) < len(ARTICLE):
        return
    runs = [found[size] for size in sorted(found)]
    steady = [steadiness(tables.series[run.id]) for run in runs]

    full = steady[-1]
    verdict = "holds" if 1 - full["dip_share"] >= _ALMOST_ALL else "fails"
    if verdict == "fails" and not full["late_dips"]:
        verdict = "holds after the start"
    yield finding("claim_monotone", "", verdict, steps=runs[-1].steps, **full)

    jitter = [one["jitter"] for one in steady]
    more = more_jitter(jitter[:1], jitter[-1:], runs[0].test_size)
    yield finding(
        "claim_oscillation",
        "",
        "holds" if more == "first" else "fails",
        small=runs[0].batch_size,
        shortfalls=jitter,
        sizes=[run.batch_size for run in runs],
    )
    yield _smaller_steps(tables, runs)
    yield _sooner(tables, runs)
    yield _middling(tables, runs)


def _verdict(lead: float, margin: float) -> str:
    if abs(lead) <= margin:
        return TIE
    return "holds" if lead > 0 else "fails"


def _margin(first: float, second: float, n: int) -> float:
    """What a paired test could ask for at most: that of two models that share no mistake."""
    return -float(ndtri(LEVEL / 2)) * math.sqrt(min(1, 2 - first - second) / n)


def _smaller_steps(tables: ResultTables, runs: list[RunRow]) -> Finding:
    """The claim holds if a smaller step helps the smaller batch, and not the larger."""
    probes, sides, gains = tables.rows("smaller_step"), [], []
    for run in runs:
        if own := [probe for probe in probes if probe.id == run.id]:
            best = max(own, key=lambda probe: probe.its_accuracy)
            before, after = run.test_accuracy, best.its_accuracy
            gains.append(_verdict(after - before, _margin(before, after, run.test_size)))
            sides.append(
                {
                    "size": run.batch_size,
                    "step": best.smaller_step,
                    "before": before,
                    "after": after,
                }
            )
    return finding(
        "claim_smaller_steps",
        "",
        "fails" if gains[-1] == "holds" else gains[0],
        tried=sorted({probe.smaller_step for probe in probes}),
        small=sides[0],
        large=sides[-1],
    )


def _sooner(tables: ResultTables, runs: list[RunRow]) -> Finding:
    level = math.floor(20 * min(run.test_accuracy for run in runs)) / 20
    examples = [first_reach(tables, level, "examples", run) for run in runs]
    lead = math.log(min(examples[-2:]) / max(examples[:2]))
    return finding(
        "claim_sooner",
        "",
        _verdict(lead, math.log(FACTOR)),
        level=level,
        sizes=[run.batch_size for run in runs],
        examples=[int(count) for count in examples],
        steps=[int(first_reach(tables, level, "step", run)) for run in runs],
    )


def _middling(tables: ResultTables, runs: list[RunRow]) -> Finding:
    middle = max(runs[1:-1], key=lambda run: run.test_accuracy)
    best = max(run.test_accuracy for run in runs)
    level = math.floor(100 * middle.test_accuracy) / 100
    times = [first_reach(tables, level, "seconds", run) for run in (runs[0], middle, runs[-1])]
    small_seconds, seconds, full_seconds = times
    lead = math.log(min(small_seconds, full_seconds) / seconds)
    return finding(
        "claim_middling",
        "",
        _verdict(lead, math.log(FACTOR)) if best - middle.test_accuracy <= POINTS else "fails",
        size=middle.batch_size,
        small=runs[0].batch_size,
        accuracy=middle.test_accuracy,
        best=best,
        level=level,
        seconds=seconds,
        small_seconds=small_seconds if math.isfinite(small_seconds) else None,
        full_seconds=full_seconds if math.isfinite(full_seconds) else None,
    )
