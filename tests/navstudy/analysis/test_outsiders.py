"""Our statistics beside other people's implementations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_ind

from navcore.classification import auc, f1, macro_f1
from navstudy.analysis.population import Population, assigned
from navstudy.services.studies.assignment import Design
from navstudy.statistics.inference import INTERACTION, RATE, Bounds, Comparison, equivalence_p, holm
from navstudy.statistics.sample import Sample


@settings(max_examples=12)  # statsmodels collects garbage on every call
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_is_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=40))
def test_f1_and_auc_are_scikit_learns(rows):
    truth, scores = map(np.array, zip(*rows, (True, 2), (False, 3), strict=True))
    flagged = scores > 2
    assert f1(truth, flagged) == pytest.approx(f1_score(truth, flagged))
    assert macro_f1(truth, flagged) == pytest.approx(f1_score(truth, flagged, average="macro"))
    assert auc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))


def test_without_clusters_equivalence_is_statsmodels_two_one_sided_tests():
    values, everyone = np.random.default_rng(0).normal(10, 2, 60), np.arange(60)
    found = Comparison(Sample(everyone, everyone, everyone // 30))(values[:, None], Bounds())
    for margin in (0.3, 1.5):
        expected = ttost_ind(values[30:], values[:30], -margin, margin)[0]
        assert equivalence_p(found.value, found.se, found.df, margin) == pytest.approx(expected)


@pytest.mark.parametrize("within", [False, True])
def test_in_a_large_study_an_interaction_is_a_regression_clustered_in_two_ways(within):
    sample = assigned(Design(120, 2, 12, within, 0), 400)
    group = sample.participant // 2 % 2
    successes = Population(effect_sd=1).draw(sample, [0.6, 0.7], 1, np.random.default_rng(0))
    four = Sample(sample.participant, sample.route, 2 * group + sample.condition)
    found = Comparison(four, INTERACTION)(successes, RATE)
    terms = np.column_stack([group * 0 + 1, group, sample.condition, group * sample.condition])
    clusters = np.column_stack([sample.participant, sample.route])
    fit = OLS(successes[:, 0], terms).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert found.value == pytest.approx(fit.params[3])
    assert found.se == pytest.approx(fit.bse[3], rel=0.08)
