"""Finding one's way in the report, in real Chromium."""

import io
import re

import pytest
from folders import MINE, ONE_RUN
from PIL import Image
from playwright.sync_api import expect
from problems import blobs

PHONE, LAPTOP = {"width": 390, "height": 760}, {"width": 1280, "height": 800}


@pytest.fixture
def read(visit, site):
    return lambda name="index.html", **options: visit(f"{site.output.as_uri()}/", name, **options)


def is_uncovered(locator):
    return locator.evaluate(
        """element => {
            const { x, y, width, height } = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def test_the_header_leaves_the_first_screen_to_the_answer(read):
    page = read()
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        assert page.locator("main").bounding_box()["y"] < size["height"] / 4


def test_the_answers_figure_is_above_the_fold_even_under_a_warning(visit, folder):
    folder.save(blobs(300, 6))
    folder.settings(ONE_RUN + "[studies.equal_work]\nseeds = 1", top='chapters = ["summary"]')
    folder.build()
    page = visit(f"{folder.output.as_uri()}/", "index.html", viewport=LAPTOP)
    expect(page.locator(".warnings")).to_be_visible()
    expect(page.locator("#figure-answer .panels")).to_be_in_viewport(ratio=1)


def test_a_warning_stands_out_on_the_first_screen(visit, folder):
    folder.save(blobs(300, 6))
    folder.build()
    page = visit(f"{folder.output.as_uri()}/", "index.html", viewport=PHONE)
    expect(page.locator(".warnings")).to_be_in_viewport()
    colour = "element => getComputedStyle(element).backgroundColor"
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        plain = page.locator("body").evaluate(colour), "rgba(0, 0, 0, 0)"
        assert page.locator(".warnings").evaluate(colour) not in plain


@pytest.mark.parametrize("has_script", [True, False])
def test_a_phone_opens_the_contents_from_anywhere(read, has_script):
    page = read("index.html#chapter-errors", viewport=PHONE, java_script_enabled=has_script)
    contents, place = page.locator("#contents"), page.evaluate("scrollY")
    expect(contents).to_be_hidden()
    page.get_by_role("link", name="Contents").click()
    expect(contents).to_be_in_viewport()
    page.mouse.click(380, 400)
    expect(contents).to_be_hidden()
    assert page.evaluate("scrollY") == place > 0
    page.get_by_role("link", name="Contents").click()
    contents.locator("[href='#chapter-method']").click()
    expect(contents).to_be_hidden()
    assert is_uncovered(page.locator("h2:has(#chapter-method)"))


def test_the_contents_and_the_language_switch_follow_the_reader(read):
    page = read(viewport=LAPTOP)
    page.locator("#figure-confusion").evaluate("figure => figure.scrollIntoView()")
    expect(page.locator("[aria-current]")).to_be_in_viewport()
    assert page.locator("[aria-current]").get_attribute("href").startswith("#chapter-errors")
    for language in ("中文", "English"):
        switch = page.get_by_role("link", name=language)
        expect(switch).to_be_in_viewport()
        page.wait_for_function("document.querySelector('.links a[lang]').hash")
        switch.click()
        page.wait_for_load_state()
        assert 0 < page.locator("#figure-confusion").bounding_box()["y"] < 100


def test_a_chosen_chapter_is_marked_and_not_its_first_section(read):
    page = read(viewport=LAPTOP)
    expect(page.get_by_role("link", name="Contents")).to_be_hidden()  # they are open already
    for chapter in ("method", "optimum", "appendix"):
        page.locator(f"#contents [href='#chapter-{chapter}']").click()
        expect(page.locator("[aria-current]")).to_have_attribute("href", f"#chapter-{chapter}")


def test_the_editions_have_the_same_paragraphs_between_their_landmarks(read):
    counts = "landmarks.map(one => [one.id, blocksOf(one).length])"
    assert read().evaluate(counts) == read("zh/index.html").evaluate(counts)


def test_no_letters_of_a_figure_are_below_10_pixels_on_a_phone(read, site):
    panels = read(viewport=PHONE).locator(".panels img")
    for path, shown in panels.evaluate_all("all => all.map(i => [i.getAttribute('src'), i.width])"):
        svg = site.read(path)
        drawn = float(re.search(r'width="([\d.]+)pt"', svg)[1])
        assert min(map(float, re.findall(r"font-size: ([\d.]+)px", svg))) * shown / drawn >= 10


def right_edge(page, locator):
    """The colours of the last pixels across an element, at half its height."""
    locator.evaluate("one => one.scrollIntoView({block: 'center'})")
    box = locator.bounding_box()
    x, y = box["x"] + box["width"], box["y"] + box["height"] / 2
    shot = page.screenshot(clip={"x": x - 20, "y": y - 15, "width": 21, "height": 30})
    with Image.open(io.BytesIO(shot)) as picture:
        return {colour for _, colour in picture.convert("RGB").getcolors(1000)}


def test_a_figure_fits_a_phone_or_has_an_arrow_until_its_end_is_in_view(read):
    page, arrow = read(viewport={"width": 360, "height": 760}), (11, 92, 173)
    page.add_style_tag(content=".panels::before { background: var(--link) !important }")
    matrix = page.locator("#figure-confusion .panels")
    assert matrix.evaluate("one => one.scrollWidth == one.clientWidth")
    assert arrow not in right_edge(page, matrix)
    page.set_viewport_size({"width": 320, "height": 760})
    assert arrow in right_edge(page, matrix)
    matrix.evaluate("one => one.scrollLeft = 9999")
    assert right_edge(page, matrix) == {(255, 255, 255)}


def test_a_table_that_fits_has_no_shade(read):
    page = read(viewport={"width": 1101, "height": 800})  # so its edge is at half a pixel
    assert right_edge(page, page.locator(".scroll").first) == {(255, 255, 255)}


@pytest.mark.parametrize("name", ["index.html", "zh/index.html"])
def test_the_narrowest_phone_shows_every_link_of_the_bar(read, name):
    page = read(name, viewport={"width": 320, "height": 600})
    more = "<a href='report.pdf'>PDF</a><a href='slides.pdf'>A link with a long name</a>"
    page.locator("#menu").evaluate(
        "(menu, more) => menu.insertAdjacentHTML('afterend', more)", more
    )
    assert all(map(is_uncovered, page.locator(".links a").all()))
    assert page.locator(".links a[lang]").evaluate("one => one.scrollWidth == one.clientWidth")


def test_printed_figures_fit_on_a_page_with_their_captions(read):
    page = read(viewport={"width": round(178 / 25.4 * 96), "height": 900})
    page.emulate_media(media="print")
    for figure in page.locator("figure:has(.panels)").all():
        assert figure.bounding_box()["height"] < 261 / 25.4 * 96
        expect(figure).to_have_css("break-inside", "avoid")


def test_the_chinese_edition_counts_threads_in_chinese(site):
    assert re.search(r"\d+ 个线程", site.read("zh/index.html"))
    assert re.search(r", \d+ threads?, ", site.read("index.html"))


def test_sections_within_one_element_of_a_users_are_followed_too(visit, folder):
    text = "Text.\n\n" * 60
    folder.write(MINE, f"## All\n\n<div>\n\n### One\n\n{text}### Two\n\n{text}</div>")
    folder.build()
    page = visit(f"{folder.output.as_uri()}/", "index.html", viewport=LAPTOP)
    page.get_by_role("heading", name="One").evaluate("one => one.scrollIntoView()")
    expect(page.locator("[aria-current]")).to_contain_text("One")


def test_a_table_keeps_the_runs_name_in_view(visit, folder):
    columns = ["name", "batch_size", "step_size", "l2", "steps", "test_accuracy", "distance"]
    tables = (f'{{{{ table("summary", columns={c}) }}}}' for c in (columns, ["status", *columns]))
    folder.write(MINE, "\n".join(tables))
    folder.build()
    page = visit(f"{folder.output.as_uri()}/", "index.html", viewport=PHONE)
    for table in page.locator(".scroll").all():
        assert table.evaluate("table => (table.scrollLeft = 9999, table.scrollLeft)") > 0
        assert is_uncovered(table.get_by_role("cell", name="batch 32"))
        assert is_uncovered(table.locator("td").last)


def test_a_tall_figure_keeps_its_legend_in_view(read):
    page = read(viewport={"width": 390, "height": 500})
    figures = page.locator("figure:has(.legend span):has(.panels)").all()
    tallest = max(figures, key=lambda figure: figure.bounding_box()["height"])
    tallest.locator(".panels img").last.evaluate("panel => panel.scrollIntoView({block: 'end'})")
    assert tallest.bounding_box()["y"] < 0
    assert is_uncovered(tallest.locator(".legend").first)


def test_the_markdown_is_saved_as_it_is(visit, base, site):
    page = visit(base, "zh/index.html")
    if base.startswith("file:"):  # Chromium downloads nothing from a disk
        assert page.locator("[href='report.md']").get_attribute("download") == ""
        return
    with page.expect_download() as saved:
        page.get_by_role("link", name="Markdown").click()
    assert saved.value.path().read_text(encoding="utf-8") == site.read("zh/report.md")
