"""Simulated participants, sent through the same assignment, validation, scoring and export as people.

They are a test of the pipeline: they pick suggestions and ratings at random, and those do not change their walk.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from django.db import transaction

from navcore.errors import InputError
from navcore.geometry import bearing
from navcore.tasks import Task
from navstudy.models import Job, Participant, Stimulus, Study
from navstudy.services import jobs
from navstudy.services.studies import lifecycle
from navstudy.services.studies.plans import plan_of
from navstudy.services.trials.enrolment import enrol
from navstudy.services.trials.recording import Batch, record
from navstudy.services.trials.staging import Stage, stage_of

MAX_PARTICIPANTS = 2000
TAB = "simulated"

Follower = Callable[[Sequence[Task]], Sequence[Sequence[Sequence[str]]]]  # some walks for each task


@transaction.atomic
def start_dry_run(study: Study, participants: int) -> None:
    if study.imported or study.jobs.filter(kind=Job.Kind.DRY_RUN, status__in=jobs.PENDING).exists():
        raise InputError("A dry run cannot start now.")
    lifecycle.prepare(study)
    jobs.enqueue(Job.Kind.DRY_RUN, study=study, arguments={"participants": min(participants, MAX_PARTICIPANTS)})


def dry_run(job: Job, follow: Follower) -> None:
    """Replaces the study's earlier dry run. Practice and check tasks are walked exactly, so that everyone finishes."""
    assert job.study
    study, plan, count = job.study, plan_of(job.study), job.arguments["participants"]
    if len(plan.conditions) < plan.design.conditions:
        raise InputError("Every condition must be ready first, and the detector has not finished.")
    with transaction.atomic():
        study.participants.filter(kind=Participant.Kind.SIMULATED).delete()
        people = [enrol(study, plan, slot, kind=Participant.Kind.SIMULATED, tab=TAB) for slot in range(count)]
    used = list(Stimulus.objects.filter(trials__participant__in=people, role=Stimulus.Role.ROUTE).distinct())
    tasks = {stimulus.task_id: stage_of(stimulus.id).task for stimulus in used}
    by_task = dict(zip(tasks, follow(list(tasks.values())), strict=True))
    walks = {stimulus.id: by_task[stimulus.task_id] for stimulus in used}
    for done, participant in enumerate(people, 1):
        chance = random.Random(f"{study.config.seed} {participant.slot}")
        with transaction.atomic():
            while trial := participant.trials.filter(finished=False).first():
                stage = stage_of(trial.stimulus_id)
                path = chance.choice(walks.get(trial.stimulus_id, [stage.task.path]))
                (reply,) = record(
                    [Batch(participant.id, TAB, trial.number, _timed(_actions(stage, path, chance), chance))]
                )
                if reply["type"] != "saved":
                    raise InputError(f"A simulated trial was refused: {reply.get('reason')}")
        jobs.report(job, stage="Participants", done=done, total=count)


def stop_anywhere(tasks: Sequence[Task]) -> list[list[Sequence[str]]]:
    """A follower for installations without the listeners: it keeps to the route, and may stop short."""
    return [[task.path[:end] for end in range(2, len(task.path) + 1)] for task in tasks]


def _actions(stage: Stage, path: Sequence[str], chance: random.Random) -> Iterator[dict[str, Any]]:
    yield {"kind": "show", "width": 900, "height": 660, "fov": 1.65}
    for highlight in stage.reasons:
        if chance.random() < 0.5:
            yield {"kind": "reason", "highlight": highlight}
    for highlight, offered in enumerate(stage.rules.suggestions):
        if chance.random() < 0.7:
            yield {"kind": "open", "highlight": highlight}
            yield {
                "kind": "choose",
                "highlight": highlight,
                "choice": chance.choice([*range(offered), "original", "none"]),
            }
    for here, there in pairwise(stage.scene.walk(path)):
        heading, _ = bearing(stage.scene.positions[here], stage.scene.positions[there])
        yield {"kind": "look", "samples": [[0, heading, 0, 1.65]]}
        yield {"kind": "move", "to": there}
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
