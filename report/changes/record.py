"""This module notes what a build says, so that the next one can tell what an edit has changed."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from ..config.planning import slug
from ..figures.analysis import Analysis
from ..findings import Finding
from ..site.edition import Edition
from ..support.files import digest
from ..text import markup, table_cells
from ..text.document import Document

_FIGURE_FILE = re.compile(r'src="(figures/[^"]+)"')


class RunRecord(BaseModel, frozen=True):
    id: str
    experiment: str
    title: str  # of the experiment
    name: str
    group: str
    settings: dict[str, str]  # as they were asked for
    ends: list[str]  # its accuracy and its distance, as the tables show them
    result: str  # its name in the cache


class Claim(BaseModel):
    """A Claim is a finding without its numbers."""

    verdict: str
    names: dict[str, list[str]]  # those of its evidence that its sentence has, such as the winner
    text: str
    section: str | None  # the title of the chapter that says it, or None if none does
    is_warning: bool


class Record(BaseModel):
    settings: dict[str, Any]
    files: dict[str, str]  # the digest of each file that the results depend on
    numbers: str  # a digest of all results but the times
    answer: str
    runs: list[RunRecord]
    claims: dict[str, Claim]
    sections: dict[str, tuple[str, str]]  # the title and a digest of each, by its anchor


def record_of(edition: Edition, sources: Mapping[str, str], site: Mapping[str, str]) -> Record:
    """Describe the first edition. `sources` and `site` have the digests of their files."""
    analysis, document = edition.analysis, edition.document
    data = analysis.results.data
    sizes = {
        "training examples": len(data.train_y),
        "test examples": len(data.test_y),
        "features": data.n_features,
        "classes": data.n_classes,
    }
    untimed = (frame.filter(regex="^(?!.*seconds)") for frame in analysis.tables.frames.values())
    numbers = (frame.select_dtypes("number").to_numpy(float).tobytes() for frame in untimed)
    titles = {heading.anchor: markup.plain(heading.markdown) for heading in document.headings}
    places = {name: titles.get(f"chapter-{slug(its)}", "") for name, its in document.said.items()}
    return Record(
        settings=edition.config.model_dump(mode="json", exclude_none=True) | sizes,
        files=dict(sources),
        numbers=digest(*numbers),
        answer=_answer(analysis),
        runs=list(_runs(analysis)),
        claims={
            name: _claim(analysis, found, places.get(name))
            for name, found in analysis.findings.items()
            if name != "recommendation"
        },
        sections=dict(_sections(document, titles, site)),
    )


def _answer(analysis: Analysis) -> str:
    found, words = analysis.findings["recommendation"], analysis.words
    table = "answer" if found.verdict in words["answer"] else found.kind
    return words.text(table, found.verdict, **found.evidence)


def _runs(analysis: Analysis) -> Iterator[RunRecord]:
    results, tables = analysis.results, analysis.tables
    columns = "test_accuracy", "distance"
    _, *rows = table_cells.cells(tables.frames["summary"], columns, analysis.words)
    for plan, run, ends in zip(results.planned, tables.tracked(), rows, strict=True):
        yield RunRecord(
            id=run.id,
            experiment=run.experiment,
            title=run.experiment_title,
            name=run.name,
            group=run.group,
            settings={
                key: repr(value) for key, value in vars(plan.asked).items() if key != "written"
            },
            ends=ends,
            result=results.cached_as[run.id],
        )


def _claim(analysis: Analysis, found: Finding, section: str | None) -> Claim:
    text, names = found.sentence(analysis.words).replace("**", ""), {}
    for key, value in found.evidence.items():
        values = value if isinstance(value, list) else [value]
        if said := [one for one in values if isinstance(one, str) and one and one in text]:
            names[key] = said
    return Claim(
        verdict=found.verdict, names=names, text=text, section=section, is_warning=bool(found.alarm)
    )


def _sections(
    document: Document, titles: Mapping[str, str], site: Mapping[str, str]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each section's anchor, with its title and a digest of its text and its figures."""
    rest = document.markdown
    for heading in reversed(document.headings):
        rest, _, text = rest.rpartition(f'<a id="{heading.anchor}"></a>{heading.number}')
        figures = [site.get(path) for path in _FIGURE_FILE.findall(text)]
        title = f"{heading.number} {titles[heading.anchor]}"
        yield heading.anchor, (title, digest(text.rstrip("# \n"), figures))
