"""These tests compare with reference values and SciPy, and check the rate of false alarms."""

import numpy as np
import pytest
from scipy import stats

from mnistreg.studies.statistics import over_seeds, paired


@pytest.mark.parametrize(
    ("only_first", "only_second", "p"), [(141, 72, 2.6e-6), (76, 56, 0.098), (52, 47, 0.69)]
)
def test_two_models_get_mcnemars_exact_test(only_first, only_second, p):
    counts = only_first, only_second, 9000, 1000 - only_first - only_second
    first, second = (np.repeat(right, counts)[None] > 0 for right in ([1, 0, 1, 0], [0, 1, 1, 0]))
    test = paired(first, second)
    assert (test.only_first, test.only_second) == (only_first, only_second)
    assert test.p == pytest.approx(p, rel=0.02)


def test_seeds_of_one_setting_are_rarely_told_apart():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        hardness = random.random(2000)
        skill = random.normal(0.8, 0.02, (2, 4, 1)) + random.normal(0, 0.05, (2, 4, 2000))
        alarms += paired(*(hardness < skill)).p < 0.05
    assert 0 < alarms <= 15


def test_means_over_seeds_get_students_test():
    first, second = [1.0, 1.4, 0.9], [1.5, 2.1, 1.7, 1.6]
    assert over_seeds(first, second) == pytest.approx(stats.ttest_ind(first, second).pvalue)
