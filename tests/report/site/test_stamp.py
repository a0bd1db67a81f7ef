"""A build does no more than an edit asks for, and no less."""

import os
import re
import shutil

import pytest
from folders import BRIEF, MINE, ONE_RUN

from report.commands.report import build
from report.support.outcome import BuildOptions
from report.support.project import Project

TOP = 'chapters = ["sgd", "mine"]\nlanguages = ["en", "zh"]'


def test_a_site_that_is_up_to_date_needs_no_heavy_library(folder):
    folder.build()
    process = folder.start("report", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\w+)$", process.communicate()[1], re.MULTILINE))
    assert (process.returncode, "pydantic" in imported) == (0, True)
    assert not imported & {"pandas", "matplotlib", "numba", "scipy"}


def test_an_edit_to_any_text_reads_no_data_and_equals_a_whole_build(folder):
    project, options = Project(folder.config, folder.output), BuildOptions()
    folder.settings(ONE_RUN, top=TOP)
    build(project, options)
    settings = folder.config.read_text()
    for name, text, page, shown in [
        (MINE, "## Mine\n{{ figure('f', runs=runs) }}", "index.html", "Mine"),
        ("report.toml", f'title = "<New> 标题"\n{settings}', "zh/explore.html", "<New> 标题"),
        ("templates/en/words.toml", '[names]\nbatch_size = "B{{ value }}"', "explore.html", "B32"),
        ("templates/en/figures.toml", '[axes]\nstep = "Move"', "figures/f-1.svg", "Move"),
    ]:
        folder.write(name, text)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("mnistreg.load", None)
            patch.setattr("report.site.downloads._series", lambda *_: pytest.fail("made again"))
            assert build(project, options).computed == 0
        assert shown in folder.text(page)
    quick = folder.site()
    shutil.rmtree(folder.output)
    folder.build()
    assert folder.site() == quick


def test_an_edit_to_the_text_mends_a_series_and_needs_no_cache(folder):
    project, options = Project(folder.config, folder.output), BuildOptions()
    build(project, options)
    right = folder.series()
    folder.write(f"output/{min(right)}", "damaged")
    folder.write(MINE, "Other text.")
    assert (build(project, options).computed, folder.series()) == (0, right)
    shutil.rmtree(project.cache / "results")
    assert (build(project, options).computed, folder.series()) == (1, right)


def test_a_chapter_that_quotes_the_title_follows_it(folder):
    folder.write(MINE, "This is {{ report.title }}.")
    for title in ("One", "Two"):
        folder.settings(ONE_RUN, top=f'{BRIEF}\ntitle = "{title}"')
        folder.build()
        assert f"This is {title}." in folder.text()


def test_an_included_template_with_a_hidden_name(folder):
    folder.write(MINE, "{% include '.inc.md' %}")
    for text in ("The old text", "The new text"):
        folder.write("templates/en/.inc.md", text)
        folder.build()
        assert text in folder.text()
