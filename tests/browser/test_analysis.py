"""A researcher reads results, takes the report away, and plans the next study."""

import random
import zipfile

import pytest
from playwright.sync_api import expect

from navstudy.services.accounts import issue_token
from navstudy.services.studies import lifecycle
from navstudy.services.trials import exclusions
from navstudy.worker.tasks import run_job
from tests.support.browser import downloaded, inspect, press, serious_violations
from tests.support.commands import wait_for
from tests.support.factories import (
    PLAIN,
    ROUTES,
    SUGGESTIONS,
    complete,
    current_trial,
    join,
    make_draft,
    make_researcher,
    make_study,
    play,
)


@pytest.fixture
def signed_in(site, new_page):
    user, page = make_researcher(), new_page()
    page.goto(f"{site.url}/sign-in/{issue_token(user)}/")
    return user, page


def fits_a_phone(page):
    page.set_viewport_size({"width": 480, "height": 800})
    return page.evaluate("document.querySelector('main').scrollWidth <= 480")


def test_a_researcher_reads_a_measure_and_downloads_a_report_that_stands_alone(site, signed_in, chromium, tmp_path):
    user, page = signed_in
    study = make_study(
        owner=user, conditions=[PLAIN, SUGGESTIONS | {"name": "<b>oracle</b>"}], routes_per_participant=2
    )
    for number in range(6):
        complete(join(study), succeed=number > 1)
    page.goto(f"{site.url}/studies/{study.slug}/analysis/")
    page.get_by_role("link", name="Navigation error").click()
    expect(page.get_by_role("heading", name="Exploratory contrasts: Navigation error")).to_be_visible()
    expect(page.locator("svg.plot").first).to_contain_text("<b>oracle</b>")
    assert not serious_violations(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download report").click()
    download.value.save_as(tmp_path / "report.html")
    assert fits_a_phone(page)

    with chromium.new_context(offline=True) as context:
        report = context.new_page()
        report.goto((tmp_path / "report.html").as_uri())
        expect(report.get_by_text("We analysed 12 trials from 6 participants")).to_be_visible()
        expect(report.locator("svg.plot")).to_have_count(16)
        assert not serious_violations(report)


def test_a_researcher_writes_a_plan_and_the_analysis_leads_with_it(site, signed_in):
    user, page = signed_in
    tagged = [
        task | {"tags": {"floor": "upstairs" if number % 2 else "downstairs"}} for number, task in enumerate(ROUTES)
    ]
    study = make_draft(tagged, user, conditions=[PLAIN, SUGGESTIONS], design="within", routes_per_participant=6)
    page.goto(f"{site.url}/studies/{study.slug}/")
    press(page, "Write the plan", "link")
    page.get_by_label("Hypothesis").fill("Suggestions help people reach the goal.")
    page.get_by_label("Smallest effect").fill("10")
    page.get_by_label("Did not complete").check()
    press(page, "Save the plan")
    assert "10 points" in downloaded(page, "Download the preregistration").read_text()
    inspect(page, "plan")

    lifecycle.launch(study)
    chance = random.Random(1)
    for _ in range(12):
        person = join(study)
        while trial := current_trial(person):
            play(person, chance.random() < (0.9 if trial.stimulus.condition.number else 0.4))
    exclusions.exclude(person, "Told us that they were interrupted", user)
    press(page, "Analysis", "link")
    expect(page.locator("#answer")).to_contain_text("Success was higher with “oracle” than with “plain”.")
    expect(page.locator("#answer")).to_contain_text("A researcher excluded 1 participant")
    page.get_by_label("Split by").select_option("task:floor")
    press(page, "Show")
    expect(page.get_by_role("heading", name="Interaction with the task's floor")).to_be_visible()
    page.get_by_text("Who was analysed").click()
    assert "Excluded by a researcher" in downloaded(page, "Flow of participants as SVG").read_text()
    inspect(page, "analysis")

    press(page, "Export", "link")
    press(page, "Results without the logs")
    with page.expect_download() as download:
        run_job(wait_for(study.jobs.filter(kind="export").first).id)
    assert "preregistration.md" in zipfile.ZipFile(download.value.path()).namelist()
    inspect(page, "export")


def test_the_planner_answers_for_both_designs_and_marks_a_bad_field(site, signed_in):
    _, page = signed_in
    page.goto(f"{site.url}/planner/?improved=95")
    page.get_by_label("Participants", exact=True).fill("60")
    page.get_by_role("button", name="Simulate").click()
    for design in ("#between", "#within"):
        expect(page.locator(design)).to_contain_text("Power with 60 participants")
    assert not serious_violations(page)
    assert fits_a_phone(page)
    page.get_by_label("Routes", exact=True).fill("3")
    page.get_by_role("button", name="Simulate").click()
    expect(page.get_by_label("Routes each")).to_have_attribute("aria-invalid", "true")
