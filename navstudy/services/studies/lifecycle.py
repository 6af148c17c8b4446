"""A study's life: draft, launch, pause, close."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Condition, Credential, Decision, Job, Participant, Stimulus, Study, TaskSet, TaskSetUse
from navstudy.models.config import Codes, Recruitment, StudyConfig
from navstudy.models.participants import new_code
from navstudy.models.sections import label_of
from navstudy.services import jobs
from navstudy.services.studies import rehearsals
from navstudy.services.studies.freezing import freeze_conditions
from navstudy.services.studies.preflight import launch_problems, quota_problems
from navstudy.services.studies.setting_errors import SettingsError
from navstudy.services.tasks.access import usable_task_sets
from navstudy.services.tasks.annotation import lacks_verdicts, start_annotation
from navstudy.services.writing import PEOPLE_A_TURN, delete_in_turns

Status = Study.Status
LONGEST_LAUNCH = timedelta(minutes=1)
CHANGES = {
    "pause": ("Paused", [Status.OPEN], Status.PAUSED),
    "resume": ("Opened again", [Status.PAUSED, Status.CLOSED], Status.OPEN),
    "close": ("Closed", [Status.PREPARING, Status.OPEN, Status.PAUSED], Status.CLOSED),
}


def studies_for(user: User) -> QuerySet[Study]:
    if user.is_superuser:
        return Study.objects.all()
    own = Study.objects.filter(Q(owner=user) | Q(shared_with=user))
    return Study.objects.filter(Q(id__in=own) | Q(earlier_design_of__in=own))


def owns(user: User, study: Study) -> bool:
    return user.is_superuser or user == study.owner


def study_named(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(Study.objects.filter(earlier_design_of=None).order_by("-id").values_list("slug", flat=True)[:20])
    raise InputError(f"there is no study named {slug}" + (f"; there are: {known}" if known else ""))


@transaction.atomic
def create_study(config: StudyConfig, owner: User | None = None, *, cloned_from: Study | None = None) -> Study:
    """A draft."""
    return _save_draft(Study(owner=owner), config, usable_task_sets(owner, cloned_from))


@transaction.atomic
def edit_draft(study: Study, config: StudyConfig, user: User) -> Study:
    study = _locked_draft(study)
    if config.recruitment.platform != study.config.recruitment.platform:
        Credential.objects.filter(study=study).delete()
    return _save_draft(study, config, usable_task_sets(user, study))


@transaction.atomic
def delete_draft(study: Study, user: User | None = None) -> None:
    if user and not owns(user, study):
        raise InputError("Only the study's owner can delete it.")
    _locked_draft(study).delete()


def launch(study: Study, user: User | None = None) -> Study:
    """Freeze a draft. It opens at once, or when the detector has run if it needs the detector.

    A large study takes seconds, so this is many short transactions. From the one that marks the study as preparing,
    its tasks cannot change, and `resume_launches` can take over.
    """
    _clear_rehearsals(study)
    with transaction.atomic():
        study = _locked_draft(study)
        thaw(study)
        study.status, study.launched_at, study.arrivals = Status.PREPARING, timezone.now(), 0
        study.save()
        launched = Decision.objects.create(study=study, user=user, action="Launched")
    try:
        prepare(study)
    except InputError:
        with transaction.atomic():
            Study.objects.filter(id=study.id).update(status=Status.DRAFT, launched_at=None, arrivals=None)
            launched.delete()
        raise
    return Study.objects.get(id=study.id)


def _clear_rehearsals(study: Study) -> None:
    """Does slowly what `thaw` would do at once. A draft that cannot be launched keeps its dry run."""
    with transaction.atomic():
        study = _locked_draft(study)
        own_or_earlier = Q(study=study) | Q(study__earlier_design_of=study)
        conditions = list(Condition.objects.filter(own_or_earlier, ready=True).values_list("id", flat=True))
        people = list(Participant.objects.filter(own_or_earlier).values_list("id", flat=True))
    if conditions:
        _check(study)
    for job in study.jobs.filter(kind=Job.Kind.DRY_RUN, status=Job.Status.RUNNING):
        jobs.cancel(job)
    delete_in_turns(Participant.objects.filter(id__in=people), PEOPLE_A_TURN)
    Condition.objects.filter(id__in=conditions).update(ready=False)
    delete_in_turns(Stimulus.objects.filter(condition__in=conditions))
    rehearsals.forget_earlier(study)


def prepare(study: Study) -> bool:
    """Freeze the conditions that can be frozen, and ask the detector for the rest. Says whether all are ready."""
    study, ready = Study.objects.get(id=study.id), True
    if study.conditions.filter(ready=False).exists():
        _check(study)
        ready = freeze_conditions(study)
    if ready:
        Study.objects.filter(id=study.id, status=Status.PREPARING).update(status=Status.OPEN)
    else:
        with transaction.atomic():
            start_annotation(locked(study))
    return ready


def resume_launches() -> None:
    """Finish those whose process died. One that got as far as the detector is finished by the detector's job."""
    begun = Study.objects.filter(status=Status.PREPARING, launched_at__lt=timezone.now() - LONGEST_LAUNCH)
    for study in begun.exclude(jobs__kind=Job.Kind.ANNOTATE):
        with suppress(InputError):  # the overview names the problem
            prepare(study)


