"""Keeping a study in step with its submissions on Prolific."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from navcore.errors import InputError
from navstudy.models import Decision, Participant, Study
from navstudy.recruitment.prolific_api import ProlificApi
from navstudy.services.pay.credentials import token_of
from navstudy.services.trials.exclusions import exclude

AWAITING, RETURNED, TIMED_OUT, REJECTED = "AWAITING REVIEW", "RETURNED", "TIMED-OUT", "REJECTED"
ABSENT, APPROVAL_SENT = "NOT ON PROLIFIC", "APPROVAL SENT"  # our own words


def api_for(study: Study) -> ProlificApi:
    settings = study.config.recruitment
    if settings.platform != "prolific" or not settings.prolific_study_id:
        raise InputError("Enter the study's id on Prolific first.")
    return ProlificApi(token_of(study), settings.prolific_study_id)


def reconcile(study: Study) -> list[str]:
    """Record each submission's status. Gives the submissions that await review but never finished here."""
    people = study.participants.filter(kind=Participant.Kind.PERSON)
    known = list(people)  # read first: someone who joins during the call is not in Prolific's answer
    remote = {(s.id, s.participant_id): s.status for s in api_for(study).submissions()}
    with transaction.atomic():
        for person in known:
            status = remote.get((person.submission_id, person.external_id), ABSENT)
            if status == person.platform_status:
                continue
            people.filter(id=person.id).update(platform_status=status)
            if status == RETURNED and not person.exclusion:
                exclude(person, "Returned the submission on Prolific", None)
            elif status == TIMED_OUT:  # they may still finish, as an extra
                people.filter(id=person.id, status=Participant.Status.ACTIVE).update(holds_slot=False)
    finished = set(people.filter(status=Participant.Status.COMPLETED).values_list("submission_id", flat=True))
    return [
        submission for (submission, _), status in remote.items() if status == AWAITING and submission not in finished
    ]


def approvable(study: Study) -> QuerySet[Participant]:
    """Flags and exclusions play no part: leaving someone out of the analysis is no reason not to pay them."""
    return study.participants.filter(status=Participant.Status.COMPLETED, platform_status=AWAITING)


def approve(study: Study, pseudonyms: Collection[str], user: User) -> int:
    chosen = [person for person in approvable(study) if person.pseudonym in pseudonyms]
    api_for(study).approve([person.submission_id for person in chosen])
    with transaction.atomic():
        for person in chosen:
            Participant.objects.filter(id=person.id).update(platform_status=APPROVAL_SENT)
            Decision.objects.create(study=study, participant=person, user=user, action="Approved on Prolific")
    return len(chosen)
