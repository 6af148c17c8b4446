"""A study's life: draft, launch, pause, close."""

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Condition, Job, Study
from navstudy.models.config import Codes, StudyConfig
from navstudy.models.participants import new_code
from navstudy.services import jobs
from navstudy.services.freezing import freeze_conditions
from navstudy.services.preflight import launch_problems, task_set_names
from navstudy.services.tasks import task_sets_for


def studies_for(user: User) -> QuerySet[Study]:
    if user.is_superuser:
        return Study.objects.all()
    return Study.objects.filter(Q(owner=user) | Q(id__in=Study.objects.filter(shared_with=user)))


@transaction.atomic
def create_study(config: StudyConfig, owner: User | None = None) -> Study:
    """A draft."""
    usable = set(task_sets_for(owner).values_list("name", flat=True))
    if unknown := [name for name in task_set_names(config) if name not in usable]:
        raise InputError(f"there is no task set named {unknown[0]}; import it first")
    codes = Codes(**{exit: code or new_code() for exit, code in config.codes})
    stored = config.model_copy(update={"codes": codes}).model_dump(mode="json")
    try:
        with transaction.atomic():
            study = Study.objects.create(slug=config.slug, owner=owner, stored_config=stored)
    except IntegrityError:
        raise InputError(f"a study with the slug {config.slug} already exists") from None
    Condition.objects.bulk_create(
        Condition(study=study, number=n, name=c.name) for n, c in enumerate(config.conditions)
    )
    return study


@transaction.atomic
def launch(study: Study) -> Study:
    """Freeze a draft. It opens at once, or when the detector has run if it needs the detector."""
    study = locked(study)
    if study.status != Study.Status.DRAFT:
        raise InputError("the study has already been launched")
    if problems := launch_problems(study.config):
        raise InputError("; ".join(problems[:5]))
    study.status = Study.Status.OPEN if prepare(study) else Study.Status.PREPARING
    study.launched_at = timezone.now()
    study.save()
    return study


@transaction.atomic
def prepare(study: Study) -> bool:
    """Freeze the conditions that can be frozen, and ask the detector for the rest. Says whether all are ready."""
    study = locked(study)
    ready = freeze_conditions(study)
    if not ready and not study.jobs.filter(kind=Job.Kind.ANNOTATE, status__in=jobs.PENDING).exists():
        jobs.enqueue(Job.Kind.ANNOTATE, study=study)
    return ready


@transaction.atomic
def detector_finished(study: Study) -> None:
    """If the detector failed, the study opens with its other conditions, and the missing ones keep their slots."""
    study = locked(study)
    if study.conditions.filter(ready=False).exists() and not launch_problems(study.config):
        freeze_conditions(study)
    Study.objects.filter(id=study.id, status=Study.Status.PREPARING).update(status=Study.Status.OPEN)


def locked(study: Study) -> Study:
    """The study's current row, held until the transaction ends."""
    return Study.objects.select_for_update(no_key=True).get(id=study.id)


def study_named(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(Study.objects.order_by("-id").values_list("slug", flat=True)[:20])
    raise InputError(f"there is no study named {slug}" + (f"; there are: {known}" if known else ""))
