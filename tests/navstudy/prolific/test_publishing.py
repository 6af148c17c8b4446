import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import ProlificStudy
from navstudy.recruitment import prolific_api
from navstudy.services.pay import publishing
from navstudy.services.trials import exclusions
from navstudy.worker.tasks import run_job
from tests.support.factories import PLAIN, SUGGESTIONS, make_draft
from tests.support.platforms import STUDY_ID


@pytest.fixture
def desk(desk_for):
    return desk_for(linked=False, quota=4, time_limit_minutes=20)


def drafts(prolific):
    return [study for study in prolific.studies.values() if study["id"] != STUDY_ID]


def test_the_draft_has_the_link_the_time_limit_the_filters_and_an_action_for_each_code(desk, prolific):
    prolific.currency = "GBP"
    assert "The lab: Navigation" in desk.get("project/")
    page = desk.draft(countries=["0", "1"], languages=["19"], approval_rate=95, earlier_studies=[STUDY_ID])
    for figure in ('"total">8.00 <small>GBP', '"balance">1,000.00', '"hourly">9.00', "Publish for 8.00 GBP"):
        assert figure in page
    remote, config = desk.remote, desk.study.config
    assert remote["external_study_url"].startswith(f"http://127.0.0.1/s/{config.slug}/?PROLIFIC_PID={{{{%PROLIFIC_PID%")
    assert remote["description"] == "<p>Follow &lt;b&gt;directions&lt;/b&gt;.</p><p>Then rate.</p>"
    assert (remote["reward"], config.recruitment.reward, config.recruitment.currency) == (150, 1.5, "GBP")
    assert remote["maximum_allowed_time"] == config.time_limit_minutes == 29  # the least that 10 minutes allow
    assert {one["filter_id"]: one.get("selected_values") or one["selected_range"] for one in remote["filters"]} == {
        "current-country-of-residence": ["0", "1"],
        "fluent-languages": ["19"],
        "previous_studies_blocklist": [STUDY_ID],
        "approval_rate": {"lower": 95, "upper": 100},
    }
    actions = {code["code"]: code["actions"][0]["action"] for code in remote["completion_codes"]}
    assert {exit: actions[code] for exit, code in config.codes} == {
        **dict.fromkeys(["completed", "failed_check"], "MANUALLY_REVIEW"),
        **dict.fromkeys(["no_consent", "incompatible", "screened_out"], "REQUEST_RETURN"),
    }
    assert (remote["status"], prolific.balance) == ("UNPUBLISHED", 100_000)


def test_pay_below_prolifics_minimum_is_refused_beside_the_reward(desk, prolific):
    assert "For 10 minutes, Prolific's minimum is 1.34" in desk.draft(reward="1.33")
    assert not drafts(prolific)


def test_saving_again_edits_the_draft_and_a_deleted_one_can_be_made_anew(desk, prolific):
    desk.draft()
    desk.draft(places=6)
    assert [draft["total_available_places"] for draft in drafts(prolific)] == [6]
    desk.post("delete-draft/")
    assert not drafts(prolific)
    desk.draft()
    assert len(drafts(prolific)) == 1


def test_a_project_of_our_own_is_made_once(desk, prolific):
    for _ in range(2):
        desk.post("project/", project="workspace1/")
    assert [project["title"] for project in prolific.projects] == ["Navigation", "navstudy"]


class Crash(BaseException):
    pass


@contextlib.contextmanager
def dying_after(monkeypatch, call, study):
    """As a killed process does, this leaves the study marked as busy, until that mark runs out."""
    real = getattr(prolific_api.ProlificApi, call)

    def die(*arguments):
        real(*arguments)
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(prolific_api.ProlificApi, call, die)
        yield
    ProlificStudy.objects.filter(study=study).update(busy_until=timezone.now() - timedelta(seconds=1))


def test_a_crash_never_creates_or_publishes_twice(desk, prolific, monkeypatch):
    with dying_after(monkeypatch, "create_study", desk.study):
        desk.draft()
    desk.draft()
    with dying_after(monkeypatch, "transition", desk.study):
        desk.post("publish/", total=800)
    assert "already published" in desk.post("publish/", total=800)
    assert (len(drafts(prolific)), prolific.published, prolific.balance) == (1, 1, 99_200)


def test_a_draft_that_may_still_be_on_its_way_is_waited_for(desk, prolific, platforms):
    platforms.fail("studies/", "drop", "POST")
    assert "may have made the draft" in desk.draft()
    platforms.mend()
    assert "Save again in two minutes" in desk.draft()
    ProlificStudy.objects.filter(study=desk.study).update(asked_at=timezone.now() - timedelta(minutes=3))
    desk.draft()
    assert len(drafts(prolific)) == 1


