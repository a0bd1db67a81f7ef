"""This module defines what `report.toml` may say."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, create_model

from mnistreg.rule_file import locate, names_a_rule

from ..support.project import LANGUAGE_CODE
from .data import Data
from .keys import TEXT, Experiment, ProblemTable, Several, Text, TomlTable, key, listed


class Config(TomlTable):
    title: Text | dict[str, Text] | None = key(f"{TEXT}, or a table with one for each language")
    author: Text = key(TEXT, "")
    date: datetime.date | Text | dict[str, Text] = key(
        f"a date such as 2026-05-31, {TEXT}, or a table with one for each language", ""
    )
    pdf: bool = key("true or false", False)
    slides: bool = key("true or false", False)
    model: bool = key("true or false", False)
    languages: Several[Annotated[str, Field(pattern=LANGUAGE_CODE)]] = key(
        'a list of language codes, such as ["en", "zh"]', ["en"]
    )
    chapters: Several[Annotated[str, Field(pattern=r"^[^/\\\x00-\x1f]+$")]] | None = key(
        'a list of the names of files in templates/en/, such as ["summary", "sgd"]'
    )
    without_chapters: Several[str] | Annotated[list[str], Field(max_length=0)] = key(
        'a list of chapters, such as ["errors", "details"]', []
    )
    data: Data = key("a table, [data]", Data())
    problem: ProblemTable = key("a table, [problem]", ProblemTable())
    experiments: dict[Annotated[Text, Field(min_length=1)], Experiment] = key(
        "a table with a name, such as [experiments.main]", {}
    )
    studies: Any = None  # see `with_studies`

    def of_results(self) -> str:
        """Describe the settings that results depend on. The others are for the text alone."""
        return repr([self.data, self.problem, self.experiments, self.studies])

    def study_tables(self) -> dict[str, dict[str, Any]]:
        """Return the keys of each study that has a table, even if they are not checked yet."""
        studies = self.model_dump(include={"studies"}, exclude_none=True).get("studies")
        tables = studies.items() if isinstance(studies, dict) else ()
        return {name: keys for name, keys in tables if isinstance(keys, dict)}

    def has_pixel_scale(self) -> bool:
        """Tell whether any table sets one, other than for a run with a published accuracy."""
        runs = [
            lists
            for one in self.experiments.values()
            for lists, grid in one.lists()
            if not (grid.published_accuracy or one.published_accuracy)
        ]
        tables = [self.problem.given(), *runs, *self.study_tables().values()]
        return any("pixel_scale" in table for table in tables)

    def run_tables(self) -> list[dict[str, list[Any]]]:
        """Return the keys of each entry of an experiment's `runs`, with those that it inherits."""
        return [lists for one in self.experiments.values() for lists, _ in one.lists()]

    def rule_files(self, folder: Path) -> list[Path]:
        tables = [*self.run_tables(), *self.study_tables().values()]
        methods = [str(method) for table in tables for method in listed(table.get("method"))]
        return [locate(method, folder) for method in methods if names_a_rule(method)]


def with_studies(tables: Mapping[str, type[TomlTable]]) -> type[Config]:
    """Return `Config` with these tables under `[studies]`, which a later stage defines."""
    keys: dict[str, Any] = {
        name: (table | None, key(f"a table, [studies.{name}]")) for name, table in tables.items()
    }
    studies = create_model("Studies", __base__=TomlTable, **keys)
    wanted = key("a table, such as [studies.scaling]", studies())
    return create_model("Config", __base__=Config, studies=(studies, wanted))
