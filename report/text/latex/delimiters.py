"""This module finds formulas as a notebook does, before Jinja or Markdown can misread them."""

import html
from functools import lru_cache

import regex

from .formula import DEFINITION, Formula, pattern

_FORMULA = pattern(
    r"""
      (?<fence> `{3,} | ~{3,} ) [ ]* math [ ]* \n (?<display> .*? ) \n [ \t>]* (?P=fence)
    | \$\$ (?<display> (?&paragraph)+? ) \$\$
    | \$\$ (?<display> (?<loose> (?: \\. | (?&words) | [^$\\] )+? ) )
        \$\$ (?= [ \t]* (?: \n | \Z ) )
    | \\\[ (?<display> (?<bracketed> (?&paragraph)+? ) ) \\\]
    | (?<display> (?&environment) )
    | \$` (?<inline> [^`]+ ) `\$
    | \$ (?<inline> (?<dollared> (?: (?&words) | \\. | (?!\$) (?&sentence) )++ ) ) \$
    | \\\( (?<inline> (?&paragraph)+? ) \\\)
    | (?<inline> \\ (?:eq)? ref (?&group) )

    (?(DEFINE)
        (?<paragraph> \\. | [^\n\\] | \n (?! [ \t>]* \n ) )
        (?<sentence> [^\n\\] | \n (?! [ \t>]* (?: \n | \| | (?: [-*] | \#+ | \d+\. ) [ ] ) ) )
    )"""
)
_SIGN_OF_MATHEMATICS = regex.compile(r"\\[a-zA-Z]|(?<!\\)[_^=]")
_ENTITY = regex.compile(r"&(#\d+|lt|gt|amp);")
_LINE_OF_PROSE = regex.compile(
    r"\n\s*\n(?:#|[^\n\\]*(?:[a-zA-Z]{2,} [a-z]{2,}|\p{Han}{2}|[a-z]{2}:))"
)
_COMMENT = regex.compile(r"(\\.)|%.*")
_TRAILING_COMMENT = regex.compile(r"(?:[ \t]*%.*)?")

_BRACE = '{{ "{" }}'
_JINJA_OR_OPENING = regex.compile(
    r"""
      \{% [-+]? \s* raw \s* [-+]? %\} .*? endraw | \{\#\# .*? \#\#\} | \{% .*? %\}
    | (?<brace> \{ ) (?= \{ \s* \\ ) | \{\{ .*? \}\}
    | (?<opening> \$ | \\ | ``` | ~~~ )
    """,
    regex.VERBOSE | regex.DOTALL,
)
_IN_FORMULA = regex.compile(
    r"(?<statement> \{% [-+]? \s* [a-z] .*? %\} ) | \{ (?= % | \{ (?<inside> .*? ) \}\} | \{ )",
    regex.VERBOSE | regex.DOTALL,
)
_DECLARATION = regex.compile(r"\{%[-+]?\s*(?:(?:set|for|with)\s([\w\s,]+)|macro\s(.*?)%\})")
_STRING = regex.compile(r"\"[^\"]*\"|'[^']+'")
_ATTRIBUTE_OR_FILTER = regex.compile(r"[\w\])]\.[a-z_]\w|\|\s*[a-z]{3}")
_WANTS_ARGUMENT = regex.compile(r"(?<=[_^}]|\\[a-zA-Z]+)")


def formula_at(text: str, start: int) -> tuple[Formula, int] | None:
    """Return the formula or macro definition that opens here, and where it ends."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    if found := DEFINITION.match(text, start):
        comment = _TRAILING_COMMENT.match(text, found.end()) or found
        return Formula(_cleaned(found[0], before), is_display=False), comment.end()
    if not (found := _FORMULA.match(text, start)):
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
    if second_opens and not (is_padded and is_mathematics):
        return True
    precedes_number = after[:1].isdigit()  # $5-$7
    follow_numbers = regex.search(r"\d ?$", before) and regex.fullmatch(r"[ ,.;].*\d ?", inside)
    is_unit = inside[0] == ")" or inside.isspace()  # cost ($)
    return not is_mathematics and bool(precedes_number or follow_numbers or is_unit)


def _are_plain_brackets(before: str, inside: str, after: str) -> bool:
    r"""Tell whether `\[…\]` is Markdown's way to write brackets, as in `\[1\]`."""
    stands_alone = not before.strip(" \t>") and not after.strip()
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


@lru_cache
def protected(source: str) -> str:
    """Return a template with LaTeX's braces as expressions that print them. No line moves."""
    targets = (regex.split(r"\sin\s", "".join(one))[0] for one in _DECLARATION.findall(source))
    declared = {name for target in targets for name in regex.findall(r"\w+", target)}
    parts, done, position = [], 0, 0
    while found := _JINJA_OR_OPENING.search(source, position):
        start, position = found.span()
        if found["brace"]:
            parts += [source[done:start], _BRACE]
            done = position
        elif found["opening"] and (formula := formula_at(source, start)):
            position = formula[1]
            parts += [source[done:start], _in_formula(source[start:position], declared)]
            done = position
        elif found["opening"] == "\\":
            position += 1  # past the sign that it escapes
    return "".join(parts) + source[done:]


def _in_formula(typed: str, declared: set[str]) -> str:
    """Protect a formula's braces. A value that is a command's argument gets a pair."""
    parts, done = [], 0
    while found := _IN_FORMULA.search(typed, done):
        parts.append(typed[done : found.start()])
        done, inside = found.end(), found["inside"]
        if found["statement"]:
            parts.append(found[0])
        elif inside and _is_jinja(inside, declared):
            done = found.end("inside") + len("}}")
            value = typed[found.start() : done]
            is_argument = _WANTS_ARGUMENT.match(typed, found.start())
            parts.append(f"{_BRACE}{value}}}" if is_argument else value)
        else:
            parts.append(_BRACE)
    return "".join(parts) + typed[done:]


def _is_jinja(inside: str, declared: set[str]) -> bool:
    code = _STRING.sub("", inside)
    if regex.search(r"[\\{}]", code):
        return False
    is_spaced = regex.fullmatch(r"-?\s.*\s-?", inside, regex.DOTALL)
    names = set(regex.findall(r"[a-zA-Z_]\w*", code))
    are_declared = names and names <= declared
    return bool(is_spaced or are_declared or '"' in inside or _ATTRIBUTE_OR_FILTER.search(code))
