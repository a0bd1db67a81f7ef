"""`report.pdf`: the page's own HTML, turned into Typst and typeset."""

import posixpath
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from mnistreg.extras import need

from ...config.schema import Config
from ...support import terminal
from ...support.errors import InputError
from ...support.templates import Templates
from ...text import markup
from ...text.document import Document
from ...wording.words import Words
from ..cover import Cover
from ..edition import Edition, Files
from . import fonts
from .body import Body
from .pictures import Pictures
from .typesetter import RefusedError, Typesetter, open_typesetter

_LOOK = "page.typ"


def check(config: Config, languages: Iterable[Words]) -> None:
    """Find a missing library or font before any run is computed."""
    if config.pdf:
        need("selectolax", "pdf", "pdf = true")
        fonts.missing("".join(words["page"]["contents"] for words in languages))


def write(edition: Edition) -> Files:
    if edition.config.pdf:
        name = f"{edition.folder}report.pdf"
        document = replace(edition.document, figures=dict(edition.document.figures))  # to be stored
        yield name, partial(_typeset, name=name, document=document)


def _typeset(cover: Cover, name: str, document: Document) -> bytes:
    templates, report = Templates(cover.project), cover.report
    look = templates.find(_LOOK) or templates.built_in / _LOOK
    front = {
        "title": report.title,
        "author": report.author,
        "date": report.date,
        "language": report.language.partition("-")[0],
        "contents": cover.words["page"]["contents"],
    }
    with open_typesetter(look, front) as typesetter:
        pictures = Pictures(typesetter, document.figures, templates, posixpath.dirname(name))
        try:
            content, omitted = _set(typesetter, document, pictures, cover.words)
        except RefusedError as error:
            raise InputError(f"{name} cannot be typeset with {look}: {error.details}") from None
    for what, why in omitted.items():
        terminal.complain(f"{name} has a note in place of {what}: {why}")
    if typesetter.unknown_letters:
        terminal.complain(f"{name} {fonts.advice(typesetter.unknown_letters)}")
    return content


def _set(
    typesetter: Typesetter, document: Document, pictures: Pictures, words: Words
) -> tuple[bytes, dict[str, str]]:
    """The PDF, and what it leaves out. Only if Typst refuses the whole is each part tried alone."""
    html = markup.to_html(document.markdown)
    make = partial(Body, html, document.headings, pictures, words)
    try:
        body = make()
        return typesetter.typeset(body.markup), body.omitted
    except RefusedError:
        typesetter.proof("")  # if this fails too, the fault is not in the text
        body = make(trial=typesetter.proof)
        return typesetter.typeset(body.markup), body.omitted
