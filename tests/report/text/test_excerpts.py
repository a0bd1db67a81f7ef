import pytest
from folders import MINE

from report.support.errors import InputError
from report.text.listings import with_helpers

USED = """import numpy as np
from math import pi as half_turn

# How far a step may go.
LIMIT = 2 * half_turn  # radians
SCALE = 1; SHIFT = 0
TABLE = {}
TABLE["a"] = [SCALE]
TABLE["a"].append(SHIFT)


class Box:
    size = LIMIT


def twice(function):
    return function


@twice
def clipped(g):
    return np.clip(g, -Box.size, Box.size) if g.size else clipped(TABLE)


def mine(theta, gradient, batches, rate=SCALE):
    for batch, unused in batches:
        yield theta - unused * clipped(gradient(theta, batch))"""


def test_a_rule_comes_with_all_that_it_uses_and_nothing_else():
    others = "\n\n\nunused = 3\nimport os\nprint(LIMIT)\ndef batch(): return mine\n"
    script = "if __name__ == '__main__':\n    LIMIT = 0\n"
    assert with_helpers(f'"""My rules."""\n{USED}{others}{script}', "mine") == USED


def test_a_name_that_is_bound_in_a_block_brings_the_block():
    block = "try:\n    from fast import norm\nexcept ImportError:\n    norm = abs"
    source = f"{block}\n\n\ndef mine(theta):\n    yield [norm(x) for x in theta]"
    assert with_helpers(source, "mine") == source


def test_what_may_bind_a_name_unseen_comes_too():
    set_up = "def set_up():\n    global TABLE\n    TABLE = [1]\n\n\nset_up()"
    source = f"from math import *\n\n\n{set_up}\n\n\ndef mine():\n    print(sqrt(TABLE[0]))"
    assert with_helpers(f"{source}\nprint(1)", "mine") == source


def test_any_function_of_a_users_file_is_listed_and_not_run(writing):
    code = "import os\n\n\ndef mine(x):\n    return f'{{x}}' + os.sep"
    writing.folder.write("src/mine.py", f"raise SystemExit\n{code}\n\n\ndef other(): pass\n")
    assert (
        writing.compose('{{ listing("src/mine.py:mine") }}').markdown == f"```python\n{code}\n```"
    )


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("good.py:b", "has no function b. It has a"),
        ("bad.py:a", "bad.py, line 2: "),
        ("gone.py:a", "gone.py: No such file"),
    ],
)
def test_what_cannot_be_listed_is_named(writing, name, phrase):
    writing.folder.write("good.py", "def a(): pass")
    writing.folder.write("bad.py", "def a(): pass\n%matplotlib inline")
    with pytest.raises(InputError, match=f"mine.md, line 1: .*{phrase}"):
        writing.compose(f'{{{{ listing("{name}") }}}}')


def test_an_edit_to_a_listed_file_reaches_the_page(folder):
    folder.write(MINE, '{{ listing("mine.py:f") }}')
    for value in ("11", "22"):
        folder.write("mine.py", f"def f(): return {value}")
        folder.build()
        assert f"return {value}" in folder.text()
