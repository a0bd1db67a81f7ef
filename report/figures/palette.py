"""This module decides which runs make one line, and gives each line its colour and style."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TypeVar

import pandas as pd

from mnistreg.method_traits import DEFAULT_METHOD, METHOD_OPTIONS, METHODS, traits_of

from ..config.planning import by_experiment, first_experiment
from ..tables import RunRow
from .shapes import COLOURS, DASHES, SYMBOLS, Style

V = TypeVar("V", bound=Hashable)

# If lines differ in several of these settings, colour shows the earliest.
SETTINGS = (
    "method",
    "batch_size",
    "schedule",
    "options",
    *METHOD_OPTIONS,
    "step_size",
    "l2",
    "sampling",
    "last_batch",
    "epochs",
    "pixel_scale",
    "train_size",
)
_NUMBERS_IN_ORDER = "batch_size", "step_size", "l2"
_GRADIENT_DESCENT = "gradient-descent"
DESCENT = COLOURS[4]  # is kept for gradient descent, and so for the full batch
_FREE = [colour for colour in COLOURS if colour != DESCENT]


class Palette:
    def __init__(self, runs: Sequence[RunRow], batch_sizes_of_studies: Iterable[int]) -> None:
        """Give a setting's most distinct colours to the first experiment that colours by it."""
        experiments = by_experiment(first_experiment(runs)) | by_experiment(runs)
        self._with_variants = {name: _with_variants(its) for name, its in experiments.items()}
        self._setting = {name: self._coloured_setting(its) for name, its in experiments.items()}
        descents = {(run.experiment, run.group) for run in runs if _is_descent(run)}
        self._descents = Counter(experiment for experiment, _ in descents)
        sizes = list(batch_sizes_of_studies)
        further = {"batch_size": sizes, "method": METHODS}
        reserved = {"batch_size": _full_sizes(runs, sizes)}
        self._colours: dict[str, dict[Hashable, str]] = {}
        for setting in SETTINGS:
            shown = [name for name in experiments if self._setting[name] == setting]
            values: list[Hashable] = []
            for name in [*shown, *experiments]:
                own = [self._value(run, setting) for run in experiments[name]]
                values += sorted(own) if setting in _NUMBERS_IN_ORDER else own  # type: ignore[type-var]
            values.sort(key=lambda value: value != DEFAULT_METHOD)  # SGD gets the first colour
            values += further.get(setting, ())
            fixed = dict.fromkeys([_GRADIENT_DESCENT, *reserved.get(setting, ())], DESCENT)
            others = dict.fromkeys(value for value in values if value not in fixed)
            self._colours[setting] = dict(zip(others, cycle(_FREE))) | fixed

    def of_values(self, setting: str, values: Iterable[V]) -> dict[V, str]:
        """Return each value's colour, or a rarely used one if it has none or that is taken."""
        usual, values = self._colours.get(setting, {}), list(dict.fromkeys(values))
        owners = {usual[value]: value for value in reversed(values) if value in usual}
        found = {value: colour for colour, value in owners.items()}
        spare = sorted(_FREE, key=lambda colour: (colour in owners, colour in usual.values()))
        return found | dict(zip([value for value in values if value not in found], cycle(spare)))

    def of_runs(self, runs: Sequence[RunRow], but_for: str = "") -> list[str]:
        """Return each run's colour: the one it has in its experiment, unless all would be alike.

        `but_for` is a setting that the figure shows in another way.
        """
        setting = self._setting[runs[0].experiment]
        are_alike = len(runs) > 1 and len({self._value(run, setting) for run in runs}) == 1
        if setting == but_for or are_alike or len({run.experiment for run in runs}) > 1:
            setting = self._coloured_setting(runs, but_for)
        values = [self._value(run, setting) for run in runs]
        for place, run in enumerate(runs):
            if _is_descent(run) and self._descents[run.experiment] == 1:  # several must differ
                values[place] = _GRADIENT_DESCENT
        colours = self.of_values(setting, values)
        return [colours[value] for value in values]

    def _coloured_setting(self, runs: Sequence[RunRow], but_for: str = "") -> str:
        """Choose the method, or else the first setting that gives no colour to most lines."""
        if len({run.method for run in runs}) > 1:
            return "method"
        lines = {(run.experiment, run.group): run for run in runs}.values()
        most = {}  # by setting, the most lines that would have one colour
        for setting in SETTINGS:
            counts = Counter(self._value(run, setting) for run in lines)
            if len(counts) > 1 and setting not in ("method", but_for):
                most[setting] = max(*counts.values(), len(lines) / 2)
        return min(most, key=most.__getitem__, default="batch_size")

    def _value(self, run: RunRow, setting: str) -> Hashable:
        if setting == "schedule":
            return _schedule(run)
        if setting != "method":
            value: Hashable = getattr(run, setting)
            return None if pd.isna(value) else value
        if run.method == self._with_variants[run.experiment] and _schedule(run) != "constant":
            return run.method, _schedule(run)
        return _GRADIENT_DESCENT if _is_descent(run) else run.method


def _is_descent(run: RunRow) -> bool:
    return run.full_batch and traits_of(run.method).is_plain


def _full_sizes(runs: Sequence[RunRow], sizes_of_studies: Sequence[int]) -> set[int]:
    """Return the training sets' sizes, without those that are also a batch of a larger set."""
    partial = [run.batch_size for run in runs if not run.full_batch]
    return {run.train_size for run in runs} - {*partial, *sorted(sizes_of_studies)[:-1]}


def _schedule(run: RunRow) -> Hashable:
    """Identify a schedule. A warm-up or a changing batch size makes it another one."""
    if run.has_one_batch_size and not run.warmup:
        return run.schedule
    return run.schedule, run.warmup, run.batch_sizes[-1]


def _with_variants(runs: Sequence[RunRow]) -> str:
    """Return the only method with several schedules, if any. Each is coloured as a method."""
    schedules = defaultdict(set)
    for run in runs:
        schedules[run.method].add(_schedule(run))
    varied = [method for method, its in schedules.items() if len(its) > 1]
    return varied[0] if len(varied) == 1 else ""


@dataclass(frozen=True)
class Group:
    """A Group makes one line: runs that differ only in their seed, or some rows of a table."""

    name: str
    style: Style
    runs: Sequence[RunRow] = ()


def styled_groups(runs: Sequence[RunRow], palette: Palette, but_for: str = "") -> list[Group]:
    """Group the runs. Colour shows what differs between the groups, `but_for` one setting."""
    groups: dict[tuple[str, str], dict[str, RunRow]] = {}
    for run in runs:
        groups.setdefault((run.experiment, run.group), {})[run.id] = run
    members = [list(group.values()) for group in groups.values()]
    firsts = [seeds[0] for seeds in members]
    names = [seeds[0].group if seeds[1:] else seeds[0].name for seeds in members]
    if len(set(names)) < len(names):
        names = [f"{run.experiment_title}: {name}" for run, name in zip(firsts, names, strict=True)]
    return list(map(Group, names, styles(palette.of_runs(firsts, but_for)), members))


def styles(colours: Iterable[str]) -> list[Style]:
    """Give lines of one colour different dashes and, as jitter blurs those, symbols too."""
    symbols = ["", *SYMBOLS]
    found, seen = [], Counter[str]()
    for colour in colours:
        place = seen[colour]  # 7 dashes and 9 symbols come round together only after 63
        dash, symbol = DASHES[place % len(DASHES)], symbols[place % len(symbols)]
        found.append(Style(colour, dash, symbol=symbol))
        seen[colour] += 1
    return found
