"""This module gathers what the terminal shows after a build: the data, the runs and warnings."""

from ..figures.analysis import Analysis
from ..support.outcome import Outcome
from ..wording.data_description import describe
from . import table_cells

_COLUMNS = {
    "experiment_title": "Experiment", "name": "Run", "batch_size": "Batch",
    "step_size": "Step size", "epochs": "Epochs", "steps": "Steps", "test_accuracy": "Accuracy",
    "distance": "Distance", "train_seconds": "Seconds",
}  # fmt: skip


def outcome(analysis: Analysis, warnings: list[str], failed: list[str], computed: int) -> Outcome:
    words, mends = analysis.words, analysis.words["mends"]
    _, *rows = table_cells.cells(analysis.tables.frames["summary"], list(_COLUMNS), words)
    findings = analysis.findings.values()
    hints = (one.with_mend(words) for one in findings if one.key in mends and not one.alarm)
    return Outcome(
        data=describe(analysis.results.data),
        table=[list(_COLUMNS.values()), *rows],
        warnings=[*warnings, *(one.with_mend(words) for one in findings if one.alarm)],
        failed=list(dict.fromkeys(failed)),
        hints=list(dict.fromkeys(hints)),
        computed=computed,
    )
