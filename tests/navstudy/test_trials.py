import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navstudy.models import Participant, Task
from navstudy.services.trials.quality import flags_of
from navstudy.services.trials.recording import Batch, claim_tab, record
from tests.support.factories import (
    ANSWERS,
    PLAIN,
    ROUTES,
    SUGGESTIONS,
    TAB,
    complete,
    current_trial,
    join,
    make_study,
    numbered,
    send,
    walk_actions,
)
from tests.support.replay import assert_replays

pytestmark = pytest.mark.usefixtures("db")

STOP, CHECK = {"kind": "stop"}, {"kind": "check"}


def move(x, y):
    return {"kind": "move", "to": 4 * x + y}


def newcomer(condition=PLAIN, **values):
    """Their route is (0, 0), (0, 1), (0, 2), (1, 2)."""
    return join(make_study(ROUTES[:1], conditions=[condition], **values))


def test_stopping_scores_the_walk_even_if_the_ratings_never_come():
    person = newcomer()
    send(person, move(0, 1), move(1, 1), STOP)
    trial = person.trials.get()
    assert trial.path == ["at-0-0", "at-0-1", "at-1-1"]
    assert (trial.success, trial.nav_error, trial.path_length, trial.seconds, trial.finished) == (
        True,
        2.5,
        5,
        4,
        False,
    )
    assert trial.ndtw == pytest.approx(math.exp(-5 / 12))


def test_the_studys_radius_decides_the_goal_check_and_the_score_alike():
    person = newcomer(success_radius=2)
    assert send(person, move(0, 1), move(0, 2), CHECK)["reached"] is False
    assert send(person, move(1, 2), CHECK)["reached"] is True
    send(person, move(1, 1), STOP)
    assert (person.trials.get().success, person.trials.get().checks) == (False, 2)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 6)), max_size=6))
def test_however_batches_overlap_or_repeat_each_event_is_stored_once(resends):
    person = newcomer()
    trial = current_trial(person)
    events = numbered(walk_actions(trial))
    batches = [events[start : start + size] for start, size in resends] + [events, events]
    replies = record([Batch(person.id, TAB, trial.number, batch) for batch in batches])
    assert [reply["type"] for reply in replies[-2:]] == ["saved", "saved"]
    assert list(trial.events.values_list("seq", "kind")) == [(event["seq"], event["kind"]) for event in events]
    assert person.trials.get().ndtw == 1
    assert_replays(person.trials.all())


ACTIONS = st.sampled_from(
    [
        *(move(x, y) for x in range(2) for y in range(3)),
        *({"kind": kind, "highlight": 0} for kind in ("open", "undo")),
        *({"kind": "choose", "highlight": 0, "choice": choice} for choice in (1, "none")),
        *({"kind": "visibility", "visible": visible} for visible in (True, False)),
        {"kind": "look", "samples": [[0, 1.5, 0, 1.6], [200, 4.25, -0.5, 1.6]]},
        {"kind": "show", "width": 800, "height": 600, "fov": 1.6},
        {"kind": "rate", "answers": ANSWERS},
        CHECK,
        STOP,
    ]
)


@given(st.lists(st.lists(ACTIONS, min_size=1, max_size=3), min_size=3, max_size=12))
def test_whatever_is_sent_the_stored_log_replays_to_the_stored_trial(batches):
    person = newcomer(SUGGESTIONS)
    for actions in batches:
        if current_trial(person):
            send(person, *actions)
    assert_replays(person.trials.all())


@pytest.mark.parametrize(
    ("condition", "action", "cause"),
    [
        (PLAIN, move(3, 3), "not a neighbour"),
        (PLAIN, move(0, 1), "not a neighbour"),
        (PLAIN, {"kind": "move", "to": -1}, "malformed"),
        (PLAIN, {"kind": "teleport"}, "malformed"),
        (PLAIN, {"kind": "look", "samples": [[0, math.nan, 0, 1]]}, "malformed"),
        (PLAIN, {"kind": "stop", "seq": 9}, "event 1 is missing"),
        (PLAIN, {"kind": "rate", "answers": ANSWERS}, "takes no rate event"),
        (PLAIN, {"kind": "open", "highlight": 0}, "no such highlight"),
        (PLAIN | {"highlights": "gold"}, {"kind": "choose", "highlight": 0, "choice": 0}, "no such highlight"),
        (SUGGESTIONS, {"kind": "choose", "highlight": 0, "choice": 3}, "no such suggestion"),
        (PLAIN | {"goal_check": False}, CHECK, "no goal checks"),
    ],
)
def test_an_impossible_event_is_refused_and_those_before_it_are_kept(condition, action, cause):
    person = newcomer(condition)
    reply = send(person, move(0, 1), action, STOP)
    assert reply["type"] == "refused"
    assert cause in reply["reason"]
    assert list(person.trials.get().events.values_list("data", flat=True)) == [{"to": "at-0-1"}]


def test_goal_checks_stop_at_the_conditions_limit():
    person = newcomer(PLAIN | {"goal_check_limit": 2})
    assert [send(person, CHECK)["type"] for _ in range(3)] == ["saved", "saved", "refused"]


@pytest.mark.parametrize("answers", [{}, ANSWERS | {"easy": 6}, ANSWERS | {"easy": 0}, ANSWERS | {"other": 1}])
def test_a_study_is_not_complete_without_a_valid_answer_to_each_question(answers):
    person = newcomer()
    assert send(person, STOP, {"kind": "rate", "answers": answers})["type"] == "refused"
    assert Participant.objects.get(id=person.id).status == Participant.Status.ACTIVE


def test_an_older_tab_and_a_later_trial_can_write_nothing():
    person = join(make_study(routes_per_participant=2))
    assert record([Batch(person.id, TAB, 2, numbered([STOP]))])[0]["type"] == "refused"
    claim_tab(person.id, "a-newer-tab")
    assert send(person, STOP) == {"type": "replaced"}
    assert not person.trials.filter(events__isnull=False).exists()


def test_two_people_in_one_transaction_keep_their_own_walks():
    one, two = newcomer(), newcomer()
    walks = {one: [move(0, 1), STOP], two: [move(1, 0), STOP]}
    record([Batch(person.id, TAB, 1, numbered(actions)) for person, actions in walks.items()])
    assert [person.trials.get().path for person in walks] == [["at-0-0", "at-0-1"], ["at-0-0", "at-1-0"]]


def test_changing_gold_labels_after_launch_changes_nothing_that_is_shown():
    study = make_study(conditions=[SUGGESTIONS])
    Task.objects.filter(task_set__name=study.config.tasks).update(gold=[])
    (highlight,) = current_trial(join(study)).stimulus.highlights
    assert highlight["suggestions"] == ["turn right", "", "go straight"]


def test_a_script_that_never_looks_is_flagged_and_still_completes():
    study = make_study(ROUTES[:1])
    script, person, absent = join(study), complete(join(study)), join(study)
    actions = [action | {"t": 100} for action in walk_actions(current_trial(script))[1:]]
    send(script, *actions)
    away = [{"kind": "visibility", "visible": False, "t": 0}, {"kind": "visibility", "visible": True, "t": 31_000}]
    send(absent, *away, *walk_actions(current_trial(absent)))
    assert flags_of(study.participants.all()) == {script.id: ["too_fast", "no_looking"], absent.id: ["hidden_tab"]}
    assert {p.status for p in study.participants.all()} == {person.status} == {Participant.Status.COMPLETED}
