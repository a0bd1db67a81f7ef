"""This module fills in chapters, and joins their texts into one document."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from os.path import normpath
from pathlib import Path
from urllib.parse import unquote

from markupsafe import Markup

from ..config.planning import slug
from ..config.schema import Config
from ..figures.analysis import Analysis
from ..figures.gallery import Gallery
from ..support.errors import InputError
from ..support.lazy import joined
from ..support.outcome import FIRST_PAGE
from ..support.project import Project
from ..wording import formats
from ..wording.words import Words
from . import addresses, notebooks, proofreading, typed
from .captions import Captions, pointer_to
from .chapters import BUILT_IN, SLIDES, SUFFIXES, Loader
from .document import Document, Heading, Numbering
from .front_matter import FrontMatter
from .latex.equations import Equations
from .markup import KEPT_CHAPTERS
from .mistakes import TextError
from .outline import Outline
from .structure import is_code
from .vocabulary import DEFERRED, DETAILS, Vocabulary

_FOOTNOTE = re.compile(r"\[\^[^\]]+\]")
_IN_THE_SITE = rf"(?:\.\./)?(?:static/|{addresses.OWN_PICTURES})"
_FIGURE = re.compile(
    r'<figure id="figure-.*?</figure>'
    rf"|!\[[^\]]*\]\({_IN_THE_SITE}(?:[^()]|\([^()]*\))+\)|<img [^>]*src=.{_IN_THE_SITE}[^>]*>",
    re.DOTALL,
)
_DETAILS_ANCHOR = "chapter-details"
_TO_A_BLOCK = pointer_to("later")  # it vanishes, unless the block moves and gets a heading


def compose(
    project: Project, config: Config, analysis: Analysis, gallery: Gallery, report: FrontMatter
) -> Document:
    """Return an edition's whole text. A chapter with nothing to say is left out."""
    words, chapters = analysis.words, report.chapters
    outline, captions = Outline(analysis, chapters), Captions(words)
    renderer = _Renderer(project, config, analysis, gallery, report, outline, captions)
    rendered = [
        renderer.render(name, defers="details" in chapters[place + 1 :])
        for place, name in enumerate(chapters)
    ]
    boxes = [*_coming(report.coming, words), *_warnings(analysis)]
    texts = [renderer.prepared("\n\n".join(boxes), "warnings")]
    if "summary" not in chapters and not set(chapters).isdisjoint(BUILT_IN):
        texts.append(renderer.render("_problem").strip())  # which the summary states otherwise
    headings, numbering, own_figures = list[Heading](), Numbering(), list[tuple[str, str]]()
    for name, text in zip(chapters, _with_details_moved(rendered), strict=True):
        anchor = f"chapter-{slug(name)}"
        numbered, found = numbering.apply(text.strip(), anchor)
        texts.append(numbered)
        headings += found
        if name not in BUILT_IN or renderer.is_notebook(name):
            own_figures += _figures_in(numbered, found, name)
        kind = "appendix" if numbering.is_appendix else "chapter"
        for heading in found:
            captions.labels[heading.anchor] = words.text("page", kind, number=heading.number)
        if name == "conclusion":
            numbering = Numbering(is_appendix=True)
    if "appendix" not in chapters:  # which lists them otherwise
        texts.append(renderer.render("_references").strip())
    document = renderer.document(list(filter(None, texts)), Equations(), headings)
    return replace(document, own_figures=own_figures)


def compose_slides(
    project: Project,
    config: Config,
    analysis: Analysis,
    gallery: Gallery,
    report: FrontMatter,
    document: Document,
) -> Document:
    """Return the slides' text. They follow the findings, whichever chapters the report has.

    They can show the user's figures of its `document`, and refer to anything that it numbers.
    """
    outline, captions = Outline(analysis, BUILT_IN), Captions(analysis.words, document.labels)
    renderer = _Renderer(project, config, analysis, gallery, report, outline, captions)
    own_figures = [tuple(map(Markup, pair)) for pair in document.own_figures]
    text = renderer.render(SLIDES, own_figures=own_figures).strip()
    slides = renderer.document([text], Equations(document.equations))
    return replace(slides, figures=joined(slides.figures, document.figures))


def _figures_in(text: str, headings: Sequence[Heading], name: str) -> Iterator[tuple[str, str]]:
    """Yield a chapter's figures and pictures, each after the title of its section."""
    for found in _FIGURE.finditer(text):
        if not is_code(text, found.start()):
            above = [one for one in headings if f'id="{one.anchor}"' in text[: found.start()]]
            title = above[-1].markdown if above else formats.in_markdown(name)
            yield _FOOTNOTE.sub("", title), _FOOTNOTE.sub("", found[0])


def _coming(chapters: list[str] | None, words: Words) -> list[str]:
    """Return the lines of the box that a first page has above its chapters."""
    if chapters is None:
        return []
    titles = [words["chapters"].get(name, name) for name in chapters]
    notice = words.markdown("page", "coming", titles=titles)
    return [f'<div class="warnings" {FIRST_PAGE} role="status">', notice, "</div>"]


def _warnings(analysis: Analysis) -> list[str]:
    """Return the lines of the box above the chapters, where no choice of those can hide it."""
    lines = [
        analysis.words.markdown(found.kind, found.verdict, **found.evidence)
        for found in analysis.findings.values()
        if found.alarm
    ]
    return ['<div class="warnings" role="note">', *lines, "</div>"] if lines else []


