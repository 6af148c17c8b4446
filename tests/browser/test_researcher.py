"""A new researcher's whole way, without a terminal."""

import csv
import io
import json
import re
import signal
import tomllib
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navstudy.services.accounts import issue_token
from navstudy.services.studies.study_file import parse_config
from tests.support.browser import Walker, downloaded, inspect, press
from tests.support.commands import Site, run
from tests.support.factories import complete, join, make_researcher, make_study, write_json
from tests.support.platforms import TOKEN

DEMO = Path(__file__).parents[2] / "navstudy/demo"
HOUSE = SceneFolder(DEMO)["linden"]
RECORDS = json.loads((DEMO / "tasks.json").read_text())
ROUTES = {task.instruction: HOUSE.walk(task.path) for task in read_tasks(DEMO / "tasks.json")}
SELECT_FIRST_WORD = """() => {
  const text = document.createTreeWalker(document.querySelector("#instruction"), NodeFilter.SHOW_TEXT).nextNode();
  getSelection().setBaseAndExtent(text, 0, text, text.data.indexOf(" "));
}"""


def upload_and_review(page, tmp_path):
    wrong = next(record for record in RECORDS if record["gold_spans"] and record["gold_spans"][0]["start"] > 10)
    good = [
        wrong | {"gold_spans": None},
        *[record for record in RECORDS if record is not wrong and record["gold_spans"]][:3],
    ]
    press(page, "Tasks", "link")
    for records in ([good[0], good[1] | {"heading": 260}], good):
        page.get_by_label("Task file").set_input_files(write_json(tmp_path / "routes.json", records))
        page.get_by_label("Name of the set").fill("house routes")
        press(page, "Upload")
        if records is not good:
            expect(page.get_by_role("alert")).to_contain_text(re.compile(r"record 2 .* probably degrees"))
            inspect(page, "upload")
    press(page, "Run the detector")
    expect(page.get_by_text("Detector", exact=True)).to_be_visible(timeout=600_000)
    inspect(page, "tasks")

    press(page, wrong["instr_id"], "link")
    expect(page.locator("#viewer")).to_have_attribute("aria-busy", "false")
    inspect(page, "review")
    accepted = page.locator("#instruction mark").all_text_contents()
    page.evaluate(SELECT_FIRST_WORD)
    press(page, "Mark the selected words as wrong")
    press(page, "Save as gold labels")
    expect(page.get_by_role("alert")).to_contain_text("needs a correction")
    page.get_by_label("Correction of").first.fill("Go | Head")
    press(page, "Save as gold labels")
    press(page, "house routes", "link")
    gold = json.loads(downloaded(page, "Download").read_text().splitlines()[0])["gold_spans"]
    assert (gold[0]["start"], gold[0]["corrections"]) == (0, ["Go", "Head"])
    assert [wrong["instruction"][span["start"] : span["end"]] for span in gold[1:]] == accepted


def design(page):
    press(page, "Planner", "link")
    expect(page.get_by_role("img").last).to_be_visible()
    inspect(page, "planner")
    press(page, "Studies", "link")
    press(page, "New study", "link")
    inspect(page, "templates")
    page.get_by_role("link", name="HEAR's five conditions").click()
    fields = {"Title": "Finding your way", "Name in the link": "pilot", "Routes per participant": "2", "Quota": "3"}
    for label, value in (fields | {"Reward for each participant": "1.5"}).items():
        page.get_by_label(label).fill(value)
    for label, value in {"Tasks": "house routes", "Design": "within", "Platform": "prolific"}.items():
        page.get_by_label(label, exact=True).select_option(value)
    for row in (1, 3, 4):
        page.locator(".row.condition").nth(row).get_by_role("button").click()
    press(page, "Add a question")
    page.locator(".row.question").last.get_by_label("Column name").fill("liked")
    page.locator(".row.question").last.get_by_label("Statement or question").fill("I **liked** this house.")
    inspect(page, "design")
    press(page, "Save the draft")
    expect(page.locator(".problems")).to_contain_text("cannot be shared evenly among 2 conditions")
    expect(page.get_by_role("button", name="Launch")).to_be_disabled()
    press(page, "Design", "link")
    page.get_by_label("Quota").fill("2")
    press(page, "Save the draft")

    press(page, "Design", "link")
    made = parse_config(tomllib.loads(downloaded(page, "Download as TOML").read_text()))
    conditions = [{"name": "none"}, {"name": "suggestions", "highlights": "detector", "suggestions": True}]
    typed = {"slug": "pilot", "title": "Finding your way", "tasks": "house routes", "design": "within", "quota": 2}
    typed |= {
        "routes_per_participant": 2,
        "conditions": conditions,
        "recruitment": {"platform": "prolific", "reward": 1.5},
    }
    questions = [*parse_config(typed).questions, {"id": "liked", "text": "I **liked** this house."}]
    assert made == parse_config(typed | {"questions": questions, "codes": made.codes})
    return made


