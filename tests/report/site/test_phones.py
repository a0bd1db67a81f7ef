"""The report and the explorer under a finger, in each of the three browser engines.

WebKit's driver turns a finger into a mouse. Firefox's sends touches, but does not scroll by them.
"""

import shutil
from contextlib import ExitStack
from functools import cache
from urllib.parse import parse_qsl

import pytest
from engines import ENGINES, Phone
from folders import Folder
from selenium.webdriver import Keys

# Selenium's own class for WebKit does this.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

SETTINGS = """
[experiments.main]
step_size = 0.1
runs = [{ batch_size = 1, epochs = 200 }, { batch_size = 7, epochs = 30 }]
[experiments.methods]
l2 = 0.1
batch_size = 7
step_size = 0.1
epochs = 9
method = ["sgd", "momentum", "svrg"]
[experiments.free]
l2 = 0
batch_size = 7
step_size = 0.1
[studies.equal_work]
batch_sizes = [10, "full"]
epochs = 2
seeds = 1
"""
NOTE_ERRORS = (
    "<head><script>errors = []; addEventListener('error', e => errors.push(e.message));"
    "addEventListener('unhandledrejection', e => errors.push(`${e.reason}`))</script>"
)
IS_READY = "view && !isChartLoading && shownRuns().every(run => states.get(run.id) === 'loaded')"
READINGS = "[...readout.tBodies[0].rows].map(({cells}) => [cells[1].innerText, cells[2].innerText])"
ZOOM_IN = ".tools button"
# These check the scripts' arithmetic, which is the same in every engine.
in_one_engine = pytest.mark.parametrize("phone", ["chromium"], indirect=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("phones") / "course")
    chapters = 'chapters = ["sgd", "batch-size", "equal-work", "arrival", "method"]'
    folder.settings(SETTINGS, top=f'languages = ["en", "zh"]\n{chapters}')
    folder.build_long_runs()
    for page in folder.output.rglob("*.html"):
        noting = page.read_text(encoding="utf-8").replace("<head>", NOTE_ERRORS)
        page.write_text(noting, encoding="utf-8")
    folder.runs = folder.table("summary.csv")
    return folder


@pytest.fixture(scope="module")
def started():
    """Gives the phone of an engine, which starts once."""
    with ExitStack() as stack:
        yield cache(lambda engine: Phone(engine, stack.enter_context(ENGINES[engine]())))


@pytest.fixture(params=ENGINES)
def phone(request, started):
    yield (phone := started(request.param))
    assert phone("errors") == []


@pytest.fixture
def explore(phone, built):
    """Plotly is slow to load, so a page that has it only changes its address."""
    address = (built.output / "explore.html").as_uri()

    def explore(view="", anew=False):
        if anew or not phone.driver.current_url.startswith(address):
            phone.open(f"{address}#{view}")
        else:
            phone("document.activeElement.blur(), window.before = view, scrollTo(0, 0)")
            phone(f"location.hash = '{view}&new=' + Math.random()")
            phone.until("view !== before")
        phone.until(IS_READY)

    return explore


def link(phone):
    return dict(parse_qsl(phone("location.hash.slice(1)")))


def zoom(phone):
    return [float(link(phone)[end]) for end in ("from", "to")]


def on_chart(phone, across, down=0.5):
    box = phone.box(".nsewdrag")
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def enter(phone, name, text):
    phone.tap(f"[name={name}]")
    phone.until(f"document.activeElement.name === '{name}'")
    phone.type(text)


def tap_for_a_change(phone, selector):
    phone("window.before = view")
    phone.tap(selector)
    phone.until(f"view !== before && {IS_READY}")


def test_a_tap_reads_a_value_and_keeps_the_zoom(phone, explore, built):
    explore("log=")
    tap_for_a_change(phone, ZOOM_IN)
    start, stop = zoom(phone)
    for _ in range(1 if phone.engine == "webkit" else 2):  # with a mouse, that is a double click
        phone.touch([on_chart(phone, 0.5)])
    step = phone.until("view.at")
    assert step == pytest.approx((start + stop) / 2, rel=0.01)
    accuracy = built.table(built.runs.series[0]).test_accuracy[step]
    assert phone(READINGS)[0] == [f"{step:,}", f"{accuracy:.2%}"]
    assert zoom(phone) == [start, stop] == phone("plot.layout.xaxis.range")


