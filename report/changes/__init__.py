"""This package tells what an edit has changed, from the records of two builds."""

from collections.abc import Iterator

from ..support import terminal
from ..support.errors import some_of
from ..support.outcome import Changes
from . import settings
from .record import Claim, Record, RunRecord

Pair = tuple[RunRecord, RunRecord]  # a run and its successor

_NUMBERED = "optimum:", "no_optimum:"  # another problem shifts the ids of these findings


def between(old: Record, new: Record, has_computed: bool) -> Changes:
    edits = list(settings.differences(old.settings, new.settings))
    if files := [name for name, now in new.files.items() if old.files.get(name, now) != now]:
        edits.append(f"{some_of(files)} changed")
    lines = ["Since the last build:", *(f"  {edit}" for edit in edits)] if edits else []
    sections = {
        anchor: title
        for anchor, (title, content) in reversed(new.sections.items())
        if content != old.sections.get(anchor, ("", ""))[1]
    }
    pairs = list(_successions(old, new))
    successors = {before.id: now.id for before, now in pairs if before.id != now.id}
    if old.numbers == new.numbers:
        lines += ["Nothing changed in the results.", f"The answer: {new.answer}"]
        # If anything was computed again, new times have changed sections too.
        return Changes(lines, [], {} if has_computed else sections, successors)

    if old.answer == new.answer:
        lines.append(f"The answer stays: {new.answer}")
    else:
        lines += [f"The answer was: {old.answer}", f"The answer now: {new.answer}"]
    verdicts = dict.fromkeys(_verdicts(old, new, pairs)) or ["No verdict changed."]
    former = {now.id: before.result for before, now in pairs if before.result != now.result}
    return Changes(lines, [*_runs(old, new, pairs), *verdicts], sections, successors, former)


def _successions(old: Record, new: Record) -> Iterator[Pair]:
    """Pair each run with the one of its experiment that was most like it."""
    names = settings.renamed_experiments(old.settings, new.settings)
    for experiment in dict.fromkeys(run.experiment for run in new.runs):
        before = [
            run for run in old.runs if names.get(run.experiment, run.experiment) == experiment
        ]
        now = [run for run in new.runs if run.experiment == experiment]
        places = settings.most_alike(
            [run.settings for run in before], [run.settings for run in now]
        )
        yield from ((before[places[place]], now[place]) for place in sorted(places))


def _runs(old: Record, new: Record, pairs: list[Pair]) -> Iterator[str]:
    """Yield a table of the runs that are edited, new or gone, or whose results differ."""
    rows, alike = [["Experiment", "Run", "Accuracy", "Distance"]], 0
    for before, now in pairs:
        if (before.settings, before.ends) != (now.settings, now.ends):
            cells = zip([before.name, *before.ends], [now.name, *now.ends], strict=True)
            rows.append([now.title, *(" → ".join(dict.fromkeys(cell)) for cell in cells)])
        else:
            alike += before.result != now.result
    for record, side, word in (new, 1, "new"), (old, 0, "gone"):
        paired = {pair[side].id for pair in pairs}
        alone = (run for run in record.runs if run.id not in paired)
        rows += [[run.title, f"{run.name} ({word})", *run.ends] for run in alone]
    if rows[1:]:
        yield terminal.table(rows, text_columns=2)
    if alike:
        yield f"Computed again, and the same to these digits: {alike} of {len(new.runs)} runs."


def _verdicts(old: Record, new: Record, pairs: list[Pair]) -> Iterator[str]:
    """Yield what the report now says in place of something else, and what it no longer says.

    Findings that come and go with a run, an experiment or a problem are no news.
    """
    subjects = {before.id: now.id for before, now in pairs}
    subjects |= {before.experiment: now.experiment for before, now in pairs}
    every = {name for run in (*old.runs, *new.runs) for name in (run.id, run.experiment)}
    fleeting = every - {*subjects, *subjects.values()}
    labels = {run.id: run.name for run in new.runs}
    labels |= {run.experiment: f"“{run.title}”" for run in new.runs}
    earlier = {
        ":".join(subjects.get(part, part) for part in name.split(":")): claim
        for name, claim in old.claims.items()
    }
    for name in new.claims | earlier:
        before, now, subject = earlier.get(name), new.claims.get(name), [*name.split(":"), ""][1]
        sections = [one.section for one in (now, before) if one and one.section is not None]
        is_news = sections and subject not in fleeting and not name.startswith(_NUMBERED)
        if before and not now and (is_news or before.is_warning):
            yield f"No longer: {before.text}"
        elif now and not now.is_warning and is_news:  # warnings are printed anyway
            its_pairs = [pair for pair in pairs if pair[1].experiment == subject]
            if not before or _gist(before, its_pairs) != _gist(now, []):
                place = ", ".join(filter(None, [sections[0], labels.get(subject)]))
                yield f"Now ({place}): {now.text}" if place else f"Now: {now.text}"


def _gist(claim: Claim, pairs: list[Pair]) -> object:
    """Return a claim's verdict and the names in it, each as its run's successor has it."""
    renamed = {
        getattr(before, key): getattr(now, key)
        for before, now in pairs
        for key in ("title", "name", "group")
    }
    names = {key: {renamed.get(one, one) for one in its} for key, its in claim.names.items()}
    return claim.verdict, names
