"""The two promises: what was written against a release, or stored with it, keeps working."""

import json
import re
import runpy
import shutil
import tomllib

import pandas as pd
import pytest
from folders import Folder
from snapshot import HERE, prepare, sample
from tools import need_a_chinese_font

from report.config.planning import plan
from report.config.reading import read
from report.studies import SCHEMA
from report.support.files import Store
from report.support.project import Project
from report.support.templates import Templates
from report.support.toml import read_toml

RELEASES = FIRST, SECOND = "bbe1868", "a91152d"
GAVE = {one: json.loads((HERE / one / "gave.json").read_text("utf-8")) for one in RELEASES}
ON_MNIST = {FIRST: HERE / FIRST / "folder/report.toml", SECOND: HERE / SECOND / "mnist.toml"}
EDITED = {
    FIRST: set(),
    SECOND: {
        "en/summary.md",
        "zh/conclusion.md",
        "_figures-and-tables.md",
        "style.css",
        "en/runs.toml: names.full",
    },
}
STUDIES = {FIRST: ["scaling", "noise_floor"], SECOND: ["scaling", "noise_floor", "equal_work"]}
MARK = "An edit of my own"
# What depends on the clock, or on where the solver happened to stop within its certificate.
UNREPEATABLE = re.compile("seconds|passes|gradient_norm|distance_bound")
# What a release judged wrongly, by kind of finding. The ids and the evidence's names remain.
RANKS = {"margin", "tied", "tied_value", "behind"}
CORRECTED = {one: {} for one in RELEASES}
CORRECTED[FIRST] = {
    "best_accuracy": RANKS,  # by a paired test
    "closest": RANKS | {"verdict", "best", "value", "second", "second_value"},  # at equal work
    "budget": RANKS | {"verdict"},  # by a test over seeds
    "soonest": {"verdict"},  # "equally good" is no tie
    "oscillation": {"verdict", "margin", "small_value", "large_value"},  # not by sampling error
    "accuracy": {"verdict", "error", "last_dip", "dip_share", "late_dips"},  # nor are dips
    "approach": {"change", "verdict"},  # over all seeds, and a slow but sure fall is not level
    "best_step": {"top", "last", "level_from", "large"},  # without searches of one or two steps
    **{kind: {"verdict"} for kind in ("critical_batch", "regimes", "noise_scale")},  # likewise
}
CORRECTED[SECOND] = {
    "closest": {"second_value"},  # over all seeds, as in its table
    "arrival": {
        "names",
        "low",
        "high",
        "fastest",
        "slowest",
        "greatest_halving",
    },  # some are uneven
}
# The first release's scaling study had another validation set, so only its names are compared.
OTHER_EXAMPLES = {
    FIRST: re.compile("scal|target|budget|critical|regimes|best_step"),
    SECOND: re.compile("^$"),
}
CORRECTED_COLUMNS = {"data/convergence.csv": {"verdict", "halving"}}  # as the finding `arrival`
# The rate is measured down to a multiple of the distance bound, so these move with that bound.
FOLLOW_THE_BOUND = {"descent_rate": {"first", "last", "measured_rate", "speed"}}


