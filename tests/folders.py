"""A throwaway report folder, and the real commands run on it."""

import io
import json
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from problems import blobs

from report.commands import cli

ROOT = Path(__file__).resolve().parent.parent
MINE = "templates/en/mine.md"  # a chapter of one word, until a test writes it
BRIEF = 'chapters = ["mine"]'
ONE_RUN = "[experiments.main]\nbatch_size = 32\nstep_size = 0.3\n"
PLAIN_RULE = """
def plain(theta, gradient, batches):
    for batch, step_size in batches:
        theta = theta - step_size * gradient(theta, batch)
        yield theta
"""
# This rule waits for a file `go`, and fails if that says so. Its experiment has a later chapter.
GATED_RULE = """
import pathlib, time
def gated(theta, gradient, batches):
    while not (gate := pathlib.Path({folder!r}, "go")).exists():
        time.sleep(0.02)
    assert gate.read_text() != "fail"
    for batch, step_size in batches:
        theta = theta - step_size * gradient(theta, batch)
        yield theta
"""
GATED = """
[experiments.methods]
batch_size = 30
step_size = 0.3
method = ["sgd", "rules.py:gated"]
"""


@dataclass
class Said:
    status: int
    out: str
    err: str

    @property
    def counts(self):
        return tuple(
            map(int, re.search(r"^(\d+) runs computed, (\d+) reused$", self.out, re.M).groups())
        )


def command(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = cli.run([str(argument) for argument in arguments])
    return Said(status, out.getvalue(), err.getvalue())


def visible_text(page):
    parts, parser = [], HTMLParser()
    parser.handle_data = parts.append
    parser.feed(page)
    return " ".join("".join(parts).split())


class Folder:
    def __init__(self, path):
        path.mkdir(parents=True)
        self.path, self.config, self.output = path, path / "report.toml", path / "output"
        self.save(blobs(300, 400))
        self.settings(ONE_RUN)
        self.write(MINE, "Text.")

    def save(self, data, shape=(4, 4), labels=None):
        names = np.arange(data.n_classes) if labels is None else np.array(labels)
        np.savez(
            self.path / "data.npz",
            x_train=data.train_x.reshape(-1, *shape),
            y_train=names[data.train_y],
            x_test=data.test_x.reshape(-1, *shape),
            y_test=names[data.test_y],
        )

    def settings(self, tables, top=BRIEF, data='source = "data.npz"'):
        self.write("report.toml", f"{top}\n[data]\n{data}\n{tables}")

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def run(self, name, *flags):
        return command(name, "--config", self.config, *flags)

    def build(self, *flags):
        said = self.run("report", *flags)
        assert said.status == 0, said.err
        return said

    def build_long_runs(self, *flags):
        """Through the kernels, which take many steps on a tiny table far sooner than NumPy."""
        with mock.patch("mnistreg.kernels.paths.TINY", 0):
            return self.build(*flags)

    def refused(self, *phrases, flags=()):
        before = self.site()
        said = self.run("report", *flags)
        assert said.status == 2
        for phrase in phrases:
            assert phrase in said.err
        assert self.site() == before
        return said

    def start(self, name, *flags, **options):
        """The command in a new Python, through `tasks.py`. Where `fork` will do, it is quicker."""
        line = [sys.executable, ROOT / "tasks.py", name, "--config", self.config, *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(line, cwd=self.path.parent, **pipes | options)

    def site(self):
        files = {
            p.relative_to(self.output).as_posix(): p for p in self.output.rglob("*") if p.is_file()
        }
        return {
            name: path.read_bytes()
            for name, path in files.items()
            if not name.startswith(".mnistreg")
        }

    def read(self, name):
        return (self.output / name).read_text(encoding="utf-8")

    def text(self, name="index.html"):
        return visible_text(self.read(name))

    def table(self, name):
        return pd.read_csv(self.output / "data" / name)

    def series(self):
        return {name: content for name, content in self.site().items() if "series/" in name}

    def cached_results(self):
        return list(self.path.glob(".cache/mnistreg/results/*"))

    def headings(self, page="index.html"):
        return re.findall(r"<h2><a[^>]*></a>(.*?)</h2>", self.read(page))

    def findings(self):
        return {found["id"]: found for found in json.loads(self.read("data/findings.json"))}
