"""This module calls the stages in order: settings, runs, tables and findings, text, the site."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from pydantic import ValidationError

from . import changes, first_page, studies
from .changes.record import Record, record_of
from .config.overrides import Override, without_effect
from .config.planning import plan
from .config.reading import load_data, read, unlisted_languages
from .config.schema import Config
from .figures.analysis import Analysis
from .figures.drawings import Drawings
from .figures.gallery import Gallery
from .runs import executors, experiments
from .runs.forecast import Forecast, announce
from .runs.result_cache import Cache
from .runs.runner import Runner
from .site import links, pdf
from .site.edition import Edition
from .site.folder import Site
from .site.stamp import Stamp
from .site.writers import files
from .studies import Measurements
from .support import terminal
from .support.errors import InputError
from .support.files import Store
from .support.outcome import PAGES, BuildOptions, Outcome
from .support.project import Project, Templates
from .text import table_cells
from .text.chapters import chapter_names, check_templates, misplaced
from .text.front_matter import Facts, FrontMatter
from .text.rendering import compose, compose_slides
from .wording.data_description import describe
from .wording.words import Words, unread_keys

_COLUMNS = {
    "experiment_title": "Experiment", "name": "Run", "batch_size": "Batch",
    "step_size": "Step size", "epochs": "Epochs", "steps": "Steps", "test_accuracy": "Accuracy",
    "distance": "Distance", "train_seconds": "Seconds",
}  # fmt: skip


def build(project: Project, options: BuildOptions, site: Site, stamp: Stamp) -> Outcome:
    config = read(project.config_file, studies.SCHEMA, project.overrides)
    overrides = list(map(Override.parse, project.overrides))
    languages = [Words(Templates(project), code) for code in dict.fromkeys(config.languages)]
    for words in languages:
        check_templates(project, config, words)
    pdf.check(config, languages)
    facts = Facts(chapter_names(project, config), [override.shown for override in overrides])
    drawn = Store(project.cache / "figures", forget=options.force)
    with closing(Drawings(drawn)) as drawings:
        stages, computed = _Stages(project, config, facts, drawings), Counter[str]()
        if not (measured := options.memory.get(stamp.results())):
            options.memory.clear()  # or the old data would be held beside the new
            measured, computed = stages.measure(site, options)
            options.memory[stamp.results()] = measured
        editions = list[Edition]()
        with Forecast().stage(PAGES, len(languages) + 0.5, "written") as show:  # half is writing
            if computed.total():  # new results mean new figures
                drawings.get_ready()
            for words in languages:
                editions.append(stages.edition(measured, words, languages))
                show(len(editions))
            site.write(files(editions), current=stamp.current_files())
    drawn.drop_unused()

    pages = {edition.report.language: f"{edition.folder}index.html" for edition in editions}
    broken, linked = links.check(project, site, pages)
    documents = [one for edition in editions for one in (edition.document, edition.slides) if one]
    failed = [line for words in languages for line in words.checks.failed] + broken
    remarks = [*without_effect(overrides, config), *misplaced(project, config)]
    remarks += [*unlisted_languages(project, config), *dict.fromkeys(unread_keys(languages))]
    if config.model and not measured.results.optima:
        remarks.append("model = true saves the optimum, but there is none. Set l2 above 0.")
    remarks += dict.fromkeys(line for document in documents for line in document.remarks)

    record = record_of(editions[0], stamp.sources, written := site.digests())
    outcome = _outcome(editions[0].analysis, remarks, failed, record.answer)
    stamp.keep(outcome, linked, written, record.model_dump_json())
    with suppress(ValidationError):  # there was no build before, or another version made it
        last = Record.model_validate_json(stamp.last_record)
        outcome = replace(outcome, changes=changes.between(last, record, computed.total() > 0))
    return replace(outcome, computed=computed[experiments.RUNS] + computed[experiments.RECOMMENDED])


@dataclass(frozen=True)
class _Stages:
    project: Project
    config: Config
    facts: Facts
    drawings: Drawings

    def measure(self, site: Site, options: BuildOptions) -> tuple[Measurements, Counter[str]]:
        """Return all results, and how many each stage has computed. The answer's come first."""
        project, config = self.project, self.config
        data = load_data(project, config)
        terminal.log(describe(data))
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
        first = first_page.plan(study_keys, planned, self.facts.chapters)
        first_parts = studies.parts(first.keys, first.planned, data)
        comes_early = first.chapters and any(part not in first_parts for part in unfinished)
        with executors.chosen(data, options, typical) as executor:
            runner = Runner(cache, executor, forecast, options.verbose)
            if comes_early and (options.on_first_page or not site.is_whole()):
                with forecast.only(first_parts):
                    measured = studies.measure(first.keys, first.planned, data, runner)
                if runner.computed.total() or not site.is_whole():
                    self._write_first_page(first, measured, site, options)
            measured = studies.measure(study_keys, planned, data, runner)
        if unfinished:
            cache.note_finished(unfinished)
        return measured, runner.computed

    def edition(self, measured: Measurements, words: Words, languages: list[Words]) -> Edition:
        project, config, analysis = self.project, self.config, studies.analyse(measured, words)
        is_mnist = measured.results.data.is_mnist
        report = FrontMatter(config, words, self.facts, is_mnist, measured.machines)
        report.has_model &= bool(measured.results.optima)
        gallery = partial(Gallery, analysis, self.drawings, studies.FIGURES)
        document, slides = compose(project, config, analysis, gallery(), report), None
        if config.slides:
            slides = compose_slides(project, config, analysis, gallery("slide-"), report, document)
        others = [other for other in languages if other is not words]
        return Edition(project, config, analysis, report, document, slides, others)

    def _write_first_page(
        self, first: first_page.FirstPage, measured: Measurements, site: Site, options: BuildOptions
    ) -> None:
        """Write it in the first language, unless the user's templates need more than it has."""
        words = Words(Templates(self.project), self.config.languages[0])
        brief = {"languages": [words.language], "pdf": False, "slides": False, "model": False}
        facts = self.facts._replace(chapters=first.chapters, coming=first.coming)
        stages = replace(self, config=self.config.model_copy(update=brief), facts=facts)
        self.drawings.get_ready()
        with suppress(InputError):  # if it is a real fault, the whole report has it too
            edition = stages.edition(measured, words, [])
            if words.checks.failed:
                return
            site.write(files([edition]), is_whole=False)
            page = site.page.resolve()
            terminal.log(f"The answer is at {page}, and the other chapters will follow")
            if options.on_first_page:
                options.on_first_page()


def _outcome(analysis: Analysis, warnings: list[str], failed: list[str], answer: str) -> Outcome:
    words, findings, hints = analysis.words, analysis.findings.values(), []
    _, *rows = table_cells.cells(analysis.tables.frames["summary"], list(_COLUMNS), words)
    for found in findings:
        if found.key in words["mends"] and not found.alarm:
            hints.append(
                found.fix(words) if found.id == "recommendation" else found.with_fix(words)
            )
    return Outcome(
        data=describe(analysis.results.data),
        table=[list(_COLUMNS.values()), *rows],
        warnings=[*warnings, *(one.with_fix(words) for one in findings if one.alarm)],
        failed=list(dict.fromkeys(failed)),
        answer=answer,
        hints=list(dict.fromkeys(hints)),
    )