def test_a_typed_step_stays_while_the_page_scrolls_across_the_chart(phone, explore):
    explore()
    enter(phone, "at", "993")
    before = phone("scrollY")
    phone.touch([on_chart(phone, 0.6, down) for down in (0.9, 0.6, 0.3, 0.1)])
    if phone.engine == "chromium":
        phone.until(f"scrollY > {before} + 50")
    assert (phone("form.at.value"), link(phone)["at"]) == ("993", "993")
    assert [step for step, _ in phone(READINGS)] == ["993", "993"]


def test_a_finger_slides_the_reading_and_two_zoom(phone, explore):
    if phone.engine == "webkit":
        explore("log=")
        phone.touch([on_chart(phone, across) for across in (0.25, 0.4, 0.75)])
        phone.until("view.from")
        assert zoom(phone) == pytest.approx([15_000, 45_000], rel=0.02)
        return
    explore("log=")
    phone.touch([on_chart(phone, across) for across in (0.2, 0.3, 0.5)])
    assert phone("view.at") == pytest.approx(30_000, rel=0.02)
    left, right = ([on_chart(phone, 0.5 + side * n / 8) for n in (1, 2)] for side in (-1, 1))
    phone.touch(left, right)
    assert zoom(phone) == pytest.approx([15_000, 45_000], rel=0.03)
    assert phone("view.at") == pytest.approx(30_000, rel=0.02)


def test_a_range_is_typed_one_field_after_the_other(phone, explore):
    explore()
    enter(phone, "from", "59000")
    enter(phone, "to", "60000" + Keys.ENTER)
    assert phone("[form.from.value, form.to.value]") == ["59000", "60000"]
    assert zoom(phone) == [59_000, 60_000]


@pytest.mark.parametrize(
    ("phone", "x"),
    [("chromium", "step"), ("chromium", "examples"), ("chromium", "epochs")]
    + [(engine, "seconds") for engine in ENGINES],
    indirect=["phone"],
)
def test_a_link_opens_at_the_step_that_was_read(phone, explore, built, x):
    explore(f"runs={built.runs.id[1]}&x={x}&y=distance&log=y")
    phone.touch([on_chart(phone, 0.4)])
    phone.until("view.at")
    phone("plot.focus()")
    seen = {}
    for _ in range(3):
        phone.type(Keys.RIGHT)
        seen[phone("view.at")] = phone(READINGS)
    steps = [int(step) for ((step, _),) in seen.values()]
    assert steps == list(range(steps[0], steps[0] + 3))

    shared = phone("location.hash.slice(1)")
    explore()
    explore(shared, anew=x == "seconds")  # loading Plotly again takes a second
    assert phone(READINGS) == list(seen.values())[-1]
    assert not phone("cursor.hidden")
    for at, readings in seen.items():  # as a user would copy them from the field
        explore(f"runs={built.runs.id[1]}&x={x}&y=distance&at={at:.12g}")
        assert phone(READINGS) == readings


@in_one_engine
def test_zooming_in_on_the_last_step_ends_at_single_steps(phone, explore):
    explore()
    enter(phone, "at", "60000")
    for _ in range(10):
        tap_for_a_change(phone, ZOOM_IN)
        assert zoom(phone)[1] == 60_000
    assert zoom(phone) == [59_996, 60_000]
    assert phone("plot.data[0].x") == list(range(59_996, 60_001))


@pytest.mark.parametrize(("start", "shown"), [(100, 100), (0, 1)])
def test_a_logarithmic_x_keeps_the_zoom(phone, explore, start, shown):
    explore(f"log=&from={start}&to=1000")
    tap_for_a_change(phone, "[name=logX]")
    assert phone("plot.layout.xaxis.range.map(end => 10 ** end)") == pytest.approx([shown, 1000])
    tap_for_a_change(phone, "[name=logX]")
    assert phone("plot.layout.xaxis.range") == [start, 1000]


