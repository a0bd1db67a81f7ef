"""Keeps Jinja from taking a formula's `{{` for its own, as in `x^{{10}}`."""

import regex

from .delimiters import formula_at

_JINJA_OR_OPENING = regex.compile(
    r"""
      \{% [-+]? \s* raw \s* [-+]? %\} .*? endraw | \{\#\# .*? \#\#\} | \{% .*? %\} | \{\{ .*? \}\}
    | (?<opening> \$ | \\ | ``` | ~~~ )
    """,
    regex.VERBOSE | regex.DOTALL,
)
_STATEMENT = regex.compile(r"\{%[-+]?\s*(?:set|for|macro|call|with|from|import)\b(.*?)%\}", regex.S)
_BRACE = regex.compile(r"\{%[-+]?\s*[a-z].*?%\}|(?<brace>\{)(?=[{%])", regex.DOTALL)
_STRING = regex.compile(r"\"[^\"]*\"|'[^']+'")
_LOOKUP = regex.compile(r"\s*[a-z_]\w{2,}\s*[.\[(|]")  # such as `runs[0]`; `f(x)` is mathematics


def protected(source: str) -> str:
    """The template, with LaTeX's braces as expressions that give them. No line moves."""
    if "{{" not in source or not regex.search(r"[$\\]|math\n", source):
        return source
    declared = {
        name
        for statement in _STATEMENT.findall(source)
        for name in regex.findall(r"\w+", regex.split(r"\sin\s", statement)[0])
    }
    parts, done, position = [], 0, 0
    while found := _JINJA_OR_OPENING.search(source, position):
        position = found.end()
        if not found["opening"]:
            continue
        if formula := formula_at(source, found.start()):
            position = formula[1]
            typed = source[found.start() : position]
            parts += [source[done : found.start()], _in_formula(typed, declared)]
            done = position
        elif found["opening"] == "\\":
            position += 1
    return "".join(parts) + source[done:]


def _in_formula(typed: str, declared: set[str]) -> str:
    def brace(found: regex.Match[str]) -> str:
        if not found["brace"]:
            return found[0]
        inside, closing, _ = typed[found.end() + 1 :].partition("}}")
        is_double = typed[found.end()] == "{"
        return "{" if is_double and _is_jinja(inside, closing, declared) else '{{ "{" }}'

    return _BRACE.sub(brace, typed)


def _is_jinja(inside: str, closing: str, declared: set[str]) -> bool:
    """Spaces on both sides make it so, as does a string, a look-up, or a name that was set."""
    code = _STRING.sub("", inside)
    if regex.search(r"[\\{}]", code):
        return False
    if regex.fullmatch(r"-?\s.*\s-?", inside, regex.DOTALL) or _LOOKUP.match(code):
        return True
    names = set(regex.findall(r"[a-zA-Z_]\w*", code))
    return '"' in inside or (bool(names) and names <= declared) or not closing
