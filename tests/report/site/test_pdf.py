"""`report.pdf`, read back with Poppler."""

import re
import shutil
import subprocess
import sys
import unicodedata
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import typst
from folders import BRIEF, MINE, ONE_RUN, Folder
from PIL import Image
from tools import need_a_chinese_font, program

from report.site.pdf import typesetter

PDF = f"{BRIEF}\npdf = true"
# Each with the letters that it shows.
FORMULAS = {
    r"\hat\theta_t + \overline{ab} - f''(x)": "θtabfx",
    r"\sum_{i=1}^n \int_0^u \operatorname*{arg\,min}_w \log p": "in∑u∫argminwlogp",
    r"\left. \frac{a}{b} \middle| c \right] \Big( \lVert W \rVert": "abcW",
    r"\begin{cases} a & \text{if \# ] x} \\ b \end{cases}": "aifxb",
    r"\begin{align} a &= b \\ &\le c \tag{7} \end{align}": "abc7",
    r"\begin{array}{|l|r|} \hline a & b \\ \hline \end{array}": "ab",
    r"\sqrt[3]{a} \binom{n}{k} \prescript{p}{q}{X} \underbrace{c}_m \xrightarrow{y}": "3ankpqXcmy",
    r"\color{red} a \boxed{b} \cancel{c} \mathbb{R} {\scriptstyle d}": "abcRd",
    r"{}_a \frac{}{} \sqrt{} \hat{} \left.\right. \begin{matrix}\end{matrix}": "a",
}


@pytest.fixture(scope="module", autouse=True)
def poppler_is_there():
    program("pdftotext")


def poppler(tool, *arguments):
    return subprocess.run([tool, *arguments], capture_output=True, check=True).stdout.decode()


def text_of(pdf, *flags):
    return " ".join(poppler("pdftotext", "-raw", *flags, pdf, "-").split())


def layout_of(pdf):
    return ElementTree.fromstring(poppler("pdftohtml", "-xml", "-i", "-stdout", pdf))


def typeset(folder, chapter, top=""):
    folder.write(MINE, chapter)
    folder.settings(ONE_RUN, top=f"{PDF}\n{top}")
    said = folder.build()
    return folder.output / "report.pdf", said.err


@pytest.fixture(scope="module")
def printed(site, tmp_path_factory):
    """The shared report, with its PDFs."""
    need_a_chinese_font()
    folder = Folder(tmp_path_factory.mktemp("pdf") / "course")
    shutil.copytree(site.path, folder.path, dirs_exist_ok=True)
    top = "pdf = true\nslides = true\ndate = 2026-05-31"
    folder.write("report.toml", f"{top}\n{site.config.read_text('utf-8')}")
    assert folder.build("--strict").err == site.complaints
    return folder


@pytest.fixture(params=["", "zh/"])
def edition(request, printed):
    """Its PDF and its page."""
    return printed.output / f"{request.param}report.pdf", printed.read(f"{request.param}index.html")


def test_the_first_page_has_the_title_author_and_date(edition):
    pdf, page = edition
    first = text_of(pdf, "-l", "1").replace(" ", "")
    title, line = re.search(r'<h1>(.*)</h1>\s*<p class="author">(.*)</p>', page).groups()
    assert first.startswith((title + line).replace(" ", "").replace("·", ""))
    assert "2026" in line
    assert 'href="report.pdf"' in page


def test_contents_and_bookmarks_lead_to_the_chapters(edition):
    pdf, page = edition
    bookmarks = layout_of(pdf).findall("outline/item")
    assert len(bookmarks) == page.count("<h2>")
    contents = re.sub(r"[ .]", "", text_of(pdf, "-l", "1"))
    for mark in bookmarks:
        number, title = mark.get("page"), re.sub(r"[ .]", "", mark.text)
        assert title + number in contents
        assert title in re.sub(r"[ .]", "", text_of(pdf, "-f", number, "-l", number))


