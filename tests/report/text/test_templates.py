import re
import shutil

import pytest
from folders import MINE, ONE_RUN, ROOT, Folder
from stages import Computed

from report.support.errors import InputError

GRID = "[experiments.main]\nbatch_size = [10, 100]\nstep_size = 0.3\nepochs = 5\n"


def test_every_example_in_the_docs_renders(folder):
    docs = (ROOT / "docs/templates.md").read_text(encoding="utf-8")
    examples = re.findall(r"```jinja\n(.*?)```", docs, re.DOTALL)
    folder.write(MINE, "\n\n".join(examples))
    folder.settings(GRID, top='chapters = ["mine", "optimum"]')
    folder.build("--strict")
    text, summary = folder.text(), folder.table("summary.csv")
    assert f"batch 10 ends at {summary.test_accuracy[0]:.2%}" in text
    assert folder.findings()["best_accuracy:main"]["text"] in text
    assert "Figure 1" in text
    assert "def gradient" in text
    for name in re.findall(r"^### `(\w+)", docs, re.MULTILINE):
        assert any(name in example for example in examples)


def test_chapters_are_added_dropped_replaced_and_reordered(folder):
    folder.write(MINE, "# My chapter\n\n```\n## not a heading\n```")
    folder.write("templates/en/errors.md", "## My errors")
    folder.write("templates/en/sgd.md", "")
    folder.settings(ONE_RUN, top="")
    folder.build()
    assert folder.headings() == [
        "1 Summary",
        "2 My chapter",
        "3 Conclusion",
        "A The data, the model and its gradient",
        "B The optimum",
        "C My errors",
        "D Settings and sources",
    ]
    folder.settings(ONE_RUN, top='chapters = ["mine", "summary"]\nlanguages = ["zh", "en"]')
    folder.build()
    assert folder.headings("en/index.html") == ["1 My chapter", "2 Summary"]
    assert folder.headings()[0] == "1 My chapter"


