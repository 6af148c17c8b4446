from django.db import transaction
from django.db.models import QuerySet

from navcore.errors import InputError
from navstudy.models import Job, LedgerEntry, Participant, Study
from navstudy.recruitment.sona import Sona
from navstudy.services import jobs
from navstudy.services.pay.credentials import token_of

CREDITED = "CREDITED"


def uncredited(study: Study) -> QuerySet[Participant]:
    finished = study.participants.filter(kind=Participant.Kind.PERSON, status=Participant.Status.COMPLETED)
    return finished.exclude(platform_status=CREDITED)


def grant_credit(job: Job) -> str:
    """Tries everyone who still lacks their SONA credit, so a failure is tried again when the next person finishes."""
    assert job.study
    sona, token, people = Sona(job.study.config.recruitment), token_of(job.study), list(uncredited(job.study))
    failures = []
    for done, person in enumerate(people):
        jobs.report(job, stage="Participants", done=done, total=len(people))
        try:
            sona.grant_credit(token, person.external_id)
            status = CREDITED
        except InputError as error:
            failures.append(status := str(error))
        with transaction.atomic():
            if uncredited(job.study).filter(id=person.id).update(platform_status=status) and status == CREDITED:
                LedgerEntry.objects.create(study=job.study, participant=person, action=LedgerEntry.Action.CREDITED)
    if failures:
        raise InputError(f"{len(failures)} participants have no credit yet. {failures[0]}")
    return ""
