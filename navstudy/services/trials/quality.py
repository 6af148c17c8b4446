"""Reasons to look at a participant's trials. A flag is never acted on by itself: it excludes and rejects nobody."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from navstudy.models import Participant, Stimulus, Trial

FLAGS = {
    "failed_check": "Did not reach the goal of the check task",
    "too_fast": "Under 0.7 s a move on most routes",
    "no_looking": "Turned the view by less than 10° on most routes",
    "hidden_tab": "The tab was hidden for over 30 s during a route",
}


def flags_of(participants: QuerySet[Participant]) -> dict[int, list[str]]:
    """By participant id; those without flags are absent."""
    trials: dict[int, list[dict[str, Any]]] = defaultdict(list)
    walked = Trial.objects.filter(participant__in=participants, seconds__isnull=False, number__gt=0).order_by()
    for row in walked.values("participant_id", "stimulus__role", "success", "seconds", "progress").iterator():
        counts = {key: row["progress"][key] for key in ("moves", "turned", "hidden_ms")}
        trials[row["participant_id"]].append({**row, **counts, "progress": None})
    return {participant: flags for participant, rows in trials.items() if (flags := list(_flags(rows)))}


def _flags(trials: list[dict[str, Any]]) -> Iterator[str]:
    if any(trial["stimulus__role"] == Stimulus.Role.CHECK and not trial["success"] for trial in trials):
        yield "failed_check"
    if 2 * sum(trial["seconds"] < 0.7 * (trial["moves"] + 1) for trial in trials) > len(trials):
        yield "too_fast"
    if 2 * sum(trial["turned"] < math.radians(10) for trial in trials) > len(trials):
        yield "no_looking"
    if any(trial["hidden_ms"] > 30_000 for trial in trials):
        yield "hidden_tab"
