"""The theme is the product's, and a user changes it a piece at a time."""

import re

import pytest
from folders import MINE, ONE_RUN, ROOT, Folder, command
from playwright.sync_api import expect
from stages import Computed

import mnistreg
from report.config.reading import read
from report.support.errors import InputError


def files_in(path):
    return sorted(one.relative_to(path).as_posix() for one in path.rglob("*") if one.is_file())


def test_init_writes_three_files_and_its_chapter_builds(folder):
    new = folder.path / "new"
    assert command("init", new).status == 0
    assert files_in(new) == [".gitignore", "report.toml", "templates/en/discussion.md"]
    assert command("init", folder.path / "full", "--full").status == 0
    assert (folder.path / "full/report.toml").read_bytes() == (ROOT / "report.toml").read_bytes()
    folder.write(MINE, (new / "templates/en/discussion.md").read_text("utf-8"))
    folder.build("--strict")
    assert "Figure 1 shows it for “main”" in folder.text()


def test_init_adds_no_chapter_to_a_report_that_exists(folder):
    before, mine = files_in(folder.path), folder.config.read_bytes()
    assert "Kept your" in command("init", folder.path).out
    assert files_in(folder.path) == [".gitignore", *before]
    assert folder.config.read_bytes() == mine


def test_init_writes_any_setting_and_keeps_the_comments(tmp_path):
    flags = "--set=problem.l2=0.1", "--set=title=Week 3", "--set=experiments.main.runs[2].epochs=3"
    assert command("init", tmp_path, *flags).status == 0
    config = read(tmp_path / "report.toml")
    assert (config.problem.l2, config.title) == (0.1, "Week 3")
    assert config.experiments["main"].runs[1].epochs == [3]
    assert "# above 0, there is exactly one optimum" in (tmp_path / "report.toml").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--set=problem.l2=-1", "--set: problem.l2 must be"),
        ("--set=missing=fill", "--data"),
        ("--data=t.csv --set=mising=fill", "Did you mean missing?"),
        ("--data=t.csv --set=data.missing=guess", "--set: data.missing must be"),
    ],
)
def test_init_refuses_a_bad_setting_and_writes_nothing(tmp_path, flags, phrase):
    said = command("init", tmp_path / "new", *flags.split())
    assert (said.status, phrase in said.err, files_in(tmp_path)) == (2, True, [])


def test_the_docs_styles_and_blocks_reach_both_pages(folder, visit):
    docs = (ROOT / "docs/theme.md").read_text("utf-8")
    for name, text in re.findall(r"`(templates/\S+)`:\n\n```\w+\n(.*?)```", docs, re.DOTALL):
        folder.write(name, text)
    folder.settings(ONE_RUN, top='chapters = ["conclusion"]')
    assert folder.build("--strict").err == ""
    assert "One more remark." in folder.text()
    assert "What follows" in folder.text()
    for name in ("/index.html", "/explore.html"):
        footer = visit(folder.output.as_uri(), name).locator("footer")
        expect(footer).to_have_text("Optimisation, week 3")
        expect(footer).to_have_css("color", "rgb(0, 128, 128)")


def test_what_nothing_reads_is_reported(folder):
    keys = '[page]\ncontent = "A"\n[columns]\nmine = "My column"\nother = "B"\n[colums]\nname = "C"'
    folder.write("templates/en/words.toml", keys)
    folder.write(MINE, '{{ table("t", rows=[{"mine": 1}]) }}')
    for stray in ("en/word.toml", "words.toml", "custom.css"):
        folder.write(f"templates/{stray}", "")
    folder.write("templates/extra.css", "")
    folder.write("templates/layout.html", "{% block main %}{% endblock %}")
    said = folder.build().err
    assert re.findall(r"line (\d): nothing reads the key (.*)", said) == [
        ("2", "page.content. Did you mean contents?"),
        ("5", "columns.other. You can remove it."),
        ("7", "colums.name. Did you mean columns?"),
    ]
    strays = re.findall(r"templates/(\S+) is not in the report", said)
    assert sorted(strays) == ["custom.css", "en/word.toml", "extra.css", "words.toml"]


def test_mistakes_in_the_layout_are_named(folder):
    link = '{% block footer %}<a href="{{ report.rot }}">x</a>{% endblock %}'
    misspelt = "{% block foter %}{% endblock %}"
    folder.write("templates/layout.html", '{% extends "!layout.html" %}' + misspelt + link)
    said = folder.build().err
    assert "no block foter. It has head," in said
    assert "line 1: check failed: there is no 'rot' here. Did you mean root?" in said
    assert re.search(r'<a href="[^"]*">x</a>', folder.read("index.html"))
    folder.write("templates/layout.html", '{% extends "layout.html" %}')
    folder.refused("layout.html, line 1", "write !NAME")


