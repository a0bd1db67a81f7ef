"""This module knows where a report's files are."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (PACKAGE / "templates").is_dir()
HOME = PACKAGE if INSTALLED else PACKAGE.parent  # holds the product's templates and report.toml
BUILT_IN = HOME / "templates"
_LITTER = re.compile(r"\.DS_Store|\.[#_].*|\..*\.sw.")  # of file managers and editors


@dataclass(frozen=True)
class Project:
    config_file: Path
    output: Path
    overrides: tuple[str, ...] = ()  # of the settings, as they were given to `--set`

    @classmethod
    def find(
        cls, config: str | None = None, output: str | None = None, overrides: Sequence[str] = ()
    ) -> "Project":
        """Find the settings: `config`, else the current folder's, else the checkout's."""
        file = Path(config or "report.toml").expanduser()
        if file.is_dir():
            file /= "report.toml"
        if not config and not INSTALLED and not file.exists():
            file = HOME / "report.toml"
        if not file.is_file():
            raise InputError(
                f"{file}: there is no such file. "
                "Name your settings with --config, or start a report with `init DIR`."
            )
        site = Path(output).expanduser() if output else file.parent / "output"
        return cls(file, site, tuple(overrides))

    @property
    def folder(self) -> Path:
        return self.config_file.parent

    @property
    def cache(self) -> Path:
        return self.folder / ".cache" / "mnistreg"  # other programs use .cache too

    @property
    def template_folders(self) -> list[Path]:
        """Return the user's folder, and then the product's."""
        return [self.folder / "templates", BUILT_IN]

    def template_files(self, hidden: bool = False) -> list[Path]:
        """List both folders' files, and the `hidden` ones too: a template can include those."""
        found = (
            Path(place, name)
            for folder in self.template_folders
            for place, _, names in os.walk(folder, followlinks=True)
            for name in names
            if not _LITTER.fullmatch(name)
            if hidden or all(part[0] != "." for part in Path(place, name).relative_to(folder).parts)
        )
        return sorted(path for path in found if path.is_file())
