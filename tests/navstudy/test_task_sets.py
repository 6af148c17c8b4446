"""Whose a task set is, changing it, its sources of spans, and what a launch asks of them."""

import html
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import override_settings

from navcore.errors import InputError
from navcore.spans import Span
from navcore.verdicts import Verdict
from navstudy.models import Job, Study, TaskSet
from navstudy.services.export import Selection
from navstudy.services.studies import lifecycle
from navstudy.services.studies.preflight import launch_problems
from navstudy.services.tasks import sources
from navstudy.services.tasks.access import usable_task_sets
from navstudy.services.tasks.task_sets import whole_tasks
from tests.support.exports import exported
from tests.support.factories import (
    GOLD,
    INSTRUCTION,
    PLAIN,
    ROUTES,
    SUGGESTIONS,
    TURN,
    make_draft,
    make_researcher,
    make_study,
    make_tasks,
    unique,
)

pytestmark = pytest.mark.usefixtures("db")
DETECTED = {"name": "ours", "highlights": "detector"}


@pytest.fixture
def owner():
    return make_researcher()


@pytest.fixture
def client(client_for, owner):
    return client_for(owner)


@pytest.fixture
def task_set(owner):
    return TaskSet.objects.get(name=make_tasks(ROUTES[:2], owner))


def upload(client, content, name, url="/tasks/"):
    file = SimpleUploadedFile("mine.jsonl", content if isinstance(content, bytes) else json.dumps(content).encode())
    return client.post(url, {"file": file, "name": name}, follow=True)


def hidden(page, *names):
    return {name: html.unescape(re.search(rf'name="{name}"[^>]* value="([^"]*)"', page.text)[1]) for name in names}


def detect(task_set, **changes):
    """As our detector would: one sure span that is right, and an unsure one that is not."""
    spans = (Span(0, 4, ("Run",), 0.3), Span(TURN, TURN + 9, ("turn right",), 0.9))
    verdict = Verdict(spans, 0.5, "v1", "labels", model={sources.FINGERPRINT: sources.detector_fingerprint()})
    sources.store_verdicts("detector", [(task, replace(verdict, **changes)) for task in task_set.tasks.all()])


def test_names_are_each_owners_own_and_a_repeated_upload_says_so(client, client_for, owner):
    name, other = unique("set"), make_researcher()
    assert "Imported 1 task " in upload(client, ROUTES[:1], name).text
    assert "Nothing changed" in upload(client, ROUTES[:1], name).text
    assert "different task set is already named" in upload(client, ROUTES[:2], name).text
    assert "Imported 2 tasks" in upload(client_for(other), ROUTES[:2], name).text
    assert [make_draft(owner=user, tasks=name).task_sets[name].tasks.count() for user in (owner, other)] == [1, 2]
    with pytest.raises(InputError, match=rf"write {name} \(researcher"):
        make_draft(tasks=name)


def test_a_co_authors_set_of_the_same_name_never_takes_the_place_of_the_studys(client_for, owner, task_set):
    other, draft = make_researcher(), make_draft(owner=owner, tasks=task_set.name)
    upload(client_for(other), ROUTES, task_set.name)
    assert lifecycle.edit_draft(draft, draft.config, other).task_sets == {task_set.name: task_set}
    assert usable_task_sets(other, draft)[f"{task_set.name} ({other})"].owner == other


def test_a_co_author_reads_and_labels_a_shared_studys_tasks_and_changes_nothing_else(client_for, owner, task_set):
    other, draft = make_researcher(), make_draft(owner=owner, tasks=task_set.name)
    client, url, task = client_for(other), f"/tasks/{task_set.id}/", task_set.tasks.first()
    assert client.get(url).status_code == 404
    lifecycle.share(draft, other.username, owner, shared=True)
    assert client.post(f"{url}{task.id}/", {"gold": "[]"}, follow=True).status_code == 200
    assert task_set.tasks.first().gold == []
    for action in ("rename/", "delete/", f"{task.id}/edit/"):
        assert client.post(url + action, {"name": "x", "instruction": "x"}).status_code == 403
    lifecycle.share(draft, other.username, owner, shared=False)
    assert client.get(url).status_code == 404


