"""How many participants have each standing."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from navstudy.models import Participant, Study, Trial
from navstudy.models.participants import Standing

DROPPED_OUT = (Standing.LEFT, Standing.RETURNED)


@dataclass(frozen=True)
class Tally:
    """All but `joined` and `open_places` count different people. In a whole study they add up to `joined`."""

    joined: int
    walking: int
    completed: int
    extra: int
    excluded: int
    screened: int  # by the practice or by a check
    left: int  # withdrew, timed out or returned the submission
    open_places: int | None = None  # None without a quota

    @property
    def dropout(self) -> float | None:
        """The share who left, of those who are no longer taking part."""
        ended = self.joined - self.walking
        return self.left / ended if ended else None


def tally_of(study: Study, kind: str = Participant.Kind.PERSON) -> Tally:
    counts: Counter[str] = Counter()
    taken = 0
    for standing, holds_slot, count in _people(study, kind).values_list("standing", "holds_slot").annotate(Count("id")):
        counts[standing] += count
        taken += count if holds_slot and standing in (Standing.WALKING, Standing.COMPLETED) else 0
    quota = None if study.imported else study.config.quota
    return _tally(counts, sum(counts[standing] for standing in DROPPED_OUT), quota and quota - taken)


def tallies_by_condition(study: Study, kind: str = Participant.Kind.PERSON) -> list[tuple[str, Tally]]:
    """Someone who sees several conditions is in each one's tally, but has left only the one that they were last in."""
    people = _people(study, kind)
    groups = list(people.values_list("condition_id", "standing").annotate(Count("id")))
    leavers = Trial.objects.filter(participant__in=people.filter(standing__in=DROPPED_OUT).values("id"))
    # The last row of each participant wins: their first unfinished trial, or else their last trial.
    rows = leavers.values_list("participant_id", "stimulus__condition")
    last_in = dict(rows.filter(finished=True)) | dict(rows.filter(finished=False).reverse())
    left = Counter(last_in.values())
    tallies = []
    for condition in study.conditions.all():
        counts: Counter[str] = Counter()
        for condition_id, standing, count in groups:
            counts[standing] += count if condition_id in (condition.id, None) else 0
        tallies.append((condition.name, _tally(counts, left[condition.id])))
    return tallies


def _people(study: Study, kind: str) -> QuerySet[Any]:
    return Participant.objects.with_standing(study).filter(kind=kind).order_by()


def _tally(counts: Counter[str], left: int, open_places: int | None = None) -> Tally:
    return Tally(
        joined=counts.total(),
        walking=counts[Standing.WALKING],
        completed=counts[Standing.COMPLETED],
        extra=counts[Standing.EXTRA],
        excluded=counts[Standing.EXCLUDED],
        screened=counts[Standing.SCREENED_OUT] + counts[Standing.FAILED_CHECK],
        left=left,
        open_places=open_places,
    )
