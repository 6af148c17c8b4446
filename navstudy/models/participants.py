import secrets
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Case, Q, Value, When
from django.utils import timezone

from navstudy.models.studies import Condition, Study


def new_code(length: int = 8) -> str:
    """Starts with a letter and has no E, so a spreadsheet never reads it as a number; nor any look-alike characters."""
    letters = "ABCDFGHJKMNPQRSTUVWXYZ"
    return secrets.choice(letters) + "".join(secrets.choice(letters + "23456789") for _ in range(length - 1))


def new_token() -> str:
    return secrets.token_urlsafe(24)


# What platforms say of a submission. The statuses are Prolific's.
RETURNED, TIMED_OUT, REJECTED, SCREENED_OUT = "RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT"
GONE = (RETURNED, TIMED_OUT, REJECTED, SCREENED_OUT)  # Prolific gives the place to someone else
RETURN_EXCLUSION = "Returned the submission on Prolific"  # the reason of the exclusion that lasts as long as a return


class Standing(models.TextChoices):
    """Where a participant stands, from our record and the platform's. Every page, count and export reads this."""

    WALKING = "walking", "Taking part"
    COMPLETED = "completed", "Completed"  # and fills a place of the quota
    EXTRA = "extra", "Extra"  # completed, but their place had gone to someone else; their trials count
    LEFT = "left", "Left"  # withdrew, or ran out of time here or on the platform; they may still finish
    RETURNED = "returned", "Returned"  # gave the submission back on the platform; their trials do not count
    SCREENED_OUT = "screened_out", "Screened out"
    FAILED_CHECK = "failed_check", "Failed the check"
    EXCLUDED = "excluded", "Excluded"  # by a researcher; their trials do not count


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def with_standing(self, study: Study) -> models.QuerySet[Any]:
        """This study's participants, each with a `standing` that can also be filtered and grouped by."""
        status = Participant.Status
        deadline = timezone.now() - timedelta(minutes=study.config.time_limit_minutes)
        placeless = Q(kind=Participant.Kind.PERSON, slot__isnull=False, holds_slot=False)
        rules = [  # the first that fits
            (~Q(exclusion__in=["", RETURN_EXCLUSION]), Standing.EXCLUDED),
            (Q(status=status.SCREENED_OUT), Standing.SCREENED_OUT),  # who are asked to return their submission
            (Q(exclusion=RETURN_EXCLUSION), Standing.RETURNED),
            (Q(status=status.FAILED_CHECK), Standing.FAILED_CHECK),
            (Q(status=status.COMPLETED) & placeless, Standing.EXTRA),
            (Q(status=status.COMPLETED), Standing.COMPLETED),
            (Q(status=status.ACTIVE, joined_at__gte=deadline) & ~Q(platform_status__in=GONE), Standing.WALKING),
        ]
        whens = [When(rule, then=Value(standing.value)) for rule, standing in rules]
        return self.filter(study=study).annotate(standing=Case(*whens, default=Value(Standing.LEFT.value)))


class Participant(models.Model):
    class Kind(models.TextChoices):
        PERSON = "person"
        PREVIEW = "preview"
        SIMULATED = "simulated"

    class Status(models.TextChoices):
        ACTIVE = "active"
        COMPLETED = "completed"
        SCREENED_OUT = "screened_out"
        FAILED_CHECK = "failed_check"
        WITHDRAWN = "withdrawn"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.PERSON)
    pseudonym = models.CharField(max_length=12, default=new_code)
    token = models.CharField(max_length=64, unique=True, default=new_token)  # the secret in their personal link
    external_id = models.CharField(max_length=200, blank=True)
    submission_id = models.CharField(max_length=64, blank=True)  # the platform's id for this attempt
    platform_status = models.CharField(max_length=200, blank=True)  # what the platform last said of it
    condition = models.ForeignKey(Condition, models.CASCADE, null=True)  # null for someone who sees several
    slot = models.PositiveIntegerField(null=True)  # the place in the design that gave them their routes
    holds_slot = models.BooleanField(default=False)
    status = models.CharField(max_length=15, choices=Status, default=Status.ACTIVE)
    exclusion = models.TextField(blank=True)  # the reason, while they are excluded
    tab = models.CharField(max_length=40, blank=True)  # the one browser tab whose events are accepted
    joined_at = models.DateTimeField(default=timezone.now, null=True)  # unknown for imported results
    finished_at = models.DateTimeField(null=True)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_participant_for_each_pseudonym"),
            models.UniqueConstraint(
                fields=["study", "external_id"], condition=~models.Q(external_id=""), name="one_record_for_each_person"
            ),
            models.UniqueConstraint(
                fields=["study", "slot"], condition=models.Q(holds_slot=True), name="one_holder_for_each_slot"
            ),
        ]

    @cached_property
    def standing(self) -> str:
        """Costs a query, unless the row came from `with_standing`."""
        return str(Participant.objects.with_standing(self.study).get(id=self.id).standing)

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        self.__dict__.pop("standing", None)
        super().refresh_from_db(*args, **kwargs)

    @property
    def standing_label(self) -> str:
        return Standing(self.standing).label

    @property
    def extra(self) -> bool:
        return self.status == self.Status.COMPLETED and not self.holds_slot and self.standing == Standing.EXTRA
