"""This module finds the chapters and other templates, and the line of one that is at fault."""

import inspect
import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2

from ..config.reading import place_of
from ..config.schema import Config
from ..support.errors import InputError
from ..support.project import Project, Templates
from ..wording.checks import Place
from ..wording.engine import cause_of
from ..wording.words import Words
from . import braces, notebooks, pasted

_RUNS = ["gradient-descent", "sgd", "batch-size"]
ON_FIRST_PAGE = ["summary", *_RUNS, "equal-work"]
_FIRST = ["summary", *_RUNS, "noise-floor", "equal-work", "why-this-size", "arrival"]
_ASIDE = ["scaling", "replication", "published-runs"]
_LAST = ["conclusion", "method", "optimum", "errors", *_ASIDE, "details", "appendix"]
BUILT_IN = [*_FIRST, *_LAST]
# These chapters become sections of another, if they follow it.
PARENTS = {"batch-size": "sgd", "noise-floor": "sgd", "published-runs": "replication"}
SLIDES = "_slides"
SUFFIXES = ".md", ".ipynb"  # of a chapter; the first wins
_BLOCK = re.compile(r"\{%-?\s*block\s+(\w+)")
_CHAPTER_LIKE = re.compile(r"(?!_|readme\.).*\.(md|markdown|md\.txt|ipynb)", re.IGNORECASE)


class Loader(jinja2.BaseLoader):
    """Look in a language's folder, then in those of the report's other languages, then in English.

    A name that starts with "!" is the product's file, even where the user has one of that name.
    """

    def __init__(self, templates: Templates, languages: Sequence[str]) -> None:
        self._templates = templates
        self._folders = dict.fromkeys([*languages, "en", ""])
        self._loaded: dict[str, tuple[jinja2.Environment, str]] = {}  # by file
        self.remarks = list[str]()  # on the files that were read

    def find(self, *templates: str) -> Path:
        """Return the nearest file that has one of these names."""
        names = [PurePosixPath(template.lstrip("!/")) for template in templates]
        own, built_in = self._templates.own, self._templates.built_in
        roots = [built_in] if templates[0].startswith("!") else [own, built_in]
        paths = (
            root / folder / name for folder in self._folders for root in roots for name in names
        )
        path = next(filter(Path.is_file, paths), None)
        if path is None or ".." in names[0].parts:
            raise jinja2.TemplateNotFound(templates[0])
        return path

    def chapter(self, name: str) -> Path:
        return self.find(*(name + suffix for suffix in SUFFIXES))

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        path = self.find(template)
        self._loaded[str(path)] = environment, template
        try:
            source = path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        if path.suffix == ".md":
            source = pasted.without_front_matter(pasted.as_displayed(source))
            source, remarks = braces.protected(source)
            self.remarks += [f"{Place(path, line)}: {remark}" for line, remark in remarks]
        return source, str(path), None

    def render(self, environment: jinja2.Environment, template: str, **values: Any) -> str:
        with self.locating_errors():
            return environment.get_template(template).render(values)

    def place(self) -> Place:
        """Return the line of the template that is being rendered."""
        for frame, line in traceback.walk_stack(inspect.currentframe()):
            if (file := frame.f_code.co_filename) in self._loaded:
                environment, name = self._loaded[file]
                template = environment.get_template(name)
                return Place(Path(file), template.get_corresponding_lineno(line))
        return Place(Path(), 0)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Turn an error in a template into a message for its author, with the file and line."""
        try:
            yield
        except Exception as error:
            # Jinja puts the templates' own files and lines into the traceback.
            frames = traceback.extract_tb(error.__traceback__)
            in_templates = [frame for frame in frames if frame.filename in self._loaded]
            if not in_templates or not (cause := cause_of(error)):
                raise
            place = Place(Path(in_templates[-1].filename), in_templates[-1].lineno or 0)
            raise InputError(f"{place}: {cause}") from None


def chapter_names(project: Project, config: Config) -> list[str]:
    """Return the chapters of the settings, or else all, with the user's before the conclusion."""
    own = {
        path.stem
        for language in (*config.languages, "en")
        for path in (project.template_folders[0] / language).glob("[!_.]*")
        if path.suffix in SUFFIXES
    }
    every = [*_FIRST, *sorted(own - set(BUILT_IN)), *_LAST]

    def checked(key: str, given: Sequence[str]) -> list[str]:
        names = list(dict.fromkeys(re.sub(r"\.(md|ipynb)$", "", name) for name in given))
        if missing := [name for name in names if name not in every]:
            raise InputError(
                f"{place_of(project, key)}: {key} lists {missing[0]!r}, but there is no "
                f"templates/{config.languages[0]}/{missing[0]}.md. Write it, or choose from "
                f"{', '.join(every)}."
            )
        return names

    if config.chapters is not None:
        return checked("chapters", config.chapters)
    left_out = checked("without_chapters", config.without_chapters)
    return [name for name in every if name not in left_out]


