"""Runs `kernels.passes` over a training set on all threads, and hides its layout."""

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.kernels import panels, passes, threads
from mnistreg.kernels.panels import GROUP, WIDTH
from mnistreg.kernels.passes import ExampleBlock, Scratch
from mnistreg.kernels.rows import aligned, storage_type

_SAMPLE = 1024  # examples that show which pixels are lit together


class Sweeper:
    def __init__(self, x: Numbers, y: Ints, n_classes: int) -> None:
        self._n, self._n_classes = len(y), n_classes
        tile = panels.class_tile(max(1, n_classes - 1))
        self._width = -(-max(1, n_classes - 1) // len(tile)) * len(tile)  # of a table
        self._groups = -(-len(y) // GROUP)
        self._order = np.argsort(y, kind="stable")  # a class's examples are lit alike
        pixels = panels.alike_order(x[:: -(-len(x) // _SAMPLE)].T)
        self._pixel_places = np.append(np.argsort(pixels), len(pixels))

        def lay_out(groups: slice) -> tuple[slice, ExampleBlock]:
            chosen = self._order[groups.start * GROUP : groups.stop * GROUP]
            chosen[:] = chosen[panels.alike_order(x[chosen])]
            rows = x[chosen].astype(storage_type(x), copy=False)
            labels = np.pad(y[chosen].astype(np.int64), (0, -len(chosen) % GROUP))
            its_panels = slice(groups.start * GROUP // WIDTH, groups.stop * GROUP // WIDTH)
            block = ExampleBlock(
                *panels.lay_out(rows, pixels), labels, len(chosen), n_classes, tile
            )
            return its_panels, block

        self._blocks = threads.spread(lay_out, threads.blocks(self._groups, 2))
        # The largest first, so that the threads end together.
        self._blocks.sort(key=lambda share: -len(share[1].examples.columns))
        self._example_places = np.argsort(self._order)

    def arrange(self, vectors: Floats) -> Floats:
        """A vector for each example, in the layout that `run` wants as `given`."""
        flat = np.zeros((self._groups * GROUP, self._n_classes))
        flat[: self._n] = vectors.take(self._order, axis=0)
        return flat.reshape(-1, WIDTH, self._n_classes).transpose(0, 2, 1).copy()

    def room(self) -> Floats:
        """Zeros in that layout."""
        return np.zeros((self._groups * GROUP // WIDTH, self._n_classes, WIDTH))

    def restore(self, arranged: Floats) -> Floats:
        """The inverse of `arrange`, in column order: NumPy reduces over classes fastest so."""
        by_class = arranged.transpose(1, 0, 2).reshape(self._n_classes, -1)
        return by_class.take(self._example_places, axis=1).T

    def losses(self, tables: Floats) -> Floats:
        """The sum of the examples' losses, for each table."""
        tables = self._relative(tables)

        def by_group(block: ExampleBlock) -> Floats:
            out = np.zeros((len(tables), len(block.labels) // GROUP))
            passes.sum_losses(block, tables, out, aligned((self._width + 2, WIDTH)))
            return out

        sums = threads.spread(by_group, (block for _, block in self._blocks))
        return np.asarray(np.hstack(sums).sum(axis=1))

    def run(self, task: int, table: Floats, given: Floats | None = None) -> tuple[Floats, float]:
        """The sums that `passes.sweep` describes: a row for each of [x, 1], and the losses."""
        table, width = self._relative(table), self._width
        sums = aligned((len(self._blocks), -(-len(table) // WIDTH), width, WIDTH), zeroed=False)
        losses = [np.zeros(len(block.labels) // GROUP) for _, block in self._blocks]

        def add(place: int) -> None:
            its_panels, block = self._blocks[place]
            sums[place] = 0
            scratch = Scratch(aligned((width + 2, WIDTH)), aligned((GROUP, width)))
            its_given = sums[0, :0] if given is None else given[its_panels]
            passes.sweep(task, block, table, its_given, sums[place], losses[place], scratch)

        threads.spread(add, range(len(self._blocks)))
        total = sums.sum(axis=0).transpose(0, 2, 1).reshape(-1, width)
        others = total[self._pixel_places, : self._n_classes - 1]
        return np.column_stack([others, -others.sum(axis=1)]), np.concatenate(losses).sum()

    def _relative(self, tables: Floats) -> Floats:
        last, relative = self._n_classes - 1, np.zeros((*tables.shape[:-1], self._width))
        np.subtract(tables[..., :last], tables[..., last, None], out=relative[..., :last])
        return relative
