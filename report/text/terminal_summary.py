"""What the terminal shows after a build: the data, a table of the runs, and the warnings."""

from ..figures.analysis import Analysis
from ..findings.base import Finding
from ..support.outcome import Outcome
from ..wording.data_description import describe
from ..wording.words import Words
from . import table_cells

_COLUMNS = {
    "experiment_title": "Experiment", "name": "Run", "batch_size": "Batch",
    "step_size": "Step size", "epochs": "Epochs", "steps": "Steps", "test_accuracy": "Accuracy",
    "distance": "Distance", "train_seconds": "Seconds",
}  # fmt: skip


def outcome(analysis: Analysis, warnings: list[str], failed: list[str], computed: int) -> Outcome:
    words, mends = analysis.words, analysis.words["mends"]
    _, *rows = table_cells.cells(analysis.tables.frames["summary"], list(_COLUMNS), words)

    def sentences(alarm: str) -> list[str]:
        """Each with its mend. Of the findings that raise no alarm, those that have one."""
        chosen = (found for found in analysis.findings.values() if found.alarm == alarm)
        return [with_mend(found, words) for found in chosen if alarm or found.key in mends]

    return Outcome(
        data=describe(analysis.results.data),
        table=[list(_COLUMNS.values()), *rows],
        warnings=[*warnings, *sentences("warning")],
        failed=[*sentences("doubt"), *dict.fromkeys(failed)],
        hints=list(dict.fromkeys(sentences(""))),
        computed=computed,
    )


def with_mend(found: Finding, words: Words) -> str:
    """A finding as its author needs it."""
    sentence = words.text(found.kind, found.verdict, **found.evidence).strip()
    if found.key not in words["mends"]:
        return sentence
    mend = words.text("mends", found.key, **found.evidence).strip()
    return sentence + words["lists"]["line_break"] + mend
