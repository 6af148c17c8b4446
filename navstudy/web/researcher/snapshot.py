"""What the monitor shows. It is read from the database each time, so nothing is missed while a socket is down."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import product
from statistics import median
from typing import Any

from django.db.models import Count
from django.utils import timezone

from navstudy.models import Participant, Stimulus, Study, Trial
from navstudy.models.participants import Standing
from navstudy.services import health
from navstudy.services.export import Selection
from navstudy.services.pay.publishing import MINIMUM_HOURLY_PAY
from navstudy.services.studies.plans import plan_of
from navstudy.services.trials.staging import progress_of, stage_of
from navstudy.services.trials.tally import tallies_by_condition, tally_of

MAX_ROWS = 60


def snapshot(study: Study) -> dict[str, Any]:
    config, now = study.config, timezone.now()
    people = Participant.objects.with_standing(study).filter(kind=Participant.Kind.PERSON)
    walking = people.filter(standing=Standing.WALKING).reverse().values_list("id", flat=True)[:MAX_ROWS]
    finished = people.filter(status=Participant.Status.COMPLETED, joined_at__isnull=False, finished_at__isnull=False)
    minutes = [(end - start).total_seconds() / 60 for start, end in finished.values_list("joined_at", "finished_at")]
    typical, reward = median(minutes) if minutes else None, config.recruitment.reward
    return {
        "study": study,
        "problems": health.problems(study),
        "tally": tally_of(study),
        "minutes": typical,
        "hourly": reward * 60 / typical if reward is not None and typical else None,
        "minimum": MINIMUM_HOURLY_PAY[config.recruitment.currency],
        "positions": list(_positions(list(walking), now)),
        "dropout": tallies_by_condition(study),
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


def _cells(study: Study) -> dict[str, Any]:
    """Trials towards the design: those of people who hold a slot. Extras and replaced dropouts do not count."""
    plan = plan_of(study)
    trials = Selection(study).trials().counted().order_by()
    counts = dict(
        (trials if study.imported else trials.filter(participant__holds_slot=True))
        .values_list("stimulus")
        .annotate(Count("id"))
    )
    targets = plan.design.uses(study.config.quota) if study.config.quota and plan.design.routes else None
    first_cells = product(range(plan.design.conditions), range(MAX_ROWS))
    shown = {cell: plan.routes[cell] for cell in first_cells if cell in plan.routes}
    names = dict(Stimulus.objects.filter(id__in=[ids[0] for ids in shown.values()]).values_list("id", "task__path_id"))
    most = max(counts.values(), default=1)
    rows: dict[int, dict[str, Any]] = defaultdict(lambda: {"cells": [None] * plan.design.conditions})
    for (condition, route), ids in sorted(shown.items()):
        done, target = sum(counts.get(pk, 0) for pk in ids), targets[route] if targets else None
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
