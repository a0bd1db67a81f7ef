"""A build does no more than an edit asks for, and no less."""

import os
import re

from folders import BRIEF, MINE, ONE_RUN

TITLE = f'{BRIEF}\nlanguages = ["en", "zh"]\ntitle = "<New> 标题"\nauthor = "Li"\ndate = 2026-05-31'


def test_a_new_title_needs_no_heavy_library_and_equals_a_whole_build(folder):
    folder.settings(ONE_RUN, top=f'{BRIEF}\nlanguages = ["en", "zh"]')
    folder.build()
    folder.settings(ONE_RUN, top=TITLE)
    process = folder.start("report", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\w+)$", process.communicate()[1], re.MULTILINE))
    assert (process.returncode, "jinja2" in imported) == (0, True)
    assert not imported & {"pandas", "matplotlib", "numba", "scipy"}
    assert "<New> 标题" in folder.text("zh/explore.html")

    quick = folder.site()
    (folder.output / "index.html").unlink()
    folder.build()
    assert folder.site() == quick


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
