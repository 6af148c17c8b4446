import csv
import io
import json
import zipfile

import pytest

from navstudy.services.export import deliveries
from navstudy.services.trials import exclusions
from navstudy.worker.tasks import run_job
from tests.support.commands import run
from tests.support.exports import exported as files
from tests.support.factories import (
    ANSWERS,
    CHECK,
    PRACTICE,
    ROUTES,
    SUGGESTIONS,
    complete,
    join,
    make_researcher,
    make_study,
    make_tasks,
    send,
    write_json,
)

pytestmark = pytest.mark.usefixtures("db")


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_trials_holds_only_results_and_everything_else_says_why_it_was_left_out():
    study = make_study(practice=make_tasks(PRACTICE), check_tasks=make_tasks(CHECK))
    kept, excluded = complete(join(study)), complete(join(study))
    study.participants.filter(id=excluded.id).update(exclusion="A duplicate")
    exported = files(study)
    (trial,) = rows(exported["trials.csv"])
    assert (trial["participant"], trial["success"], trial["ndtw"], trial["rating_easy"]) == (
        kept.pseudonym,
        "1",
        "1.0",
        "4",
    )
    reasons = [row["left_out"] for row in rows(exported["other_trials.csv"])]
    assert reasons == ["practice", "check", "practice", "excluded", "check"]


def test_platform_ids_and_personal_links_stay_out_unless_ids_are_asked_for():
    study = make_study()
    person = complete(join(study, "=cmd|' /C calc'!A0"))
    assert not any(secret in text for text in files(study).values() for secret in ("calc", person.token))
    identified = files(study, identified=True)
    assert rows(identified["participants.csv"])[0]["external_id"] == "'" + person.external_id
    assert json.loads(identified["participants.jsonl"])["external_id"] == person.external_id


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ([0], ("replace", "turn right", "1")),
        ([0, 1], ("delete", "", "1")),
        (["original"], ("original", "", "0")),
        (["none"], ("none", "", "0")),
        ([0, None], ("", "", "")),
    ],
)
def test_a_correction_is_the_choice_that_stood_at_the_end(choices, expected):
    study = make_study(conditions=[SUGGESTIONS])
    actions = [{"kind": "undo"} if choice is None else {"kind": "choose", "choice": choice} for choice in choices]
    send(join(study), *[action | {"highlight": 0} for action in [{"kind": "open"}, *actions]], {"kind": "stop"})
    (row,) = rows(files(study)["corrections.csv"])
    assert (row["text"], row["opened"], row["hallucinated"]) == ("turn left", "1", "1")
    assert (row["choice"], row["replacement"], row["choice_correct"]) == expected


def test_events_carry_the_pose_and_every_column_is_in_the_codebook():
    study = make_study(ROUTES[:1])
    look = {"kind": "look", "samples": [[10, 1, 0.1, 1.6], [20, 2, 0.2, 1.6]]}
    send(
        join(study),
        {"kind": "move", "to": 1},
        look,
        {"kind": "check"},
        {"kind": "stop"},
        {"kind": "rate", "answers": ANSWERS},
    )
    exported = files(study)
    check = rows(exported["events.csv"])[2]
    assert [check[key] for key in ("kind", "ms", "viewpoint", "heading", "reached")] == [
        "check",
        "4000",
        "at-0-1",
        "2.0",
        "0",
    ]
    assert [row["heading"] for row in rows(exported["views.csv"])] == ["1.0", "2.0"]
    for name in (name for name in exported if name.endswith(".csv")):
        assert all(f"`{column}`" in exported["codebook.md"] for column in exported[name].split()[0].split(","))
        assert len(exported[name.replace(".csv", ".jsonl")].splitlines()) == len(rows(exported[name]))


def made_by_the_worker(client, study, query=""):
    (page,) = {client.get(f"/studies/{study.slug}/export.zip{query}").url for _ in range(2)}
    assert "data-pending" in client.get(page).text
    run_job(study.jobs.get(status="queued").id)
    assert "is ready" in client.get(page).text
    return f"{page}export.zip"


def test_an_export_is_not_kept_after_someone_is_erased_or_for_more_than_an_hour(client_for, monkeypatch):
    study = make_study(owner=make_researcher())
    person, client = complete(join(study)), client_for(study.owner)
    link = made_by_the_worker(client, study, "?no-logs")
    deliveries.discard_old_exports()
    assert "events.csv" not in zipfile.ZipFile(io.BytesIO(b"".join(client.get(link).streaming_content))).namelist()
    assert client_for(make_researcher()).get(link).status_code == 404
    exclusions.erase(person, study.owner)
    assert "no longer kept" in client.get(link, follow=True).text
    link = made_by_the_worker(client, study)
    monkeypatch.setattr(deliveries, "KEPT_SECONDS", -1)
    deliveries.discard_old_exports()
    assert "no longer kept" in client.get(link, follow=True).text


def test_the_command_and_the_button_agree_and_score_reproduces_them(tmp_path, grid_folder, client_for):
    owner = make_researcher()
    study = make_study(owner=owner, routes_per_participant=2)
    complete(join(study))
    complete(join(study), succeed=False)
    run("export", study.slug, "--out", tmp_path / "out")
    download = client_for(owner).get(made_by_the_worker(client_for(owner), study))
    archive = zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content)))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()
    }
    tasks = write_json(tmp_path / "tasks.json", ROUTES)
    scored = json.loads(
        run("score", tmp_path / "out/trajectories.json", "--scenes", grid_folder, "--tasks", tasks).stdout
    )
    exported = [float(row["ndtw"]) for row in rows(archive.read("trials.csv").decode())]
    assert [item["ndtw"] for item in scored["items"]] == exported
    assert scored["summary"]["success"] == 0.5
