from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navstudy.models import Study
from navstudy.services.accounts import ensure_user
from navstudy.services.scenes.store import Progress, import_scenes
from navstudy.services.studies import lifecycle
from navstudy.services.studies.study_file import read_study_file
from navstudy.services.tasks.task_sets import import_tasks

FOLDER = settings.PACKAGE / "demo"
RESEARCHER = "demo"
KINDS = ("write", "rate", "compare", "mark")  # each has a study file here


def ensure_other_kinds(researcher: User) -> list[Study]:
    """A study of each kind but following. One whose demo tasks have been renamed or deleted is left out."""
    configs = [read_study_file(FOLDER / f"{kind}.toml") for kind in KINDS]
    for config in configs:
        if not Study.objects.filter(slug=config.slug).exists():
            with suppress(InputError), transaction.atomic():
                lifecycle.launch(lifecycle.create_study(config, researcher))
    return list(Study.objects.filter(slug__in=[config.slug for config in configs], owner=researcher).order_by("id"))


def ensure_demo(progress: Progress) -> tuple[Study, User]:
    """Make the demo studies unless the home has them. If the detector failed last time, it is tried again."""
    config = read_study_file(FOLDER / "study.toml")
    researcher = User.objects.filter(username=RESEARCHER).first() or ensure_user(RESEARCHER, admin=True)
    if study := Study.objects.filter(slug=config.slug).first():
        if study.conditions.filter(ready=False).exists():
            lifecycle.prepare(study)
        return study, researcher
    import_scenes(list(SceneFolder(FOLDER).values()), progress)
    with transaction.atomic():
        import_tasks(read_tasks(FOLDER / "tasks.json"), config.tasks)
        import_tasks(read_tasks(FOLDER / "practice.json"), str(config.practice))
        for name in ("base", "pragmatic"):
            import_tasks(read_tasks(FOLDER / f"speakers/{name}.json"), f"linden {name} speaker")
        lifecycle.launch(lifecycle.create_study(read_study_file(FOLDER / "speakers.toml"), researcher))
        return lifecycle.launch(lifecycle.create_study(config, researcher)), researcher
