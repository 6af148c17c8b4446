import io
import json
import re
import shutil
import tomllib
import zipfile
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from navcore.errors import InputError
from navstudy.models import Event, Job, Participant, Scene, Study, Task, TaskSet
from navstudy.services.export import Selection, write_export
from navstudy.services.studies import lifecycle
from navstudy.services.studies.dry_run import dry_run, start_dry_run, stop_anywhere
from navstudy.services.studies.preflight import launch_problems
from navstudy.services.studies.study_file import parse_config, study_file_text
from navstudy.services.tasks.gold import save_gold
from navstudy.services.trials import enrolment, exclusions
from navstudy.web.researcher.snapshot import snapshot
from tests.support.commands import database_bytes
from tests.support.factories import (
    CHECK,
    PLAIN,
    PRACTICE,
    ROUTES,
    SUGGESTIONS,
    at,
    complete,
    current_trial,
    join,
    make_draft,
    make_researcher,
    make_study,
    make_tasks,
    send,
    unique,
)

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def owner():
    return make_researcher()


def test_an_upload_lists_every_bad_record_and_imports_nothing(client_for, owner):
    records = [
        ROUTES[0],
        ROUTES[1] | {"heading": 260},
        ROUTES[2] | {"path": [at(0, 0), at(3, 3)]},
        ROUTES[3] | {"scan": "<x>"},
    ]
    file, name = SimpleUploadedFile("mine.json", json.dumps(records).encode()), unique("set")
    page = client_for(owner).post("/tasks/", {"file": file, "name": name}).text
    for problem in (
        "record 2 (task-1): heading 260",
        "task task-2: no edge joins",
        "task-3: scene &lt;x&gt; has not been",
    ):
        assert problem in page
    assert "/tmp" not in page
    assert not TaskSet.objects.filter(name=name).exists()


def test_a_studys_file_makes_the_same_study_again():
    conditions = [PLAIN | {"goal_check_limit": 2}, SUGGESTIONS]
    config = make_draft(conditions=conditions, consent='A "quoted"\n\nline \\ 🙂', questions=[], quota=4).config
    assert parse_config(tomllib.loads(study_file_text(config))) == config


def test_a_study_is_seen_by_its_owner_admins_and_those_it_is_shared_with(client_for, owner):
    study, other = make_study(owner=owner), make_researcher()

    def sees(user):
        client = client_for(user)
        assert (study.slug in client.get("/").text) == (client.get(f"/studies/{study.slug}/").status_code == 200)
        return study.slug in client.get("/").text

    assert [sees(user) for user in (owner, make_researcher(is_superuser=True), other)] == [True, True, False]
    lifecycle.share(study, other.username, owner, shared=True)
    assert sees(other)
    with pytest.raises(InputError, match="Only the study's owner"):
        lifecycle.share(study, make_researcher().username, other, shared=True)
    lifecycle.share(study, other.username, owner, shared=False)
    assert not sees(other)


def test_nobody_can_build_a_study_on_another_researchers_tasks(owner):
    with pytest.raises(InputError, match="no task set named"):
        make_draft(owner=make_researcher(), tasks=make_tasks(owner=owner))


def test_launching_freezes_the_design(owner):
    study = make_study(owner=owner)
    for change in (lambda: lifecycle.edit_draft(study, study.config, owner), lambda: lifecycle.delete_draft(study)):
        with pytest.raises(InputError, match="frozen"):
            change()


@pytest.mark.parametrize("change", ["pause", "close"])
def test_pausing_or_closing_stops_joins_and_lets_running_trials_finish(client_for, owner, change):
    study = make_study(owner=owner)
    person = join(study, "early")
    lifecycle.change_status(study, change, owner)
    with pytest.raises(enrolment.NoRoom):
        join(study)
    assert client_for().get(f"/s/{study.slug}/?participant=early").url == f"/p/{person.token}/"
    assert complete(person).status == Participant.Status.COMPLETED


def test_the_quota_can_grow_but_never_unevenly_or_below_who_has_joined(owner):
    study = make_study(conditions=[PLAIN, SUGGESTIONS], quota=2)
    join(study), join(study)
    lifecycle.change_quota(study, 4, owner)
    assert join(study).slot == 2
    for quota, cause in [(5, "evenly"), (2, "already taken")]:
        with pytest.raises(InputError, match=cause):
            lifecycle.change_quota(study, quota, owner)


def test_the_pre_launch_check_names_a_panorama_that_has_gone_from_the_disk(tmp_path):
    draft, folder = make_draft(), settings.PANORAMA_ROOT / Scene.objects.get(name="grid").panoramas["at-2-1"][0]
    assert launch_problems(draft) == []
    shutil.move(folder, tmp_path / "away")
    try:
        assert "viewpoint at-2-1 in scene grid is missing" in launch_problems(draft)[0]
    finally:
        shutil.move(tmp_path / "away", folder)


def test_a_dry_run_fills_every_cell_takes_no_slot_and_is_marked_wherever_it_appears(owner, tmp_path):
    sets = {"practice": make_tasks(PRACTICE), "check_tasks": make_tasks(CHECK)}
    study = make_study(conditions=[PLAIN, SUGGESTIONS], design="within", routes_per_participant=2, quota=6, **sets)
    start_dry_run(study, 6)
    job = study.jobs.get()
    for _ in range(2):
        dry_run(job, stop_anywhere)
    job.delete()
    simulated = Selection(study, simulated=True)
    assert simulated.trials().counted().count() == len(set(simulated.trials().counted().values_list("stimulus"))) == 12
    assert (Selection(study).trials().count(), snapshot(study)["tally"].joined, join(study).slot) == (0, 0, 0)
    _, names = write_export(simulated, tmp_path)
    for name in set(names) - {"stimuli.jsonl", "decisions.jsonl", "study.toml"}:  # which hold no results
        content = (tmp_path / name).read_bytes()
        if name == "results.xlsx":
            content = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
        assert "simulated" in content.decode().lower()


