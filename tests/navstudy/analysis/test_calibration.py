"""Seeded simulations at HEAR's size: 18 routes, six for each participant, and 90 trials in each condition."""

import numpy as np
import pytest

from navstudy.analysis.population import Population, assigned, logistic
from navstudy.services.studies.assignment import Design
from navstudy.statistics.inference import RATE, Bounds, Comparison, holm, means

RUNS = 3000  # a rate near 5% then has a standard error of 0.4 points
HEAR, UNEVEN = Population(), Population(effect_sd=1.0)
pytestmark = pytest.mark.parametrize("within", [False, True], ids=["between", "within"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def trials(within, conditions=2):
    return assigned(Design(18, conditions, 6, within, seed=0), 15 * conditions)


def one_condition(within):
    sample = trials(within, 3)
    return sample[sample.condition == 0]


def coverage(found, truth):
    return ((found.low <= truth) & (truth <= found.high)).mean()


@pytest.mark.parametrize("rate", [0.5, 0.778, 0.878])
@pytest.mark.parametrize("population", [HEAR, Population(0.5, 2.3)], ids=["people differ", "routes differ"])
def test_intervals_of_success_cover_the_true_rate_95_times_in_100(within, population, rate, random):
    sample = one_condition(within)
    assert 0.93 < coverage(means(sample, population.draw(sample, [rate], RUNS, random), RATE), rate) < 0.975


def test_intervals_cover_a_skewed_error_and_a_rating(within, random):
    sample = one_condition(within)
    failed = 1 - HEAR.draw(sample, [0.75], RUNS, random)
    errors = failed * random.gamma(2, 9, failed.shape) + random.random(failed.shape)
    ratings = 1.0 + random.binomial(4, logistic(HEAR.intercept(0.7) + HEAR.shifts(sample, RUNS, random)))
    assert 0.925 < coverage(means(sample, errors, Bounds()), 0.25 * 18 + 0.5) < 0.975
    assert 0.925 < coverage(means(sample, ratings, Bounds(1, 5)), 1 + 4 * 0.7) < 0.975


@pytest.mark.parametrize(("routes", "effect_sd"), [(18, 0), (18, 1), (6, 0), (6, 1.5)])
def test_equal_conditions_are_called_different_5_times_in_100(within, routes, effect_sd, random):
    sample = assigned(Design(routes, 2, 6, within, seed=0), 30)
    found = Comparison(sample)(Population(effect_sd=effect_sd).draw(sample, [0.73, 0.73], 20_000, random), RATE)
    assert 0.04 < (found.p < 0.05).mean() < 0.06


def test_false_positives_hold_when_a_fifth_of_trials_are_lost_and_people_react_differently(within, random):
    sample = trials(within)
    sample = sample[random.random(len(sample)) < 0.8]
    reactions = sample.participants.crossed(sample.conditions)
    shifts = HEAR.shifts(sample, RUNS, random) + random.normal(0, 1, (len(reactions), RUNS))[reactions.codes]
    seconds = np.exp(4 + 0.2 * shifts + random.normal(0, 0.4, shifts.shape))
    assert 0.025 < (Comparison(sample)(seconds, Bounds()).p < 0.05).mean() < 0.07


def test_intervals_of_a_difference_cover_the_true_gain(within, random):
    sample = trials(within)
    found = Comparison(sample)(UNEVEN.draw(sample, [0.689, 0.778], RUNS, random), RATE)
    assert 0.93 < coverage(found, 0.778 - 0.689) < 0.97


def test_holm_keeps_any_false_positive_among_five_conditions_near_5_in_100(within, random):
    sample = trials(within, 5)
    successes = HEAR.draw(sample, [0.73] * 5, RUNS, random)
    pairs = [np.isin(sample.condition, (a, b)) for a in range(5) for b in range(a)]
    p = np.array([Comparison(sample[rows])(successes[rows], RATE).p for rows in pairs])
    assert (p < 0.05).any(axis=0).mean() > 0.2
    assert 0.02 < np.mean([(holm(family) < 0.05).any() for family in p.T]) < 0.065
