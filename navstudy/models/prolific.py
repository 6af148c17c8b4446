from django.db import models

from navstudy.models.participants import new_code
from navstudy.models.studies import Study


class ProlificStudy(models.Model):
    """A study's side on Prolific: what we listed, and what Prolific last said. Its id there is in the config."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    busy_until = models.DateTimeField(null=True)  # someone is changing the study on Prolific

    # Set when the study is listed from here, and not when one that was made by hand is linked.
    workspace = models.CharField(max_length=64, blank=True)
    project = models.CharField(max_length=64, blank=True)
    options = models.JSONField(default=dict)  # what the workspace offers: the filters' choices, and fair pay
    listing = models.JSONField(null=True)  # recruitment.prolific_draft.Listing
    marker = models.CharField(max_length=12, default=new_code)  # in the draft's internal name, to find it again
    asked_project = models.CharField(max_length=64, blank=True)  # where a draft was last asked for
    asked_at = models.DateTimeField(null=True)  # set before that call, and left so by a time-out or a crash
    made_id = models.CharField(max_length=64, blank=True)

    # What Prolific last said of the study `seen_id`.
    seen_id = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=50, blank=True)
    places = models.PositiveIntegerField(default=0)
    reward = models.PositiveIntegerField(null=True)  # cents
    currency = models.CharField(max_length=3, blank=True)
    strays = models.JSONField(default=list)  # [submission id, payee] of those that await review and have no record here
    checked_at = models.DateTimeField(null=True)  # when the last reconciliation that succeeded began
    tried_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)  # of the last reconciliation

    @property
    def published(self) -> bool:
        return self.status not in ("", "UNPUBLISHED")
