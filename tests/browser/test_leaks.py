import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import Walker
from tests.support.factories import GOLD, at, make_study, task_record

NAME = "secret-arm"
GOALS = [[at(0, 0), at(0, 1), at(0, 2), at(0, 3)], [at(0, 0), at(1, 0), at(2, 0), at(3, 0), at(3, 1)]]


def kind_of(request):
    return "graph" if "/graphs/" in request.url else request.resource_type


def traffic(site, page, study):
    """Everything that the server sends during the same short walk, less the names and secrets of this one visit."""
    bodies, requests = [], set()

    page.on("request", lambda sent: requests.add(sent.url.partition("/panoramas/")[2] or kind_of(sent)))
    walker = Walker(page).consent(f"{site.url}/s/{study.slug}/")
    bodies.append(page.request.get(page.url).text())
    bodies.append(page.request.get(site.url + walker.state["graph"]).text())
    for steps in ([], [1]):
        walker.walk(steps)
        walker.picture()
        page.wait_for_timeout(1500)  # for prefetching to run its course
    page.get_by_role("button", name="Am I at the goal?").click()
    expect(page.locator("#verdict")).to_contain_text("No")
    walker.stop()
    walker.rate()
    expect(page.locator("#code")).to_be_visible()
    bodies.append(page.request.get(page.url).text())
    frames = {
        json.dumps(json.loads(frame) | {"t": 0, "seq": 0}) for frame in walker.received if frame != '{"type":"saved"}'
    }
    text = "\n".join([*bodies, *sorted(frames)])
    for own in (study.participants.get().token, study.slug, study.config.codes.completed):
        text = text.replace(own, "")
    return re.sub(r'csrfmiddlewaretoken" value="\w+', "", text), requests


@pytest.mark.parametrize("highlights", ["none", "gold"])
def test_nothing_sent_or_prefetched_depends_on_the_goal_the_labels_or_the_condition(site, new_page, highlights):
    """Two studies differ in all that is secret. If their traffic is the same, none of it can be learned from it."""
    seen = []
    for number, path in enumerate(GOALS):
        gold = [GOLD[0] | {"corrections": [f"secret-fix-{number}"]}] if highlights == "gold" or number else []
        condition = {"name": f"{NAME}-{number}", "highlights": highlights}
        study = make_study([task_record(number, path, gold_spans=gold)], conditions=[condition])
        seen.append(traffic(site, new_page(), study))
    assert seen[0] == seen[1]
    text, requests = seen[0]
    assert "Walk ahead" in text
    assert len(requests) > 10
    assert {kind for kind in requests if not kind.endswith(".webp")} <= {
        "document",
        "graph",
        "script",
        "stylesheet",
        "image",
        "other",
    }
    assert not re.search(r"secret-|at-\d-\d|task-\d|gold|probability|ndtw|success", text)
