"""The keys of `[studies.scaling]`."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from mnistreg import Dataset
from mnistreg.settings import MAX_STEPS

from ...config.keys import (
    COUNT,
    FRACTION,
    MAX_RUNS,
    Batch,
    Count,
    Several,
    key,
)
from ..keys import MethodKeys, resolved_sizes

_LEAST_STEPS, _LEAST_EXAMPLES = 500, 100_000  # each step size is allowed whichever lasts longer
_MOST_EPOCHS = 400  # which a small training set gets in place of those examples


class Keys(MethodKeys):
    batch_sizes: Several[Batch] = key(
        f'a list of batch sizes, each {COUNT}, or "full"', [1, 4, 16, 64, 256, 1024, 4096, "full"]
    )
    target_accuracy: Annotated[float, Field(gt=0, le=1)] | None = key(FRACTION)
    validation_size: Count | None = key(COUNT)
    seeds: Count = key("the number of seeds, 1 or more", 3)
    max_steps: Annotated[Count, Field(le=MAX_STEPS)] | None = key(
        f"a whole number from 1 to {MAX_STEPS:,}"
    )

    def held_out(self, total: int) -> int:
        return self.validation_size or max(1, total // 6)

    def sizes(self, n: int) -> list[int]:
        return resolved_sizes(self.batch_sizes, n)

    def limit(self, size: int, n: int) -> int:
        """The steps that each step size is allowed."""
        examples = max(min(_LEAST_EXAMPLES, _MOST_EPOCHS * n), 2 * n)
        return self.max_steps or max(_LEAST_STEPS, min(examples // size, MAX_STEPS))

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        n = self.problem(data).n_train(data)
        if (self.validation_size or 1) >= n:
            yield (
                f"{table}.validation_size leaves none of the {n:,} training examples to "
                "train on. Lower it, or leave it out to use a sixth of them."
            )
        if len(self.batch_sizes) * self.seeds > MAX_RUNS:
            yield f"{table} has more than {MAX_RUNS:,} runs. Use fewer seeds."
