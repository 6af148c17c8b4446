"""Fixes what each condition shows, so that no model runs, and no label can change, while people take part."""

from collections.abc import Callable

from django.conf import settings
from django.db import IntegrityError
from filelock import FileLock

from navcore.errors import InputError
from navstudy.kinds import kind_of
from navstudy.models import Condition, Stimulus, Study
from navstudy.services.studies.preflight import material_of, study_tasks
from navstudy.services.writing import delete_in_turns, insert_in_turns

CHANGED = "The draft was changed while it was being prepared. Try again."


def freeze_conditions(study: Study, progress: Callable[[int, int], None] = lambda done, total: None) -> bool:
    """Make the stimuli of each condition that lacks them and can have them. Says whether all are now ready.

    Outside a transaction this holds the database only for moments. Nothing reads a condition's stimuli until it is
    ready, and any change to a draft replaces its conditions.
    """
    (settings.HOME / "locks").mkdir(exist_ok=True)
    with FileLock(settings.HOME / "locks" / f"freezing-{study.id}"):
        if not (waiting := list(study.conditions.filter(ready=False))):
            return True
        study = Study.objects.get(id=study.id)  # read after its conditions, so that it is never older than they are
        config, all_ready = study.config, True
        material = material_of(config, study_tasks(study))
        for done, condition in enumerate(waiting):
            progress(done, len(waiting))
            if condition.number >= len(config.conditions):
                raise InputError(CHANGED)
            condition.study = study
            if (stimuli := kind_of(config).stimuli(condition, config, material)) is None:
                all_ready = False
            else:
                _store(condition, stimuli)
        return all_ready


def _store(condition: Condition, stimuli: list[Stimulus]) -> None:
    delete_in_turns(Stimulus.objects.filter(condition=condition))  # what an interrupted launch left
    row = Condition.objects.filter(id=condition.id)
    try:
        insert_in_turns(Stimulus, stimuli, row)
    except IntegrityError:
        raise InputError(CHANGED) from None
    if not row.filter(study=condition.study_id).update(ready=True, detector=condition.detector):
        raise InputError(CHANGED)
