"""What figures show, checked on their descriptions and files against the tables."""

import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from folders import ONE_RUN, Folder
from PIL import Image
from problems import blobs
from stages import Computed

from report.figures import sheets
from report.figures.cells import on_one_scale
from report.figures.charts import Axis, Cell, Request
from report.figures.draw import draw
from report.figures.layout import frame, short_names, stacked
from report.figures.line_names import where_they_fit
from report.figures.palette import styled_groups
from report.figures.scales import Ruler, x_ticks, y_ticks
from report.figures.shapes import (
    COLOURS,
    GREY,
    GUIDE,
    STRIPS,
    Chart,
    Matrix,
    Note,
    Panel,
    Stack,
    Style,
    area,
    line,
)

SETTINGS = """
[experiments.main]
batch_size = [5, 50]
schedule = ["constant", "linear"]
step_size = 0.3
epochs = 4
seed = [0, 1]
[experiments.arrival]
l2 = 0.1
batch_size = 5
step_size = 0.1
epochs = 60
method = ["sgd", "momentum", "adam", "averaged", "svrg", "saga"]
[experiments.twins]
runs = [
  { batch_size = "full", step_size = 0.3, epochs = 30 },
  { batch_size = 299, step_size = 0.3, epochs = 30, sampling = "replacement", last_batch = "keep" },
  { batch_size = 50, step_size = 1e4, epochs = 300, method = "momentum" },
]
[experiments.free]
l2 = 0
batch_size = 50
step_size = 0.3
[studies.equal_work]
batch_sizes = [5, 50, "full"]
epochs = 4
seeds = 2
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("figures") / "course")
    folder.settings(SETTINGS)
    return Computed(folder)


@pytest.fixture
def gallery(report):
    return report.gallery()


@pytest.fixture
def chart(report, gallery):
    def chart(experiment, **options):
        runs = report.analysis.tables.by_experiment().get(experiment, [])
        return gallery.chart("name", runs, **options)

    return chart


def test_seeds_are_one_line_with_a_band_and_settings_never_look_alike(report, chart):
    (panel,) = chart("main", y="distance").panels
    assert len({one.style for one in panel.lines}) == len(panel.areas) == 4
    groups = report.tables["summary"].query("experiment == 'main'").groupby("group", sort=False)
    assert [one.y[-1] for one in panel.lines] == pytest.approx(groups.distance.mean().tolist())
    assert [one.low[-1] for one in panel.areas] == pytest.approx(groups.distance.min().tolist())
    assert [one.high[-1] for one in panel.areas] == pytest.approx(groups.distance.max().tolist())


def test_a_batch_size_has_one_colour_everywhere(report, gallery, chart):
    small, large = dict.fromkeys(one.style.colour for one in chart("main").panels[0].lines)
    assert chart("free").panels[0].lines[0].style.colour == large
    lines = gallery.chart("answer", None).panels[0].lines
    dots = {one.x[0]: one.style.colour for one in lines if one.style.mark == "dot"}
    sizes = sorted({run.batch_size for run in report.analysis.tables.by_experiment()["main"]})
    assert [dots[size] for size in sizes] == [small, large]


def test_a_batch_size_that_only_a_study_has_gets_a_colour_too(folder):
    folder.settings(
        ONE_RUN + "[studies.equal_work]\nbatch_sizes = [100, 32]\nepochs = 1\nseeds = 1"
    )
    palette = Computed(folder).analysis.palette
    colours = palette.of_values("batch_size", [100, 32, 1])
    assert (colours[32], colours[1]) == COLOURS[:2]
    assert colours[100] == palette.of_values("batch_size", [100])[100] not in COLOURS[:2]


def test_nothing_is_drawn_below_its_error(report, chart):
    distance, gap = chart("arrival", x="epochs", y=["distance", "gap"]).panels
    assert gap.scales == distance.scales == ("linear", "log")
    assert gap.x_range == distance.x_range == (0, 60)
    assert report.tables["objective"].gap.min() < 1e-15 < gap.values("y").min() < 1e-12
    bound = report.tables["optimum"].query("l2 == 0.1").distance_bound.item()
    assert bound <= min(one.y.min() for one in distance.lines) < 1e-6


def test_each_setting_gets_a_cell_on_the_same_scales(chart):
    cells = chart("main", each=True, y=["test_accuracy", "distances"]).panels
    assert [[len(panel.lines) for panel in cell.panels] for cell in cells] == [[1, 2]] * 4
    assert len({tuple(panel.y_range for panel in cell.panels) for cell in cells}) == 1


@pytest.mark.parametrize("each", [False, True])
@pytest.mark.parametrize("count", [2, 8])
def test_a_legend_has_keys_only_for_lines_as_they_are_drawn(report, gallery, each, count):
    runs = report.analysis.tables.by_experiment()["main"][:count]
    drawn = gallery.chart("a", runs, y=["test_accuracy", "distances"], each=each)
    panels = [panel for shape in drawn.panels for panel in stacked(shape).panels]
    styles = {one.style for panel in panels for one in panel.lines}
    *keys, (band, _) = (key for key in drawn.legend if key[0] != GUIDE)
    assert {style for style, _ in keys} <= styles
    assert band.colour == (panels[0].areas[0].colour if count == 2 else GREY)
    assert "Dotted curves are for the biases b" in drawn.remark


def test_a_line_without_a_point_has_no_key(gallery):
    rows = pd.DataFrame({"kind": ["a", "b"], "steps": [1, 2], "distance": [0.5, np.nan]})
    drawn = gallery.chart("a", None, rows=rows, x="steps", y="distance", by="kind")
    assert [text for _, text in drawn.legend] == ["a"]


@pytest.mark.parametrize("x", [["step"], ["step", "examples", "seconds"]])
def test_the_axis_of_accuracy_names_its_scale_in_full(gallery, chart, x):
    gallery.html("name", chart("main", x=x))
    texts = ElementTree.fromstring(gallery.files["figures/name-1.svg"]).itertext()
    assert any(re.fullmatch(r"Test accuracy \(log scale of the error.*\)", text) for text in texts)


def test_each_batch_size_can_get_a_cell(chart):
    drawn = chart("main", each="batch_size", y="gap")
    assert [cell.title for cell in drawn.panels] == [("batch 5",), ("batch 50",)]
    styles = [one.style for cell in drawn.panels for one in cell.panels[0].lines]
    assert styles == [style for style, _ in drawn.legend[:4]]


def test_lines_that_stall_together_are_magnified_beside_those_that_arrive(report, gallery):
    runs = report.tables["summary"].query("experiment == 'arrival'")
    members = report.analysis.tables.by_experiment()["arrival"]
    drawn = gallery.chart("a", members, y="distance", each="batch_size")
    stalled, arrived = (cell.panels[0] for cell in drawn.panels)
    assert [one.name for one in stalled.lines + arrived.lines] == runs.name.tolist()
    assert (stalled.magnified, arrived.magnified) == (None, stalled.y_range)
    assert drawn.remark.startswith(f"The grey band, {stalled.y_range[0]:.3g} to ")
    assert "is shown close up in “batch 5 (1/2)”." in drawn.remark
    assert arrived.y_range[0] < 1e-6 < stalled.y_range[0]


def test_cells_by_what_the_runs_do_about_noise(report, gallery):
    runs = report.analysis.tables.by_experiment()
    cells = gallery.chart("a", [*runs["arrival"], runs["twins"][0]], each="noise").panels
    assert {cell.title[-1].split()[0]: len(cell.panels[0].lines) for cell in cells} == {
        "Avoid": 1,
        "Leave": 3,
        "Damp": 1,
        "Cancel": 2,
    }


def test_the_step_size_and_the_test_loss_are_series(report, chart):
    steps, losses = chart("main", y=["step_size", "test_loss"]).panels
    assert steps.lines[1].y == pytest.approx(0.3 * (1 - np.arange(240) / 240))
    ends = report.tables["groups"].query("experiment == 'main'").test_loss
    assert [one.y[-1] for one in losses.lines] == pytest.approx(ends.tolist())


def test_a_zoom_shows_one_seeds_second_half_with_one_height_for_all(report, chart):
    panels = [cell.panels[0] for cell in chart("main", zoom=True).panels]
    assert np.ptp([np.ptp(panel.y_range) for panel in panels]) < 1e-12
    first = report.analysis.tables.series[report.tables["summary"].id[0]].test_accuracy
    assert panels[0].lines[0].y == pytest.approx(first[120:].tolist())
    for panel in panels:
        (curve,), (low, high) = panel.lines, panel.y_range
        assert curve.x[0] == curve.x[-1] / 2
        assert low - 1e-12 <= curve.y.min() <= curve.y.max() <= high + 1e-12


@pytest.mark.parametrize("zoom", [True, False])
def test_words_on_one_panel_do_not_change_its_scale(report, zoom):
    runs = report.analysis.tables.runs()
    panel = Panel(
        ("", ""),
        ("linear", "percent"),
        [line([0, 1], [0.8, 0.9], Style(), ("linear", "linear"))],
        0.9,
    )
    groups = styled_groups(runs[:1], report.analysis.palette)
    cells = [Cell("", groups, [replace(panel, level_text=text)]) for text in ("optimum", "")]
    request = Request([Axis("step", "linear")], [Axis("test_accuracy", "percent")], "group", zoom)
    first, second = on_one_scale(request, cells)
    assert first.panels[0].level_text == second.panels[0].level_text == ""
    assert first.panels[0].level == 0.9  # which the legend then names


def test_no_curve_is_hidden_or_squashed(chart):
    drawn = chart("twins", y="distance", x_scale="linear")
    beneath, above, diverged = drawn.panels[0].lines
    assert beneath.beneath > above.beneath
    assert drawn.remark.endswith(f"paler: {drawn.legend[0][1]} and {drawn.legend[1][1]}.")
    assert diverged.end == "cross"
    assert drawn.panels[0].y_range[1] <= 10 * beneath.y[0] < diverged.y.max()


def test_a_figure_can_be_taken_away_whole(report, gallery, chart):
    drawn = chart("main", y=["test_accuracy", "gap"])
    assert 'href="figures/whole/name.svg" download' in gallery.html("name", drawn)
    svg = gallery.files["figures/whole/name.svg"]
    sheet = ElementTree.fromstring(svg)
    optimum = report.tables["optimum"].test_accuracy[0]
    wanted = {text for _, text in drawn.legend} | {f"optimum {optimum:.2%}"}
    assert wanted | {"Objective gap f − f* (log scale)"} <= set(sheet.itertext())
    assert sheet[0].attrib == {"width": "100%", "height": "100%", "fill": "#fff"}
    assert b"prefers-color-scheme" not in svg


def test_the_answer_marks_the_recommended_batch_size(report, gallery):
    best = report.tables["equal_work_best"]
    advised = report.findings["recommendation"].evidence["batch_size"]
    panels = gallery.chart("answer", None).panels
    for panel, column in zip(panels, ["distance", "steps"], strict=True):
        curve, *_, ring = panel.lines
        assert curve.y == pytest.approx(best[column].tolist())
        assert (ring.style.mark, ring.x.tolist()) == ("halo", [advised])


def test_the_map_frames_the_best_cells_and_crosses_only_those_that_lose_ground(report, gallery):
    (matrix,) = gallery.chart("equal_work_map", None).panels
    runs, (start,) = report.tables["equal_work"], report.tables["equal_work_setup"].start
    cells = runs.groupby(["step_size", "batch_size"])[["best", "distance"]].mean(skipna=False)
    step_sizes, sizes = np.unique(runs.step_size)[::-1], np.unique(runs.batch_size)

    def named(places):
        return {(step_sizes[row], sizes[column]) for row, column in places}

    assert named(matrix.framed) == set(cells.index[cells.best == 1])
    assert named(matrix.entries) == set(cells.index[cells.distance <= start])
    assert named(matrix.crossed) == set(cells.index) - named(matrix.entries) != set()
    best = [float(f"{distance:.2g}") for distance in report.tables["equal_work_best"].distance]
    assert [float(matrix.entries[cell]) for cell in matrix.framed] == best


@pytest.mark.parametrize("standardise", ["true", "false"])
def test_a_tables_weights_go_by_name_and_by_effect(folder, rng, standardise):
    signal, noise = rng.normal(size=(2, 200))
    kind = np.where(signal > 0, "tall", "short")
    table = pd.DataFrame({"noise": noise, "height <cm>": 5 * signal, "label": kind})
    table.to_csv(folder.path / "data.csv", index=False)
    folder.settings(ONE_RUN, data=f'source = "data.csv"\nstandardise = {standardise}')
    drawn = Computed(folder).gallery().chart("weights", None)
    (matrix,) = drawn.panels
    assert (matrix.rows, matrix.columns) == (("height <cm>", "noise"), ("short", "tall"))
    assert matrix.entries[0, 0] == "−" + matrix.entries[0, 1]
    assert ("standard deviation" in drawn.remark) == (standardise == "false")


def test_pictures_show_the_raw_images_of_standardised_data(folder):
    folder.settings(ONE_RUN, data='source = "data.npz"\nstandardise = true\nshow_examples = true')
    data = blobs(300, 400)
    png, _ = Computed(folder).gallery().chart("samples", None).tiles[0]
    first, (low, high) = data.train_x[data.train_y == 0][0], data.value_range
    with Image.open(io.BytesIO(png)) as picture:
        pixels = np.asarray(picture)[::28, ::28].ravel()
    assert pixels == pytest.approx(255 * (first - low) / (high - low), abs=0.51)


@pytest.mark.parametrize(
    ("experiment", "options", "message"),
    [
        ("main", {"y_scale": "logarithmic"}, 'y_scale must be "linear" or "log"'),
        ("main", {"x": ["step", "epochs"], "each": True}, "has one x"),
        ("main", {"zom": True}, "no option 'zom'"),
        ("free", {"y": "gap"}, "needs an optimum"),
        ("none", {}, "at least one run"),
    ],
)
def test_a_mistaken_option_is_named(chart, experiment, options, message):
    with pytest.raises(ValueError, match=message):
        chart(experiment, **options)


def test_an_axis_of_accuracy_has_ticks_where_the_runs_climb_and_end():
    assert {0.8, 0.85, 0.9} <= set(y_ticks(Ruler("accuracy", 0.05, 0.94), 1.55))
    assert 0.92 in y_ticks(Ruler("accuracy", 0.05, 0.93), 1.55, wanted=0.9201)


@pytest.mark.parametrize("steps", [10, 500, 1200, 6000, 60_000, 99_000, 600_000])
def test_the_narrowest_axis_of_steps_has_two_ticks_beside_zero(steps):
    blank = Panel(("", ""), ("linear", "log"), [])
    found = x_ticks(Ruler("linear", 0, 1.04 * steps), frame(blank, 3).width, (), are_whole=True)
    assert len(found) >= 3


def test_names_that_start_alike_keep_their_ends():
    assert short_names(["a long name of one kind", "b"]) == ("a long name o…", "b")
    assert short_names([f"a long name of kind {n}" for n in (1, 2)]) == (
        "a long…kind 1",
        "a long…kind 2",
    )


def test_lines_are_named_at_their_ends_or_else_in_the_legend(chart):
    named = where_they_fit(chart("arrival", x="epochs", y="distance"))
    assert [one.name for one in named.panels[0].lines][:2] == ["SGD", "momentum"]
    assert "SGD" not in [text for _, text in named.legend]
    crowded = where_they_fit(chart("arrival", x=["step", "examples", "seconds"]))
    assert not any(one.name for panel in crowded.panels for one in panel.lines)
    assert "SGD" in [text for _, text in crowded.legend]
    (both,) = where_they_fit(chart("main", y="distances", each=True)).panels[0].panels
    assert [one.name for one in both.lines] == ["W", "b"]


def written(shape):
    """Return each text of the shape's drawing, with its place."""
    nodes = ElementTree.fromstring(draw(shape, columns=1)).findall(".//{*}text")
    return [(node.text, node.get("x"), node.get("y")) for node in nodes]