def mark_as_edited(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".toml":
        text = "".join(
            f"[{table}]\n"
            + "".join(f"{json.dumps(key)} = {edited(table, line)}\n" for key, line in keys.items())
            for table, keys in tomllib.loads(text).items()
        )
    elif path.suffix in (".css", ".js", ".typ"):
        text += f"/* {MARK} */\n"
    else:
        text += f"\n<!-- {MARK} -->\n"
    path.write_text(text, encoding="utf-8")


def edited(table, line):
    is_sentence = "{{" in line and table != "names"
    return json.dumps(line + "{## edited ##}" if is_sentence else line, ensure_ascii=False)


def templates_of(release):
    """The names of the templates that its `init` copied."""
    folder = HERE / release / "folder/templates"
    paths = (path for path in folder.rglob("[!.]*.*") if path.name != "mine.md")
    return sorted(path.relative_to(folder) for path in paths)


class Released(Folder):
    def __init__(self, release, path):
        super().__init__(path)
        self.release, self.gave = release, GAVE[release]

    def restore(self, edited=()):
        """As it was stored, with these templates marked as edited."""
        prepare(self.release, self.path)
        for name in edited:
            mark_as_edited(self.path / "templates" / name)

    def build_pages(self, *flags):
        """Without the slow PDF, and keeping the drawings for the next test."""
        self.write("report.toml", self.config.read_text("utf-8").replace("pdf = true", ""))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Store, "drop_unused", lambda _: None)
            self.build("--strict", *flags)

    def assert_anchors_are_kept(self, but=frozenset()):
        for page in ("index.html", "zh/index.html"):
            assert set(self.gave["anchors"]) - but <= set(
                re.findall(r' id="([^"]+)"', self.read(page))
            )


@pytest.fixture(scope="module", params=RELEASES)
def built(request, tmp_path_factory):
    """With every template edited, so that none of the product's own takes its place.

    The releases kept a short last batch, and the first chose other pairs for the noise floor.
    Told to do the same, they must give the same again.
    """
    if request.param == SECOND:
        need_a_chinese_font()  # for its PDF
    folder = Released(request.param, tmp_path_factory.mktemp("release") / "course")
    folder.restore(edited=templates_of(folder.release))
    experiments = tomllib.loads(folder.config.read_text("utf-8"))["experiments"]
    tables = [
        f'experiments."{name}"' for name, keys in experiments.items() if "last_batch" not in keys
    ]
    tables += [f"studies.{name}" for name in STUDIES[request.param]]
    kept = [f"--set={table}.last_batch=keep" for table in tables]
    if request.param == FIRST:
        floors = folder.gave["tables"]["data/noise_floor.csv"]["rows"][::2]
        pairs = (f"{{ batch_size = {size}, step_size = {step} }}" for size, step, *_ in floors)
        kept.append(f"--set=studies.noise_floor.pairs=[{', '.join(pairs)}]")
    folder.build("--strict", "--set=data.show_examples=true", *kept)
    return folder


def test_tables_keep_their_files_columns_and_values(built):
    for name, gave in built.gave["tables"].items():
        frame = pd.read_csv(built.output / name)
        assert list(frame)[: len(gave["columns"])] == gave["columns"], name
        if OTHER_EXAMPLES[built.release].search(name):
            continue
        if "id" in frame:  # the recommended run comes after all that the release had
            recommended = frame["id"].str.startswith("recommended-")
            assert not recommended[: gave["length"]].any()
            frame = frame[~recommended]
        assert len(frame) == gave["length"], name
        columns = [
            column
            for column in gave["columns"]
            if not UNREPEATABLE.search(column) and column not in CORRECTED_COLUMNS.get(name, ())
        ]
        pd.testing.assert_frame_equal(
            sample(frame)[columns].reset_index(drop=True).fillna(-1),
            pd.DataFrame(gave["rows"], columns=gave["columns"])[columns].fillna(-1),
            check_dtype=False,
            rtol=1e-6,
            atol=2e-8,
            obj=name,
        )


def close(value):
    return pytest.approx(value, rel=1e-4, abs=2e-8) if isinstance(value, float) else value


def test_findings_keep_their_ids_verdicts_and_evidence(built):
    found, corrected = built.findings(), CORRECTED[built.release]
    for name, (verdict, evidence) in built.gave["findings"].items():
        assert name in found
        if UNREPEATABLE.search(name) or OTHER_EXAMPLES[built.release].search(name):
            continue
        assert set(evidence) <= set(found[name]["evidence"]), name
        gave = {"verdict": verdict, **evidence}
        gives = {"verdict": found[name]["verdict"], **found[name]["evidence"]}
        kind = name.partition(":")[0]
        for key in gave.keys() - corrected.get(kind, set()) - FOLLOW_THE_BOUND.get(kind, set()):
            assert UNREPEATABLE.search(key) or gives[key] == close(gave[key]), (name, key)


