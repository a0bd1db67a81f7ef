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
assert evidence["recommendation"]["batch_size"] == 128
expected = {"reason": "proved", "flattening:1": "holds", "flattening:10": "holds"}
assert (expected | {"centring": "helps"}).items() <= verdicts.items()
assert pd.read_csv(site / "data/flattening.csv").batch_size.tolist() == [128, 1024, 2048]
courses = [path["course"] for path in evidence["valley"]["paths"]]
assert courses == ["arrives", "short", "thrown past", "arrives"]
assert pd.read_csv(site / "data/advice.csv").query("epochs != 10").trials.max() <= 30
assert 100 < evidence["critical_batch"]["critical"] < 200

HANZI = re.compile("[\u4e00-\u9fff]")
HANZI_A_WORD = 1.5
for name in ("index.html", "zh/index.html"):
    page = (site / name).read_text(encoding="utf-8")
    assert 'class="warnings"' not in page
    assert page.count("too close to call") <= 3
    body = page[page.index("<main") : page.index('id="chapter-method"')]
    prose = re.sub(
        r"<(table|math)\b.*?</\1>|<p class=.legend.*?</p>|<[^>]*>", " ", body, flags=re.S
    )
    others = [word for word in HANZI.sub(" ", prose).split() if re.search(r"\w", word)]
    words = len(others) + round(len(HANZI.findall(prose)) / HANZI_A_WORD)
    print(f"{name} has {words:,} words up to its conclusion")
    assert words <= 2600
