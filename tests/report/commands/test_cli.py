import os
import re
import signal
import subprocess
import sys

import pytest
from folders import ROOT, Folder, command

from report.commands.arguments import parse
from report.commands.definitions import COMMANDS
from tasks import checkout_commands

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
ALL = [*COMMANDS, *checkout_commands()]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z]+(?:-[a-z]+)*", text))


def test_help_lists_our_commands_and_flags_only():
    for words in ([], ["--help"], ["--list"], ["-l"]):
        said = command(*words)
        assert said.status == 0
        assert all(one.name in said.out for one in COMMANDS)
        assert flags_in(said.out) == {"-h", "--help", "-l", "--list", "-V", "--version"}
    assert command("--help", "report").out == command("report", "-h").out
    assert flags_in(command("clean", "-h").out) == {"-h", "--help", "--config", "--output", "--dry"}


def test_the_manual_has_each_command_with_just_its_flags():
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for one in ALL:
        usage = re.search(rf"^\| `{one.name}\b.*?`", manual, re.MULTILINE)[0]
        assert flags_in(usage) == {flag.split()[-1] for flag in one.flags} - {"folder", "name"}


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("report --config=a --output b --force", {"config": "a", "output": "b", "force": True}),
        ("report --strict --jobs 2 --scheduler a", {"strict": True, "jobs": 2, "scheduler": "a"}),
        ("serve --config a --port 0", {"config": "a", "port": 0}),
        ("publish --remote up --branch report", {"remote": "up", "branch": "report"}),
        ("init report", {"folder": "report"}),
        ("eject report --diff", {"name": "report", "diff": True}),
        ("clean --output report", {"output": "report"}),
        ("test -k serve", {"k": "serve"}),
        ("bench -o main -r 1", {"only": "main", "repeats": "1"}),
        ("bench --only=main --repeats=1", {"only": "main", "repeats": "1"}),
    ],
)
def test_what_a_line_means(line, meaning):
    [(chosen, given)] = parse(line.split(), ALL, "mnistreg", "1")
    assert chosen.name == line.split()[0]
    assert meaning.items() <= vars(given).items()


def test_several_commands_on_one_line(folder):
    said = command("--config", folder.config, "report", "clean")
    assert (said.status, said.counts, folder.site()) == (0, (1, 0), {})


@pytest.mark.parametrize(
    "line",
    [
        "report -f other/report.toml",
        "--dry report",
        "report --for",
        "report --jobs 0",
        "report --prompt-for-sudo-password",
        "report clean --strict",
        "init",
        "init here --label-column y",
        "reprot",
    ],
)
def test_what_is_not_understood_does_nothing(folder, monkeypatch, line):
    monkeypatch.chdir(folder.path)
    assert command(*line.split()).status == 2
    assert sorted(path.name for path in folder.path.iterdir()) == [
        "data.npz",
        "report.toml",
        "templates",
    ]


def test_clean_dry_deletes_nothing_here_or_there(folder, tmp_path, monkeypatch):
    other = Folder(tmp_path / "other")
    for one in (folder, other):
        one.build()
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.chdir(folder.path)
    said = command("--config", other.config, "clean", "--dry")
    assert f"{len(other.site())} files from {other.output}" in said.out
    assert (said.status, sorted(tmp_path.rglob("*"))) == (0, before)


def test_init_beside_a_gitignore_says_what_to_add(tmp_path):
    (tmp_path / ".gitignore").write_text("/output\n")
    assert ".gitignore:\n    /.cache/\nEdit" in command("init", tmp_path).out
    assert (tmp_path / ".gitignore").read_text() == "/output\n"
    assert command("init", tmp_path / "new").out.startswith("Edit ")


def tasks_py(*words, before="", **options):
    """The task runner in a process of its own, after some code."""
    code = f"{before}\nimport runpy; runpy.run_path('tasks.py', run_name='__main__')"
    line = [sys.executable, "-c", code, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.run(line, cwd=ROOT, check=False, **pipes | options)


def test_other_task_runners_settings_have_no_effect(tmp_path):
    (tmp_path / ".invoke.yaml").write_text("[: malformed")
    done = tasks_py("--list", env=os.environ | {"HOME": str(tmp_path)})
    assert (done.returncode, done.stderr, "bench" in done.stdout) == (0, "", True)


@posix
@pytest.mark.parametrize(
    ("module", "status", "said"),
    [
        ("sqlite3", -signal.SIGINT, ""),
        ("rich", 130, "Stopped. Finished runs are kept.\n"),
        ("pandas._libs.algos", 130, "Stopped. Finished runs are kept.\n"),
    ],
)
def test_ctrl_c_during_imports_is_quiet(folder, module, status, said):
    hook = (
        "import signal, sys; sys.addaudithook(lambda event, given: "
        f"event == 'import' and given[0] == {module!r} and signal.raise_signal(signal.SIGINT))"
    )
    done = tasks_py("report", "--config", folder.config, before=hook)
    assert (done.returncode, done.stderr) == (status, said)


@posix
@pytest.mark.parametrize("name", ["--list", "report"])
def test_output_piped_to_head_ends_quietly(folder, name):
    reading, writing = os.pipe()
    os.close(reading)
    places = ["--config", folder.config] if name == "report" else []
    done = tasks_py(name, *places, stdout=writing, env=os.environ | {"PYTHONUNBUFFERED": ""})
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")
