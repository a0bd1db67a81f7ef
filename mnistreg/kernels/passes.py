"""Full passes over the training set: losses, gradients and Hessian products.

What belongs to the examples is held as `[panel, class, lane]`, so that softmax runs on a vector of
examples at a time.

Softmax heeds only the differences between scores, and its derivatives sum to zero over the classes.
So the products leave the last class out: tables are relative to it, and its sums follow from the
others'.
"""

import math
from typing import NamedTuple

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.arithmetic import exp, maximum, muladd
from mnistreg.kernels.jit import helper, kernel
from mnistreg.kernels.panels import GROUP, LANES, WIDTH, Panels, product
from mnistreg.kernels.vectors import Lanes, load, store, zeros

GRADIENT, CURVATURE, OUTER = range(3)
_PANELS = GROUP // WIDTH

_Loss = tuple[float, float]  # (a, b) stands for a + log(b): one logarithm serves many examples
_NO_LOSS = 0.0, 1.0


class ExampleBlock(NamedTuple):
    """One thread's share of the examples: a whole number of groups, the last padded with zeros."""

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
    given: Floats,
    out: Floats,
    losses: Floats,
    scratch: Scratch,
) -> None:
    """Find a vector v for each example, and add the outer products of [x, 1] and v to `out`.

    With s = [x, 1] @ table, v is
    - for GRADIENT, p - onehot(y). p = softmax(s) is added to `given`, unless that is empty, and
      the sum of the losses is `losses[group]`;
    - for CURVATURE, (diag(p) - p p') s, with p `given`;
    - for OUTER, itself `given`.
    """
    examples, pixels, labels, size, n_classes, tile = block
    for group in range(len(losses)):
        loss = _NO_LOSS
        for place in range(_PANELS):
            panel, v = group * _PANELS + place, scratch.panel
            if task == OUTER:
                v = given[panel]
            else:
                product(examples, panel, table, v, tile)
                store(v, (n_classes - 1) * WIDTH, zeros(v, LANES))
            if task == GRADIENT:
                loss = _softmax(v, labels, panel * WIDTH, size, n_classes, loss)
                if len(given):
                    _add(v, given[panel])
                for lane in range(WIDTH):
                    v[labels[panel * WIDTH + lane], lane] -= 1
            elif task == CURVATURE:
                _curve(v, given[panel], n_classes)
            for k in range(n_classes - 1):
                for lane in range(WIDTH):
                    scratch.group[place * WIDTH + lane, k] = v[k, lane]
        losses[group] = loss[0] + math.log(loss[1])
        for panel in range(len(out)):
            product(pixels, group * len(out) + panel, scratch.group, scratch.panel, tile)
            _add(scratch.panel, out[panel])


@kernel
def sum_losses(block: ExampleBlock, tables: Floats, out: Floats, scores: Floats) -> None:
    """Sum each table's losses, as `out[table, group]`. A group is fetched once for all tables."""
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
    """Replace the scores by p, and add the losses of those examples that come before `size`.

    The row after the classes' is spare.
    """
    stop, count = n_classes * WIDTH, size - first if size - first < WIDTH else WIDTH
    top, total = load(scores, 0, LANES), zeros(scores, LANES)
    for at in range(WIDTH, stop, WIDTH):
        top = maximum(load(scores, at, LANES), top)
    store(scores, stop, top)
    behind, multiplied = loss
    if multiplied > 1e200:
        behind, multiplied = behind + math.log(multiplied), 1.0
    for lane in range(count):
        behind += scores[n_classes, lane] - scores[labels[first + lane], lane]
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
    return behind, multiplied


@helper
def _curve(scores: Floats, p: Floats, n_classes: int) -> None:
    mean, stop = zeros(scores, LANES), n_classes * WIDTH
    for at in range(0, stop, WIDTH):
        mean = muladd(load(p, at, LANES), load(scores, at, LANES), mean)
    for at in range(0, stop, WIDTH):
        store(scores, at, load(p, at, LANES) * (load(scores, at, LANES) - mean))
