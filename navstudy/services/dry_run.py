"""Simulated participants, sent through the same assignment, validation, scoring and export as people.

They are a test of the pipeline: they follow the route with occasional wrong turns, in the same way in every condition.
"""

import math
import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from django.db import transaction

from navcore.errors import InputError
from navcore.geometry import bearing
from navstudy.models import Job, Participant, Stimulus, Study
from navstudy.services import jobs, studies
from navstudy.services.enrolment import enrol
from navstudy.services.plans import plan_of
from navstudy.services.staging import Stage, stage_of
from navstudy.services.trials import Batch, record

MAX_PARTICIPANTS = 2000
TAB = "simulated"


@transaction.atomic
def start_dry_run(study: Study, participants: int) -> None:
    if study.imported or study.jobs.filter(kind=Job.Kind.DRY_RUN, status__in=jobs.PENDING).exists():
        raise InputError("A dry run cannot start now.")
    studies.prepare(study)
    jobs.enqueue(Job.Kind.DRY_RUN, study=study, arguments={"participants": min(participants, MAX_PARTICIPANTS)})


def dry_run(job: Job) -> str:
    """Replaces the study's earlier dry run."""
    assert job.study
    study, plan, count = job.study, plan_of(job.study), job.arguments["participants"]
    if len(plan.conditions) < plan.design.conditions:
        raise InputError("Every condition must be ready first, and the detector has not finished.")
    study.participants.filter(kind=Participant.Kind.SIMULATED).delete()
    for slot in range(count):
        chance = random.Random(f"{study.config.seed} {slot}")
        care = chance.uniform(0.85, 1)
        with transaction.atomic():
            participant = enrol(study, plan, slot, kind=Participant.Kind.SIMULATED, tab=TAB)
            waiting = participant.trials.filter(finished=False, participant__status=Participant.Status.ACTIVE)
            while trial := waiting.first():
                events = _timed(_actions(stage_of(trial.stimulus_id), care, chance), chance)
                (reply,) = record([Batch(participant.id, TAB, trial.number, events)])
                if reply["type"] != "saved":
                    raise InputError(f"A simulated trial was refused: {reply.get('reason')}")
        jobs.report(job, stage="Participants", done=slot + 1, total=count)
    return ""


def _walk(stage: Stage, care: float, chance: random.Random) -> list[str]:
    route = stage.task.path
    path = [route[0]]
    for viewpoint in route[1:]:
        if stage.role == Stimulus.Role.ROUTE and chance.random() > care:
            for _ in range(chance.randint(1, 3)):
                path.append(chance.choice(stage.scene.neighbours(path[-1])))
            break
        path += [viewpoint] if viewpoint != path[-1] else []
    return path


def _actions(stage: Stage, care: float, chance: random.Random) -> Iterator[dict[str, Any]]:
    yield {"kind": "show", "width": 900, "height": 660, "fov": 1.65}
    for highlight, offered in enumerate(stage.rules.suggestions):
        if chance.random() < 0.7:
            yield {"kind": "open", "highlight": highlight}
            yield {
                "kind": "choose",
                "highlight": highlight,
                "choice": chance.choice([*range(offered), "original", "none"]),
            }
    path = _walk(stage, care, chance)
    for here, there in pairwise(path):
        heading, _ = bearing(stage.scene.position(here), stage.scene.position(there))
        yield {"kind": "look", "samples": [[0, heading % math.tau, 0, 1.65]]}
        yield {"kind": "move", "to": stage.scene.index[there]}
    if stage.rules.checks != 0:
        yield {"kind": "check"}
    yield {"kind": "stop"}
    if stage.rules.scales:
        yield {"kind": "rate", "answers": {name: chance.randint(1, top) for name, top in stage.rules.scales.items()}}


def _timed(actions: Iterator[dict[str, Any]], chance: random.Random) -> list[dict[str, Any]]:
    events, t = [], 0
    for seq, action in enumerate(actions):
        for sample in action.get("samples", []):
            sample[0] = t
        events.append(action | {"seq": seq, "t": t})
        t += chance.randint(800, 3000)
    return events