@in_one_engine
def test_each_figure_opens_its_own_view(phone, explore, built):
    views = {
        ("jitter-main", 0): ["step", "test_accuracy", "linear", "linear", 30_000, 60_000, 1],
        ("jitter-main", 1): ["step", "test_accuracy", "linear", "linear", 645, 1290, 1],
        ("equal-work-map", 0): ["epochs", "distance", "linear", "log", 0, 2, 11],
        ("arrival-methods", 0): ["epochs", "distance", "linear", "log", 0, 9, 2],
    }
    links = [f"[id^=figure-{name}] .takeaway a:nth-child({cell + 2})" for name, cell in views]
    phone.open((built.output / "index.html").as_uri())
    addresses = [phone.find(link).get_attribute("href").partition("#")[2] for link in links]
    phone.tap(links[0])  # the others only change the address, which spares loading Plotly
    phone.until(IS_READY)
    for address, view in zip(addresses, views.values(), strict=True):
        if address != addresses[0]:
            explore(address)
        x, y = phone("[plot.layout.xaxis, plot.layout.yaxis]")
        axes = [*phone("[view.x, view.y]"), x["type"], y["type"], *x["range"]]
        assert [*axes, phone("plot.data.length")] == view


def test_a_sentence_stands_in_for_empty_axes(phone, explore, built):
    free = built.runs.query("experiment == 'free'").id.item()
    for view, sentence in {
        "runs=": "Choose a run",
        f"runs={free}&y=gap": "was not measured",
        f"runs={free}&from=1e6&to=2e6": "no value",
    }.items():
        explore(view)
        assert sentence in phone.find("[role=alert]").text
        assert phone("getComputedStyle(plot.firstChild).visibility") == "hidden"
    explore()
    assert phone("[notice.innerText, getComputedStyle(plot.firstChild).visibility]") == [
        "",
        "visible",
    ]
    assert "one seed" in phone.find(".seeds").text


@in_one_engine
def test_without_plotly_a_sentence_says_so_and_the_table_works(phone, built, tmp_path):
    site = shutil.copytree(
        built.output, tmp_path / "site", ignore=shutil.ignore_patterns("plotly*")
    )
    phone.open((site / "explore.html").as_uri() + "#at=993")
    phone.until(IS_READY)
    assert "did not load" in phone.find("[role=alert]").text
    assert phone(READINGS)[0][0] == "993"


def test_the_list_stays_put_and_the_chart_in_sight_when_a_run_is_ticked(phone, explore, built):
    explore(anew=True)
    boxes = [f"[value='{run}']" for run in built.runs.id[[2, 4, 0]]] + [".map .best input"]
    for box in boxes:
        phone(f'document.querySelector("{box}").scrollIntoView({{block: "center"}})')
        before = phone.box(box)
        tap_for_a_change(phone, box)
        assert phone.box(box) == pytest.approx(before, abs=1.5)
        assert phone.box("#plot")["y"] > 0
    assert phone("document.documentElement.scrollWidth <= innerWidth")


def test_the_report_fits_and_another_language_keeps_the_paragraph(phone, built):
    paragraph = "document.querySelectorAll('main > p')[{}].getBoundingClientRect()"
    phone.open((built.output / "index.html").as_uri())
    phone.until("[...document.images].every(image => image.naturalWidth > 0)")
    phone.until("[...document.fonts].some(f => /Math/.test(f.family) && f.status == 'loaded')")
    assert phone("document.documentElement.scrollWidth <= innerWidth")
    for number, language in ((9, "zh"), (16, "en")):
        phone(f"scrollBy(0, {paragraph.format(number)}.y - 55)")
        phone.until("document.querySelector('.links a[lang]').hash === place()")
        phone.tap(".links a[lang]")
        phone.until(f"document.documentElement.lang == '{language}'")
        phone.until(
            f"document.fonts.status == 'loaded' && Math.abs({paragraph.format(number)}.y - 55) < 20"
        )
