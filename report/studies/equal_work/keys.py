"""This module defines the keys of `[studies.equal_work]`."""

from collections.abc import Iterator

from mnistreg import Dataset, Settings
from mnistreg.settings import MAX_STEPS, VALID, Schedule

from ...config.keys import COUNT, MAX_RUNS, Batch, Count, Several, key
from ..study import MethodKeys, resolved_sizes

_FEWEST_SIZES = 5
_RUNS_A_SEED = 3  # the best step size and its two neighbours


class Keys(MethodKeys):
    batch_sizes: Several[Batch] | None = key(f'a list of batch sizes, each {COUNT}, or "full"')
    epochs: Count = key(COUNT, 10)
    schedule: Schedule = key(VALID["schedule"].wanted, "linear")
    seeds: Count = key("the number of seeds, 1 or more", 3)

    def sizes(self, n: int) -> list[int]:
        """Return the listed batch sizes, or else the full batch and the powers of 10, 4 or 2.

        The base is the largest that gives enough sizes for n examples.
        """
        if self.batch_sizes:
            return resolved_sizes(self.batch_sizes, n)
        for base in (10, 4, 2):
            sizes = [base**power for power in range(n.bit_length()) if 2 * base**power <= n]
            if len(sizes) + 1 >= _FEWEST_SIZES:
                break
        return [*sizes, n]

    def searches(self, data: Dataset) -> dict[Settings, int]:
        """Return each search's settings with its number of seeds. A full batch needs only one."""
        problem = self.problem(data)
        n, common = problem.n_train(data), {"epochs": self.epochs, "schedule": self.schedule}
        return {
            self.settings(batch_size=size, **common, **vars(problem)): self.seeds if size < n else 1
            for size in self.sizes(n)
        }

    def mistakes(self, table: str, data: Dataset) -> Iterator[str]:
        yield from super().mistakes(table, data)
        n = self.problem(data).n_train(data)
        sizes = self.sizes(n)
        if (steps := self.epochs * -(-n // sizes[0])) > MAX_STEPS:
            yield (
                f"{table} has runs of {steps:,} steps, and the limit is {MAX_STEPS:,}. "
                "Lower its epochs or raise the least of its batch_sizes."
            )
        if _RUNS_A_SEED * len(sizes) * self.seeds > MAX_RUNS:
            yield f"{table} has more than {MAX_RUNS:,} runs. Use fewer seeds."