def rehearse_and_launch(page):
    press(page, "Overview", "link")
    with page.expect_popup() as preview:
        press(page, "Preview suggestions")
    expect(preview.value.get_by_text("Preview: not counted")).to_be_visible()
    press(preview.value, "I agree, start the study")
    Walker(preview.value).ready("Route 1 of 2").page.close()
    page.get_by_label("Simulated participants").fill("24")
    press(page, "Start a dry run")
    expect(page.get_by_text("24 simulated")).to_be_visible(timeout=120_000)
    inspect(page, "draft")
    press(page, "Their analysis", "link")
    expect(page.get_by_role("main")).to_contain_text(re.compile("simulated", re.IGNORECASE))
    inspect(page, "simulated")
    press(page, "Overview", "link")
    press(page, "Launch")
    expect(page.locator("#status")).to_have_text("Open")
    press(page, "Recruit", "link")
    page.get_by_label("API or credit token").fill(TOKEN)
    page.get_by_label("Accept only links that Prolific has signed").check()
    press(page, "Save the settings")
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    link = page.locator("#link").text_content().partition("?")[0]
    publish(page)
    return link


def publish(page):
    press(page, "Create the study on Prolific", "link")
    press(page, "Continue")
    page.get_by_label("Description").fill("Follow two sets of directions through photographs of a house.")
    page.get_by_label("Estimated minutes").fill("8")
    page.get_by_label("Find in: Living in").fill("united")
    expect(page.get_by_label("Country 2")).to_be_hidden()
    for name in ("United Kingdom", "English"):
        page.get_by_label(name).check()
    inspect(page, "listing")
    press(page, "Save the draft on Prolific")
    inspect(page, "publish")
    press(page, "Publish for 4.00 USD")
    expect(page.locator("#prolific-status")).to_have_text("Active")
    expect(page.get_by_label("Prolific study id")).to_be_disabled()


def take_part(walker, name, platforms):
    for number in (1, 2):
        walker.ready(f"Route {number} of 2")
        if walker.page.locator("[data-highlight]").count():
            walker.picture()
            walker.page.locator("[data-highlight]").first.click()
            inspect(walker.page, "participant", full_page=False)
            walker.page.get_by_role("menuitemradio").first.click()
        walker.walk(ROUTES["".join(segment["text"] for segment in walker.state["segments"])][1:])
        walker.stop()
        walker.rate(["Agree"] * 4)
    press(walker.page, "Return to Prolific", "link")
    expect(walker.page.get_by_text("Submission received")).to_be_visible()
    platforms.prolific.submit(name, "AWAITING REVIEW")


def replay_and_exclude(page):
    press(page, "Participants", "link")
    inspect(page, "participants")
    page.locator("tbody a").first.click()
    page.get_by_role("row", name="suggestions").get_by_role("link", name="Replay").click()
    before, start = page.locator("#instruction").text_content(), page.locator("#here").get_attribute("transform")
    page.get_by_label("Speed").select_option("8")
    press(page, "Play")
    expect(page.get_by_role("button", name="Stopped")).to_have_class(re.compile("past"))
    goal = page.locator("#floor-map .end").last.get_attribute("transform")
    assert page.locator("#here").get_attribute("transform").startswith(goal)
    assert not start.startswith(goal)
    assert page.locator("#instruction").text_content() != before
    page.get_by_role("button", name="Moved").nth(1).click()
    expect(page.locator("#viewer")).to_have_attribute("aria-busy", "false")
    inspect(page, "replay")
    page.go_back()
    page.get_by_label("Reason").fill("Told us that they were interrupted")
    press(page, "Exclude")
    inspect(page, "exclusion")
    press(page, "Reinstate")
    expect(page.locator(".log")).to_contain_text(re.compile("Reinstated.*Excluded: Told us", re.DOTALL))


