import errno
import re
import tomllib
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
import pytest
from folders import MINE, command
from sklearn import datasets
from stages import Computed

from report import studies
from report.commands import suggestions
from report.config import data
from report.config.reading import read
from report.studies import SCHEMA

Y = np.arange(140) % 3
X = np.random.default_rng(0).normal(np.eye(3)[Y] * 4) * [1, 0.1, 300]
WINE = pd.DataFrame(X, columns=["alcohol", "hue", "proline"]).assign(label=Y)
UNCLEAR = {
    "doubt": (WINE.assign(alcohol=Y % 2).to_csv(index=False, header=False), "--label-column=-1"),
    "no clue": (WINE.rename(columns={"label": "grape"}).to_csv(), "--label-column=grape"),
    "gap": (WINE.assign(hue=WINE.hue[1:]).to_csv(), "--set=missing=drop"),
    "units": (WINE.to_csv(index=False).replace("\n", "\n%,nm,mg,\n", 1), "--set=header_rows=2"),
    "text": (WINE.assign(n=WINE.hue.map("a{}".format)).to_csv(), '--set=drop_columns=["n"]'),
    "slip": (WINE.assign(label=["O", *Y[1:]]).to_csv(), "--set=rename_labels.O=0"),
    "slip, in TOML": (WINE.assign(label=["O.", *Y[1:]]).to_csv(), '--set=rename_labels={"O."=0}'),
    "separator": (WINE.to_csv(sep=":"), "--set=separator=:"),
}


def test_init_writes_settings_that_learn(folder):
    WINE.to_csv(folder.path / "wine.csv")
    folder.config.unlink()
    said = command("init", folder.path, "--full", "--data", folder.path / "wine.csv")
    assert "label column: label" in said.out and "the unnamed first column" in said.out
    text = folder.config.read_text(encoding="utf-8")
    config = read(folder.config, SCHEMA)
    assert (config.data.source, list(config.experiments)) == ("wine.csv", ["main", "arrival"])
    main = text[text.index("\n[data]") : text.index("[experiments.arrival]")]
    folder.write("report.toml", f'chapters = ["method"]\n{main}')
    (warning,) = folder.build().err.splitlines()
    assert "too small to rank" in warning
    assert folder.table("summary.csv").test_accuracy.min() >= 0.9


@pytest.mark.parametrize("name", ["wine", "iris", "breast_cancer", "digits"])
def test_every_run_that_init_suggests_learns_a_public_table(folder, name):
    getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(folder.path / "t.csv")
    folder.config.unlink()
    command("init", folder.path, "--full", "--data", folder.path / "t.csv")
    text = folder.config.read_text(encoding="utf-8")
    config = read(folder.config, SCHEMA)
    assert studies.plan(folder.path, config, data.load(folder.path, config.data))[1] == []
    end = text.index("[studies." if name == "iris" else "[experiments.arrival]")  # to save time
    folder.write("report.toml", 'chapters = ["conclusion"]' + text[text.index("\n[data]") : end])
    report = Computed(folder)
    assert report.results.data.doubts == ()
    assert "Check failed" not in report.text("conclusion", "discussion")
    optimum = report.tables["optimum"].test_accuracy[0]
    assert optimum >= 0.9
    assert report.tables["endings"].test_accuracy.min() >= optimum - 0.1


@pytest.mark.parametrize(("content", "flag"), UNCLEAR.values(), ids=UNCLEAR)
def test_init_asks_and_writes_nothing_until_it_is_told(tmp_path, content, flag):
    (tmp_path / "t.csv").write_text(content)
    words = "init", tmp_path / "new", "--data", tmp_path / "t.csv"
    said = command(*words)
    assert said.status == 2 and flag.partition("=")[0] in said.err
    assert not (tmp_path / "new").exists()
    assert command(*words, flag).status == 0
    config = read(tmp_path / "new/report.toml", SCHEMA)
    assert config.data.source == "data/t.csv"
    assert data.load(tmp_path / "new", config.data).class_names == ("0", "1", "2")


def test_a_second_source_is_not_taken_in_silence(tmp_path):
    said = command("init", tmp_path / "new", "--data", "train.csv", "--data", "test.csv")
    assert said.status == 2 and "--set test=test.csv" in said.err