def test_every_figure_is_there_once_with_its_legend(edition):
    pdf, page = edition
    letters = text_of(pdf).replace(" ", "")
    labels = re.findall(r"<figcaption>\s*<p><b>(.*?)</b> ([^<&]{0,8})", page)
    assert len(labels) > 8
    for label, start in labels:
        assert letters.count((label + start).replace(" ", "")) == 1
    keys = re.findall(r'<span><img src="figures/key[^>]*> ([^<&]*)</span>', page)
    assert keys
    assert all(key.replace(" ", "") in letters for key in keys)


def test_references_lead_to_their_figures(printed):
    pdf = printed.output / "report.pdf"
    links = [link for link in layout_of(pdf).iter("a") if re.match(r"Figure \d+", link.text or "")]
    assert len(links) > 5
    for link in links:
        number, label = link.get("href").partition("#")[2], re.match(r"Figure \d+", link.text)[0]
        assert f"{label}. " in text_of(pdf, "-f", number, "-l", number)


def assert_pages_are_full_and_nothing_leaves_them(pdf):
    pages = layout_of(pdf).findall("page")
    for page in pages:
        width, height = int(page.get("width")), int(page.get("height"))
        boxes = [{key: int(n) for key, n in text.items()} for text in page.iter("text")]
        assert all(20 < box["left"] < width - 20 - box["width"] for box in boxes)
        lowest = max(box["top"] for box in boxes if box["top"] < 0.92 * height)  # not its number
        assert lowest > 0.7 * height or page is pages[-1]


def test_pages_are_full_and_nothing_leaves_them(edition):
    assert_pages_are_full_and_nothing_leaves_them(edition[0])


@pytest.mark.parametrize("lead", ["Text.", "As follows:", "### A section"])
def test_text_fills_the_page_on_which_a_tall_figure_does_not_fit(folder, lead):
    axes = 'x=["step", "epochs"], y=["test_accuracy", "gap", "distance"]'
    figure, text = f'{{{{ figure("a", "Tall.", runs=runs, {axes}) }}}}', "Text.\n\n"
    pdf, _ = typeset(folder, f"## One\n\n{text * 12}{lead}\n\n{figure}\n\n## Two\n\n{text * 40}")
    assert_pages_are_full_and_nothing_leaves_them(pdf)
    assert "Figure 1. Tall." in text_of(pdf, "-f", "2", "-l", "2")
    assert ("See page 2." in text_of(pdf)) == (lead != "Text.")


def test_each_part_of_a_wide_table_names_its_runs(folder):
    columns = '["experiment", "name"] + tables.summary.columns[5:25] | list'
    folder.write(MINE, f'{{{{ table("summary", columns={columns}) }}}}')
    folder.settings("[experiments.main]\nbatch_size = [31, 32]\nstep_size = 0.1", top=PDF)
    folder.build()
    text = text_of(folder.output / "report.pdf")
    assert text.count("main batch 31") == text.count("Experiment") > 1


def sizes_of_lettering(pdf):
    """In points, but for formulas, whose subscripts are smaller, and for turned words."""
    layout = ElementTree.fromstring(
        poppler("pdftohtml", "-xml", "-i", "-zoom", "3", "-stdout", pdf)
    )
    used = {text.get("font") for text in layout.iter("text") if text.get("width") != "0"}
    fonts = [font for font in layout.iter("fontspec") if font.get("id") in used]
    return {int(font.get("size")) / 3 for font in fonts if "Math" not in font.get("family")}


def test_no_lettering_is_below_8_points(edition):
    assert min(sizes_of_lettering(edition[0])) == 8


def test_figures_and_tables_that_float_keep_their_order(edition):
    pdf, page = edition
    starts = re.findall(r"<figcaption>\s*<p><b>(.*?)</b> ([^<&]{0,8})", page)
    letters = text_of(pdf).replace(" ", "")
    places = [letters.index("".join(one).replace(" ", "")) for one in starts]
    assert places == sorted(places)


