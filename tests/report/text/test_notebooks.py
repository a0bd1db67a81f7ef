"""A notebook is a chapter. It is never run, and neither are its scripts."""

import base64
import json
import re

import nbformat
import pytest
from folders import visible_text
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as prose
from nbformat.v4 import new_notebook, new_output, new_raw_cell

from report.support.errors import InputError
from report.text import github, markup

PIXEL = b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
ENCODED = base64.b64encode(PIXEL).decode()
OBJECT = "<IPython.core.display.HTML object>"
FRAME = (
    '<div><style>td {}</style>\n\n    <table class="dataframe"><tr><td>$a$ *b*</td></table></div>'
)


def saved(*cells):
    return nbformat.writes(new_notebook(cells=list(cells)))


def stream(text, name="stdout"):
    return new_output("stream", name=name, text=text)


def shown(forms):
    return code("", outputs=[new_output("display_data", data=forms)])


@pytest.fixture
def page(writing):
    def without_title(*cells):
        return writing.html(saved(prose("# T"), *cells), "mine.ipynb").partition("</h2>\n")[2]

    return without_title


def test_markdown_code_and_outputs_appear_as_they_were_saved(writing, tmp_path):
    source = f'open({str(tmp_path / "ran")!r}, "w")\nf"10^{{{{-3}}}}" # ```\n{{% $a$'
    log = [stream("1 \x1b[32m0.7\x1b[0m\n 0%"), stream("\r50%\r100%\n")]
    warning = stream("/home/ada/x.py:3: Warning\nC:\\Users\\A B\\y.py", "stderr")
    error = new_output("error", ename="E", evalue="v", traceback=["\x1b[31mE\x1b[0m", "v"])
    cells = (
        new_raw_cell("---\ntitle: Hidden\n---"),
        prose("# Mine\n\n$\\def\\w{W}$ {{ runs }}"),
        code(source, outputs=[*log, warning, error]),
        prose("## Part\n\nSo \\\\(\\w^{{2}}\\\\)."),
        new_raw_cell("raw <b>"),
    )
    document = writing.compose(saved(*cells), "mine.ipynb")
    assert [(one.number, one.markdown) for one in document.headings] == [
        ("1", "Mine"),
        ("1.1", "Part"),
    ]
    text = github.for_github(document.markdown)
    assert f"````python\n{source}\n````\n\n```output\n1 0.7\n100%\n```" in text
    assert "~/x.py:3: Warning\n~\\y.py" in text and "```output\nE\nv\n```" in text
    assert "{{ runs }}" in text and "$`W^{{2}}`$" in text and "```text\nraw <b>\n```" in text
    assert "Hidden" not in text and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("forms", "text", "tag"),
    [
        ({"text/plain": "0.9"}, "0.9", "pre"),
        ({"text/plain": "<a.B at 0x1f>"}, "<a.B at 0x1f>", "pre"),
        ({"text/plain": "cut …", "text/html": FRAME, "text/latex": "\\begin{x}"}, "$a$ *b*", "td"),
        ({"text/plain": "Model()", "text/html": "<input><table><td>C</table>"}, "Model()", "pre"),
        ({"text/plain": "1", "text/html": "<pre><b>1</b></pre>"}, "1", "code"),
        ({"text/plain": OBJECT, "text/html": "<pre>a\n\n*b*</pre>"}, "a *b*", "pre"),
        ({"text/plain": OBJECT, "text/markdown": "**a**"}, "a", "strong"),
        ({"text/plain": "x**2", "text/latex": "$\\displaystyle x^2$"}, "x2", "math"),
        ({"text/plain": "x", "text/latex": "$\\oops$"}, "x", "pre"),
        ({"text/plain": "<A size 3>", "text/html": '<img src="static/a.png">'}, "", "img"),
        ({"text/plain": "0%", "application/vnd.jupyter.widget-view+json": {}}, "0%", "pre"),
        ({"text/plain": OBJECT, "application/javascript": "alert(1)"}, "", ""),
    ],
)
def test_an_output_takes_its_plainest_form(page, forms, text, tag):
    html = page(shown(forms))
    assert visible_text(html) == text and (f"<{tag}" in html or html == tag)


def test_a_styled_frame_keeps_its_colours_and_no_other_style(page):
    style = "<style>body {color: red}\n#T_a_row0, #T_a_row1 {\n  color: #123;\n}</style>"
    html = page(shown({"text/html": f'{style}<table><td id="T_a_row0">1</table>'}))
    assert "<style>#T_a_row0, #T_a_row1 { color: #123; }</style>" in html and "red" not in html


@pytest.mark.parametrize(
    "forms",
    [
        {"text/plain": OBJECT, "text/html": "<img><input><label>Loop</label><script></script>"},
        {"application/vnd.plotly.v1+json": {}},
        {"text/html": '<div id="plot"></div><script>draw()</script>'},
        {"text/plain": OBJECT, "text/html": '<iframe src="https://example.invalid"></iframe>'},
    ],
)
def test_what_only_a_script_shows_leaves_a_note(writing, forms):
    document = writing.compose(saved(prose("# T"), shown(forms)), "mine.ipynb")
    assert "This output needs a script" in document.markdown
    assert ["mine.ipynb, cell 2: an output needs" in one for one in document.remarks] == [True]


