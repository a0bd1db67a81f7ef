"""This module keeps Jinja from taking a formula's `{{` for its own, as in `x^{{10}}`."""

import regex

from .delimiters import formula_at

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
