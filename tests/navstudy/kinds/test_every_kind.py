"""What must hold for each kind that shows the route. A new one is added to GUIDED."""

import csv
import io
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from navcore.errors import InputError
from navstudy.analysis import analyze
from navstudy.kinds import KINDS
from navstudy.models import Participant, Study, Trial
from navstudy.services.studies.dry_run import dry_run, start_dry_run
from navstudy.services.studies.identical import identical_conditions
from navstudy.services.studies.preflight import launch_problems
from navstudy.services.studies.study_file import parse_config, read_study_file, study_file_text
from navstudy.web.participant.state import SharedState, current_state
from tests.support.exports import exported
from tests.support.factories import ROUTES, current_trial, join, make_researcher, make_tasks, send
from tests.support.forms import Fields
from tests.support.kinds import GUIDED, SUBMIT, WRITTEN, answers, edit, kind_draft, kind_study, marks, stage_for, steps
from tests.support.replay import assert_replays

pytestmark = pytest.mark.usefixtures("db")
each_kind = pytest.mark.parametrize("kind", GUIDED)
NOTE = {"id": "note", "type": "text", "text": "Anything else?", "required": False}
ACCURATE = {"id": "accurate", "text": "It is accurate."}


def test_these_tests_cover_every_kind_that_shows_the_route():
    assert [name for name, kind in KINDS.items() if kind.shows_route] == GUIDED


@each_kind
def test_nobody_can_answer_before_seeing_the_whole_route_or_skip_ahead(kind):
    person = join(kind_study(kind, questions=[ACCURATE]))
    first, second, last = steps(person)
    work = [
        event for event in stage_for(person).simulate([], random.Random(0)) if event["kind"] not in ("move", "look")
    ]
    assert send(person, first, second)["type"] == "saved"
    for early in (SUBMIT, *answers(accurate=1)):
        assert send(person, early)["reason"] == "the whole route must be seen first"
    assert send(person, first)["type"] == "saved"
    for jump in (last, second | {"to": last["to"]}, last | {"step": 9}):
        assert "not the next step" in send(person, jump)["reason"]
    assert send(person, second, last, first, *work)["type"] == "saved"
    assert person.trials.first().finished


@each_kind
def test_the_browser_is_told_no_source_label_or_text_that_it_should_not_show(kind):
    person = join(kind_study(kind))
    state = current_state(person.id)
    declared = [TypeAdapter(part).validate_python(state) for part in (SharedState, KINDS[kind].state)]
    assert state.keys() == declared[0].keys() | declared[1].keys()
    for secret in ("secret", "plain", "task-", "at-0", "turn right", "gold", "better", *["sofa"] * (kind == "write")):
        assert secret not in json.dumps(state)


ACTIONS = [
    *({"kind": "visibility", "visible": visible} for visible in (True, False)),
    {"kind": "look", "samples": [[0, 1.5, 0, 1.6]]},
    *answers(accurate=1, note="=1+1 ठीक"),
    *answers(accurate=3, note=""),
    edit(WRITTEN),
    edit("🙂", 3, 2, pasted=True),
    marks((0, 1, "Go")),
    marks((0, 0, None), (2, 3, "")),
    SUBMIT,
]


@each_kind
@settings(max_examples=8)
@given(st.lists(st.sampled_from([*ACTIONS, 0, 1, 2, 2]), min_size=8, max_size=20))
def test_whatever_is_sent_the_stored_log_replays_to_the_stored_trial(kind, actions):
    person = join(kind_study(kind, ROUTES[:2], questions=[ACCURATE, NOTE]))
    send(person, *steps(person))
    for action in actions:
        if current_trial(person):
            send(person, steps(person)[action] if isinstance(action, int) else action)
    assert assert_replays(person.trials.all())


@each_kind
def test_a_dry_run_reaches_every_page_and_file_and_stays_out_of_peoples_results(kind, client_for):
    owner = make_researcher()
    study = kind_draft(kind, owner=owner, vetted=True, routes_per_participant=4, questions=[ACCURATE, NOTE])
    start_dry_run(study, 6)
    dry_run(study.jobs.last(), follow=None)
    people = study.participants.all()
    assert {person.status for person in people} == {Participant.Status.COMPLETED}
    assert assert_replays(Trial.objects.filter(participant__in=people)) == 6 * 6
    assert (analyze(study, simulated=True).counts.trials, analyze(study).counts.trials) == (24, 0)

    files = exported(study, simulated=True)
    codebook = files["codebook.md"]
    tables = {name: list(csv.DictReader(io.StringIO(text))) for name, text in files.items() if name.endswith(".csv")}
    assert len(tables["trials.csv"]) == 24
    assert {row["text_note"] for row in tables["trials.csv"]} == {"Simulated answer."}
    assert {row["passed"] for row in tables["other_trials.csv"]} == {"1"}
    assert all(f"`{column}`" in codebook for rows in tables.values() for row in rows[:1] for column in row)
    assert "trajectories.json" not in files

    client, someone = client_for(owner), f"participants/{people[0].pseudonym}/"
    pages = ["", "design/", "clone/", "monitor/", "participants/?view=simulated", someone, f"{someone}trials/1/"]
    pages += ["analysis/", *(f"analysis{form}?simulated" for form in ("/", ".html", ".tex", ".json"))]
    pages += {"write": ["instructions/?simulated"], "mark": ["gold/?simulated"]}.get(kind, [])
    assert identical_conditions(study) == [] or kind == "compare"  # whose two sets here hold the same tasks
    assert "from the goal" not in client.get(f"/studies/{study.slug}/analysis.html?simulated").text
    for page in pages:
        assert client.get(f"/studies/{study.slug}/{page}").status_code == 200, page
    assert client.get(f"/studies/{study.slug}/speakers/").status_code == 404


