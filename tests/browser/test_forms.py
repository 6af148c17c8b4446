"""What researchers' pages do for everyone: keep what is typed, act once, and fit a phone."""

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from navstudy.models import Study, Task
from navstudy.services.accounts import issue_token
from navstudy.worker.tasks import run_job
from tests.support.browser import inspect, press
from tests.support.factories import PLAIN, SUGGESTIONS, complete, join, make_draft, make_researcher, make_study, unique


@pytest.fixture
def signed_in(site, new_page):
    def open_as(user, **options):
        page = new_page(base_url=site.url, **options)
        page.on("dialog", lambda question: question.accept())
        page.goto(f"/sign-in/{issue_token(user)}/")
        return page

    return open_as


def test_nothing_typed_is_lost_to_back_an_expired_sign_in_or_a_second_editor(signed_in):
    owner = make_researcher()
    study, page = make_draft(owner=owner, conditions=[PLAIN, SUGGESTIONS]), signed_in(owner)
    design = f"/studies/{study.slug}/design/"
    page.goto(design)
    page.get_by_label("Consent", exact=True).fill("Dr Lee\nRoom 4")
    page.locator(".row.condition").first.get_by_label("At most").fill("0")
    page.locator(".row.condition").first.get_by_role("button").click()
    page.get_by_role("button", name="Add a question", exact=True).dblclick()
    question = page.locator("#questions .row").last
    for label, text in {"Column name": "how easy", "Statement": "How easy?", "Scale": "Poor, Fair, Good"}.items():
        question.get_by_label(label).fill(text)

    press(page, "Planner", "link")
    page.go_back()
    expect(page.get_by_text("Your unsaved changes are back")).to_be_visible()
    press(page, "Save the draft")
    expect(question.get_by_label("Column name")).to_be_focused()
    inspect(page, "faults")
    question.get_by_label("Column name").fill("how_easy")

    Session.objects.all().delete()
    press(page, "Save the draft")
    expect(page.get_by_text("Your sign-in had expired")).to_be_visible()
    other = signed_in(owner)
    other.goto(design)
    other.get_by_label("Title").fill("Their title")
    press(other, "Save the draft")
    page.goto(f"/sign-in/{issue_token(owner)}/")
    page.goto(design)
    press(page, "Save the draft")
    expect(page.get_by_role("alert")).to_contain_text("Their title")
    inspect(page, "conflict")
    press(page, "Save the draft")
    expect(page.get_by_text("Pre-launch check")).to_be_visible()

    config = Study.objects.get(id=study.id).config
    assert (config.title, config.consent, len(config.conditions)) == ("Their title", "Dr Lee\nRoom 4", 1)
    assert [question.labels for question in config.questions[3:]] == [["Poor", "Fair", "Good"]]
    assert page.evaluate("localStorage.length") == 0

    with page.expect_popup() as opened:
        press(page, "Preview oracle")
    expect(opened.value.get_by_text("Preview: not counted")).to_be_visible()
    press(opened.value, "I do not agree", "link")
    expect(opened.value.locator("#code")).to_have_text("PREVIEW")

    page.get_by_role("button", name="Launch").dblclick()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_job(study.jobs.get().id)
    page.get_by_role("button", name="Pause").dblclick(delay=150)
    expect(page.locator("#status")).to_have_text("Paused")
    assert list(study.decisions.values_list("action", flat=True)) == ["Launched", "Paused"]


def test_every_page_fits_a_phone_even_with_very_long_names(signed_in):
    long = "W" * 90
    admin = User.objects.create(username=unique(long), is_superuser=True)
    conditions = [PLAIN | {"name": long}, SUGGESTIONS | {"name": f"{long}2"}]
    study, draft = (
        make(owner=admin, title=long, slug=unique(long[:40]), conditions=conditions)
        for make in (make_study, make_draft)
    )
    people = [complete(join(study), n % 3 > 0) for n in range(4)]
    task = Task.objects.filter(stimuli__condition__study=study).first()
    tabs = [
        "",
        "design/",
        "recruit/",
        "monitor/",
        "participants/",
        f"participants/{people[0].pseudonym}/",
        "analysis/",
        "export/",
    ]
    page = signed_in(admin, viewport={"width": 390, "height": 720})
    too_wide = []
    for path in (
        *[
            "/",
            "/new/",
            "/accounts/",
            "/password/",
            "/planner/?baseline=5&improved=95",
            "/scenes/",
            "/models/",
            "/tasks/",
            "/tasks/generate/",
        ],
        *[
            f"/tasks/{task.task_set_id}/",
            f"/studies/{draft.slug}/",
            f"/studies/{draft.slug}/design/",
            f"/studies/{draft.slug}/plan/",
        ],
        *(f"/studies/{study.slug}/{tab}" for tab in tabs),
    ):
        assert page.goto(path).ok
        if page.evaluate("document.documentElement.scrollWidth") > 390:
            too_wide.append(path)
    assert too_wide == []
