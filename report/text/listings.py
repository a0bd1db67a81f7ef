"""This module extracts the source code that chapters print. Nothing is run."""

import ast
import builtins
import re
import symtable
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup

import mnistreg
from mnistreg.method_traits import METHODS, function_name
from mnistreg.rule_file import RuleFile, locate, names_a_rule, parsed, without_folders

from ..wording.formats import as_code

_PACKAGE = Path(mnistreg.__file__).parent

_DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
_ANY = "*"  # as a name that an import binds
_IMPORTS = ast.Import, ast.ImportFrom


class Listings:
    """This reads files and imports none, so it runs no user's code and loads no Numba."""

    def __init__(self, methods: Iterable[object], folder: Path) -> None:
        self._folder = folder
        rules = [rule for rule in methods if isinstance(rule, RuleFile)]
        self._own = {without_folders(rule.written): rule for rule in rules}
        self._own |= {rule.written: rule for rule in rules}

    def listing(self, *names: str) -> Markup:
        """Return the model's functions, methods' rules or a user's functions, as a code block."""
        return as_code("\n\n\n".join(map(self._source, names)), "python")

    def _source(self, name: str) -> str:
        if rule := self._own.get(name):
            return with_helpers(rule.source, rule.name)
        if names_a_rule(name):
            return _of_user(locate(name, self._folder), name.rpartition(":")[2])
        if name in METHODS:
            function = function_name(name)
            source = _without_types(_read(f"methods/{function}.py"))
            return with_helpers(source, function, imports=False)
        model = _read("model.py")
        if name not in functions(model):
            known = ", ".join([*functions(model), *METHODS, "FILE.py:FUNCTION", "FILE.py:CLASS"])
            raise ValueError(f"there is no listing {name!r}; choose from {known}")
        return alone(model, name)


def _of_user(path: Path, name: str) -> str:
    source, tree = parsed(path)
    if name not in (known := [node.name for node in tree.body if isinstance(node, _DEFINITIONS)]):
        raise ValueError(f"{path} has no function {name}. It has {', '.join(known) or 'none'}")
    return with_helpers(source, name)


def _read(file: str) -> str:
    return (_PACKAGE / file).read_text(encoding="utf-8")


def _without_types(source: str) -> str:
    """Remove the annotations, each of one word, so that a reader can paste the rule."""
    source = re.sub(r"(?ms)^def .*?:$", lambda head: re.sub(r": \w+| -> \w+", "", head[0]), source)
    return re.sub(r"(?m)^( +\w+): \w+ =", r"\1 =", source)


@lru_cache
def functions(source: str) -> list[str]:
    return [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]


@lru_cache
def alone(source: str, name: str) -> str:
    nodes = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return _text(source, [node for node in nodes if node.name == name][-1:])


@lru_cache
def with_helpers(source: str, name: str, imports: bool = True) -> str:
    """Return a function with the helpers, constants and imports that it needs, in order."""
    statements = [node for node in ast.parse(source).body if not _is_for_scripts(node)]
    uses = {node: _used(node) for node in statements}
    needed, kept = {name, _ANY}, set[ast.stmt]()
    while new := {node for node in statements if needed & _changed(node)} - kept:
        kept |= new
        needed = needed.union(*(uses[node] for node in new))
        needed |= {node.name for node in new if isinstance(node, _DEFINITIONS)}
    in_order = (node for node in statements if node in kept)
    return _text(source, [node for node in in_order if imports or not isinstance(node, _IMPORTS)])


def _is_for_scripts(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _symbols(node: ast.stmt) -> symtable.SymbolTable:
    return symtable.symtable(ast.unparse(node), "", "exec")


def _used(node: ast.stmt) -> set[str]:
    """Return the file's global names that a statement reads."""

    def within(scope: symtable.SymbolTable) -> Iterator[str]:
        for symbol in scope.get_symbols():
            if symbol.is_referenced() and symbol.is_global():
                yield symbol.get_name()
        for inner in scope.get_children():
            yield from within(inner)

    return set(within(_symbols(node)))


def _changed(node: ast.stmt) -> set[str]:
    """Return the names that a statement binds, or may alter as `TABLE[0] = 1` and `f()` do."""
    if isinstance(node, ast.ImportFrom) and node.names[0].name == _ANY:
        return {_ANY}
    symbols = _symbols(node).get_symbols()
    names = {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
    names.update(*(part.names for part in ast.walk(node) if isinstance(part, ast.Global)))
    if isinstance(node, _DEFINITIONS):
        return names
    for part in ast.walk(node):
        is_target = isinstance(getattr(part, "ctx", None), ast.Store)
        target = part.value if isinstance(part, ast.Expr) else part if is_target else None
        if isinstance(target, ast.Call):
            target = target.func
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name) and not hasattr(builtins, target.id):
            names.add(target.id)
    return names


def _text(source: str, nodes: Sequence[ast.stmt]) -> str:
    """Return the source of these statements, each with the comment above it, spaced as usual."""
    lines, text, stop, last = source.split("\n"), "", 0, None
    for node in nodes:
        first = min(one.lineno for one in [node, *getattr(node, "decorator_list", ())]) - 1
        while first > stop and lines[first - 1].startswith("#"):
            first -= 1
        if (end := node.end_lineno or 0) <= stop:  # after a semicolon
            continue
        if isinstance(node, _DEFINITIONS) or isinstance(last, _DEFINITIONS):
            text += "\n\n"
        elif first > stop:
            text += "\n"
        text += "\n".join(lines[first:end]) + "\n"
        stop, last = end, node
    return text.strip("\n")
