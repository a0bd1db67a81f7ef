"""`report.md`, read by a parser that knows no formulas, as GitHub's first pass does."""

import pytest
from markdown_it import MarkdownIt

from report.text import github, typed

PLAIN = MarkdownIt("commonmark").enable("table")


def for_github(markdown):
    return github.for_github(typed.prepare(markdown).text)


def formulas(markdown):
    """Each formula that GitHub would find, with the elements around it."""
    around, found = [], []
    for token in PLAIN.parse(for_github(markdown)):
        if token.nesting == 1:
            around.append(token.tag)
        elif token.nesting == -1:
            around.pop()
        place = " ".join(tag for tag in around if tag != "p")
        if token.info == "math":
            found.append((place, token.content.strip()))
        found += [
            (place, c.content.strip()) for c in token.children or [] if c.type == "code_inline"
        ]
    return found


@pytest.mark.parametrize(
    ("markdown", "place"),
    [
        ("- One\n\n  $$\n  a_1*b\n  $$\n\n  more\n- Two", "ul li"),
        ("10. So $$a_1*b$$ holds.\n11. Two", "ol li"),
        ("- $$a_1*b$$\n- Two", "ul li"),
        ("> So\n> $$\n> a_1*b\n> $$\n> holds.", "blockquote"),
        ("> $$\n> a_1*b\n> $$", "blockquote"),
        ("> - So $$a_1*b$$.\n>   More.", "blockquote ul li"),
        ("- One\n  - Two $$a_1*b$$", "ul li ul li"),
    ],
)
def test_a_display_formula_stays_in_its_list_or_quote(markdown, place):
    assert formulas(markdown) == [(place, "a_1*b")]
    outermost = [token for token in PLAIN.parse(for_github(markdown)) if token.level == 0]
    assert len(outermost) == 2  # one block opens and closes


def test_a_display_formula_stays_in_its_table():
    table = "| a | b |\n| - | - |\n| $$x_1$$ | $|y| \\|z\\|$ |"
    cell = "table tbody tr td"
    assert formulas(table) == [(cell, r"\displaystyle x_1"), (cell, r"|y| \Vert z\Vert")]


@pytest.mark.parametrize("dollars", ["$", "$$"])
def test_a_comment_ends_with_its_line(dollars):
    assert formulas(f"{dollars}5\\% % why\n= b{dollars}") == [("", r"5\% = b")]


def test_prices_and_code_are_left_alone():
    text = "It costs $5 or $6.\n\n```\n$x$\n```\n\n    $$y$$\n"
    assert for_github(text) == text


def test_a_figures_anchor_outlives_its_element():
    assert '<a id="figure-x"></a>' in for_github('<figure id="figure-x">\n<img src="x">\n</figure>')


def test_each_formula_can_be_read_by_itself():
    text = r"\DeclareMathOperator{\s}{s} So \(\s x\), and $$a &= b \\ &= c$$"
    assert [latex for _, latex in formulas(text)] == [
        r"\mathop{\mathrm{s}}\nolimits  x",
        r"\begin{aligned} a &= b \\ &= c \end{aligned}",
    ]


def test_a_display_formula_in_bold_stays_between_its_stars():
    assert for_github("**$$a$$**") == "**$`\\displaystyle a`$**\n"


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        (r"\operatornamewithlimits{argmin}_x", r"\mathop{\mathrm{argmin}}_x"),
        (r"a \phantom{-b} \vphantom{\sum}", r"a {\color{transparent}{-b}} {}"),
        (r"a \tag{K}", r"\begin{equation*} a \qquad\text{(K)} \end{equation*}"),
    ],
)
def test_what_github_refuses_or_garbles_is_written_otherwise(typed, written):
    assert formulas(f"$${typed}$$") == [("", written)]


def test_footnotes_with_a_formula_become_items():
    text = "A[^b] `[^b]` c[^a]\n\n[^a]: One.\n\n    More.\n\n[^b]: So $x$."
    written = for_github(text)
    assert written.startswith("A<sup>[1](#note-1)</sup> `[^b]` c<sup>[2](#note-2)</sup>")
    assert '<a id="note-2"></a><sup>2</sup> One.</p>\n<p>More.' in PLAIN.render(written)
    assert formulas(text)[-1] == ("ul li", "x")
    assert "[^-a]: One" in for_github(text.replace("$x$", "x"))
