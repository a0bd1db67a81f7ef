"""`[problem]`, and `--set`."""

import pytest
from problems import blobs

from report import studies
from report.config.overrides import Override, without_effect
from report.config.planning import plan
from report.config.reading import read
from report.support.errors import InputError

TABLES = """
[problem]
l2 = 0.01
train_size = 200
[experiments.main]
step_sizes_for = { l2 = 0.01, train_size = 200 }
runs = [{ batch_size = 5, step_size = 1 }, { batch_size = 9, step_size = "auto", l2 = 0.5 }]
[experiments."My grid"]
batch_size = 5
step_size = 1
train_size = 100
[studies.equal_work]
[studies.scaling]
l2 = 0.2
"""


@pytest.fixture
def settings(folder):
    folder.settings(TABLES)
    return lambda *overrides: read(folder.config, studies.SCHEMA, overrides)


def test_the_problem_holds_wherever_no_other_is_set(folder, settings):
    config, data = settings("problem.l2=1e-4", "problem.pixel_scale = 2"), blobs(300)
    runs, (keys, mistakes) = (
        plan(folder.config, config, data),
        studies.plan(folder.path, config, data),
    )
    of_studies = keys["scaling"], keys["search"].equal_work
    problems = [*(run.settings for run in runs), *(one.problem(data) for one in of_studies)]
    assert mistakes == []
    assert {problem.pixel_scale for problem in problems} == {2}
    assert [(problem.l2, problem.train_size) for problem in problems] == [
        (1e-4, 200), (0.5, 200), (1e-4, 100), (0.2, 200), (1e-4, 200),
    ]  # fmt: skip
    assert [run.step_size_for for run in runs] == ["l2 = 0.01, pixel_scale = 255", "", ""]
    assert plan(folder.config, settings(), data)[0].step_size_for == ""


@pytest.mark.parametrize(
    ("typed", "value_of", "value"),
    [
        ("title=Week 3: l2=0.1", lambda config: config.title, "Week 3: l2=0.1"),
        ('title="2026"', lambda config: config.title, "2026"),
        ("title.zh=报告", lambda config: config.title, {"zh": "报告"}),
        ("problem.l2=.1", lambda config: config.problem.l2, 0.1),
        ("missing=fill", lambda config: config.data.missing, "fill"),
        ("data.drop_columns=a b,2", lambda config: config.data.drop_columns, ["a b", 2]),
        ('drop_columns="a,b"', lambda config: config.data.drop_columns, "a,b"),
        ("rename_labels.O=0", lambda config: config.data.rename_labels, {"O": 0}),
        ("title=One, two", lambda config: config.title, "One, two"),
        ("pdf=true", lambda config: config.pdf, True),
        ("languages=[en, zh]", lambda config: config.languages, ["en", "zh"]),
        (r"data.test=C:\new\t.csv", lambda config: config.data.test, r"C:\new\t.csv"),
        (
            "studies.scaling.batch_sizes=[1,full]",
            lambda c: c.studies.scaling.batch_sizes,
            [1, "full"],
        ),
        ("studies.comparison.seeds=2", lambda config: config.studies.comparison.seeds, 2),
        ('experiments."My grid".epochs=3', lambda c: c.experiments["My grid"].epochs, [3]),
        ("experiments.main.runs[2].seed=7", lambda c: c.experiments["main"].runs[1].seed, [7]),
    ],
)
def test_a_value_is_toml_or_a_bare_word(settings, typed, value_of, value):
    assert value_of(settings(typed)) == value


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("problem.l2", "--set takes KEY=VALUE"),
        ("=1", "--set takes KEY=VALUE"),
        ("problem.l2=-1", "--set: problem.l2 must be a number, 0 or more, not -1."),
        ("problem.l2=0,01", "--set: problem.l2 must be a number"),
        ("problem.l2=1\nauthor='x'", "--set: problem.l2 must be a number"),
        ("l2=0.1", "--set: l2 is not a setting. It belongs under [problem]."),
        ("problme.l2=1", "--set: problme is not a setting. Did you mean problem?"),
        ("problem.l2.x=1", "problem.l2 is not a table."),
        ("experiments.main.runs.seed=1", "as in experiments.main.runs[1]."),
        ("experiments.main.runs[0].seed=1", "experiments.main.runs has no item 0."),
        ("studies.scaling.method=adamw", 'studies.scaling.method must be "sgd", '),
    ],
)
def test_a_mistake_is_blamed_on_the_flag(settings, typed, message):
    with pytest.raises(InputError) as raised:
        settings(typed)
    assert message in str(raised.value)
    assert len(str(raised.value).splitlines()) == 1


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("problem.l2=0", "studies.equal_work needs an optimum"),
        ("studies.scaling.momentum=0.5", "studies.scaling sets momentum, which none"),
        ("studies.scaling.method=rules.py:mine", "studies.scaling.method: "),
    ],
)
def test_what_a_study_cannot_do_is_refused(folder, settings, typed, message):
    _, [mistake] = studies.plan(folder.path, settings(typed), blobs(300))
    assert mistake.startswith(message)


def test_an_override_that_nothing_inherits_is_told(settings):
    def told(*typed):
        return list(without_effect(list(map(Override.parse, typed)), settings(*typed)))

    assert told("problem.l2=1", "experiments.main.seed=1", "experiments.main.title=A") == []
    [warning] = told("experiments.main.l2=1")
    assert "does not reach runs[2]" in warning
    [warning] = told("experiments.main.step_size=2")
    assert "each of its runs sets its own step_size" in warning
    own = "experiments.main.l2=1", "experiments.'My grid'.l2=1", "studies.equal_work.l2=1"
    warning, _ = told("problem.l2=2", *own)
    assert warning.startswith("--set problem.l2 changes nothing")


@pytest.mark.parametrize("path", ["/home/ada/wine.csv", r"C:\Users\ada\wine.csv", "'~/wine.csv'"])
def test_the_page_gets_no_folder_of_the_machine(path):
    assert Override.parse(f"data.source={path}").shown == "data.source=wine.csv"
