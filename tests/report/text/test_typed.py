"""Mathematics and Markdown as people type them, from a chapter's text to its HTML."""

import re
import unicodedata

import jinja2
import pytest
from folders import visible_text
from hypothesis import given
from hypothesis import strategies as st

from report.text import braces, markup, proofreading, typed
from report.text.latex.equations import Equations
from report.text.latex.formula import PLACEHOLDER, Formula
from report.text.mistakes import TextError


def markdown(*chapters):
    texts = [typed.prepare(text, str(place)).text for place, text in enumerate(chapters)]
    for text in texts:
        proofreading.check(text)
    equations = Equations()
    return equations.resolve(equations.number("\n\n".join(texts)), linked=True)


def html(*chapters):
    return markup.to_html(markdown(*chapters))


def formulas(text):
    found = map(Formula.of, PLACEHOLDER.finditer(markdown(text)))
    return [f"$${one.latex}" if one.is_display else one.latex for one in found]


def letters(piece):
    return re.sub(r"[\s\u2061]", "", unicodedata.normalize("NFKC", visible_text(piece)))


def rows(*chapters):
    return list(map(letters, re.findall("<mtr>(.*?)</mtr>", html(*chapters))))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (r"$a$, $ b $, \(c\), $`d`$ and $e $.", ["a", "b", "c", "d", "e"]),
        ("$$a$$ and \\[b^2\\]\n\n\\[\nc\n\\]\n\n```math\nd\n```", ["$$a", "$$b^2", "$$c", "$$d"]),
        ("So\n$$\na\n- b\n=\n1. c\n$$\nholds.", ["$$a - b = 1. c"]),
        ("$$\na\n\n+ b\n$$", ["$$a + b"]),
        ("> $$\n> a\n> > b\n> $$", ["$$a > b"]),
        (r"28$\times$28 and $2$-fold", [r"\times", "2"]),
        (r"$\text{if $x$}$", [r"\text{if $x$}"]),
        ("$95%$ and $$a % why\n+ 5\\%$$", [r"95\%", r"$$a + 5\%"]),
        ("$a &lt; b$ $a*b*c$ $\\{a\\}$", ["a < b", "a*b*c", r"\{a\}"]),
        ("<center>\n$$a$$\n</center>", ["$$a"]),
        ("It costs $5, and $x$ is free. So is $y$.", ["x", "y"]),
        ("$i % n$ $$\na = 5% + b\nc\n$$", [r"i \% n", r"$$a = 5\% + b c"]),
        ("Step 2 $ f(x) $ falls, as does $ k $-means.", ["f(x)", "k"]),
        (r"- So \[ a + b \] holds.", ["$$a + b"]),
        ("价格为$x$元", ["x"]),
        (r"As \\(a\\), \\[b\\] and log\[c_1\]", ["a", "$$b"]),
        ("To $\\beta = $0.02, $a \\cdot b\n     - c$", [r"\beta =", r"a \cdot b - c"]),
    ],
)
def test_delimiters(text, found):
    assert formulas(text) == found


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 here and $7 there, or $5-$7.",
        "5 $ or 7 $, and 5$ or 7$.",
        "Cost ($) and gain ($).",
        "Set $HOME and $PATH.",
        r"\$x\$ and \[1\] and C:\Users\me",
        "`$x$` and ``a ` $$``\n\n```tex\n\\begin{a} $$\n```\n\n    \\(y\n",
        "<code>$x$</code> <!-- $$ --> [a](b$c$) <a title='$x$'>b</a> https://example.org/$a$",
        "- $5\n- 6$",
        "| $ | cost in $ |\n| - | - |\n| $a | b$ |",
    ],
)
def test_what_only_looks_like_a_formula_stays(text):
    assert markdown(text) == text


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"a &= b \\ c &= d", ["a=b", "c=d"]),
        (r"a \\ b \\", ["a", "b"]),
        (r"a \newline b", ["a", "b"]),
        (r"\begin{aligned} a \\[4pt] b \\ [c] \\ \end{aligned}", ["a", "b", "[c]"]),
        (r"\begin{equation} a \\ b \end{equation}", ["a", "b"]),
        (r"\begin{split} a &= b \\ &= c \end{split}", ["a=b", "=c"]),
        (r"\begin{alignedat}{2} a &= b & c &= d \end{alignedat}", ["a=bc=d"]),
        (r"\begin{alignat}{2} a &= b & c &= d \\ e \end{alignat}", ["a=bc=d(1)", "e(2)"]),
        (r"\begin{flalign*} a &= b \end{flalign*}", ["a=b"]),
        (r"\begin{eqnarray} a &=& b \nonumber \\ &=& c \end{eqnarray}", ["a=b", "=c(1)"]),
        (r"\begin{gather} a \notag \\ b \tag*{K} \\ c \\ \end{gather}", ["a", "bK", "c(1)"]),
        (r"\begin{multline} a \\ b \end{multline}", ["a", "b(1)"]),
        (r"a \tag{甲} \\ b \tag{$\ast$}", ["a(甲)", "b(∗)"]),
        (r"\begin{equation} a \end{equation} \begin{gather} b \end{gather}", ["a(1)", "b(2)"]),
        (
            r"\sum_{\substack{i \\ j}} \begin{smallmatrix} 1 \cr 0 \end{smallmatrix}",
            ["∑i", "j", "1", "0"],
        ),
    ],
)
def test_rows_stay_rows(latex, shown):
    assert rows(f"$${latex}$$")[: len(shown)] == shown


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\mbox{for all } \hbox{s} \text{step_size}", "forallsstep_size"),
        (r"\text{if $x_1$ or \(y\)}", "ifx1ory"),
        (r"\mathop{\mathrm{max}}\limits_{a}^{b} \mathop{X}\limits^c", "maxabXc"),
        (r"\large \bm{x} \pmb y \mathds{1} \smash{z} \dotsc \require{cancel}", "xy1z..."),
    ],
)
def test_commands_of_notebooks_and_of_overleaf(latex, shown):
    assert letters(html(f"${latex}$")) == shown


