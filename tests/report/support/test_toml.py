import pytest

from report.support.errors import InputError
from report.support.toml import read_toml

RUNS = """runs = [
  { batch_size = 1, name = "a]b, {c" },  # it's [first
  { batch_size = 2 },
]
[experiments.next]
l2 = 0
"""


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (RUNS.replace('" },', '" }'), "A comma or a closing bracket is missing"),
        (RUNS.replace("1,", "1"), "A comma or a closing bracket is missing"),
        (RUNS.replace("= 2", "= full"), "Text needs quotes"),
        ("seed = [1, 2", "A comma or a closing bracket is missing"),
        ("seed = [0.1, .5]", "Write numbers like 0.5"),
        ("l2 = 0,5", "Write numbers like 0.5"),
        ("l2 = 10^-3", "Write numbers like 0.5"),
        ("l2\u00a0= 1", "no-break"),
        ("\u200bl2 = 1", "invisible"),
        ("pdf = True", "small letters"),
        ("title = Li's report, part 2", "Text needs quotes"),
        ("source = data/2024/train.csv", "Text needs quotes"),
        ("source = ./train.csv", "Text needs quotes"),
        ("title = “Mine”", "plain quotes"),
        ('title = "“你好”，世界" x = 1', "x = 1"),  # no hint: the last line is the faulty one
    ],
)
def test_a_slip_gets_its_own_hint(tmp_path, text, hint):
    (path := tmp_path / "report.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as refusal:
        read_toml(path)
    assert hint in str(refusal.value).splitlines()[-1]
