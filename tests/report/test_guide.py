"""A student follows the guide, and types just what it shows."""

import re
import shlex

import numpy as np
from folders import ROOT, command, visible_text


def blocks(heading, language):
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    section = guide.partition(f"\n## {heading}\n")[2]
    return re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)


def typed(line):
    program, *words = shlex.split(line)
    said = command(*words)
    assert (program, said.status) == ("mnistreg", 0), said.err
    return said


def test_from_a_table_to_the_pdf(tmp_path, monkeypatch, rng):
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    labels = rng.integers(3, size=80)
    table = np.column_stack([rng.normal(size=(80, 3)) + np.eye(3)[labels], labels])
    np.savetxt("wine.csv", table, "%.3g", ",", header="a,b,c,cultivar", comments="")
    typed(blocks("Use your own data", "sh")[0])
    monkeypatch.chdir(folder := tmp_path / "wine")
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