@each_kind
def test_a_study_file_needs_only_the_kind_and_the_tasks_and_survives_a_download(kind, tmp_path):
    tasks = '[[conditions]]\nname = "a"\ntasks = "x"\n[[conditions]]\nname = "b"\ntasks = "y"'
    (tmp_path / "study.toml").write_text(f'Kind = "{kind.upper()}"\n' + (tasks if kind == "compare" else 'tasks = "x"'))
    config = read_study_file(tmp_path / "study.toml")
    assert (config.kind, config.tasks) == (kind, "x")
    assert "You will be led" in config.consent
    (tmp_path / "again.toml").write_text(study_file_text(config))
    assert read_study_file(tmp_path / "again.toml") == config


TWO = [{"name": "a", "tasks": "x"}, {"name": "b", "tasks": "y"}]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"kind": "draw"}, "kind: must be one of follow, write, rate, compare, mark"),
        ({"kind": "write", "settings": {"min_chars": 5}}, "settings min_chars: is not a setting"),
        ({"kind": "write", "settings": {"min_characters": 50, "max_characters": 40}}, "longer than the longest"),
        ({"settings": {"min_characters": 5}}, "settings min_characters: is not a setting"),
        ({"kind": "rate", "conditions": [{"name": "a", "highlights": "gold"}]}, "#1 highlights: is not a setting"),
        ({"kind": "rate", "questions": [NOTE]}, "needs one that is not free text"),
        ({"kind": "compare", "conditions": TWO[:1]}, "needs two or more"),
        ({"kind": "compare", "conditions": TWO, "design": "between"}, "is within subjects"),
        ({"kind": "mark", "conditions": [{"name": "a"}, {"name": "b"}]}, "split the votes"),
    ],
)
def test_a_design_that_does_not_suit_its_kind_is_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        parse_config({"slug": "s", "title": "s", "tasks": "x"} | values)


@pytest.mark.parametrize("kind", KINDS)
def test_only_writing_can_do_without_instructions(kind):
    bare = make_tasks([record | {"instruction": "", "gold_spans": None} for record in ROUTES])
    conditions = [{"name": name, "tasks": bare} for name in "ab"[: 1 + (kind == "compare")]]
    problems = launch_problems(kind_draft(kind, tasks=bare, conditions=conditions))
    assert any("has no instruction" in problem for problem in problems) == (kind != "write")


@each_kind
def test_the_design_form_makes_a_study_of_its_templates_kind(kind, client_for):
    owner = make_researcher()
    client, sets = client_for(owner), [make_tasks(owner=owner) for _ in range(2)]
    assert KINDS[kind].title in client.get("/new/").text
    values = Fields(client.get(f"/new/{kind}/")).values
    assert not any("highlights" in name or "goal_check" in name for name in values)
    values |= {"title": "A study", "slug": sets[0], "tasks": sets[0], "conditions-1-tasks": sets[1]}
    values |= {"settings-min_characters": "35", "settings-check_words": "sofa\ncouch"}
    reply = client.post(f"/new/{kind}/", values)
    assert reply.status_code == 302
    study = Study.objects.get(slug=sets[0])
    assert (study.config.kind, launch_problems(study)) == (kind, [])
    assert identical_conditions(study) == [] or kind == "compare"  # whose two sets here hold the same tasks
    if kind == "write":
        assert study.config.settings == {"min_characters": 35, "max_characters": 1000, "check_words": ["sofa", "couch"]}
    design = f"/studies/{study.slug}/design/"
    assert client.post(design, Fields(client.get(design)).values).status_code == 302
    assert Study.objects.get(id=study.id).config == study.config


@each_kind
def test_the_monitor_says_what_people_are_doing(kind, client_for):
    study = kind_study(kind, owner=make_researcher())
    join(study)
    page = client_for(study.owner).get(f"/studies/{study.slug}/monitor/").text
    doing = {"write": "Writing", "rate": "Rating", "compare": "Comparing", "mark": "Marking"}[kind]
    assert (f">{doing} now<" in page, f">{doing}<" in page, "Walking" in page) == (True, True, False)
