"""This module makes full passes over the examples, for losses, gradients and Hessian products.

A vector for each example is held as `[panel, class, lane]`, so that softmax runs on several
examples at a time.

Softmax depends only on the differences between scores, and its derivatives sum to zero over the
classes. So the products leave the last class out: its weights are subtracted from the others', and
its sums follow from theirs.
"""

import math
from typing import NamedTuple

import numpy as np

from mnistreg.arrays import Floats, Ints, Numbers
from mnistreg.kernels import panels, threads
from mnistreg.kernels.internals import helper, kernel
from mnistreg.kernels.layout import aligned, storage_type
from mnistreg.kernels.panels import GROUP, LANES, WIDTH, Panels, product
from mnistreg.kernels.vectors import Lanes, exp, load, maximum, muladd, store, zeros

GRADIENT, CURVATURE, OUTER = range(3)
_PANELS = GROUP // WIDTH
_SAMPLE = 1024  # examples that show which pixels are non-zero together

_Loss = tuple[float, float]  # (a, b) stands for a + log(b), which saves logarithms
_NO_LOSS = 0.0, 1.0


class ExampleBlock(NamedTuple):
    """This is a thread's share of the examples, padded with zeros to a whole number of groups."""

    examples: Panels
    pixels: Panels
    labels: Ints
    size: int  # without the padding
    n_classes: int
    tile: Lanes


class Scratch(NamedTuple):
    panel: Floats  # (more than the classes, WIDTH)
    group: Floats  # (GROUP, the table's width)


@kernel
def sweep(
    task: int,
    block: ExampleBlock,
    table: Floats,
    vectors: Floats,
    out: Floats,
    losses: Floats,
    scratch: Scratch,
) -> None:
    """Find a vector v for each example, and add the outer products of [x, 1] and v to `out`.

    With the scores s = [x, 1] @ table, v depends on the task:
    - GRADIENT: v is p - onehot(y), with p = softmax(s). p is also added to `vectors`, unless that
      is empty, and each group's summed loss goes to `losses`.
    - CURVATURE: v is (diag(p) - p p') s, with p read from `vectors`.
    - OUTER: v is read from `vectors`.
    """
    examples, pixels, labels, size, n_classes, tile = block
    for group in range(len(losses)):
        loss = _NO_LOSS
        for place in range(_PANELS):
            panel, v = group * _PANELS + place, scratch.panel
            if task == OUTER:
                v = vectors[panel]
            else:
                product(examples, panel, table, v, tile)
                store(v, (n_classes - 1) * WIDTH, zeros(v, LANES))
            if task == GRADIENT:
                loss = _softmax(v, labels, panel * WIDTH, size, n_classes, loss)
                if len(vectors):
                    _add(v, vectors[panel])
                for lane in range(WIDTH):
                    v[labels[panel * WIDTH + lane], lane] -= 1
            elif task == CURVATURE:
                _curve(v, vectors[panel], n_classes)
            for k in range(n_classes - 1):
                for lane in range(WIDTH):
                    scratch.group[place * WIDTH + lane, k] = v[k, lane]
        losses[group] = loss[0] + math.log(loss[1])
        for panel in range(len(out)):
            product(pixels, group * len(out) + panel, scratch.group, scratch.panel, tile)
            _add(scratch.panel, out[panel])


@kernel
def sum_losses(block: ExampleBlock, tables: Floats, out: Floats, scores: Floats) -> None:
    """Write the summed losses to `out[table, group]`. A group is fetched once for all tables."""
    examples, _, labels, size, n_classes, tile = block
    for group in range(out.shape[1]):
        for which in range(len(tables)):
            loss = _NO_LOSS
            for panel in range(group * _PANELS, (group + 1) * _PANELS):
                product(examples, panel, tables[which], scores, tile)
                store(scores, (n_classes - 1) * WIDTH, zeros(scores, LANES))
                loss = _softmax(scores, labels, panel * WIDTH, size, n_classes, loss)
            out[which, group] = loss[0] + math.log(loss[1])


@helper
def _add(terms: Floats, out: Floats) -> None:
    for at in range(0, out.size, WIDTH):
        store(out, at, load(terms, at, LANES) + load(out, at, LANES))


