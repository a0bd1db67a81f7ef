"""The output formats. A writer yields its files from one edition."""

from collections.abc import Callable, Iterator

from . import downloads, explorer, pages, pdf
from .cover import FilesAwaitingCover, RenderWithCover, finish
from .edition import Edition, Files

WRITERS: tuple[Callable[[Edition], Files], ...] = (
    pages.write_html,
    pages.write_markdown,
    pages.write_assets,
    explorer.write,
    downloads.write,
    pages.write_figures,  # late, because they may still be being drawn
    pdf.write,
)


def files(
    editions: list[Edition], awaiting_cover: list[FilesAwaitingCover]
) -> Iterator[tuple[str, bytes]]:
    """The whole site. What had to wait for its cover is also left in `awaiting_cover`."""
    for edition in editions:
        waiting: dict[str, RenderWithCover] = {}
        for write in WRITERS:
            for name, content in write(edition):
                if isinstance(content, bytes):
                    yield name, content
                else:
                    waiting[name] = content
                del content  # before the next one is made
        awaiting_cover.append(
            FilesAwaitingCover(edition.report.language, edition.report.facts, waiting)
        )
    yield from finish(editions[0].project, editions[0].config, awaiting_cover)