def test_a_figure_too_tall_for_a_page_comes_in_parts_with_its_caption(folder):
    folder.write(
        MINE, '{{ figure("all", "Every run.", runs=runs, y=["test_accuracy", "gap"], each=true) }}'
    )
    sizes = list(range(11, 21))
    folder.settings(f"[experiments.main]\nbatch_size = {sizes}\nstep_size = 0.1", top=PDF)
    folder.build()
    pdf = folder.output / "report.pdf"
    assert text_of(pdf).count("Figure 1. Every run.") == 2
    assert all(f"batch {size} " in text_of(pdf) for size in sizes)
    assert min(sizes_of_lettering(pdf)) == 8


def test_it_follows_the_title_and_goes_when_switched_off(folder):
    pdf, _ = typeset(folder, "Text.")
    folder.settings(ONE_RUN, top=f"{PDF}\ntitle = 'New #title [$x$] \"\\'")
    folder.build()
    assert text_of(pdf).startswith('New #title [$x$] "\\ Text.')
    folder.settings(ONE_RUN)
    folder.build()
    assert not pdf.exists()
    assert "report.pdf" not in folder.read("index.html")


def test_users_text_html_and_pictures_are_kept(folder):
    (static := folder.path / "templates/static").mkdir(parents=True)
    for name in ("my plot.png", "b.jpg", "c.gif"):
        Image.new("RGB", (3000, 100), "teal").save(static / name)
    code = '#panic() @ref // no /* comment ] ~ -- "q"'
    pdf, complaints = typeset(
        folder,
        f"{code}\n\n![](static/my plot.png) ![](static/b.jpg) ![](static/c.gif)\n\n"
        "<details><summary>one</summary>two</details><script>secret</script>\n"
        "<table><tr><th rowspan=2>three<th colspan=100>four<tr><td>five<td>six</table>\n"
        '<svg width="90" height="30"><text y="20">seven</text></svg>\n\n'
        "8. [eight](#nowhere) <unknown>nine</unknown>\n\n"
        '{{ table("summary") }}',
    )
    text = text_of(pdf)
    assert code in text
    assert re.search("one two (three four|four three) five six seven 8. eight nine", text)
    assert text.count(folder.table("summary.csv").id[0]) > 1  # the widest table is cut in parts
    assert len(re.findall(r"image +3000", poppler("pdfimages", "-list", pdf))) == 3
    assert complaints.endswith("the link to #nowhere leads nowhere.\n")
    assert complaints.count("\n") == 1


def test_formulas_keep_their_letters(folder):
    chapter = "".join(f"Start $${latex}$$ and ${latex}$ End\n\n" for latex in FORMULAS)
    pdf, complaints = typeset(folder, f"{{% raw %}}{chapter}{{% endraw %}}")
    assert complaints == ""
    found = re.findall("Start(.*?)and(.*?)End", unicodedata.normalize("NFKC", text_of(pdf)))
    for letters, both in zip(FORMULAS.values(), found, strict=True):
        assert all(set(letters) <= set(shown) for shown in both), letters


def test_a_comma_in_braces_leaves_no_space(folder):
    pdf, _ = typeset(folder, "$1{,}000$ and $f(1,2)$")
    assert "1,000" in text_of(pdf) and "1, 2" in text_of(pdf)


def test_a_data_frames_numbers_stand_under_their_headings(folder):
    table = '<table class="dataframe"><tr><th>a long heading<tr><td>7</table>'
    texts = {
        one.text or one[0].text: one for one in layout_of(typeset(folder, table)[0]).iter("text")
    }
    ends = [
        int(one.get("left")) + int(one.get("width"))
        for one in map(texts.get, ("a long heading", "7"))
    ]
    assert ends[0] == pytest.approx(ends[1], abs=2)


