"""The keys of `[studies.noise_floor]`."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from mnistreg import Dataset

from ...config.keys import (
    COUNT,
    MAX_RUNS,
    POSITIVE,
    Count,
    Positive,
    TomlTable,
    key,
)
from ..keys import ProblemKeys


class BatchAndStep(TomlTable):
    batch_size: Count = Field(description=COUNT)
    step_size: Positive = Field(description=POSITIVE)


class Keys(ProblemKeys):
    pairs: Annotated[list[BatchAndStep], Field(min_length=1)] | None = key(
        "a list such as [{ batch_size = 10, step_size = 0.03 }]"
    )

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        n, pairs = self.problem(data).n_train(data), self.pairs or []
        if max((pair.batch_size for pair in pairs), default=1) >= n:
            yield (
                f"{table} needs batches of fewer than all {n:,} training examples, "
                "because a full batch has no noise. Lower the batch_size in its pairs."
            )
        if 2 * len(pairs) > MAX_RUNS:
            yield f"{table} has more than {MAX_RUNS:,} runs. Use fewer pairs."
