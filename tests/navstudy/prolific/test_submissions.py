import re
from datetime import timedelta

import pytest
from django.utils import timezone

from navstudy.models import ProlificStudy, Study
from navstudy.recruitment import Entry
from navstudy.services.pay import arrivals, upkeep
from navstudy.services.trials import enrolment, exclusions
from navstudy.services.trials.tally import tally_of
from tests.support.factories import CHECK, complete, join, make_study, make_tasks, play, send, task_record


def ticked(page):
    return set(re.findall(r'name="participant" value="(\w+)" checked', page))


def consent(client, study, name):
    link = f"/s/{study.slug}/?PROLIFIC_PID=pid{name}&SESSION_ID=session{name}"
    if "The study is full" not in client.get(link).text:
        client.post(link)
    return study.participants.filter(external_id=f"pid{name}").first()


def test_reconciling_reads_every_page_and_frees_the_slots_of_returns_and_time_outs(desk_for, prolific):
    desk = desk_for(quota=5)
    people = [desk.finish(0), desk.finish(1, "RETURNED"), desk.arrive(2, "TIMED-OUT"), desk.arrive(3, "SOMETHING NEW")]
    join(desk.study, "pid4", "session4")
    prolific.submit("stranger", "AWAITING REVIEW")
    assert "sessionstranger" in desk.post("reconcile/")
    assert [(p.platform_status, p.holds_slot, p.standing) for p in desk.study.participants.all()] == [
        ("AWAITING REVIEW", True, "completed"),
        ("RETURNED", False, "returned"),
        ("TIMED-OUT", False, "left"),
        ("SOMETHING NEW", True, "walking"),
        ("NOT ON PROLIFIC", True, "walking"),
    ]
    assert [join(desk.study, f"new{n}", "s").slot for n in range(2)] == [1, 2]
    assert not enrolment.has_room(desk.study)
    assert complete(people[2]).extra


def test_the_token_follows_no_link_off_the_api(desk, prolific, platforms):
    desk.arrive(0), desk.arrive(1)
    prolific.root = f"{platforms.url}/elsewhere"
    assert "gets no token" in desk.post("reconcile/")


def test_a_return_that_is_undone_is_counted_again_but_a_researchers_exclusion_stands(desk, prolific):
    people = [desk.finish(n, "RETURNED") for n in range(2)]
    exclusions.exclude(people[1], "Too fast", desk.owner)
    desk.post("reconcile/")
    for n in range(2):
        prolific.submit(n, "AWAITING REVIEW")
    desk.post("reconcile/")
    assert [person.standing for person in desk.study.participants.all()] == ["completed", "excluded"]


@pytest.mark.parametrize(
    ("study_id", "error"), [("typo", "has no study typo"), ("other", "“Another study” on Prolific is not this study")]
)
def test_a_wrong_study_id_is_an_error_and_changes_nothing_on_either_side(desk, prolific, study_id, error):
    desk.finish(0)
    desk.post("reconcile/")
    prolific.make_by_hand("other", "another", name="Another study")
    desk.post("", **{"recruitment-prolific_study_id": study_id, "recruitment-currency": "USD"})
    page = desk.post("reconcile/")
    assert error in page and "up to date" not in page
    assert desk.study.participants.get().platform_status == "AWAITING REVIEW"
    assert error in desk.post("/close/")
    assert prolific.studies["other"]["status"] == "ACTIVE"


def test_a_replacement_gets_the_returned_place_at_once_and_a_forged_link_gets_none(desk_for, prolific, client_for):
    desk = desk_for(quota=2)
    desk.arrive(0), desk.arrive(1)
    assert consent(client_for(), desk.study, "forged") is None
    prolific.submit(1, "RETURNED"), prolific.submit(2), prolific.submit(3)
    replacement, beyond_the_quota = (consent(client_for(), desk.study, name) for name in (2, 3))
    assert [(p.slot, p.holds_slot) for p in (replacement, beyond_the_quota)] == [(1, True), (2, False)]
    assert desk.study.participants.get(external_id="pid0").holds_slot


@pytest.mark.parametrize("fault", ["no token", "hang", "html"])
def test_a_replacement_is_admitted_when_prolific_cannot_be_asked(desk_for, platforms, client_for, monkeypatch, fault):
    monkeypatch.setattr(arrivals, "WAIT_SECONDS", 0.3)
    design = {"quota": 2, "routes_per_participant": 2}
    study = (
        make_study(recruitment={"platform": "prolific"}, **design) if fault == "no token" else desk_for(**design).study
    )
    platforms.fault = lambda method, route: fault
    busy, gone = (join(study, f"pid{n}", f"session{n}") for n in range(2))
    play(gone)
    send(busy, {"kind": "show", "width": 900, "height": 600, "fov": 1.6})
    replacement = consent(client_for(), study, 2)
    assert (replacement.slot, replacement.holds_slot) == (gone.slot, True)
    complete(busy), complete(join(study, "pid2", "session2"))
    assert consent(client_for(), study, 3)
    assert complete(join(study, "pid3", "session3")).extra
    assert tally_of(study).completed == 2