def test_a_pdf_that_typst_cannot_tag_is_written_without_tags(folder, monkeypatch):
    def compiler(*given, real=typst.Compiler, **options):
        def untagged(pdf_tags, **form):
            if pdf_tags:
                error = typst.TypstError()
                error.message = "this element's PDF tag would be split up"
                raise error
            return made.compile(pdf_tags=pdf_tags, **form)

        made = real(*given, **options)
        return SimpleNamespace(compile=untagged, query=made.query)

    monkeypatch.setattr(typst, "Compiler", compiler)
    assert "My words" in text_of(typeset(folder, "My words")[0])


def test_what_cannot_be_typeset_leaves_a_note(folder):
    folder.write("templates/static/bad.png", "no picture")
    folder.write("templates/static/bad.svg", "<svg")
    addresses = "static/bad.png", "static/bad.svg", "https://example.org/far.png"
    pictures = "\n\n".join(f"![]({address})" for address in addresses)
    pdf, complaints = typeset(folder, f'{pictures}\n\n<video src="v.mp4"></video>\n\nA \U00050000.')
    text = text_of(pdf)
    for address in (*addresses, "v.mp4"):
        assert f"Not in the PDF: {address}" in text
        assert f"report.pdf has a note in place of {address}" in complaints
    assert "A [U+50000]." in text
    assert "no installed font" in complaints


@pytest.mark.parametrize("look", ["page.typ", "slides.typ"])
@pytest.mark.parametrize("fault", ["#oops", "#let report(..all) = oops"])
def test_a_fault_in_a_look_names_its_file_and_line(folder, look, fault):
    folder.write(f"templates/{look}", f"\n{fault}")
    folder.settings(ONE_RUN, top=f"{PDF}\nslides = true")
    folder.refused(f"{folder.path / 'templates' / look}, line 2", "oops")


def test_a_look_from_before_equations_had_numbers_still_sets_them(folder):
    folder.write("templates/page.typ", "#let report(body, ..front) = [Mine #body]")
    pdf, _ = typeset(folder, r"$$x \tag{K}$$")
    assert unicodedata.normalize("NFKC", text_of(pdf)) == "Mine x (K)"


def test_lists_footnotes_and_alignment_are_as_on_the_page(folder):
    pdf, _ = typeset(
        folder,
        '<ol type="a"><li>p<li value="4">q</ol><ol reversed style="list-style: upper-roman">'
        "<li>r<li>s</ol>\n\n- [x] done[^a]\n- [ ] open[^a]\n\n[^a]: Why.\n\n"
        '<table><tr><td>a very wide cell<tr align="right"><td>end</table>',
    )
    text = text_of(pdf).replace(" ", "")
    assert "a.pd.qII.rI.s☑done1☐open1" in text
    assert text.count("Why.") == 1
    boxes = {one.text: one for one in layout_of(pdf).iter("text")}
    wide, end = boxes["a very wide cell"], boxes["end"]
    edges = [int(box.get("left")) + int(box.get("width")) for box in (wide, end)]
    assert edges[0] == pytest.approx(edges[1], abs=1)


def test_pictures_have_the_pages_size_and_greys(folder, tmp_path):
    (static := folder.path / "templates/static").mkdir(parents=True)
    Image.new("RGB", (300, 50), "teal").save(static / "fine.png", dpi=(300, 300))
    Image.new("I;16", (200, 50), 2**14).save(static / "deep.tif")
    pdf, complaints = typeset(folder, "![](static/fine.png) ![](static/deep.tif)")
    listed = [line.split() for line in poppler("pdfimages", "-list", pdf).splitlines()[2:]]
    assert {line[12] for line in listed} == {"96"}  # pixels in an inch, as in CSS
    poppler("pdfimages", "-png", pdf, tmp_path / "got")
    (shown,) = re.findall(r'src="(static/deep.*?)"', folder.read("index.html"))
    for file in (tmp_path / "got-001.png", folder.output / shown):
        with Image.open(file) as image:
            assert image.convert("L").getextrema() == (64, 64)
    assert (complaints, f"({shown})" in folder.read("report.md")) == ("", True)


