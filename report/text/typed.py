"""This module makes Markdown, as people type it, ready for the parser. It leaves code alone."""

from dataclasses import dataclass
from textwrap import shorten

import regex
from markdown_it.rules_block.table import escapedSplit

from . import markup
from .latex import equations
from .latex.delimiters import formula_at
from .latex.formula import Formula, FormulaError, Macros
from .latex.mathml import to_mathml
from .mistakes import TextError
from .structure import Kind, kinds

# One of the two is Chinese. A dollar sign stands for its formula, which will count as a letter.
_LETTER_AND_SIGN = regex.compile(r"(?=.?[\p{ea=W}\p{ea=F}])(?:[^\s\p{P}\p{S}]|\$)[\p{P}\p{S}]")
_NOTABLE = regex.compile(
    r"""
      (?<opening> \$ | \\ | (?: `{3,} | ~{3,} ) (?= [ ]* math [ ]* \n ) )
    | !\[ [^\]\n]* \] | \]\( [^)\n]* \) | https?:// [!-~--[|*\[\]<`]]+
    | (?<quarto> ^ :::+ [ ]* [{a-z] .* | (?: \{\# | \B@ ) (?: sec|fig|tbl|eq ) - [\w-]+ \}? )
    | \[\^ (?<footnote> [\w:.-]+ ) \] (?<definition> (?<= ^ [ ]* \[ [^\n\]]* \] ) : )?
    | (?<stars> \*++ )
    """,
    regex.VERBOSE | regex.MULTILINE | regex.VERSION1,
)
_NEVER_CLOSED = regex.compile(
    r"\$\$|\$(?=\\[a-zA-Z]|[a-zA-Z][_^])|\\\(|\\\[(?=\s|\\[a-zA-Z])|\\begin\{\w+\*?\}"
)
_TEXT_COMMAND = regex.compile(r"\\[a-zA-Z]{2,}\*?(?=\{)|(?<![\w:.])\\[a-zA-Z]{2,}")  # not a path
_STRAY_DOLLAR = regex.compile(r"(?<!\d ?)\$(?! ?\d)")
_BAR, _DOUBLE_BAR = regex.compile(r"(?<!\\)\|"), regex.compile(r"(?<!\\)\\\|")


@dataclass
class Prepared:
    text: str
    remarks: list[TextError]  # on what may not show as it was meant


def prepare(text: str, chapter: str = "", macros: Macros | None = None) -> Prepared:
    """Replace formulas by placeholders, name footnotes by chapter, and fix bold in Chinese."""
    return _Reader(text, regex.sub(r"\W", "-", chapter), macros or Macros()).read()


