"""This module lays formulas out in rows, and numbers them through the whole report.

Each number becomes a `\\tag`, so the page, the PDF and `report.md` all show the same one.
"""

from collections.abc import Iterator, Mapping

import regex

from ...wording.formats import in_markdown
from ..mistakes import TextError
from .formula import (
    TAG,
    Formula,
    FormulaError,
    outside_groups,
    pattern,
    replace_placeholders,
    unwrapped,
)

# The environments that can be numbered, each with the one that stands in for it.
_ENVIRONMENTS = {
    **dict.fromkeys(("equation", "displaymath"), "equation"),
    **dict.fromkeys(("align", "alignat", "flalign", "eqnarray"), "align"),
    "gather": "gather",
    "multline": "multline",
}
_ENVIRONMENT = pattern(
    rf"""\\begin\{{ (?<name> {"|".join(_ENVIRONMENTS)} ) (?<star> \*? ) \}}
    (?: (?<= alignat \*? \}} ) \s* \{{\d+\}} )? (?<body> .*? ) \\end\{{ (?P=name) (?P=star) \}}"""
)
_ROW_END = outside_groups(r"\\\\ \*? (?: \[ [^\]]* \] )? | \\newline\b")
_COLUMN_END = outside_groups("&")
_INNER_ENVIRONMENT = pattern("(?&environment)")
_LABEL = pattern(r"\\label \s* \{ (?<name> [^}]* ) \}")
_NO_NUMBER = pattern(r"\\ (?: notag | nonumber ) \b")
_REFERENCE = pattern(r"\\ (?<bracketed> eq )? ref \s* \{ (?<name> [^}]* ) \}")
_NEXT_NUMBER = r"\tag{?}"


def laid_out(formula: Formula) -> Iterator[Formula]:
    r"""Yield a formula for each environment. A row that needs a number ends with `\tag{?}`."""
    position = 0
    for found in _ENVIRONMENT.finditer(formula.latex):
        yield from _bare(Formula(formula.latex[position : found.start()], formula.is_display))
        is_numbered = not found["star"] and found["name"] != "displaymath"
        yield _environment(found["name"], found["body"], is_numbered)
        position = found.end()
    yield from _bare(Formula(formula.latex[position:], formula.is_display))


def _bare(formula: Formula) -> Iterator[Formula]:
    latex = formula.latex
    if TAG.search(latex) or _LABEL.search(latex):
        name = "equation" if len(_rows(latex)) == 1 else _name_for_rows(latex)
        yield _environment(name, latex, is_numbered=False)
    elif latex.strip():
        yield Formula(_stacked(_NO_NUMBER.sub("", latex)), formula.is_display)


def _environment(name: str, body: str, is_numbered: bool) -> Formula:
    if _ENVIRONMENTS[name] in ("equation", "multline"):  # these have one number
        rest, tag = _without_tag(body, is_numbered)
        rows = _stacked(rest) + tag if name != "multline" else rest + tag
    else:
        rows = " ".join(_tagged_rows(name, body, is_numbered))
    starred = f"{_ENVIRONMENTS[name]}*"
    return Formula(rf"\begin{{{starred}}} {rows.strip()} \end{{{starred}}}", is_display=True)


def _tagged_rows(name: str, body: str, is_numbered: bool) -> Iterator[str]:
    """Yield the rows with equally many columns, so that their numbers line up."""
    rows = _rows(body)
    if name == "eqnarray":  # it has a column more, for the relation
        rows = [(regex.sub(r"^([^&]*&[^&]*)&", r"\1 ", row), end) for row, end in rows]
    columns = [len(_COLUMN_END.findall(row)) for row, _ in rows]
    for (row, end), count in zip(rows, columns, strict=True):
        rest, tag = _without_tag(row, is_numbered)
        yield f"{rest}{' &' * (max(columns) - count)}{tag} {end}"


def _rows(latex: str) -> list[tuple[str, str]]:
    """Return each row with the break that ends it. A break after the last row is dropped."""
    rows, position = [], 0
    for end in _ROW_END.finditer(latex):
        rows.append((latex[position : end.start()], end[0].replace(r"\newline", r"\\")))
        position = end.end()
    if rows and not latex[position:].strip():
        return [*rows[:-1], (rows[-1][0], "")]
    return [*rows, (latex[position:], "")]


