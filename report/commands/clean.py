"""The command `clean` removes what builds have made."""

from contextlib import suppress

from ..site.folder import Site
from ..site.stamp import last_files
from ..support import terminal
from ..support.files import LOCK, locked, remove
from ..support.project import Project


def clean(project: Project, dry: bool = False) -> None:
    site = Site(project.output, last_files(project))
    if dry:
        cache = f"the cache {project.cache}, and " if project.cache.exists() else ""
        terminal.say(f"Would remove {cache}{len(site.made())} files from {project.output}")
        return
    with locked(project.cache):
        count = site.clean()
        for path in project.cache.iterdir():
            if path.name != LOCK:
                remove(path)
        with suppress(PermissionError):  # on Windows it goes when it is released
            (project.cache / LOCK).unlink()  # later it could be another build's
    with suppress(OSError):  # another build has begun, or other programs' files are there too
        project.cache.rmdir()
        project.cache.parent.rmdir()
    terminal.say(f"Removed the cache, and {count} files from {project.output}")
