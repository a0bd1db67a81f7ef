"""This module has the three tables of report.toml that ask for searches, and joins their wishes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from mnistreg import Dataset, Settings
from mnistreg.method_traits import DEFAULT_METHOD, FLATTENED_METHOD, METHOD_OPTIONS
from mnistreg.rule_file import RuleFile, with_rule_read
from mnistreg.settings import MAX_STEPS, VALID, Schedule

from ...config.keys import COUNT, MAX_RUNS, Batch, Count, ProblemTable, Several, key
from ..study import Method, MethodKeys, ProblemKeys, StudyKeys, TuningKeys, resolved

_USUAL_EPOCHS = 10
_MOST_EPOCHS = 1_000_000  # with more, hardly a batch size has few enough steps
_MOST_SEARCHES = 300
_RUNS_A_SEED = 3  # the best step size and its two neighbours


class Case(NamedTuple):
    """A Case is one search: for a problem, a method and a budget."""

    settings: Settings  # whose batch size and step size are placeholders
    listed: tuple[int, ...] = ()  # batch sizes that are tried in any case
    seeds: int | None = None


class EqualWorkKeys(MethodKeys):
    batch_sizes: Several[Batch] | None = key(f'a list of batch sizes, each {COUNT}, or "full"')
    epochs: Count = key(COUNT, _USUAL_EPOCHS)
    schedule: Schedule = key(VALID["schedule"].wanted, "linear")
    seeds: Count | None = key("the number of seeds, 1 or more")

    def case(self, data: Dataset) -> Case:
        """Return the search. Without a list, it shows the powers of four and the full batch."""
        common = {"batch_size": 1, "epochs": self.epochs, "schedule": self.schedule}
        settings = self.settings(**common, **vars(self.problem(data))).resolved(data)
        n = settings.n_train(data)
        least = max(settings.least_cheap_batch(n), 2 * n * self.epochs / MAX_STEPS)
        powers = (4**power for power in range(n.bit_length()))
        usual: list[Batch] = [size for size in powers if least <= size <= n / 2]
        return Case(settings, tuple(resolved(self.batch_sizes or [*usual, "full"], n)), self.seeds)

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        n, sizes = self.problem(data).n_train(data), self.case(data).listed
        if (steps := self.epochs * -(-n // sizes[0])) > MAX_STEPS:
            yield (
                f"{table} has runs of {steps:,} steps, and the limit is {MAX_STEPS:,}. "
                "Lower its epochs or raise the least of its batch_sizes."
            )
        if _RUNS_A_SEED * len(sizes) * (self.seeds or 1) > MAX_RUNS:
            yield f"{table} has more than {MAX_RUNS:,} runs. Use fewer seeds."


class AdviceKeys(TuningKeys):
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

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        if len(self.methods()) * len(set(self.epochs)) > _MOST_SEARCHES:
            yield f"{table} has more than {_MOST_SEARCHES} searches. Shorten its epochs."


class FlatteningKeys(ProblemKeys):
    directions: Several[Count] = key(f"a list of numbers of directions, each {COUNT}", [1, 10])

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        if len(set(self.directions)) > _MOST_SEARCHES:
            yield f"{table} has more than {_MOST_SEARCHES} searches. Shorten its directions."


TABLES: dict[str, type[StudyKeys]] = {
    "equal_work": EqualWorkKeys,
    "advice": AdviceKeys,
    "flattening": FlatteningKeys,
}


class Searches(StudyKeys):
    """Searches joins those tables, so that each question is asked once and has one answer."""

    study: str  # the first of them that report.toml has. It says which search gives the answer
    equal_work: EqualWorkKeys
    advice: AdviceKeys | None = None
    flattening: FlatteningKeys | None = None

    @classmethod
    def of(cls, completed: Mapping[str, StudyKeys]) -> Self | None:
        """Join the completed tables. Without `equal_work`, the next one supplies its keys."""
        given: dict[str, Any] = {name: completed[name] for name in TABLES if name in completed}
        for name, first in given.items():
            if name != "equal_work":
                shared = {key: getattr(first, key) for key in ProblemKeys.model_fields}
                if isinstance(first, AdviceKeys):
                    epochs = min(first.epochs, key=lambda one: abs(math.log(one / _USUAL_EPOCHS)))
                    shared = dict(first) | {"method": first.method[0], "epochs": epochs}
                given["equal_work"] = EqualWorkKeys().model_copy(update=shared)
            return cls.model_construct(study=name, **given)
        return None

    def main(self, data: Dataset) -> Case:
        return self.equal_work.case(data)

    def advised(self, data: Dataset) -> list[Case]:
        """Return a search for each method and budget of `advice`, or else the main one."""
        if (keys := self.advice) is None:
            return [self.main(data)]
        return [
            self._like_main(keys, keys.settings(batch_size=1, method=method), epochs, data)
            for method in keys.methods()
            for epochs in sorted(set(keys.epochs))
        ]

    def flattened(self, data: Dataset) -> list[Case]:
        """Return SGD's search for the main budget, and then one for each number of directions."""
        if (keys := self.flattening) is None:
            return []
        sgd = Settings(batch_size=1, step_size=1.0, last_batch=keys.last_batch)
        most = max(1, min(data.n_features, keys.problem(data).n_train(data) - 1))
        counts = sorted({min(count, most) for count in keys.directions})
        runs = [sgd, *(replace(sgd, method=FLATTENED_METHOD, directions=k) for k in counts)]
        return [self._like_main(keys, run, self.equal_work.epochs, data) for run in runs]

    def typical_runs(self) -> list[Settings]:
        of_advice = self.advice.typical_runs() if self.advice else []
        return self.equal_work.typical_runs() + of_advice

    def _like_main(self, keys: ProblemKeys, run: Settings, epochs: int, data: Dataset) -> Case:
        """Complete a search with what the main one has. If nothing else differs, it is that one."""
        main = self.main(data)
        shared: dict[str, Any] = {"schedule": main.settings.schedule, **vars(keys.problem(data))}
        if "last_batch" not in keys.model_fields_set:
            shared["last_batch"] = main.settings.last_batch
        if isinstance(keys, AdviceKeys) and run.method == main.settings.method:
            unset = (name for name in METHOD_OPTIONS if getattr(keys, name) is None)
            shared |= {name: getattr(main.settings, name) for name in unset}
        settings = replace(run, epochs=epochs, **shared).resolved(data)
        return main if settings == main.settings else Case(settings)
