"""This module expands the experiments into runs, checks those, and sorts them by experiment."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, Protocol, TypeVar

from mnistreg import Dataset, RuleError, Settings
from mnistreg.method_traits import METHOD_OPTIONS, METHODS, traits_of
from mnistreg.results import Tuning
from mnistreg.rule_file import RuleFile
from mnistreg.settings import Problem

from ..support.files import digest
from . import known_runs
from .keys import PROBLEM_KEYS, Experiment, Grid, ProblemTable, key_path
from .known_runs import known_tuning
from .reading import refuse
from .schema import Config

# At these values, a setting is no part of a run's id. List each new setting here with its default,
# so that the ids of existing runs stay.
_NOT_IN_ID = {
    "method": "sgd",
    "momentum": 0.9,
    "average_from": 0.5,
    "directions": 1,
    "last_batch": "keep",
    "warmup": 0.0,
    "final_batch_size": None,
    "options": [],
}


@dataclass(frozen=True)
class PlannedRun:
    id: str  # safe as a file name, and the same whatever the run is called
    experiment: str
    name: str | None
    settings: Settings  # resolved, but for a step size that is still to be tuned
    published_accuracy: float | None
    title: str | dict[str, str] | None = field(default=None, compare=False)  # of the experiment
    publication: str = ""  # that has this very run on MNIST
    borrowed: bool = False  # it has a publication's settings, on other data
    tuning: Tuning | None = None
    step_size_for: str = ""  # another problem, as "l2 = 0.001", for which a step size was written
    guess: float | None = None  # that step size, from which the search starts
    recommended: bool = False  # it is of no experiment, and tracks the report's answer

    @property
    def asked(self) -> Settings:
        """Return the settings as they were written, with "auto" for a step size that was tuned."""
        return replace(self.settings, step_size="auto") if self.tuning else self.settings

    @property
    def is_full_batch(self) -> bool:
        settings = self.settings
        return settings.batch_size == settings.train_size and not settings.final_batch_size

    def tuned(self, tuning: Tuning) -> "PlannedRun":
        settings = replace(self.settings, step_size=tuning.step_size)
        return replace(self, settings=settings, tuning=tuning)


def slug(text: str) -> str:
    """Return a name of letters, digits and dashes. Different texts get different names."""
    plain = re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-")
    return plain if plain == text else f"{plain}-{digest(text.encode())[:10]}".lstrip("-")


def plan(
    path: Path, config: Config, data: Dataset, other_mistakes: Iterable[str] = ()
) -> list[PlannedRun]:
    runs, mistakes, seen = [], list(other_mistakes), Counter[object]()
    read_rule = cache(partial(RuleFile.read, folder=path.parent))
    for experiment, table in config.experiments.items():
        if table.only_for and not data.is_mnist:
            continue
        where = key_path("experiments", experiment)
        try:
            expanded = list(_expand(table, config.problem, read_rule))
        except RuleError as error:
            mistakes.append(f"{where}.method: {error}")
            continue
        except ValueError as error:
            mistakes.append(f"{where}: {error}.")
            continue
        mistakes += _misfit_options(where, table, expanded)
        for settings, grid in expanded:
            settings = settings.resolved(data)
            if reason := settings.why_unfit(settings.n_train(data)):
                mistakes.append(f"{where} asks for {reason}")
            # A run's id has a `last_batch` only if it is written, and not as "keep".
            as_kept = settings
            if "last_batch" not in settings.written:
                as_kept = replace(settings, last_batch="keep")
            seen[experiment, as_kept] += 1
            if known_runs.is_borrowed(settings):
                settings = as_kept
            figure = grid.published_accuracy or table.published_accuracy
            if not data.is_mnist and known_runs.is_mnist_figure(figure, settings):
                figure = None  # left over from the shipped settings, and not about this data
            run = PlannedRun(
                id=run_id(experiment, as_kept, seen[experiment, as_kept]),
                experiment=experiment,
                name=grid.name or table.name,
                settings=settings,
                published_accuracy=figure,
                title=table.title,
                publication=known_runs.source(settings) if data.is_mnist else "",
                borrowed=known_runs.is_borrowed(settings) and not data.is_mnist,
            )
            if other := _other_problem(table.step_sizes_for, settings, data):
                untuned = replace(settings, step_size="auto")
                run = replace(run, settings=untuned, step_size_for=other, guess=settings.step_size)
            elif tuning := known_tuning(data, settings):
                run = run.tuned(tuning)
            runs.append(run)
    if not runs and not mistakes:
        mistakes.append("every experiment is only_for MNIST, and this is other data. Add another.")
    refuse(path, mistakes)
    return runs


def run_id(experiment: str, settings: Settings, repeat: int = 1) -> str:
    """Return a run's id. Users' files and links name runs by it, so it may never change."""
    values = vars(settings) | {"method": settings.method_as_written}  # not the text of a rule
    values["options"] = sorted(settings.options.items())
    del values["written"]
    spelt = ", ".join(
        f"{name}={value!r}"
        for name, value in values.items()
        if (name, value) not in _NOT_IN_ID.items()
    )
    tag = digest(f"(Settings({spelt}), {repeat})".encode())[:10]
    return f"{slug(experiment)}-b{settings.batch_size}-{tag}"


def _other_problem(chosen_for: ProblemTable | None, settings: Settings, data: Dataset) -> str:
    """Say how the problem for which a step size was written differs from the run's."""
    is_free = settings.step_size in ("auto", traits_of(settings.method).natural_step_size)
    if chosen_for is None or is_free:
        return ""
    then = vars(Problem(**chosen_for.given()).problem(data))
    changed = (key for key in PROBLEM_KEYS if then[key] != getattr(settings, key))
    return ", ".join(f"{key} = {then[key]:.12g}" for key in changed)


