"""What becomes of a draft's dry run when the draft changes.

A dry run makes sense only beside the design and stimuli that it ran with. So all three move to a hidden copy of the
study, where every page and command still works on them, until a new dry run or the launch replaces it.
"""

import secrets

from navstudy.models import Job, Participant, Study
from navstudy.models.config import StudyConfig
from navstudy.services import jobs
from navstudy.services.discarding import discard_study

UNSEEN_BY_SIMULATIONS = {
    "slug",
    "title",
    "consent",
    "debrief",
    "quota",
    "time_limit_minutes",
    "codes",
    "recruitment",
    "plan",
}


def same_trials(one: StudyConfig, other: StudyConfig) -> bool:
    return one.model_dump(exclude=UNSEEN_BY_SIMULATIONS) == other.model_dump(exclude=UNSEEN_BY_SIMULATIONS)


def set_aside(draft: Study) -> None:
    """Call it before the draft's row or stimuli change."""
    simulated = draft.participants.filter(kind=Participant.Kind.SIMULATED)
    if sum(map(jobs.cancel, draft.jobs.filter(kind=Job.Kind.DRY_RUN, status=Job.Status.RUNNING))):
        return  # half a dry run is not worth keeping
    if simulated.exists():
        forget_earlier(draft)
        earlier = Study.objects.create(
            slug=f"{draft.slug[:35]}-before-{secrets.token_hex(3)}",
            status=Study.Status.CLOSED,
            stored_config=draft.stored_config,
            earlier_design_of=draft,
        )
        simulated.update(study=earlier)
        draft.conditions.update(study=earlier)


def forget_earlier(study: Study) -> None:
    for earlier in Study.objects.filter(earlier_design_of=study):
        discard_study(earlier)


def with_dry_run(study: Study) -> Study:
    """The study that holds this one's dry run: itself, unless the dry run is out of date."""
    if study.participants.filter(kind=Participant.Kind.SIMULATED).exists():
        return study
    return Study.objects.filter(earlier_design_of=study).first() or study
