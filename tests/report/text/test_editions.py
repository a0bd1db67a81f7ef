"""The editions differ in their words alone, and a term has the same word wherever it stands."""

import re
import tomllib

import pytest
from folders import ROOT

CHAPTERS = sorted(path.name for path in (ROOT / "templates/en").glob("*.md"))
CALL = re.compile(r"\b(?:say|ref|see|figure|table|listing|later|show\.\w+|each_run)\([^)]*\)")
CONTROL = re.compile(r"\{%-? *((?:if|elif|else|for|call|macro|end)\b.*?) *-?%\}")
CODE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|`.*?`", re.DOTALL)
TERMS = {
    "step size": "步长",
    "epoch": "轮",
    "seed": "种子",
    "gradient descent": "梯度下降",
    "diverge": "发散",
    "distance": "距离",
    "noise": "噪声",
    "penalty": "正则",
    "test set": "测试集",
}


@pytest.mark.parametrize("name", CHAPTERS)
def test_the_editions_make_the_same_calls(name):
    en, zh = ((ROOT / "templates" / code / name).read_text("utf-8") for code in ("en", "zh"))
    assert sorted(CALL.findall(en)) == sorted(CALL.findall(zh))
    assert set(CONTROL.findall(en)) == set(CONTROL.findall(zh))


def texts(language):
    """Every short text of an edition, by its file, table and key."""
    return {
        (path.name, table, key): text
        for path in (ROOT / "templates" / language).glob("*.toml")
        for table, keys in tomllib.loads(path.read_text("utf-8")).items()
        for key, text in keys.items()
    }


@pytest.mark.parametrize(("english", "chinese"), TERMS.items())
def test_a_term_has_one_chinese_word_throughout(english, chinese):
    en, zh = texts("en"), texts("zh")
    places = [place for place, text in en.items() if english in CODE.sub("", text).lower()]
    assert places
    assert [place for place in places if chinese not in zh[place]] == []
