"""This module calls the stages in order: settings, runs, tables and findings, text, the site."""

from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from . import first_page, studies
from .config import data as data_config
from .config.overrides import Override, without_effect
from .config.planning import plan
from .config.reading import read
from .config.schema import Config
from .figures.analysis import Analysis
from .figures.drawings import Drawings
from .figures.gallery import Gallery
from .runs import executors, experiments
from .runs.forecast import Forecast, announce
from .runs.result_cache import Cache
from .runs.runner import Runner
from .site import links, pdf
from .site.edition import Edition, UnfinishedEdition
from .site.folder import Site
from .site.stamp import Built
from .site.writers import files
from .support import terminal
from .support.errors import InputError
from .support.files import Store
from .support.outcome import PAGES, BuildOptions, Outcome
from .support.project import Project, Templates
from .text import table_cells
from .text.chapters import chapter_names, check_templates, misplaced
from .text.front_matter import Facts, FrontMatter, facts
from .text.rendering import compose, compose_slides
from .wording.data_description import describe
from .wording.words import Words, unread_keys

_COLUMNS = {
    "experiment_title": "Experiment", "name": "Run", "batch_size": "Batch",
    "step_size": "Step size", "epochs": "Epochs", "steps": "Steps", "test_accuracy": "Accuracy",
    "distance": "Distance", "train_seconds": "Seconds",
}  # fmt: skip


def build(project: Project, options: BuildOptions, site: Site) -> Built:
    config = read(project.config_file, studies.SCHEMA, project.overrides)
    overrides = list(map(Override.parse, project.overrides))
    languages = [Words(Templates(project), code) for code in dict.fromkeys(config.languages)]
    for words in languages:
        check_templates(project, config, words)
    pdf.check(config, languages)
    data = data_config.load(project.folder, config.data, config.has_pixel_scale())
    terminal.say(describe(data))
    study_keys, mistakes = studies.plan(project.folder, config, data)
    planned = plan(project.config_file, config, data, mistakes)
    if left_out := sorted(config.experiments.keys() - {run.experiment for run in planned}):
        terminal.say(f"Left out, as they are only for MNIST: {', '.join(left_out)}")
    cache = Cache(project.cache / "results", data, options.force)
    unfinished = cache.unfinished(studies.parts(study_keys, planned, data))
    forecast = Forecast(unfinished)
    announce(project, planned, data, forecast.seconds)
    site.check()

    typical = [run.settings for run in planned]
    typical += [run for keys in study_keys.values() for run in keys.typical_runs()]
    drawn = Store(project.cache / "figures", forget=options.force)
    chapters, shown = chapter_names(project, config), [override.shown for override in overrides]
    untitled = list[UnfinishedEdition]()
    first = first_page.plan(study_keys, planned, chapters)
    first_parts = studies.parts(first.keys, first.planned, data)
    comes_early = first.chapters and any(part not in first_parts for part in unfinished)
    with closing(Drawings(drawn)) as drawings:
        with executors.chosen(data, options, typical) as executor:
            runner = Runner(cache, executor, forecast)
            if comes_early and (options.on_first_page or not site.is_whole()):
                with forecast.only(first_parts):
                    measured = studies.measure(first.keys, first.planned, data, runner)
                if runner.computed.total() or not site.is_whole():
                    so_far = facts(first.chapters, data.is_mnist, runner.machines, shown)
                    so_far = replace(so_far, coming=first.coming)
                    _write_first_page(project, config, measured, drawings, so_far, site, options)
            measured = studies.measure(study_keys, planned, data, runner)
        if unfinished:
            cache.note_finished(unfinished)

        known, editions = facts(chapters, data.is_mnist, runner.machines, shown), list[Edition]()
        with forecast.stage(PAGES, len(languages) + 0.5) as show:  # the half is the writing
            if runner.computed.total():  # new results mean new figures
                drawings.get_ready()
            for words in languages:
                editions.append(_edition(project, config, measured, drawings, words, known))
                show(len(editions))
            site.write(files(editions, untitled))
    drawn.drop_unused()

    pages = {edition.report.language: f"{edition.folder}index.html" for edition in editions}
    broken, linked = links.check(project, site, pages)
    documents = [one for edition in editions for one in (edition.document, edition.slides) if one]
    failed = [line for words in languages for line in words.checks.failed] + broken
    remarks = [*without_effect(overrides, config), *misplaced(project, config)]
    remarks += dict.fromkeys(unread_keys(languages))
    remarks += dict.fromkeys(line for document in documents for line in document.remarks)
    computed = runner.computed[experiments.RUNS] + runner.computed[experiments.RECOMMENDED]
    outcome = _outcome(editions[0].analysis, remarks, failed, computed)
    is_quoted = any(edition.report.is_quoted for edition in editions)
    return Built(outcome, None if is_quoted else untitled, linked)


def _edition(
    project: Project,
    config: Config,
    measured: studies.Measurements,
    drawings: Drawings,
    words: Words,
    known: Facts,
) -> Edition:
    analysis, report = studies.analyse(measured, words), FrontMatter(config, words, known)
    gallery = partial(Gallery, analysis, drawings, studies.FIGURES)
    document, slides = compose(project, config, analysis, gallery(), report), None
    if config.slides:
        slides = compose_slides(project, config, analysis, gallery(), report)
    return Edition(project, config, analysis, report, document, slides)


def _write_first_page(
    project: Project,
    config: Config,
    measured: studies.Measurements,
    drawings: Drawings,
    known: Facts,
    site: Site,
    options: BuildOptions,
) -> None:
    """Write it in the first language, unless the user's templates need more than it has."""
    brief = {"languages": config.languages[:1], "pdf": False, "slides": False}
    config, words = config.model_copy(update=brief), Words(Templates(project), config.languages[0])
    drawings.get_ready()
    with suppress(InputError):  # if it is a real fault, the whole report has it too
        edition = _edition(project, config, measured, drawings, words, known)
        if words.checks.failed:
            return
        site.write(files([edition], []), is_whole=False)
        terminal.say(f"The answer is at {site.page.resolve()}, and the other chapters will follow")
        if options.on_first_page:
            options.on_first_page()


def _outcome(analysis: Analysis, warnings: list[str], failed: list[str], computed: int) -> Outcome:
    words, mends = analysis.words, analysis.words["mends"]
    _, *rows = table_cells.cells(analysis.tables.frames["summary"], list(_COLUMNS), words)
    findings = analysis.findings.values()
    hints = (one.with_fix(words) for one in findings if one.key in mends and not one.alarm)
    return Outcome(
        data=describe(analysis.results.data),
        table=[list(_COLUMNS.values()), *rows],
        warnings=[*warnings, *(one.with_fix(words) for one in findings if one.alarm)],
        failed=list(dict.fromkeys(failed)),
        hints=list(dict.fromkeys(hints)),
        computed=computed,
    )
