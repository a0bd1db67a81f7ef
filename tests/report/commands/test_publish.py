import re
import shutil
import subprocess
import sys

import pytest
import yaml
from folders import BRIEF, MINE, ONE_RUN, ROOT, command, visible_text
from tools import program

from report.commands import publish
from report.site.folder import Site
from report.support.outcome import FIRST_PAGE, Outcome


def git(where, *arguments):
    return subprocess.run(
        ["git", *arguments], cwd=where, check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture(autouse=True)
def identity(monkeypatch, tmp_path):
    (tmp_path / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))


@pytest.fixture
def two_pages(monkeypatch):
    """In place of a build, whose megabytes git takes seconds over."""

    def build(project, options):
        Site(project.output, {}).write([("index.html", b"page"), ("explore.html", b"explorer")])
        return Outcome(data="", table=[], warnings=[], failed=[])

    monkeypatch.setattr(publish, "build", build)


@pytest.fixture
def remote(folder, tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    folder.write(".gitignore", ".cache/\noutput/\n")
    for line in (
        "init -b main",
        "add .",
        "commit -m Start",
        "remote add origin ../remote.git",
        "push origin main",
    ):
        git(folder.path, *line.split())
    return tmp_path / "remote.git"


def test_a_first_page_that_a_preview_writes_meanwhile_is_not_pushed(folder, remote, monkeypatch):
    def build(project, options):
        Site(project.output, {}).write([("index.html", f"<div {FIRST_PAGE}>".encode())])
        return Outcome(data="", table=[], warnings=[], failed=[])

    monkeypatch.setattr(publish, "build", build)
    said = folder.run("publish")
    assert said.status == 2 and "has just put its first page" in said.err
    assert "gh-pages" not in git(remote, "branch")


def test_the_site_is_published_with_its_history_and_domain(folder, remote, tmp_path):
    folder.write("draft.txt", "not committed")
    folder.write("output/.gitignore", "*")
    before = git(folder.path, "status", "--short", "--branch"), git(folder.path, "branch")
    assert "Published to origin/gh-pages" in folder.run("publish").out
    git(tmp_path, "clone", "--branch=gh-pages", remote, "clone")
    clone = tmp_path / "clone"
    published = {name: (clone / name).read_bytes() for name in git(clone, "ls-files").split()}
    assert published | {".gitignore": b"*"} == folder.site() | {".nojekyll": b""}
    assert ".gitignore" not in published
    assert "already has this site" in folder.run("publish").out

    (clone / "CNAME").write_text("course.example")
    for line in ("add .", "commit -m Domain", "push"):
        git(clone, *line.split())
    folder.settings(ONE_RUN, top=f'{BRIEF}\ntitle = "$(touch x); --force"')
    assert folder.run("publish").status == 0
    git(folder.path, "checkout", "report.toml")
    git(clone, "pull", "--ff-only")
    assert "$(touch x); --force" in visible_text((clone / "index.html").read_text(encoding="utf-8"))
    assert (clone / "CNAME").read_text().strip() == "course.example"
    assert len(git(clone, "log", "--oneline").splitlines()) == 3
    assert (git(folder.path, "status", "--short", "--branch"), git(folder.path, "branch")) == before


@pytest.mark.usefixtures("two_pages")
def test_from_a_folder_inside_the_repository(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    for line in (
        "init -b main",
        "init --bare remote.git",
        f"remote add up {tmp_path / 'remote.git'}",
    ):
        git(tmp_path, *line.split())
    assert folder.run("publish", "--remote", "up", "--branch", "site").status == 0
    assert "index.html" in git(tmp_path / "remote.git", "ls-tree", "--name-only", "site")


def refusal(folder, *flags):
    said = folder.run("publish", *flags)
    assert said.status == 2
    return said.err


def test_no_repository_or_no_remote(folder):
    assert "not in a git repository" in refusal(folder)
    git(folder.path, "init")
    assert "no git remote 'origin'" in refusal(folder)
    assert not folder.output.exists()


def test_sources_are_never_replaced(folder, remote):
    assert "holds your sources" in refusal(folder, "--branch", "main")
    git(folder.path, "checkout", "-b", "draft")
    assert "holds your sources" in refusal(folder, "--branch", "main")
    assert "all of it would be published" in refusal(folder, "--output", folder.path)
    assert "cannot be the name of a branch" in refusal(folder, "--branch", "a:main")
    assert git(remote, "rev-parse", "main") == git(folder.path, "rev-parse", "main")


@pytest.mark.usefixtures("two_pages")
def test_a_rejected_push(folder, remote):
    git(remote, "config", "receive.maxInputSize", "10")
    assert "Nothing was published, because git push failed" in refusal(folder)
    assert git(folder.path, "branch") == "* main\n"


def tips(remote):
    return git(remote, "for-each-ref")


def put_on_branch(folder, files, message):
    """A site on gh-pages that this version did not publish."""
    git(folder.path, "switch", "--orphan", "gh-pages")
    for name in files:
        folder.write(name, "theirs")
    git(folder.path, "add", *files)
    git(folder.path, "commit", "-m", message)
    for line in ("push origin gh-pages", "switch main", "branch -D gh-pages"):
        git(folder.path, *line.split())


@pytest.mark.usefixtures("two_pages")
def test_dry_says_what_it_would_push(folder, remote):
    before = tips(remote), git(folder.path, "branch")
    said = folder.run("publish", "--dry")
    assert re.search(r"Would push to origin/gh-pages:\n +\d+ new: .*index.html", said.out)
    assert (said.status, tips(remote), git(folder.path, "branch")) == (0, *before)


@pytest.mark.usefixtures("two_pages")
def test_another_site_is_replaced_only_when_asked(folder, remote):
    put_on_branch(folder, ["index.html", "blog.html"], "My blog")
    before = tips(remote)
    assert re.search("blog.html, index.html.*--replace", refusal(folder))
    assert "1 removed: blog.html" in folder.run("publish", "--replace", "--dry").out
    assert tips(remote) == before
    assert folder.run("publish", "--replace").status == 0
    assert "blog.html" not in git(remote, "ls-tree", "gh-pages")
    assert git(remote, "show", "gh-pages~:blog.html") == "theirs"


@pytest.mark.usefixtures("two_pages")
def test_a_branch_that_the_first_release_published_is_ours(folder, remote):
    put_on_branch(folder, [".nojekyll", "index.html", "explore.html"], "Publish the report")
    assert "Published" in folder.run("publish", "--output", folder.path / "elsewhere").out
    assert not folder.output.exists()


def test_strict_and_a_file_too_large_for_github_push_nothing(folder, remote, monkeypatch):
    before = tips(remote)
    folder.write(MINE, "{{ expect(false, 'it holds') }}")
    assert folder.run("publish", "--strict").status == 1
    with (folder.output / "video.mp4").open("wb") as file:
        file.truncate(101 * 2**20)
    assert "video.mp4 has 101 MB. Make it smaller" in refusal(folder)
    (folder.output / "video.mp4").unlink()
    monkeypatch.setattr(publish, "MAX_BYTES", 100)
    assert re.search(r"series.*csv has .* lower that run's epochs", refusal(folder))
    assert tips(remote) == before


@pytest.fixture
def guide():
    return (ROOT / "docs/guide.md").read_text(encoding="utf-8")


def workflow_in(guide):
    return re.search(r"```yaml\n(.*?)```", guide, re.DOTALL)[1]


def test_the_guides_workflow_deploys_the_branch_that_the_guide_makes(guide):
    workflow = yaml.load(workflow_in(guide), yaml.BaseLoader)
    assert workflow["on"]["push"]["branches"] == re.findall(r"git init -b (\w+)", guide)
    deploy = workflow["jobs"]["deploy"]
    assert deploy["permissions"] == {"pages": "write", "id-token": "write"}
    assert deploy["steps"][-1]["uses"].startswith("actions/deploy-pages@")
    assert workflow["jobs"][deploy["needs"]]["steps"][-1]["with"] == {"path": "output"}


def test_the_guides_workflow_keeps_the_cache_and_takes_the_users_python(guide, tmp_path):
    steps = yaml.load(workflow_in(guide), yaml.BaseLoader)["jobs"]["build"]["steps"]
    used = {step.get("uses", "").partition("@")[0]: step for step in steps}
    save, restore = used["actions/cache/save"], used["actions/cache/restore"]
    assert save["if"] == "always()" and save["with"].items() <= restore["with"].items()
    assert "--strict" in steps[steps.index(save) - 1]["run"]
    code = re.search('^python -c "(.*)"$', guide, re.MULTILINE)[1]
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    noted = tmp_path / used["actions/setup-python"]["with"]["python-version-file"]
    assert sys.version.startswith(f"{noted.read_text()}.")


def test_the_guides_workflow_passes_actionlint(guide):
    subprocess.run([program("actionlint"), "-"], input=workflow_in(guide), text=True, check=True)


@pytest.mark.parametrize(("limit", "word"), [(100, None), (14, "near"), (10, "above")])
def test_a_site_near_the_limit_of_pages_is_published_with_a_warning(
    folder, remote, two_pages, monkeypatch, limit, word
):
    monkeypatch.setattr(publish, "MAX_SITE_BYTES", limit)
    said = folder.run("publish")
    assert "Published" in said.out
    assert f"{word} GitHub Pages' limit" in said.err if word else said.err == ""


def on_branch(remote):
    return git(remote, "ls-tree", "-r", "--name-only", "gh-pages").split()


@pytest.mark.usefixtures("two_pages")
def test_hidden_files_and_links_that_lead_out_stay_at_home(folder, remote):
    for name in ("output/.env", "output/notes/.ssh/key", "output/notes/a.txt", "private/b.txt"):
        folder.write(name, "text")
    links = {
        "b.txt": "../private/b.txt",
        "folder": "../private",
        "env.txt": ".env",
        "gone": "nowhere",
        "notes/up": "..",
        "same.txt": "notes/a.txt",
    }
    for name, target in links.items():
        (folder.output / name).symlink_to(target)
    said = folder.run("publish")
    assert on_branch(remote) == [
        ".nojekyll",
        "explore.html",
        "index.html",
        "notes/a.txt",
        "same.txt",
    ]
    assert "elsewhere: .env, b.txt, env.txt, folder, gone, notes/.ssh, notes/up\n" in said.out


@pytest.mark.usefixtures("two_pages")
@pytest.mark.parametrize("name", ["blog.html", ".well-known/security.txt"])
def test_a_file_that_was_copied_in_is_not_lost_from_another_clone(folder, remote, name):
    put_on_branch(folder, [name], "Mine")
    assert "copy them into" in refusal(folder)
    folder.write(f"output/{name}", "theirs")
    folder.write("output/poster.pdf", "mine")
    assert folder.run("publish").status == 0
    folder.write("output/poster.pdf", "mine, edited")
    assert "1 changed: poster.pdf" in folder.run("publish").out
    assert name in on_branch(remote)

    shutil.rmtree(folder.output)  # as in a clone
    before = tips(remote)
    assert f"{name}, poster.pdf" in refusal(folder)
    assert tips(remote) == before
    assert "2 removed" in folder.run("publish", "--replace").out


def commit_all(path):
    for line in ("init -b main", "add .", "commit -m Start"):
        git(path, *line.split())
    return git(path, "ls-files").splitlines()


def test_data_is_committed_only_on_purpose(folder, tmp_path, guide):
    mine, clone = tmp_path / "mine", tmp_path / "far/clone"
    assert "Copied the data" in command("init", mine, "--data", folder.path / "data.npz").out
    (mine / "templates/static/output").mkdir(parents=True)
    for name in ("templates/static/output/plot.txt", "output/index.html", ".cache/a"):
        (mine / name).parent.mkdir(exist_ok=True)
        (mine / name).touch()
    committed = commit_all(mine)
    assert "templates/static/output/plot.txt" in committed
    assert {name.split("/")[0] for name in committed} == {".gitignore", "report.toml", "templates"}

    git(mine, *re.search(r"git (add --force \S+)`", guide)[1].split())
    git(mine, "commit", "-m", "Data")
    git(tmp_path, "clone", mine, clone)
    shutil.rmtree(folder.path)
    shutil.rmtree(mine)
    less = "chapters=[summary]", "studies={}", "experiments={a={batch_size=9,step_size=1}}"
    said = command("report", "--config", clone, "--strict", *(f"--set={one}" for one in less))
    assert said.status == 0, said.err
    assert "300 training examples" in (clone / "output/index.html").read_text("utf-8")


@pytest.mark.parametrize("ignored", [None, "*.log"])
@pytest.mark.parametrize("name", ["here/survey [2026].npz", "elsewhere/a.npz"])
def test_data_is_ignored_wherever_it_lies(folder, tmp_path, ignored, name):
    here, data = tmp_path / "here", tmp_path / name
    for parent in {here, data.parent}:
        parent.mkdir()
    shutil.copy(folder.path / "data.npz", data)
    if ignored:
        (here / ".gitignore").write_text(ignored)
        (here / "a.log").touch()
    assert command("init", here, "--data", data).status == 0
    assert not [name for name in commit_all(here) if name.endswith((".npz", ".log"))]
