"""Fills in templates, and makes their text fit to be joined with others'."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from ..config.schema import Config
from ..figures.analysis import Analysis
from ..figures.gallery import Gallery
from ..support.errors import InputError
from ..support.project import Project
from ..support.templates import Templates
from ..wording import formats
from . import addresses, proofreading, typed
from .captions import Captions
from .document import Document, Heading
from .front_matter import FrontMatter
from .latex.equations import Equations
from .loading import Loader
from .mistakes import TextError
from .outline import Outline
from .vocabulary import DEFERRED, Vocabulary

_FOOTNOTE = re.compile(r"\[\^[^\]]+\]")
_DETAILS = "\x07"  # stands for the deferred blocks, which have been prepared with their chapters


class Renderer:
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
        self._loader = Loader(Templates(project), [words.language, *config.languages])
        self._vocabulary = Vocabulary(analysis, gallery, self._loader, outline, captions)
        self._environment = words.environment(formats.in_markdown, self._loader)
        # As globals, so that imported macros have them too.
        self._environment.globals.update(self._vocabulary.names(report))
        self._gallery, self._captions, self._root = gallery, captions, report.root
        self._outline, self._details = outline, ""
        files = project.template_files(hidden=True)
        self._sources = [path for path in files if path.suffix in (".md", ".toml")]
        self._remarks = list[str]()

    def source(self, name: str) -> str:
        return self._loader.get_source(self._environment, f"{name}.md")[0]

    def render(self, name: str, defers: bool = False) -> str:
        """If it `defers`, its `later` blocks are kept for the chapter "details"."""
        self._vocabulary.defers = defers
        text, file = self._loader.render(self._environment, f"{name}.md")
        text = self.prepared(text.lstrip(" "), name, file)
        while block := DEFERRED.search(text):
            text = text[: block.start()] + text[block.end() :]
            self._details += f"{block[1]}\n\n"
            self._outline.details = Markup(_DETAILS)
        return text.replace(_DETAILS, self._details).strip()

    def prepared(self, text: str, name: str, *own_file: Path) -> str:
        files = [*own_file, *self._sources]
        with _placing(files):
            ready = typed.prepare(text, re.sub(r"\W", "-", name))
            proofreading.check(ready.text)
        self._remarks += [remark.placed(files) for remark in ready.remarks]
        return addresses.mend(ready.text, self._root)

    def document(self, texts: Sequence[str], headings: Sequence[Heading] = ()) -> Document:
        """All in one, with numbers for its figures, tables and equations."""
        captions, equations = self._captions, Equations()

        def resolved(markdown: str, linked: bool) -> str:
            return equations.resolve(captions.resolve(markdown, linked=linked), linked=linked)

        with _placing(self._sources):
            numbered = equations.number(captions.number("\n\n".join(texts)))
            markdown = resolved(numbered, linked=True)
            titles = [_FOOTNOTE.sub("", heading.markdown) for heading in headings]
            listed = [
                replace(heading, markdown=resolved(title, linked=False))
                for heading, title in zip(headings, titles, strict=True)
            ]
        failed = self._vocabulary.failed
        return Document(markdown, listed, self._gallery.files, failed, self._remarks)


@contextmanager
def _placing(files: Sequence[Path]) -> Iterator[None]:
    try:
        yield
    except TextError as error:
        raise InputError(error.placed(files)) from None
