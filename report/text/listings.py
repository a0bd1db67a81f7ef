"""Source code that chapters print."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup

import mnistreg
from mnistreg.method_traits import METHODS
from mnistreg.rule_file import RuleFile

_PACKAGE = Path(mnistreg.__file__).parent


class Listings:
    """Reads files and imports none, so it runs no user's code and loads no Numba."""

    def __init__(self, methods: Iterable[object]) -> None:
        self._own = {rule.written: rule for rule in methods if isinstance(rule, RuleFile)}

    def listing(self, *names: str) -> Markup:
        """Functions of `mnistreg.model`, or the rules of methods, as they are now."""
        code = "\n\n\n".join(map(self._source, names))
        fence = "`" + max(re.findall("``+", code), key=len, default="``")
        return Markup(f"\n{fence}python\n{code}\n{fence}\n\n")

    def _source(self, name: str) -> str:
        if rule := self._own.get(name):
            return _functions(rule.source)[rule.name]
        if name in METHODS:
            return _without_types(_functions_of(f"methods/{name}.py")[name])
        model = _functions_of("model.py")
        if name not in model:
            known = ", ".join([*model, *METHODS, *self._own])
            raise ValueError(f"there is no listing {name!r}; choose from {known}")
        return model[name]


def _functions_of(file: str) -> dict[str, str]:
    return _functions((_PACKAGE / file).read_text(encoding="utf-8"))


def _functions(source: str) -> dict[str, str]:
    lines, found = source.split("\n"), {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            found[node.name] = "\n".join(lines[first - 1 : node.end_lineno])
    return found


def _without_types(function: str) -> str:
    """So that a reader can paste it into a file of rules."""
    signature, body = function.split(":\n", 1)
    return re.sub(r": \w+| -> \w+", "", signature) + ":\n" + body
