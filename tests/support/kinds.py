"""Studies of the kinds that show the route, on the grid of `factories`."""

from navstudy.services.studies.lifecycle import launch
from navstudy.services.trials.staging import stage_of
from tests.support.factories import CHECK, PRACTICE, ROUTES, current_trial, make_draft, make_tasks, send

GUIDED = ["write", "rate", "compare", "mark"]
SUBMIT = {"kind": "submit"}
WRITTEN = "Go two steps ahead, turn right and stop."


def sources(count, records=ROUTES, owner=None):
    """Conditions whose instructions begin with their source's number, and whose names do not appear in them."""
    worded = (
        [r | {"instruction": f"{n}: go along {r['path_id']}.", "gold_spans": []} for r in records] for n in range(count)
    )
    return [{"name": f"secret source {n}", "tasks": make_tasks(tasks, owner)} for n, tasks in enumerate(worded)]


def kind_draft(kind, records=ROUTES, owner=None, *, vetted=False, **values):
    """`vetted` adds a practice route and a check task."""
    if kind == "compare":
        values = {"conditions": sources(2, records, owner), "routes_per_participant": 2} | values
    if vetted:
        values = {"practice": make_tasks(PRACTICE, owner), "check_tasks": make_tasks(CHECK, owner)} | values
    return make_draft(records, owner, kind=kind, **values)


def kind_study(*arguments, **values):
    return launch(kind_draft(*arguments, **values))


def stage_for(person):
    return stage_of(current_trial(person).stimulus_id)


def steps(person):
    return [{"kind": "move", "to": to, "step": step} for step, to in enumerate(stage_for(person).route)][1:]


def edit(text, start=0, removed=0, pasted=False):
    return {"kind": "edit", "start": start, "removed": removed, "text": text, "pasted": pasted}


def answers(**values):
    return [{"kind": "answer", "question": question, "value": value} for question, value in values.items()]


def marks(*triples):
    return {"kind": "marks", "marks": [dict(zip(("first", "last", "correction"), t, strict=True)) for t in triples]}


def hand_in(person, *work):
    """See the whole route, do the work, and submit. Gives the trial."""
    trial = current_trial(person)
    reply = send(person, *steps(person), *work, SUBMIT)
    assert reply["type"] == "saved", reply
    person.refresh_from_db()
    trial.refresh_from_db()
    return trial