def _with_details_moved(texts: Sequence[str]) -> Iterator[str]:
    """Move the `later` blocks to where `outline.details` is printed, if it is printed anywhere.

    Each `see("details")` is led to its chapter's next block, or else to the last one.
    """
    openings = [text.partition(DETAILS)[0] for text in texts if DETAILS in text]
    details = ""
    for text in texts:
        pointer = ""
        while block := DEFERRED.search(text):
            before, own, after = text[: block.start()], f"{block[1]}\n\n", text[block.end() :]
            if openings and _TO_A_BLOCK in text + details:
                pointer = _pointer_to_block(own, above=openings[0] + details)
            details = details.replace(_TO_A_BLOCK, pointer) + own
            in_its_place = "" if openings else f"\n\n{own}"
            text = before.replace(_TO_A_BLOCK, pointer) + in_its_place + after
        details = details.replace(_TO_A_BLOCK, pointer)
        yield text.replace(_TO_A_BLOCK, pointer).replace(DETAILS, details)


def _pointer_to_block(block: str, above: str) -> str:
    """Point to a moved block's first heading, or else to the last one in the text `above` it."""
    _, earlier = Numbering().apply(above, _DETAILS_ANCHOR)
    _, headings = Numbering().apply(above + block, _DETAILS_ANCHOR)
    nearest = headings[len(earlier) :] or earlier[-1:]
    return pointer_to(nearest[0].anchor) if nearest and block.strip() else ""


class _Renderer:
    """The templates of one document share its figures, numbers and references."""

    def __init__(
        self,
        project: Project,
        config: Config,
        analysis: Analysis,
        gallery: Gallery,
        report: FrontMatter,
        outline: Outline,
        captions: Captions,
    ) -> None:
        words = analysis.words
        self._loader = Loader(words.templates, [words.language, *config.languages])
        self._vocabulary = Vocabulary(analysis, gallery, self._loader, outline, captions)
        self._environment = words.environment(formats.in_markdown, self._loader)
        # As globals, so that imported macros have them too.
        self._environment.globals.update(self._vocabulary.names(report, project.folder))
        self._gallery, self._captions, self._root = gallery, captions, report.root
        files, self._words = project.template_files(hidden=True), words
        self._beside = {Path(normpath(path)) for path in files}
        self._sources = [path for path in files if path.suffix in (*SUFFIXES, ".toml")]
        self._remarks, self._pictures = self._loader.remarks, dict[str, bytes]()

    def is_notebook(self, name: str) -> bool:
        return self._loader.chapter(name).suffix == ".ipynb"

    def render(self, name: str, defers: bool = False, **values: object) -> str:
        """Fill in a chapter. If it `defers`, its `later` blocks are set off, to be moved."""
        file = self._loader.chapter(name)
        if file.suffix == ".ipynb":
            notebook = notebooks.read(file, self._words)
            self._remarks += notebook.remarks
            self._pictures |= notebook.files
            return self._with_addresses(notebook.text, file)
        self._vocabulary.defers, self._vocabulary.has_later = defers, False
        self._vocabulary.chapter = name
        text = self._loader.render(self._environment, file.name, **values)
        if self._vocabulary.has_later:
            text = text.replace(pointer_to(_DETAILS_ANCHOR), _TO_A_BLOCK)
        return self.prepared(text.lstrip(" "), name, file)

    def prepared(self, text: str, name: str, *own_file: Path) -> str:
        """Check a text, and make it fit to be joined with the others."""
        files = [*own_file, *self._sources]
        with _locating_errors(files):
            ready = _prepared(text, name)
        self._remarks += [remark.located(files) for remark in ready.remarks]
        return self._with_addresses(ready.text, files[0])

    def _with_addresses(self, text: str, file: Path) -> str:
        """Mend a chapter's addresses, and take along the pictures that lie beside its file."""

        def mended(address: str, is_picture: bool) -> str:
            path = Path(normpath(file.parent / unquote(address)))
            if path.suffix.lower() in addresses.PICTURE_SUFFIXES and path in self._beside:
                return addresses.own_picture(path.read_bytes(), path.suffix, self._pictures)
            return addresses.fixed(address, is_picture, self._root)

        return addresses.replaced(text, mended)

    def document(
        self, texts: Sequence[str], equations: Equations, headings: Sequence[Heading] = ()
    ) -> Document:
        """Join the texts, and number their figures, tables and equations."""
        captions = self._captions

        def resolved(markdown: str, linked: bool) -> str:
            return equations.resolve(captions.resolve(markdown, linked=linked), linked=linked)

        with _locating_errors(self._sources):
            numbered = equations.number(captions.number("\n\n".join(texts)))
            markdown = resolved(numbered, linked=True)
            titles = [_FOOTNOTE.sub("", heading.markdown) for heading in headings]
            listed = [
                replace(heading, markdown=resolved(title, linked=False))
                for heading, title in zip(headings, titles, strict=True)
            ]
        files, said = joined(self._gallery.files, self._pictures), self._vocabulary.said
        labels = captions.labels, equations.labels
        return Document(markdown, listed, files, self._remarks, said, *labels, own_figures=[])


@lru_cache(KEPT_CHAPTERS)
def _prepared(text: str, name: str) -> typed.Prepared:
    ready = typed.prepare(text, name)
    proofreading.check(ready.text)
    return ready


@contextmanager
def _locating_errors(files: Sequence[Path]) -> Iterator[None]:
    try:
        yield
    except TextError as error:
        raise InputError(error.located(files)) from None
