"""Some stages of a build by themselves, for tests that need no site."""

import matplotlib  # noqa: F401  or else a helper process would draw, and be left running
from folders import visible_text

from report import studies
from report.config import data as data_config
from report.config.planning import plan
from report.config.reading import read
from report.figures.drawings import Drawings
from report.figures.gallery import Gallery
from report.runs import executors
from report.runs.result_cache import Cache
from report.runs.runner import Runner
from report.support.files import Store
from report.support.project import Project, Templates
from report.text import chapters, markup, rendering
from report.text.front_matter import Facts, FrontMatter
from report.wording.words import Words


class Computed:
    """A folder's runs and studies, with their tables and findings in English."""

    def __init__(self, folder, data=None):
        self.project = Project(folder.config, folder.output)
        self._config = config = read(folder.config, studies.SCHEMA)
        data = data or data_config.load(folder.path, config.data, config.has_pixel_scale())
        runner = Runner(Cache(self.project.cache / "results", data, False), executors.here(data))
        study_keys, mistakes = studies.plan(folder.path, config, data)
        planned = plan(folder.config, config, data, mistakes)
        self._measured = studies.measure(study_keys, planned, data, runner)
        self.results = self._measured.results
        self.analysis = self._analyse("en")
        self.findings, self.tables = self.analysis.findings, self.analysis.tables.frames

    def sentence(self, name):
        found = self.findings[name]
        return self.analysis.words.text(found.kind, found.verdict, **found.evidence)

    def gallery(self, analysis=None, prefix=""):
        drawings = Drawings(Store(self.project.cache / "figures"))
        return Gallery(analysis or self.analysis, drawings, studies.FIGURES, prefix)

    def compose(self, *names, language="en", slides=False):
        """These chapters, or else those of the settings, as the folder's templates are now."""
        analysis = self.analysis if language == "en" else self._analyse(language)
        names = list(names) or chapters.chapter_names(self.project, self._config)
        report = FrontMatter(
            self._config, analysis.words, Facts(names), self.results.data.is_mnist, []
        )
        given = self.project, self._config, analysis
        document = rendering.compose(*given, self.gallery(analysis), report)
        if slides:
            return rendering.compose_slides(*given, self.gallery(analysis, "s-"), report, document)
        return document

    def text(self, *names, **options):
        return visible_text(markup.to_html(self.compose(*names, **options).markdown))

    def _analyse(self, language):
        words = Words(Templates(self.project), language)
        return studies.analyse(self._measured, words)
