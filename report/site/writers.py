"""This module writes a whole site. Each writer yields one output format's files from an edition."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from markupsafe import Markup

from ..text import markup
from ..text.addresses import is_tiff
from ..text.github import for_github
from ..wording import formats
from . import downloads, explorer, pdf, pixels
from .edition import Edition, Files, TitleBlock, UnfinishedEdition, finish


def files(
    editions: list[Edition], unfinished: list[UnfinishedEdition]
) -> Iterator[tuple[str, bytes]]:
    """Yield the whole site. Add the files that had to wait for the title block to `unfinished`."""
    for edition in editions:
        unfinished.append(UnfinishedEdition(edition.report.facts, {}))
        for write in WRITERS:
            for name, content in write(edition):
                if isinstance(content, bytes):
                    yield name, content
                else:
                    unfinished[-1].files[name] = content
                del content  # before the next one is made
    yield from finish(editions[0].config, [one.analysis.words for one in editions], unfinished)


def _html(edition: Edition) -> Files:
    document = edition.document
    contents, body = (Markup(markup.to_html(t)) for t in (document.contents, document.markdown))
    page = partial(TitleBlock.fill, template="page.html", escape=formats.in_html)
    yield f"{edition.folder}index.html", partial(page, contents=contents, body=body)


def _markdown(edition: Edition) -> Files:
    contents, body = Markup(edition.document.contents), Markup(edition.document.markdown)
    page = partial(TitleBlock.fill_markdown, contents=contents, body=body)
    yield f"{edition.folder}report.md", partial(page, converted=for_github(str(body)))


def _figures(edition: Edition) -> Files:
    for name, content in edition.document.figures.items():
        yield edition.folder + name, content


def _assets(edition: Edition) -> Files:
    """Yield the style sheets, the page's script, the fonts, and all of `templates/static/`."""
    if not edition.is_first:
        return
    project, templates = edition.project, edition.analysis.words.templates
    static = {
        path.relative_to(templates.own).as_posix()
        for path in project.template_files()
        if path.is_relative_to(templates.own / "static")
    }
    for name in ("style.css", "explore.css", "extra.css", "page.js", *sorted(static)):
        if path := templates.find(name):
            yield name, path.read_bytes()
            if is_tiff(name) and f"{name}.png" not in static:
                with suppress(pixels.NoPictureError):  # if a page shows it, that is found missing
                    yield f"{name}.png", pixels.as_png(pixels.opened(path.read_bytes()))
    for font in sorted(Path(__file__).with_name("fonts").iterdir()):
        yield f"fonts/{font.name}", font.read_bytes()


WRITERS: tuple[Callable[[Edition], Files], ...] = (
    _html,
    _markdown,
    _assets,
    explorer.write,
    downloads.write,
    _figures,  # late, because they may still be being drawn
    pdf.write,
)