def test_a_full_study_on_another_platform_and_a_paused_one_still_turn_people_away(desk_for):
    plain, desk = make_study(quota=1), desk_for(quota=1)
    join(plain), desk.arrive(0), desk.prolific.submit(1)
    desk.post("/pause/")
    for study in (plain, desk.study):
        assert not arrivals.may_join(study, Entry("pid1", "session1"))
        with pytest.raises(enrolment.NoRoom):
            arrivals.admit(study, "token", Entry("pid1", "session1"))


def test_upkeep_asks_when_due_and_logs_a_lasting_failure_once(desk, prolific, platforms, caplog):
    Study.objects.exclude(id=desk.id).filter(stored_config__recruitment__platform="prolific").update(launched_at=None)
    person = desk.arrive(0, "TIMED-OUT")
    upkeep.keep_up()
    asked = len(platforms.calls)
    upkeep.keep_up()
    assert (len(platforms.calls), desk.study.participants.get(id=person.id).standing) == (asked, "left")
    platforms.fail("submissions/", "html")
    for _ in range(2):
        ProlificStudy.objects.update(tried_at=timezone.now() - timedelta(minutes=1))
        upkeep.keep_up()
    assert caplog.text.count("not in step with Prolific") == 1
    assert "The last check failed. Prolific answered with a web page" in desk.get()


def test_unticked_people_stay_unticked_after_a_failure_and_sent_approvals_are_not_offered_again(desk, platforms):
    names = [desk.finish(n).pseudonym for n in range(5)]
    assert ticked(desk.post("reconcile/")) == set(names)
    platforms.fail("submissions/bulk-approve/", "refuse")
    page = desk.post("approve/", participant=names[:3], offered=" ".join(names))
    assert "0 of 3 approvals were sent, and 3 were not" in page
    assert ticked(page) == set(names[:3])
    platforms.mend()
    desk.prolific.delayed = []
    assert "approve 3 submissions" in desk.post("approve/", participant=names[:3], offered=" ".join(names))
    page = desk.post("reconcile/")  # Prolific has not got round to them
    assert [name in page for name in names] == [False] * 3 + [True] * 2
    assert not ticked(page)
    desk.prolific.catch_up()
    desk.post("reconcile/"), desk.post("reconcile/")
    assert desk.ledger() == [("approval_sent", 150, "USD")] * 3 + [("approved", 150, "USD")] * 3


@pytest.mark.parametrize("approves", [True, False])
def test_someone_who_completed_here_and_timed_out_there_is_named_first_and_paid_once(desk, prolific, approves):
    prolific.approves_time_outs = approves
    punctual, late = desk.finish(0), desk.finish(1, "TIMED-OUT")
    page = desk.post("reconcile/")
    assert (
        page.index("1 completed here, and is not being paid") < page.index(late.pseudonym) < page.index("On Prolific")
    )
    page = desk.post("approve/", participant=[late.pseudonym], offered=late.pseudonym)
    assert ("can be paid by bonus" in page) != approves
    assert ticked(page) == {punctual.pseudonym} | (set() if approves else {late.pseudonym})
    for _ in range(2):
        desk.post("reward/", participant=[late.pseudonym])
        page = desk.post("confirm/", payment=list(desk.study.payments.values_list("id", flat=True)))
    assert "not being paid" not in page
    assert (prolific.submissions["session1"]["status"], prolific.paid) == (
        ("APPROVED", []) if approves else ("TIMED-OUT", [("session1", 150)])
    )
    desk.post("confirm/", payment=desk.prepare("1.50"))
    assert prolific.paid.count(("session1", 150)) == (1 if approves else 2)  # the reward does not use up the bonus


def test_only_two_failed_checks_end_the_study_and_allow_a_rejection(desk_for, prolific):
    checks = make_tasks([*CHECK, task_record("second-check", ["at-2-3", "at-1-3", "at-0-3"], gold_spans=[])])
    desk = desk_for(check_tasks=checks, checks_per_participant=2, end_on_failed_check=True, routes_per_participant=2)
    careless, unlucky = desk.finish(0, succeed=False), desk.arrive(1, "AWAITING REVIEW")
    assert len({trial.stimulus.task for trial in unlucky.trials.filter(stimulus__role="check")}) == 2
    while not unlucky.trials.filter(stimulus__role="check", passed=False):
        play(unlucky, succeed=False)
    assert (careless.status, unlucky.status) == ("failed_check", "active")
    assert desk.post("reconcile/").count('value="reject"') == 1
    assert "only after two failed checks" in desk.post("decide/", submission="session1", decision="reject")
    desk.post("decide/", submission="session1", decision="return")
    assert "decided already" in desk.post("decide/", submission="session1", decision="return")
    desk.post("decide/", submission="session0", decision="reject")
    desk.post("reconcile/")
    assert prolific.submissions["session0"]["status"] == "REJECTED"
    assert prolific.submissions["session1"]["return_requested"]
    assert [action for action, *_ in desk.ledger()] == ["return_requested", "rejected"]
