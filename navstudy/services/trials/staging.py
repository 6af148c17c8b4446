"""A stimulus made ready for use: its scene, its task and its rules, kept in memory."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from navcore.scenes import Scene
from navcore.spans import Span
from navcore.tasks import Task
from navstudy.models import Stimulus, Trial
from navstudy.models.config import ConditionConfig, Question, StudyConfig
from navstudy.services.scenes.store import load_scene
from navstudy.services.tasks.task_sets import core_task, load_spans
from navstudy.services.trials.trial_log import Progress, Rules


@dataclass(frozen=True)
class Stage:
    role: str
    config: StudyConfig
    condition: ConditionConfig
    scene_id: int
    scene: Scene
    task: Task
    highlights: tuple[Span, ...]
    reasons: dict[int, str]  # by the highlight's place
    gold: tuple[Span, ...] | None
    questions: list[Question]
    rules: Rules

    def progress(self, stored: dict[str, Any]) -> Progress:
        """Nothing is stored before a trial's first event."""
        return Progress(**stored) if stored else Progress(self.rules.start, self.rules.heading)


@lru_cache(maxsize=2048)
def stage_of(stimulus_id: int) -> Stage:
    rows = Stimulus.objects.select_related("task__scene", "condition__study")
    stimulus = rows.defer("task__scene__graph", "task__scene__panoramas", "task__scene__labels").get(id=stimulus_id)
    config, condition = stimulus.condition.study.config, stimulus.condition.config
    scene, task = load_scene(stimulus.task.scene_id, stimulus.task.scene.revision), core_task(stimulus.task)
    highlights = load_spans(stimulus.highlights)
    questions = [] if stimulus.role == Stimulus.Role.PRACTICE else config.questions
    reasons = {place: reason for place, reason in enumerate(stimulus.reasons) if reason}
    to_goal = scene.distances[scene.index[task.path[-1]]]
    rules = Rules(
        start=scene.index[task.path[0]],
        heading=task.heading % math.tau,
        links=scene.links,
        at_goal=frozenset(np.flatnonzero(to_goal < config.success_radius).tolist()),
        suggestions=tuple(len(span.suggestions) for span in highlights) if condition.suggestions else (),
        reasons=frozenset(reasons),
        checks=condition.goal_check_limit if condition.goal_check else 0,
        scales={question.id: len(question.labels) for question in questions},
    )
    gold = None if stimulus.gold is None else load_spans(stimulus.gold)
    return Stage(
        stimulus.role,
        config,
        condition,
        stimulus.task.scene_id,
        scene,
        task,
        highlights,
        reasons,
        gold,
        questions,
        rules,
    )


def progress_of(trial: Trial) -> Progress:
    return stage_of(trial.stimulus_id).progress(trial.progress)