def misplaced(project: Project, config: Config) -> Iterator[str]:
    """Yield a warning for each chapter, style sheet, file of texts or block that is not read."""
    own, built_in = project.template_folders
    folder, languages = f"templates/{config.languages[0]}", {*config.languages, "en"}
    texts = sorted(path.name for path in (built_in / "en").glob("*.toml"))
    files = [path for path in project.template_files() if own in path.parents]
    for path in files:
        top, *below = path.relative_to(own).parts
        is_in_language = top in languages and len(below) == 1
        is_translation = below and top not in languages and (built_in / "en" / path.name).is_file()
        is_copy = (built_in / path.relative_to(own)).is_file()
        if top in ("static", "extra.css") or is_translation or is_copy:
            continue
        is_chapter_like = _CHAPTER_LIKE.fullmatch(path.name)
        suffix = ".ipynb" if path.suffix.lower() == ".ipynb" else ".md"
        if is_chapter_like and not (is_in_language and path.suffix in SUFFIXES):
            fix = f"If it is a chapter, make it {folder}/{path.name.partition('.')[0]}{suffix}."
        elif is_chapter_like and suffix != ".md" and path.with_suffix(".md") in files:
            fix = f"{path.stem}.md has its place. Rename one of the two."
        elif path.suffix == ".toml" and not (is_in_language and path.name in texts):
            fix = f"If it has texts, put them in {folder}/words.toml."
        elif path.suffix == ".css":
            fix = "Put your own styles in templates/extra.css."
        else:
            continue
        if not _is_included(path, files):
            yield f"{path} is not in the report. {fix}"
    if "why-this-size" in config.without_chapters and config.chapters is None:
        for study in sorted({"advice", "flattening"} & config.study_tables().keys()):
            yield f"[studies.{study}] is not shown. Take why-this-size out of without_chapters."
    extra, page = own / "extra.css", project.output / "index.html"
    if extra.is_file() and b"extra.css" not in page.read_bytes():
        yield f"{extra} is not in the report. Link to it in your layout.html."
    if (layout := own / "layout.html").is_file():
        text, original = (path.read_text("utf-8") for path in (layout, built_in / layout.name))
        blocks = _BLOCK.findall(original)
        for block in _BLOCK.findall(text) if "!layout.html" in text else ():
            if block not in blocks:
                yield f"{layout}: the layout has no block {block}. It has {', '.join(blocks)}."


def _is_included(path: Path, files: list[Path]) -> bool:
    named = re.compile(rf"""["'/]{re.escape(path.name)}["']""")
    includers = (file for file in files if file.suffix in (".md", ".html"))
    return any(named.search(file.read_text("utf-8", errors="replace")) for file in includers)


def check_templates(project: Project, config: Config, words: Words) -> None:
    """Refuse a language without templates, and a chapter that cannot be read."""
    language = words.language
    if not any((folder / language).is_dir() for folder in project.template_folders):
        raise InputError(
            f"{place_of(project, 'languages')}: languages lists {language!r}, but there is no "
            f'templates/{language}/. Use "en" or "zh", or translate what `eject {language}` writes.'
        )
    loader = Loader(words.templates, [language, *config.languages])
    environment = words.environment(str, loader)
    with loader.locating_errors():
        for name in chapter_names(project, config) + ([SLIDES] if config.slides else []):
            if (path := loader.chapter(name)).suffix == ".md":
                environment.get_template(path.name)
            else:
                notebooks.read(path, words)