def freeze_judged(study: Study) -> None:
    """Called before `detector_finished`, which would otherwise do this inside its transaction."""
    study = Study.objects.get(id=study.id)
    if study.conditions.filter(ready=False).exists() and not lacks_verdicts(study):
        with suppress(InputError):  # `detector_finished` deals with it
            _check(study)
            freeze_conditions(study)


def _check(study: Study) -> None:
    if problems := launch_problems(study):
        raise InputError("; ".join(problems[:5]))


def thaw(draft: Study) -> None:
    """Forget a draft's stimuli, with the previews and the dry run that used them."""
    if draft.status != Status.DRAFT:
        raise InputError("the study has been launched, so its design is frozen")
    draft.participants.all().delete()
    draft.conditions.all().delete()
    conditions = enumerate(draft.config.conditions)
    Condition.objects.bulk_create(Condition(study=draft, number=number, name=c.name) for number, c in conditions)


def thaw_drafts_using(task_set: TaskSet, shown_by: Callable[[StudyConfig], Collection[str]] | None = None) -> None:
    """After a change to the set, so that their next preview shows it. Their dry runs are kept, as out of date.

    `shown_by` names the sets of a study in which the change makes a difference, if it is not all of them.
    """
    names = dict(task_set.uses.values_list("study", "name"))
    for draft in Study.objects.select_for_update().filter(id__in=names, status=Status.DRAFT).order_by("id"):
        config = draft.config
        used = shown_by(config) if shown_by else config.task_set_names
        if names[draft.id] in used:  # also if no condition is ready, since one may be being frozen
            rehearsals.set_aside(draft)
            thaw(draft)


@transaction.atomic
def detector_finished(study: Study) -> None:
    """If the detector failed, the study opens with its other conditions, and the missing ones keep their slots.

    If it ran but its verdicts cannot be shown, as when it could not judge a task, the launch stops.
    """
    study = locked(study)
    if study.jobs.filter(kind=Job.Kind.ANNOTATE, status__in=jobs.PENDING).exists():
        return  # workers finish one at a time under the lock, so the last of them gets past here
    unready = study.conditions.filter(ready=False).exists()
    failed = study.jobs.filter(kind=Job.Kind.ANNOTATE, status=Job.Status.FAILED).exists()
    if unready and not failed and lacks_verdicts(study):
        start_annotation(study)  # the draft was given other tasks while the detector ran
        return
    if unready:
        if not (problems := launch_problems(study)):
            freeze_conditions(study)
        elif study.status == Status.PREPARING:
            Study.objects.filter(id=study.id).update(status=Status.DRAFT, launched_at=None, arrivals=None)
            Decision.objects.create(study=study, action="The launch stopped", reason="; ".join(problems[:5]))
    Study.objects.filter(id=study.id, status=Status.PREPARING).update(status=Status.OPEN)


@transaction.atomic
def change_status(study: Study, change: str, user: User) -> None:
    """Only joining depends on the status: those who have begun can always finish."""
    action, before, after = CHANGES[change]
    if Study.objects.filter(id=study.id, status__in=before, imported=False, earlier_design_of=None).update(
        status=after
    ):
        Decision.objects.create(study=study, user=user, action=action)


