"""The command `publish` builds the site, and pushes it without touching any local branch."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from ..site.folder import PRIVATE, Site
from ..support import terminal
from ..support.errors import InputError, some_of
from ..support.outcome import BuildOptions
from ..support.project import Project
from .report import build

MAX_BYTES = 100 * 2**20  # GitHub refuses a larger file

MAX_SITE_BYTES = 10**9  # of a site on GitHub Pages
_NEAR_LIMIT = 0.8
_MESSAGE = "Publish the report"  # `publish` knows its own commits by it
_OWN = "The author's own files: "  # in that message, before their names in JSON
_ALWAYS_WRITTEN = {".nojekyll", "index.html", "explore.html"}
_KEPT = {"CNAME", ".nojekyll"}
_NOT_WORTH_TELLING = PRIVATE, ".git", ".gitignore", ".nojekyll", ".DS_Store"


class Branch:
    """Its `tip` is its last commit: on the remote, or else on a local branch of that name."""

    def __init__(self, folder: Path, remote: str, name: str) -> None:
        self._folder, self._remote, self._name = folder, remote, name
        self._ref = f"refs/heads/{name}"
        self._check()
        listed = self.git("ls-remote", "--", remote, self._ref).split()
        self.is_on_remote = bool(listed)
        if self.is_on_remote:
            self.git("fetch", "--no-tags", "--", remote, self._ref)
        self.tip = listed[0] if listed else self.ask("rev-parse", "--verify", self._ref)

    def __str__(self) -> str:
        return f"{self._remote}/{self._name}"

    def _check(self) -> None:
        if not shutil.which("git"):
            raise InputError("Publishing needs git, and it is not installed.")
        if self.ask("rev-parse", "--git-dir") is None:
            raise InputError(
                f"{self._folder.resolve()} is not in a git repository. "
                "Run `git init -b main`, then `git remote add origin URL`."
            )
        if self._remote not in self.git("remote").splitlines():
            raise InputError(
                f"There is no git remote {self._remote!r}. "
                "Add it with `git remote add`, or use --remote."
            )
        if self._name.startswith("-") or self.ask("check-ref-format", self._ref) is None:
            raise InputError(
                f"{self._name!r} cannot be the name of a branch. Choose another with --branch."
            )
        if self.ask("symbolic-ref", "HEAD") == self._ref:
            raise InputError(
                f"The branch {self._name!r} holds your sources, and publishing would replace them. "
                "Choose another with --branch."
            )
        if self.ask("var", "GIT_COMMITTER_IDENT") is None:
            raise InputError(
                "git does not know who you are. Set user.name and user.email with `git config`."
            )

    def files(self, commit: str | None) -> dict[str, str]:
        """Return the hash of each file of a commit, by its path."""
        listing = self.git("ls-tree", "-r", "-z", "--full-tree", commit) if commit else ""
        entries = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
        return {path: details.split()[2] for details, path in entries}

    def commit(self, site: Path, message: str) -> str:
        """Make a commit after `tip` with just the files of `site`, and `.nojekyll`."""
        scratch = f"mnistreg-{uuid.uuid4().hex}"
        ref = f"refs/heads/{scratch}"
        # Left alone, ghp-import would look for the committer in git's configuration only.
        name, _, rest = self.git("var", "GIT_COMMITTER_IDENT").partition(" <")
        identity = {"GIT_COMMITTER_NAME": name, "GIT_COMMITTER_EMAIL": rest.partition(">")[0]}
        identity |= {key.replace("COMMITTER", "AUTHOR"): value for key, value in identity.items()}
        options = "--no-jekyll", f"--branch={scratch}"
        parent = ["-p", self.tip] if self.tip else []
        try:
            line = [sys.executable, "-P", "-m", "ghp_import", *options, str(site)]
            self._run("ghp-import", line, identity)
            line = ["git", "commit-tree", *parent, f"{ref}^{{tree}}"]
            return self._run("git commit-tree", line, identity, message)
        finally:
            self.ask("update-ref", "-d", ref)

    def push(self, commit: str) -> None:
        self.git("push", "--", self._remote, f"{commit}:{self._ref}")

    def ask(self, *arguments: str) -> str | None:
        """Run git, and return what it prints, or None if it fails."""
        try:
            return self.git(*arguments)
        except InputError:
            return None

    def git(self, *arguments: str) -> str:
        return self._run(f"git {arguments[0]}", ["git", *arguments], {})

    def _run(
        self, name: str, command: list[str], environment: dict[str, str], text: str = ""
    ) -> str:
        done = subprocess.run(
            command,
            cwd=self._folder,
            env=os.environ | environment,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise InputError(
                f"Nothing was published, because {name} failed:\n{done.stderr.strip()}\n"
                f"Check that you can reach {self._remote!r} and may push to {self._name!r}."
            )
        return done.stdout.strip()


def publish(
    project: Project, remote: str, name: str, *, dry: bool, strict: bool, replace: bool
) -> bool:
    """Publish the site. Return False if `strict` has stopped that."""
    if project.output.resolve() in project.config_file.resolve().parents:
        raise InputError(
            f"{project.output} holds your sources, and all of it would be published. "
            "Choose another folder with --output."
        )
    branch = Branch(project.folder, remote, name)
    published, own = _last_published(branch)
    if not replace:
        own = _unmade_files(project, branch, published, own)
    if build(project, BuildOptions()).failed and strict:
        terminal.complain("Nothing was published, because of --strict.")
        return False
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        _copy_public(project.output, site, own)
        if not Site(site, {}).is_whole():
            raise InputError(
                "Nothing was published, because another build has just put its first page in "
                f"{project.output}. Publish again when that build has ended."
            )
        _refuse_large_files(site, project.output)
        _warn_of_size(site)
        domain = branch.tip and branch.ask("show", f"{branch.tip}:CNAME")
        if domain and not (site / "CNAME").exists():
            (site / "CNAME").write_bytes(f"{domain}\n".encode())
        names = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
        unmade = sorted(names - _KEPT - set(Site(project.output, {}).made()))
        commit = branch.commit(site, f"{_MESSAGE}\n\n{_OWN}{json.dumps(unmade)}")

    before = branch.files(branch.tip) if branch.is_on_remote else {}
    after = branch.files(commit)
    if before == after:
        terminal.say(f"{branch} already has this site.")
    elif dry:
        terminal.say("\n".join([f"Would push to {branch}:", *_changes(before, after)]))
    else:
        branch.push(commit)
        terminal.say("\n".join([f"Published to {branch}.", *_changes(before, after)]))
    return True


def _unmade_files(
    project: Project, branch: Branch, published: dict[str, str], own: list[str]
) -> list[str]:
    """Return the branch's files that no build made, and refuse to publish if one would be lost.

    Those that came or changed since the last `publish` must be in the output folder as they are.
    Those that it pushed as the author's `own` may have been edited since.
    """
    tip = {path: blob for path, blob in branch.files(branch.tip).items() if path not in _KEPT}
    theirs = [path for path in tip if path in own or tip[path] != published.get(path)]

    def is_in_site(path: str) -> bool:
        file = project.output.resolve() / path
        if not file.is_file() or not file.resolve().is_relative_to(project.output.resolve()):
            return False
        is_unchanged = tip[path] == published.get(path)
        return is_unchanged or branch.git("hash-object", "--no-filters", str(file)) == tip[path]

    if lost := [path for path in theirs if not is_in_site(path)]:
        has_settings = any(Path(path).name == project.config_file.name for path in lost)
        raise InputError(
            f"{branch} holds {'your sources' if has_settings else 'files'} that no build makes, "
            f"and they would be lost from its tip: {some_of(lost)}. Choose another branch "
            f"with --branch, copy them into {project.output}, or give --replace."
        )
    return theirs


def _last_published(branch: Branch) -> tuple[dict[str, str], list[str]]:
    """Return the files that `publish` last pushed, and the names of the author's own among them."""
    if branch.tip:
        for commit in branch.git("rev-list", f"--grep=^{_MESSAGE}$", branch.tip, "--").split():
            if (files := branch.files(commit)).keys() >= _ALWAYS_WRITTEN:
                own = branch.git("cat-file", "commit", commit).partition(_OWN)[2]
                return files, json.loads(own.partition("\n")[0] or "[]")
    return {}, []


