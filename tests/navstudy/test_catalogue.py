"""The Models page, and its models at work in the site."""

import html
import json
import re
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from navmodels.endpoint import address
from navstudy.models import Job, RegisteredModel, Scene, TaskSet
from navstudy.worker.tasks import run_job
from tests.support.chat import ChatServer
from tests.support.exports import exported
from tests.support.factories import INSTRUCTION, ROUTES, complete, join, make_researcher, make_study, make_tasks, unique

pytestmark = pytest.mark.usefixtures("db")
KEY = "sk-never-to-be-shown"


def answer(text):
    if "The ways on" in text:
        return '{"move": "stop"}'
    if "Directions:" not in text:
        return "Go on, then turn right."
    errors = [{"text": "turn left", "confidence": 0.7, "corrections": ["turn right"]}] if "sofa" in text else []
    return "No idea" if "garble" in text else json.dumps({"errors": errors})


@pytest.fixture
def server():
    with ChatServer(answer) as running:
        yield running


@pytest.fixture
def admin(client_for):
    return client_for(make_researcher(is_superuser=True))


@pytest.fixture
def model(admin, server):
    values = {"add": "endpoint", "name": unique("vlm"), "url": server.url, "served_as": unique("served"), "key": KEY}
    admin.post("/models/", values)
    RegisteredModel.objects.filter(name=values["name"]).update(picture_size=32)
    return RegisteredModel.objects.get(name=values["name"])


def work():
    run_job((job := Job.objects.last()).id)
    job.refresh_from_db()
    return job


def agreed(page):
    return {"agreed": html.unescape(re.search(r'name="agreed" value="([^"]*)"', page.text)[1])}


def settings_of(model, **changes):
    return {key: getattr(model, key) for key in ("name", "url", "served_as", "concurrency", "picture_size")} | changes


def test_only_admins_set_addresses_and_a_key_goes_to_its_own_address_alone(client_for, admin, model, server):
    other, url = client_for(make_researcher()), f"/models/{model.id}/"
    assert [other.post("/models/").status_code, other.get(url).status_code, other.post(url).status_code] == [403] * 3
    assert (model.name in other.get("/models/").text, server.url in other.get("/models/").text) == (True, False)
    admin.post(url, settings_of(model, speaker="Be brief."))
    admin.post(url, {"try": 1})
    assert [each["ok"] for each in work().result["roles"]] == [True] * 3
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}
    assert server.requests[1]["text"].startswith("Be brief.")
    assert "Go on, then turn right." in admin.get(url).text
    assert KEY not in admin.get(url).text + str(RegisteredModel.objects.values().get(id=model.id))
    with ChatServer(answer) as second:
        admin.post(url, settings_of(model, url=second.url))
        admin.post(url, {"try": 1})
        work()
    assert KEY not in str(second.requests)


def test_an_endpoint_becomes_a_source_after_its_calls_are_shown(client_for, model, server):
    owner = make_researcher()
    records = [*ROUTES[:2], ROUTES[2] | {"instruction": f"{INSTRUCTION} garble"}]
    client, task_set = client_for(owner), TaskSet.objects.get(name=make_tasks(records, owner))
    url, values = f"/tasks/{task_set.id}/sources/run/?model=model:{model.id}", {"name": "vlm", "prompt": "Look\r\nhard"}
    page = client.post(url, values)
    assert ("This makes 3 calls" in page.text, task_set.jobs.count(), server.requests) == (True, 0, [])
    client.post(url, values | agreed(page))
    assert "No result for task-2" in work().error
    assert "This makes 1 call " in client.post(url, values).text
    assert "1 could not be judged" in client.get(f"/tasks/{task_set.id}/sources/").text

    client.post(f"/tasks/{task_set.id}/{task_set.tasks.last().id}/edit/", {"delete": 1})
    study = make_study(owner=owner, tasks=task_set.name, conditions=[{"name": "a", "highlights": "vlm"}])
    assert study.conditions.get().stimuli.first().highlights[0]["probability"] == 0.7
    frozen = json.loads(exported(study)["study.json"])
    assert frozen["detectors"]["a"]["model"]["prompt"] == "Look\nhard"

    complete(join(study))
    url = f"/studies/{study.slug}/metrics/run/?model=model:{model.id}"
    client.post(url, {"name": "walker"} | agreed(client.get(url)))
    assert (work().status, len(study.metrics.get(name="walker").scores)) == ("done", 1)


def test_pictures_go_elsewhere_only_for_the_scenes_that_an_admin_allows(admin, model, server, monkeypatch):
    monkeypatch.setattr(address, "is_local", lambda url: False)
    chosen = f"model:{model.id}"
    order = {"name": unique("by"), "scene": "grid", "count": 2, "per_route": 2, "seed": 0}
    order |= {"speaker": chosen, "listener": chosen}
    assert "pictures of grid may not leave" in admin.post("/tasks/generate/", order).text
    run = f"/tasks/{TaskSet.objects.get(name=make_tasks()).id}/sources/run/?model={chosen}"
    assert "pictures of grid may not leave" in admin.post(run, {"name": "x"}).text
    admin.post(f"/models/{model.id}/", settings_of(model, allowed_scenes=[Scene.objects.get(name="grid").id]))
    page = admin.post("/tasks/generate/", order)
    assert ("at most 4 calls" in page.text, "at most 120 calls" in page.text, server.requests) == (True, True, [])
    admin.post("/tasks/generate/", order | agreed(page))
    tasks = TaskSet.objects.get(id=work().result["candidates"]).tasks.all()
    assert [(task.instruction, task.tags["model"]) for task in tasks] == [
        ("Go on, then turn right.", model.served_as)
    ] * 4


def test_an_uploaded_checkpoint_is_tried_and_offered(admin):
    def upload(content):
        file = SimpleUploadedFile("speaker.safetensors", content)
        return admin.post("/models/", {"add": "checkpoint", "name": name, "kind": "speaker", "file": file})

    name = unique("tuned")
    assert "not one of the files" in upload(b"PK a pickle").text
    upload((Path(__file__).parents[2] / "speaker/weights/speaker.safetensors").read_bytes())
    (tried,) = work().result["roles"]
    assert (tried["ok"], len(tried["said"].split()) > 4) == (True, True)
    assert name in admin.get("/tasks/generate/").text
