"""Colour shows what differs, and a value keeps its colour from figure to figure."""

import json

import pytest
from folders import Folder
from stages import Computed

from report.figures.palette import DESCENT, Palette
from report.site.explorer import catalogue

RULES = """
def mine(theta, gradient, batches, shrink=1.0):
    for batch, step_size in batches:
        theta = theta - shrink * step_size * gradient(theta, batch)
        yield theta

def yours(theta, gradient, batches):
    yield from mine(theta, gradient, batches, 0.3)
"""
EXPERIMENTS = {
    "sizes": "batch_size = [10, 50, 'full']",
    "methods": """runs = [
        { batch_size = "full" }, { method = "momentum" }, {}, { schedule = "linear" },
        { final_batch_size = 80 }, { method = "adam" }, { method = "svrg" }, { method = "saga" },
        { method = "rules.py:mine" }, { method = "rules.py:yours" },
    ]""",
    "two": "method = ['adam', 'sgd']",
    "schedules": """runs = [
        {}, { schedule = "linear" }, { schedule = "cosine" }, { schedule = "cosine", warmup = 0.1 },
    ]""",
    "mixed": "runs = [{}, { schedule = 'linear' }, { schedule = 'cosine' }, { batch_size = 50 }]",
    "steps": "step_size = [0.01, 0.1, 0.3]",
    "options": "method = 'rules.py:mine'\noptions = { shrink = [0.2, 0.5] }",
    "grid": "method = ['sgd', 'adam']\nschedule = ['constant', 'cosine']",
    "baseline": "runs = [{}, { step_size = 0.2 }, { step_size = 0.3 }, { batch_size = 'full' }]",
    "descents": "batch_size = ['full']\nstep_size = [0.1, 0.2]",
    "sizes_by_steps": "batch_size = [10, 50]\nstep_size = [0.01, 0.1]",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("palette") / "course")
    folder.write("rules.py", RULES)
    tables = []
    for name, own in EXPERIMENTS.items():
        shared = {"batch_size": 10, "step_size": 0.1, "epochs": 3}
        lines = [
            f"{key} = {json.dumps(value)}"
            for key, value in shared.items()
            if f"{key} = [" not in own
        ]
        tables.append("\n".join([f"[experiments.{name}]", *lines, own]))
    folder.settings("\n".join([*tables, "[studies.advice]\nepochs = [1]"]))
    return Computed(folder)


@pytest.fixture
def runs(report):
    return report.analysis.tables.by_experiment()


@pytest.fixture
def colours(report):
    def colours(runs, **options):
        legend = report.gallery().chart("name", runs, **options).legend
        return [style.colour for style, _ in legend[: len(runs or legend)]]

    return colours


@pytest.mark.parametrize("name", ["sizes", "methods", "schedules", "steps", "options", "descents"])
def test_each_line_has_a_colour_of_its_own_which_it_keeps(report, runs, colours, name):
    together = colours(runs[name])
    assert len(set(together)) == len(runs[name])
    assert [colours([run])[0] for run in runs[name]] == together
    explored = {run["id"]: run["colour"] for run in catalogue(report.analysis, "")["runs"]}
    assert [explored[run.id] for run in runs[name]] == together


def test_a_method_has_one_colour_in_every_kind_of_figure(report, runs, colours):
    _, momentum, sgd, _, _, adam, *_ = colours(runs["methods"])
    assert colours(runs["two"]) == [adam, sgd]
    assert colours([runs["sizes"][0], runs["two"][0]]) == [sgd, adam]
    assert colours(None, rows=runs["two"], x="epochs", y="distance", by="method") == [adam, sgd]
    legend = report.gallery().chart("advice", None).legend
    assert [style.colour for style, _ in legend[:2]] == [sgd, momentum]
    assert dict(zip([run.method for run in runs["grid"]], colours(runs["grid"]), strict=True)) == {
        "sgd": sgd,
        "adam": adam,
    }
    assert len(set(colours(runs["grid"]))) == 2


def test_gradient_descent_has_one_colour_which_no_other_line_has(report, runs, colours):
    for name in ("sizes", "methods", "baseline"):
        assert [colour == DESCENT for colour in colours(runs[name])] == [
            run.full_batch for run in runs[name]
        ]
    full = runs["sizes"][-1].train_size
    found = report.analysis.palette.of_values("batch_size", [*range(1, 30), full])
    assert [size for size, colour in found.items() if colour == DESCENT] == [full]


def test_the_rate_of_gradient_descent_is_drawn_in_its_colour(site):
    (figure,) = site.output.glob("figures/descent-rate*.svg")
    assert f"stroke: {DESCENT}" in figure.read_text(encoding="utf-8")


def test_a_batch_as_large_as_another_experiments_training_set_is_not_full(runs):
    small, _, full = runs["sizes"]
    other = small._replace(experiment="other", train_size=50)
    found = Palette([small, other], [50, full.train_size]).of_values("batch_size", [50])
    assert found != {50: DESCENT}


def test_leaving_runs_out_does_not_change_the_others_colours(runs, colours):
    mixed = runs["mixed"]
    assert colours([*mixed[:2], mixed[3]]) == [colours(mixed)[place] for place in (0, 1, 3)]


def test_one_baseline_does_not_give_the_schedules_one_colour(runs, colours):
    assert colours(runs["mixed"])[:3] == colours(runs["schedules"])[:3]


def test_within_a_cell_for_each_batch_size_colour_shows_the_rest(runs, colours):
    assert set(colours(runs["sizes_by_steps"])) == set(colours(runs["sizes"])[:2])
    assert colours(runs["sizes_by_steps"], each="batch_size") == 2 * colours(runs["steps"])[:2]


def test_values_that_no_run_has_differ_from_those_that_runs_have(report):
    found = report.analysis.palette.of_values("step_size", [7, 0.1, 9, 0.01])
    assert len(set(found.values())) == 4
    assert report.analysis.palette.of_values("step_size", [0.1]) == {0.1: found[0.1]}
