"""This module writes a whole site. Each writer yields one output format's files from an edition."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from markupsafe import Markup

from ..text import markup
from ..text.addresses import is_tiff
from ..text.github import for_github
from ..wording import formats
from . import downloads, explorer, pdf, pixels
from .edition import Edition
from .folder import Files


def files(editions: list[Edition]) -> Files:
    for edition in editions:
        for write in WRITERS:
            yield from write(edition)


def _html(edition: Edition) -> Files:
    document = edition.document
    contents, body = (Markup(markup.to_html(t)) for t in (document.contents, document.markdown))
    page = edition.fill("page.html", formats.in_html, contents=contents, body=body)
    yield f"{edition.folder}index.html", page.encode()


def _markdown(edition: Edition) -> Files:
    contents, body = Markup(edition.document.contents), Markup(edition.document.markdown)
    page = edition.fill("page.md", formats.in_markdown, contents=contents, body=body)
    yield f"{edition.folder}report.md", for_github(page).encode()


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
