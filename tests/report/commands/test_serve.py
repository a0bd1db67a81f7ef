"""One preview, with one tab open on it, goes through an afternoon's edits."""

import socket
import sys
import threading
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from folders import BRIEF, GATED, GATED_RULE, MINE, ONE_RUN, Folder
from playwright.sync_api import expect
from problems import blobs

from report.commands.serve import web
from report.support.project import Project

SLOW = {"timeout": 120_000}
ENDLESS = "[experiments.main]\nbatch_size = 1\nstep_size = 0.1\nepochs = 1e4\nseed = [0, 1, 2, 3]\n"


class Preview:
    def __init__(self, folder, address, page):
        self.folder, self.address, self.page = folder, address, page
        self.status, self.error = page.locator("#build-status"), page.locator("#build-error")
        self._edits = 0

    def edit(self, top=""):
        """Save sound settings, and wait until the page shows them."""
        self._edits += 1
        self.folder.settings(ONE_RUN, top=f'{BRIEF}\ntitle = "Edit {self._edits}"\n{top}')
        expect(self.page.locator("h1")).to_have_text(f"Edit {self._edits}", **SLOW)
        expect(self.status).to_have_count(0, **SLOW)
        expect(self.error).to_have_count(0)


@pytest.fixture(scope="module")
def preview(browser, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("serve") / "course")
    folder.output = folder.path / "site"
    folder.settings(ENDLESS)
    with folder.start("serve", "--port", "0", "--output", folder.output) as process:
        try:
            address = next(line for line in process.stdout if "Serving" in line).split()[2]
            assert address.startswith("http://127.0.0.1:")
            page, errors = browser.new_page(), []
            page.on("pageerror", errors.append)
            page.goto(address)
            yield Preview(folder, address, page)
            page.close()
            assert errors == []
        finally:
            process.kill()


def test_the_page_says_what_is_built_and_the_newest_edit_wins(preview):
    preview.folder.settings(ENDLESS)
    expect(preview.status).to_contain_text("Building: Runs", **SLOW)
    preview.folder.settings(ONE_RUN + "epochs = 0")
    expect(preview.error).to_contain_text("epochs must be", **SLOW)
    preview.edit()
    assert len(preview.folder.cached_results()) < 4 + 2  # and the optimum


def test_an_error_leaves_the_last_good_site(preview):
    folder, main = preview.folder, preview.page.locator("main")
    preview.edit()
    folder.write(MINE, "{{ data.n_train }} examples")
    folder.save(blobs(90, 40))
    expect(main).to_contain_text("90 examples", **SLOW)
    folder.write(MINE, "{{ oops }}")
    expect(preview.error).to_contain_text("mine.md, line 1", **SLOW)
    expect(main).to_contain_text("90 examples")
    folder.write(MINE, "Mended. [See](gone.html)")
    expect(main).to_contain_text("Mended. See", **SLOW)
    expect(preview.error).to_have_count(0)
    expect(preview.page.locator("#build-warnings")).to_contain_text("gone.html leads nowhere")
    assert not any(b"build-error" in content for content in folder.site().values())


def test_the_foot_says_what_an_edit_changed_and_what_the_terminal_mentions(preview):
    folder, page, top = preview.folder, preview.page, 'chapters = ["mine", "sgd"]'
    summary, links = page.locator("#build-summary"), page.locator("#build-sections a")
    folder.write(MINE, "## My *own* words")
    folder.settings(ONE_RUN, top=top)
    expect(page.locator("main")).to_contain_text("Stochastic", **SLOW)
    folder.settings(ONE_RUN.replace("0.3", "0.45"), top=top)
    expect(summary).to_contain_text("experiments.main.step_size: 0.3 → 0.45", **SLOW)
    expect(links).to_have_text(["2 Stochastic gradient descent"])
    links.click()
    assert page.url.endswith("#chapter-sgd")
    assert not any("0.3 → 0.45".encode() in content for content in folder.site().values())

    folder.write(MINE, "## My *own* words\n<b>More</b> of them.")
    expect(links).to_have_text(["1 My own words"], **SLOW)
    expect(summary).to_contain_text("Nothing changed in the results")
    page.evaluate("document.querySelector('h1').id = 'stale'")
    (folder.path / MINE).touch()
    expect(page.locator("h1:not(#stale)")).to_be_visible(**SLOW)
    expect(links).to_have_text(["1 My own words"])
    page.locator("#build summary").click()
    folder.write("templates/stray.md", "## Lost")
    expect(page.locator("#build-warnings")).to_contain_text("stray.md is not in the report", **SLOW)
    expect(summary).to_be_hidden()
    expect(page.locator("#build summary")).to_contain_text("with warnings")
    (folder.path / "templates/stray.md").unlink()


