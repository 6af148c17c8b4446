from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from navstudy.models import Participant, Trial
from navstudy.models.participants import new_token
from navstudy.recruitment import Entry
from navstudy.services.export import Selection
from navstudy.services.studies.assignment import Design
from navstudy.services.trials import enrolment
from tests.support.factories import (
    CHECK,
    PLAIN,
    PRACTICE,
    ROUTES,
    SUGGESTIONS,
    complete,
    join,
    make_study,
    make_tasks,
    play,
)

pytestmark = pytest.mark.usefixtures("db")


@st.composite
def designs(draw):
    routes = draw(st.integers(1, 20))
    return Design(
        routes, draw(st.integers(1, 5)), draw(st.integers(1, routes)), draw(st.booleans()), draw(st.integers())
    )


@given(designs(), st.integers(1, 9))
def test_whole_blocks_keep_every_cell_within_one_trial_and_nobody_sees_a_route_twice(design, blocks):
    slots = [design.cells(slot) for slot in range(blocks * design.conditions)]
    assert all(len({cell.route for cell in cells}) == design.routes_each for cells in slots)
    fill = Counter((cell.route, cell.condition) for cells in slots for cell in cells)
    counts = [fill[route, condition] for route in range(design.routes) for condition in range(design.conditions)]
    assert max(counts) - min(counts) <= 1


@pytest.mark.parametrize("conditions", [2, 3, 4, 5])
def test_within_subjects_each_condition_follows_each_other_equally_often(conditions):
    design = Design(10, conditions, conditions, True, 1)
    orders = [design.conditions_of(slot) for slot in range(2 * conditions)]
    assert all(sorted(order) == list(range(conditions)) for order in orders)
    follows = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(follows), set(follows.values())) == (conditions * (conditions - 1), {2})


def test_the_seed_fixes_the_slots():
    rows = [[Design(20, 5, 3, False, seed).row(slot) for slot in range(5)] for seed in (7, 4)]
    assert rows == [[2, 4, 1, 0, 3], [2, 1, 0, 4, 3]]


def test_several_instructions_for_one_route_take_turns_and_never_meet():
    records = [record | {"instr_id": f"{record['instr_id']}-{n}", "path_id": n} for record in ROUTES[:2] for n in "abc"]
    study = make_study(records, routes_per_participant=2)
    shown = [[trial.stimulus.task for trial in join(study).trials.all()] for _ in range(3)]
    assert all(len({task.route for task in tasks}) == 2 for tasks in shown)
    assert len({task.instr_id for tasks in shown for task in tasks}) == 6


def join_and_hang_up(study):
    try:
        return join(study)
    finally:
        connection.close()


def test_thirty_join_at_once_half_of_one_arm_drops_out_and_every_cell_ends_on_target():
    study = make_study(conditions=[PLAIN, SUGGESTIONS], routes_per_participant=2, quota=30)
    with ThreadPoolExecutor(30) as pool:
        people = list(pool.map(join_and_hang_up, [study] * 30))
    with pytest.raises(enrolment.NoRoom):
        join(study)
    dropouts = [person for person in people if person.condition.name == "oracle"][:7]
    for person in people:
        if person not in dropouts:
            complete(person)
    study.participants.update(joined_at=timezone.now() - timedelta(minutes=61))
    for _ in dropouts:
        complete(join(study))
    late = complete(dropouts[0])

    held = Trial.objects.filter(participant__study=study, participant__holds_slot=True, finished=True)
    fill = Counter(held.values_list("stimulus__condition", "stimulus__task"))
    assert (len(fill), set(fill.values())) == (12, {5})
    assert [person for person in study.participants.all() if person.extra] == [late]
    assert Selection(study).trials().counted().filter(participant=late).count() == 2


def test_someone_past_the_time_limit_keeps_their_slot_if_nobody_needed_it():
    study = make_study(quota=1)
    slow = join(study)
    study.participants.update(joined_at=timezone.now() - timedelta(hours=5))
    assert not complete(slow).extra
    assert not enrolment.has_room(study)


def test_consenting_twice_makes_one_participant():
    study, token = make_study(), new_token()
    assert enrolment.join(study, token) == enrolment.join(study, token)
    assert join(study, "worker-1") == join(study, "worker-1")


def test_a_second_person_at_one_browser_gets_their_own_record():
    study, token = make_study(), new_token()
    first, second = enrolment.join(study, token, Entry("one")), enrolment.join(study, token, Entry("two"))
    assert first.token != second.token


def test_failing_every_practice_attempt_screens_out_and_frees_the_slot():
    study = make_study(practice=make_tasks(PRACTICE), quota=1)
    person = join(study)
    play(person, succeed=False)
    assert person.status == Participant.Status.ACTIVE
    play(person, succeed=False)
    assert person.status == Participant.Status.SCREENED_OUT
    assert join(study).slot == person.slot


@pytest.mark.parametrize(("ends", "status"), [(False, "completed"), (True, "failed_check")])
def test_a_failed_check_task_ends_the_study_only_if_the_researcher_says_so(ends, status):
    person = join(make_study(check_tasks=make_tasks(CHECK), end_on_failed_check=ends))
    assert complete(person, succeed=False).status == status


def test_a_preview_takes_no_slot_and_stays_out_of_the_results():
    study = make_study(quota=1)
    preview = enrolment.start_preview(study.conditions.get())
    Participant.objects.filter(id=preview.id).update(tab="the-only-tab")
    complete(preview)
    assert not Selection(study).trials().exists()
    assert enrolment.has_room(study)
