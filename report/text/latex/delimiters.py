"""This module finds formulas as a notebook does, before Jinja or Markdown can misread them."""

import html

import regex

from ..structure import Kind
from .formula import DEFINITION, Formula, pattern

_FORMULA = pattern(
    r"""
      (?<fence> `{3,} | ~{3,} ) [ ]* math [ ]* \n (?<display> .*? ) \n [ \t>]* (?P=fence)
    | \$\$ (?<display> (?&paragraph)+? ) \$\$
    | \$\$ (?<display> (?<loose> (?: \\. | (?&words) | [^$\\] )+? ) )
        \$\$ (?= [ \t]* (?: \n | \Z ) )
    | \\\[ (?<display> (?<bracketed> (?&paragraph)+? ) ) \\\]
    | \\\\\[ (?<display> (?&paragraph)+? ) \\\\\] | \\\\\( (?<inline> (?&paragraph)+? ) \\\\\)
    | (?<display> (?&environment) )
    | \$` (?<inline> [^`]+ ) `\$
    | \$ (?<inline> (?<dollared> (?: (?&words) | \\. | (?!\$) (?&sentence) )++ ) ) \$
    | \\\( (?<inline> (?&paragraph)+? ) \\\)
    | (?<inline> \\ (?:eq)? ref (?&group) )

    (?(DEFINE)
        (?<paragraph> \\. | [^\n\\] | \n (?! [ \t>]* \n ) )
        (?<sentence> [^\n\\] | \n (?! [ \t>]* (?: \n | \| | (?: [-*] | \#+ | \d+\. ) [ ] ) )
            | \n (?<= \\ [a-zA-Z] [^$]* ) (?= [ ]{4,} - ) )
    )"""
)
_SIGN_OF_MATHEMATICS = regex.compile(r"\\[a-zA-Z]|(?<!\\)[_^=]")
_ENTITY = regex.compile(r"&(#\d+|lt|gt|amp);")
_LINE_OF_PROSE = regex.compile(
    r"\n\s*\n(?:#|[^\n\\]*(?:[a-zA-Z]{2,} [a-z]{2,}|\p{Han}{2}|[a-z]{2}:))"
)
_COMMENT = regex.compile(r"(\\.)|%.*")
_TRAILING_COMMENT = regex.compile(r"(?:[ \t]*%.*)?")


def formula_at(text: str, kinds: str, start: int) -> tuple[Formula, int] | None:
    """Return the formula or macro definition that opens here, and where it ends.

    It reaches into no code, and in an HTML block into no tag.
    """
    ends = [Kind.CODE, Kind.TAG] if kinds[start] == Kind.IN_HTML else [Kind.CODE]
    stop = min((kinds + end).index(end, start) for end in ends)
    before = text[text.rfind("\n", 0, start) + 1 : start]
    if found := DEFINITION.match(text, start, stop):
        comment = _TRAILING_COMMENT.match(text, found.end()) or found
        return Formula(_cleaned(found[0], before), is_display=False), comment.end()
    if not (found := _FORMULA.match(text, start, stop)):
        return None
    after = text[found.end() :].partition("\n")[0]
    if found["dollared"] and _are_plain_dollars(before, found["dollared"], after):
        return None
    if found["bracketed"] and _are_plain_brackets(before, found["bracketed"], after):
        return None
    if found["loose"] and _LINE_OF_PROSE.search(found["loose"]):  # it ends at the next one's start
        return None
    latex = _cleaned(found["display"] or found["inline"] or "", before)
    return Formula(latex, is_display=found["display"] is not None), found.end()


def _are_plain_dollars(before: str, inside: str, after: str) -> bool:
    """Tell whether two dollar signs belong to prices, or to names such as $HOME."""
    is_mathematics = bool(_SIGN_OF_MATHEMATICS.search(inside)) and not inside[0].isdigit()
    is_padded = inside[0].isspace() and inside[-1].isspace()
    opening = r"[a-zA-Z\d\\]" if is_padded else r"[a-zA-Z\d\\({|-]"
    second_opens = inside[-1].isspace() and regex.match(opening, after)  # $5 for $x$
    if second_opens and not (is_mathematics and (is_padded or inside.endswith("= "))):
        return True
    precedes_number = after[:1].isdigit()  # $5-$7
    follow_numbers = regex.search(r"\d ?$", before) and regex.fullmatch(r"[ ,.;].*\d ?", inside)
    is_unit = inside[0] == ")" or inside.isspace()  # cost ($)
    return not is_mathematics and bool(precedes_number or follow_numbers or is_unit)


def _are_plain_brackets(before: str, inside: str, after: str) -> bool:
    r"""Tell whether `\[…\]` is Markdown's way to write brackets, as in `\[1\]`."""
    stands_alone = not before.strip(" \t>") and not after.strip()
    if regex.search(r"[a-zA-Z]$", before):  # log\[x_1\]
        return True
    return not (stands_alone or inside[0].isspace() or _SIGN_OF_MATHEMATICS.search(inside))


def _cleaned(latex: str, before: str) -> str:
    """Return a formula on one line, without its comments or the `>` of a quote around it."""
    depth = before[: len(before) - len(before.lstrip(" \t>"))].count(">")
    latex = regex.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", "\n", latex)
    percent = r"(?<=\d)%" if "\n" in latex.strip() else r"(?<!\\)%"  # any other starts a comment
    latex = regex.sub(percent, r"\\%", latex)
    latex = _COMMENT.sub(r"\1", latex)
    latex = _ENTITY.sub(lambda entity: html.unescape(entity[0]), latex)
    latex = " ".join(latex.split())
    return latex + " " if regex.search(r"(?<!\\)\\$", latex) else latex  # it ended with `\ `
