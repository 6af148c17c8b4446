"""Stimuli made ready for use, and kept in memory."""

from functools import lru_cache

from django.db.models import QuerySet

from navstudy.kinds import kind_of
from navstudy.kinds.stage import Progress, Stage
from navstudy.models import Stimulus, Study, Trial
from navstudy.services.scenes.store import load_scene
from navstudy.services.tasks.task_sets import core_task

SCENE_CONTENT = ("task__scene__graph", "task__scene__panoramas", "task__scene__labels")


@lru_cache(maxsize=2048)
def stage_of(stimulus_id: int) -> Stage:
    rows = Stimulus.objects.select_related("task__scene", "condition__study")
    return _stage(rows.defer(*SCENE_CONTENT).get(id=stimulus_id))


def stages_of(study: Study, stimulus_ids: QuerySet) -> dict[int, Stage]:
    """Many of one study's at once, by id."""
    conditions, stages = study.conditions.in_bulk(), {}
    for stimulus in Stimulus.objects.filter(id__in=stimulus_ids).select_related("task__scene").defer(*SCENE_CONTENT):
        stimulus.condition = conditions[stimulus.condition_id]
        stages[stimulus.id] = _stage(stimulus)
    return stages


def _stage(stimulus: Stimulus) -> Stage:
    scene = load_scene(stimulus.task.scene_id, stimulus.task.scene.revision)
    return kind_of(stimulus.condition.study.config).stage(stimulus, scene, core_task(stimulus.task))


def progress_of(trial: Trial) -> Progress:
    return stage_of(trial.stimulus_id).progress(trial.progress)
