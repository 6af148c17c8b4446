"""The speaker, its listeners and the highlights' reasons, as jobs that a researcher starts in the site."""

import csv
import io
import json
import re
import zipfile

from django.conf import settings
from playwright.sync_api import expect

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from tests.support.browser import Walker, downloaded, inspect, press
from tests.support.commands import Site, run
from tests.support.factories import write_json

DEMO = settings.PACKAGE / "demo"
HOUSE = SceneFolder(DEMO)["linden"]
PLANTED = [record for record in json.loads((DEMO / "tasks.json").read_text()) if record["gold_spans"]][:4]
JOB = {"timeout": 600_000}


def new_study(page, template, tasks, routes):
    press(page, "Studies", "link")
    press(page, "New study", "link")
    page.get_by_role("link", name=template).click()
    for label, value in {
        "Title": template,
        "Name in the link": tasks.split()[0],
        "Routes per participant": str(routes),
    }.items():
        page.get_by_label(label).fill(value)
    page.get_by_label("Tasks", exact=True).select_option(tasks)
    for row in page.locator(".row.question").all():
        row.get_by_role("button").click()


def generate(page, name, **choices):
    press(page, "Tasks", "link")
    press(page, "Generate with a speaker", "link")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Routes", exact=True).fill("3")
    for field, value in choices.items():
        page.locator(f"#id_{field}").select_option(value)
    page.get_by_label("Then run the detector").set_checked("scene" in choices)
    press(page, "Generate")
    made = page.locator(".card.actions", has_text=name)
    expect(made).to_be_visible(**JOB)
    return made


def compare_speakers(page, site, new_page):
    generate(page, "sampled", scene="linden", audience="british").get_by_role("link", name="Pragmatic").click()
    expect(page.get_by_text("Detector", exact=True)).to_have_count(3, **JOB)
    made = generate(page, "ranked", human="planted")
    inspect(page, "generate")
    made.get_by_role("link", name="Candidates").click()
    expect(page.get_by_text(re.compile("^Human, listeners"))).to_have_count(3)
    routes = {task.instruction: HOUSE.walk(task.path) for task in read_tasks(downloaded(page, "Download"))}

    new_study(page, "capability gaps", "ranked candidates", 3)
    press(page, "Save the draft")
    press(page, "Launch")
    for _ in range(2):
        walker = Walker(new_page(viewport={"width": 900, "height": 520})).consent(f"{site.url}/s/ranked/")
        for number in (1, 2, 3):
            walker.ready(f"Route {number} of 3").walk(routes[walker.state["segments"][0]["text"]][1 : 1 + 2 * number])
            walker.stop()
        expect(walker.page.locator("#code")).to_be_visible()
    press(page, "Speakers", "link")
    press(page, "Run the listeners")
    expect(page.locator(".scatter circle")).to_have_count(6, **JOB)
    expect(page.get_by_role("row", name="Correlation").get_by_role("cell").first).to_have_text(re.compile(r"\d\.\d\d"))
    inspect(page, "speakers")


def give_reasons(page, site, walker):
    press(page, "Tasks", "link")
    press(page, "planted", "link")
    press(page, "Run the detector")
    expect(page.locator("[data-pending]")).to_have_count(0, **JOB)
    press(page, "Reasons", "link")
    press(page, "Word the reasons")
    expect(page.get_by_role("button", name="Approve this page")).to_be_visible(**JOB)
    inspect(page, "reasons")
    approved = {choice.get_attribute("value") for choice in page.locator("input:checked").all()} - {""}
    press(page, "Approve this page")

    new_study(page, "A single condition", "planted", 4)
    page.get_by_label("Highlights", exact=True).select_option("detector")
    page.get_by_label("Reasons").check()
    press(page, "Save the draft")
    press(page, "Launch")
    walker.consent(f"{site.url}/s/planted/")
    read = []
    for number in range(1, 5):
        for button in walker.ready(f"Route {number} of 4").page.get_by_role("button", name="Why?").all():
            button.click()
            read.append(walker.page.locator("#reason").text_content().partition("” ")[2])
            inspect(walker.page, "why", full_page=False)
        walker.stop()
    expect(walker.page.locator("#code")).to_be_visible()
    assert read
    assert set(read) <= approved
    archive = zipfile.ZipFile(downloaded(page, "Download results"))
    corrections = csv.DictReader(io.TextIOWrapper(archive.open("corrections.csv")))
    assert [row["reason"] for row in corrections if row["reason_opened"] == "1"] == read
    press(page, "Analysis", "link")
    page.locator("summary", has_text="What highlights did").click()
    expect(page.get_by_text("What reasons did")).to_be_visible()


def test_a_researcher_compares_speakers_and_gives_highlights_reasons(tmp_path, house_home, new_page, walker):
    run("import_tasks", write_json(tmp_path / "planted.json", PLANTED), "--name", "planted", home=house_home)
    with Site("serve", home=house_home) as site:
        page = new_page()
        page.on("dialog", lambda question: question.accept())
        page.goto(run("sign_in", "researcher", "--admin", "--port", site.port, home=house_home).stdout.strip())
        compare_speakers(page, site, new_page)
        give_reasons(page, site, walker)
    assert "Traceback" not in site.output
