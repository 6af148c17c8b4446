import math
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from navstudy.analysis.estimates import contrast, estimate
from navstudy.analysis.population import assigned
from navstudy.kinds.follow.measures import SECONDS, SUCCESS
from navstudy.services.studies.assignment import Design
from navstudy.statistics.inference import RATE, Bounds, Comparison, holm, means
from navstudy.statistics.measures import Measure
from navstudy.statistics.sample import Sample

MEASURES = [SUCCESS, SECONDS, Measure("rating", "Rating", "", low=1, high=5)]
NAMES = ["a", "b", "c"]
TRIALS = st.lists(
    st.tuples(
        st.integers(0, 7),
        st.integers(0, 5),
        st.integers(0, 2),
        st.booleans(),
        st.none() | st.integers(0, 3_600_000).map(lambda ms: ms / 1000),
        st.none() | st.integers(1, 5),
    ),
    min_size=12,
    max_size=60,
)


def arrays(trials):
    table = np.array(trials, dtype=float)
    return Sample(*table[:, :3].astype(int).T), table[:, 3:]


def independent(*sizes):
    everyone = np.arange(sum(sizes))
    return Sample(everyone, everyone, np.repeat(np.arange(len(sizes)), sizes))


@given(TRIALS)
def test_every_interval_holds_its_mean_stays_in_range_and_is_never_a_point(trials):
    sample, values = arrays(trials)
    found = estimate(sample, values, MEASURES)
    for measure, column in zip(MEASURES, values.T, strict=True):
        e = found[measure.key]
        assert e.n == np.count_nonzero(~np.isnan(column))
        assert e.mean == (pytest.approx(np.nanmean(column)) if e.n else None)
        if e.low is not None:
            assert measure.low <= e.low <= e.mean <= e.high <= measure.high
            assert e.low < e.high < math.inf


@given(TRIALS)
def test_a_contrast_is_finite_or_none_and_its_interval_agrees_with_its_p(trials):
    for c in contrast(*arrays(trials), MEASURES, NAMES):
        assert all(math.isfinite(value) for value in astuple(c) if isinstance(value, float))
        if c.p is None:
            assert (c.low, c.high, c.p_adjusted, c.significant) == (None, None, None, False)
        else:
            assert c.p <= c.p_adjusted <= 1
            assert c.low <= c.difference <= c.high
            assert (c.p < 0.05) == (c.low > 0 or c.high < 0)


@settings(max_examples=25)
@given(TRIALS, st.randoms())
def test_the_order_of_trials_and_the_names_of_people_and_routes_do_not_matter(trials, random):
    renamed = [(90 - person, 7 * route, *rest) for person, route, *rest in random.sample(trials, len(trials))]
    for one, other in zip(*(contrast(*arrays(t), MEASURES, NAMES) for t in (trials, renamed)), strict=True):
        assert astuple(one) == pytest.approx(astuple(other), abs=1e-6)


def test_without_clusters_a_contrast_is_students_t_test():
    values = np.random.default_rng(0).normal(10, 2, 40)
    found, expected = (
        Comparison(independent(20, 20))(values[:, None], Bounds()),
        stats.ttest_ind(values[20:], values[:20]),
    )
    assert (found.value / found.se, found.df, found.p) == pytest.approx((expected.statistic, 38, expected.pvalue))


def test_without_clusters_a_rate_has_wilsons_interval():
    found = means(independent(2000), (np.arange(2000) < 60)[:, None] * 1.0, RATE)
    assert (found.low, found.high) == pytest.approx(stats.binomtest(60, 2000).proportion_ci(method="wilson"), abs=2e-5)


@pytest.mark.parametrize("shared", ["participant", "route"])
def test_repeating_what_a_participant_or_a_route_did_adds_no_certainty(shared):
    once = (np.arange(12) < 8)[:, None] * 1.0
    labels = {"participant": np.arange(120), "route": np.arange(120), shared: np.repeat(np.arange(12), 10)}
    repeated = means(Sample(**labels, condition=np.zeros(120, int)), np.repeat(once, 10, axis=0), RATE)
    single = means(independent(12), once, RATE)
    assert (repeated.low, repeated.high) == pytest.approx((*single.low, *single.high), abs=0.01)


def test_intervals_do_not_collapse_when_everyone_succeeds_or_fails():
    sample = assigned(Design(18, 2, 6, False, 0), 30)
    outcomes = np.column_stack([np.ones(180), np.zeros(180), sample.condition])
    found, gap = means(sample, outcomes, RATE), Comparison(sample)(outcomes, RATE)
    assert (found.low[0], found.high[0]) == pytest.approx(stats.binomtest(18, 18).proportion_ci(method="wilson"))
    assert (found.low[1], found.high[1]) == pytest.approx((0, 1 - found.low[0]))
    assert gap.low[0] < -0.1 < 0.1 < gap.high[0]
    assert gap.p[0] == 1
    assert gap.p[2] < 0.001
    assert gap.low[2] < gap.high[2] == 1


def test_two_people_against_two_prove_nothing_even_if_all_their_trials_differ():
    sample = assigned(Design(6, 2, 6, False, 0), 4)
    assert Comparison(sample)(sample.condition[:, None] * 1.0, RATE).p > 0.05


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = holm([0.04, np.nan, 0.01, 0.03, 0.6])
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)
