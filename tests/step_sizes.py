"""Renews the stored step sizes of the shipped runs: `python -m tests.step_sizes`."""

import json
import math

import mnistreg
from mnistreg.tuning import tune
from report.config.known_steps import FILE
from report.config.planning import plan
from report.config.reading import read
from report.support.project import HOME


def searched(mnist):
    """What the real search gives, in the stored file's form."""
    file = HOME / "report.toml"
    asked = dict.fromkeys(run.asked for run in plan(file, read(file), mnist))
    tunings = {repr(one): tune(mnist, one) for one in asked if one.step_size == "auto"}
    return {
        key: {
            "step_size": found.step_size,
            "tried": found.tried.tolist(),
            "objectives": [value if math.isfinite(value) else None for value in found.objectives],
        }
        for key, found in tunings.items()
    }


if __name__ == "__main__":
    lines = (f"{json.dumps(k)}:\n  {json.dumps(v)}" for k, v in searched(mnistreg.load()).items())
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