def _expand(
    experiment: Experiment, problem: ProblemTable, read_rule: Callable[[str], RuleFile]
) -> Iterator[tuple[Settings, Grid]]:
    for lists, grid in experiment.lists():
        for values in product(*lists.values()):
            plain = Settings(**problem.given() | dict(zip(lists, values, strict=True)))
            if plain.has_own_rule:
                plain = replace(plain, method=read_rule(str(plain.method)))
            for settings in _with_options(plain, experiment.options | grid.options):
                # A list of momentums does not multiply the runs of a method that has none.
                unread = (key for key in METHOD_OPTIONS if key in lists and not settings.reads(key))
                if all(getattr(settings, key) == lists[key][0] for key in unread):
                    yield settings, grid


def _with_options(settings: Settings, lists: dict[str, list[Any]]) -> list[Settings]:
    """Return a run for each combination of those options that this rule takes."""
    if not isinstance(rule := settings.method, RuleFile):
        return [settings]
    names = list(filter(rule.parameters.accepts, lists))
    grid = product(*(lists[name] for name in names))
    return [replace(settings, options=dict(zip(names, values, strict=True))) for values in grid]


def _misfit_options(
    where: str, experiment: Experiment, expanded: list[tuple[Settings, Grid]]
) -> Iterator[str]:
    """Yield a mistake for an option that no method takes, or a parameter that has no value."""
    # A momentum that no method reads is refused, because in PyTorch it would choose the method.
    for option in METHOD_OPTIONS:
        is_given = any(option in lists for lists, _ in experiment.lists())
        if is_given and not any(settings.reads(option) for settings, _ in expanded):
            yield unread_option(where, option)
    for table in (experiment, *(experiment.runs or ())):
        runs = [run for run, grid in expanded if table is experiment or table is grid]
        rules = [run.method for run in runs if isinstance(run.method, RuleFile)]
        for option in table.options:
            if not rules:
                yield (
                    f"{where} sets options, which are for a rule of your own. "
                    'Set method = "rules.py:name", or remove them.'
                )
            elif not any(rule.parameters.accepts(option) for rule in rules):
                yield f"{where}, with {rules[0].written}: {rules[0].parameters.misfit([option])}."
    for run, _ in expanded:
        if isinstance(run.method, RuleFile):
            misfit = run.method.parameters.misfit([*run.passed_to_rule, *run.options])
            if misfit:
                yield f"{where}, with {run.method_name}: {misfit}."


def unread_option(table: str, option: str) -> str:
    reader = next(method for method in METHODS if option in METHODS[method].options)
    return (
        f"{table} sets {option}, which none of its methods uses. "
        f'Set method = "{reader}", or remove it.'
    )


class InExperiment(Protocol):
    @property
    def experiment(self) -> str: ...

    @property
    def publication(self) -> str: ...

    @property
    def borrowed(self) -> bool: ...


R = TypeVar("R", bound=InExperiment)


def by_experiment(runs: Iterable[R]) -> dict[str, list[R]]:
    found: dict[str, list[R]] = {}
    for run in runs:
        found.setdefault(run.experiment, []).append(run)
    return found


def is_published(run: InExperiment) -> bool:
    """Tell whether a run has a publication's settings, on its data or on other data."""
    return bool(run.publication or run.borrowed)


def first_experiment(runs: Iterable[R]) -> list[R]:
    """Return the runs that the summary is about: published ones only if all runs are."""
    experiments = list(by_experiment(runs).values())
    own = [members for members in experiments if not all(map(is_published, members))]
    return (own or experiments)[0]
