"""A researcher labels tasks, registers a model, runs it and compares it, in Chromium."""

import json

from playwright.sync_api import expect

from navcore.spans import Span
from navcore.verdicts import Verdict
from navstudy.models import Job, TaskSet
from navstudy.services.accounts import issue_token
from navstudy.services.tasks.sources import store_verdicts
from navstudy.worker.tasks import run_job
from tests.support.browser import inspect, press
from tests.support.chat import ChatServer
from tests.support.commands import wait_for
from tests.support.factories import ROUTES, TURN, make_researcher, make_tasks, unique


def test_labelling_loses_nothing_and_a_registered_model_is_compared_with_the_labels(site, new_page):
    owner, page = make_researcher(is_superuser=True), new_page(base_url=site.url)
    task_set = TaskSet.objects.get(name=make_tasks([ROUTES[0] | {"gold_spans": None}, *ROUTES[1:]], owner))
    verdict = Verdict((Span(0, 4, ("Run",), 0.2), Span(TURN, TURN + 9, ("turn right",), 0.9)), evidence="labels")
    store_verdicts("detector", [(task, verdict) for task in task_set.tasks.all()])
    page.goto(f"/sign-in/{issue_token(owner)}/")
    page.goto(f"/tasks/{task_set.id}/")
    inspect(page, "task-set")

    press(page, "task-0", "link")
    expect(page.get_by_label("Correction of turn left")).to_have_value("turn right")
    page.get_by_label("Delete turn left").check()
    page.get_by_label("Walk", exact=True).check()
    page.get_by_label("Correction of Walk").fill("Crawl | (delete)")
    for leave, come_back in [("Skip", page.go_back), ("Skip", lambda: press(page, "Previous", "link"))]:
        press(page, leave, "link")
        expect(page.get_by_role("heading", level=1)).to_contain_text("task-1")
        come_back()
        expect(page.get_by_label("Correction of Walk")).to_have_value("Crawl | (delete)")
        expect(page.get_by_label("Delete turn left")).to_be_checked()
    inspect(page, "review-kept")
    press(page, "Save as gold labels")
    expect(page.get_by_text("Saved the gold labels")).to_be_visible()
    assert [span["suggestions"] for span in task_set.tasks.first().gold] == [["Crawl", ""], [""]]

    said = json.dumps({"errors": [{"text": text, "confidence": 0.8} for text in ("left", "stop")]})
    with ChatServer(lambda text: said) as server:
        press(page, "Models", "link")
        form, name = page.locator("#add-endpoint"), unique("vlm")
        for label, value in {"Name": name, "Address": server.url, "Model": name}.items():
            form.get_by_label(label, exact=True).fill(value)
        inspect(page, "models")
        press(page, "Register")
        page.get_by_label("Picture size").fill("32")
        press(page, "Save")
        press(page, "Try it")
        run_job(wait_for(Job.objects.filter(owner=owner, kind=Job.Kind.TRY_MODEL).last).id)
        expect(page.get_by_text("On a route in the demo house")).to_be_visible()
        inspect(page, "model")

        page.goto(f"/tasks/{task_set.id}/sources/")
        page.get_by_label("Model", exact=True).select_option(label=name)
        press(page, "Continue")
        expect(page.locator("#calls")).to_contain_text("6 calls")
        inspect(page, "run-model")
        press(page, "Start")
        run_job(wait_for(task_set.jobs.last).id)
    expect(page.get_by_role("link", name=name)).to_be_visible()
    inspect(page, "sources")
    press(page, "Compare", "link")
    expect(page.locator(".difference")).to_contain_text("-0.50")  # half of its words are wrongly flagged
    expect(page.locator(".readings")).to_have_count(6)
    inspect(page, "compare-sources")
