"""The user's own rule and figures reach the slides, which can refer to the report."""

import re

import pytest
from folders import visible_text

from report.text import markup

CHAPTER = """## My *work*

{% call figure("runs", runs=runs[:1]) %}Mine, as in \\eqref{a}.[^n]{% endcall %}
$$ x \\label{b} $$ $$ y \\label{a} $$

### Plots

![A plot](plot.gif) ![far](https://example.invalid/a.png) `![code](plot.gif)`

[^n]: A note.
"""


def slides(document):
    return markup.to_html(document.markdown).split("<h2>")[1:]


@pytest.mark.parametrize(
    ("language", "question", "label"),
    [("en", "How does plain compare?", "Figure 1"), ("zh", "plain 表现如何？", "图 1")],
)
def test_their_rule_and_their_figures(writing, language, question, label):
    writing.save("plot.gif", b"GIF")
    document = writing.compose(CHAPTER, language=language, slides=True)
    rule, figure, picture, _ = slides(document)[-4:]
    assert visible_text(rule).startswith(question) and "SGD" in visible_text(rule)
    assert figure.startswith("My <em>work</em></h2>") and label in figure
    assert "Mine, as in (2)." in visible_text(figure) and "[^" not in figure
    assert picture.startswith("Plots</h2>") and picture.count("<img") == 1
    sheets = re.findall(r'href="(figures/whole/.*?)"', document.markdown)
    assert len(set(sheets)) == len(sheets) and all(path in document.figures for path in sheets)


def test_a_slide_refers_to_the_report_and_to_itself(writing):
    writing.save(
        "_slides.md",
        '## A\n\n{{ ref("figure:runs") }}, {{ ref("chapter:mine") }}, \\eqref{a}, \\eqref{b}, '
        '{{ ref("figure:new") }}.\n\n$$ z \\tag{K} \\label{b} $$\n\n{{ figure("new", runs=runs) }}',
    )
    (slide,) = slides(writing.compose(CHAPTER, slides=True))
    assert visible_text(slide).startswith("A Figure 1, Section 1, (2), (K), the figure.")