def test_eight_requests_at_once_publish_once(desk, prolific, platforms):
    desk.draft()
    study, together = desk.study, threading.Barrier(8)

    def click(_):
        with contextlib.closing(connection), contextlib.suppress(InputError):
            together.wait()
            return publishing.publish(study, 800, "http://127.0.0.1/s/x/", desk.owner)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(click, range(8))).count(True) == 1
    assert sum(call.body == {"action": "PUBLISH"} for call in platforms.calls) == 1


def test_publishing_needs_the_present_total_the_funds_and_an_open_study(desk_for, prolific):
    desk = desk_for(linked=False, quota=2, make=make_draft)
    assert "must be launched and open" in desk.draft()
    assert "must be launched and open" in desk.post("publish/", total=800)
    desk.post("/launch/")
    assert "must be launched and open" in desk.post("publish/", total=800)
    run_job(desk.study.jobs.get().id)
    assert "The total has changed to 8.00 USD" in desk.post("publish/", total=799)
    prolific.balance = 799
    assert "balance is too low" in desk.post("publish/", total=800)
    assert prolific.published == 0
    prolific.balance = 800
    desk.post("", **{"codes-completed": "CHANGED"})
    desk.post("publish/", total=800)
    assert (desk.remote["status"], desk.remote["completion_codes"][0]["code"]) == ("ACTIVE", "CHANGED")
    assert desk.study.config.quota == 4
    desk.post("", **{"codes-completed": "TOO LATE"})
    assert desk.study.config.codes.completed == "CHANGED"


def test_an_address_on_this_machine_is_never_published_to_real_people():
    assert publishing.unreachable("http://127.0.0.1:8000/s/x/", "https://api.example")
    assert not publishing.unreachable("https://study.example/s/x/", "https://api.example")


def test_pause_resume_and_close_act_on_both_sides(desk, platforms):
    desk.draft()
    desk.post("publish/", total=800)
    for action, here, there in [("pause", "paused", "PAUSED"), ("resume", "open", "ACTIVE")] * 2:
        desk.post(f"/{action}/")
        desk.post(f"/{action}/")
        assert (desk.study.status, desk.remote["status"]) == (here, there)
    platforms.fail("studies/{id}/transition/", "refuse")
    page = desk.post("/close/")
    assert "closed here, but Prolific may not have followed. Prolific refused: Not today." in page
    assert "Make Prolific match" in page
    platforms.mend()
    assert "Make Prolific match" not in desk.post("match/")
    assert desk.remote["status"] == "COMPLETED"
    assert "has ended on Prolific" in desk.post("/resume/")


def test_more_places_are_confirmed_added_once_and_cover_exclusions(desk_for, prolific):
    desk = desk_for(quota=2, conditions=[PLAIN, SUGGESTIONS])
    exclusions.exclude(desk.finish(0), "Too fast", desk.owner)
    desk.finish(1)
    desk.remote["status"] = "AWAITING REVIEW"
    assert "Add the places for 6.00 USD" in desk.post("/quota/", quota=4)
    assert (desk.study.config.quota, desk.remote["total_available_places"]) == (2, 2)
    assert "cost has changed" in desk.post("places/?places=5&quota=4", total=200)
    for _ in range(2):
        desk.post("places/?places=5&quota=4", total=600)
    assert (desk.study.config.quota, desk.remote["total_available_places"], prolific.balance) == (4, 5, 99_400)
    assert desk.remote["status"] == "ACTIVE"
    assert "cannot be lowered" in desk.post("/quota/", quota=2)


def test_a_place_that_was_returned_after_recruiting_ended_can_be_refilled(desk_for):
    desk = desk_for(quota=2)
    desk.finish(0), desk.finish(1, "RETURNED")
    desk.remote["status"] = "AWAITING REVIEW"
    assert "1 place is open here" in desk.post("reconcile/")
    desk.post("match/")
    assert desk.remote["status"] == "ACTIVE"


@pytest.mark.parametrize(
    "pasted",
    [
        " 64f0c1 ",
        "https://app.prolific.com/researcher/workspaces/studies/64f0c1",
        "app.prolific.com/researcher/workspaces/studies/64f0c1/submissions?page=2",
    ],
)
def test_a_study_made_by_hand_is_linked_by_its_id_or_its_address(desk, pasted):
    desk.post("", **{"recruitment-prolific_study_id": pasted, "recruitment-currency": "USD"})
    assert desk.study.config.recruitment.prolific_study_id == "64f0c1"
