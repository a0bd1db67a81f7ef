"""This module has the names that chapters can use. `docs/templates.md` documents each."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from markupsafe import Markup

from ..config.planning import slug
from ..figures.analysis import Analysis
from ..figures.gallery import Gallery
from ..tables import RunRow, as_frame
from ..wording import formats
from . import table_cells
from .captions import Captions, pointer_to
from .chapters import Loader
from .front_matter import FrontMatter
from .listings import Listings
from .outline import Outline

DEFERRED = re.compile("\n\n\x0e\n\n([^\x0e]*?)\n\n\x0f\n\n")  # a `later` block
DETAILS = "\x07"  # the placeholder for all those blocks
_DATA = (
    "is_mnist", "n_features", "n_classes", "class_names", "image_shape", "value_range",
    "checksums", "notes", "feature_names", "standardised", "shows_examples",
)  # fmt: skip


class Vocabulary:
    def __init__(
        self,
        analysis: Analysis,
        gallery: Gallery,
        loader: Loader,
        outline: Outline,
        captions: Captions,
    ) -> None:
        self._results, self._tables = analysis.results, analysis.tables
        self._findings, self._words = analysis.findings, analysis.words
        self._gallery, self._loader = gallery, loader
        self._outline, self._captions = outline, captions
        self.defers = False  # whether the chapter "details" is still to come
        self.has_later = False  # whether this chapter has called `later`
        self.chapter = ""  # the name of the one that is being filled in
        self.said: dict[str, str] = {}  # by a finding's id, the first chapter that says it

    def names(self, report: FrontMatter, folder: Path) -> dict[str, Any]:
        data = self._results.data
        facts = {name: getattr(data, name) for name in _DATA}
        facts["value_range"] = data.raw.value_range
        listing = Listings((run.settings.method for run in self._results.planned), folder).listing
        functions = self.say, self.figure, self.table, self.ref, self.see, self.later, self.expect
        return {
            "report": report,
            "data": SimpleNamespace(n_train=len(data.train_y), n_test=len(data.test_y), **facts),
            "runs": self._tables.runs(),
            "experiments": self._tables.by_experiment(),
            "tables": self._tables.frames,
            "findings": self._findings,
            "outline": self._outline,
            "listing": listing,
            "setting": self.setting,
            "is_shown": self._captions.has,
            **{function.__name__: function for function in functions},
        }

    def setting(self, run: RunRow) -> Any:
        """Return the row with the means over the seeds of this run's setting."""
        if run.recommended:
            rows = self._tables.rows("equal_work_best")
            return next(row for row in rows if row.batch_size == run.batch_size)
        rows = self._tables.rows("groups")
        return next(
            row for row in rows if (row.experiment, row.name) == (run.experiment, run.group)
        )

    def say(self, name: str, brief: bool = False) -> Markup:
        """Return a finding's sentence, or nothing if these settings do not give that finding."""
        if name.partition(":")[0] not in self._words:
            raise ValueError(f"there is no kind of finding {name.partition(':')[0]!r}")
        if (found := self._findings.get(name)) is None:
            return Markup()
        if brief and found.key not in self._words["brief"]:
            return Markup()
        self.said.setdefault(name, self.chapter)
        table, key = ("brief", found.key) if brief else (found.kind, found.verdict)
        return self._words.markdown(table, key, **found.evidence)

    def figure(
        self,
        name: str,
        caption: str = "",
        runs: Sequence[RunRow] | None = None,
        *axes: Any,
        also: Sequence[str] = (),
        caller: Callable[[], str] | None = None,
        panels: int | None = None,
        **options: Any,
    ) -> Markup:
        chart = self._gallery.chart(name, runs, *axes, **options)
        chart = replace(chart, panels=chart.panels[:panels], views=chart.views[:panels])
        anchor = self._captions.anchor("figure", name)
        body = self._gallery.html(anchor.removeprefix("figure-"), chart)
        return self._captions.figure(anchor, body, _caption(caption, caller), also)

    def table(
        self,
        name: str,
        caption: str = "",
        rows: Any = None,
        columns: Sequence[str] | None = None,
        caller: Callable[[], str] | None = None,
        optional: Sequence[str] = (),
        marked: Iterable[bool] = (),
        also: Sequence[str] = (),
    ) -> Markup:
        if rows is None and name not in self._tables.frames:
            known = ", ".join(self._tables.frames)
            raise ValueError(
                f"there is no table {name!r}. Give it some rows, or choose from {known}"
            )
        frame = as_frame(self._tables.frames[name] if rows is None else rows, columns or ())
        shown = table_cells.informative_columns(
            frame, columns or list(frame.columns), optional, self._words
        )
        body = table_cells.markdown(frame, shown, self._words, marked)
        anchor = self._captions.anchor("table", name)
        return self._captions.table(anchor, body, _caption(caption, caller), shown, also)

    def ref(self, name: str) -> Markup:
        return self._captions.refer(name, self._loader.place())

    def see(self, chapter: str) -> Markup:
        """Point to a chapter in brackets, or return nothing if the report lacks it."""
        return pointer_to(f"chapter-{slug(chapter)}")

    def later(self, caller: Callable[[], str]) -> Markup:
        """Move a block to the chapter "details", if that is still to come."""
        self.has_later = True
        if not self.defers:
            return Markup(caller())
        self._outline.details = Markup(DETAILS)
        return Markup(f"\n\n\x0e\n\n{caller()}\n\n\x0f\n\n")

    def expect(self, condition: object, claim: str) -> Markup:
        if condition:
            return Markup()
        return self._words.checks.fail(self._loader.place(), claim, formats.in_markdown)


def _caption(caption: str, caller: Callable[[], str] | None) -> str:
    """Return the body of a `call` block, or else the argument, as Markdown."""
    if caller:
        return caller()
    if re.search(r"\$.*[\a\x08\f\r\t\v].*\$", str(caption)):  # Jinja has read `\alpha` as an escape
        raise ValueError("a caption in quotes is plain text. For a formula, use a call block")
    return caption if isinstance(caption, Markup) else formats.in_markdown(caption)
