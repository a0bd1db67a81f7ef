"""This package tells what an edit has changed, from the records of two builds."""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from textwrap import shorten
from typing import Any

import numpy as np

from ..config.keys import key_path
from ..support import terminal
from ..support.outcome import Changes
from .record import Claim, Record, RunRecord

Pair = tuple[RunRecord | None, RunRecord | None]  # a run and its successor; either may be missing

_LONGEST_VALUE = 60


def between(old: Record, new: Record, has_computed: bool) -> Changes:
    lines = list(_settings(old.settings, new.settings))
    lines += [
        f"{name} changed" for name, now in new.files.items() if old.files.get(name, now) != now
    ]
    lines = ["Since the last build:", *(f"  {line}" for line in lines)] if lines else []
    sections = {
        anchor: title
        for anchor, (title, content) in reversed(new.sections.items())
        if content != old.sections.get(anchor, ("", ""))[1]
    }
    if old.numbers == new.numbers:
        lines += ["Nothing changed in the results.", f"The answer: {new.answer}"]
        return Changes(lines, [], {} if has_computed else sections)  # times change sections too

    if old.answer == new.answer:
        lines.append(f"The answer stays: {new.answer}")
    else:
        lines += [f"The answer was: {old.answer}", f"The answer now: {new.answer}"]
    pairs = successions(old.runs, new.runs)
    kept = [(before, now) for before, now in pairs if before and now]
    details = [*_runs(pairs), *(list(_verdicts(old, new, kept)) or ["No verdict changed."])]
    former = {now.id: (one.id, one.result) for one, now in kept if _is_replaced(one, now)}
    return Changes(lines, details, sections, former)


def successions(old: Sequence[RunRecord], new: Sequence[RunRecord]) -> list[Pair]:
    """Pair each run with the one that it replaced, which is the most alike of those that are gone.

    That is in its own experiment, unless the settings are the same: an experiment may be renamed.
    """
    ids, earlier = {run.id for run in new}, {run.id: run for run in old}
    gone = {run.id: run for run in old if run.id not in ids}
    added, candidates = [run for run in new if run.id not in earlier], list(gone.values())
    their_settings = np.array([[run.experiment, *run.settings] for run in candidates])
    for most in range(len(new[0].settings) + 1):
        for run in (run for run in added if gone and run.id not in earlier):
            differs = their_settings != [run.experiment, *run.settings]
            counts = differs[:, 1:].sum(axis=1)
            alike = np.flatnonzero((counts <= most) & ((counts == 0) | ~differs[:, 0]))
            if free := [candidates[place] for place in alike if candidates[place].id in gone]:
                earlier[run.id] = gone.pop(free[0].id)
    return [*((earlier.get(run.id), run) for run in new), *((run, None) for run in gone.values())]


def _is_replaced(before: RunRecord, now: RunRecord) -> bool:
    return (before.id, before.result) != (now.id, now.result)


def _settings(old: Any, new: Any, *path: str | int) -> Iterator[str]:
    """Yield each key that differs, with both its values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key == "runs" and isinstance(old.get(key), list) and key in new:
                yield from _listed_runs(old, new, *path, key)
            else:
                yield from _settings(old.get(key), new.get(key), *path, key)
    elif old != new:
        name = key_path(*path) if path[1:] else path[0]
        values = (shorten(_in_toml(one), _LONGEST_VALUE, placeholder=" …") for one in (old, new))
        yield f"{name}: {' → '.join(values)}"


def _listed_runs(old: dict[str, Any], new: dict[str, Any], *path: str | int) -> Iterator[str]:
    """Match two experiments' runs as lines are matched, so that one can be inserted."""
    matcher = SequenceMatcher(None, list(map(repr, old["runs"])), list(map(repr, new["runs"])))
    for _, start, stop, first, last in matcher.get_opcodes():
        pairs = zip_longest(old["runs"][start:stop], new["runs"][first:last])
        for place, (before, now) in enumerate(pairs, first):
            if before and now:  # what a run does not set, it has from its experiment
                before = {key: old.get(key) for key in now} | before
                now = {key: new.get(key) for key in before} | now
            yield from _settings(before, now, *path, place)


def _in_toml(value: Any) -> str:
    """Write a value as it was typed. The schema has made a list of each setting of a run."""
    if isinstance(value, dict):
        pairs = (f"{key} = {_in_toml(one)}" for key, one in value.items() if one != {})
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        items = ", ".join(map(_in_toml, value))
        return items if len(value) == 1 else f"[{items}]"
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)


def _runs(pairs: list[Pair]) -> Iterator[str]:
    """Yield a table of the runs that are new, gone or edited, or whose results differ."""
    rows, alike = [["Experiment", "Run", "Accuracy", "Distance"]], 0
    for before, now in pairs:
        if before and now and (before.id != now.id or before.ends != now.ends):
            cells = zip(_cells(before), _cells(now), strict=True)
            rows.append([" → ".join(dict.fromkeys(cell)) for cell in cells])
        elif before and now:
            alike += _is_replaced(before, now)
        elif run := before or now:
            rows.append([run.title, f"{run.name} ({'new' if now else 'gone'})", *run.ends])
    if rows[1:]:
        yield terminal.table(rows, text_columns=2)
    if alike:
        yield f"Computed again, and the same to these digits: {alike} of {len(pairs)} runs."


def _cells(run: RunRecord) -> list[str]:
    return [run.title, run.name, *run.ends]


def _verdicts(old: Record, new: Record, kept: list[tuple[RunRecord, RunRecord]]) -> Iterator[str]:
    """Yield what the report now says in place of something else, and what it no longer says."""
    renamed = {
        getattr(before, key): getattr(now, key)
        for before, now in kept
        for key in ("id", "experiment", "title", "name", "group")
    }
    earlier = {
        ":".join(renamed.get(part, part) for part in name.split(":")): claim
        for name, claim in old.claims.items()
    }
    subjects = {run.id: run.name for run in new.runs}
    subjects |= {run.experiment: f"“{run.title}”" for run in new.runs}

    def gist(claim: Claim, names: dict[str, str]) -> object:
        said = {key: {names.get(one, one) for one in its} for key, its in claim.names.items()}
        return claim.verdict, said

    for name, claim in new.claims.items():
        before = earlier.pop(name, None)
        sections = [one.section for one in (claim, before) if one and one.section is not None]
        is_same = before and gist(before, renamed) == gist(claim, {})
        if sections and not is_same and not claim.is_warning:  # warnings are printed anyway
            about = [sections[0], *map(subjects.get, name.split(":")[1:2])]
            place = ", ".join(filter(None, about))
            yield f"Now ({place}): {claim.text}" if place else f"Now: {claim.text}"
    for name, claim in earlier.items():
        is_of_a_run = name.partition(":")[2] in {run.id for run in old.runs}  # which is gone
        if (claim.is_warning or claim.section is not None) and not is_of_a_run:
            yield f"No longer: {claim.text}"
