"""Imports go one way. docs/architecture.md has the same order."""

import ast
import re
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest
from folders import ROOT

from mnistreg.method_traits import METHOD_OPTIONS, METHODS

# A part may import those after it, and none before.
LAYERS = {
    "report": [
        "commands", "build", "first_page", "changes", "site", "text", "studies", "figures",
        "findings", "tables", "wording", "runs", "config", "support",
    ],
    "mnistreg": [
        "plotting", "checking", "studies", "loops", "training", "tuning", "optimum", "tracking",
        "methods", "flattening", "objective", "kernels", "step_search", "results",
        "classifier", "model", "settings", "batching", "method_traits",
        "rule_file", "data", "extras", "fingerprint", "arrays",
    ],
}  # fmt: skip
# Each method or study has its own of these, under the same name.
ROLES = {"Compiled", "Keys"}


@cache
def sources(package):
    paths = (path.relative_to(ROOT) for path in (ROOT / package).rglob("*.py"))
    return {path: ast.parse((ROOT / path).read_text(encoding="utf-8")) for path in paths}


def imports(package):
    """For each module, all that it imports, also inside functions."""
    found = {}
    for path, tree in sources(package).items():
        parts = path.with_suffix("").parts
        names = found[".".join(parts).removesuffix(".__init__")] = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                for alias in node.names:
                    inner = ROOT.joinpath(*base.split("."), alias.name)
                    is_module = inner.is_dir() or inner.with_suffix(".py").is_file()
                    names.add(f"{base}.{alias.name}" if is_module else base)
    return found


@pytest.mark.parametrize(("package", "layers"), LAYERS.items(), ids=LAYERS)
def test_a_part_imports_only_later_ones(package, layers):
    modules = imports(package)
    del modules[package]  # it gathers the public names
    assert {module.split(".")[1] for module in modules} == set(layers)
    for module, names in modules.items():
        allowed = layers[layers.index(module.split(".")[1]) :]
        for name in names:
            top, *below = name.split(".")
            assert top != package or (below and below[0] in allowed), (module, name)


@pytest.mark.parametrize("package", ["mnistreg", "report"])
def test_there_is_no_cycle(package):
    modules = imports(package)
    assert set(modules) <= set(TopologicalSorter(modules).static_order())


def test_the_mathematics_knows_nothing_of_reports_terminals_or_clusters():
    foreign = {"report", "tomllib", "rich", "jinja2", "multiprocessing", "distributed", "torch"}
    for module, names in imports("mnistreg").items():
        assert not {name.partition(".")[0] for name in names} & foreign, module


def nodes(kind):
    for package in LAYERS:
        for path, tree in sources(package).items():
            yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kind))


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert {name for name, count in names.items() if count > 1} == ROLES


def test_a_method_is_named_only_where_it_is_declared():
    names = set(METHODS) - set(METHOD_OPTIONS)  # "momentum" is a setting too
    naming = {path.as_posix() for path, node in nodes(ast.Constant) if node.value in names}
    assert naming == {
        "mnistreg/method_traits.py",
        "report/config/planning.py",  # one method is no part of a run's id
        "report/text/chapters.py",  # a chapter is called "sgd"
    }


def test_no_chapter_tests_for_a_method_by_its_name():
    chapters = "".join(path.read_text("utf-8") for path in (ROOT / "templates").rglob("*.md"))
    conditions = re.findall(r"\{%-? *(?:el)?if (.*?)%\}", chapters)
    quoted = {word for condition in conditions for word in re.findall(r'"([\w-]+)"', condition)}
    assert "equal_work" in quoted
    assert quoted & set(METHODS) == set()
