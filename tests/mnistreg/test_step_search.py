import math

import pytest

from mnistreg.step_search import search


def powers(step_sizes):
    return [math.log2(step_size) for step_size in step_sizes]


def over_powers(score, guess=1.0, **options):
    """Search with a score of each trial's exponent. Return the best exponent, and all tried."""
    best, scores = search(guess, lambda step_sizes, _: map(score, powers(step_sizes)), **options)
    return math.log2(best), powers(scores)


@pytest.mark.parametrize("reach", [1, 3])
@pytest.mark.parametrize("lowest", [-9, -1, 0, 4])
def test_it_ends_at_the_lowest_with_neighbours_on_both_sides(lowest, reach):
    best, tried = over_powers(lambda power: abs(power - lowest), guess=1.3, reach=reach)
    assert best == lowest
    assert tried == list(range(min(lowest, 0) - reach, max(lowest, 0) + reach + 1))


def test_trials_come_together_once_each_and_with_the_best_so_far():
    calls = []

    def run(step_sizes, best):
        calls.append((step_sizes, best))
        return [abs(step_size - 16) for step_size in step_sizes]

    assert search(4, run) == (16, {2: 14, 4: 12, 8: 8, 16: 0, 32: 16})
    assert calls == [([4, 2, 8], math.inf), ([16], 8), ([32], 0)]


@pytest.mark.parametrize(
    ("lowest", "clear_lead", "tried"),
    [(-2, 0.5, [-3, -2, -1, 0]), (-2, 1, [-3, -2, -1, 0, 1]), (1, 0.5, [-1, 0, 1, 2])],
)
def test_only_a_clear_lead_saves_the_trial_above_the_guess(lowest, clear_lead, tried):
    assert over_powers(lambda power: abs(power - lowest), clear_lead=clear_lead) == (lowest, tried)


def test_the_smallest_wins_a_tie():
    assert over_powers(lambda power: max(abs(power), 2))[0] == -2
    assert over_powers(abs, tolerance=lambda _: 3.5)[0] == -3


def test_it_looks_below_a_dip_only_when_told_to():
    def two_dips(power):
        return min(abs(power), abs(power + 6) - 1)

    assert over_powers(two_dips)[0] == 0
    assert over_powers(two_dips, may_lie_lower=lambda scores: min(scores) > 2**-6)[0] == -6


def test_it_gives_up_where_every_trial_fails():
    best, tried = over_powers(lambda _: math.inf, guess=8)
    assert (len(tried), best) == (60, 3)