@helper
def _softmax(
    scores: Floats, labels: Ints, first: int, size: int, n_classes: int, loss: _Loss
) -> _Loss:
    """Replace the scores by p, and return `loss` plus the losses of the examples before `size`.

    The row of `scores` after the last class serves as a buffer.
    """
    stop, count = n_classes * WIDTH, size - first if size - first < WIDTH else WIDTH
    top, total = load(scores, 0, LANES), zeros(scores, LANES)
    for at in range(WIDTH, stop, WIDTH):
        top = maximum(load(scores, at, LANES), top)
    store(scores, stop, top)
    added, multiplied = loss
    if multiplied > 1e200:
        added, multiplied = added + math.log(multiplied), 1.0
    for lane in range(count):
        added += scores[n_classes, lane] - scores[labels[first + lane], lane]
    for at in range(0, stop, WIDTH):
        odds = exp(load(scores, at, LANES) - top)
        store(scores, at, odds)
        total = total + odds
    store(scores, stop, total)
    share = 1 / total
    for at in range(0, stop, WIDTH):
        store(scores, at, load(scores, at, LANES) * share)
    for lane in range(count):
        multiplied *= scores[n_classes, lane]
    return added, multiplied


@helper
def _curve(scores: Floats, p: Floats, n_classes: int) -> None:
    mean, stop = zeros(scores, LANES), n_classes * WIDTH
    for at in range(0, stop, WIDTH):
        mean = muladd(load(p, at, LANES), load(scores, at, LANES), mean)
    for at in range(0, stop, WIDTH):
        store(scores, at, load(p, at, LANES) * (load(scores, at, LANES) - mean))


class Sweeper:
    """A Sweeper runs these kernels on all threads, and hides how it has laid the examples out."""

    def __init__(self, x: Numbers, y: Ints, n_classes: int) -> None:
        self._n, self._n_classes = len(y), n_classes
        tile = panels.class_tile(max(1, n_classes - 1))
        self._width = -(-max(1, n_classes - 1) // len(tile)) * len(tile)  # of a table
        self._groups = -(-len(y) // GROUP)
        self._order = np.argsort(y, kind="stable")  # a class's examples look alike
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
        """Return a vector for each example in the layout that `run` takes."""
        flat = np.zeros((self._groups * GROUP, self._n_classes))
        flat[: self._n] = vectors.take(self._order, axis=0)
        return flat.reshape(-1, WIDTH, self._n_classes).transpose(0, 2, 1).copy()

    def blank(self) -> Floats:
        """Return zeros in the layout that `run` takes."""
        return np.zeros((self._groups * GROUP // WIDTH, self._n_classes, WIDTH))

    def restore(self, arranged: Floats) -> Floats:
        """Undo `arrange`. The result is in column order, where NumPy sums over classes fastest."""
        by_class = arranged.transpose(1, 0, 2).reshape(self._n_classes, -1)
        return by_class.take(self._example_places, axis=1).T

    def losses(self, tables: Floats) -> Floats:
        """Return the sum of the examples' losses for each table."""
        tables = self._relative(tables)

        def by_group(block: ExampleBlock) -> Floats:
            out = np.zeros((len(tables), len(block.labels) // GROUP))
            sum_losses(block, tables, out, aligned((self._width + 2, WIDTH)))
            return out

        sums = threads.spread(by_group, (block for _, block in self._blocks))
        return np.asarray(np.hstack(sums).sum(axis=1))

    def run(self, task: int, table: Floats, vectors: Floats | None = None) -> tuple[Floats, float]:
        """Do a task of `sweep`. Return its sum of outer products, and the sum of the losses."""
        table, width = self._relative(table), self._width
        sums = aligned((len(self._blocks), -(-len(table) // WIDTH), width, WIDTH), zeroed=False)
        losses = [np.zeros(len(block.labels) // GROUP) for _, block in self._blocks]

        def add(place: int) -> None:
            its_panels, block = self._blocks[place]
            sums[place] = 0
            scratch = Scratch(aligned((width + 2, WIDTH)), aligned((GROUP, width)))
            its_vectors = sums[0, :0] if vectors is None else vectors[its_panels]
            sweep(task, block, table, its_vectors, sums[place], losses[place], scratch)

        threads.spread(add, range(len(self._blocks)))
        total = sums.sum(axis=0).transpose(0, 2, 1).reshape(-1, width)
        others = total[self._pixel_places, : self._n_classes - 1]
        return np.column_stack([others, -others.sum(axis=1)]), np.concatenate(losses).sum()

    def _relative(self, tables: Floats) -> Floats:
        last, relative = self._n_classes - 1, np.zeros((*tables.shape[:-1], self._width))
        np.subtract(tables[..., :last], tables[..., last, None], out=relative[..., :last])
        return relative
