"""This module hides from Jinja the braces that belong to code, to HTML or to LaTeX."""

from functools import lru_cache

import regex

from ..wording.formats import FILTERS
from .latex.delimiters import formula_at
from .structure import Kind, kinds

# What chapters and `page.md` are given, and Jinja's own names.
NAMES = {
    "report", "data", "runs", "experiments", "tables", "findings", "outline", "listing", "setting",
    "is_shown", "say", "figure", "table", "ref", "see", "later", "expect", "own_figures",
    "words", "editions", "contents", "body", "loop", "caller",
}  # fmt: skip

_BRACE = '{{ "{" }}'
_JINJA_OR_OPENING = regex.compile(
    r"""
      \{% [-+]? \s* raw \s* [-+]? %\} .*? endraw | \{\#\# .*? \#\#\} | \{% .*? %\}
    | (?<brace> \{ ) (?= \{ \s* \\ ) | \{\{ (?<value> .*? ) \}\} | \{ (?= [{%] | \#\# )
    | (?<opening> \$ | \\ | ``` | ~~~ )
    """,
    regex.VERBOSE | regex.DOTALL,
)
_BESIDE_FENCE = regex.compile(
    r"(\{%[^%\n]*%\}|\{##) *(?=```|~~~)|(?<=```|~~~) *(\{%[^%\n]*%\}|##\})"
)
_TEMPLATE_LINE = regex.compile(r"(?m)^ *\{(?:%|##|\{-? +(?<name>\w+))")
_FILTER = regex.compile(r"\|\s*\L<names>\b", names=[*FILTERS, "format", "round", "safe"])
_NAME = regex.compile(r"(?<![\w.])[a-zA-Z_]\w*")
_IN_FORMULA = regex.compile(
    r"(?<statement> \{% [-+]? \s* [a-z] .*? %\} ) | \{ (?= % | \{ (?<inside> .*? ) \}\} | \{ )",
    regex.VERBOSE | regex.DOTALL,
)
_DECLARATION = regex.compile(
    r"\{%[-+]?\s*(?:(?:set|for|with)\s([\w\s,]+)|(?:macro|import|from)\s(.*?)%\})"
)
_STRING = regex.compile(r"\"[^\"]*\"|'[^']+'")
_ATTRIBUTE_OR_FILTER = regex.compile(r"[\w\])]\.[a-z_]\w|\|\s*[a-z]{3}")
_WANTS_ARGUMENT = regex.compile(r"(?<=[_^}]|\\[a-zA-Z]+)")


@lru_cache
def protected(source: str) -> tuple[str, list[tuple[int, str]]]:
    """Turn each brace that is not Jinja's into an expression that prints it. No line moves.

    Also return a line and a remark for each value in code that seems meant to be filled in.
    """
    targets = (regex.split(r"\sin\s", "".join(one))[0] for one in _DECLARATION.findall(source))
    declared = {name for target in targets for name in regex.findall(r"\w+", target)}
    known = NAMES | declared
    of_source, remarks = _kinds_in_template(source, known), []
    parts, done, position = [], 0, 0
    while found := _JINJA_OR_OPENING.search(source, position):
        start, position = found.span()
        kind, value = of_source[start], found["value"] or ""
        is_code = kind in (Kind.CODE, Kind.INDENTED)
        names = _NAME.findall(_STRING.sub("", value))
        is_known = bool(_FILTER.search(value)) or not known.isdisjoint(names)
        is_typed = is_code or (kind != Kind.PROSE and not is_known and found[0][:2] == "{{")
        if is_code and is_known and _is_jinja(value, set()):
            problem = (
                f"{found[0]} is in code, and is printed as typed. "
                f"For its value as code, write {{{{ {value.strip()} | code }}}} outside it."
            )
            remarks.append((source.count("\n", 0, start) + 1, problem))
        if found["brace"] or (is_typed and not found["opening"]):
            parts += [source[done:start], _BRACE]
            done = position = start + 1
        elif not found["opening"] or kind not in (Kind.PROSE, Kind.IN_HTML):
            continue
        elif formula := formula_at(source, of_source, start):
            position = formula[1]
            parts += [source[done:start], _in_formula(source[start:position], declared)]
            done = position
        elif found["opening"] == "\\":
            position += 1  # past the sign that it escapes
    return "".join(parts) + source[done:], remarks


def _kinds_in_template(source: str, known: set[str]) -> str:
    """Return the `kinds` of a template's letters, as they will be once Jinja's tags are gone.

    A code block's fence still counts where a statement or a comment touches it. An indented block
    is no code if one of its lines starts with a statement, or with a value that has a known name.
    """
    found = kinds(_BESIDE_FENCE.sub("", source))
    for statement in _BESIDE_FENCE.finditer(source):
        start = statement.start()
        found = found[:start] + Kind.PROSE * len(statement[0]) + found[start:]

    def indented(block: regex.Match[str]) -> str:
        lines = _TEMPLATE_LINE.finditer(source, *block.span())
        is_template = any(line["name"] is None or line["name"] in known for line in lines)
        return Kind.PROSE * len(block[0]) if is_template else block[0]

    return regex.sub(f"{Kind.INDENTED}+", indented, found)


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