def _name_for_rows(latex: str) -> str:
    return "align" if _COLUMN_END.search(latex) else "gather"


def _stacked(latex: str) -> str:
    """Put rows and columns in an environment, without which math-core would drop the breaks."""
    rows = " ".join(f"{row.strip()} {end}" for row, end in _rows(latex)).strip()
    if "\\\\" not in _INNER_ENVIRONMENT.sub("", rows) and not _COLUMN_END.search(rows):
        return rows + " " if rows.endswith("\\") else rows
    name = f"{_name_for_rows(rows)}ed"
    return rf"\begin{{{name}}} {rows} \end{{{name}}}"


def _without_tag(row: str, is_numbered: bool) -> tuple[str, str]:
    """Split a row into its mathematics, and its tag and labels. A label asks for a number."""
    tags = [rf"\tag{one['star']}{{{unwrapped(one['text'])}}}" for one in TAG.finditer(row)]
    labels = [one[0] for one in _LABEL.finditer(row)]
    if len(tags) > 1:
        raise FormulaError(r'one equation has "\tag" twice. For a tag on each row, use align.')
    if not tags and (labels or (is_numbered and not _NO_NUMBER.search(row))):
        tags = [_NEXT_NUMBER]
    for command in (TAG, _LABEL, _NO_NUMBER):
        row = command.sub("", row)
    return row.strip(), "".join(f" {part}" for part in (*tags, *labels))


def unnumbered(formula: Formula) -> Formula:
    """Return a formula that can be tried out before the report's labels are known."""
    return Formula(_REFERENCE.sub("1", _LABEL.sub("", formula.latex)), formula.is_display)


class Equations:
    """This numbers the equations of one report."""

    def __init__(self, of_report: Mapping[str, tuple[str, str]] | None = None) -> None:
        """Slides are given the labels of the report, and can refer to those too."""
        self._count = self._anchors = 0
        self._own = set[str]()
        # The tag and the anchor of each. The report's anchors lead nowhere on a slide.
        self.labels = {name: (tag, "report") for name, (tag, _) in (of_report or {}).items()}

    def number(self, markdown: str) -> str:
        return replace_placeholders(markdown, self._numbered)

    def resolve(self, markdown: str, *, linked: bool) -> str:
        """Fill in the references, which may point ahead. One that stands alone becomes a link."""

        def resolved(formula: Formula) -> str:
            if not (alone := _REFERENCE.fullmatch(formula.latex)):
                latex = _REFERENCE.sub(lambda one: rf"\text{{{self._shown(one)}}}", formula.latex)
                return Formula(latex, formula.is_display).placeholder
            shown = self._shown(alone)
            is_plain = not regex.search(r"[$\\]", shown)
            as_formula = Formula(rf"\text{{{shown}}}", is_display=False)
            text = in_markdown(shown) if is_plain else as_formula.placeholder
            return f"[{text}](#{self.labels[alone['name']][1]})" if linked else str(text)

        return replace_placeholders(markdown, resolved)

    def _numbered(self, formula: Formula) -> str:
        first, *rest = formula.latex.split(_NEXT_NUMBER)
        latex = first + "".join(rf"\tag{{{n}}}{row}" for n, row in enumerate(rest, self._count + 1))
        self._count += len(rest)
        if not (labels := list(_LABEL.finditer(latex))):
            return Formula(latex, formula.is_display).placeholder
        self._anchors += 1
        anchor = f"equation-{self._anchors}"
        for label in labels:
            if label["name"] in self._own:
                raise TextError(f"another equation has the label {label['name']!r}.", label[0])
            self._own.add(label["name"])
            *_, tag = TAG.finditer(latex, endpos=label.start())
            self.labels[label["name"]] = unwrapped(tag["text"]), anchor
        unlabelled = Formula(_LABEL.sub("", latex), formula.is_display)
        return f'<a id="{anchor}"></a>{unlabelled.placeholder}'

    def _shown(self, reference: regex.Match[str]) -> str:
        if (name := reference["name"]) not in self.labels:
            raise TextError(rf"no equation of this report has \label{{{name}}}.", reference[0])
        tag = self.labels[name][0]
        return f"({tag})" if reference["bracketed"] else tag
