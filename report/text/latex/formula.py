"""This module has a formula, its placeholder in Markdown, and a chapter's own macros."""

from collections.abc import Callable
from dataclasses import dataclass

import regex

_PARTS = r"""(?(DEFINE)
    (?<group> \{ (?: \\. | [^{}\\] | (?&group) )*+ \} )
    (?<command> \\ (?: [a-zA-Z]+ | . ) )
    (?<argument> (?&group) | (?&command) | [^\s{}] )
    (?<words> \\ (?: text(?:rm|bf|it|sf|tt|normal|up)? | [mh]box ) \s* (?&group) )
    (?<environment> \\begin\{
        (?: (?&environment) | \\(?!begin\{|end\{). | [^\\] )*+ \\end\{[^}]*\} )
)"""
PLACEHOLDER = regex.compile("\x06([ID])([0-9a-f]*)\x03")


def pattern(source: str) -> regex.Pattern[str]:
    """Compile a verbose pattern, which may use `(?&group)` and the other parts above."""
    return regex.compile(f"{source}\n{_PARTS}", regex.VERBOSE | regex.DOTALL)


def outside_groups(source: str) -> regex.Pattern[str]:
    """Compile a pattern that finds nothing within braces or environments."""
    return pattern(rf"{source} | (?: (?&environment) | (?&group) | \\. ) (*SKIP)(*FAIL)")


TAG = pattern(r"\\tag (?<star> \*? ) \s* (?<text> (?&argument) )")


def unwrapped(argument: str) -> str:
    return argument[1:-1] if argument.startswith("{") else argument


class FormulaError(ValueError):
    """Its message says why a formula cannot be read, and quotes any command at fault."""


@dataclass(frozen=True)
class Formula:
    latex: str
    is_display: bool

    @property
    def placeholder(self) -> str:
        """Return one word for Markdown, which would read the formula's bars, stars and lines."""
        return f"\x06{'D' if self.is_display else 'I'}{self.latex.encode().hex()}\x03"

    @classmethod
    def of(cls, found: regex.Match[str]) -> "Formula":
        return cls(bytes.fromhex(found[2]).decode(), found[1] == "D")


def replace_placeholders(text: str, replacement: Callable[[Formula], str]) -> str:
    return PLACEHOLDER.sub(lambda found: replacement(Formula.of(found)), text)


DEFINITION = pattern(
    r"""
      \\ (?<kind> (?:re)?newcommand | providecommand | DeclareMathOperator ) (?<star> \*? ) \s*
        \{? \s* (?<name> (?&command) ) \s* \}? \s*
        (?: \[ (?<count> \d ) \] \s* (?: \[ (?<default> [^\]]* ) \] \s* )? )?
        (?<body> (?&argument) )
    | \\ g?def \s* (?<name> (?&command) ) \s* (?: \# (?<count> \d ) )* (?<body> (?&group) )
    | \\ let \s* (?<name> (?&command) ) [\s=]* (?<body> (?&command) )
    """
)
_COMMAND = pattern("(?&command)")
_ARGUMENT = pattern(r"\s* ((?&argument))")
_OPTION = pattern(r"\s* \[ ([^\]]*) \]")
_MOST_EXPANSIONS = 1000
# Commands that Overleaf or math-core know, and GitHub does not.
_PACKAGES = r"""
    \def\bm{\boldsymbol} \def\mathds{\mathbb} \def\mathbbm{\mathbb} \def\mbox{\text}
    \def\ensuremath#1{{#1}} \def\nicefrac#1#2{{#1}/{#2}}
    \DeclareMathOperator*{\argmin}{arg\,min} \DeclareMathOperator*{\argmax}{arg\,max}
    \def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}}
"""


@dataclass(frozen=True)
class _Macro:
    body: str
    count: int
    default: str | None  # of the first argument, if that is optional


class Macros:
    def __init__(self) -> None:
        self._known: dict[str, _Macro] = {}
        self.expand(_PACKAGES)

    def expand(self, latex: str) -> str:
        """Write out the macros in a formula. Learn any definitions in it, and take them out."""
        position, expansions = 0, 0
        while command := _COMMAND.search(latex, position):
            position = command.start()
            if definition := DEFINITION.match(latex, position):
                self._learn(definition)
                latex = latex[:position] + latex[definition.end() :]
            elif command[0] in self._known:
                if (expansions := expansions + 1) > _MOST_EXPANSIONS:
                    raise FormulaError(f'"{command[0]}" is defined by itself, and never ends.')
                latex = _joined(latex[:position], self._applied(command[0], latex[command.end() :]))
            else:
                position = command.end()
        return latex if latex.endswith("\\ ") else latex.strip()

    def _learn(self, definition: regex.Match[str]) -> None:
        body = unwrapped(definition["body"])
        if definition["kind"] == "DeclareMathOperator":
            body = rf"\operatorname{definition['star']}{{{body}}}"
        if definition["kind"] != "providecommand" or definition["name"] not in self._known:
            count = int(definition["count"] or 0)
            self._known[definition["name"]] = _Macro(body, count, definition["default"])

    def _applied(self, name: str, rest: str) -> str:
        """Return a macro's body, filled in with the arguments that start `rest`, and the rest."""
        macro, arguments = self._known[name], []
        if macro.default is not None:
            given = _OPTION.match(rest)
            arguments.append(given[1] if given else macro.default)
            rest = rest[given.end() :] if given else rest
        while len(arguments) < macro.count:
            if not (given := _ARGUMENT.match(rest)):
                raise FormulaError(f'"{name}" needs {macro.count} in braces after it.')
            arguments.append(unwrapped(given[1]))
            rest = rest[given.end() :]
        values = {f"#{number}": value for number, value in enumerate(arguments, 1)}
        parts = (values.get(part, part) for part in regex.split(r"(#\d)", macro.body))
        return _joined(*parts, rest)


def _joined(*parts: str) -> str:
    """Join parts, with a space where a command would run into the next part's first letter."""
    whole = ""
    for part in parts:
        runs_on = part[:1].isalpha() and regex.search(r"\\[a-zA-Z]+$", whole)
        whole += f" {part}" if runs_on else part
    return whole
