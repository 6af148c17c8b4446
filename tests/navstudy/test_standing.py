import re
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from navstudy.models import Participant
from navstudy.models.participants import RETURN_EXCLUSION
from navstudy.services.studies.assignment import Design
from navstudy.services.trials import enrolment, exclusions
from navstudy.services.trials.tally import tallies_by_condition, tally_of
from tests.support.factories import PLAIN, SUGGESTIONS, complete, join, make_researcher, make_study, play

pytestmark = pytest.mark.usefixtures("db")


def shown(client, study, page, element):
    html = client.get(f"/studies/{study.slug}/{page}").text
    return " ".join(re.sub("<.*?>", " ", re.search(rf'<(\w+) id="{element}">(.*?)</\1>', html, re.S)[2]).split())


def test_excluding_one_of_eight_completers_opens_a_place_on_every_page(client_for):
    study = make_study(owner=make_researcher(), quota=8)
    client, people = client_for(study.owner), [complete(join(study)) for _ in range(8)]
    exclusions.exclude(people[0], "Too fast", study.owner)
    for page in ("", "monitor/"):
        assert [shown(client, study, page, name) for name in ("completed", "open-places")] == ["7 of 8", "1"]
    complete(join(study))
    exclusions.reinstate(people[0], study.owner)
    for page in ("", "monitor/"):
        assert [shown(client, study, page, name) for name in ("completed", "open-places")] == ["8 of 8", "0"]
    assert (tally_of(study).extra, tally_of(study).joined) == (1, 9)


def test_walkers_who_returned_or_timed_out_on_the_platform_have_left():
    study = make_study()
    people = [study.participants.filter(id=join(study).id) for _ in range(4)]
    people[0].update(platform_status="RETURNED", exclusion=RETURN_EXCLUSION)
    people[1].update(platform_status="TIMED-OUT")
    people[2].update(joined_at=timezone.now() - timedelta(minutes=61))
    assert [person.get().standing for person in people] == ["returned", "left", "left", "walking"]
    tally = tally_of(study)
    assert (tally.walking, tally.left, tally.dropout) == (1, 3, 1)


def test_within_subjects_the_conditions_dropouts_add_up_to_the_overall_one(client_for):
    conditions = [PLAIN, SUGGESTIONS]
    study = make_study(owner=make_researcher(), conditions=conditions, design="within", routes_per_participant=2)
    people = [join(study) for _ in range(7)]
    play(people[0])
    for person in people[:4]:
        enrolment.finish(person, Participant.Status.WITHDRAWN)
    for person in people[4:]:
        complete(person)
    assert sum(tally.dropout for _, tally in tallies_by_condition(study)) == pytest.approx(4 / 7)
    assert shown(client_for(study.owner), study, "monitor/", "overall") == "Overall 7 3 0 0 0 4 57%"


@given(st.integers(1, 12), st.integers(1, 4), st.integers(1, 12), st.integers(1, 40))
def test_the_monitors_targets_are_what_the_slots_give(routes, conditions, each, quota):
    design = Design(routes, conditions, min(each, routes), False, 3)
    walked = Counter(cell.route for slot in range(0, quota, conditions) for cell in design.cells(slot))
    assert design.uses(quota) == [walked[route] for route in range(routes)]
