"""The site holds no example, hidden file or path that its author did not ask for."""

import numpy as np
import pandas as pd
import pytest
from folders import MINE, ONE_RUN, PLAIN_RULE
from stages import Computed

from mnistreg.rule_file import without_folders


def pictures(document):
    return {name.split("/")[1].split("-")[0] for name in document.figures if name.endswith(".png")}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_examples_are_drawn_only_when_asked_for(folder, language):
    assert not pictures(Computed(folder).compose("method", "errors", language=language))
    folder.settings(ONE_RUN, data='source = "data.npz"\nshow_examples = true')
    shown = Computed(folder).compose("method", "errors", language=language)
    assert pictures(shown) == {"samples", "mistakes"}


def test_no_chapter_can_draw_them_unasked(folder):
    folder.write(MINE, '{{ figure("samples") }} See {{ ref("figure:mistakes") }}.')
    report = Computed(folder)
    assert not pictures(report.compose("mine"))
    assert "See a figure of examples, which is not published." in report.text("mine")


def test_mnist_is_public(mnist):
    assert mnist.shows_examples


def test_a_survey_is_no_image(folder, rng):
    answers = pd.DataFrame(rng.integers(1, 6, (280, 64))).add_prefix("q")
    answers.assign(label=np.arange(280) % 2).to_csv(folder.path / "t.csv", index=False)
    folder.settings(ONE_RUN, data='source = "t.csv"\nshow_examples = true')
    report = Computed(folder)
    assert not pictures(report.compose("method", "optimum", "errors"))
    assert "Each is a row of 64 features" in report.text("method")


def test_no_path_or_hidden_file_reaches_the_site(folder, tmp_path):
    rule = tmp_path / "secret place/rules.py"
    rule.parent.mkdir()
    rule.write_text(PLAIN_RULE.replace("batches):", "batches, log=''):"))
    folder.write("templates/static/.git/config", "secret")
    folder.write(MINE, f'{{{{ listing("{rule}:plain") }}}}')
    folder.write("templates/en/errors.md", "{{ listing('gone') }}")  # its error lists the rules
    runs = f'method = ["sgd", "{rule}:plain"]\noptions = {{ log = "{rule.parent}/log.txt" }}\n'
    study = f'[studies.advice]\nepochs = 1\nmethod = "{rule}:plain"'
    equal_work = "\n[studies.equal_work]\nbatch_sizes = [30, 300]\nepochs = 2\nseeds = 1"
    folder.settings(ONE_RUN + runs + study + equal_work, top="")
    folder.build("--set", f"studies.equal_work.method={rule}:plain")
    assert not [name for name, content in folder.site().items() if b"secret" in content]
    assert set(folder.table("summary.csv").method) == {"sgd", "rules.py:plain"}
    assert "--set studies.equal_work.method=rules.py:plain" in folder.text()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/me/a, b/rules.py:f", "rules.py:f"),
        (r"C:\Users\me\rules.py:f", "rules.py:f"),
        (r"\\server\me\rules.py:f", "rules.py:f"),
        ("~/me/rules.py:f", "rules.py:f"),
        ("../../me/rules.py:f", "rules.py:f"),
        ("[sgd, /me/a.py:f,/you/b.py:g]", "[sgd, a.py:f,b.py:g]"),
        ('{ source = "/me/t.csv", test = "/me/u.csv" }', '{ source = "t.csv", test = "u.csv" }'),
        ("rules/mine.py:f", "rules/mine.py:f"),
        (r'"\alpha/B and \beta"', r'"\alpha/B and \beta"'),
    ],
)
def test_only_the_name_of_a_file_outside_the_report_is_shown(text, shown):
    assert without_folders(text) == shown
