from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

from navstudy.analysis import analyze
from navstudy.analysis.report import as_html
from navstudy.models import Participant, Trial
from navstudy.services.export import Selection
from navstudy.services.export.trials import staged, trial_rows
from navstudy.services.studies.preflight import launch_problems
from navstudy.services.trials.quality import flags_of
from navstudy.statistics.ranking import bradley_terry
from navstudy.statistics.sample import Sample
from navstudy.web.participant.state import current_state
from tests.support.factories import CHECK, GOLD, INSTRUCTION, PRACTICE, current_trial, join, make_tasks, send
from tests.support.kinds import SUBMIT, answers, hand_in, kind_draft, kind_study, sources, steps

pytestmark = pytest.mark.usefixtures("db")
WRONG = {"instruction": INSTRUCTION, "gold_spans": GOLD}


def test_ratings_give_means_and_contrasts_by_source():
    study = kind_study("rate", conditions=sources(2), routes_per_participant=4)
    for person in [join(study) for _ in range(4)]:
        while current_trial(person):
            source = int(current_state(person.id)["instruction"][0])
            hand_in(person, *answers(accurate=1), *answers(accurate=2 + 2 * source + person.slot % 2, clear=3))
    analysis = analyze(study)
    assert [condition.estimates["rating_accurate"].mean for condition in analysis.conditions] == [2.5, 4.5]
    assert [abs(c.difference) for c in analysis.contrasts if c.measure.startswith("rating")] == [2, 0]


def test_an_answer_survives_a_reload_and_every_required_one_is_needed():
    person = join(kind_study("rate"))
    assert "clear needs an answer" in send(person, *steps(person), *answers(accurate=4), SUBMIT)["reason"]
    assert current_state(person.id)["answers"] == {"accurate": 4}
    for wrong in answers(clear=6, other=1, accurate="yes"):
        assert send(person, wrong)["type"] == "refused"


@pytest.mark.parametrize(
    ("task", "rating", "passes"),
    [({}, 4, True), ({}, 3, False), (WRONG, 2, True), (WRONG, 3, False), (WRONG, 5, False)],
)
def test_a_right_instruction_must_be_rated_high_and_a_wrong_one_low(task, rating, passes):
    person = join(kind_study("rate", practice=make_tasks([PRACTICE[0] | task]), practice_attempts=1))
    hand_in(person, *answers(accurate=rating, clear=3))
    assert person.status == (Participant.Status.ACTIVE if passes else Participant.Status.SCREENED_OUT)


def test_a_check_that_could_not_fail_stops_the_launch():
    unlabelled = kind_draft("rate", check_tasks=make_tasks([CHECK[0] | {"gold_spans": None}]))
    assert "needs gold labels" in launch_problems(unlabelled)[0]
    unasked = kind_draft("rate", vetted=True, questions=[{"id": "hard", "text": "It is hard."}])
    assert "go by the question accurate" in launch_problems(unasked)[0]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_source_meets_each_other_equally_often_in_each_place(count):
    study = kind_study("compare", conditions=sources(count), routes_per_participant=6)
    people = [join(study) for _ in range(count * (count - 1))]
    trials = Trial.objects.filter(participant__in=people).select_related("stimulus__task")
    met = Counter((t.stimulus.task.path_id, *(text[0] for text in t.stimulus.content["instructions"])) for t in trials)
    assert (len(met), set(met.values())) == (6 * count * (count - 1), {1})
    assert all(
        text.endswith(f"{t.stimulus.task.path_id}.") for t in trials for text in t.stimulus.content["instructions"]
    )


def test_choices_give_win_rates_a_ranking_and_the_bias_by_position():
    """For accuracy they prefer the higher source, with 1 and 0 as equals. For clarity they always take the first."""
    study = kind_study("compare", conditions=sources(3), routes_per_participant=6)
    for person in [join(study) for _ in range(6)]:
        while current_trial(person):
            shown = [text[0] for text in current_state(person.id)["instructions"]]
            hand_in(person, *answers(accurate=shown.index("2") + 1 if "2" in shown else 3, clear=1))
    results = analyze(study).to_json()
    assert results["counts"]["trials"] == 36
    assert [condition["win_accurate"]["mean"] for condition in results["conditions"].values()] == [0.25, 0.25, 1]
    accurate, clear = results["comparisons"]["accurate"], results["comparisons"]["clear"]
    assert [row["rank"] for row in accurate["ranking"]] == [1, 2, 2]
    assert accurate["ranking"][0]["source"] == "secret source 2"
    assert [pair["wins"]["mean"] for pair in accurate["pairs"]] == [1, 1, 0.5]
    assert (accurate["first_chosen"]["mean"], accurate["neither"]["mean"]) == (0.5, pytest.approx(1 / 3))
    assert (clear["first_chosen"]["mean"], {row["rank"] for row in clear["ranking"]}) == (1, {1})
    assert {route["mean"] for route in results["routes"]} == {None}, "over both sources it is always a half"
    assert (results["order"]["positions"], results["order"]["change"]) == ([], None)
    report = as_html(analyze(study))
    assert "Contrasts by order" in report and "By place in the order" not in report and ">All<" not in report
    rows = list(trial_rows(staged(Selection(study))))
    assert {row["winner_accurate"] for row in rows} == {"secret source 2", None}
    assert all(row["winner_clear"] == row["source_a"] != row["source_b"] for row in rows)


@pytest.mark.parametrize(("task", "better"), [({}, "far wall"), (WRONG, "turn right")])
def test_a_comparisons_check_has_a_known_better_instruction(task, better):
    study = kind_study("compare", check_tasks=make_tasks([CHECK[0] | task]), routes_per_participant=4)
    careful, careless = join(study), join(study)
    for person in (careful, careless):
        while current_trial(person):
            right = 1 + (better in current_state(person.id)["instructions"][1])
            hand_in(person, *answers(accurate=right if person == careful else 3, clear=3))
    assert flags_of(study.participants.all()) == {careless.id: ["failed_check", "same_answers"]}


def test_two_sources_strengths_are_half_the_log_odds_of_winning():
    trials = np.arange(400)
    strengths = bradley_terry(Sample(trials // 4, trials % 25, trials * 0), trials * 0 + 1, 1.0 * (trials % 4 > 0))
    assert [strength.mean for strength in strengths.values()] == pytest.approx(
        [np.log(3) / 2, -np.log(3) / 2], abs=1e-3
    )


def test_the_rankings_intervals_cover_the_truth_when_people_and_routes_differ_in_taste():
    chance, truth, covered = np.random.default_rng(0), np.array([-0.5, 0.0, 0.5]), []

    def study(people, routes):
        person, route = np.repeat(np.arange(people), 12), chance.integers(routes, size=people * 12)
        first = chance.integers(3, size=len(person))
        second = (first + chance.integers(1, 3, size=len(person))) % 3
        liking = truth + chance.normal(0, 0.6, (people, 3))[person] + chance.normal(0, 0.6, (routes, 3))[route]
        rows = np.arange(len(person))
        won = chance.random(len(rows)) < expit(liking[rows, first] - liking[rows, second])
        return bradley_terry(Sample(person, route, first), second, won.astype(float))

    population = study(20_000, 20_000)
    for _ in range(200):
        covered += [found.low < population[source].mean < found.high for source, found in study(30, 20).items()]
    assert 0.925 < np.mean(covered) < 0.98


def test_those_who_rate_the_only_source_are_listed_under_it():
    assert join(kind_study("rate")).condition.name == "plain"
    assert join(kind_study("rate", conditions=sources(2), routes_per_participant=2)).condition is None
