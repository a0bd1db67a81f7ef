"""A folder that a release stored opens whole. `stored/` has the least such folder for each."""

import shutil
from pathlib import Path

import pytest
from folders import MINE, ONE_RUN, ROOT, Folder, command
from playwright.sync_api import expect

from report.config.planning import plan
from report.config.reading import read
from report.support import migration
from report.support.project import Project

STORED = Path(__file__).with_name("stored")
FIRST, SECOND, THIRD = "bbe1868", "a91152d", "2467119"
RUN_IDS = {  # as each release named them
    FIRST: [
        "my-grid-336463cf3b-b50-dc69bdcc49",
        "my-grid-336463cf3b-b50-fa5146faec",
        "article-b300-2db1c81403",
    ],
    SECOND: ["main-b15-f9746055be", "main-b15-070cbd270e"],
    THIRD: ["main-b7-bba20fec9e", "main-b7-5f54736929"],
}
MOVED = {
    FIRST: {"page.html", "en/sgd.md"},
    SECOND: {".originals", "en/conclusion.md"},
    THIRD: {".originals", "layout.html", "en/errors.md"},
}
ASIDE = "templates-version-1"
NOTICE = "Their copies have moved"


def restored(release, path):
    folder = Folder(path / "course")
    shutil.rmtree(folder.path / "templates")
    shutil.copytree(STORED / release, folder.path, dirs_exist_ok=True)
    return folder


def files(path):
    found = filter(Path.is_file, path.rglob("*"))
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in found}


def migrate(folder):
    migration.migrate(Project(folder.config, folder.output))
    return files(folder.path / "templates")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folders = {release: restored(release, tmp_path_factory.mktemp(release)) for release in RUN_IDS}
    for folder in folders.values():
        folder.said = folder.build()
    return folders


@pytest.mark.parametrize("release", RUN_IDS)
def test_run_ids_stay_nothing_is_lost_and_it_is_said_once(built, release):
    folder, before = built[release], files(STORED / release / "templates")
    ids = folder.table("summary.csv").query("not recommended").id
    assert list(ids) == RUN_IDS[release]
    now, aside = files(folder.path / "templates"), files(folder.path / ASIDE)
    assert before.keys() - now.keys() == MOVED[release]
    assert all(content in (now.get(name), aside.get(name)) for name, content in before.items())
    assert folder.config.read_bytes() == (STORED / release / "report.toml").read_bytes()
    assert NOTICE in folder.said.out
    assert NOTICE not in folder.build().out


def test_the_first_releases_chapters_pictures_and_keys(built):
    folder = built[FIRST]
    assert "check failed" not in folder.said.err
    for page in ("index.html", "zh/index.html"):
        assert "My conclusion Seeds matter little." in folder.text(page)
    assert "shows Figure 1" in folder.text()
    assert 'src="static/plot.svg"' in folder.read("index.html")
    assert "What follows Explorer" in folder.text()  # the edited key, and today's beside it
    kept = (folder.path / "templates/en/words.toml").read_text("utf-8")
    assert kept.split() == ["[page]", "contents", "=", '"What', 'follows"', "#", "my", "own"]


def test_the_second_releases_copies_keep_their_words_and_a_gone_name_is_marked(built):
    folder = built[SECOND]
    step = "the name 'train_sizes' is gone. To upgrade, run: mnistreg eject en/summary.md --diff"
    assert f"summary.md, line 4: check failed: {step}" in folder.said.err
    assert folder.said.err.count("check failed") == 1
    assert f"uses all Check failed: {step} (en/summary.md, line 4) ferns," in folder.text()
    assert "My own caption. Run Objective gap" in folder.text()
    assert 'id="figure-recommended-run"' in folder.read("index.html")  # by a macro that it lacked
    assert folder.run("report", "--strict").status == 1


def test_the_third_releases_own_chapter_and_explorer(built, visit):
    folder = built[THIRD]
    assert "My chapter My own words." in folder.text()
    assert "nothing reads the key repeats.held out" in folder.said.err
    assert "explore-map.js, line 1: check failed" in folder.said.err
    page = visit(folder.output.as_uri(), "/explore.html#x=epochs")
    expect(page.locator(".scatterlayer .trace")).to_have_count(2)
    expect(page.get_by_text("Ask me about these runs.")).to_be_visible()
    expect(page.get_by_text("Drag to zoom.")).to_be_visible()
    expect(page.locator(".failed")).to_contain_text("move your changes to a script in static/")


def test_an_own_chapter_with_names_that_are_gone_is_marked_and_not_refused(folder):
    evidence = '{{ findings["optimum:1"].evidence.gradient_norm | number(2) }}'
    folder.write(MINE, f'On the data: {{{{ say("repeats") }}}} The norm is\n{evidence} in all.')
    assert "mine.md, line 1: check failed" in folder.build().err
    assert "is gone. To upgrade, remove it (en/mine.md, line 1) The norm is" in folder.text()
    assert "no evidence 'gradient_norm'. Take the number from" in folder.text()
    assert folder.text().endswith("(en/mine.md, line 2) in all.")


