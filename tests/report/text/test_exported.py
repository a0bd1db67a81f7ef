"""Chapters as notebooks export them. Code and raw HTML stay as they were typed."""

import html
import re

import pytest
from folders import ROOT, visible_text
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from report.text import braces, github

PIXEL = b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
BOTH_LANGUAGES = 'chapters = ["mine"]\nlanguages = ["en", "zh"]'
CODE = 'f"x_{{1}} at 10^{{-3}}" {% if %} {## $a$ \\textbf{b} [^c] ](d e.png) {{ {%'
FRAME = """  <div id="frame">
    <div>
<style scoped>
    .dataframe th {{ top: 0 }}

    .dataframe td { top: 0 }
</style>
<table class="dataframe"><tr><td>$a_1$</td><td>{{ data }} *b* \\c{d}</td></tr></table>
</div>
    <div class="buttons">

  <svg viewBox="0 0 1 1">
    <path d="M0 0"/>
  </svg>

  <style>
    .open { display: none; }
  </style>

    <script>
      const a = `${b}`;

      a.c = '<i>';
    </script>

    </div>
  </div>"""
MODEL = r"""<div class="model">
    <pre>Model()

More</pre>

    <p>Its settings</p>
    </div><script>function first() { return 1; }

function channels(text) {
    return text.match(/^rgb\(\s*(\d+)\s*\)$/);
}
</script>"""


def code_in(page):
    found = re.findall("<(?:code|pre(?!><code))[^>]*>(.*?)</(?:code|pre)>", page, re.DOTALL)
    return [html.unescape(re.sub("</?span[^>]*>", "", code)).strip("\n") for code in found]


@pytest.mark.parametrize(
    "form",
    [
        "```python\nCODE\n```",
        "~~~\nCODE\n~~~",
        "Text\n\n    CODE",
        "1. Text\n\n   ```\n   CODE\n   ```",
        "> ```\n> CODE\n> ```",
        "It costs $5, and `CODE` too.",
        "A ``CODE`` and $x$.",
        "| a |\n| - |\n| `CODE` |",
        "[`CODE`](https://example.invalid)",
        "<pre>\nCODE\n</pre>",
        "A <code>CODE</code>.",
        "{% if runs %}```\nCODE\n```{% endif %}",
        "{% for run in runs[:1] %}\n```\nCODE\n```\n{% endfor %}",
    ],
)
def test_code_stays_as_typed(writing, form):
    code = CODE.replace(" \\textbf{b} [^c] ](d e.png)", "") if "<code" in form else CODE
    document = writing.compose(text := form.replace("CODE", code))
    assert code_in(writing.html(text)) == [code]
    assert code in github.for_github(document.markdown) and not document.remarks


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"{}%#$\\*x ", "{{", "{% raw %}", "<b>", "\n\n"]), max_size=9))
def test_any_code_stays_as_typed(writing, pieces):
    code = f"a{''.join(pieces)}z"
    line = code.replace("\n", "")
    assert code_in(writing.html(f"$5 `{line}` $\n\n```\n{code}\n```")) == [line, code]


def test_a_price_and_a_dollar_in_code_are_no_formula(writing):
    text = "It costs $5 a_month, says `echo x$`."
    assert writing.compose(text).markdown == text


@pytest.mark.parametrize("exported", [FRAME, MODEL])
def test_exported_html_is_shown_untouched(writing, exported):
    text = f"Before.\n\n{exported}\n\n    <Axes: >\n\n*After* $x$."
    page = writing.html(text)
    assert exported in page and "&lt;Axes: &gt;" in page and "<em>After</em> <math>" in page
    on_github = MarkdownIt().parse(github.for_github(writing.compose(text).markdown))
    assert [one.content for one in on_github if one.type == "code_block"] == ["<Axes: >\n"]
    assert not any("function" in one.content or "const" in one.content for one in on_github)


def test_html_is_filled_in_only_with_names_of_the_report(writing):
    typed = '<div title="{{a}}">{{ 1 + 1 }} {{x}} $5<b>7$</b> \\a{b} $$ <!-- {{ b -->'
    assert typed in writing.html(f"{typed}</div>")
    own = '{% set k = 7 %}<div title="{{ k }}">\n{% for run in runs[:1] %}{{ run.batch_size }}'
    page = writing.html(own + "{% endfor %} $x$</div>")
    assert '<div title="7">\n32 <math>' in page
    assert "<p>50.00% 0.5</p>" in writing.html("<p>{{ 0.5 | percent }} {{ '%g'|format(0.5) }}</p>")
    assert code_in(writing.html("| a |\n| - |\n| {{ 'x|*y*' | code }} |")) == ["x|*y*"]