def test_an_open_explorer_follows_an_edited_run_with_its_former_curve_behind(preview):
    folder, page = preview.folder, preview.page

    def distances():
        return folder.table(folder.table("summary.csv").series[0]).distance_w.tolist()

    preview.edit()
    page.goto(f"{preview.address}explore.html#runs={folder.table('summary.csv').id[0]}&log=")
    page.select_option("[name=y]", "distance_w")
    for size in (20, 30):
        before = distances()
        folder.settings(ONE_RUN.replace("32", str(size)))
        names = [f"batch {size}, before the edit", f"batch {size}"]
        expect(page.locator("#readout tbody th")).to_have_text(names, **SLOW)
        page.wait_for_function("plot.data?.length === 2")
        former, now = page.evaluate("plot.data")
        assert (former["y"], now["y"]) == (pytest.approx(before), pytest.approx(distances()))
        assert former["opacity"] < now["opacity"] == 1
        assert folder.table("summary.csv").id[0] in page.url
        expect(page.get_by_role("alert")).to_have_count(0)
    assert not any("b20" in name or "former" in name for name in folder.site())

    page.evaluate("document.querySelector('h1').id = 'stale'")
    assert folder.run("clean", "--output", folder.output).status == 0
    expect(page.locator("h1:not(#stale)")).to_be_visible(**SLOW)
    expect(page.locator("#build-summary")).to_be_attached()
    expect(page.locator("#readout tbody th")).to_have_text(["batch 30"])
    expect(page.get_by_role("alert")).to_have_count(0)
    page.goto(preview.address)


def test_a_chapter_that_is_saved_during_the_runs_leaves_their_summary(preview):
    folder, summary = preview.folder, preview.page.locator("#build-summary")
    preview.edit()
    folder.write("rules.py", GATED_RULE.format(folder=str(folder.path)))
    folder.settings(f'{ONE_RUN}method = "rules.py:gated"')
    expect(preview.status).to_contain_text("Runs", **SLOW)
    folder.write(MINE, "Written meanwhile.")
    preview.page.wait_for_timeout(1500)  # the watcher looks once a second at the latest
    folder.write("go", "")
    expect(preview.page.locator("main")).to_contain_text("Written meanwhile.", **SLOW)
    expect(summary).to_contain_text('method: not set → "rules.py:gated"', **SLOW)
    (folder.path / "go").unlink()


def test_a_new_answer_is_shown_before_the_other_chapters(preview):
    folder, main = preview.folder, preview.page.locator("main")
    preview.edit()
    folder.write("rules.py", GATED_RULE.format(folder=str(folder.path)))
    folder.settings(ONE_RUN + "epochs = 3\n" + GATED, top='chapters = ["sgd", "arrival"]')
    expect(main).to_contain_text("Still to come: what it takes to arrive.", **SLOW)
    expect(main).to_contain_text("makes 3 passes")
    folder.write("go", "")
    expect(main).to_contain_text("What it takes to arrive", **SLOW)
    expect(main).not_to_contain_text("Still to come")


def test_a_tab_follows_an_edition_that_is_removed_and_restored(preview):
    both = 'languages = ["en", "zh"]'
    preview.edit(both)
    preview.page.goto(preview.address + "zh/")
    preview.folder.settings(ONE_RUN)
    expect(preview.page.get_by_role("link", name="Go to its first page")).to_be_visible(**SLOW)
    preview.edit(both)
    assert preview.page.locator("html").get_attribute("lang") == "zh"
    preview.page.goto(preview.address)


def test_the_site_comes_back_after_clean(preview):
    preview.edit()
    preview.page.evaluate("document.querySelector('h1').id = 'stale'")
    assert preview.folder.run("clean", "--output", preview.folder.output).status == 0
    expect(preview.page.locator("h1:not(#stale)")).to_contain_text("Edit", **SLOW)


def test_the_markdown_is_read_as_utf_8(preview, browser):
    preview.edit('author = "张三"')
    with browser.new_page() as page:
        page.goto(preview.address + "report.md")
        expect(page.locator("body")).to_contain_text("张三")


def test_another_hosts_name_is_refused(preview):
    with pytest.raises(HTTPError, match="403") as refusal:
        urlopen(Request(preview.address, headers={"Host": "elsewhere.example"}))
    refusal.value.close()


def test_a_busy_port_is_refused_and_on_windows_not_shared(folder, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with web.listen(Project(folder.config, folder.output), 0, web.State()) as server:
        monkeypatch.undo()
        assert not server.socket.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)
        said = folder.run("serve", "--port", server.server_port)
    assert (said.status, "Choose another with --port" in said.err) == (2, True)


def test_a_page_says_when_its_server_has_gone(folder, browser):
    folder.write("output/index.html", '<html lang="en"><body>Page')
    with browser.new_page() as page:
        with web.listen(Project(folder.config, folder.output), 0, web.State()) as server:
            threading.Thread(target=server.serve_forever).start()
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            expect(page.locator("#build-error")).to_have_count(0)
            server.shutdown()
        expect(page.locator("#build-error")).to_contain_text("server has stopped", **SLOW)
