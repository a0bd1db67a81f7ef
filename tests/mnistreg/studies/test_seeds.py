"""Chance does not move the advice on small tables."""

from itertools import product

import numpy as np
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from mnistreg import Dataset, advise


def shuffled(load):
    """Return a standardised table in eight orders of its rows."""
    x, y = load(return_X_y=True)
    x, names = (x - x.mean(axis=0)) / x.std(axis=0), tuple(map(str, np.unique(y)))
    orders = (np.random.default_rng(seed).permutation(len(y)) for seed in range(8))
    return [Dataset(x[order], y[order], x[:9], y[:9], names) for order in orders]


def test_over_orders_of_the_rows_the_advice_stays_within_a_factor_of_two():
    """A full sweep with twelve seeds does so in 16 of these 18 cases, and with one seed in 5."""
    tables, steady = map(shuffled, [load_wine, load_breast_cancer, load_iris]), 0
    for orders, epochs, method in product(tables, [3, 10], ["sgd", "momentum", "adam"]):
        advice = [advise(data, epochs, l2=0.01, method=method, pixel_scale=1) for data in orders]
        sizes = [one.batch_size for one in advice]
        assert min(one.seeds for one in advice) >= 12
        if max(sizes) <= 2 * min(sizes):
            steady += 1
        else:  # the advice must then say that it is unsure
            assert sum(low < high for low, high in (one.also_good for one in advice)) >= 6
    assert steady >= 16