def test_every_documented_name_is_known_in_html():
    headings = re.findall("^### (.*)", (ROOT / "docs/templates.md").read_text("utf-8"), re.M)
    assert {"runs", "say"} < set(re.findall("`(.*?)`", " ".join(headings))) < braces.NAMES


def test_indented_statements_are_no_code(writing):
    text = "{% for run in runs[:1] %}\n\n    {% if run %}\n{{ run.epochs }}\n    {% endif %}\n"
    assert writing.compose(text + "{% endfor %}").markdown == "1"
    text = '{## ```\nx\n``` ##}\nA\n\n    {{ listing("loss") }}\n\nB\n\n    {{ 1 }}'
    assert [code[:8] for code in code_in(writing.html(text))] == ["def loss", "{{ 1 }}"]


def test_a_value_is_printed_as_code_by_a_filter(writing):
    text = (
        "{{ 'a_`b' | code }}\n\n"
        '{% filter code("toml") %}\nsize = {{ 1000 }}  # {{ "x_y" }}\n{% endfilter %}\n'
        "`{{ runs[0].id }}` `{{data}}` `{{ other }}`"
    )
    assert code_in(writing.html(text))[:3] == ["a_`b", "size = 1000  # x_y", "{{ runs[0].id }}"]
    (remark,) = writing.compose(text).remarks
    assert "mine.md, line 6" in remark and "{{ runs[0].id | code }}" in remark


def test_heading_levels_and_links_to_headings(writing):
    text = (
        "# Week\n\n# My data?\n\n## Split\n\n### Deep *one*\n\n# Results\n\n<a name='split'></a>"
        "[a](#My-data?) [b](#my-data) [c](#deep-one) [d](#split) `[e](#week)`"
    )
    assert [one.number for one in writing.compose(text).headings] == ["1", "2", "2.1", "3"]
    page = writing.html(text)
    anchors = dict(re.findall(r'<a id="(.*?)"></a>(.*?)</h', page))
    titles = [anchors.get(target, target) for target in re.findall('href="#(.*?)"', page)]
    assert titles == ["2 My data?", "2 My data?", "Deep <em>one</em>", "split"]
    assert "[e](#week)" in page


def test_front_matter_is_hidden_and_quarto_is_mentioned(writing):
    text = (
        '---\ntitle: "{{ a"\n---\n\n## A {#sec-a}\n\nSee @sec-a.\n\n::: {.note}\nb@fig-c.org\n:::'
    )
    document = writing.compose(text)
    assert "title" not in document.markdown and len(document.headings) == 1
    lines = [re.search(r"line (\d+): .* is Quarto's own", one)[1] for one in document.remarks]
    assert lines == ["5", "7", "9"]
    assert visible_text(writing.html("---\n\nText\n\n---")) == "Text"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_terminal_codes_leave_the_text_alone(writing, end):
    text = "Log\n\n    1 \x1b[36m0.69\x1b[0m\n      0%|  |\r 50%|█ |\b\b\r100%|██|\n\nEnd\rof it."
    page = writing.html(text.replace("\n", end))
    assert code_in(page) == ["1 0.69\n100%|██|"] and visible_text(page).endswith("End of it.")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_picture_beside_its_chapter_is_shown(writing, language):
    writing.save("mine_files/plot 1.gif", PIXEL)
    writing.save("../../private.gif", PIXEL + b" ")
    text = (
        "![a](mine_files/plot%201.gif) <img src='./mine_files/plot 1.gif'> ![b](../../private.gif)"
    )
    document = writing.compose(text, language=language)
    ((path, content),) = document.figures.items()
    assert content == PIXEL and document.markdown.count(path) == 2


def test_an_attachment_that_was_left_behind_is_named(folder):
    folder.write("templates/en/mine.md", "A\n\n![a](attachment:image.png)")
    assert "mine.md, line 3: the picture attachment:image.png is missing" in folder.build().err


def test_an_address_in_a_warning_works_in_every_edition(folder):
    folder.settings("[experiments.main]\nbatch_size = 50\nstep_size = 1e9", top=BOTH_LANGUAGES)
    folder.write("templates/zh/words.toml", '[diverged]\nall = "[All](data/summary.csv)"')
    folder.build()
    assert '<a href="../data/summary.csv">All</a>' in folder.read("zh/index.html")
