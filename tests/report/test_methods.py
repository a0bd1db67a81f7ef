"""Methods, tuned steps and a user's own rule, through the real command."""

import json
import re
from textwrap import dedent

import pytest
from folders import ONE_RUN, ROOT
from problems import ANY_BATCH, blobs
from stages import Computed

from mnistreg import Settings, train
from mnistreg.method_traits import METHODS, function_name
from mnistreg.results import Tuning
from report.commands.serve import snapshots
from report.config.planning import plan
from report.config.reading import read
from report.support.errors import InputError
from report.support.project import Project, Templates
from report.text.listings import Listings
from report.wording.names import names
from report.wording.words import Words

RULE = """def mine(theta, gradient, batches):
    for batch, step_size in batches:
        theta = theta - step_size * gradient(theta, batch)  # ``` <b>
        yield theta
"""
WITH_RULE = ONE_RUN + 'method = ["sgd", "rules.py:mine"]\n'


def planned(folder, tables):
    folder.settings(tables)
    return plan(folder.config, read(folder.config), blobs(300))


def test_a_rule_is_run_printed_and_recomputed_when_edited(folder):
    folder.write("rules.py", RULE)
    folder.write("templates/en/rule.md", '# Rule\n{{ listing("rules.py:mine") }}')
    folder.settings(WITH_RULE, top='chapters = ["rule"]')
    assert folder.build().counts == (2, 0)
    before = folder.table("summary.csv")
    assert before["method"].tolist() == ["sgd", "rules.py:mine"]
    assert before["gap"][1] == pytest.approx(before["gap"][0], rel=1e-10)
    assert " ".join(RULE.split()) in folder.text()

    folder.write("rules.py", RULE.replace("step_size *", "step_size / 2 *"))
    assert folder.build("--jobs", "2").counts == (1, 1)
    after = folder.table("summary.csv")
    assert after["id"].equals(before["id"])
    assert after["gap"][1] > after["gap"][0]

    folder.write("rules.py", RULE.replace("yield theta", "yield thetta"))
    folder.refused("rules.py, line 4: NameError")
    folder.write("rules.py", RULE.replace("batches:", "batches"))
    folder.refused("experiments.main.method", "rules.py, line 2")
    folder.write("rules.py", RULE)
    assert folder.build().counts == (0, 2)


def test_the_chapter_on_methods_says_whose_epochs_cost_double(folder):
    folder.settings(ONE_RUN + 'method = ["saga", "svrg"]')
    report = Computed(folder)
    assert "An epoch of SVRG costs twice" in report.text("arrival")
    assert "SVRG 每轮的计算量是" in report.text("arrival", language="zh")


def test_serve_sees_an_edit_to_a_rule(folder):
    folder.write("my/rules.py", RULE)
    folder.settings(WITH_RULE.replace("rules.py", "my/rules.py"))
    watching = snapshots(Project(folder.config, folder.output))
    before = next(watching)
    folder.write("my/rules.py", RULE + "# edited\n")
    assert next(watching).runs != before.runs
    watching.close()


def build_the_docs_example(folder, place, more=""):
    docs = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```\w+\n(.*?) *```", docs, re.DOTALL)
    rule, experiment, chapter = map(dedent, blocks[3 * place :][:3])
    folder.write("rules.py", rule)
    folder.write("templates/en/my-rule.md", chapter)
    folder.settings(experiment + more, top='chapters = ["my-rule"]')
    folder.build("--strict")
    return rule


def test_the_docs_rule_of_ten_lines_takes_the_steps_of_the_built_in_search(folder):
    twin = "[experiments.twin]\nmethod = 'line-search'\nbatch_size = 'full'\nstep_size = 16\n"
    assert len(build_the_docs_example(folder, 1, twin + "epochs = 20").splitlines()) == 10
    runs = folder.table("summary.csv")
    assert runs.name[:3].tolist() == [f"backtracking, shrink = {one}" for one in (0.2, 0.5, 0.8)]
    assert json.loads(runs.options[0]) == {"shrink": 0.2}
    mine, built_in = (folder.table(f"step_sizes/{runs.id[place]}.csv") for place in (1, 3))
    assert mine.equals(built_in)
    assert mine.step_size.nunique() > 1
    assert runs.test_loss[1] == pytest.approx(runs.test_loss[3], rel=1e-10)
    assert ">shrink<" in folder.read("figures/whole/shrink.svg")


