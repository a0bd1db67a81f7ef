"""The explorer in real Chromium."""

import math
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from folders import Folder
from PIL import Image
from playwright.sync_api import expect

from report.figures.scales import stretch

SETTINGS = """
[experiments.main]
step_size = 0.1
runs = [
  { batch_size = 1, epochs = 200 },
  { batch_size = "full", epochs = 1200, name = "<b>批量</b> %{x}, and a name too long for phones" },
]
[experiments.more]
l2 = 0.1
runs = [{ batch_size = 7, step_size = 0.1, epochs = 60, method = "svrg", name = "SVRG" }]
[experiments.growing]
method = "line-search"
runs = [{ batch_size = 7, final_batch_size = 200, step_size = 8, epochs = 4 }]
[experiments.twins]
epochs = 20
batch_size = "full"
step_size = 0.1
runs = [{ method = "sgd" }, { method = "momentum", momentum = 0 }, { method = "adam" }]
[studies.equal_work]
batch_sizes = [10, "full"]
epochs = 2
seeds = 1
"""
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
VIEW = """() => ({
    runs: [...document.querySelectorAll('[name=run]:checked')].map(box => box.value),
    axes: [form.x.value, form.y.value, plot.layout.xaxis.type, plot.layout.yaxis.type],
    range: plot.layout.xaxis.range,
})"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("explorer") / "course")
    folder.settings(SETTINGS, top='languages = ["en", "zh"]\nchapters = ["mine"]')
    folder.write(
        "templates/en/mine.md", "{{ figure('f', runs=experiments.more, x='epochs', y='gap') }}"
    )
    folder.build_long_runs()
    folder.runs = folder.table("summary.csv")
    return folder


@pytest.fixture(scope="module")
def opened(browser, built):
    """Plotly is slow to load, so tests that stay on the page share it."""
    errors = []
    with browser.new_page(color_scheme="dark", viewport={"width": 1500, "height": 900}) as page:
        page.on("pageerror", errors.append)
        page.goto((built.output / "explore.html").as_uri())
        yield shows(page, 2)
    assert errors == []


@pytest.fixture
def page(opened):
    opened.evaluate("location.hash = 'runs='")
    shows(opened, 0).evaluate("location.hash = ''; scrollTo(0, 0)")
    return shows(opened, 2)


def shows(page, curves):
    page.wait_for_function(f"document.getElementById('plot').data?.length === {curves}")
    return page


def enter(page, **fields):
    for name, value in fields.items():
        page.fill(f"[name={name}]", str(value))
        page.press(f"[name={name}]", "Enter")


def drag(page, start, stop):
    """Between two points, given as shares of the axes."""
    box = page.locator(".nsewdrag").bounding_box()
    for (x, y), then in ((start, page.mouse.down), (stop, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        then()
    page.wait_for_url("**from=**")


def readings(page):
    cells = page.locator("#readout tbody td").all_inner_texts()
    return list(zip(cells[0::3], cells[1::3], strict=True))


def test_the_view_lives_in_the_address(visit, built):
    page = shows(visit(built.output.as_uri() + "/", "explore.html"), 2)
    opening = page.evaluate(VIEW)
    page.get_by_label("SVRG").check()
    page.select_option("[name=x]", "examples")
    page.select_option("[name=y]", "distance_w")
    page.get_by_label("Log y").check()
    drag(shows(page, 3), (0.5, 0.5), (0.7, 0.5))
    chosen = page.evaluate(VIEW)
    assert chosen["axes"] == ["examples", "distance_w", "log", "log"]

    page.get_by_role("link", name="中文").click()
    page.wait_for_url("**/zh/**")
    assert shows(page, 3).evaluate(VIEW) == chosen
    page.go_back()
    assert shows(page, 3).evaluate(VIEW) == chosen
    page.evaluate("history.go(-5)")
    assert shows(page, 2).evaluate(VIEW) == opening

    page.evaluate("location.hash = 'runs=gone&x=nothing&from=9&to=1'")
    expect(page.get_by_role("alert")).to_contain_text("no longer has")


def test_a_figure_links_to_its_view_of_the_gap_against_epochs(visit, built):
    page = visit(built.output.as_uri() + "/", "index.html")
    page.get_by_role("link", name="Open in the explorer").click()
    page.wait_for_url("**/explore.html**")
    assert shows(page, 1).evaluate(VIEW)["axes"] == ["epochs", "gap", "linear", "log"]
    measured = built.table("objective.csv").query(f"id == '{built.runs.id[2]}'")
    epochs, gaps = page.evaluate("[plot.data[0].x, plot.data[0].y.filter(gap => !isNaN(gap))]")
    assert epochs[-1] == 60
    assert gaps == pytest.approx(measured.gap[measured.gap >= min(gaps) * 0.999].tolist())
    assert measured.gap.min() < 1e-15 < min(gaps) < 1e-12

    page.select_option("[name=y]", "objective")
    page.select_option("[name=x]", "examples")
    examples, objectives = page.evaluate("[plot.data[0].x, plot.data[0].y]")
    assert objectives == pytest.approx(measured.objective.tolist())
    assert examples == measured.examples.tolist()
    assert examples[-1] == 2 * 60 * 300
    page.select_option("[name=x]", "seconds")
    assert page.evaluate("plot.data[0].x.at(-1)") == pytest.approx(built.runs.train_seconds[2])


def test_chosen_steps_and_the_test_loss_of_a_batch_that_grows(page, built):
    run = built.runs.iloc[3]
    measured = built.table("objective.csv").query("id == @run.id")
    page.evaluate(f"location.hash = 'runs={run.id}&x=epochs&y=test_loss&log='")
    epochs, losses = shows(page, 1).evaluate("[plot.data[0].x, plot.data[0].y]")
    assert epochs == pytest.approx(measured.epoch.tolist())
    assert losses == pytest.approx(measured.test_loss.tolist())

    page.select_option("[name=y]", "step_size")
    page.select_option("[name=x]", "seconds")
    seconds, sizes = page.evaluate("[plot.data[0].x, plot.data[0].y]")
    assert sizes[1:] == built.table(f"step_sizes/{run.id}.csv").step_size.tolist()
    assert (seconds, seconds[-1]) == (sorted(seconds), pytest.approx(run.train_seconds))
    assert page.locator("#readout a").get_attribute("href").endswith(f"step_sizes/{run.id}.csv")
    page.evaluate(f"location.hash = 'runs={built.runs.id[0]},{built.runs.id[1]}&y=step_size'")
    assert set(shows(page, 2).evaluate("plot.data[1].y")) == {0.1}


def test_the_chart_is_saved_and_printed_whole_and_on_white(page, built):
    saved = {}
    for kind in ("PNG", "SVG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=kind).click()
        saved[kind] = download.value.path()
    with Image.open(saved["PNG"]) as picture:
        assert picture.convert("RGBA").getpixel((0, 0)) == (255, 255, 255, 255)
    assert set(built.runs.name[:2]) <= set(ElementTree.parse(saved["SVG"]).getroot().itertext())
    links = page.locator("#readout a").evaluate_all("links => links.map(link => link.href)")
    assert links == [(built.output / "data" / name).as_uri() for name in built.runs.series[:2]]

    page.evaluate("addEventListener('beforeprint', () => window.printed = {...plot.layout})")
    page.pdf(format="A4")
    assert page.evaluate("printed.width") <= (210 - 2 * 16) / 25.4 * 96
    assert page.evaluate("printed.paper_bgcolor") == "#fff"
    assert page.evaluate("plot.layout.width === plot.clientWidth")


def test_all_runs_are_read_at_one_step_by_pointer_typing_and_keys(page, built):
    series = [built.table(name) for name in built.runs.series[:2]]

    def at(step):
        return [(f"{step:,}", f"{one.test_accuracy[step]:.2%}") for one in series]

    box = page.locator(".nsewdrag").bounding_box()
    start, stop = page.evaluate("plot.layout.xaxis.range")
    page.mouse.move(box["x"] + box["width"] * (3 - start) / (stop - start), box["y"] + 50)
    assert readings(page) == at(1000)
    enter(page, at=993)
    assert readings(page) == at(993)
    page.press("#plot", "ArrowRight")
    assert readings(page) == at(994)
    page.press("#plot", "End")
    assert readings(page) == [("60,000", f"{built.runs.test_accuracy[0]:.2%}"), ("", "has ended")]


def test_a_zoom_shows_every_step_on_a_scale_of_its_own_and_goes_whole(page, built):
    page.select_option("[name=y]", "distance_w")
    page.get_by_label("Log x").uncheck()
    assert page.evaluate("plot.data[0].x.length") < 2000
    enter(page, **{"from": 59_900, "to": 60_000})
    steps, values = page.evaluate("[plot.data[0].x, plot.data[0].y]")
    assert steps == list(range(59_900, 60_001))
    assert values == pytest.approx(built.table(built.runs.series[0]).distance_w[steps].tolist())
    low, high = page.evaluate("plot.layout.yaxis.range")
    assert high - low < 1.3 * (max(values) - min(values))
    assert "59,920" in page.locator(".xtick").all_text_contents()
    page.get_by_role("button", name="Show all").click()

    zoomed = "['from=', 'low='].map(key => location.hash.includes(key))"
    drag(page, (0.2, 0.2), (0.6, 0.7))
    assert page.evaluate(zoomed) == [True, True]
    page.select_option("[name=x]", "examples")
    assert page.evaluate(zoomed) == [False, False]
    page.get_by_role("button", name="Zoom in").click()
    assert page.evaluate(zoomed) == [True, False]
    page.clock.set_fixed_time("2100-01-01")  # or a slow machine would make two single clicks
    enter(page, at=993)
    page.locator(".nsewdrag").dblclick(force=True)
    page.wait_for_function(f"!{zoomed}[0]")
    assert page.input_value("[name=at]") == "993"
    enter(page, **{"from": 1e9})
    expect(page.get_by_role("alert")).to_contain_text("from a lower value")


def test_a_series_that_fails_to_load_says_so_and_can_be_tried_again(browser, built):
    with browser.new_page() as page:
        page.route(f"**/{built.runs.id[0]}.js", lambda route: route.abort(), times=1)
        page.goto((built.output / "explore.html").as_uri())
        expect(page.get_by_role("alert")).to_contain_text("Could not load: batch 1")
        page.get_by_role("button", name="Try again").click()
        expect(shows(page, 2).get_by_role("alert")).to_have_count(0)


def test_a_phone_can_read_and_scroll_it_in_chinese(visit, built):
    page = shows(visit(built.output.as_uri() + "/", "zh/explore.html", **PHONE), 2)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("#plot").scroll_into_view_if_needed()
    axes = page.locator(".nsewdrag").bounding_box()
    assert min(axes["width"], axes["height"]) > 220
    title, name = page.locator(".xtitle"), page.locator("#readout tbody th").last
    assert title.bounding_box()["y"] + 20 < page.locator("#readout").bounding_box()["y"]
    expect(name).to_have_text(built.runs.name[1])
    assert name.evaluate("cell => cell.scrollWidth <= cell.clientWidth")

    middle = {"x": axes["x"] + 100, "y": axes["y"] + 200}
    page.touchscreen.tap(**middle)
    assert readings(page)[0][0] == readings(page)[1][0]
    page.select_option("[name=y]", "distance")
    step, distance = (float(cell.replace(",", "")) for cell in readings(page)[0])
    row = built.table(built.runs.series[0]).loc[int(step)]
    assert distance == pytest.approx(math.hypot(row.distance_w, row.distance_b), rel=1e-2)

    before, session = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    finger = page.locator(".nsewdrag").bounding_box()["y"] + 200
    for kind, rise in (("Start", 0), ("Move", 40), ("Move", 80), ("Move", 120), ("End", 120)):
        points = [{"x": 200, "y": finger - rise}]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_function(f"scrollY > {before} + 50")

    tips = page.locator("main :is(button, [title], [data-title], [aria-label])").evaluate_all(
        "all => all.map(one => one.title || one.dataset.title || one.ariaLabel || one.innerText)"
    )
    assert tips
    assert not [tip for tip in tips if tip.isascii()]


def test_a_cell_of_the_map_shows_its_run(page, built):
    paths = built.table("equal_work_paths.csv")
    best = built.table("equal_work_best.csv")
    page.evaluate("location.hash = 'runs='")
    shows(page, 0)
    for place, cell in enumerate(best.itertuples()):
        framed = page.locator(f'.map .best:has([value="map_{cell.batch_size}_{cell.step_size:g}"])')
        assert float(framed.text_content()) == float(f"{cell.distance:.2g}")
        framed.click()
        path = paths.query(f"batch_size == {cell.batch_size} and step_size == {cell.step_size}")
        curve = shows(page, place + 1).evaluate("plot.data.at(-1)")
        assert curve["y"] == pytest.approx(path.distance.tolist())
        assert curve["x"] == pytest.approx((path.examples / 300).tolist())


def test_a_first_cell_of_the_map_is_added_to_the_runs(page, built):
    page.locator(".map .best").first.click()
    shown = shows(page, 3).evaluate(VIEW)
    assert (shown["runs"][:2], shown["axes"][1]) == (built.runs.id[:2].tolist(), "distance")


def test_the_cells_of_the_map_take_the_seconds_of_the_table(page, built):
    best = built.table("equal_work_best.csv")
    cells = [f"map_{cell.batch_size}_{cell.step_size:g}" for cell in best.itertuples()]
    page.evaluate(f"location.hash = 'runs={','.join(cells)}&x=seconds&y=distance'")
    page.wait_for_function("view.x === 'seconds'")
    ends = shows(page, len(cells)).evaluate("plot.data.map(line => line.x.at(-1))")
    assert ends == pytest.approx(best.train_seconds.tolist())


@pytest.mark.parametrize(("button", "span"), [("Zoom in", 25), ("Zoom out", 400)])
def test_a_zoom_button_stays_in_view_of_a_step_that_is_read_elsewhere(page, button, span):
    enter(page, at=220, **{"from": 59_900, "to": 60_000})
    page.get_by_role("button", name=button).click()
    assert page.evaluate("[view.from, view.to]") == pytest.approx([60_000 - span, 60_000], abs=2)


@pytest.mark.parametrize("box", [((0.1, 0.02), (0.3, 0.1)), ((0.9, 0.6), (0.99, 0.99))])
def test_a_run_that_is_ticked_outside_the_zoom_is_shown(page, built, box):
    page.evaluate(f"location.hash = 'runs={built.runs.id[0]}&y=distance'")
    drag(shows(page, 1), *box)
    page.get_by_label("SVRG").check()
    page.wait_for_function("drawnLines[1]?.columns.size > 0")
    assert page.locator(".js-line").last.bounding_box()["width"] > 20


def y_ticks(page, view):
    page.evaluate(f"location.hash = '{view}'")
    page.wait_for_function("view.low !== null || view.from !== null")
    ticks = shows(page, 1).locator(".ytick text")
    boxes = ticks.evaluate_all("all => all.map(one => one.getBoundingClientRect())")
    assert len(boxes) > 2
    assert all(upper["bottom"] < lower["top"] for lower, upper in pairwise(boxes))
    title = page.locator(".ytitle").bounding_box()
    assert min(box["left"] for box in boxes) >= title["x"] + title["width"]
    return ticks.all_text_contents()


@pytest.mark.parametrize(
    ("low", "high"), [(0.2, 10), (0.9, 1.1), (0.3, 2.5), (1e-14, 20), (5.551e-8, 5.559e-8)]
)
def test_the_labels_of_a_logarithmic_y_keep_apart(page, built, low, high):
    ticks = y_ticks(page, f"runs={built.runs.id[0]}&y=distance&log=y&low={low}&high={high}")
    assert len(set(ticks)) == len(ticks)
    assert low != 0.2 or ticks == ["0.2", "0.5", "1", "2", "5", "10"]


@pytest.mark.parametrize("log", ["", "y"])
def test_the_ticks_of_an_objective_that_has_converged_differ(page, built, log):
    run = built.runs.id[2]
    measured = built.table("objective.csv").query("id == @run and 1e-11 < gap < 1e-8")
    start, stop = measured.step.iloc[[0, -1]]
    ticks = y_ticks(page, f"runs={run}&y=objective&log={log}&from={start}&to={stop}")
    assert len(set(ticks)) == len(ticks)
    axis = page.evaluate("plot.layout.yaxis")
    offset = float(axis["title"]["text"].split(" − ")[1].split()[0])
    written = (re.sub("×?10<sup>|</sup>", " ", text).split() for text in axis["ticktext"][1:])
    values = [float(f"{[1, *parts][-2]}e{parts[-1]}".replace("−", "-")) for parts in written]
    assert [value - offset for value in axis["tickvals"]] == pytest.approx([0, *values], abs=1e-15)


def test_a_link_shows_its_runs_and_a_word_while_plotly_loads(browser, built):
    with browser.new_page() as page:
        held = []
        page.route("**/plotly.min.js", lambda route: held.append(route))
        address = f"{(built.output / 'explore.html').as_uri()}#runs={built.runs.id[2]}"
        page.goto(address, wait_until="domcontentloaded")
        expect(page.get_by_role("alert")).to_have_text("The chart is loading…")
        expect(page.locator("#readout tbody th")).to_have_text(["SVRG"])
        expect(page.locator("[name=run]:checked")).to_have_count(1)
        assert built.runs.id[2] in page.get_by_role("link", name="中文").get_attribute("href")
        held[0].continue_()
        expect(shows(page, 1).get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("script", ["series.js", "zoom.js", "main.js"])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_script_that_fails_is_not_an_empty_page(browser, built, script, is_cut):
    with browser.new_page() as page:
        page.route("**/plotly.min.js", lambda route: route.abort())  # it would only take time
        page.route(f"**/{script}", lambda r: r.fulfill(body="function (") if is_cut else r.abort())
        page.goto((built.output / "explore.html").as_uri())
        expect(page.get_by_role("alert")).to_contain_text("A script of the explorer did not load")


def test_a_dragged_zoom_ends_at_single_steps_and_the_table_reads_the_last_in_view(page, built):
    page.evaluate(f"location.hash = 'runs={built.runs.id[0]}&log=&from=990&to=1000'")
    assert readings(shows(page, 1))[0][0] == "1,000"
    drag(page, (0.5, 0.5), (0.57, 0.5))
    assert page.evaluate(VIEW)["range"] == [993, 997]


@pytest.mark.parametrize("x", ["step", "examples", "epochs", "seconds"])
def test_the_labels_of_x_keep_apart_at_every_zoom(page, x):
    zoom_in = """() => {
        zoomBy(1 / 4);
        return [...plot.querySelectorAll('.xtick text')].map(one => one.getBoundingClientRect());
    }"""
    for log in ("x", ""):
        page.evaluate(f"location.hash = 'x={x}&log={log}'")
        page.wait_for_function(f"view.x === '{x}' && view.from === null")
        for _ in range(9):
            boxes = page.evaluate(zoom_in)
            assert len(boxes) > 1
            assert all(left["right"] + 4 < right["left"] for left, right in pairwise(boxes))


def looks(page):
    return page.evaluate(
        "plot.data.map(({line, marker}) => [line.color, line.dash, marker.symbol])"
    )


def test_a_run_keeps_its_look_when_others_are_unticked(page, built):
    page.evaluate(f"location.hash = 'runs={','.join(built.runs.id[:7])}'")
    before = looks(shows(page, 7))
    assert len({colour for colour, *_ in before[4:]}) == len({*map(tuple, before)}) - 4 == 3
    for left in range(6, 0, -1):
        page.locator("[name=run]:checked").first.uncheck()
        assert looks(shows(page, left)) == before[-left:]


def test_of_runs_that_coincide_the_one_beneath_is_wider(page, built):
    page.evaluate(f"location.hash = 'runs={','.join(built.runs.id[4:7])}&y=distance'")
    beneath, above, apart = shows(page, 3).evaluate("plot.data.map(({line}) => line.width)")
    assert beneath > above + 2 == apart + 2


def test_pointing_at_a_runs_line_row_or_box_highlights_it(page, built):
    def opacities():
        traces = page.locator(".scatterlayer .trace")
        return traces.evaluate_all("all => all.map(one => getComputedStyle(one).opacity == 1)")

    page.locator("#readout tbody th").last.hover()
    assert opacities() == [False, True]
    page.locator(f"label:has([value='{built.runs.id[0]}'])").hover()
    assert opacities() == [True, False]
    page.locator("h1").hover()
    assert opacities() == [True, True]
    on_line = page.locator(".js-line").last.evaluate(
        """line => {
            const { x, y } = line.getPointAtLength(30).matrixTransform(line.getScreenCTM());
            return { x, y };
        }"""
    )
    page.mouse.move(on_line["x"], on_line["y"])
    assert opacities() == [False, True]


def test_the_field_has_the_step_that_is_read_when_a_mouse_crosses_the_chart(page):
    def in_field_and_table():
        return page.input_value("[name=at]"), readings(page)[0][0].replace(",", "")

    enter(page, at=993)
    page.locator("#plot").hover()
    assert in_field_and_table() == ("993", "993")
    page.locator("h1").click()  # the typing is over
    page.locator("#plot").hover()
    assert len({*in_field_and_table(), "993"}) == 2
    page.locator("h1").hover()
    assert in_field_and_table() == ("993", "993")


def test_a_logarithmic_accuracy_magnifies_the_top_as_the_figures_do(page, built):
    page.get_by_label("Log y").check()
    assert page.evaluate("plot.data[0].y.at(-1)") == pytest.approx(
        stretch(built.runs.test_accuracy[0])
    )
    axis = page.evaluate("plot.layout.yaxis")
    marked = [float(text.rstrip("%")) / 100 for text in axis["ticktext"]]
    assert len(marked) > 3
    assert axis["tickvals"] == pytest.approx([stretch(value) for value in marked])
