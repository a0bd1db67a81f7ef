"""Finds the chapters, and fills them in."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..config.planning import slug
from ..config.schema import Config
from ..figures.analysis import Analysis
from ..figures.gallery import Gallery
from ..support.errors import InputError
from ..support.project import Project
from ..support.templates import Templates
from ..wording.words import Words
from . import headings
from .captions import Captions
from .document import Document, Heading
from .front_matter import FrontMatter
from .loading import Loader
from .outline import Outline
from .rendering import Renderer

_RESULTS = ["summary", "gradient-descent", "sgd", "batch-size", "equal-work"]
_STUDIES = ["why-this-size", "scaling", "noise-floor", "arrival", "replication", "published-runs"]
_FIRST = [*_RESULTS, *_STUDIES]
_LAST = ["conclusion", "method", "optimum", "errors", "details", "appendix"]
BUILT_IN = [*_FIRST, *_LAST]
_CHAPTER_LIKE = re.compile(r"(?!_|readme\.).*\.(md|markdown|md\.txt)", re.IGNORECASE)
_SLIDES, _REFERENCES = "_slides", "_references"


def chapter_names(project: Project, config: Config) -> list[str]:
    """As the settings list them, or else all, with the user's own before the conclusion."""
    own = {
        path.stem
        for language in (*config.languages, "en")
        for path in (project.template_folders[0] / language).glob("[!_.]*.md")
        if path.suffix == ".md"  # on Windows too
    }
    if config.chapters is None:
        return [*_FIRST, *sorted(own - set(BUILT_IN)), *_LAST]
    names = list(dict.fromkeys(name.removesuffix(".md") for name in config.chapters))
    if missing := [name for name in names if name not in {*own, *BUILT_IN}]:
        raise InputError(
            f"{project.config_file}: chapters lists {missing[0]!r}, but there is no "
            f"templates/{config.languages[0]}/{missing[0]}.md. Write it, or choose from "
            f"{', '.join(dict.fromkeys([*BUILT_IN, *sorted(own)]))}."
        )
    return names


def misplaced(project: Project, config: Config) -> Iterator[str]:
    """A warning for each file that looks like a chapter, and is not read."""
    own, built_in = project.template_folders
    folder, languages = f"templates/{config.languages[0]}", {*config.languages, "en"}
    files = [path for path in project.template_files() if own in path.parents]
    for path in files:
        top, *below = path.relative_to(own).parts
        if not _CHAPTER_LIKE.fullmatch(path.name) or top == "static":
            continue
        is_chapter = top in languages and len(below) == 1 and path.suffix == ".md"
        is_copy = (built_in / path.relative_to(own)).is_file()
        is_translation = top not in languages and (built_in / "en" / path.name).is_file()
        if not (is_chapter or is_copy or is_translation or _is_included(path, files)):
            name = path.name.partition(".")[0]
            yield f"{path} is not in the report. If it is a chapter, make it {folder}/{name}.md."


def _is_included(path: Path, files: list[Path]) -> bool:
    named = re.compile(rf"""["'/]{re.escape(path.name)}["']""")
    includers = (file for file in files if file.suffix in (".md", ".html"))
    return any(named.search(file.read_text("utf-8", errors="replace")) for file in includers)


def check_templates(project: Project, config: Config, words: Words) -> None:
    """Find what mistakes can be found before any run is computed."""
    language = words.language
    if not any((folder / language).is_dir() for folder in project.template_folders):
        raise InputError(
            f"{project.config_file}: languages lists {language!r}, but there is no "
            f'templates/{language}/. Use "en" or "zh", or put a translation of templates/en/ there.'
        )
    loader = Loader(Templates(project), [language, *config.languages])
    environment = words.environment(str, loader)
    with loader.blaming():
        for name in chapter_names(project, config) + ([_SLIDES] if config.slides else []):
            environment.get_template(f"{name}.md")


def compose(
    project: Project, config: Config, analysis: Analysis, gallery: Gallery, report: FrontMatter
) -> Document:
    """An edition's whole text. A chapter with nothing to say is left out."""
    words, chapters = analysis.words, report.chapters
    outline, captions = Outline(analysis, chapters), Captions(words)
    renderer = Renderer(project, config, analysis, gallery, report, outline, captions)
    takes_details = "outline.details" in renderer.source("details")  # or else it is the user's own

    texts = [renderer.prepared("\n\n".join(_warnings(analysis)), "warnings")]
    found, numbering = list[Heading](), headings.Numbering()
    for place, name in enumerate(chapters):
        if text := renderer.render(name, takes_details and "details" in chapters[place + 1 :]):
            anchor, before = f"chapter-{slug(name)}", len(found)
            texts.append(headings.number(text, anchor, numbering, found))
            if len(found) > before:
                kind = "appendix" if numbering.is_appendix else "chapter"
                captions.labels[anchor] = words.text("page", kind, number=found[before].number)
        if name == "conclusion":
            numbering = headings.Numbering(is_appendix=True)
    if "appendix" not in chapters:  # which lists them otherwise
        texts.append(renderer.render(_REFERENCES))
    return renderer.document(list(filter(None, texts)), found)


def compose_slides(
    project: Project, config: Config, analysis: Analysis, gallery: Gallery, report: FrontMatter
) -> Document:
    """They follow the findings, whichever chapters the report has."""
    outline, captions = Outline(analysis, BUILT_IN), Captions(analysis.words, is_numbered=False)
    renderer = Renderer(project, config, analysis, gallery, report, outline, captions)
    return renderer.document([renderer.render(_SLIDES)])


def _warnings(analysis: Analysis) -> list[str]:
    """They stand above the chapters, so that no choice of those can hide them."""
    lines = [
        analysis.words.markdown(found.kind, found.verdict, **found.evidence)
        for found in analysis.findings.values()
        if found.alarm
    ]
    return ['<div class="warnings" role="note">', *lines, "</div>"] if lines else []
