from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from navstudy.models import Participant, Stimulus, Study, Trial
from navstudy.models.participants import RETURN_EXCLUSION
from navstudy.models.plan import UNFINISHED
from navstudy.models.trials import TrialQuerySet
from navstudy.services.trials.quality import flags_of

Row = dict[str, Any]


@dataclass(frozen=True)
class Selection:
    """People, or simulated participants; never both, and never previews."""

    study: Study
    simulated: bool = False
    identified: bool = False  # adds the recruitment platform's ids
    logs: bool = True  # adds the event log, which is most of an export

    @property
    def kind(self) -> str:
        return Participant.Kind.SIMULATED if self.simulated else Participant.Kind.PERSON

    @property
    def mark(self) -> Row:
        """What joins every exported row of a dry run."""
        return {"simulated": True} if self.simulated else {}

    @property
    def mark_column(self) -> dict[str, str]:
        return dict.fromkeys(self.mark, "Always 1")

    def participants(self) -> QuerySet[Participant]:
        return Participant.objects.filter(study=self.study, kind=self.kind)

    def people(self) -> QuerySet[Participant]:
        """The same, each with their standing."""
        return Participant.objects.with_standing(self.study).filter(kind=self.kind)

    def trials(self) -> TrialQuerySet:
        """Those that were begun."""
        return Trial.objects.filter(participant__study=self.study, participant__kind=self.kind).exclude(progress={})

    def counted(self) -> TrialQuerySet:
        """The results: what the analysis reads, and the export's `trials` holds."""
        return self.trials().counted().exclude(participant__in=self.ruled_out)

    def answered(self) -> TrialQuerySet:
        """The results as they would be if nobody were excluded. Who returns a submission takes their consent back."""
        answered = self.trials().filter(stimulus__role=Stimulus.Role.ROUTE, answered=True)
        return answered.exclude(participant__exclusion=RETURN_EXCLUSION)

    @cached_property
    def ruled_out(self) -> dict[int, str]:
        """The first of the analysis plan's rules that excludes each participant, by their id."""
        rules = self.study.config.plan.exclude if self.study.config.plan else []
        found = flags_of(self.participants()) if set(rules) - {UNFINISHED} else {}
        if UNFINISHED in rules:
            for pk in self.participants().exclude(status=Participant.Status.COMPLETED).values_list("id", flat=True):
                found.setdefault(pk, []).append(UNFINISHED)
        return {pk: rule for rule in reversed(rules) for pk, flags in found.items() if rule in flags}


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: dict[str, str]  # each one's line in the codebook
    rows: Callable[[], Iterable[Row]] = list

    def filled(self, selection: Selection) -> Table:
        """With its rows worked out once for every format, each with exactly the table's columns."""
        rows = [
            dict(zip(self.columns, map(row.get, self.columns), strict=True), **selection.mark) for row in self.rows()
        ]
        return Table(self.name, self.about, self.columns | selection.mark_column, lambda: rows)