def test_an_own_chapter_keeps_its_words_around_findings_and_tables_that_are_gone(folder):
    gone = 'say("soonest:main:step")', 'findings["race:main"].verdict', 'ref("table:paired-main")'
    folder.write(MINE, " ".join(f"Word {{{{ {call} }}}}" for call in gone))
    assert folder.build().err.count("is gone. To upgrade, remove it") == 3
    assert folder.text().count("Word Check failed") == 3


@pytest.mark.parametrize("release", RUN_IDS)
@pytest.mark.parametrize("change", ["windows", "no list", "interrupted"])
def test_an_accident_changes_nothing(tmp_path, monkeypatch, release, change):
    plain, folder = (restored(release, tmp_path / name) for name in ("plain", "other"))
    if change == "windows":
        for name, content in files(templates := folder.path / "templates").items():
            (templates / name).write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    elif change == "no list":
        (folder.path / "templates/.originals").unlink(missing_ok=True)
    else:
        replace = migration._replace
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(migration, "_replace", lambda *given: (replace(*given), 1 / 0))
            migrate(folder)

    def words(found):
        return {name: content.decode("utf-8-sig").split() for name, content in found.items()}

    assert words(migrate(folder)) == words(migrate(plain))


@pytest.mark.parametrize(("release", "is_shared"), [(FIRST, True), (SECOND, True), (THIRD, False)])
def test_an_own_chapter_whose_name_was_taken_later_stays_in_each_edition(
    tmp_path, release, is_shared
):
    folder = restored(release, tmp_path)
    folder.write("templates/en/why-this-size.md", "Mine.")
    assert ("zh/why-this-size.md" in migrate(folder)) == is_shared


@pytest.mark.parametrize("place", ["static", "drafts"])
def test_a_folder_that_is_no_languages_is_left_alone(tmp_path, place):
    plain, folder = (restored(FIRST, tmp_path / name) for name in ("plain", "other"))
    folder.write(f"templates/{place}/why-this-size.md", "No chapter.")
    shutil.copy(folder.path / "templates/en/sgd.md", folder.path / "templates" / place)
    added = {f"{place}/why-this-size.md", f"{place}/sgd.md"}
    assert migrate(folder).keys() == migrate(plain).keys() | added


def test_showing_a_difference_writes_nothing(tmp_path):
    folder = restored(SECOND, tmp_path)
    before = files(folder.path)
    assert "train_sizes" in folder.run("eject", "summary.md", "--diff").out
    assert files(folder.path) == before


def test_a_folder_that_cannot_be_updated_says_why_it_must_be(tmp_path):
    folder = restored(THIRD, tmp_path)
    folder.write(ASIDE, "a file in the way")
    folder.refused("to be moved once", ASIDE)
    assert files(folder.path / "templates") == files(STORED / THIRD / "templates")


def test_old_keys_alone_show_an_old_folder(folder):
    shutil.copy(STORED / FIRST / "templates/en/words.toml", folder.path / "templates/en")
    assert b"Explore" not in migrate(folder)["en/words.toml"]


def test_a_copy_that_is_put_back_counts(tmp_path):
    migrate(folder := restored(FIRST, tmp_path))
    shutil.move(folder.path / ASIDE / "page.html", folder.path / "templates")
    assert "page.html" in migrate(folder)


def test_a_new_folder_is_never_taken_for_an_old_one(folder):
    shutil.copy(ROOT / "templates/en/sgd.md", folder.path / "templates/en")
    folder.write("templates/en/words.toml", '[page]\nexplore = "Explore the runs"')
    folder.write("templates/en/conclusion.md", "## In English only")
    command("eject", "page.md", "--config", folder.config)
    before = files(folder.path / "templates")
    folder.settings(ONE_RUN, top='languages = ["en", "zh"]\nchapters = ["conclusion"]')
    assert NOTICE not in folder.build().out
    assert files(folder.path / "templates") == before
    assert folder.headings("zh/index.html") == ["1 结论"]


def test_the_published_runs_on_mnist_keep_the_ids_of_the_first_release(mnist):
    file = ROOT / "report.toml"
    assert [run.id for run in plan(file, read(file), mnist) if run.publication] == [
        "article-b1-be51fa63b7",
        "article-b10-3014e12209",
        "article-b100-82affa54c2",
        "article-b1000-90754b70fc",
        "article-b60000-6037df3138",
        "tutorial-b600-dd828faeef",
    ]


def test_values_in_code_are_still_filled_in(tmp_path):
    folder = restored(THIRD, tmp_path)
    chapter = (
        "It has `n = {{ data.n_classes }}`\nand <code>{{ 2 + 2 }}</code>, `x^{{2}}` and\n"
        "{% raw %}`{{ a }}`{% endraw %} too.\n\n```toml\nk = {{ data.n_classes }}\n```\n\nEnd.\n"
    )
    folder.write(MINE, chapter)
    assert "printed as typed" not in folder.build("--set", 'chapters=["mine"]').err
    shown = (
        "It has `n = 3`\nand `4`, `x^{{2}}` and\n`{{ a }}` too.\n\n\n```toml\nk = 3\n```\n\n\nEnd."
    )
    assert shown in folder.read("report.md")
    assert (folder.path / ASIDE / "en/mine.md").read_text("utf-8") == chapter
