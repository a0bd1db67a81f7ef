"""After an edit, the terminal's last screen alone tells what has moved."""

import re

import pytest
from folders import MINE, ONE_RUN, PLAIN_RULE
from problems import blobs

from report.changes.settings import most_alike
from report.support.files import Store

TOP = 'chapters = ["summary", "sgd", "batch-size", "mine"]'
RUNS = """
[problem]
l2 = 0.01
[experiments.main]
epochs = 5
step_size = 0.1
runs = [
  { batch_size = 10 },
  { batch_size = 30 },
]
"""


def screen(said):
    """The last 24 rows of 100 columns, with single spaces."""
    rows = [row for line in said.out.splitlines() for row in re.findall(".{1,100}\n?", line + "\n")]
    return re.sub(" +", " ", "".join(rows[-24:]))


def edit(folder, old, new):
    folder.config.write_text(folder.config.read_text().replace(old, new))
    return screen(folder.build())


def moved(before, after, place):
    old, new = before.iloc[place], after.iloc[place]
    accuracies = dict.fromkeys(f"{one.test_accuracy:.2%}" for one in (old, new))
    return f"{' → '.join(accuracies)} {old.distance:#.3g} → {new.distance:#.3g}\n"


@pytest.fixture
def first(folder):
    folder.settings(RUNS, top=TOP)
    return folder.build()


def test_a_first_build_has_a_line_for_each_stage_and_ends_with_the_answer(folder, first):
    stages = re.findall(r"^(\w+): (.*), \d+ \w+$", first.out, re.MULTILINE)
    assert stages == [
        ("Optima", "1 computed (new settings)"),
        ("Runs", "2 computed (new settings)"),
        ("Pages", "written"),
    ]
    assert "Computed" not in first.out and "Step size" in first.out
    advised = folder.findings()["recommendation"]["evidence"]
    assert f"The answer: Of these runs, use batch {advised['batch_size']} " in screen(first)
    assert f"accuracy of {advised['test_accuracy']:.2%}." in screen(first)


def test_a_new_step_size(folder, first):
    before = folder.table("summary.csv")
    assert folder.findings()["closest:main"]["evidence"]["best"] == "batch 10"
    said = edit(folder, "= 30 }", "= 30, step_size = 0.6 }")
    assert "experiments.main.runs[2].step_size: 0.1 → 0.6\n" in said
    assert "The answer was: Of these runs, use batch 10 with a step size of 0.1," in said
    assert "The answer now: Of these runs, use batch 30 with a step size of 0.6," in said
    assert f"main batch 30 {moved(before, folder.table('summary.csv'), 1)}" in said
    assert "main batch 10" not in said
    closest = folder.findings()["closest:main"]
    assert (closest["verdict"], closest["evidence"]["best"]) == ("winner", "batch 30")
    assert f"side by side, “main”): {closest['text']}\n" in said


def test_a_new_penalty(folder, first):
    before = folder.table("summary.csv")
    said = edit(folder, "l2 = 0.01", "l2 = 0.1")
    assert "problem.l2: 0.01 → 0.1\n" in said and "The answer now" in said
    for place, name in enumerate(before.name):
        assert f"main {name} {moved(before, folder.table('summary.csv'), place)}" in said


def test_a_summary_that_is_longer_than_the_screen_ends_with_the_edit_and_the_answer(folder):
    folder.settings(RUNS.replace("= 30", f"= {list(range(30, 60))}"))
    folder.build()
    assert "problem.l2: 0.01 → 0.1\nThe answer was" in edit(folder, "l2 = 0.01", "l2 = 0.1")


def test_a_new_row_of_the_data(folder, first):
    before, data = folder.table("summary.csv"), blobs(300, 400)
    data.train_x[7] = 255 - data.train_x[7]
    folder.save(data)
    said = screen(folder.build())
    assert "Since the last build:\n data.npz changed\n" in said
    assert f"main batch 10 {moved(before, folder.table('summary.csv'), 0)}" in said
    folder.save(blobs(299, 400))
    assert "training examples: 300 → 299\n" in screen(folder.build())


def test_if_only_seconds_move_nothing_has_changed(folder):
    studies = "[studies.equal_work]\nepochs = 2\n[studies.scaling]\nseeds = 1\n"
    folder.write("rules.py", PLAIN_RULE)
    folder.settings(f'{ONE_RUN}method = ["sgd", "rules.py:plain"]\n{studies}')
    folder.build()
    seconds = folder.table("summary.csv").train_seconds
    assert "Nothing changed since the last build.\nThe answer: " in folder.build().out
    said = folder.build("--force")
    assert (folder.table("summary.csv").train_seconds != seconds).all()
    assert "Nothing changed" in said.out and "→" not in said.out
    folder.write("rules.py", PLAIN_RULE.replace("yield theta", "yield +theta"))
    assert "rules.py changed\nNothing changed in the results." in folder.build().out


