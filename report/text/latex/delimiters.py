"""Finds the formulas in a text before Markdown reads it, as a notebook does."""

import html

import regex

from .formula import Formula, pattern

_FORMULA = pattern(
    r"""
      (?<fence> `{3,} | ~{3,} ) [ ]* math [ ]* \n (?<display> .*? ) \n [ \t>]* (?P=fence)
    | \$\$ (?<display> (?&paragraph)+? ) \$\$
    | \$\$ (?<display> (?: \\. | (?&words) | [^$\\] )+? ) \$\$ (?= [ \t]* (?: \n | \Z ) )
    | \\\[ (?<display> (?<bracketed> (?&paragraph)+? ) ) \\\]
    | (?<display> (?&environment) )
    | \$` (?<inline> [^`]+ ) `\$
    | \$ (?<inline> (?<dollared> (?: (?&words) | \\. | (?!\$) (?&sentence) )++ ) ) \$
    | \\\( (?<inline> (?&paragraph)+? ) \\\)
    | (?<inline> \\ (?:eq)? ref (?&group) )
    | (?<inline> \\ (?: (?:re)?newcommand | providecommand | DeclareMathOperator | def(?=\\) ) \*?
        (?: (?&command) | (?&group) | \[ [^\]]* \] | \#\d | [ ] (?=[\[{]) )+ )

    (?(DEFINE)
        (?<paragraph> \\. | [^\n\\] | \n (?! [ \t>]* \n ) )
        (?<sentence> [^\n\\] | \n (?! [ \t>]* (?: \n | \| | (?: [-*] | \#+ | \d+\. ) [ ] ) ) )
    )"""
)
_SIGN_OF_MATHEMATICS = regex.compile(r"\\[a-zA-Z]|(?<!\\)[_^=]")
_ENTITY = regex.compile(r"&(#\d+|lt|gt|amp);")
# In one line, `95%` is meant as it reads. Otherwise `%` starts a comment.
_PERCENT = regex.compile(r"(?<=\d)%")
_COMMENT = regex.compile(r"(\\.)|%.*")


def formula_at(text: str, start: int) -> tuple[Formula, int] | None:
    """The formula that opens here, and where it ends."""
    found = _FORMULA.match(text, start)
    if not found:
        return None
    before = text[text.rfind("\n", 0, start) + 1 : start]
    after = text[found.end() :].partition("\n")[0]
    if found["dollared"] and _is_prose(before, found["dollared"], after):
        return None
    if found["bracketed"] and not _SIGN_OF_MATHEMATICS.search(found["bracketed"]):
        stands_alone = not before.strip(" \t>") and not after.strip()
        if not stands_alone:  # Markdown's way to write [1]
            return None
    latex = _cleaned(found["display"] or found["inline"] or "", before)
    return Formula(latex, is_display=found["display"] is not None), found.end()


def _is_prose(before: str, inside: str, after: str) -> bool:
    """Whether two dollar signs belong to prices, or to names such as $HOME."""
    is_mathematics = bool(_SIGN_OF_MATHEMATICS.search(inside)) and not inside[0].isdigit()
    if inside[-1].isspace() and regex.match(r"[a-zA-Z\d\\({|-]", after):  # it opens the next one
        return True
    if after[:1].isdigit():
        return not is_mathematics
    follows_number = regex.search(r"\d ?$", before) and inside[0] in " ,.;"
    return not is_mathematics and bool(follows_number or inside[0] == ")" or inside.isspace())


def _cleaned(latex: str, before: str) -> str:
    """On one line, without the marks of the quote that it stands in, or its comments."""
    depth = before[: len(before) - len(before.lstrip(" \t>"))].count(">")
    latex = regex.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", "\n", latex)
    if "\n" not in latex.strip():
        latex = _PERCENT.sub(r"\\%", latex)
    latex = _COMMENT.sub(r"\1", latex)
    latex = _ENTITY.sub(lambda entity: html.unescape(entity[0]), latex)
    latex = " ".join(latex.split())
    return latex + " " if regex.search(r"(?<!\\)\\$", latex) else latex  # it ended with `\ `
