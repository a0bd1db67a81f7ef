"""What a release's folder gave, in a form that can be stored and compared.

Each release has a folder here, named by its commit. In it, `folder/` is what its `init` made, and
`gave.json` is `snapshot` of what it built from that after `prepare`. Neither is ever made again.
"""

import json
import re
import shutil
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
_ROWS = 12  # of a long table, that are kept


def prepare(release, path):
    """A copy of the released folder. The second was stored with a student's edits in it."""
    shutil.copytree(HERE / release / "folder", path, dirs_exist_ok=True)
    if release == "bbe1868":
        _edit_the_first(path)


def _edit_the_first(path):
    """Small data in the place of MNIST, one more experiment, and a chapter of one's own."""
    shutil.copy(HERE / "bbe1868/data.npz", path)
    shutil.copy(HERE / "bbe1868/mine.md", path / "templates/en")
    settings = path / "report.toml"
    text = settings.read_text(encoding="utf-8").replace('"mnist"', '"data.npz"')
    text = text.replace("seeds = 3", "seeds = 2") + "l2 = 0.05\n"
    text += '[experiments."My grid"]\nbatch_size = 50\nstep_size = [0.3, 1e4]\nl2 = 0.01\n'
    text += 'seed = [0, 1]\nschedule = "linear"\nepochs = 40\npublished_accuracy = 0.5\n'
    settings.write_text(text, encoding="utf-8")


def snapshot(site):
    tables = {}
    for path in sorted((site / "data").rglob("*.csv")):
        frame = pd.read_csv(path)
        tables[path.relative_to(site).as_posix()] = {
            "columns": list(frame),
            "length": len(frame),
            "rows": json.loads(sample(frame).to_json(orient="values", double_precision=14)),
        }
    findings = json.loads((site / "data/findings.json").read_text(encoding="utf-8"))
    page = (site / "index.html").read_text(encoding="utf-8")
    return {
        "tables": tables,
        "findings": {one["id"]: [one["verdict"], one["evidence"]] for one in findings},
        "anchors": [name for name in re.findall(r' id="([^"]+)"', page) if "--" not in name],
    }


def sample(frame):
    return frame if len(frame) <= 2 * _ROWS else frame.iloc[:: -(len(frame) // _ROWS)]
