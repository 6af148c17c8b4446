"""Who may read, label and change a task set. No user means a command, which may do everything."""

from collections import Counter

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from navstudy.models import Study, TaskSet, TaskSetUse


def task_sets_for(user: User | None) -> QuerySet[TaskSet]:
    """Those that the user may read: their own, everyone's, and those of the studies that they can see."""
    if user is None or user.is_superuser:
        return TaskSet.objects.all()
    uses = TaskSetUse.objects.filter(Q(study__owner=user) | Q(study__shared_with=user))
    return TaskSet.objects.filter(Q(owner=user) | Q(owner=None) | Q(id__in=uses.values("task_set")))


def can_change(user: User, task_set: TaskSet) -> bool:
    """To edit, rename or delete it. A set without an owner is everyone's, so only admins do; others work on a copy."""
    return user.is_superuser or task_set.owner_id == user.id


def can_label(user: User, task_set: TaskSet) -> bool:
    """To give it gold labels, reasons and sources. Whoever may do so passes that on to their study's co-authors."""
    if can_change(user, task_set):
        return True
    shared = Study.objects.filter(task_set_uses__task_set=task_set).filter(Q(owner=user) | Q(shared_with=user))
    allowing = Q(owner=None) | Q(owner__is_superuser=True)
    if task_set.owner_id:
        allowing |= Q(owner=task_set.owner_id) | Q(shared_with=task_set.owner_id)
    return Study.objects.filter(allowing, id__in=shared).exists()


def usable_task_sets(user: User | None, study: Study | None = None) -> dict[str, TaskSet]:
    """By the name that a study's config gives each. Sharing a study shares its sets, with those who edit or clone it.

    The study's sets keep their names, then the user's own, then everyone's. Any other whose name is taken or
    ambiguous is called "name (owner)".
    """
    usable = dict(study.task_sets) if study else {}
    rows = TaskSet.objects.exclude(id__in=[task_set.id for task_set in usable.values()]).select_related("owner")
    if user and not user.is_superuser:
        rows = rows.filter(Q(owner=user) | Q(owner=None))
    found = sorted(rows, key=lambda row: (row.owner != user, row.owner is not None, row.id))
    counts = Counter(row.name for row in found)
    for row in found:
        clear = row.name not in usable and (row.owner in (user, None) or counts[row.name] == 1)
        owner = f" ({str(row.owner or 'everyone')[:40]})"
        usable.setdefault(row.name if clear else row.name[: 100 - len(owner)] + owner, row)
    return dict(sorted(usable.items()))
