"""The command `publish`. All that can be checked is checked before the build."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..site.folder import PRIVATE
from ..support import terminal
from ..support.errors import InputError, some_of
from ..support.outcome import BuildOptions
from ..support.project import Project
from .git import MAX_BYTES, Branch
from .report import build

MAX_SITE_BYTES = 10**9  # of a site on GitHub Pages
_NEAR_LIMIT = 0.8
_MESSAGE = "Publish the report"  # every release has used it, and knows its commits by it
_ALWAYS_WRITTEN = {".nojekyll", "index.html", "explore.html"}
_KEPT = {"CNAME", ".nojekyll"}
_UNPUBLISHED = PRIVATE, ".git", ".gitignore"


def publish(
    project: Project, remote: str, name: str, *, dry: bool, strict: bool, replace: bool
) -> bool:
    """False if `strict` stopped it."""
    if project.output.resolve() in project.config_file.resolve().parents:
        raise InputError(
            f"{project.output} holds your sources, and all of it would be published. "
            "Choose another folder with --output."
        )
    branch = Branch(project.folder, remote, name)
    if not replace:
        _refuse_to_replace(project, branch)
    if build(project, BuildOptions()).failed and strict:
        terminal.complain("Nothing was published, because of --strict.")
        return False
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        shutil.copytree(project.output, site, ignore=shutil.ignore_patterns(*_UNPUBLISHED))
        _refuse_large_files(site, project.output)
        _warn_of_size(site)
        domain = branch.tip and branch.ask("show", f"{branch.tip}:CNAME")
        if domain and not (site / "CNAME").exists():
            (site / "CNAME").write_bytes(f"{domain}\n".encode())
        commit = branch.commit(site, _MESSAGE)

    before = branch.files(branch.tip) if branch.is_on_remote else {}
    after = branch.files(commit)
    if before == after:
        terminal.say(f"{branch} already has this site.")
    elif dry:
        terminal.say("\n".join([f"Would push to {branch}:", *_changes(before, after)]))
    else:
        branch.push(commit)
        terminal.say(f"Published to {branch}.")
    return True


def _refuse_to_replace(project: Project, branch: Branch) -> None:
    """Whatever has come onto the branch since it was last published to is somebody's work."""
    published = _last_published(branch)
    theirs = [
        path
        for path, content in branch.files(branch.tip).items()
        if path not in _KEPT and content != published.get(path)
    ]

    def is_in_site(path: str) -> bool:
        file = project.output.resolve() / path
        theirs = branch.ask("rev-parse", f"{branch.tip}:{path}")
        return file.is_file() and branch.git("hash-object", "--no-filters", str(file)) == theirs

    if not all(map(is_in_site, theirs)):
        has_settings = any(Path(path).name == project.config_file.name for path in theirs)
        raise InputError(
            f"{branch} holds {'your sources' if has_settings else 'files'} that publish did not "
            f"write, and they would be lost from its tip: {some_of(theirs)}. Choose another branch "
            f"with --branch, copy them into {project.output}, or give --replace."
        )


def _last_published(branch: Branch) -> dict[str, str]:
    if branch.tip:
        for commit in branch.git("rev-list", f"--grep=^{_MESSAGE}$", branch.tip, "--").split():
            if (files := branch.files(commit)).keys() >= _ALWAYS_WRITTEN:
                return files
    return {}


def _refuse_large_files(site: Path, output: Path) -> None:
    lines = []
    for path in sorted(site.rglob("*")):
        if (size := path.stat().st_size) > MAX_BYTES:
            name = path.relative_to(site)
            mend = "Make it smaller, or keep it elsewhere and link to it."
            if name.parent.as_posix() in ("data/series", "explore"):
                mend = (
                    f"It has every step of a run: lower that run's epochs or raise its batch_size, "
                    f"to under {MAX_BYTES / size:.0%} of its steps."
                )
            lines.append(f"{output / name} has {size / 2**20:,.0f} MB. {mend}")
    if lines:
        head = "Nothing was published, because GitHub refuses a file above 100 MB."
        raise InputError("\n".join([head, *lines]))


def _warn_of_size(site: Path) -> None:
    """Git takes such a site, and GitHub Pages may then refuse to show it."""
    sizes = Counter[str]()
    for path in filter(Path.is_file, site.rglob("*")):
        sizes[path.relative_to(site).parts[0]] += path.stat().st_size
    if (total := sizes.total()) > _NEAR_LIMIT * MAX_SITE_BYTES:
        name, size = sizes.most_common(1)[0]
        terminal.complain(
            f"The site has {total / 1e6:,.0f} MB, which is "
            f"{'above' if total > MAX_SITE_BYTES else 'near'} GitHub Pages' limit of 1 GB. "
            f"Its largest part is {name}, with {size / 1e6:,.0f} MB. "
            "Fewer runs or steps make data and explore smaller."
        )


def _changes(before: dict[str, str], after: dict[str, str]) -> Iterator[str]:
    kinds = {
        "new": after.keys() - before.keys(),
        "changed": {path for path in after.keys() & before.keys() if after[path] != before[path]},
        "removed": before.keys() - after.keys(),
    }
    for kind, paths in kinds.items():
        if paths:
            top_first = sorted(paths, key=lambda path: (path.count("/"), path))
            yield f"    {len(paths):,} {kind}: {some_of(top_first, 10)}"