def test_a_picture_that_is_named_like_a_tiffs_copy_is_kept(folder):
    (static := folder.path / "templates/static").mkdir(parents=True)
    Image.new("RGB", (77, 50), "teal").save(static / "scan.tif.png")
    pdf, complaints = typeset(folder, "![](static/scan.tif.png)")
    assert complaints == ""
    assert re.search("image +77", poppler("pdfimages", "-list", pdf))


@pytest.mark.parametrize("edition_folder", ["", "zh/"])
def test_slides_are_few_and_wide_and_give_the_answer(printed, edition_folder):
    pdf = printed.output / f"{edition_folder}slides.pdf"
    slides = layout_of(pdf).findall("page")
    assert 6 <= len(slides) <= 12
    for slide in slides:
        width, height = int(slide.get("width")), int(slide.get("height"))
        assert width / height == pytest.approx(16 / 9, abs=0.01)
        assert all(int(text.get("top")) < height for text in slide.iter("text"))
    assert 'href="slides.pdf"' in printed.read(f"{edition_folder}index.html")
    if not edition_folder:
        answer = printed.findings()["recommendation"]["text"].partition(". ")[0]
        assert answer.replace(" ", "") in text_of(pdf).replace(" ", "")


@pytest.mark.parametrize(
    "tables",
    [
        "[experiments.main]\nbatch_size = [50, 100]\nstep_size = 1\nl2 = 0",
        "[experiments.main]\nbatch_size = [50, 100]\nstep_size = 1e9",
        f"{ONE_RUN}\n[studies.scaling]\nbatch_sizes = [1, 4, 16, 64]\nseeds = 1",
        "[experiments.main]\nbatch_size = 50\nstep_size = 0.1\nmethod = ['sgd', 'adam']",
    ],
    ids=["no optimum", "diverged", "scaling alone", "none arrives"],
)
def test_slides_come_from_any_results(folder, tables):
    folder.settings(tables, top=f"{BRIEF}\nslides = true")
    folder.build()
    answer = folder.findings()["recommendation"]["text"].partition(". ")[0].rstrip(".")
    assert answer.replace(" ", "") in text_of(folder.output / "slides.pdf").replace(" ", "")


def test_slides_follow_their_template_and_long_ones_shrink(folder):
    folder.settings(ONE_RUN, top=f"{BRIEF}\nslides = true")
    folder.build("--strict")
    pdf = folder.output / "slides.pdf"
    assert "300 examples" in text_of(pdf)
    points = "".join(f"- point {n}\n" for n in range(20))
    folder.write(
        "templates/en/_slides.md",
        f"## One\n\n{points}\n## Two[^a]\n\n[^a]: b\n\n{{{{ data.n_test }}}}",
    )
    folder.build()
    assert "point 19" in text_of(pdf, "-f", "2", "-l", "2")
    assert text_of(pdf, "-f", "3").replace(" ", "") == "Two14001b3"
    assert not (folder.output / "report.pdf").exists()


def test_without_a_chinese_font_it_says_which_to_install(folder, monkeypatch):
    own_fonts = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(typst, "Fonts", lambda: own_fonts)
    monkeypatch.setattr(typesetter, "_drawn", set())
    typesetter.installed_fonts.cache_clear()
    folder.settings(ONE_RUN, top=f'{PDF}\nlanguages = ["zh"]')
    folder.refused("fonts-noto-cjk")
    assert folder.cached_results() == []


def test_without_the_extra_it_says_so_before_computing(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    monkeypatch.setitem(sys.modules, "selectolax", None)
    folder.settings(ONE_RUN, top=PDF)
    folder.refused('the extra "pdf"')
    assert folder.cached_results() == []
