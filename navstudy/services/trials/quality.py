"""Reasons to look at a participant's trials. A flag is never acted on by itself: it excludes and rejects nobody."""

from itertools import groupby
from operator import itemgetter

from django.db.models import F, QuerySet

from navstudy.kinds import kind_of
from navstudy.models import Participant, Stimulus, Study, Trial


def flags_of(participants: QuerySet[Participant]) -> dict[int, list[str]]:
    """By participant id; those without flags are absent. The study's kind says what each flag means."""
    kinds = {study.id: kind_of(study.config) for study in Study.objects.filter(id__in=participants.values("study"))}
    timed = Trial.objects.filter(participant__in=participants, seconds__isnull=False, number__gt=0)
    fields = ("participant_id", "participant__study", "stimulus__role", "passed", "seconds", "progress")
    rows = timed.values(*fields, content=F("stimulus__content"))
    found = {}
    for (participant, study), group in groupby(rows.iterator(), itemgetter("participant_id", "participant__study")):
        trials = [row | row["progress"] for row in group]
        failed = any(trial["stimulus__role"] == Stimulus.Role.CHECK and not trial["passed"] for trial in trials)
        if study in kinds and (flags := [*["failed_check"] * failed, *kinds[study].flag(trials)]):
            found[participant] = flags
    return found