def test_the_example_of_the_docs_goes_from_an_empty_file_to_its_curve(folder):
    build_the_docs_example(folder, 0)
    assert folder.table("summary.csv")["status"].tolist() == ["ok", "ok"]
    (figure,) = (
        svg.decode() for name, svg in folder.site().items() if name.endswith("my-rule.svg")
    )
    assert ">SGD<" in figure
    assert ">sign_descent<" in figure
    assert "def sign_descent(" in folder.text()


def test_a_tuned_step_and_the_objective_are_in_the_tables(folder):
    auto = '[experiments.a]\ntitle = { en = "Tuned" }\nbatch_size = 32\nstep_size = "auto"\n'
    folder.settings(auto + "l2 = [0.01, 0]\n")
    assert folder.build("--verbose").out.count("the step size of") == 2
    summary, objective = folder.table("summary.csv"), folder.table("objective.csv")
    run, tried = next(summary.itertuples()), folder.table("tuning.csv")
    assert (run.tuned, run.experiment, run.experiment_title) == (True, "a", "Tuned")
    assert run.least_tried < run.step_size < run.greatest_tried
    best = tried.loc[tried.loc[tried["id"] == run.id, "objective"].idxmin()]
    assert (best["step_size"], best["objective"]) == (run.step_size, run.train_loss)
    assert set(objective) == {"id", "step", "epoch", "examples", "objective", "gap", "test_loss"}
    assert objective["gap"].notna().tolist() == [True] * 11 + [False] * 11
    assert objective["gap"][10] == run.gap
    folder.settings(auto + "l2 = 0.01\n")
    cached = folder.cached_results()
    assert (folder.build().counts, folder.cached_results()) == ((0, 1), cached)


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ('method = "adam"', ["Adam, batch 32"]),
        ('method = ["sgd", "svrg"]', ["SGD", "SVRG"]),
        ("epochs = 2\nfinal_batch_size = [32, 999]", ["batch 32", "batch 32 to 300"]),
        ("warmup = [0, 0.1]", ["no warm-up", "warm-up 0.1"]),
        (
            'epochs = 2\nruns = [{ method = "adam" }, {}, { final_batch_size = 64 }]',
            ["Adam", "SGD", "SGD, growing batch"],
        ),
        (
            'method = ["sgd", "momentum"]\nmomentum = [0.5, 0.8]',
            ["SGD", "momentum, μ = 0.5", "momentum, μ = 0.8"],
        ),
        (
            'runs = [{ batch_size = "full" }, { method = "saga" }, {},'
            ' { schedule = "inverse", step_size = 1 }]',
            ["gradient descent", "SAGA", "SGD, constant", "SGD, inverse decay"],
        ),
    ],
)
def test_names_know_the_method(folder, lines, wanted):
    runs = planned(folder, ONE_RUN + lines)
    called = names(runs, Words(Templates(Project(folder.config, folder.output)), "en"))
    assert [called[run.id][1] for run in runs] == wanted


def test_seeds_stay_one_group_when_their_tuned_steps_differ(folder):
    runs = planned(folder, ONE_RUN.replace("0.3", '"auto"') + "seed = [1, 2]")
    runs = [run.tuned(Tuning(2.0**run.settings.seed, [], [])) for run in runs]
    called = names(runs, Words(Templates(Project(folder.config, folder.output)), "en"))
    assert {group for *_, group in called.values()} == {"batch 32"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('method = "Adam"', 'method must be "sgd", "momentum"'),
        ('method = "rules.py"', 'such as "rules.py:name"'),
        ('method = "absent.py:f"', "absent.py: No such file"),
        ('method = "lbfgs"', 'asks for a mini-batch for "lbfgs", which takes only the full batch'),
        ("warmup = 100", "warmup must be a share of the steps, from 0 to 1, not 100"),
        ("final_batch_size = 9\nepochs = 10_000_000_000", "more steps than the limit"),
        ("options = { beta = 1 }", "sets options, which are for a rule of your own"),
        ("options = { beta = [] }", "options must be a table of your rule's parameters"),
        ("options = { when = 2026-01-01 }", "options must be a table"),
        ("beta = 1", "A parameter of your own rule goes in options"),
        ("momentum = 0.5", 'Set method = "momentum", or remove it'),
        ('method = "momentum"\nmomentum = 1', "momentum must be a number, 0 or more and below 1"),
    ],
)
def test_mistakes_in_the_settings(folder, line, message):
    with pytest.raises(InputError, match=re.escape(message)):
        planned(folder, ONE_RUN + line)


