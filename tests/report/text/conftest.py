import shutil

import pytest
from folders import PLAIN_RULE, Folder
from stages import Computed

from report.text import markup

OWN_RULE = """
[experiments.main]
batch_size = 32
step_size = 0.3
[experiments.mine]
batch_size = 30
step_size = 0.3
method = ["sgd", "rules.py:plain"]
"""


class Writing:
    """A folder with its results, in which chapters are written and composed, without a site."""

    def __init__(self, path):
        self.folder = Folder(path / "course")
        self.folder.write("rules.py", PLAIN_RULE)
        self.folder.settings(OWN_RULE, top='languages = ["en", "zh"]')
        self.computed = Computed(self.folder)

    def save(self, name, content):
        (path := self.folder.path / "templates/en" / name).parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def compose(self, text, name="mine.md", **options):
        self.save(name, text)
        return self.computed.compose(name.partition(".")[0], **options)

    def html(self, text, name="mine.md", **options):
        return markup.to_html(self.compose(text, name, **options).markdown)


@pytest.fixture(scope="session")
def _writing(tmp_path_factory):
    return Writing(tmp_path_factory.mktemp("writing"))


@pytest.fixture
def writing(_writing):
    shutil.rmtree(_writing.folder.path / "templates", ignore_errors=True)
    return _writing