class _Reader:
    def __init__(self, text: str, chapter: str, macros: Macros) -> None:
        self._text, self._chapter, self._macros = text, chapter, macros
        self._lines, tokens = text.split("\n"), markup.blocks(text)
        self._kinds, self._rows, self._whole_rows = kinds(text), set[int](), set[int]()
        for rows in (range(*one.map) for one in tokens if one.type == "table_open" and one.map):
            self._rows.update(rows)
            columns = count_cells(self._lines[rows[1]])
            self._whole_rows.update(n for n in rows if count_cells(self._lines[n]) == columns)
        self._called: dict[str, int] = {}  # where each footnote is first referred to
        self._defined: dict[str, int] = {}
        self._remarks: list[TextError] = []
        self._open_emphases = set[tuple[int, str]]()  # the start of the paragraph, and the stars
        self._formula_line = -1  # of the last one

    def read(self) -> Prepared:
        parts, done, position = [], 0, 0
        while found := _NOTABLE.search(self._text, position):
            start = found.start()
            kind, position = self._kinds[start], start + 1
            if kind == Kind.PROSE:
                replacement, position = self._replaced(found)
            elif kind == Kind.IN_HTML and found["opening"]:
                replacement, position = self._formula(start) or self._sign(found)
            else:
                continue
            parts += [self._text[done:start], replacement]
            done = position
        self._check_footnotes()
        return Prepared("".join(parts) + self._text[done:], self._remarks)

    def _replaced(self, found: regex.Match[str]) -> tuple[str, int]:
        """Return what takes the place of a match, and where the text goes on."""
        if found["opening"]:
            return self._formula(found.start()) or self._plain(found)
        if name := found["footnote"]:
            seen = self._defined if found["definition"] else self._called
            if found["definition"] and name in seen:
                raise self._error(
                    f"this chapter has two footnotes [^{name}].", found[0], found.start()
                )
            seen.setdefault(name, found.start())
            return f"[^{self._chapter}-{name}]{found['definition'] or ''}", found.end()
        if found["quarto"]:
            problem = f"{found[0]} is Quarto's own syntax, and is printed as typed."
            self._remarks.append(self._error(problem, found[0], found.start()))
        if found["stars"]:
            return self._emphasis(found), found.end()
        return found[0], found.end()

    def _formula(self, start: int) -> tuple[str, int] | None:
        if not (found := formula_at(self._text, self._kinds, start)):
            return None
        (formula, end), line = found, self._line(start)
        if line in self._whole_rows and _BAR.search(formula.latex):  # the bar ends a cell
            return None
        is_in_table = line in self._rows or self._lines[line].lstrip(" >").startswith("|")
        if is_in_table and _DOUBLE_BAR.search(formula.latex):
            formula = self._in_table(formula, start)
        try:
            expanded = Formula(self._macros.expand(formula.latex), formula.is_display)
            formulas = list(equations.laid_out(expanded))
            for one in formulas:
                to_mathml(equations.unnumbered(one))
        except FormulaError as error:
            raise self._unreadable(start, end, str(error)) from None
        self._formula_line = line
        return "".join(one.placeholder for one in formulas), end

    def _in_table(self, formula: Formula, start: int) -> Formula:
        r"""Read `\|` in a table, where it is GitHub's way to write one bar and LaTeX's for two."""
        is_norm = len(_DOUBLE_BAR.findall(formula.latex)) % 2 == 0
        problem = (
            rf"\| in a table can mean two things, and was read as {'‖' if is_norm else '|'}. "
            r"Write \Vert for two bars, or | for one."
        )
        self._remarks.append(self._error(problem, r"\|", start))
        latex = formula.latex if is_norm else _DOUBLE_BAR.sub("|", formula.latex)
        return Formula(latex, formula.is_display)

    def _unreadable(self, start: int, end: int, reason: str) -> TextError:
        """Return an error on the line of the command at fault, or else where the formula opens."""
        typed = self._text[start:end]
        problem = f"the formula {shorten(typed, 70, placeholder=' …')} cannot be read: {reason}"
        quoted = regex.search(r'"(\\?[a-zA-Z]+)', reason)
        if quoted and quoted[1] in typed:
            return self._error(problem, quoted[1], start + typed.index(quoted[1]))
        return self._error(problem, typed[:2], start)

    def _plain(self, found: regex.Match[str]) -> tuple[str, int]:
        """Check a dollar sign or a backslash that opens no formula, and leave it as it is."""
        start = found.start()
        if opening := _NEVER_CLOSED.match(self._text, start):
            problem = f"the formula that {opening[0]} opens is never closed."
            raise self._error(problem, opening[0], start)
        if command := _TEXT_COMMAND.match(self._text, start):
            problem = f"{command[0]} is LaTeX outside a formula. Use Markdown, or put $ around it."
            if self._text.startswith("{", command.end()):
                raise self._error(problem, command[0], start)
            self._remarks.append(self._error(problem, command[0], start))
        elif _STRAY_DOLLAR.match(self._text, start) and self._line(start) == self._formula_line:
            problem = r"a $ is left over, so a formula may lack one. For a dollar, write \$."
            self._remarks.append(self._error(problem, "$", start))
        return self._sign(found)

    def _sign(self, found: regex.Match[str]) -> tuple[str, int]:
        end = found.end() + 1 if found[0] == "\\" else found.end()  # with the sign that it escapes
        return self._text[found.start() : end], end

    def _emphasis(self, stars: regex.Match[str]) -> str:
        """Markdown wants a space outside stars that have a sign inside. Chinese has no spaces.

        An empty comment does as well, here and on GitHub.
        """
        start, end = stars.span()
        before, after = self._text[start - 1 : start], self._text[end : end + 1]
        if not (before + after).strip():  # a bullet, or a product
            return stars[0]
        emphasis = {(self._text.rfind("\n\n", 0, start), stars[0])}
        self._open_emphases ^= emphasis
        if emphasis <= self._open_emphases:
            return markup.JOINT + stars[0] if _LETTER_AND_SIGN.match(before + after) else stars[0]
        return stars[0] + markup.JOINT if _LETTER_AND_SIGN.match(after + before) else stars[0]

    def _check_footnotes(self) -> None:
        for name, start in self._called.items():
            if name not in self._defined:
                problem = f"this chapter has no line that starts with [^{name}]: for the footnote."
                raise self._error(problem, f"[^{name}]", start)
        for name, start in self._defined.items():
            if name not in self._called:
                problem = f"the footnote [^{name}] is left out, because nothing refers to it."
                self._remarks.append(self._error(problem, f"[^{name}]", start))

    def _line(self, position: int) -> int:
        return self._text.count("\n", 0, position)

    def _error(self, problem: str, typed: str, position: int) -> TextError:
        return TextError(problem, typed, self._text, self._line(position))


def count_cells(row: str) -> int:
    return len(escapedSplit(regex.sub(r"^\||(?<!\\)\|$", "", row.strip(" \t>"))))
