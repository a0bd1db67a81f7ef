import pytest
from folders import ONE_RUN, ROOT, command

from report.config import reading
from report.studies import SCHEMA


@pytest.mark.parametrize(
    ("line", "phrases"),
    [
        ("epochs = ", ["line 7", "not valid TOML"]),
        ("epoch = 2", ["experiments.main.epoch", "Did you mean epochs?"]),
        ("Learning_Rate = 2", ["Did you mean step_size?"]),
        ('author = "x"', ["It belongs at the top"]),
        ('l2 = "1e-5"', ["experiments.main.l2", "Leave the quotes out"]),
        ("l2 = -1", ["main.l2 must be a number, 0 or more, not -1"]),
        ("l2 = nan", ["main.l2", "not nan"]),
        ("l2\u00a0= 1", ["line 7", "no-break"]),
        ("```", ["line 7", "```"]),
        ("l2 = .5", ["line 7", "like 0.5"]),
        ("pixel_scale = inf", ["main.pixel_scale", "not inf"]),
        ("pixel_scale = 0", ["main.pixel_scale must be a number above 0"]),
        ("epochs = 0", ["main.epochs must be a whole number, 1 or more"]),
        ("epochs = 1.5", ["main.epochs must be a whole number"]),
        ("epochs = true", ["main.epochs must be a whole number"]),
        ("epochs = []", ["main.epochs must be"]),
        ("seed = [1, -1]", ["main.seed[2] must be a whole number, 0 or more"]),
        ('sampling = "shuffle"', ['must be "reshuffle", "replacement" or "in-order"']),
        ("sampling = “reshuffle”", ["line 7", "plain quotes"]),
        ("published_accuracy = 91.95", ["a fraction, such as 0.91"]),
        ('runs = [{}, { batch_size = "all" }]', ["main.runs[2].batch_size", 'or "full"']),
        ("runs = [3]", ["main.runs[1] must be"]),
        ("[experiments.other]\nbatch_size = 1", ["experiments.other needs a step_size"]),
        ("[studies.scalling]", ["Did you mean scaling?"]),
        ("[studies.scaling]\nbatch_size = [1]", ["Did you mean batch_sizes?"]),
        ("[studies.scaling]\nvalidation_size = 300", ["validation_size", "300 training"]),
        ("[studies.noise_floor]\nl2 = 0", ["studies.noise_floor.l2 must be a number above 0"]),
        ("[studies.noise_floor]\npairs = [{ batch_size = 2 }]", ["pairs[1] needs a step_size"]),
        ("epochs = 500_001", ["5,000,010 steps", "5,000,000"]),
        (f"epochs = {list(range(1, 102))}\nseed = {list(range(100))}", ["10,100 runs", "10,000"]),
        ("#" * 1_000_000, ["limit is 1 MB"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named_with_its_mend(folder, line, phrases):
    folder.settings(f"{ONE_RUN}{line}\n")
    said = folder.refused("report.toml", *phrases)
    assert said.err.count("report.toml") == 1


@pytest.mark.parametrize("path", [r"C:\Users\me\data.npz", r"D:\new\train.csv"])
def test_a_windows_path_in_double_quotes(folder, path):
    folder.settings(ONE_RUN, data=f'source = "{path}"')
    folder.refused("backslash", "single quotes")


def test_all_mistakes_are_listed_at_once_and_the_old_site_stays(folder):
    folder.build()
    folder.settings("[experiments.a]\nbatch_size = 0\nepoch = 1\n", top="author = 3\ntitel = ''")
    said = folder.refused(
        "author must", "title?", "a.batch_size must", "epochs?", "needs a step_size"
    )
    assert len(said.err.splitlines()) == 5


@pytest.mark.parametrize(
    ("top", "tables", "phrase"),
    [
        ("", "", "there is no experiment"),
        ("", "[experiments]\nbatch_size = 1", "such as [experiments.main]"),
        ('languages = ["fr"]', ONE_RUN, "templates/fr/"),
        ('languages = ["../x"]', ONE_RUN, "language codes"),
        ('chapters = ["sumary"]', ONE_RUN, "templates/en/sumary.md"),
    ],
)
def test_what_is_missing(folder, top, tables, phrase):
    folder.settings(tables, top=top)
    folder.refused(phrase)


def test_settings_as_people_save_them(folder):
    folder.settings(f"{ONE_RUN}epochs = 10\nl2 = 1.0\n")
    clean = reading.read(folder.config)
    text = folder.config.read_text().replace("= 10", "= 1e1").replace("1.0", "1")
    folder.config.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert reading.read(folder.config) == clean
    folder.config.write_bytes(text.encode("utf-16"))
    folder.refused("Save it as UTF-8")


def test_lists_make_a_grid_and_runs_override(folder):
    folder.settings(
        "[experiments.grid]\nbatch_size = [32, 1e6]\nstep_size = [0.1, 0.3]\n"
        "[experiments.listed]\nstep_size = 0.1\nl2 = 0\n"
        'runs = [{ batch_size = "full", seed = [0, 1] },'
        '{ batch_size = 5, step_size = 0.2, name = "mine" }]'
    )
    folder.build()
    assert folder.table("summary.csv")[
        ["name", "batch_size", "step_size", "l2"]
    ].values.tolist() == [
        ["batch 32, step 0.1", 32, 0.1, 1e-3],
        ["batch 32, step 0.3", 32, 0.3, 1e-3],
        ["full batch, step 0.1", 300, 0.1, 1e-3],
        ["full batch, step 0.3", 300, 0.3, 1e-3],
        ["full batch, seed 0", 300, 0.1, 0],
        ["full batch, seed 1", 300, 0.1, 0],
        ["mine", 5, 0.2, 0],
    ]


def test_the_shipped_settings_are_valid():
    shipped = reading.read(ROOT / "report.toml", SCHEMA)
    assert list(shipped.experiments) == ["main", "arrival", "article", "tutorial"]
    assert shipped.languages == ["en", "zh"]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["report", "--jobs", "two"], "--jobs: must be a whole number"),
        (["report", "--jobs=0"], "--jobs: must be a whole number"),
        (["serve", "--port", "99999"], "--port: must be"),
        (["report", "--config", "nowhere.toml"], "no such file"),
        (["report", "--fast"], "--fast"),
        (["reprot"], "reprot"),
        (["init"], "required: DIR"),
    ],
)
def test_bad_command_lines(arguments, phrase):
    said = command(*arguments)
    assert said.status == 2
    assert phrase in said.err


LINED = """\
# epochs = 1, and a step_size
title = "epochs = 2"
[data]
source = "data.npz"
[experiments."my runs"]
epochs = 2
runs = [
  { batch_size = 5, step_size = 1 },
  { batch_size = 6, step_size = 2, epochs = 3 },
]
[[experiments.other.runs]]
batch_size = 7
step_size = 3
[studies]
scaling.seeds = 2
"""


@pytest.mark.parametrize(
    ("good", "bad", "line"),
    [
        ("title", "titel", 2),
        ("\nepochs = 2", "\nepochs = 0", 6),
        ("epochs = 3", "epochs = -3", 9),
        ("epochs = 3", '"epocs" = 3', 9),
        (", step_size = 2", "", 9),
        ("step_size = 3", "step_size = [1, 'x']", 13),
        ("step_size = 3", "step_size = 3\nmomentum = 0.5", 11),
        ("seeds = 2", "seeds = 0", 15),
    ],
)
def test_a_mistake_has_its_line(folder, good, bad, line):
    folder.config.write_text(LINED.replace(good, bad), newline="\r\n")
    folder.refused(f"report.toml, line {line}: ")


@pytest.mark.parametrize(
    ("top", "data", "line"),
    [
        ("", 'source = "gone.npz"', 4),
        ("", 'source = "t.csv"\nlabel_column = "kind"', 5),
        ("", 'source = "t.csv"\nimage_shape = [3, 3]', 5),
        ('languages = ["en", "fr"]', 'source = "t.csv"', 2),
        ('chapters = ["gone"]', 'source = "t.csv"', 2),
        ('without_chapters = ["gone"]', 'source = "t.csv"', 2),
    ],
)
def test_a_setting_that_only_the_files_show_to_be_wrong_gets_its_line(folder, top, data, line):
    folder.write("t.csv", "a,label\n" + "".join(f"{n}.5,{n % 2}\n" for n in range(30)))
    folder.settings(ONE_RUN, top=f"# First\n{top}", data=data)
    folder.refused(f"{folder.config}, line {line}: ")


def test_a_wrong_source_from_the_command_line_gets_no_line(folder):
    folder.refused("--set: ", "gone.npz does not exist", flags=["--set", "source=gone.npz"])


def test_a_key_that_is_set_twice(folder):
    folder.settings(ONE_RUN, top='author = "Li"\nauthor = ""')
    folder.refused("line 2", "An earlier line sets this key too")


def test_a_title_for_a_language_that_is_not_listed(folder):
    top = 'chapters = ["mine"]\ntitle = { en = "A", zh = "甲" }'
    folder.settings(ONE_RUN + 'title = { en = "B", zh = "乙", cn = "乙" }', top=top)
    assert [line.partition("toml, ")[2] for line in folder.build().err.splitlines()] == [
        "line 2: the title for 'zh' is not shown. Add that to languages.",
        "line 8: the experiments.main.title for 'cn' is not shown. Add that to languages.",
    ]
