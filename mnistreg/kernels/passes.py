"""Full passes over the training set: losses, gradients and Hessian products.

What belongs to the examples is held as `[panel, class, lane]`, so that softmax runs on a vector of
examples at a time.
"""

import math
from typing import Any, NamedTuple

from mnistreg.arrays import Floats, Ints
from mnistreg.kernels.arithmetic import divide, exp, maximum, muladd, multiply
from mnistreg.kernels.jit import helper, kernel
from mnistreg.kernels.panels import GROUP, LANES, WIDTH, Panels, product
from mnistreg.kernels.vectors import Lanes, load, store, zeros

GRADIENT, CURVATURE, OUTER = range(3)
_PANELS = GROUP // WIDTH


class ExampleBlock(NamedTuple):
    """One thread's share of the examples: a whole number of groups, the last padded with zeros."""

    examples: Panels
    pixels: Panels
    labels: Ints
    size: int  # without the padding
    n_classes: int
    tile: Lanes


class Scratch(NamedTuple):
    panel: Floats  # (classes, WIDTH)
    group: Floats  # (GROUP, classes)


@kernel
def sweep(
    task: int, block: ExampleBlock, table: Floats, given: Floats, out: Floats, scratch: Scratch
) -> None:
    """Find a vector v for each example, and add the outer products of [x, 1] and v to `out`.

    With s = [x, 1] @ table, v is
    - for GRADIENT, p - onehot(y). p = softmax(s) is added to `given`, unless that is empty;
    - for CURVATURE, (diag(p) - p p') s, with p `given`;
    - for OUTER, itself `given`.
    """
    for group in range(len(block.labels) // GROUP):
        for place in range(_PANELS):
            panel, v = group * _PANELS + place, scratch.panel
            if task == OUTER:
                v = given[panel]
            else:
                product(block.examples, panel, table, v, block.tile)
            if task == GRADIENT:
                _softmax(v, block.n_classes)
                if len(given):
                    _add(v, given[panel])
                for lane in range(WIDTH):
                    v[block.labels[panel * WIDTH + lane], lane] -= 1
            elif task == CURVATURE:
                _curve(v, given[panel], block.n_classes)
            for k in range(block.n_classes):
                for lane in range(WIDTH):
                    scratch.group[place * WIDTH + lane, k] = v[k, lane]
        for panel in range(len(out)):
            its_place = group * len(out) + panel
            product(block.pixels, its_place, scratch.group, scratch.panel, block.tile)
            _add(scratch.panel, out[panel])


@kernel
def add_losses(
    block: ExampleBlock, tables: Floats, out: Floats, scores: Floats, totals: Floats
) -> None:
    """Add each table's losses to `out[table, group]`. A group is fetched once for all tables."""
    for group in range(out.shape[1]):
        for which in range(len(tables)):
            for first in range(group * GROUP, min((group + 1) * GROUP, block.size), WIDTH):
                product(block.examples, first // WIDTH, tables[which], scores, block.tile)
                top, total = _top(scores, block.n_classes), zeros(scores, LANES)
                for at in range(0, block.n_classes * WIDTH, WIDTH):
                    shifted = muladd(-1, top, load(scores, at, LANES))
                    store(scores, at, shifted)
                    total = muladd(1, exp(shifted), total)
                store(totals, 0, total)
                own, multiplied = 0.0, 1.0  # one logarithm serves the whole panel
                for lane in range(min(WIDTH, block.size - first)):
                    own += scores[block.labels[first + lane], lane]
                    multiplied *= totals[lane]
                out[which, group] += math.log(multiplied) - own


@helper
def _add(terms: Floats, out: Floats) -> None:
    for at in range(0, terms.size, WIDTH):
        store(out, at, muladd(1, load(terms, at, LANES), load(out, at, LANES)))


@helper
def _top(scores: Floats, n_classes: int) -> Any:
    top = load(scores, 0, LANES)
    for at in range(WIDTH, n_classes * WIDTH, WIDTH):
        top = maximum(load(scores, at, LANES), top)
    return top


@helper
def _softmax(scores: Floats, n_classes: int) -> None:
    top, total, stop = _top(scores, n_classes), zeros(scores, LANES), n_classes * WIDTH
    for at in range(0, stop, WIDTH):
        odds = exp(muladd(-1, top, load(scores, at, LANES)))
        store(scores, at, odds)
        total = muladd(1, odds, total)
    total = divide(1, total)
    for at in range(0, stop, WIDTH):
        store(scores, at, multiply(load(scores, at, LANES), total))


@helper
def _curve(scores: Floats, p: Floats, n_classes: int) -> None:
    mean, stop = zeros(scores, LANES), n_classes * WIDTH
    for at in range(0, stop, WIDTH):
        mean = muladd(load(p, at, LANES), load(scores, at, LANES), mean)
    for at in range(0, stop, WIDTH):
        store(scores, at, multiply(load(p, at, LANES), muladd(-1, mean, load(scores, at, LANES))))
