"""This study searches for the batch size: every size gets the same epochs, and its best step size.

One search gives the report's answer. Others are for further budgets and methods, or flatten the
loss first.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from mnistreg import Advice, Optimum, Settings
from mnistreg.method_traits import FLATTENED_METHOD, traits_of
from mnistreg.studies.results import Sharpness, Trials, ValleyPath

from ...runs.experiments import RECOMMENDED, Results, timing
from ...runs.forecast import Costs
from ...runs.jobs import Job
from ...runs.runner import Runner
from ...tables import Frames
from ..study import Study
from . import figures, findings, flattening, tables
from .keys import Case, Searches
from .tables import Found

_TITLE = "Batch sizes"
_TRIALS, _TRIALS_A_SIZE = 14, 5  # the expected cost of a search and of a listed size, in runs
_LEAST_GROWTH, _USUAL_GROWTH = 4, 8  # of the batch, from the valley's first run to its others


def expected(study: Searches, costs: Costs) -> dict[str, float]:
    main = study.main(costs.data)
    cases = {main, *study.advised(costs.data), *study.flattened(costs.data)}
    likely_choice = replace(main.settings, batch_size=main.listed[len(main.listed) // 3])
    return {
        _TITLE: sum(_work(case, costs) for case in cases),
        RECOMMENDED: costs.run(likely_choice),
    }


def _work(case: Case, costs: Costs) -> float:
    return costs.trials(case.settings, _TRIALS + _TRIALS_A_SIZE * len(case.listed))


def measure(study: Searches, results: Results, runner: Runner) -> Frames:
    """Return the study's tables, and add the run that they recommend to the results."""
    data = results.data
    main, advised, flattened = study.main(data), study.advised(data), study.flattened(data)
    found = search([main, *advised, *flattened], results, runner)
    frames = answer_tables(found[main], study.study, runner)
    frames |= tables.of_paths(found[main])
    named = "advice" if study.advice else study.study
    frames |= tables.of_advice([found[case] for case in advised], named)
    frames["flattening"] = tables.of_flattening([found[case] for case in flattened])
    is_apart = traits_of(main.settings.method).is_plain and main not in flattened
    drawn = [main] if is_apart or not flattened else flattened
    frames["valley"] = _valley([found[case] for case in drawn], runner)
    if found[main].has_answer:
        results.add_recommended(found[main].advice.settings, runner)
    return frames


def search(cases: Iterable[Case], results: Results, runner: Runner) -> dict[Case, Found]:
    distinct, costs = list(dict.fromkeys(cases)), Costs(results.data)
    optima = {case: results.optimum(case.settings, runner) for case in distinct}
    jobs = {case: _sharpness(optima[case], case.settings.flattened) for case in distinct}
    sharpness, searches = runner.all("Sharpness", jobs), {}
    for case in distinct:
        run = case.settings
        method = f"{run.method_name} ({run.flattened})" if run.flattened else run.method_name
        searches[case] = Job(
            f"the batch size for {method}, {run.epochs} epoch{'s' if run.epochs > 1 else ''}",
            "mnistreg.studies.batch_search:try_batch_sizes",
            Trials,
            {"optimum": optima[case], "sharpness": sharpness[case], **case._asdict()},
            alone=run.has_own_rule or len(distinct) == 1,  # by itself, it shows its progress
        )
    trials = runner.all(_TITLE, searches, {case: _work(case, costs) for case in distinct})
    return {
        case: Found(Advice.of(tried, case.settings, optima[case], h), tried, optima[case], h)
        for (case, tried), h in zip(trials.items(), sharpness.values(), strict=True)
    }


def _sharpness(optimum: Optimum, directions: int) -> Job[Sharpness]:
    label = "the sharpest curvature" + (f", flattened ({directions})" if directions else "")
    arguments = {"optimum": optimum, "directions": directions}
    return Job(label, "mnistreg.studies.sharpness:sharpness", Sharpness, arguments)


def answer_tables(found: Found, study: str, runner: Runner, times_all: bool = True) -> Frames:
    """Return the tables of the answer, with its time and, if asked, those of the other sizes."""
    n, frames = found.optimum.train_size, tables.of_answer(found, study)
    best, jobs = frames["equal_work_best"], {}
    for size, step_size in zip(best["batch_size"], best["step_size"], strict=True):
        run = replace(found.advice.settings, batch_size=size, step_size=step_size)
        if times_all or size == found.advice.batch_size:
            jobs["train_seconds", size] = timing("equal work", run, run.n_steps(n))
        if times_all and traits_of(run.method).is_plain:
            jobs["numpy_seconds", size] = _in_numpy(run)
    seconds = runner.all("Times", jobs)
    for column in "train_seconds", "numpy_seconds":
        best[column] = [seconds.get((column, size), math.nan) for size in best["batch_size"]]
    return frames


def _in_numpy(run: Settings) -> Job[float]:
    label = f"the time in NumPy of batch {run.batch_size}"
    return Job(label, "mnistreg.studies.untracked:time_listing", float, {"settings": run})


def _valley(searches: list[Found], runner: Runner) -> pd.DataFrame:
    """Follow SGD's answer, and three runs with a batch that is too large unless it is flattened."""
    plain, *flattened = searches
    first, n = plain.advice.settings, plain.optimum.train_size
    size, directions = _USUAL_GROWTH * plain.advice.batch_size, 1
    if not plain.has_answer or not traits_of(first.method).is_plain or 2 * first.batch(n) > n:
        return pd.DataFrame()
    for other in flattened[:1]:
        directions = other.advice.settings.directions
        if other.advice.batch_size >= _LEAST_GROWTH * plain.advice.batch_size:
            size = other.advice.batch_size
    larger = replace(first, batch_size=min(size, n))
    longer = replace(larger, step_size=first.step_size * larger.batch(n) / first.batch(n))
    runs = first, larger, longer, replace(longer, method=FLATTENED_METHOD, directions=directions)
    jobs = {
        role: Job(
            f"the valley: {run.method_name}, batch {run.batch_size}, step size {run.step_size:g}",
            "mnistreg.studies.sharpness:valley_path",
            ValleyPath,
            {"optimum": plain.optimum, "sharpness": plain.sharpness, "settings": run},
            alone=False,
        )
        for role, run in zip(flattening.ROLES, runs, strict=True)
    }
    return tables.of_valley(runs, runner.all("The valley", jobs), n)


_FIGURES = {
    "equal_work_map": figures.equal_work_map,
    "one_ratio": figures.one_ratio,
    "advice": figures.advice,
    "valley": flattening.valley,
}
STUDY = Study(expected, measure, findings.find, _FIGURES)
