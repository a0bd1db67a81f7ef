"""This module names runs, and tables' columns and values, in a reader's words."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from mnistreg.method_traits import DEFAULT_METHOD, METHOD_OPTIONS, traits_of
from mnistreg.rule_file import without_folders

from ..config.keys import in_language
from ..config.planning import PlannedRun
from . import formats
from .words import Words

_KEYS = (
    "method",
    "batch_size",
    "step_size",
    "l2",
    "schedule",
    "warmup",
    "sampling",
    "last_batch",
    "epochs",
    *METHOD_OPTIONS,
    "pixel_scale",
    "train_size",
    "test_size",
)
# Methods need different step sizes anyway, so among them a step size says little.
_KEYS_AMONG_METHODS = (*(key for key in _KEYS if key != "step_size"), "step_size")

TRANSLATED = "status", "sampling", "schedule", "last_batch", "distance_to", "verdict"

# By a run's id, these are its experiment's title, its name, and its name without the seed.
Names = dict[str, tuple[str, str, str]]


def names(runs: list[PlannedRun], words: Words) -> Names:
    found, seen, separator = {}, Counter[object](), words["names"]["separator"]
    for family, first_parts, keys in _families(runs, words):
        seeds = Counter(replace(s, seed=0) for s in {run.asked for run in family})
        varied = _varied_options(family)
        for run in family:
            parts = [*first_parts, *(_part(run, key, words) for key in keys)]
            options = run.settings.options
            if run.name:  # only those that it takes to tell them apart
                options = {name: options[name] for name in options if name in varied}
            group = name = separator.join([*parts, *options_in_words(options, words)])
            if seeds[replace(run.asked, seed=0)] > 1:
                name += separator + _part(run, "seed", words)
            seen[run.experiment, name] += 1
            suffix = f" ({seen[run.experiment, name]})" if seen[run.experiment, name] > 1 else ""
            found[run.id] = name + suffix, group + suffix
    # Names of their own do not make seeds into different settings.
    alike: dict[object, list[PlannedRun]] = {}
    for run in runs:
        alike.setdefault((run.experiment, replace(run.asked, seed=0)), []).append(run)
    for family in alike.values():
        if len({run.settings.seed for run in family}) > 1:
            group = " / ".join(dict.fromkeys(found[run.id][1] for run in family))
            found |= {run.id: (found[run.id][0], group) for run in family}
    return {run.id: (_title(run, words), *found[run.id]) for run in runs}


def _title(run: PlannedRun, words: Words) -> str:
    if run.recommended:
        return words["names"]["recommended"]
    return in_language(run.title, words.language) or run.experiment


def _families(
    runs: list[PlannedRun], words: Words
) -> Iterator[tuple[list[PlannedRun], list[str], list[str]]]:
    """Yield the runs whose names start alike, that start, and the settings that differ."""
    named: dict[tuple[str, str | None], list[PlannedRun]] = {}
    for run in runs:
        named.setdefault((run.experiment, run.name), []).append(run)
    for (_, given), members in named.items():
        start, methods = [given] if given else [], {run.settings.method for run in members}
        if len(methods) > 1:
            by_method: dict[str, list[PlannedRun]] = {}
            for run in members:
                by_method.setdefault(_approach(run, words), []).append(run)
            for method, family in by_method.items():
                yield family, [*start, method], _distinguishing_keys(family, _KEYS_AMONG_METHODS)
        elif given:
            yield members, start, _distinguishing_keys(members, _KEYS)
        else:
            start = [] if methods == {DEFAULT_METHOD} else [_method(members[0], words)]
            fallback = [] if members[0].settings.options else ["batch_size"]
            yield members, start, _distinguishing_keys(members, _KEYS) or fallback


def _varied_options(runs: list[PlannedRun]) -> set[str]:
    first = runs[0].settings.options
    every = [run.settings.options for run in runs]
    names = {name for options in every for name in options}
    return {name for name in names if any(one.get(name) != first.get(name) for one in every)}


def options_in_words(options: Mapping[str, Any], words: Words) -> list[str]:
    return [
        words.text("names", "option", name=name, value=_as_written(value))
        for name, value in options.items()
    ]


def _as_written(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return without_folders(text)


def method_in_words(method: str, is_full_batch: bool, words: Words) -> str:
    if is_full_batch and traits_of(method).is_plain:
        return words["values"]["gradient-descent"]
    return words["values"].get(method, method)


def _method(run: PlannedRun, words: Words) -> str:
    method = run.settings.method_name
    if run.settings.has_own_rule:
        return method.rpartition(":")[2]
    return method_in_words(method, run.is_full_batch, words)


def _approach(run: PlannedRun, words: Words) -> str:
    """Name a run's method. Among methods, a changing batch size counts as one of its own."""
    settings, parts = run.settings, [_method(run, words)]
    if settings.final_batch_size:
        grows = int(settings.final_batch_size) > int(settings.batch_size)
        parts.append(words.text("names", "growing" if grows else "shrinking"))
    return words["names"]["separator"].join(parts)


def _distinguishing_keys(runs: list[PlannedRun], choices: Sequence[str]) -> list[str]:
    keys, distinct = list[str](), 1
    for key in choices:
        count = len({tuple(_value(run, k) for k in [*keys, key]) for run in runs})
        if count > distinct:
            keys.append(key)
            distinct = count
    return keys


def _value(run: PlannedRun, key: str) -> Any:
    if key == "method":
        return run.settings.method_name
    if key == "step_size" and run.tuning:
        return "auto"
    if key == "batch_size" and run.settings.final_batch_size:
        return run.settings.batch_size, run.settings.final_batch_size
    value = getattr(run.settings, key)
    return "full" if key == "batch_size" and value == run.settings.train_size else value


def _part(run: PlannedRun, key: str, words: Words) -> str:
    value = _value(run, key)
    if isinstance(value, tuple):
        return words.text("names", "batch_sizes", first=value[0], final=value[1])
    if value in ("full", "auto"):
        return words.text("names", value)
    return words.text("names", key, value=words["values"].get(value, value))


def heading(column: str, words: Words) -> str:
    """Return a column's heading, or its name if it has none."""
    if column in words["columns"] or column not in words["axes"]:
        return words["columns"].get(column, str(column))
    return words.text("axes", column, to="optimum")


def value_in_words(column: str, value: Any, words: Words) -> str:
    if column == "method":
        return method_in_words(str(value), False, words).rpartition(":")[2]
    if column in TRANSLATED:
        return words["values"].get(value, str(value))
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return formats.exact(value) if is_number else str(value)
