"""A student follows the guide, and types just what it shows."""

import re
import shlex
import subprocess
import sys
from textwrap import dedent

import nbformat
import numpy as np
import pandas as pd
import pytest
from folders import ROOT, command, visible_text
from nbformat import v4
from tools import program


def blocks(heading, language):
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    section = guide.partition(f"\n## {heading}\n")[2]
    return list(map(dedent, re.findall(f"```{language}\n(.*?) *```", section, re.DOTALL)))


def typed(line):
    name, *words = shlex.split(line)
    said = command(*words)
    assert (name, said.status) == ("mnistreg", 0), said.err
    return said


@pytest.fixture
def folder(tmp_path, monkeypatch, rng):
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    labels = rng.integers(3, size=80)
    table = np.column_stack([rng.normal(size=(80, 3)) + np.eye(3)[labels], labels])
    np.savetxt("wine.csv", table, "%.3g", ",", header="a,b,c,cultivar", comments="")
    typed(blocks("Use your own data", "sh")[0])
    monkeypatch.chdir(tmp_path / "wine")
    return tmp_path / "wine"


def test_from_a_table_to_the_pdf(folder):
    settings = folder / "report.toml"

    typed(blocks("Change the problem, or an experiment", "sh")[0])
    run = blocks("Change the problem, or an experiment", "toml")[0]
    text = settings.read_text("utf-8").replace("runs = [\n", f"runs = [\n{run}")
    settings.write_text(blocks("Hand it in", "toml")[0] + text, "utf-8")
    chapter = blocks("Write a chapter", "jinja")[0]
    (folder / "templates/en/discussion.md").write_text(chapter, "utf-8")
    assert "batch 32 (new)" in typed("mnistreg report --strict").out

    page = visible_text((folder / "output/index.html").read_text("utf-8"))
    assert "Your name" in page and "compares batch 32 with full batch" in page
    for name in ("report.pdf", "slides.pdf"):
        assert (folder / "output" / name).read_bytes().startswith(b"%PDF")


def test_from_their_gradient_to_the_pdf(folder, capsys, monkeypatch):
    path = "Bring your own code"
    (folder / "mine.py").write_text(blocks(path, "python")[0], "utf-8")
    monkeypatch.syspath_prepend(folder)
    exec(shlex.split(blocks(path, "sh")[0])[2])
    del sys.modules["mine"]
    assert "The gradient is right" in capsys.readouterr().out

    settings = folder / "report.toml"
    parts = blocks("Hand it in", "toml")[0], settings.read_text("utf-8"), blocks(path, "toml")[0]
    settings.write_text("\n".join(parts), "utf-8")
    log = v4.new_output("stream", text="epoch 1: 0.52")
    cells = [v4.new_markdown_cell("# My notebook"), v4.new_code_cell("f'10^{{-3}}'", outputs=[log])]
    nbformat.write(v4.new_notebook(cells=cells), folder / "templates/en/my-notebook.ipynb")
    typed("mnistreg report --strict")

    ours, theirs = pd.read_csv("output/data/summary.csv").query("experiment == 'mine'").distance
    assert theirs == pytest.approx(ours, rel=0.02)
    paper, slides = (
        subprocess.check_output([program("pdftotext"), f"output/{name}.pdf", "-"], text=True)
        for name in ("report", "slides")
    )
    for phrase in ("def my_gradient(W, b, X, y, l2)", "My notebook", "10^{{-3}}", "epoch 1: 0.52"):
        assert phrase in paper
    assert "How does my_sgd compare?" in slides and "Discussion" in slides
