import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from navstudy.analysis import power
from navstudy.analysis.pilot import fit_population
from navstudy.analysis.plots import Axis
from navstudy.analysis.population import Population, assigned
from navstudy.analysis.power import Prices, Scenario, forecast, simulate_power
from navstudy.services.studies.assignment import Design
from navstudy.web.researcher import planner  # noqa: F401 (its form must read the limits before a test lowers them)
from tests.support.factories import complete, join, make_researcher, make_study


def test_hears_effect_needs_about_350_people_between_subjects_and_80_within():
    between, within = forecast(Scenario(), False), forecast(Scenario(), True)
    assert between.planned.power == pytest.approx(0.12, abs=0.03)
    assert between.needed == pytest.approx(350, rel=0.12)
    assert within.needed == pytest.approx(80, rel=0.12)


def test_more_conditions_and_an_effect_that_varies_by_route_cost_power():
    usual = simulate_power(Scenario(), True, 80, 600).power
    assert simulate_power(Scenario(conditions=3), True, 120, 600).power < usual - 0.1
    assert simulate_power(Scenario(population=Population(effect_sd=2)), True, 80, 600).power < usual - 0.1


def test_no_study_is_large_enough_to_find_no_effect():
    assert forecast(Scenario(0.7, 0.7, routes=60, routes_each=60), False).needed is None


@pytest.mark.parametrize(
    ("measure", "none", "large"), [("ndtw", 0.35, 0.7), ("rating", 3.7, 4.8), ("preference", 50, 85)]
)
def test_every_sort_of_measure_has_power_only_where_there_is_an_effect(client_for, monkeypatch, measure, none, large):
    monkeypatch.setattr(power, "TRIALS_PER_POINT", 200_000)
    monkeypatch.setattr(power, "MOST_PARTICIPANTS", 64)
    client = client_for(make_researcher())
    pages = (client.get("/planner/", {"measure": measure, "improved": mean}).text for mean in (none, large))
    chance, certain = ([*map(int, re.findall(r"30 participants</dt><dd>(\d+)%", page))] for page in pages)
    assert 3 <= min(chance) <= max(chance) <= 7
    assert min(certain) > 95


def test_cost_is_time_by_pay_with_the_fee():
    assert Prices(minutes_per_route=4, other_minutes=6, hourly_pay=10, fee=0.2).cost(100, 6) == pytest.approx(600)


@given(st.floats(0.01, 0.99), st.floats(0, 5), st.floats(0, 5))
def test_the_simulated_population_has_the_rate_that_was_asked_for(rate, participant_sd, route_sd):
    sample = assigned(Design(1, 1, 1, False, 0), 1)
    successes = Population(participant_sd, route_sd, 1).draw(sample, [rate], 40_000, np.random.default_rng(0))
    assert successes.mean() == pytest.approx(rate, abs=0.01)


@given(st.floats(0, 1e9).filter(lambda high: high == 0 or high > 1e-9))
def test_an_axis_holds_its_values_with_a_few_ticks(high):
    axis = Axis.covering(0, high, 100, 400)
    assert 2 <= len(axis.ticks) <= 7
    assert 100 == axis(0) <= axis(high) <= 400


@pytest.mark.parametrize("truth", [Population(2.3, 1.0), Population(0.7, 2.0), Population(0.8, 0.6, precision=2.5)])
def test_a_large_pilot_recovers_its_population(truth):
    sample = assigned(Design(100, 2, 12, False, 0), 300)
    fitted = fit_population(sample, truth.draw(sample, [0.6, 0.8], 1, np.random.default_rng(0))[:, 0])
    assert vars(fitted) == pytest.approx(vars(truth), rel=0.2)


def test_a_pilot_of_one_route_each_cannot_separate_people_from_chance():
    with pytest.raises(InputError, match="several routes"):
        fit_population(assigned(Design(6, 1, 1, False, 0), 30), np.arange(30) % 2 * 1.0)


def test_a_pilot_replaces_the_typed_variation_once_it_is_large_enough(client_for):
    study = make_study(owner=make_researcher(), routes_per_participant=3)
    client, query = client_for(study.owner), {"pilot": study.slug, "baseline": 20, "improved": 90}
    assert "a pilot needs at least 5" in client.get("/planner/", query).text
    for number in range(6):
        complete(join(study), succeed=number < 3)
    assert "SD is 5.00" in client.get("/planner/", query).text


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("baseline=nan", "Enter a number"),
        ("participants=2001", "less than or equal to 2000"),
        ("measure=rating&points=4", "below the top of the scale"),
        ("measure=ndtw&baseline=35", "less than or equal to 0.99"),
        ("routes=4", "cannot exceed the routes"),
        ("participants=2000&routes_each=7", "at most 12,000"),
        ("participants=5&conditions=3", "at least two participants"),
        ("routes_each=1&baseline=5&improved=95", "each participant needs at least 2 routes"),
    ],
)
def test_the_planner_explains_what_it_cannot_simulate(query, message, client_for):
    assert message in client_for(make_researcher()).get(f"/planner/?{query}").text
