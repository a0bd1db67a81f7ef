"""This module defines the keys of `[studies.advice]`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from mnistreg import Dataset, Settings
from mnistreg.method_traits import DEFAULT_METHOD
from mnistreg.rule_file import RuleFile, with_rule_read
from mnistreg.settings import VALID

from ...config.keys import Count, ProblemTable, Several, key
from ..study import Method, TuningKeys

_MOST_EPOCHS = 1_000_000  # with more, hardly a batch size has few enough steps
_MOST_SEARCHES = 300


class Keys(TuningKeys):
    epochs: Several[Annotated[Count, Field(le=_MOST_EPOCHS)]] = key(
        f"a list of budgets, each a whole number from 1 to {_MOST_EPOCHS:,}", [1, 3, 10, 30]
    )
    method: Several[Method] = key(
        f"a list of methods, each {VALID['method'].wanted}", [DEFAULT_METHOD, "momentum"]
    )

    def methods(self) -> list[str | RuleFile]:
        return list(dict.fromkeys(self.method))

    def completed(self, problem: ProblemTable, folder: Path) -> Self:
        methods = [with_rule_read(method, folder) for method in self.method]
        return super().completed(problem, folder).model_copy(update={"method": methods})

    def searches(self, data: Dataset) -> list[Settings]:
        """Return the settings of each search. Their batch size and step size are placeholders."""
        common = {"batch_size": 1, "schedule": "linear", **vars(self.problem(data))}
        return [
            self.settings(method=method, epochs=epochs, **common).resolved(data)
            for method in self.methods()
            for epochs in sorted(set(self.epochs))
        ]

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        if len(self.methods()) * len(set(self.epochs)) > _MOST_SEARCHES:
            yield f"{table} has more than {_MOST_SEARCHES} searches. Shorten its epochs."
