"""`index.html`, `report.md`, and the files that they show."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from markupsafe import Markup

from ..support.templates import Templates
from ..text import markup
from ..text.addresses import is_tiff
from ..text.github import for_github
from ..wording import formats
from . import pixels
from .cover import Cover, filled
from .edition import Edition, Files


def write_html(edition: Edition) -> Files:
    document = edition.document
    contents, body = (Markup(markup.to_html(t)) for t in (document.contents, document.markdown))
    page = partial(filled, layout="page.html", escape=formats.in_html, contents=contents, body=body)
    yield f"{edition.folder}index.html", page


def write_markdown(edition: Edition) -> Files:
    contents, body = Markup(edition.document.contents), Markup(edition.document.markdown)
    page = partial(_markdown_page, contents=contents, body=body, converted=for_github(str(body)))
    yield f"{edition.folder}report.md", page


def _markdown_page(cover: Cover, contents: Markup, body: Markup, converted: str) -> bytes:
    """A new title need not convert the body again, where that ends the page."""
    page = cover.fill("page.md", formats.in_markdown, contents=contents, body=body)
    if page.endswith(f"\n\n{body}"):
        return f"{for_github(page.removesuffix(body))}\n{converted}".encode()
    return for_github(page).encode()


def write_figures(edition: Edition) -> Files:
    for name, content in edition.document.figures.items():
        yield edition.folder + name, content


def write_assets(edition: Edition) -> Files:
    """The style sheet, the script, the fonts, and whatever is in `templates/static/`."""
    if not edition.is_first:
        return
    project, templates = edition.project, Templates(edition.project)
    names = {"style.css", "page.js"} | {
        path.relative_to(folder).as_posix()
        for folder in project.template_folders
        for path in project.template_files()
        if folder / "static" in path.parents
    }
    for name in sorted(names):
        if path := templates.find(name):
            yield name, path.read_bytes()
            if is_tiff(name) and f"{name}.png" not in names:
                with suppress(pixels.NoPictureError):  # if a page shows it, that is found missing
                    yield f"{name}.png", pixels.as_png(pixels.opened(path.read_bytes()))
    for font in sorted(Path(__file__).with_name("fonts").iterdir()):
        yield f"fonts/{font.name}", font.read_bytes()
