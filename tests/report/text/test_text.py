"""Users' text stays text."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from folders import visible_text
from hypothesis import given
from hypothesis import strategies as st
from problems import blobs

from report.text import markup, typed
from report.wording import formats

NASTY = [
    "<script>",
    "$$",
    "a|b",
    "=1+1",
    "{{ x }}",
    "../x",
    "批量",
    "$x$ *y*",
    r"`@0@`\([^b]",
    '"&amp;\\',
]


def test_names_stay_text_everywhere(folder):
    quoted = [json.dumps(name) for name in NASTY]
    folder.save(blobs(300, 400, classes=10))
    title = " ".join(NASTY)
    folder.settings(
        "".join(
            f"[experiments.{name}]\nname = {name}\nbatch_size = [50, 100]\nstep_size = 1\n"
            for name in quoted[:1]
        )
        + "".join(
            f"[experiments.{name}]\nname = {name}\nbatch_size = 50\nstep_size = 1\n"
            for name in quoted[1:]
        ),
        top=f"title = {json.dumps(title)}\nauthor = {json.dumps(title)}",
        data=f'source = "data.npz"\nclass_names = [{", ".join(quoted)}]',
    )
    said, page = folder.build(), folder.read("index.html")
    assert page.count("<script") == 1
    assert folder.read("explore.html").count("<script") == 9
    markdown = visible_text(markup.to_html(re.sub(r"\$`.*?`\$", "", folder.read("report.md"))))
    drawn = [
        node.text for node in ElementTree.fromstring(folder.read("figures/confusion-1.svg")).iter()
    ]
    for name in NASTY:
        assert name in said.out
        assert name in drawn
        for text in (folder.text(), markdown):
            assert f"Every step of “{name}”" in text
            assert title in text
    assert folder.table("summary.csv").experiment.unique().tolist() == [
        n.replace("=", "'=") for n in NASTY
    ]
    assert all(re.fullmatch(r"([\w-]+/)*[\w.-]+", name, re.ASCII) for name in folder.site())
    assert sorted(path.name for path in folder.path.iterdir()) == [
        ".cache",
        "data.npz",
        "output",
        "report.toml",
        "templates",
    ]


@given(st.text(" \\`*_[]()<>&|$~#!-+=.1a批\"'{}:;^：", min_size=1, max_size=12).filter(str.strip))
def test_any_text_survives_markdown(text):
    escaped, plain = formats.in_markdown(text), " ".join(text.split())
    for source in (
        f"{escaped}",
        f"## {escaped}",
        f"- {escaped}",
        f"| {escaped} |\n|---|",
        f"[{escaped}](x)",
    ):
        rendered = markup.to_html(typed.prepare(source).text)
        assert visible_text(rendered) == plain
        assert "<code" not in rendered


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1", "'=1"), ("@a", "'@a"), ("+A1", "'+A1"), (" -x", "' -x"), ("-1", "-1"), ("a=", "a=")],
)
def test_spreadsheet_cells(text, cell):
    assert formats.in_spreadsheet(text) == cell


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (formats.number, 1.6975, "1.70"), (formats.number, 999.9, "1,000"),
        (formats.number, 1.82e-9, "1.82×10⁻⁹"), (formats.number, np.nan, "—"),
        (formats.exact, 0.015625, "0.015625"), (formats.exact, 1e-5, "10⁻⁵"),
        (formats.exact, 255.0, "255"), (formats.percent, 0.9195, "91.95%"),
    ],
)  # fmt: skip
def test_numbers(show, value, text):
    assert show(value) == text