def test_large_data_gets_what_it_can_afford_and_is_told_the_time(tmp_path):
    said = command("init", tmp_path, "--full", "--data", "mnist")
    settings = tomllib.loads((tmp_path / "report.toml").read_text("utf-8"))
    main, arrival = (settings["experiments"][name] for name in ("main", "arrival"))
    assert [run["batch_size"] for run in main["runs"]] == [10, 100, 1000, "full"]
    assert settings["studies"]["equal_work"] == {"batch_sizes": [512, 4096, "full"]}
    epochs = [run.get("epochs", arrival["epochs"]) for run in arrival["runs"]]
    assert epochs == [200, 200, 10, 10, 10, 20]
    sizes = [1, 4, 16, 64, 256, 1024, "full"]
    assert settings["studies"]["scaling"] == {"batch_sizes": sizes, "seeds": 2}
    assert re.search(r"the first report takes about \d+ s", said.out)


@pytest.mark.parametrize("own_data", [False, True])
def test_init_writes_the_assignment_and_full_adds_the_rest(folder, tmp_path, own_data):
    flags = ["--data", folder.path / "data.npz"] if own_data else []
    assert command("init", tmp_path / "brief", *flags).status == 0
    assert command("init", tmp_path / "full", "--full", *flags).status == 0
    brief, full = (
        tomllib.loads((tmp_path / name / "report.toml").read_text("utf-8"))
        for name in ("brief", "full")
    )
    assert set(full["studies"]) == set(SCHEMA().studies.model_dump())
    assert "arrival" in full["experiments"] and full["languages"] == ["en", "zh"]
    assert "without_chapters" not in full and brief.pop("without_chapters")
    assert brief == full | {
        "languages": ["en"],
        "experiments": {"main": full["experiments"]["main"]},
        "studies": {"equal_work": full["studies"]["equal_work"]},
    }
    assert "overwrites nothing" in command("init", tmp_path / "brief", "--full").err


def test_the_assignment_prints_on_about_eight_pages_and_takes_new_chapters(folder):
    datasets.load_wine(as_frame=True).frame.to_csv(folder.path / "t.csv")
    folder.config.unlink()
    command("init", folder.path, "--data", folder.path / "t.csv")
    folder.write(MINE, "## My own\n\nText.")
    said = folder.build("--set", "pdf=true", "--set", "studies.flattening.directions=[1]")
    assert "[studies.flattening] is not shown" in said.err
    page = (folder.output / "index.html").read_text("utf-8")
    assert re.findall(r'id="chapter-([a-z-]*[a-z])"', page) == [
        "summary", "gradient-descent", "sgd", "batch-size", "equal-work", "discussion", "mine",
        "conclusion", "method", "optimum",
    ]  # fmt: skip
    pages = re.findall(rb"/Type\s*/Page\b", (folder.output / "report.pdf").read_bytes())
    assert 7 <= len(pages) <= 9
    folder.refused("without_chapters lists 'erors'", flags=["--set", "without_chapters=erors"])


def test_init_copies_what_it_reads_and_no_more(folder, tmp_path, monkeypatch):
    for name in ("set/train/t.csv", "set/test/t.csv", "set/secret.txt"):
        folder.write(
            name, "x,label\n" + "".join(f"{n / 7},{n % 2}\n" for n in range(len(name) * 2))
        )
    flags = "--data", folder.path / "set/train/t.csv", "--set", f"test={folder.path}/set/test/t.csv"
    assert command("init", tmp_path / "a", *flags).status == 0
    data = read(tmp_path / "a/report.toml").data
    assert (data.source, data.test) == ("data/train/t.csv", "data/test/t.csv")
    assert len(list((tmp_path / "a/data").rglob("*.*"))) == 2

    folder.write("b/data/test/t.csv", "mine")
    assert "overwrites nothing" in command("init", folder.path / "b", *flags).err
    assert [path.read_text() for path in (folder.path / "b").rglob("*.*")] == ["mine"]

    monkeypatch.setattr(suggestions, "MAX_BYTES", 10)
    assert "reads it where it is" in command("init", tmp_path / "c", *flags).out
    assert read(tmp_path / "c/report.toml").data.source.startswith("../")


def test_data_on_two_drives_is_copied_from_both():
    paths = [PureWindowsPath(path) for path in (r"C:\a\t.csv", r"D:\t.csv", r"c:\a\b\u.csv")]
    places = [path.as_posix() for path in suggestions.below_data(paths)]
    assert places == ["data/1/t.csv", "data/2/t.csv", "data/1/b/u.csv"]


def test_init_on_a_full_disk_leaves_nothing(folder, tmp_path, monkeypatch):
    def copy_half(original, path):
        path.write_bytes(b"half")
        if path.suffix == ".npz":
            raise OSError(errno.ENOSPC, "No space left on device", str(path))

    line = "init", tmp_path / "new/mine", "--data", folder.path / "data.npz"
    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfile", copy_half)
        assert "Free some space" in command(*line).err
    assert not (tmp_path / "new").exists()
    assert command(*line).status == 0