def test_a_new_researcher_goes_from_an_idea_to_a_table_and_pays_everyone(tmp_path, house_home, new_page, platforms):
    home = house_home
    with Site("serve", home=home, **{f"NAVSTUDY_{name}": url for name, url in platforms.settings.items()}) as site:
        page = new_page()
        page.on("dialog", lambda question: question.accept())
        page.goto(run("sign_in", "researcher", "--port", site.port, home=home).stdout.strip())
        upload_and_review(page, tmp_path)
        config = design(page)
        link = rehearse_and_launch(page)

        press(page, "Monitor", "link")
        walkers = [Walker(new_page()).consent(platforms.entry(link, name)) for name in "AB"]
        expect(page.locator("#walking")).to_have_text("2")
        take_part(walkers[0], "A", platforms)
        expect(page.locator("#completed")).to_have_text("1 of 2")
        inspect(page, "monitor")
        platforms.prolific.submit("B", "RETURNED")
        take_part(Walker(new_page()).consent(platforms.entry(link, "C")), "C", platforms)
        assert platforms.exits == [config.codes.completed] * 2
        replay_and_exclude(page)

        press(page, "Recruit", "link")
        for name in ("Close", "Recruit", "Fetch statuses from Prolific"):
            press(page, name, "link" if name == "Recruit" else "button")
        page.locator("#submissions input:checked").first.uncheck()
        inspect(page, "approve")
        expect(page.get_by_role("button", name="Approve 1")).to_have_attribute(
            "data-confirm", "Approve 1 of the 2 submissions? Prolific then pays 1.50 USD in rewards."
        )
        press(page, "Approve 1")
        page.locator("#submissions").get_by_role("checkbox").check()
        press(page, "Approve 1")
        page.get_by_label("For each goal reached").fill("0.15")
        press(page, "Prepare to pay")
        inspect(page, "pay")
        press(page, "Pay 0.80 USD")
        expect(page.get_by_text("Paid", exact=True)).to_be_visible()
        assert platforms.prolific.paid == [("sessionA", 30), ("sessionC", 30)]
        submissions = platforms.prolific.submissions.values()
        assert [row["status"] for row in submissions] == ["APPROVED", "RETURNED", "APPROVED"]
        press(page, "Ledger", "link")
        expect(page.locator(".stats")).to_contain_text(re.compile("3.00 USD.*0.60 USD", re.DOTALL))
        inspect(page, "ledger")

        press(page, "Analysis", "link")
        assert "\\begin{tabular}" in downloaded(page, "LaTeX").read_text()
        archive = zipfile.ZipFile(downloaded(page, "Download results"))
        trials = csv.DictReader(io.TextIOWrapper(archive.open("trials.csv")))
        assert sorted((row["condition"], row["ndtw"], row["rating_liked"]) for row in trials) == [
            *[("none", "1.0", "4")] * 2,
            *[("suggestions", "1.0", "4")] * 2,
        ]
        press(page, "Clone", "link")
        press(page, "Save the draft")
        expect(page.locator("#status")).to_have_text("Draft")
    assert TOKEN not in site.output
    assert "Traceback" not in site.output


def test_the_monitor_catches_up_from_the_database_after_the_server_restarts(db, new_page):
    study, page = make_study(owner=make_researcher()), new_page()
    with Site("serve", "--no-worker") as site:
        page.goto(f"{site.url}/sign-in/{issue_token(study.owner)}/")
        page.goto(f"{site.url}/studies/{study.slug}/monitor/")
        join(study)
        expect(page.locator("#walking")).to_have_text("1")
        site.stop(signal.SIGKILL)
        expect(page.locator("#stale")).to_be_visible()
        complete(join(study))
        site.start()
        expect(page.locator("#completed")).to_have_text("1")
        expect(page.locator("#stale")).to_be_hidden()
