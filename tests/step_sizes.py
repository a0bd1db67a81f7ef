"""Run `python -m tests.step_sizes` to renew the stored step sizes of the shipped runs."""

import json
import math

import mnistreg
from mnistreg.tuning import tune
from report.config.known_runs import FILE
from report.config.planning import plan
from report.config.reading import read
from report.support.project import HOME


def runs_to_tune(mnist):
    """Return the settings of the shipped runs that ask for "auto"."""
    file = HOME / "report.toml"
    asked = dict.fromkeys(run.asked for run in plan(file, read(file), mnist))
    return [run for run in asked if run.step_size == "auto"]


def stored_form(tuning):
    return {
        "step_size": tuning.step_size,
        "tried": tuning.tried.tolist(),
        "objectives": [value if math.isfinite(value) else None for value in tuning.objectives],
    }


if __name__ == "__main__":
    mnist = mnistreg.load()
    found = {repr(run): stored_form(tune(mnist, run)) for run in runs_to_tune(mnist)}
    lines = (f"{json.dumps(run)}:\n  {json.dumps(tuning)}" for run, tuning in found.items())
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