@pytest.mark.parametrize(
    "html",
    [
        "<script>alert(1)</script>kept",
        "<b onclick='alert(1)'>kept",
        "kept <img src=x onerror=alert(1)><a href='javascript:alert(1)'></a>",
        "<svg onload=alert(1)></svg><iframe srcdoc='alert(1)'></iframe>kept</div>",
        "<div>kept<script defer>alert(1)",
    ],
)
def test_no_script_is_kept_and_a_cell_closes_its_tags(writing, html):
    forms = ({"text/plain": OBJECT, kind: html} for kind in ("text/html", "text/markdown"))
    text = writing.compose(
        saved(prose(html), *map(shown, forms), prose("End")), "mine.ipynb"
    ).markdown
    assert "alert" not in text and text.count("kept") == 3
    assert markup.to_html(text).endswith("\n<p>End</p>\n") and text.count("<b") == text.count("</b")


def test_a_cell_with_html_keeps_its_headings_and_formulas(writing):
    cell = prose(
        "# A `__b__` <a name='c'></a>\n\n<center><font color=red>$x<y$\n\n```\n1\n\n2\n```"
    )
    document = writing.compose(saved(cell), "mine.ipynb")
    assert [markup.plain(one.markdown) for one in document.headings] == ["A __b__"]
    html = markup.to_html(document.markdown)
    assert '<font color="red"><math>' in html and "1&#10;&#10;2" in html


def test_a_cell_loses_no_words(page):
    text = "A List<int> and <title> or <unk>, then more."
    assert (
        visible_text(page(prose(text), prose("---\nAnswer: yes\n\n---"))) == f"{text} Answer: yes"
    )


def test_pictures_and_attachments_become_files(writing):
    svg = '<svg xmlns="http://www.w3.org/2000/svg"/>'
    pasted = prose("![a](attachment:my%20plot.gif) ![b](data:image/gif;base64," + ENCODED + ")")
    pasted.attachments = {"my plot.gif": {"image/gif": ENCODED}}
    plot = shown({"text/plain": "<Figure>", "image/gif": ENCODED + "\n"})
    plot.outputs[0].metadata = {"image/gif": {"width": 320}}
    document = writing.compose(saved(pasted, plot, shown({"image/svg+xml": svg})), "mine.ipynb")
    html = markup.to_html(document.markdown)
    files = [document.figures[path] for path in re.findall('<img src="(.*?)"', html)]
    assert files == [PIXEL, PIXEL, PIXEL, svg.encode()] and 'width="320"' in html


@pytest.mark.parametrize(
    ("tag", "left"), [("remove-cell", ""), ("remove-input", "out"), ("remove-output", "in")]
)
def test_tags_remove_parts(page, tag, left):
    assert visible_text(page(code("in", outputs=[stream("out")], metadata={"tags": [tag]}))) == left


@pytest.mark.parametrize(
    ("cells", "headings"),
    [
        (["No heading"], ["1 my notes"]),
        (["### A", "### B"], ["1 my notes", "1.1 A", "1.2 B"]),
        (["A badge", "# A", "## B"], ["1 A", "1.1 B"]),
        (["Intro", "# A", "## B", "# C"], ["1 my notes", "1.1 A", "1.2 C"]),
        (["# A", "# B"], ["1 A", "2 B"]),
        (["Text\n" * 40, "## A"], ["1 my notes", "1.1 A"]),
    ],
)
def test_a_notebook_opens_a_chapter_of_its_own(writing, cells, headings):
    document = writing.compose(saved(*map(prose, cells)), "my_notes.ipynb")
    assert [f"{one.number} {one.markdown}" for one in document.headings] == headings
    assert document.markdown.startswith("## ")


def test_the_format_before_version_4_is_read(writing):
    output = {"output_type": "pyout", "text": ["2"], "prompt_number": 1, "metadata": {}}
    cell = {"cell_type": "code", "input": ["1 +", " 1"], "language": "python", "outputs": [output]}
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": [cell]}]}
    assert visible_text(writing.html(json.dumps(old), "mine.ipynb")) == "1 mine 1 + 1 2"


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("", "is no notebook"),
        ("[]", "is no notebook"),
        (b"\xff\x00\x80", "is no notebook"),
        ('{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code"}]}', "is no notebook"),
        (saved(code("1"))[:-30], "is no notebook"),
        (saved(code("1"), prose("$\\oops$")), "cell 2: the formula"),
    ],
)
def test_a_fault_names_the_file(writing, content, phrase):
    with pytest.raises(InputError, match=f"mine.ipynb.*{phrase}"):
        writing.compose(content, "mine.ipynb")


def test_a_notebook_is_found_and_followed_as_a_chapter_is(folder):
    folder.settings(folder.config.read_text().partition('"data.npz"')[2], top='chapters = ["nb"]')
    folder.write("templates/en/nb.ipynb", saved(shown({"image/gif": ENCODED})))
    folder.write("templates/en/mine.ipynb", saved())
    folder.write("templates/stray.ipynb", saved())
    said = folder.build().err
    assert "mine.md has its place" in said and "make it templates/en/stray.ipynb" in said
    assert PIXEL in folder.site().values()
    folder.write("templates/en/nb.ipynb", saved(prose("Edited")))
    folder.build()
    assert "Edited" in folder.text() and PIXEL not in folder.site().values()