def _copy_public(output: Path, site: Path, own: Collection[str]) -> None:
    """Copy the site without links that lead out, and without hidden files that the branch lacks."""
    top, withheld = output.resolve(), list[str]()
    asked = {top / part for name in own for part in (Path(name), *Path(name).parents)}

    def is_private(path: Path) -> bool:
        if not path.exists() or top not in (target := path.resolve()).parents:
            return True
        is_hidden = any(part[0] == "." for part in (path.name, *target.relative_to(top).parts))
        return (is_hidden and target not in asked) or target in path.parents

    def left_out(folder: str, names: list[str]) -> list[str]:
        private = [name for name in sorted(names) if is_private(Path(folder, name))]
        named = (Path(folder, name) for name in private if name not in _NOT_WORTH_TELLING)
        withheld.extend(path.relative_to(top).as_posix() for path in named)
        return private

    shutil.copytree(top, site, ignore=left_out)
    if withheld:
        terminal.say(f"Not published, as hidden or linked to elsewhere: {some_of(withheld, 20)}")


def _refuse_large_files(site: Path, output: Path) -> None:
    lines = []
    for path in sorted(site.rglob("*")):
        if (size := path.stat().st_size) > MAX_BYTES:
            name = path.relative_to(site)
            fix = "Make it smaller, or keep it elsewhere and link to it."
            if name.parent.as_posix() in ("data/series", "explore"):
                fix = (
                    f"It has every step of a run: lower that run's epochs or raise its batch_size, "
                    f"to under {MAX_BYTES / size:.0%} of its steps."
                )
            lines.append(f"{output / name} has {size / 2**20:,.0f} MB. {fix}")
    if lines:
        head = "Nothing was published, because GitHub refuses a file above 100 MB."
        raise InputError("\n".join([head, *lines]))


def _warn_of_size(site: Path) -> None:
    """Warn of a site that git would take, and that GitHub Pages may refuse to show."""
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