def test_an_exclusion_frees_the_slot_is_logged_and_can_be_undone(owner):
    study = make_study(quota=2)
    first, second = complete(join(study)), complete(join(study))
    with pytest.raises(InputError, match="needs a reason"):
        exclusions.exclude(first, " ", owner)
    for person in (first, second):
        exclusions.exclude(person, "Duplicate", owner)
    assert (Selection(study).trials().counted().count(), join(study).slot) == (0, first.slot)
    for person in (first, second):
        exclusions.reinstate(person, owner)
        person.refresh_from_db()
    assert (Selection(study).trials().counted().count(), first.extra, second.extra) == (2, True, False)
    assert list(first.decisions.values_list("action", "reason")) == [("Excluded", "Duplicate"), ("Reinstated", "")]


def test_erasing_leaves_nothing_of_a_participant_even_in_the_databases_files(owner):
    study, identity = make_study(), unique("identity")
    person, other = complete(join(study, identity)), complete(join(study))
    exclusions.exclude(person, f"Asked to by {identity}", owner)
    exclusions.erase(person, owner)
    assert {event.trial.participant for event in Event.objects.filter(trial__stimulus__condition__study=study)} == {
        other
    }
    assert list(study.decisions.values_list("action", flat=True)) == ["Launched", "Erased a participant"]
    if connection.vendor == "sqlite":
        stored = database_bytes(settings.HOME)
        assert other.token.encode() in stored
        assert not any(trace.encode() in stored for trace in (identity, person.token, person.pseudonym))


def test_the_monitor_counts_places_dropouts_cells_and_pay():
    study = make_study(ROUTES[:1], conditions=[PLAIN, SUGGESTIONS], quota=4, recruitment={"reward": 2})
    done, left, walking = complete(join(study)), join(study), join(study)
    enrolment.finish(left, Participant.Status.WITHDRAWN)
    send(walking, {"kind": "move", "to": 1})
    study.participants.filter(id=done.id).update(joined_at=done.finished_at - timedelta(minutes=20))
    shown = snapshot(study)
    tally = shown["tally"]
    assert [tally.joined, tally.completed, tally.walking, shown["minutes"], shown["hourly"]] == [3, 1, 1, 20, 6]
    assert [row["place"] for row in shown["positions"]] == ["at-0-1"]
    assert {name: row.dropout for name, row in shown["dropout"]} == {done.condition.name: 0, left.condition.name: 1}
    cells = shown["routes"][0]["cells"]
    assert [(cells[p.condition.number]["done"], cells[p.condition.number]["target"]) for p in (done, left)] == [
        (1, 2),
        (0, 2),
    ]


def test_saved_gold_labels_reach_a_draft_and_the_task_file_but_not_a_launched_study(client_for, owner):
    name = make_tasks(ROUTES[:1], owner)
    launched, draft = (make(owner=owner, tasks=name, conditions=[SUGGESTIONS]) for make in (make_study, make_draft))
    lifecycle.prepare(draft)
    task, gold = Task.objects.get(task_set__name=name), [{"start": 0, "end": 4, "corrections": ["Run"]}]
    client_for(owner).post(f"/tasks/{task.task_set_id}/{task.id}/", {"gold": json.dumps(gold)})
    shown = [
        current_trial(join(study)).stimulus.highlights[0]["suggestions"][0]
        for study in (launched, lifecycle.launch(draft))
    ]
    assert shown == ["turn right", "Run"]
    assert json.loads(client_for(owner).get(f"/tasks/{task.task_set_id}/tasks.jsonl").text)["gold_spans"] == gold


@pytest.mark.parametrize(
    "gold",
    [
        None,
        [{"start": 0, "end": 999, "corrections": ["x"]}],
        [{"start": 0, "end": 4}],
        [{"start": 0, "end": 4, "corrections": [""]}] * 2,
    ],
)
def test_gold_labels_that_could_not_be_shown_are_refused(gold):
    with pytest.raises(InputError):
        save_gold(Task.objects.get(task_set__name=make_tasks(ROUTES[:1])), gold)


def test_everyones_tasks_are_labelled_on_a_copy(client_for, owner):
    task, client = Task.objects.get(task_set__name=make_tasks(ROUTES[:1])), client_for(owner)
    assert client.post(f"/tasks/{task.task_set_id}/{task.id}/", {"gold": "[]"}).status_code == 403
    copied = client.post(f"/tasks/{task.task_set_id}/copy/", {"name": unique("mine")}, follow=True)
    client.post(re.search(r'href="(/tasks/\d+/\d+/)"', copied.text)[1], {"gold": "[]"})
    assert [len(row.gold) for row in Task.objects.filter(id__gte=task.id)] == [1, 0]


def test_a_preview_gives_no_real_completion_code(client_for, owner):
    study, client = make_draft(owner=owner), client_for(owner)
    link = client.post(client.post(f"/studies/{study.slug}/preview/0/").url).url
    enrolment.finish(study.participants.get(), Participant.Status.COMPLETED)
    assert "PREVIEW" in client.get(link).text
    assert study.config.codes.completed not in client.get(link).text
    assert client_for().get(f"/s/{study.slug}/").status_code == 404
    assert (Study.objects.get(id=study.id).status, Job.objects.filter(study=study).count()) == ("draft", 0)
