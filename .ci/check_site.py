"""What the shipped report promises, checked on a real build of it."""

import json
import re
import sys
from pathlib import Path

import pandas as pd

site = Path(sys.argv[1])
for page in (site / "index.html", site / "zh/index.html"):
    shown = set(re.findall(r'src="([^"]+)"', page.read_text(encoding="utf-8")))
    weight = sum((page.parent / name).stat().st_size for name in [page.name, *shown])
    print(f"{page} weighs {weight / 1e6:.2f} MB with its figures")
    assert weight < 3e6

floors = pd.read_csv(site / "data/noise_floor.csv").query("sampling == 'replacement'")
assert len(floors) >= 5
assert ((floors.measured / floors.predicted - 1).abs() < 0.15).all()
assert pd.read_csv(site / "data/scaling.csv").steps.count() == 8 * 3
assert (pd.read_csv(site / "data/optimum.csv").distance_bound < 1e-8).all()

runs = pd.read_csv(site / "data/summary.csv").query("distance_to == 'optimum'")
full, stochastic = runs[runs.full_batch], runs[~runs.full_batch]
assert full.distance.min() < 1e-4
assert stochastic.distance.min() < 1e-7
assert stochastic.query("method == 'sgd'").distance.min() < 0.3

findings = json.loads((site / "data/findings.json").read_text(encoding="utf-8"))
evidence = {finding["id"]: finding["evidence"] for finding in findings}
verdicts = {finding["id"]: finding["verdict"] for finding in findings}
assert evidence["recommendation"]["batch_size"] == 100
assert {"reason": "curvature", "crossing": "near", "rule": "holds"}.items() <= verdicts.items()
assert pd.read_csv(site / "data/advice.csv").trials.max() <= 30
assert 100 < evidence["critical_batch"]["critical"] < 200
assert set(evidence["best_accuracy:main"]["behind"]) >= {"batch 10", "batch 100"}

page = (site / "index.html").read_text(encoding="utf-8")
assert 'class="warnings"' not in page
assert page.count("too close to call") <= 3
body = page[page.index("<main") : page.index('id="chapter-method"')]
prose = re.sub(r"<(table|math)\b.*?</\1>|<p class=.legend.*?</p>|<[^>]*>", " ", body, flags=re.S)
print(f"The report has {len(prose.split()):,} words up to its conclusion")
assert len(prose.split()) <= 2600
