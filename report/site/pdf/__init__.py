"""This package makes `report.pdf` and `slides.pdf`: it turns the page's HTML into Typst."""

import posixpath
from collections.abc import Callable, Iterable
from functools import partial

from mnistreg.extras import need

from ...config.schema import Config
from ...support import terminal
from ...support.errors import InputError
from ...text import markup
from ...text.document import Document
from ...wording.words import Words
from ..edition import Edition
from ..folder import Files
from .body import Body
from .pictures import Pictures
from .typesetter import RefusedError, Typesetter, font_advice, letters_without_font, open_typesetter


def check(config: Config, languages: Iterable[Words]) -> None:
    """Find a missing library or font before any run is computed."""
    if config.pdf or config.slides:
        for library in ("selectolax", "typst"):
            need(library, "pdf", "pdf = true" if config.pdf else "slides = true")
        letters_without_font("".join(words["page"]["contents"] for words in languages))


def write(edition: Edition) -> Files:
    for file, document in (
        ("report.pdf", edition.document if edition.config.pdf else None),
        ("slides.pdf", edition.slides),
    ):
        if document:
            yield edition.folder + file, _typeset(edition, edition.folder + file, document)


def _typeset(edition: Edition, name: str, document: Document) -> bytes:
    words, report, is_slides = edition.analysis.words, edition.report, document is edition.slides
    templates = words.templates
    themes = ["page.typ", "slides.typ"] if is_slides else ["page.typ"]
    front = {
        "title": report.title,
        "author": report.author,
        "date": report.date,
        "language": report.language.partition("-")[0],
        "contents": words["page"]["contents"],
    }
    with open_typesetter(templates, themes, front) as typesetter:
        pictures = Pictures(typesetter, document.figures, templates, posixpath.dirname(name))
        html = markup.to_html(document.markdown)
        body = partial(Body, html, document.headings, pictures, words, is_slides)
        try:
            content, omitted = _set(typesetter, body)
        except RefusedError as error:
            raise InputError(f"{name} cannot be typeset. {error.details}") from None
    for what, why in omitted.items():
        terminal.complain(f"{name} has a note in place of {what}: {why}")
    if typesetter.unknown_letters:
        terminal.complain(f"{name} {font_advice(typesetter.unknown_letters)}")
    return content


def _set(typesetter: Typesetter, make: Callable[..., Body]) -> tuple[bytes, dict[str, str]]:
    """Return the PDF and what it omits. If Typst refuses the whole, each part is tried alone."""
    try:
        body = make()
        return typesetter.typeset(body.markup), body.omitted
    except RefusedError:
        typesetter.proof("")  # if this fails too, the fault is not in the text
        body = make(trial=typesetter.proof)
        return typesetter.typeset(body.markup), body.omitted