@transaction.atomic
def change_quota(study: Study, quota: int, user: User) -> None:
    """Slots are numbered without regard to the quota, so changing it disturbs nobody's place."""
    study = locked(study)
    if problems := quota_problems(study.config.model_copy(update={"quota": quota})):
        raise InputError(problems[0])
    if study.participants.filter(holds_slot=True, slot__gte=quota).exists():
        raise InputError("Places beyond that quota are already taken. Close the study to stop recruiting.")
    if quota != study.config.quota:
        update_config(study, quota=quota)
        Decision.objects.create(study=study, user=user, action=f"Set the quota to {quota}")


@transaction.atomic
def change_recruitment(study: Study, recruitment: Recruitment, codes: Codes) -> None:
    study = locked(study)
    if recruitment.platform != study.config.recruitment.platform:
        if study.launched_at:
            raise InputError("The platform cannot change after launch. Clone the study to use another.")
        Credential.objects.filter(study=study).delete()  # one platform's token must never go to another
    update_config(study, recruitment=recruitment.model_dump(mode="json"), codes=_filled(codes).model_dump())


@transaction.atomic
def share(study: Study, username: str, user: User, *, shared: bool) -> None:
    if not owns(user, study):
        raise InputError("Only the study's owner can change who sees it.")
    other = User.objects.filter(username=username.replace("\0", "").strip()).first()
    if other is None:
        raise InputError(f"There is no account named {username}.")
    if other == study.owner or study.shared_with.filter(id=other.id).exists() == shared:
        return
    (study.shared_with.add if shared else study.shared_with.remove)(other)
    Decision.objects.create(study=study, user=user, action=f"{'Shared' if shared else 'Stopped sharing'} with {other}")


def locked(study: Study) -> Study:
    """The study's current row, held until the transaction ends."""
    return Study.objects.select_for_update(no_key=True).get(id=study.id)


def _locked_draft(study: Study) -> Study:
    study = locked(study)
    if study.status != Status.DRAFT or study.participants.filter(kind=Participant.Kind.PERSON).exists():
        raise InputError("the study has been launched, so its design is frozen")
    return study


def _save_draft(study: Study, config: StudyConfig, usable: dict[str, TaskSet]) -> Study:
    if unknown := [name for name in config.task_set_names if name not in usable]:
        if meant := [name for name in usable if name.startswith(f"{unknown[0]} (")]:
            raise InputError(f"there is no task set of yours named {unknown[0]}; write {' or '.join(meant)}")
        raise InputError(f"there is no task set named {unknown[0]}; import it first")
    sets = {name: usable[name] for name in config.task_set_names}
    changed = study.id is None or not rehearsals.same_trials(study.config, config) or sets != study.task_sets
    if study.id and changed:
        rehearsals.set_aside(study)
    study.config = config.model_copy(update={"codes": _filled(config.codes)})
    study.slug, study.stored_config = config.slug, study.config.model_dump(mode="json")
    try:
        with transaction.atomic():
            study.save()
    except IntegrityError:
        taken = f"a study with the slug {config.slug} already exists"
        raise SettingsError([(("slug",), "another study has this name")], taken) from None
    if changed:
        study.task_set_uses.all().delete()
        TaskSetUse.objects.bulk_create(TaskSetUse(study=study, name=name, task_set=sets[name]) for name in sets)
        thaw(study)
    return study


def update_config(study: Study, **values: Any) -> None:
    """`study` must be locked."""
    Study.objects.filter(id=study.id).update(stored_config=study.stored_config | values)


def _filled(codes: Codes) -> Codes:
    """The platform tells the exits apart by their codes alone."""
    first_with: dict[str, str] = {}
    for exit, code in codes:
        if code and (first := first_with.setdefault(code.casefold(), exit)) != exit:
            cause = f"is also the code for “{label_of(Codes, [first])}”, and each exit needs its own"
            raise SettingsError([(("codes", exit), cause)])
    return Codes(**{exit: code or new_code() for exit, code in codes})