def test_the_measured_rate_is_the_releases_although_its_steps_move(built):
    _, gave = built.gave["findings"]["descent_rate"]
    gives = built.findings()["descent_rate"]["evidence"]
    assert gives["measured_rate"] == pytest.approx(gave["measured_rate"], rel=1e-3)


def test_edited_templates_are_used(built):
    built.assert_anchors_are_kept()
    assert built.read("index.html").count(MARK) >= 11
    assert MARK in built.read("style.css")
    assert MARK in built.read("explore.js")
    if built.release == SECOND:
        for phrase in (built.gave["values"], "ferns, mosses and reeds", "def noisy_heavy_ball("):
            assert phrase in built.text()
        assert "这是我自己的结论。" in built.text("zh/index.html")
        assert (built.output / "zh/report.pdf").read_bytes().startswith(b"%PDF")


@pytest.fixture(scope="module")
def copied(built, tmp_path_factory):
    """A folder to edit, which has the results and the drawings already."""
    folder = Released(built.release, tmp_path_factory.mktemp("copy") / "course")
    shutil.copytree(built.path / ".cache", folder.path / ".cache")
    return folder


@pytest.mark.parametrize("half", [0, 1])
def test_edited_templates_mix_with_new_ones(copied, half):
    """English has one half of its files edited, and Chinese the other."""
    templates = templates_of(copied.release)
    names = sorted({path.name for path in templates})
    copied.restore(
        path
        for path in templates
        if (names.index(path.name) + (path.parent.name == "zh")) % 2 == half
    )
    copied.build_pages("--set=data.show_examples=true")
    copied.assert_anchors_are_kept()


def test_the_folder_builds_as_it_was_stored(copied):
    copied.restore()
    copied.build_pages()
    copied.assert_anchors_are_kept(but={"figure-samples", "figure-mistakes"})


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])  # as git may check them out on Windows
@pytest.mark.parametrize("release", RELEASES)
def test_copies_that_nobody_edited_hide_nothing(folder, release, line_end):
    prepare(release, folder.path)
    for path in (folder.path / "templates").rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    templates, counted = Templates(Project(folder.config, folder.output)), set()
    for name in (path.as_posix() for path in templates_of(release)):
        if name.endswith(".toml"):
            counted |= {
                f"{name}: {table}.{key}"
                for table, texts in read_toml(templates.own / name).items()
                for key, text in texts.items()
                if not templates.is_original(name, table, key, text)
            }
        elif templates.find(name) == templates.own / name:
            counted.add(name)
    assert counted == EDITED[release]


@pytest.mark.parametrize("release", RELEASES)
def test_the_shipped_runs_on_mnist_keep_their_ids(mnist, release):
    file = ON_MNIST[release]
    assert [run.id for run in plan(file, read(file, SCHEMA), mnist)] == GAVE[release]["mnist_ids"]


@pytest.mark.parametrize("release", RELEASES)
def test_a_script_against_the_released_api(release):
    assert runpy.run_path(str(HERE / release / "script.py"))["checked"]


def test_files_of_ones_own_may_have_the_names_of_new_chapters(folder):
    folder.write("templates/en/conclusion.md", "## Mine\n\nIn my own words.")
    folder.write("templates/en/details.md", "## My details")
    chapters = 'chapters = ["batch-size", "conclusion", "details"]\nlanguages = ["en", "zh"]'
    folder.settings("[experiments.main]\nbatch_size = 9\nstep_size = [0.1, 1]", top=chapters)
    folder.build("--strict")
    assert "In my own words." in folder.text("zh/index.html")
    assert 'id="table-paired-main"' in folder.read("index.html")
