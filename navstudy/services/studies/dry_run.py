"""Simulated participants, sent through the same assignment, validation, scoring and export as people.

They are a test of the pipeline: each kind of trial says what they do, and most of it is random.
"""

import random
from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q

from navcore.errors import InputError
from navcore.tasks import Task
from navstudy.kinds import kind_of
from navstudy.models import Job, Participant, Stimulus, Study
from navstudy.services import jobs
from navstudy.services.studies import lifecycle, rehearsals
from navstudy.services.studies.plans import plan_of
from navstudy.services.trials.enrolment import enrol
from navstudy.services.trials.questionnaires import simulate_due
from navstudy.services.trials.recording import Batch, record
from navstudy.services.trials.staging import stage_of
from navstudy.services.writing import PEOPLE_A_TURN, Turns, delete_in_turns

MAX_PARTICIPANTS = 2000
SECONDS_A_TRIAL = 0.02
TAB = "simulated"
SHOW = {"kind": "show", "width": 900, "height": 660, "fov": 1.65}

Follower = Callable[[Sequence[Task]], Sequence[Sequence[Sequence[str]]]]  # some walks for each task


def start_dry_run(study: Study, participants: int) -> None:
    if study.imported or study.earlier_design_of:
        raise InputError("This study cannot have a dry run. Clone it first.")
    if (pending := study.jobs.filter(kind=Job.Kind.DRY_RUN, status__in=jobs.PENDING)).exists():
        return
    lifecycle.prepare(study)
    with transaction.atomic():
        study = lifecycle.locked(study)
        if not pending.exists():
            count = min(participants, MAX_PARTICIPANTS)
            seconds = 10 + SECONDS_A_TRIAL * count * study.config.routes_per_participant
            jobs.enqueue(Job.Kind.DRY_RUN, study=study, arguments={"participants": count}, expected_seconds=seconds)


def dry_run(job: Job, follow: Follower) -> None:
    """Replaces the study's earlier dry run. One that is cancelled or fails leaves nobody behind."""
    assert job.study
    study, plan, count = job.study, plan_of(job.study), job.arguments["participants"]
    if len(plan.conditions) < plan.design.conditions:
        raise InputError("Every condition must be ready first, and the detector has not finished.")
    jobs.report(job, stage="Enrolling")
    earlier = Participant.objects.filter(Q(study=study) | Q(study__earlier_design_of=study))
    delete_in_turns(earlier.filter(kind=Participant.Kind.SIMULATED), PEOPLE_A_TURN)
    rehearsals.forget_earlier(study)
    people: list[Participant] = []
    turn = Turns()
    try:
        for first in range(0, count, PEOPLE_A_TURN):
            with turn():
                jobs.report(job)
                for slot in range(first, min(count, first + PEOPLE_A_TURN)):
                    people.append(enrol(study, plan, slot, kind=Participant.Kind.SIMULATED, tab=TAB))
        _take_part(job, people, follow)
    except Exception:
        delete_in_turns(Participant.objects.filter(id__in=[person.id for person in people]), PEOPLE_A_TURN)
        raise


def _take_part(job: Job, people: Sequence[Participant], follow: Follower) -> None:
    """Practice and check tasks are walked exactly, so that everyone finishes."""
    walks = {} if kind_of(people[0].study.config).shows_route else _walks(people, follow)
    turn = Turns()
    for done, participant in enumerate(people, 1):
        chance = random.Random(f"{participant.study.config.seed} {participant.slot}")
        with turn():
            jobs.report(job, stage="Participants", done=done, total=len(people))
            simulate_due(participant, participant.study.config, chance)
            while trial := participant.trials.filter(finished=False).first():
                stage = stage_of(trial.stimulus_id)
                path = chance.choice(walks.get(trial.stimulus_id, [stage.task.path]))
                events = _timed([SHOW, *stage.simulate(path, chance)], chance)
                (reply,) = record([Batch(participant.id, TAB, trial.number, events)])
                if reply["type"] != "saved":
                    raise InputError(f"A simulated trial was refused: {reply.get('reason')}")
            simulate_due(participant, participant.study.config, chance)


def _walks(people: Sequence[Participant], follow: Follower) -> dict[int, Sequence[Sequence[str]]]:
    used = list(Stimulus.objects.filter(trials__participant__in=people, role=Stimulus.Role.ROUTE).distinct())
    tasks = {stimulus.task_id: stage_of(stimulus.id).task for stimulus in used}
    by_task = dict(zip(tasks, follow(list(tasks.values())), strict=True))
    return {stimulus.id: by_task[stimulus.task_id] for stimulus in used}


def stop_anywhere(tasks: Sequence[Task]) -> list[list[Sequence[str]]]:
    """A follower for installations without the listeners: it keeps to the route, and may stop short."""
    return [[task.path[:end] for end in range(2, len(task.path) + 1)] for task in tasks]


def _timed(actions: Sequence[dict[str, Any]], chance: random.Random) -> list[dict[str, Any]]:
    events, t = [], 0
    for seq, action in enumerate(actions):
        for sample in action.get("samples", []):
            sample[0] = t
        events.append(action | {"seq": seq, "t": t})
        t += chance.randint(800, 3000)
    return events
