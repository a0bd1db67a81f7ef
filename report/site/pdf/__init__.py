"""This package makes `report.pdf` and `slides.pdf`: it turns the page's HTML into Typst."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from mnistreg.extras import need

from ...config.schema import Config
from ...support import terminal
from ...support.errors import InputError
from ...text.document import Document
from ...wording.words import Words
from ..edition import Edition
from ..folder import Files
from .pictures import Pictures
from .typesetter import RefusedError, Typesetter, letters_without_font


def check(config: Config, languages: Iterable[Words]) -> None:
    """Find a missing library or font before any run is computed."""
    if config.pdf or config.slides:
        for library in ("selectolax", "typst"):
            need(library, "pdf", "pdf = true" if config.pdf else "slides = true")
        letters_without_font("".join(words["page"]["contents"] for words in languages))


def write(edition: Edition) -> Files:
    if edition.config.pdf:
        yield _typeset(edition, f"{edition.folder}report.pdf", edition.document)
    if edition.slides:
        yield _typeset(edition, f"{edition.folder}slides.pdf", edition.slides)


def _typeset(edition: Edition, name: str, document: Document) -> tuple[str, bytes]:
    from .body import Body  # only now, because it needs the extra

    words, report, is_slides = edition.analysis.words, edition.report, document is edition.slides
    themes = ["page.typ", "slides.typ"] if is_slides else ["page.typ"]
    front = {
        "title": report.title,
        "author": report.author,
        "date": report.date,
        "language": report.language.partition("-")[0],
        "contents": words["page"]["contents"],
    }
    with TemporaryDirectory() as folder:
        typesetter = Typesetter(Path(folder), words.templates, themes, front)
        pictures = Pictures(typesetter, document.figures, words.templates, edition.folder)
        try:
            body = Body(document, pictures, words, is_slides)
            content = typesetter.typeset(body.markup)
        except RefusedError:  # so each part is tried alone
            try:
                typesetter.proof("")  # if this fails too, the fault is not in the text
                body = Body(document, pictures, words, is_slides, trial=typesetter.proof)
                content = typesetter.typeset(body.markup)
            except RefusedError as error:
                raise InputError(f"{name} cannot be typeset. {error.details}") from None
    for what, why in body.omitted.items():
        terminal.complain(f"{name} has a note in place of {what}: {why}")
    if letters := " ".join(sorted(typesetter.unknown_letters)[:8]):
        terminal.complain(
            f"{name} shows the numbers of letters that no installed font has: {letters}. "
            "Install a font that has them, such as one of the Noto family, and build with --force."
        )
    return name, content
