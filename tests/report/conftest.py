"""A site, and real Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from engines import CHROMIUM, CHROMIUM_FLAGS
from folders import Folder
from playwright.sync_api import sync_playwright
from problems import blobs
from tools import program

SETTINGS = (
    "[experiments.main]\nstep_size = 0.1\nruns = [{ batch_size = 1, epochs = 200 },"
    "{ batch_size = 'full', epochs = 50, name = '<b>批量</b> %{x}' }]\n"
    "[experiments.free]\nl2 = 0\nbatch_size = 9\nstep_size = 1\npublished_accuracy = 0.5\n"
    "[studies.scaling]\nseeds = 2\n[studies.noise_floor]\nl2 = 0.05\n"
    "pairs = [{ batch_size = 10, step_size = 0.05 }, { batch_size = 50, step_size = 0.25 }]\n"
)


@pytest.fixture(scope="module")
def browser():
    """One for each module, because Playwright holds the thread's event loop while it is open."""
    found = program(*CHROMIUM)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A whole report in both languages. It is shared, so no test may change it."""
    folder = Folder(tmp_path_factory.mktemp("web") / "course")
    folder.save(blobs(300, 400, classes=10))
    folder.settings(SETTINGS, top='languages = ["en", "zh"]\nauthor = "A. Student"')
    folder.complaints = folder.build_long_runs("--output", folder.path / "week3").err
    folder.output = folder.path / "week3"
    return folder


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(params=["sub-path", "file"])
def base(request, site):
    """The site's address: on a server below a path, and on the disk."""
    if request.param == "file":
        yield site.output.as_uri() + "/"
        return
    handler = partial(Quiet, directory=site.path.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/course/week3/"
        server.shutdown()


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on any error or any request outside the site."""
    trouble, pages = [], []

    def visit(base, name="", **options):
        pages.append(page := browser.new_page(**options))
        page.on("request", lambda asked: asked.url.startswith(base) or trouble.append(asked.url))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.goto(base + name)
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []
