"""Stimuli made ready for use, and kept in memory."""

from functools import lru_cache

from navstudy.kinds import kind_of
from navstudy.kinds.stage import Progress, Stage
from navstudy.models import Stimulus, Trial
from navstudy.services.scenes.store import load_scene
from navstudy.services.tasks.task_sets import core_task


@lru_cache(maxsize=2048)
def stage_of(stimulus_id: int) -> Stage:
    rows = Stimulus.objects.select_related("task__scene", "condition__study")
    stimulus = rows.defer("task__scene__graph", "task__scene__panoramas", "task__scene__labels").get(id=stimulus_id)
    scene = load_scene(stimulus.task.scene_id, stimulus.task.scene.revision)
    return kind_of(stimulus.condition.study.config).stage(stimulus, scene, core_task(stimulus.task))


def progress_of(trial: Trial) -> Progress:
    return stage_of(trial.stimulus_id).progress(trial.progress)