@pytest.mark.parametrize(
    ("name", "source", "phrase"),
    [
        ("_figures-and-tables.md", "\n{% if x %}", "line 2: .*endif"),
        ("en/appendix.md", '\n{% include "appendix.md" %}', "line 2: .*write !NAME"),
    ],
)
def test_what_no_upgrade_causes_is_refused_in_a_copy_too(folder, name, source, phrase):
    folder.write(f"templates/{name}", source)
    with pytest.raises(InputError, match=f"{name}, {phrase}"):
        Computed(folder).text("appendix")


def test_the_difference_of_a_toml_file_has_just_its_keys(folder):
    folder.write("templates/en/words.toml", '[page]\ncontents = "Mine"\nclose = "Close"')
    assert folder.run("eject", "words.toml", "--diff").out.splitlines()[3:] == [
        "-page.contents = Contents",
        "+page.contents = Mine",
        " page.close = Close",
    ]


def test_an_ejected_file_records_its_version_and_changes_nothing_until_it_is_edited(folder):
    folder.settings(ONE_RUN, top='chapters = ["conclusion"]')
    folder.build()
    before = folder.site()
    for name in ("en", "layout.html", "page.md", "_figures-and-tables.md", "explore.html"):
        assert folder.run("eject", name).status == 0
    assert (folder.build("--strict").err, folder.site()) == ("", before)

    copy = folder.path / "templates/en/conclusion.md"
    assert f"mnistreg {mnistreg.__version__}" in copy.read_text("utf-8").splitlines()[0]
    assert "is the same as today's" in folder.run("eject", "conclusion", "--diff").out
    copy.write_text(copy.read_text("utf-8").replace("## Conclusion", "## In short"), "utf-8")
    assert "\n-## Conclusion\n+## In short\n" in folder.run("eject", "conclusion.md", "--diff").out
    assert "overwrites nothing" in folder.run("eject", "conclusion.md").err
    folder.build()
    assert folder.headings() == ["1 In short"]


@pytest.mark.parametrize(
    ("name", "written", "original"),
    [
        ("sgd.md", "zh/sgd.md", "zh/sgd.md"),
        (r"templates\en\words.toml", "en/words.toml", "en/words.toml"),
        ("de/sgd", "de/sgd.md", "en/sgd.md"),
        ("page.typ", "page.typ", "page.typ"),
    ],
)
def test_eject_takes_a_name_as_people_type_it(folder, name, written, original):
    folder.settings(ONE_RUN, top='languages = ["zh", "en"]')
    assert folder.run("eject", name).status == 0
    content = (folder.path / "templates" / written).read_bytes()
    assert content.partition(b"\n")[2] == (ROOT / "templates" / original).read_bytes()


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("sumary.md", "Did you mean summary.md?"),
        ("../report.toml", "no template"),
        ("../en/sgd.md", "no template"),
        ("css", "no template"),
        ("extra.css", "just create it"),
        ("style.css --diff", "has no copy"),
    ],
)
def test_eject_refuses_what_is_not_there(folder, line, phrase):
    said = folder.run("eject", *line.split())
    assert (said.status, phrase in said.err) == (2, True)
    assert files_in(folder.path / "templates") == ["en/mine.md"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("shared") / "course")
    return folder, Computed(folder)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("A {{ outline.gone | percent }} B", "A ! B"),
        ("{% if outline.gone %}A{% else %} B{% endif %}", "! A B"),
        ("{% if false %}A{% elif outline.gone %}B{% endif %} C", "! B C"),
        ("{% for one in outline.gone %}A {{ runs | length }}{% endfor %}", "! A 1"),
        ("{% call figure('gone') %}A{% endcall %} B", "! A B"),
        ("{% set x = outline.gone.y %}A {{ x }}", "! A !"),
        ("{% from '_gone.md' import m %}A", "! A"),
        ("{% macro m() %}A {{ 1 | gone }} B{% endmacro %}{{ m() }}", "A ! B"),
        ("A {{ ref('table:gone') }} B", "A ! B"),
    ],
)
def test_a_copy_keeps_its_words_around_each_name_that_is_gone(shared, source, shown):
    folder, report = shared
    folder.write("templates/en/errors.md", source)
    note = r"Check failed: .*?eject en/errors.md --diff \(en/errors.md, line 1\)"
    assert re.sub(note, "!", report.text("errors")).partition("training loss. ")[2] == shown


def test_a_macro_that_a_copy_lacks_is_marked_in_the_products_chapter(folder):
    folder.write("templates/_figures-and-tables.md", "{% macro sources() %}{% endmacro %}")
    text = Computed(folder).text("appendix")
    assert "no 'settings' here. If an upgrade" in text
    assert "eject _figures-and-tables.md --diff" in text
    assert "The runs that are tracked step by step" in text
