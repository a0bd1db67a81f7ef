"""The tables under `data/`, byte for byte."""

import numpy as np
import pandas as pd
import pytest

from report.site.downloads import _table


@pytest.mark.parametrize(
    ("columns", "lines"),
    [
        ({"steps": [7, np.nan], "gap": [np.nan, 1e-15]}, ["7,", ",1e-15"]),
        ({"seed": [2**60 + 1], "gap": [np.inf], "ok": [True]}, [f"{2**60 + 1},inf,True"]),
        (
            {"name": ["=1+1", 'a, "b"', None], "l2": -0.1},
            ["'=1+1,-0.1", '"a, ""b""",-0.1', ",-0.1"],
        ),
        ({"steps": [], "gap": []}, []),
    ],
    ids=["gaps", "types", "texts", "no rows"],
)
def test_each_cell_keeps_its_value_and_its_type(columns, lines):
    frame = pd.DataFrame(columns)
    assert _table(frame).decode().split("\n") == [",".join(columns), *lines, ""]
    assert frame.equals(pd.DataFrame(columns))