def test_an_inserted_run_leaves_the_others_alone(folder, first):
    said = edit(folder, "runs = [", "runs = [{ batch_size = 'full', name = '[b]All' },")
    assert 'runs[1]: not set → { batch_size = "full", name = "[b]All" }\nThe answer' in said
    assert re.findall("^main (.*?) [\\d.]+%", said, re.MULTILINE) == ["[b]All (new)"]
    assert "main batch 30 (gone)" in edit(folder, "{ batch_size = 30 },", "")


def test_a_run_with_a_new_name_is_the_same_winner(folder):
    folder.settings(ONE_RUN.replace("0.3", "[0.05, 0.3]"), top=TOP)
    folder.build()
    said = edit(folder, "0.3]", "0.31]")
    assert "step 0.3 → step 0.31" in said and "nearest" not in said


def test_a_warning_that_no_longer_holds(folder):
    folder.settings(ONE_RUN.replace("0.3", "1e9"))
    assert "diverged" in folder.build().err
    said = edit(folder, "1e9", "0.3")
    assert "diverged → " in said and "No longer: Every run of “main” diverged." in said


def test_another_versions_record_counts_as_none(folder):
    folder.build()
    store = Store(folder.path / ".cache/mnistreg/stamps")
    store.put("last", store.get("last").replace(b"claims", b"other"))
    folder.write(MINE, "Other text.")
    assert "Step size" in (said := folder.build()).out and "The answer: " in said.out


def test_a_deleted_run_beside_an_edited_one(folder, first):
    said = edit(folder, "{ batch_size = 10 },\n  { batch_size = 30", "{ batch_size = 30, seed = 1")
    assert "runs[1].seed: not set → 1\n" in said
    assert "runs[1]: { batch_size = 10 } → not set\nThe answer" in said
    assert "main batch 10 (gone)" in said


TWO = "".join(
    f"[experiments.{name}]\nbatch_size = [4, 16, 64]\nepochs = 5\nstep_size = {step_size}\n"
    for name, step_size in (("fast", 0.5), ("slow", 0.01))
)


def test_an_experiment_that_is_untouched_is_not_mentioned(folder):
    folder.settings(TWO, top=TOP)
    folder.build()
    said = edit(folder, "[4, 16, 64]\nepochs = 5\nstep_size = 0.01", "[2, 8, 9]\nstep_size = 0.01")
    assert "slow batch 4 → batch 2" in said and "fast" not in said.partition("Since")[2]


def test_names_order_and_language_are_no_results(folder):
    folder.settings(TWO)
    folder.build()
    nothing = "\nNothing changed in the results."
    assert f"experiments: fast, slow → quick, slow{nothing}" in edit(folder, "fast", "quick")
    assert f'["zh", "en"]{nothing}' in edit(folder, "[data]", 'languages = ["zh", "en"]\n[data]')
    quick, slow = TWO.replace("fast", "quick").replace("\n[", "\n\n[").split("\n\n")
    folder.settings(f"{slow}{quick}")
    assert "experiments: quick, slow → slow, quick\n" in screen(folder.build())
    said = edit(folder, "quick]\nbatch_size = [4,", "fast]\nbatch_size = [3,")
    assert "fast batch 4 → batch 3" in said and "(gone)" not in said


def test_one_more_penalty_in_a_sweep_leaves_the_other_optima_alone(folder):
    values = "0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1]"
    folder.settings(f"{ONE_RUN}l2 = [{values}", top='chapters = ["optimum"]')
    folder.build()
    for old, new in ("[0.001", "[0.2, 0.001"), ("[0.2, 0.001", "[0.001"):
        said = edit(folder, old, new)
        assert said.count(values) == 2 and "No verdict changed." in said


@pytest.mark.parametrize(
    ("old", "new", "places"),
    [
        ("11 21", "12 22", {0: 0, 1: 1}),
        ("11 21", "32 22 12", {1: 1, 2: 0}),  # an edit to all, and one more
        ("11 21", "21 31", {0: 1, 1: 0}),
        ("11 11", "11 11", {0: 0, 1: 1}),
        ("", "11", {}),
    ],
)
def test_a_run_succeeds_the_one_that_is_most_alike(old, new, places):
    """Each word is a run's two settings."""
    runs = ([dict(enumerate(word)) for word in words.split()] for words in (old, new))
    assert most_alike(*runs) == places
