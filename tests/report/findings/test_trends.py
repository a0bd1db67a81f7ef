import math

import numpy as np
import pytest

from report.findings.trends import Trend, count_above

EPOCHS = np.array([10, 11, 13, 14, 18, 19, 22])


def test_a_geometric_fall_at_uneven_times():
    trend = Trend.fit(EPOCHS, 5 * 0.5 ** (EPOCHS / 4))
    assert (trend.halving, np.exp(trend.rise), trend.swings) == pytest.approx((4, 1 / 8, 0))


@pytest.mark.parametrize(
    ("distances", "verdict"),
    [
        (np.ones(7), "level"),
        (np.zeros(7), "level"),
        (1.0 + EPOCHS % 2, "wanders"),
        (1 / EPOCHS, "closing"),
        (EPOCHS, "receding"),
    ],
)
def test_verdicts(distances, verdict):
    assert Trend.fit(EPOCHS, distances).verdict == verdict


def test_a_distance_that_rises_never_halves():
    assert Trend.fit(EPOCHS, EPOCHS).halving == math.inf


def test_nothing_counts_after_the_first_distance_within_the_bound():
    assert count_above(np.array([3, 2, 0.5, 2]), 1) == 2