def test_a_failed_expectation_is_marked_and_strict_fails(folder):
    folder.write(
        MINE,
        '## Mine\n{{ expect(runs[0].test_accuracy > 0.1, "it learns") }}\n\n'
        'Perfect. {{ expect(runs[0].test_accuracy > 1, "it is <b>perfect") }}',
    )
    for flags, status in (([], 0), (["--strict"], 1)):
        said = folder.run("report", *flags)
        assert said.status == status
        assert "mine.md, line 4: check failed: it is <b>perfect" in said.err
    assert folder.text().endswith(
        "Mine Perfect. Check failed: it is <b>perfect (en/mine.md, line 4)"
    )


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A folder and its results, for tests that only write a chapter."""
    folder = Folder(tmp_path_factory.mktemp("shared") / "course")
    return folder, Computed(folder)


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ rnus }}", "'rnus' is undefined"),
        ("{{ runs[0].acuracy | percent }}", "Did you mean test_accuracy?"),
        ("{{ experiments.mian }}", "Did you mean main?"),
        ("{{ experiments.main.steps }}", "a list has no 'steps'"),
        ("{{ runs | shout }}", "shout"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ figure('wieghts') }}", "choose from samples, weights"),
        ("{{ figure('scaling') }}", "no results for the figure"),
        ("{{ figure('f', runs=runs, y='loss') }}", "cannot show 'loss'"),
        ("{{ table('summary', columns=['x']) }}", "no column 'x'"),
        ("{{ ref('figure:nowhere') }}", "'figure:nowhere'"),
        ("{{ say('bets_accuracy:main') }}", "bets_accuracy"),
        ("{% include 'gone.md' %}", "no template gone.md"),
        ("<!-- a note", "never closed"),
        ("```python", "never closed"),
        (r"$\frac{1}{\nosuch}$", "nosuch"),
    ],
)
def test_a_template_error_gives_file_and_line(shared, source, phrase):
    folder, report = shared
    folder.write(MINE, f"## Title\n\n{source}\n")
    with pytest.raises(InputError, match=f"mine.md, line 3: .*{re.escape(phrase)}"):
        report.compose()


def test_one_source_is_filled_in_with_each_languages_own_words(shared):
    folder, report = shared
    folder.write(MINE, "{% set length = 10 | steps %}{{ length }}, {{ 2 | steps }}")
    assert report.text() == "10 steps, 2 steps"
    assert report.text(language="zh") == "10 步, 2 步"


def test_a_mistake_in_the_syntax_is_found_before_any_run(folder):
    folder.write(MINE, "## Title\n\n{% if %}\n")
    folder.refused("mine.md, line 3", "Expected an expression")
    assert folder.cached_results() == []


def test_templates_as_people_save_them(folder):
    file = folder.path / MINE
    source = "## Café\r\n\r\nCosts $5 or $6, and {#this#} is no comment.{## This is. ##}\r\n"
    file.write_bytes(source.encode("utf-8-sig"))
    folder.build()
    assert folder.headings() == ["1 Café"]
    assert folder.text().endswith("Costs $5 or $6, and {#this#} is no comment.")
    file.write_bytes("## Café".encode("latin-1"))
    folder.refused("mine.md", "Save it as UTF-8")


def test_single_words_sentences_and_files_can_be_replaced(folder):
    folder.write(
        "templates/en/findings.toml", '[recommendation]\n"no comparison" = "Hooray for {{ 32 }}."'
    )
    folder.write(MINE, "{{ say('recommendation') }}")
    folder.write("templates/static/logo.svg", "<svg/>")
    folder.build()
    assert "Hooray for 32." in folder.text()
    assert "the optimum is certified" in folder.findings()["optimum:1"]["text"]
    assert folder.read("static/logo.svg") == "<svg/>"
    folder.write("templates/en/findings.toml", '[best_accuracy]\nonly = "{{ bets }}"')
    assert "findings.toml, line 2: check failed: 'bets' is undefined" in folder.build().err
    folder.write("templates/en/findings.toml", '[best_accuracy]\nonly = "{{ best"')
    folder.refused("findings.toml, line 2", "best_accuracy.only")
    folder.write("templates/en/findings.toml", "[recommendation]\n'no comparison' = '$\\foo$'")
    said = folder.refused("findings.toml, line 2", "foo")
    assert all(line.isprintable() for line in said.err.splitlines())


def test_formulas_take_the_forms_that_github_leaves_alone(folder):
    folder.write(MINE, "So $a_1*b_2*c$ and `$x$`.\n\n$$\n\\{ x \\}\n$$\n")
    folder.build()
    assert "So $`a_1*b_2*c`$ and `$x$`." in folder.read("report.md")
    assert "```math\n\\{ x \\}\n```" in folder.read("report.md")


def test_the_guides_chapter_renders(folder):
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    folder.write("templates/en/discussion.md", re.search(r"```jinja\n(.*?)```", guide, re.S)[1])
    folder.settings(GRID.replace("10, 100", "100, 10"), top='chapters = ["discussion"]')
    folder.build("--strict")
    assert "Figure 1 compares batch 100 with batch 10" in folder.text()


def test_a_grouped_table_keeps_its_labels_and_a_heading_may_refer_to_it(folder):
    rows = 'tables.summary.groupby("batch_size").steps.mean()'
    folder.write(MINE, '## On {{ ref("table:t") }}\n{{ table("t", rows=' + rows + ") }}")
    folder.build()
    assert "Batch size Steps 32 10" in folder.text()
    assert folder.text().count("1 On Table 1") == 2


def test_edits_behind_a_linked_folder_are_seen(folder):
    folder.write("elsewhere/mine.md", "Old")
    shutil.rmtree(folder.path / "templates/en")
    (folder.path / "templates/en").symlink_to(folder.path / "elsewhere")
    folder.build()
    folder.write("elsewhere/mine.md", "New words")
    folder.build()
    assert "New words" in folder.text()