def test_a_gap_between_rows_is_a_space():
    assert '<mspace depth="0.70em">' in html(r"$$a \\[4pt] b$$")


def test_numbers_and_references_run_through_the_report():
    first = r"See \eqref{b}. \begin{equation} a \end{equation} $$ k \tag{K} \label{k} $$"
    second = r"$$ b \label{b} $$ $\eqref{k}$, \ref{b} and $x \overset{\eqref{b}}{=} y$"
    assert rows(first, second) == ["a(1)", "k(K)", "b(2)"]
    page = html(first, second)
    links = re.findall(r'<a href="#(.*?)">(.*?)</a>', page)
    assert [text for _, text in links] == ["(2)", "(K)", "2"]
    for anchor, text in links:
        assert text in letters(page.partition(f'id="{anchor}"')[2].partition("</math>")[0])
    assert letters(page).endswith("x=(2)y")


@pytest.mark.parametrize(
    ("definition", "use", "meant"),
    [
        (r"$$\newcommand{\n}[1]{\lVert#1\rVert}$$", r"\n{W}x", r"\lVert W\rVert x"),
        (r"\newcommand\R{\mathbb{R}}", r"\R^2 \Re", r"\mathbb{R}^2 \Re"),
        (r"$\renewcommand*{\p}[2][x]{#2/#1}$", r"\p f + \p[y]{g}", "f/x + g/y"),
        (r"\DeclareMathOperator*{\top}{t}", r"\top_x", r"\operatorname*{t}_x"),
        (r"$\def\a#1#2{#2#1} \let\b\a$", r"\b12", "21"),
        (r"\let\e\epsilon % small", r"\e", r"\epsilon"),
        (r"$\def\a{1} \providecommand{\a}{2}$", r"\a", "1"),
    ],
)
def test_macros(definition, use, meant):
    assert formulas(f"{definition}\n\nThen ${use}$.") == [meant]


def test_a_macro_ends_with_its_chapter():
    with pytest.raises(TextError, match="Unknown command"):
        markdown(r"$\def\mine{1} \mine$", r"$\mine$")


def test_bars_in_a_table():
    table = "| $|a|$ | b |\n| - | - |\n| $p(y|x)$ | 1 |\n| $\\|w\\|$ | 2 |\n| $y\\|x$ | 3 |"
    cells = re.findall("<t[hd]>(.*?)</t[hd]>", html(table))
    assert list(map(letters, cells)) == ["|a|", "b", "p(y|x)", "1", "‖w‖", "2", "y|x", "3"]
    assert [remark.line for remark in typed.prepare(table).remarks] == [3, 4]


def test_each_chapter_has_its_own_footnotes():
    page = html("A[^1]\n\n[^1]: of $a$", "B[^1] [^1]\n\n[^1]: of b")
    assert letters(page).replace("↩︎", "") == "A1B22ofaofb"


def test_task_lists_and_alerts():
    page = html("- [x] a\n- [ ] b\n\n> [!NOTE]\n> c")
    assert (page.count('type="checkbox"'), page.count("checked")) == (2, 1)
    assert letters(page) == "abNotec"


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("**结论：**批量，称为**“临界”**附近", ["结论：", "“临界”"]),
        ("**注意：**SGD 与**（甲）**乙，**式：**$x$", ["注意：", "（甲）", "式："]),
        ("“**批量**”和**步长**。", ["批量", "步长"]),
    ],
)
def test_bold_beside_chinese_punctuation(text, bold):
    page = html(text)
    assert list(map(visible_text, re.findall("<strong>(.*?)</strong>", page))) == bold
    assert "*" not in page


def test_emphasis_that_needs_no_help_is_left_alone():
    text = "* 称为*最优解*，即（**全批量**）。"
    assert markdown(text) == text


