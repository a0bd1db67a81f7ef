"""Figures of any table, as `figure(rows=...)` makes them."""

import re
import subprocess
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from folders import MINE, Folder
from stages import Computed
from tools import program

from report.figures.shapes import SPREAD

SETTINGS = """
[experiments.main]
method = ["sgd", "adam"]
batch_size = [50, 2, 10]
step_size = 0.03
seed = [0, 1]
[studies.comparison]
seeds = 3
"""
ENDS = {"x": "batch_size", "y": "distance", "by": "method"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("rows") / "course")
    folder.settings(SETTINGS)
    return folder


@pytest.fixture(scope="module")
def report(folder):
    return Computed(folder)


@pytest.fixture
def chart(report):
    return lambda rows, **options: report.gallery().chart("name", None, rows=rows, **options)


@pytest.mark.parametrize("table", ["runs", "groups"])
def test_a_line_for_each_method_in_its_range_over_seeds(report, chart, table):
    seeds = report.tables["summary"]
    rows = report.analysis.tables.runs()
    if table == "groups":
        rows = report.tables["groups"]
        seeds = report.tables["endings"].merge(seeds[["id", "method", "batch_size"]])
    drawn = chart(rows, **ENDS)
    (panel,) = drawn.panels
    assert [text for _, text in drawn.legend] == [
        "SGD",
        "Adam",
        "range over seeds, around their mean",
    ]
    assert (panel.labels, panel.scales[0]) == (("Batch size", "Distance to optimum"), "log")
    for line, area, method in zip(panel.lines, panel.areas, ["sgd", "adam"], strict=False):
        ends = seeds[seeds.method == method].groupby("batch_size").distance
        assert line.x.tolist() == [2, 10, 50]
        assert line.y == pytest.approx(ends.mean().tolist())
        assert [area.low.tolist(), area.high.tolist()] == [ends.min().tolist(), ends.max().tolist()]


def test_a_range_over_more_than_seeds_says_so(report, chart):
    drawn = chart(report.tables["summary"], x="batch_size", y="test_loss")
    band = replace(SPREAD, colour=drawn.panels[0].areas[0].colour)
    assert drawn.legend == [(band, "range of a point’s rows, around their mean")]
    assert drawn.remark == "A point is the mean of rows that differ in: Method."


def test_an_index_and_an_infinite_option_are_columns(report, chart):
    rows = report.tables["groups"].assign(options=['{"k": 1}', '{"k": Infinity}'] * 3)
    for keeps in (True, False):
        drawn = chart(rows.set_index("batch_size", drop=not keeps), **ENDS | {"by": "k"})
        assert [text for _, text in drawn.legend[:2]] == ["k = 1", "k = ∞"]


def test_words_stand_side_by_side_and_a_batch_size_keeps_its_colour(report, chart):
    drawn = chart(report.tables["groups"], x="method", y="test_accuracy", by="batch_size")
    (panel,) = drawn.panels
    assert (panel.x_names, panel.scales[1]) == (("SGD", "Adam"), "percent")
    colours = report.analysis.palette.of_values("batch_size", [2, 10, 50])
    keys = [(style.colour, text) for style, text in drawn.legend[:3]]
    assert keys == [(colours[size], f"batch {size}") for size in (2, 10, 50)]
    dots = np.array([one.x for one in panel.lines if one.style.mark == "dot"])
    assert len(np.unique(dots)) == 6
    assert dots.round().tolist() == [[0, 1]] * 3


def test_lines_that_coincide_are_named_as_in_a_figure_of_runs(chart):
    rows = [{"a": a, "b": a, "c": c} for a in (1, 2) for c in ("one", "other")]
    drawn = chart(rows, x="a", y="b", by="c")
    assert [one.beneath for one in drawn.panels[0].lines] == [1, 0]
    assert drawn.remark.endswith("paler: one and other.")


def test_a_point_that_cannot_be_shown_is_named(chart):
    rows = [{"a": a, "b": b} for a, b in [(1, 5), (2, None), (2, 3), (3, 0), (4, np.inf), (5, 1)]]
    drawn = chart(rows, x="a", y="b", y_scale="log")
    assert drawn.panels[0].lines[0].x.tolist() == [1, 5]
    assert drawn.remark.endswith("a = 2, a = 3 and a = 4.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "batch"}, "the table has no column 'batch'; it has id, experiment"),
        ({"y": "method"}, "y must be a column of numbers"),
        ({"y": "published_accuracy"}, "no row has a 'published_accuracy'"),
        ({"y": []}, "needs two columns"),
        ({"each": True}, "no option 'each'; choose from rows, x, y, by"),
        ({"x_scale": "ln"}, 'x_scale must be "linear" or "log"'),
    ],
)
def test_mistakes(report, chart, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        chart(report.tables["summary"], **ENDS | options)


def test_any_two_columns_of_a_table_are_drawn_or_refused_in_words(report, rng):
    galleries, drawn = cycle([report.gallery(), report.gallery(report._analyse("zh"))]), 0
    for name, frame in report.tables.items():
        for x, y, by in rng.choice(frame.columns, (25, 3)).tolist():
            try:
                panels = next(galleries).chart(name, None, x=x, y=y, by=by).panels
            except ValueError as error:
                assert re.match(r"y must be|no row has|a figure has 24|x has \d+ names", str(error))
            else:
                assert len(panels[0].values("y"))
                drawn += 1
    assert drawn > 50


def test_it_is_in_the_page_and_the_pdf_and_text_stays_text(folder):
    rows = '[{"<b>x": "$a$ & @0@", "y": 1}, {"<b>x": "b", "y": 2}]'
    folder.write(MINE, f'{{{{ figure("mine", "Mine.", rows={rows}, x="<b>x", y="y") }}}}')
    folder.settings(SETTINGS, top='chapters = ["mine"]\npdf = true')
    folder.build("--strict")
    assert "&lt;b&gt;x<" in folder.read("figures/mine-1.svg")
    pdf = [program("pdftotext"), folder.output / "report.pdf", "-"]
    assert {"$a$ & @0@", "<b>x"} <= set(subprocess.check_output(pdf, text=True).splitlines())