def test_nobody_changes_a_set_that_they_may_only_read(client, owner):
    common = TaskSet.objects.get(name=make_tasks(ROUTES[:1]))
    make_draft(owner=owner, tasks=common.name)
    task = common.tasks.get().id
    for action in ("detect", "reasons", "rename", "delete", "sources/upload", "sources/remove", task, f"{task}/edit"):
        assert client.post(f"/tasks/{common.id}/{action}/").status_code == 403
    assert "Run the detector" not in client.get(f"/tasks/{common.id}/").text


def test_renaming_reaches_drafts_and_leaves_a_launched_study_its_tasks(client, owner, task_set):
    draft, study = (make(owner=owner, tasks=task_set.name) for make in (make_draft, make_study))
    client.post(f"/tasks/{task_set.id}/rename/", {"name": " better "})
    upload(client, ROUTES, task_set.name)
    draft = Study.objects.get(id=draft.id)
    assert (draft.config.tasks, draft.task_sets) == ("better", {"better": task_set})
    assert study.task_sets == {task_set.name: task_set}
    assert "is named" in client.post(f"/tasks/{task_set.id}/rename/", {"name": task_set.name}, follow=True).text


def test_a_set_is_edited_and_deleted_only_until_a_study_is_launched(client, owner, task_set):
    url, task = f"/tasks/{task_set.id}/", task_set.tasks.first()
    make_study(owner=owner, tasks=task_set.name)
    for action, values in [
        ("delete/", {}),
        (f"{task.id}/edit/", {"instruction": "x"}),
        (f"{task.id}/edit/", {"delete": 1}),
    ]:
        assert "A launched study uses" in client.post(url + action, values, follow=True).text
    assert [task.instruction for task in task_set.tasks.all()] == [INSTRUCTION] * 2

    spare = make_draft(owner=owner, tasks=make_tasks(ROUTES[:2], owner))
    lifecycle.prepare(spare)
    (doomed,) = spare.task_sets.values()
    client.post(f"/tasks/{doomed.id}/{doomed.tasks.first().id}/edit/", {"delete": 1})
    assert doomed.tasks.count() == 1
    lifecycle.prepare(spare)
    client.post(f"/tasks/{doomed.id}/delete/")
    assert "has been deleted" in client.get(f"/studies/{spare.slug}/").text


def test_an_edit_moves_gold_labels_with_their_words_and_drops_verdicts(client, owner, task_set):
    detect(task_set)
    draft, task = make_draft(owner=owner, tasks=task_set.name, conditions=[SUGGESTIONS]), task_set.tasks.first()
    lifecycle.prepare(draft)
    url = f"/tasks/{task_set.id}/{task.id}/"
    opened = hidden(client.get(url), "base", "text", "gold")
    client.post(f"{url}edit/", {"instruction": f"Now: {INSTRUCTION}"})
    task = task_set.tasks.first()
    assert ([span.text(task.instruction) for span in task.gold_spans()], task.judged) == (["turn left"], {})
    assert not draft.conditions.get().ready
    assert "changed the instruction" in client.post(url, opened).text
    assert "went with its words" in client.post(f"{url}edit/", {"instruction": "Go on."}, follow=True).text
    assert task_set.tasks.first().gold is None


def test_two_people_labelling_one_task_lose_nothing(client, task_set):
    url = f"/tasks/{task_set.id}/{task_set.tasks.first().id}/"
    opened = hidden(client.get(url), "base", "text")
    first, second = (json.dumps([{"start": 0, "end": 4, "corrections": [word]}]) for word in ("Crawl", "Skip"))
    client.post(url, opened | {"gold": first})
    page = client.post(url, opened | {"gold": second})
    assert "“Walk” at 0: Crawl" in page.text
    assert task_set.tasks.first().gold[0]["suggestions"] == ["Crawl"]
    client.post(url, hidden(page, "base", "text", "gold"))
    assert task_set.tasks.first().gold[0]["suggestions"] == ["Skip"]


def test_a_download_uploads_again_with_nothing_lost_and_highlights_show(client, owner):
    marked = ROUTES[0] | {"instruction": "Go <mark>left</mark> &lt;mark&gt;", "gold_spans": None, "tags": {"by": "T5"}}
    name = make_tasks([marked, ROUTES[1] | {"instruction": "", "gold_spans": None}, ROUTES[2]], owner)
    original = TaskSet.objects.get(name=name)
    assert "Go <mark>left</mark> &lt;mark&gt;" in client.get(f"/tasks/{original.id}/").text
    sources.store_verdicts("theirs", [(original.tasks.last(), Verdict((Span(0, 4, ("",), 0.25),), model={"a": 1}))])
    upload(client, client.get(f"/tasks/{original.id}/tasks.jsonl").content, "again")
    again = whole_tasks(TaskSet.objects.get(name="again", owner=owner))
    assert again == whole_tasks(original)
    assert again[2].verdicts["theirs"].spans[0].probability == 0.25


