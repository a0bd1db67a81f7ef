"""The most common mistake."""

from collections.abc import Iterator

from ...findings.base import TIE, Finding, Z, finding
from ...tables import ResultTables


def find(tables: ResultTables) -> Iterator[Finding]:
    if "confusion" not in tables.frames:
        return
    cells = tables.frames["confusion"]
    wrong = cells[cells["true_class"] != cells["predicted_class"]]
    top = wrong.sort_values("count", ascending=False, kind="stable").head(2).to_dict("records")
    verdict = "winner" if top else "none"
    if len(top) == 2:  # two counts differ if they are further apart than a fair coin would put them
        first, second = (cell["count"] for cell in top)
        verdict = TIE if first - second <= Z * (first + second) ** 0.5 else verdict
    as_common = int((wrong["count"] >= top[-1]["count"]).sum()) - len(top) if top else 0
    yield finding(
        "confusion",
        "",
        verdict,
        total=cells["count"].sum(),
        wrong=wrong["count"].sum(),
        as_common=as_common,  # other mistakes, that are as common as the last of `top`
        top=[{key: cell[key] for key in ("label", "prediction", "count")} for cell in top],
    )
