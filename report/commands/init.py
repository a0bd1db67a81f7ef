"""The command `init`, which starts a report folder."""

from collections.abc import Sequence
from pathlib import Path

from mnistreg import Dataset

from ..support import terminal
from ..support.errors import InputError
from ..support.project import HOME
from ..support.templates import MARKS, marks

_IGNORED = ".cache/", "output/"
_LARGE = 10**5  # values. With fewer, a report takes a few seconds


def init(
    folder: Path,
    data: Path | None = None,
    label_column: str | None = None,
    more: Sequence[str] = (),
) -> None:
    templates = (path for path in sorted((HOME / "templates").rglob("*")) if path.is_file())
    # Contents are copied, not files: the installed ones may be read-only.
    contents = {
        path.relative_to(HOME): path.read_bytes()
        for path in (HOME / "report.toml", *templates)
        if path.name != "reload.js"
    }
    loaded = None
    if data is not None:
        settings, loaded = _settings(folder, data, label_column, more)
        contents[Path("report.toml")] = settings.encode()
    contents[Path("templates", MARKS)] = marks(HOME / "templates").encode()
    contents[Path(".gitignore")] = "".join(f"{line}\n" for line in _IGNORED).encode()
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with (folder / name).open("xb") as file:
                file.write(content)
        except FileExistsError:
            terminal.say(f"Kept your {folder / name}")
    if missing := _not_ignored(folder / ".gitignore"):
        lines = "".join(f"\n    {line}" for line in missing)
        terminal.say(f"To keep what builds make out of git, add to {folder / '.gitignore'}:{lines}")
    if loaded:
        _tell_the_time(folder / "report.toml", loaded)
    terminal.say(
        f"Edit {folder / 'report.toml'}, then build it with the `report` or `serve` command."
    )


def _settings(
    folder: Path, data: Path, label_column: str | None, more: Sequence[str]
) -> tuple[str, Dataset]:
    if (folder / "report.toml").exists():
        raise InputError(
            f"{folder / 'report.toml'} is there already, and init overwrites nothing. "
            "Move it away, or choose another folder."
        )
    from .suggestions import settings_for

    return settings_for(folder, data, label_column, more)


def _tell_the_time(file: Path, data: Dataset) -> None:
    if data.train_x.size < _LARGE:  # the imports would take longer than the answer is worth
        return
    from .. import studies
    from ..config.planning import plan
    from ..config.reading import read
    from ..runs.forecast import Forecast

    config = read(file, studies.SCHEMA)
    keys, mistakes = studies.plan(file.parent, config, data)
    seconds = Forecast(studies.parts(keys, plan(file, config, data, mistakes), data)).seconds
    terminal.say(f"On two cores, the first report takes about {terminal.duration(seconds)}.")


def _not_ignored(gitignore: Path) -> list[str]:
    lines = gitignore.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    listed = {line.strip().removesuffix("/*").strip("/") for line in lines}
    return [line for line in _IGNORED if line.strip("/") not in listed]
