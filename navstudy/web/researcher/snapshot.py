"""What the monitor shows. It is read from the database each time, so nothing is missed while a socket is down."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from statistics import median
from typing import Any

from django.db.models import Count
from django.utils import timezone

from navstudy.models import Participant, Stimulus, Study, Trial
from navstudy.services.export import Selection
from navstudy.services.studies.assignment import Design
from navstudy.services.studies.plans import plan_of
from navstudy.services.trials.staging import progress_of, stage_of

MINIMUM_HOURLY_PAY = {"GBP": 6, "USD": 8}
MAX_ROWS = 60
Status = Participant.Status


def snapshot(study: Study) -> dict[str, Any]:
    config, now = study.config, timezone.now()
    deadline = now - timedelta(minutes=config.time_limit_minutes)
    fields = ("id", "status", "condition_id", "joined_at", "finished_at", "holds_slot")
    people = list(Selection(study).participants().values_list(*fields, named=True))
    walking = [p.id for p in people if p.status == Status.ACTIVE and p.joined_at and p.joined_at >= deadline]
    completed = [person for person in people if person.status == Status.COMPLETED]
    minutes = [(p.finished_at - p.joined_at).total_seconds() / 60 for p in completed if p.finished_at and p.joined_at]
    typical, reward = median(minutes) if minutes else None, config.recruitment.reward
    hourly = reward * 60 / typical if reward is not None and typical else None
    return {
        "study": study,
        "joined": len(people),
        "completed": len(completed),
        "walking": len(walking),
        "minutes": typical,
        "hourly": hourly,
        "minimum": MINIMUM_HOURLY_PAY[config.recruitment.currency],
        "positions": list(_positions(walking[-MAX_ROWS:], now)),
        "dropout": list(_dropout(study, people, set(walking))),
        **_cells(study),
    }


def _positions(participant_ids: list[int], now: datetime) -> Iterator[dict[str, Any]]:
    seen: set[int] = set()
    for trial in Trial.objects.filter(participant_id__in=participant_ids, finished=False).select_related("participant"):
        if trial.participant_id in seen:
            continue
        seen.add(trial.participant_id)
        stage, progress = stage_of(trial.stimulus_id), progress_of(trial)
        viewpoint = stage.scene.viewpoints[progress.at]
        labels = stage.scene.labels.get(viewpoint)
        quiet = (now - trial.started_at).total_seconds() - progress.t / 1000 if trial.started_at else 0
        place = labels.room if labels and labels.room else viewpoint[:8]
        yield {
            "trial": trial,
            "stage": stage,
            "progress": progress,
            "place": place,
            "quiet_minutes": max(0, int(quiet // 60)),
        }


def _dropout(study: Study, people: list[Any], walking: set[int]) -> Iterator[dict[str, Any]]:
    """Someone who sees several conditions counts against the one that they were in when they left."""
    left = [p.id for p in people if p.status in (Status.ACTIVE, Status.WITHDRAWN) and p.id not in walking]
    unfinished = Trial.objects.filter(participant_id__in=left, finished=False).reverse()
    left_in = Counter(dict(unfinished.values_list("participant_id", "stimulus__condition")).values())
    for condition in study.conditions.all():
        own = [person for person in people if person.condition_id in (condition.id, None)]
        ended = sum(person.id not in walking for person in own)
        yield {
            "name": condition.name,
            "joined": len(own),
            "completed": sum(person.status == Status.COMPLETED for person in own),
            "screened": sum(person.status in (Status.SCREENED_OUT, Status.FAILED_CHECK) for person in own),
            "dropped": left_in[condition.id],
            "rate": left_in[condition.id] / ended if ended else None,
        }


def _cells(study: Study) -> dict[str, Any]:
    """Trials towards the design: those of people who hold a slot. Extras and replaced dropouts do not count."""
    plan = plan_of(study)
    trials = Selection(study).trials().counted().order_by()
    counts = dict(
        (trials if study.imported else trials.filter(participant__holds_slot=True))
        .values_list("stimulus")
        .annotate(Count("id"))
    )
    targets = _targets(plan.design, study.config.quota) if study.config.quota and plan.design.routes else {}
    shown = {cell: ids for cell, ids in plan.routes.items() if cell[1] < MAX_ROWS}
    names = dict(Stimulus.objects.filter(id__in=[ids[0] for ids in shown.values()]).values_list("id", "task__path_id"))
    most = max(counts.values(), default=1)
    rows: dict[int, dict[str, Any]] = defaultdict(lambda: {"cells": [None] * plan.design.conditions})
    for (condition, route), ids in sorted(shown.items()):
        done, target = sum(counts.get(pk, 0) for pk in ids), targets.get((condition, route))
        rows[route]["name"] = names.get(ids[0])
        rows[route]["cells"][condition] = {
            "done": done,
            "target": target,
            "shade": min(4, 4 * done // (target or most)),
        }
    return {
        "routes": sorted(rows.values(), key=lambda row: str(row["name"])),
        "more_routes": plan.design.routes - len(rows),
    }


@lru_cache(maxsize=16)
def _targets(design: Design, quota: int) -> dict[tuple[int, int], int]:
    """Each block puts each of its routes once in every condition, so its first slot speaks for it."""
    uses = Counter(cell.route for slot in range(0, quota, design.conditions) for cell in design.cells(slot))
    return {(condition, route): count for route, count in uses.items() for condition in range(design.conditions)}