def test_an_exports_stimuli_import_with_their_labels_and_highlights(client, owner):
    study = make_study(ROUTES[:1], conditions=[PLAIN, SUGGESTIONS])
    content = exported(study)["stimuli.jsonl"].encode()
    upload(client, content, "stimuli")
    (task,) = whole_tasks(TaskSet.objects.get(name="stimuli", owner=owner))
    assert (list(task.gold[0].suggestions), list(task.highlights)) == (GOLD[0]["corrections"], ["oracle"])


def test_hears_trials_import_though_only_one_condition_has_the_gold_labels(tmp_path):
    folder, slug = Path(__file__).parents[1] / "data/inputs/hear-gold-in-one-condition", unique("hear")
    call_command("import_scenes", shutil.copytree(folder / "lab", tmp_path / slug))  # other tests have a scene "lab"
    (tmp_path / "study.json").write_text((folder / "study.json").read_text().replace('"lab"', f'"{slug}"'))
    call_command("import_results", tmp_path / "study.json", "--study", slug)
    study = Study.objects.get(slug=slug)
    (task,) = study.task_sets[study.config.tasks].tasks.all()
    assert [span.text(task.instruction) for span in task.gold_spans()] == ["turn left"]
    assert [len(trial.stimulus.highlights) for trial in Selection(study).counted()] == [0, 1]


def test_a_condition_shows_an_uploaded_source_at_its_own_threshold(client, owner, task_set):
    spans = [{"start": 0, "end": 4, "probability": 0.3}, {"start": TURN, "end": TURN + 9, "probability": 0.8}]
    records = [{"instr_id": task["instr_id"], "spans": spans} for task in ROUTES]
    url = f"/tasks/{task_set.id}/sources/upload/"
    assert "no verdict on task-1" in upload(client, records[:1], "theirs", url).text
    conditions = [{"name": str(at), "highlights": "theirs", "threshold": at} for at in (0.2, 0.5, 0.9)]
    draft = make_draft(owner=owner, tasks=task_set.name, conditions=conditions)
    assert "theirs could not judge task-1" in launch_problems(draft)[0]
    assert "Replaced theirs" in upload(client, records, "theirs", url).text
    table = re.search(r'id="coverage".*?</table>', client.get(f"/studies/{draft.slug}/").text, re.DOTALL)[0]
    words = " ".join(re.sub("<[^>]*>", " ", table).split())
    assert "0.2 2 of 2 50% (2 of 4) 0.5 2 of 2 100% (2 of 2) 0.9 0 of 2 Nothing shown" in words
    shown = [condition.stimuli.first().highlights for condition in lifecycle.launch(draft).conditions.all()]
    assert [[span["probability"] for span in spans] for spans in shown] == [[0.3, 0.8], [0.8], []]


def test_a_new_study_never_reuses_an_earlier_detectors_verdicts(task_set, owner, tmp_path):
    detect(task_set)
    assert make_study(owner=owner, tasks=task_set.name, conditions=[DETECTED]).status == "open"
    (tmp_path / "detector.safetensors").write_bytes(b"other weights")
    with override_settings(DETECTOR_MODEL=tmp_path):
        study = make_study(owner=owner, tasks=task_set.name, conditions=[DETECTED])
        assert study.status == "preparing"
        detect(task_set, version="v2")
        study.jobs.update(status=Job.Status.DONE)
        lifecycle.detector_finished(study)
    assert study.conditions.get().detector["version"] == "v2"


def test_tasks_that_the_detector_cannot_judge_stop_a_launch_by_name(client, owner, task_set):
    study = make_study(owner=owner, tasks=task_set.name, conditions=[PLAIN, DETECTED])
    detect(task_set, spans=(), error="it reads only English")
    study.jobs.update(status=Job.Status.DONE)
    lifecycle.detector_finished(study)
    assert Study.objects.get(id=study.id).status == "draft"
    assert re.search("could not judge task-0.*task-1.*only English", client.get(f"/studies/{study.slug}/").text)
    with pytest.raises(InputError, match="could not judge task-0"):
        lifecycle.launch(study)
