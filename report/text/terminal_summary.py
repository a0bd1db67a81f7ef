"""What the terminal shows after a build: the data, a table of the runs, and the warnings."""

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

    def sentences(alarm: str) -> list[str]:
        """Each with its mend. Of the findings that raise no alarm, those that have one."""
        chosen = (found for found in analysis.findings.values() if found.alarm == alarm)
        return [found.with_mend(words) for found in chosen if alarm or found.key in mends]

    return Outcome(
        data=describe(analysis.results.data),
        table=[list(_COLUMNS.values()), *rows],
        warnings=[*warnings, *sentences("warning")],
        failed=[*sentences("doubt"), *dict.fromkeys(failed)],
        hints=list(dict.fromkeys(sentences(""))),
        computed=computed,
    )
