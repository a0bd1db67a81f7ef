"""The site in real Chromium."""

import re
from urllib.parse import urldefrag

import pytest
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}


def assert_is_whole(page, base, site, language):
    assert page.locator("html").get_attribute("lang") == language
    assert page.locator("h2").count() == 11
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate(
        "[...document.images].every(image => image.alt || image.closest('.legend'))"
    )
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    for link in page.evaluate("[...document.links].map(link => link.href)"):
        if not link.startswith("https://"):
            file, anchor = urldefrag(link.removeprefix(base))
            assert (site.output / file).is_file()
            if anchor and not file.endswith("explore.html"):  # there it is a view
                assert ids.count(anchor) == 1
    prose = page.evaluate(
        "[...document.querySelectorAll('main p, main li, h2, h3, th')].map(p => p.innerText)"
    )
    assert not re.search(r"\*\*|\$|\{\{", "".join(prose))
    assert language == "en" or not re.search(
        r"\b(the|is|step|batch|accuracy)\b", " ".join(prose[:-30])
    )


@pytest.mark.parametrize(
    ("base", "first", "switch", "second"),
    [("sub-path", "en", "中文", "zh"), ("file", "zh", "English", "en")],
    indirect=["base"],
)
def test_both_editions_are_whole_without_javascript(visit, base, site, first, switch, second):
    name = {"en": "index.html", "zh": "zh/index.html"}[first]
    page = visit(base, name, java_script_enabled=False)
    assert_is_whole(page, base, site, first)
    page.get_by_role("link", name=switch).click()
    page.wait_for_load_state()
    assert_is_whole(page, base, site, second)


def test_the_explorer_never_scrolls_sideways_on_a_phone(visit, site):
    page = visit(site.output.as_uri(), "/explore.html", viewport=PHONE)
    expect(page.locator(".scatterlayer .trace")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("name", ["index.html", "zh/index.html"])
def test_a_page_fits_a_phone_and_paper(visit, site, name):
    page = visit(site.output.as_uri(), f"/{name}", viewport=PHONE, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    loaded = "document.fonts.ready.then(all => [...all].filter(f => f.status == 'loaded'))"
    assert "Report Math" in page.evaluate(f"{loaded}.then(all => all.map(f => f.family).join())")
    assert "SIL Open Font License" in site.read("fonts/OFL.txt")

    fonts = "[...document.querySelectorAll('h2, p')].map(e => getComputedStyle(e).fontFamily)"
    on_screen = page.evaluate(fonts)
    page.set_viewport_size({"width": 800, "height": 1100})
    page.emulate_media(media="print")
    assert page.evaluate(fonts) == on_screen
    expect(page.locator("body")).to_have_css("font-size", "14px")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_dark_mode_reaches_the_figures(visit, site):
    for scheme, ink in (("light", "rgb(51, 51, 51)"), ("dark", "rgb(216, 216, 216)")):
        page = visit(site.output.as_uri(), "/figures/scaling-1.svg", color_scheme=scheme)
        assert page.evaluate("getComputedStyle(document.querySelector('text')).fill") == ink