@pytest.mark.parametrize("method", METHODS)
def test_a_printed_rule_can_be_pasted_into_a_file(tmp_path, method):
    (tmp_path / "rules.py").write_text(Listings([], tmp_path).listing(method).split("```")[1][6:])
    size = 7 if method in ANY_BATCH else "full"
    runs = [
        train(
            blobs(), Settings(method=name, batch_size=size, step_size=0.1, epochs=3, momentum=0.5)
        )
        for name in (method, f"{tmp_path}/rules.py:{function_name(method)}")
    ]
    assert runs[1].objective == pytest.approx(runs[0].objective)


TWO_RULES = """
def heavy(theta, gradient, batches, momentum=0.25, beta=1):
    velocity = 0
    for batch, step_size in batches:
        velocity = momentum * velocity + gradient(theta, batch)
        theta = theta - beta * step_size * velocity
        yield theta

def other(theta, gradient, batches, betas): ...
"""


def test_options_make_a_grid_for_the_rules_that_take_them(folder):
    folder.write("rules.py", TWO_RULES)
    methods = 'method = ["sgd", "rules.py:heavy", "rules.py:other"]\n'
    options = "options = { beta = [1, 2], betas = [[0.9, 0.99]] }\n"
    runs = planned(folder, ONE_RUN + methods + options + "runs = [{}]")
    called = names(runs, Words(Templates(Project(folder.config, folder.output)), "en"))
    wanted = ["SGD", "heavy, beta = 1", "heavy, beta = 2", "other, betas = [0.9, 0.99]"]
    assert [called[run.id][1] for run in runs] == wanted
    changed = planned(folder, ONE_RUN + methods + options + "runs = [{ options = { beta = 2 } }]")
    assert [run.id for run in changed] == [runs[place].id for place in (0, 2, 3)]
    for lines, message in [
        (methods, "with rules.py:other: the rule needs betas"),
        (methods + options.replace("beta =", "bta ="), "options has bta, which is no parameter"),
        (methods + options.replace("[1, 2]", str(list(range(5000)))), "the limit is 10,000"),
    ]:
        with pytest.raises(InputError, match=message):
            planned(folder, ONE_RUN + lines)


def test_a_rule_with_a_default_obeys_the_momentum_as_the_built_in_method_does(folder):
    folder.write("rules.py", TWO_RULES)
    both = ONE_RUN + 'method = ["momentum", "rules.py:heavy"]\n'
    for line, obeys in [("", False), ("momentum = 0.9", True), ("momentum = 0.5", True)]:
        folder.settings(both + line)
        runs = Computed(folder).tables["summary"]
        assert (runs.distance[0] == pytest.approx(runs.distance[1])) == obeys
        assert runs.momentum.notna().tolist() == [True, obeys]


@pytest.mark.parametrize("study", ["equal_work", "scaling", "advice"])
def test_a_study_of_batch_sizes_refuses_lbfgs(folder, study):
    folder.settings(f'{ONE_RUN}[studies.{study}]\nmethod = "lbfgs"')
    folder.refused(f"studies.{study}.method", "has no batch size to choose")
    assert "has no batch size to choose" in folder.run("advise", "--method", "lbfgs").err


def test_lbfgs_is_not_tuned_and_its_chapter_shows_its_steps(folder):
    lines = 'batch_size = "full"\nstep_size = "auto"\nepochs = 40\nmethod = ["sgd", "lbfgs"]'
    folder.settings(f"[experiments.main]\n{lines}")
    report = Computed(folder)
    assert report.tables["summary"][["tuned", "step_size"]].iloc[1].tolist() == [False, 1]
    text = report.text("arrival")
    assert "is halved until the loss falls enough" in text
    assert "def two_loop(" in text
    assert "as written in the settings" not in text


def test_the_answer_names_the_warm_up_that_it_rests_on(folder):
    lines = "batch_size = [4, 50]\nstep_size = 0.3\nepochs = 9\nwarmup = 0.5\nschedule = 'cosine'"
    folder.settings(f"[experiments.main]\n{lines}")
    assert "0.3 that decays after a warm-up is" in Computed(folder).sentence("recommendation")


def test_set_warns_of_an_option_that_the_runs_set_again(folder):
    folder.write("rules.py", TWO_RULES)
    folder.settings(ONE_RUN + 'method = "rules.py:heavy"\nruns = [{ options = { beta = 0 } }]')
    said = folder.build("--set", "experiments.main.options.beta=2")
    assert "changes nothing, because each of its runs sets its own beta" in said.err