@pytest.mark.parametrize(
    ("text", "line", "phrase"),
    [
        ("A\n\n$$ x $\n\nB", 2, "never closed"),
        ("A\n\n$$ x $\n\nB\n\n$$y$$", 2, "never closed"),
        ("A\n\\( x\n\nB \\)", 1, "never closed"),
        ("$\\alpha and so on", 0, "never closed"),
        ("A\n\n\\begin{align} a", 2, "never closed"),
        ("$$\na\n\\oops\n$$", 2, "Unknown command"),
        ("\\begin{itemize} a \\end{itemize}", 0, "Unknown environment"),
        ("A\n\\textbf{b}", 1, "outside a formula"),
        (r"$$\boxed{a \\ b}$$", 0, "cannot be read"),
        (r"$\def\a{\a x} \a$", 0, "never ends"),
        (r"$\def\a#1{#1} \a$", 0, "needs 1"),
        (r"$$a \tag{1} \tag{2}$$", 0, "twice"),
        (r"\eqref{gone}", 0, "no equation"),
        (r"$$a \label{x}$$ $$b \label{x}$$", 0, "another equation"),
        ("A\n$$\na\n\nAnd so on\n\n$$\nb\n$$", 1, "never closed"),
        ("Let $x_i be the input.", 0, "never closed"),
        ("A[^1]\n\n[^1]: a\n\n[^1]: b", 4, "two footnotes"),
        ('A\n\n<div align="center>\nB\n</div>', 2, "has no end"),
        ("A\nB[^gone]", 1, "footnote"),
        ("A\n\n<details><summary>a</summary>\n\nB", 2, "<details> is never closed"),
        ("<div>\n<div>\n</div>", 0, "<div> is never closed"),
        ("A\n\nB\nin <b>bold", 3, "<b> is never closed"),
        ("A\n\n<div/>", 2, "<div> is never closed"),
        ("A\n\n<!-- B", 2, "never closed"),
        ("A\n\n```\nB", 2, "never closed"),
        ("| a | b |\n| - | - |\n| `x|y` | 1 |", 2, "more cells"),
    ],
)
def test_what_cannot_be_shown_is_an_error(text, line, phrase):
    with pytest.raises(TextError) as caught:
        markdown(text)
    assert phrase in caught.value.problem
    assert (caught.value.line, caught.value.typed in text.split("\n")[line]) == (line, True)


@pytest.mark.parametrize(
    "text", [r"A \noindent B", "函数 $L(w) 是凸的，其中$w$是权重", "[^a]: Unused."]
)
def test_what_may_be_a_slip_is_remarked(text):
    assert len(typed.prepare(text).remarks) == 1
    assert not typed.prepare(r"$x$ costs $5 or 5 $ in C:\Users\me").remarks


def test_html_that_browsers_close_is_no_error():
    text = '<ul><li>a<li>b</ul><br><a name="x"/><svg><path/></svg>\n<script>"<b>"</script>'
    assert markdown(text) == text


@pytest.mark.parametrize(
    ("source", "filled"),
    [
        (r"$x^{{10}} + \frac{{ - b}}{{2a}} + {{\bf x}} + y_{{max}} + {{f(x)}}^{{-1}}$", None),
        ("\\[ x^{{{{2}}}} \\] \\begin{align} {%\n a^{{k}}} \\end{align}", None),
        ("$x = {{ run.step }} + {{run.step}} + {{ 1 + 1 }}$", "$x = 3 + 3 + 2$"),
        ("{% set n = 4 %}$x^{{n}} + y^{{{ n }}} + z^{{m}}$", "$x^{4} + y^{4} + z^{{m}}$"),
        ("{% for r in [run] %}$T={{r.step}}, {{r.step|string}}${% endfor %}", "$T=3, 3$"),
        (r"$\frac{{exp(z_i)}}{{x_i|y}} \text{{s.t.}}$ and $$ \frac{{\partial L}}{2}", None),
        ('$a {% if run %}b{% endif %} {{"c"}}$', "$a b c$"),
        ("{% raw %}$x^{{10}}${% endraw %} {{10}} $5 {{7}} $6", "$x^{{10}}$ 10 $5 7 $6"),
    ],
)
def test_whose_braces(source, filled):
    template = jinja2.Template(braces.protected(source)[0], undefined=jinja2.StrictUndefined)
    assert template.render(run={"step": 3}) == (filled or source)


DELIMITERS = ["$", "$$", r"\(", r"\)", r"\[", r"\]", r"\begin{align}", r"\end{align}", "`", "**"]
PIECES = [*DELIMITERS, *"&{}|批：x5%", r"\\", "[^a]", r"\tag{1}"]


@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "\n\n", "> ", "<b>"]), max_size=14))
def test_any_chapter_is_refused_or_leaves_the_next_alone(pieces):
    try:
        page = html("".join(pieces), "## Next\n\n$y$")
    except TextError:
        return
    assert page.endswith("<h2>Next</h2>\n<p><math><mi>y</mi></math></p>\n")
    assert "\x06" not in page


def test_no_accent_is_a_combining_letter():
    page = html(r"$\widehat{y} \overline{ab} \underline{c} \vec{x}$")
    assert not any(map(unicodedata.combining, page))