def labelled(word):
    """Return a stack and a matrix that have this word in each place that takes a text."""
    named = replace(line([0, 1], [1, 2], Style(), ("linear", "linear")), name=word)
    panel = Panel((word, word), ("tight", "tight"), [named], 3, word, x_names=(word, word))
    stack = Stack((word,), [replace(panel, notes=[Note(0, 1, word, "right")])])
    return stack, Matrix((word, word), (word,), (word,), np.ones((1, 1, 4)), {})


def test_chinese_stands_where_latin_of_its_width_would():
    """Matplotlib's font has no Chinese, so measuring it would warn, and fail this test."""
    for chinese, latin in zip(labelled("批量大小"), labelled("Ågy size"), strict=True):
        assert written(chinese) == [
            (text.replace("Ågy size", "批量大小"), x, y) for text, x, y in written(latin)
        ]


@pytest.mark.parametrize("word", [' x="1.2345"', 'a id="b"', "font-family: a", "$a$ & <b>", "\\"])
def test_text_that_looks_like_markup_stays_text(word):
    stack, _ = labelled(word)
    assert [text for text, _, _ in written(stack)].count(word.strip()) == 8
    sheet = sheets.whole(Chart(), [draw(stack, columns=1).decode()])
    assert list(ElementTree.fromstring(sheet).itertext()).count(word.strip()) == 8


def test_a_label_that_is_too_long_is_cut_by_its_width():
    texts = [text for text, _, _ in written(Panel(("x" * 99, "量" * 99), ("log", "log"), []))]
    assert {"x" * 59 + "…", "量" * 33 + "…"} <= set(texts)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_one_spike_in_60000_steps_stays_in_a_small_figure(rng, scale):
    y = rng.uniform(0.90, 0.91, 60_001)
    y[41_237] = 0.2
    kept = line(np.arange(60_001), y, Style(), (scale, "accuracy"))
    assert (kept.x[kept.y.argmin()], kept.y.min(), kept.y.max()) == (41_237, 0.2, y.max())
    svg = draw(Panel(("", ""), (scale, "accuracy"), [kept]), columns=2)
    assert len(svg) < 25_000
    assert b">20%<" in svg


def test_a_band_over_many_steps_is_thinned_and_keeps_its_range(rng):
    low = rng.uniform(1, 2, 5001)
    kept = area(np.arange(5001), low, low + 1, COLOURS[0], ("linear", "log"))
    assert len(kept.x) <= STRIPS
    assert (kept.low.min(), kept.high.max()) == (low.min(), low.max() + 1)
