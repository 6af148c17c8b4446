"""A study's life: draft, launch, pause, close."""

from collections.abc import Callable, Collection
from contextlib import suppress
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
from navstudy.models.tasks import DISCARDED, HIDDEN
from navstudy.services import jobs
from navstudy.services.discarding import discard_study, hidden_name
from navstudy.services.prepared import prepared
from navstudy.services.studies import rehearsals
from navstudy.services.studies.freezing import freeze_conditions
from navstudy.services.studies.preflight import launch_problems, quota_problems
from navstudy.services.studies.setting_errors import SettingsError
from navstudy.services.tasks.access import usable_task_sets
from navstudy.services.tasks.annotation import lacks_verdicts, start_annotation

Status = Study.Status
PERSON = Participant.Kind.PERSON
LAUNCHED = "Launched"
CHANGES = {
    "pause": ("Paused", [Status.OPEN], Status.PAUSED),
    "resume": ("Opened again", [Status.PAUSED, Status.CLOSED], Status.OPEN),
    "close": ("Closed", [Status.PREPARING, Status.OPEN, Status.PAUSED], Status.CLOSED),
}


def studies_for(user: User) -> QuerySet[Study]:
    if user.is_superuser:
        return _visible()
    own = Study.objects.filter(Q(owner=user) | Q(shared_with=user))
    return _visible().filter(Q(id__in=own) | Q(earlier_design_of__in=own))


def _visible() -> QuerySet[Study]:
    return Study.objects.exclude(slug__startswith=HIDDEN)


def owns(user: User, study: Study) -> bool:
    return user.is_superuser or user == study.owner


def study_named(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(_visible().filter(earlier_design_of=None).order_by("-id").values_list("slug", flat=True)[:20])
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
    _locked_draft(study)
    Credential.objects.filter(study=study).delete()
    discard_study(study)


def start_launch(study: Study, user: User | None = None, **job_fields: Any) -> Job:
    """From now on the draft's design and tasks cannot change. A worker freezes it, which can take seconds."""
    _check(study := _as_draft(Study.objects.get(id=study.id)))  # a draft that cannot be launched keeps its dry run
    with transaction.atomic():
        study = _locked_draft(study)
        for dry_run in study.jobs.filter(kind=Job.Kind.DRY_RUN, status=Job.Status.RUNNING):
            jobs.cancel(dry_run)
        rehearsals.forget_earlier(study)
        thaw(study)
        study.status, study.launched_at, study.arrivals = Status.PREPARING, timezone.now(), 0
        study.save()
        Decision.objects.create(study=study, user=user, action=LAUNCHED)
        study.jobs.filter(kind=Job.Kind.LAUNCH).delete()
        return jobs.enqueue(Job.Kind.LAUNCH, study=study, owner=user, expected_seconds=1, **job_fields)


def finish_launch(job: Job) -> str:
    """The study opens now, or when the detector has run if it needs the detector."""
    assert job.study
    jobs.report(job, stage="Checking the tasks")
    prepare(job.study, lambda done, total: jobs.report(job, stage="Freezing conditions", done=done, total=total))
    return ""


@transaction.atomic
def cancel_launch(job: Job, user: User) -> bool:
    """Says whether it was in time."""
    assert job.study
    return locked(job.study).status != Status.OPEN and jobs.cancel(job, user) and undo_launch(job.study)


@transaction.atomic
def undo_launch(study: Study) -> bool:
    """Make it a draft again, unless it is open or someone has joined."""
    study = locked(study)
    if study.status == Status.OPEN or study.participants.filter(kind=PERSON).exists():
        return False
    _back_to_draft(study)
    study.decisions.filter(id__in=study.decisions.filter(action=LAUNCHED).reverse()[:1]).delete()
    return True


def launch(study: Study, user: User | None = None) -> Study:
    """Both steps in this process, for commands. If it dies, its job falls silent and a worker takes over."""
    job = start_launch(study, user, status=Job.Status.RUNNING)
    try:
        prepare(study)
    except InputError:
        undo_launch(study)
        Job.objects.filter(id=job.id).delete()
        raise
    Job.objects.filter(id=job.id).delete()
    return Study.objects.get(id=study.id)


def prepare(study: Study, progress: Callable[[int, int], None] = lambda done, total: None) -> bool:
    """Freeze the conditions that can be frozen, and ask the detector for the rest. Says whether all are ready."""
    study, ready = Study.objects.get(id=study.id), True
    if study.conditions.filter(ready=False).exists():
        _check(study)
        ready = freeze_conditions(study, progress)
    with transaction.atomic():
        (_open_if_frozen if ready else start_annotation)(locked(study))
    return ready


def _open_if_frozen(study: Study) -> None:
    if not study.conditions.filter(ready=False).exists():
        Study.objects.filter(id=study.id, status=Status.PREPARING).update(status=Status.OPEN)


def _back_to_draft(study: Study) -> None:
    Study.objects.filter(id=study.id).update(status=Status.DRAFT, launched_at=None, arrivals=None)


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
    _as_draft(draft)
    conditions = list(draft.conditions.select_for_update())
    if Stimulus.objects.filter(condition__in=conditions).exists():  # there may be too many to delete at once
        old = Study.objects.create(slug=hidden_name(DISCARDED), stored_config=draft.stored_config)
        draft.participants.update(study=old)
        draft.conditions.update(study=old)
        discard_study(old)
    else:
        draft.conditions.all().delete()
    numbered = enumerate(draft.config.conditions)
    Condition.objects.bulk_create(Condition(study=draft, number=number, name=c.name) for number, c in numbered)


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
            _back_to_draft(study)
            Decision.objects.create(study=study, action="The launch stopped", reason="; ".join(problems[:5]))
    Study.objects.filter(id=study.id, status=Status.PREPARING).update(status=Status.OPEN)


@transaction.atomic
def change_status(study: Study, change: str, user: User) -> None:
    """Only joining depends on the status: those who have begun can always finish."""
    action, before, after = CHANGES[change]
    if after == Status.OPEN and locked(study).jobs.filter(kind=Job.Kind.LAUNCH, status__in=jobs.PENDING).exists():
        after = Status.PREPARING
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
    return _the_study(_locked_by_id(study.id))


def study_with_id(study_id: int) -> Study:
    return _the_study(_by_id(study_id))


_by_id = prepared(lambda pk: Study.objects.filter(id=pk))
_locked_by_id = prepared(lambda pk: Study.objects.select_for_update(no_key=True).filter(id=pk))


def _the_study(found: list[Study]) -> Study:
    if not found:
        raise Study.DoesNotExist
    return found[0]


def _locked_draft(study: Study) -> Study:
    return _as_draft(locked(study))


def _as_draft(study: Study) -> Study:
    if study.status != Status.DRAFT or study.participants.filter(kind=PERSON).exists():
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
