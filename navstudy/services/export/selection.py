from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from navstudy.models import Participant, Study, Trial
from navstudy.models.trials import TrialQuerySet

Row = dict[str, Any]


@dataclass(frozen=True)
class Selection:
    """People, or simulated participants; never both, and never previews."""

    study: Study
    simulated: bool = False
    identified: bool = False  # adds the recruitment platform's ids

    @property
    def kind(self) -> str:
        return Participant.Kind.SIMULATED if self.simulated else Participant.Kind.PERSON

    def participants(self) -> QuerySet[Participant]:
        return Participant.objects.filter(study=self.study, kind=self.kind)

    def trials(self) -> TrialQuerySet:
        """Those that were begun."""
        return Trial.objects.filter(participant__study=self.study, participant__kind=self.kind).exclude(progress={})


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: dict[str, str]  # each one's line in the codebook
    rows: Callable[[], Iterator[Row]]
