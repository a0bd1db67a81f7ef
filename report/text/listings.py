"""This module gives chapters the source code that they print."""

import re
from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup

import mnistreg
from mnistreg.method_traits import METHODS, function_name
from mnistreg.rule_file import RuleFile, without_folders

from . import excerpts

_PACKAGE = Path(mnistreg.__file__).parent


class Listings:
    """This reads files and imports none, so it runs no user's code and loads no Numba."""

    def __init__(self, methods: Iterable[object]) -> None:
        rules = [rule for rule in methods if isinstance(rule, RuleFile)]
        self._own = {without_folders(rule.written): rule for rule in rules}
        self._own |= {rule.written: rule for rule in rules}

    def listing(self, *names: str) -> Markup:
        """Return functions of `mnistreg.model`, or the rules of methods, as a block of code."""
        code = "\n\n\n".join(map(self._source, names))
        fence = "`" + max(re.findall("``+", code), key=len, default="``")
        return Markup(f"\n{fence}python\n{code}\n{fence}\n\n")

    def _source(self, name: str) -> str:
        if rule := self._own.get(name):
            return excerpts.with_helpers(rule.source, rule.name)
        if name in METHODS:
            function = function_name(name)
            source = _without_types(_read(f"methods/{function}.py"))
            return excerpts.with_helpers(source, function, imports=False)
        model = _read("model.py")
        if name not in excerpts.functions(model):
            known = ", ".join([*excerpts.functions(model), *METHODS, *self._own])
            raise ValueError(f"there is no listing {name!r}; choose from {known}")
        return excerpts.alone(model, name)


def _read(file: str) -> str:
    return (_PACKAGE / file).read_text(encoding="utf-8")


def _without_types(source: str) -> str:
    """Remove the annotations, each of one word, so that a reader can paste the rule."""
    source = re.sub(r"(?m)^(def .*)$", lambda line: re.sub(r": \w+| -> \w+", "", line[0]), source)
    return re.sub(r"(?m)^( +\w+): \w+ =", r"\1 =", source)
