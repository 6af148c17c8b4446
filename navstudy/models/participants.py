import secrets

from django.db import models
from django.utils import timezone

from navstudy.models.studies import Condition, Study


def new_code(length: int = 8) -> str:
    """Starts with a letter and has no E, so a spreadsheet never reads it as a number; nor any look-alike characters."""
    letters = "ABCDFGHJKMNPQRSTUVWXYZ"
    return secrets.choice(letters) + "".join(secrets.choice(letters + "23456789") for _ in range(length - 1))


def new_token() -> str:
    return secrets.token_urlsafe(24)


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

    @property
    def extra(self) -> bool:
        """Finished after their slot had gone to someone else."""
        finished = self.status == self.Status.COMPLETED and not self.exclusion
        return finished and self.kind == self.Kind.PERSON and self.slot is not None and not self.holds_slot
