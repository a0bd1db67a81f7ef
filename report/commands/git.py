"""This module commits to a branch on a git remote. It touches no working tree or local branch."""

import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from ..support.errors import InputError

MAX_BYTES = 100 * 2**20  # GitHub refuses a larger file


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
