"""Colour shows the setting in which lines differ, and each of its values has one throughout."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import cycle
from typing import TypeVar

import pandas as pd

from mnistreg.method_traits import DEFAULT_METHOD, METHOD_OPTIONS, METHODS, traits_of

from ..config.grouping import by_experiment, first_experiment
from ..tables import RunRow
from .shapes import COLOURS

V = TypeVar("V", bound=Hashable)

# Of those in which lines differ, the earlier is the one to show.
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


class Palette:
    def __init__(self, runs: Sequence[RunRow], batch_sizes_of_studies: Iterable[int]) -> None:
        """The most distinct colours go to the first experiment that is told apart by a setting."""
        experiments = by_experiment(first_experiment(runs)) | by_experiment(runs)
        self._with_variants = {name: _with_variants(its) for name, its in experiments.items()}
        self._usual = {name: self._telling(its) for name, its in experiments.items()}
        further = {"batch_size": batch_sizes_of_studies, "method": METHODS}
        self._colours: dict[str, dict[Hashable, str]] = {}
        for setting in SETTINGS:
            shown = [name for name in experiments if self._usual[name] == setting]
            values: list[Hashable] = []
            for name in [*shown, *experiments]:
                own = [self._value(run, setting) for run in experiments[name]]
                values += sorted(own) if setting in _NUMBERS_IN_ORDER else own  # type: ignore[type-var]
            values.sort(key=lambda value: value != DEFAULT_METHOD)  # SGD gets the first colour
            values += further.get(setting, ())
            self._colours[setting] = dict(zip(dict.fromkeys(values), cycle(COLOURS)))

    def of_values(self, setting: str, values: Iterable[V]) -> dict[V, str]:
        """A value whose colour is taken, or that has none, gets one of the least used."""
        known, values = self._colours.get(setting, {}), list(dict.fromkeys(values))
        owners = {known[value]: value for value in reversed(values) if value in known}
        found = {value: colour for colour, value in owners.items()}
        spare = sorted(COLOURS, key=lambda colour: (colour in owners, colour in known.values()))
        return found | dict(zip([value for value in values if value not in found], cycle(spare)))

    def of_runs(self, runs: Sequence[RunRow], but_for: str = "") -> list[str]:
        """Runs keep their experiment's colours where those tell anything in this figure.

        `but_for` is a setting that the figure shows in another way.
        """
        setting = self._usual[runs[0].experiment]
        are_alike = len(runs) > 1 and len({self._value(run, setting) for run in runs}) == 1
        if setting == but_for or are_alike or len({run.experiment for run in runs}) > 1:
            setting = self._telling(runs, but_for)
        values = [self._value(run, setting) for run in runs]
        colours = self.of_values(setting, values)
        return [colours[value] for value in values]

    def _telling(self, runs: Sequence[RunRow], but_for: str = "") -> str:
        """The method, or else the first setting that gives no colour to most of the lines."""
        if len({run.method for run in runs}) > 1:
            return "method"
        lines = {(run.experiment, run.group): run for run in runs}.values()
        most = {}  # lines of one colour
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
        is_descent = run.full_batch and traits_of(run.method).is_plain
        return "gradient-descent" if is_descent else run.method


def _schedule(run: RunRow) -> Hashable:
    """With a warm-up, or with a batch that changes, it is another."""
    if run.has_one_batch_size and not run.warmup:
        return run.schedule
    return run.schedule, run.warmup, run.batch_sizes[-1]


def _with_variants(runs: Sequence[RunRow]) -> str:
    """The one method that has several schedules, which then rank as methods themselves."""
    schedules = defaultdict(set)
    for run in runs:
        schedules[run.method].add(_schedule(run))
    varied = [method for method, its in schedules.items() if len(its) > 1]
    return varied[0] if len(varied) == 1 else ""
