"""Every call that we make to Prolific: its form, and what happens when it goes wrong."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from navstudy.models import ProlificStudy
from navstudy.services.trials import enrolment
from tests.support.platforms import FAULTS
from tests.support.prolific import ROUTES

# Prolific's own client and its guide use these, and its description leaves them out.
UNDESCRIBED = {("workspaces/", "limit")}


def story(desk):
    """A study's life. Each step makes its requests and gives the last page; doing one again must be harmless."""
    study, people = desk.study, {}

    def take_part():
        people.update(done=desk.finish("done"), late=desk.finish("late", "TIMED-OUT"))
        enrolment.finish(desk.arrive("left", "AWAITING REVIEW"), "withdrawn")
        return desk.post("reconcile/")

    def ticks(*names):
        return {"participant": [people[name].pseudonym for name in names]}

    def draft():
        ProlificStudy.objects.filter(study=study).update(asked_at=None)  # the wait for a lost draft is over
        return desk.post("listing/", name="A", description="B", places=4, minutes=10, reward=2, devices=["desktop"])

    yield lambda: desk.get("project/")
    yield lambda: desk.post("project/", project="workspace1/")
    yield draft
    yield lambda: desk.post("delete-draft/")
    yield draft
    yield lambda: desk.post("publish/", total=1066)
    yield lambda: desk.post("places/?places=5", total=266)
    yield lambda: desk.post("/pause/")
    yield lambda: desk.post("/resume/")
    take_part()
    yield lambda: desk.post("reconcile/")
    yield lambda: desk.post("approve/", **ticks("done", "late"))
    yield lambda: desk.post("decide/", submission="sessionleft", decision="return")
    yield lambda: desk.post("prepare/", flat="0.30", for_each_success="0")
    yield lambda: desk.post("confirm/", payment=desk.study.payments.values_list("id", flat=True) or desk.prepare())
    yield lambda: desk.post("reconcile/")


def test_our_requests_and_the_mocks_replies_are_as_prolific_describes_them(desk_for, platforms, real_data):
    text = (real_data / "prolific/openapi.json").read_text()
    # Its alternatives overlap, so that no filter at all is "exactly one" of them.
    description = json.loads(text.replace('"oneOf"', '"anyOf"'))
    desk = desk_for(linked=False, quota=4)
    desk.post("project/", project="workspace1/project1")
    desk.draft(countries=["0"], approval_rate=90, approve_automatically="on")
    desk.post("delete-draft/")
    for step in story(desk):
        assert "note bad" not in step()
    assert {(call.method, call.route) for call in platforms.calls} == set(ROUTES)

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": description["components"]}).validate(value)
        return description["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], schema)

    for call in platforms.calls:
        operation = description["paths"][f"/api/v1/{call.route}"][call.method.lower()]
        parameters = [one for one in operation.get("parameters", []) if one["in"] == "query"]
        sent = {name for name in call.query if (call.route, name) not in UNDESCRIBED}
        assert {one["name"] for one in parameters if one.get("required")} <= sent <= {p["name"] for p in parameters}
        if call.body is not None:
            schema = check(call.body, operation["requestBody"])
            assert set(call.body) <= set(schema.get("properties", call.body))
        if call.status != 404:  # the end of a list, which the description leaves out
            check(call.reply, operation["responses"][str(call.status)])


@pytest.mark.parametrize("fault", FAULTS)
def test_each_call_can_go_wrong_and_trying_again_does_everything_once(desk_for, platforms, prolific, impatient, fault):
    """The first call to each route goes wrong, and then the researcher tries that step again."""
    desk, spoiled, told = desk_for(linked=False, quota=4), [], set()

    def spoil_the_first(method, route):
        if (method, route) not in spoiled:
            spoiled.append((method, route))
            return fault

    platforms.fault = spoil_the_first
    impatient(lambda *call: fault == "hang" and call not in spoiled)
    for step in story(desk):
        while True:
            before, page = len(spoiled), step()
            if len(spoiled) == before:
                break
            errors = re.findall(r'class="note bad"[^>]*>(.*?)</p>', page, re.S)
            assert not re.search(r"[{}<>]|Traceback", "".join(errors))
            told.update(spoiled[before:] if errors else [])
    assert set(spoiled) == set(ROUTES)
    # Counting the eligible, and a first look for bonuses that the worker goes on looking for, may fail unsaid.
    assert set(ROUTES) - told <= {("POST", "eligibility-count/"), ("GET", "submissions/{id}/")}
    assert (len(prolific.studies), len(prolific.projects), prolific.published) == (2, 2, 1)
    assert (desk.remote["status"], prolific.balance, desk.study.config.quota) == ("ACTIVE", 100_000 - 1066 - 266, 5)
    assert [row["status"] for row in prolific.submissions.values()] == ["APPROVED", "APPROVED", "AWAITING REVIEW"]
    if fault == "html":  # which may have come from a Prolific that paid, so we wait to see
        assert (prolific.paid, desk.study.payments.get().label) == ([], "Outcome unknown")
    else:
        assert (prolific.paid, desk.study.payments.get().label) == ([("sessiondone", 30), ("sessionlate", 30)], "Paid")
