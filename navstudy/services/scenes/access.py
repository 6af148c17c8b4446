"""Who may see and change a scene. It is shared as task sets are, and with them. No user means a command."""

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from navstudy.models import Scene, Study, TaskSetUse


def scenes_for(user: User | None) -> QuerySet[Scene]:
    """Their own, everyone's, those of their task sets, and those of the studies that they can see."""
    if user is None or user.is_superuser:
        return Scene.objects.all()
    shared = TaskSetUse.objects.filter(Q(study__owner=user) | Q(study__shared_with=user)).values("task_set")
    sets = Q(tasks__task_set__owner=user) | Q(tasks__task_set__owner=None) | Q(tasks__task_set__in=shared)
    used = Scene.objects.exclude(owner=None).filter(sets & Q(tasks__isnull=False))
    return Scene.objects.filter(Q(owner=user) | Q(owner=None) | Q(id__in=used.values("id")))


def can_change(user: User, scene: Scene) -> bool:
    """A scene without an owner is everyone's, so only admins change it; others work on a copy."""
    return user.is_superuser or scene.owner_id == user.id


def is_frozen(scene: Scene) -> bool:
    uses = TaskSetUse.objects.filter(task_set__tasks__scene=scene)
    return uses.exclude(study__status=Study.Status.DRAFT).exists()
