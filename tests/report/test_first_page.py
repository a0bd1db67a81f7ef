"""A build with no site yet writes the answer's page before it computes the rest."""

import pytest
from folders import GATED, GATED_RULE, MINE, ONE_RUN, visible_text

from report.runs.forecast import Forecast, Part

CHAPTERS = 'chapters = ["summary", "sgd", "noise-floor", "arrival", "mine", "conclusion"]'
SEARCH = "[studies.equal_work]\nbatch_sizes = [16, 64]\nepochs = 2\nseeds = 1\n"


@pytest.fixture
def stopped(folder):
    """Return a function whose build fails after the first page, and which returns that page."""
    folder.write("rules.py", GATED_RULE.format(folder=str(folder.path)))

    def build(tables=ONE_RUN, top=CHAPTERS):
        folder.write("go", "fail")
        folder.settings(tables + GATED, top=top)
        said, page = folder.run("report"), folder.output / "index.html"
        assert said.status == 2
        folder.write("go", "")
        return said.out, visible_text(page.read_text("utf-8")) if page.exists() else ""

    return build


def test_the_first_page_has_the_final_answer_and_names_what_is_coming(folder, stopped):
    out, page = stopped(ONE_RUN + SEARCH)
    assert f"The answer is at {folder.output.resolve() / 'index.html'}" in out
    assert "Still to come: what it takes to arrive; mine; the conclusion." in page
    answer = page[page.index("The answer.") : page.index("Its test accuracy")]
    assert "Use a batch size of" in answer

    said = folder.build("--verbose")
    whole = visible_text((folder.output / "index.html").read_text("utf-8"))
    assert answer in whole and "not finished" not in whole
    assert "Computed main" not in said.out and "Computed the batch size" not in said.out
    with_first_page = set(folder.site())
    folder.run("clean")
    folder.write("output/.mnistreg/files.json", '["index.html"]')
    folder.write("output/index.html", "a whole site")
    assert "The answer is at" not in folder.build().out
    assert set(folder.site()) == with_first_page


def test_it_is_in_the_first_language_alone_and_has_no_pdf(folder, stopped):
    _, page = stopped(top=f'{CHAPTERS}\nlanguages = ["zh", "en"]\npdf = true')
    assert "尚待生成的章节：怎样才能收敛到最优解；mine；结论。" in page
    assert "English" not in page and "PDF" not in page
    assert not [name for name in map(str, folder.site()) if name.startswith("en") or ".pdf" in name]


def test_it_never_takes_the_place_of_a_whole_site(folder, stopped):
    folder.settings(ONE_RUN, top=CHAPTERS)
    assert "The answer is at" not in folder.build().out  # as nothing comes later
    before = folder.site()
    out, _ = stopped(ONE_RUN + "epochs = 2\n")
    assert "The answer is at" not in out and folder.site() == before


@pytest.mark.parametrize(
    "summary",
    [
        "{{ experiments.methods[0].name }}",
        '{{ expect("methods" in experiments, "there are methods") }}',
    ],
)
def test_a_summary_that_needs_later_results_waits_for_them(folder, stopped, summary):
    folder.write("templates/en/summary.md", summary)
    folder.write(MINE, "{{ experiments.methods | length }} runs")
    assert stopped()[1] == ""
    assert "Check failed" not in folder.build("--strict").err


def test_the_time_left_counts_what_comes_after_the_first_page():
    forecast = Forecast([Part("Runs", "first", 10), Part("Runs", "later", 30)])
    whole = forecast.seconds
    with forecast.only([Part("Runs", "first", 10)]):
        assert forecast.seconds == whole
        forecast.skip("Runs")
        assert forecast.seconds == whole - 10
    forecast.skip("Runs")
    assert forecast.seconds == whole - 40
