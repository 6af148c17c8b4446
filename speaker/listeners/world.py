"""Scenes as tables, so that walks in many scenes take each step together."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.mentions import Mentions, way_keys
from navmodels.language.landmarks import ROOMS
from navmodels.progress import Progress, silent
from speaker.listeners.vistas import SECTORS, SHAPE_SIZE, look_along
from speaker.sights import in_columns, survey


class World:
    """Viewpoints are numbered through all the scenes."""

    def __init__(
        self, scenes: dict[str, Scene], landmarks: Sequence[str], grounder: Grounder, progress: Progress = silent
    ) -> None:
        self.scenes = scenes
        sizes = [len(scene.viewpoints) for scene in scenes.values()]
        self.first = dict(zip(scenes, np.cumsum([0, *sizes]).tolist(), strict=False))
        self.names = [name for scene in scenes.values() for name in scene.viewpoints]
        self.largest = max(sizes)
        self.local = torch.cat([torch.arange(size) for size in sizes])  # each viewpoint's number within its scene
        centred = [scene.positions - scene.positions[0] for scene in scenes.values()]
        self.positions = torch.from_numpy(np.concatenate(centred)).float()

        # A viewpoint's options are itself, which means stopping, then its neighbours. Rows are padded with itself.
        rows = [
            [self.first[scan] + step for step in (here, *near)]
            for scan, scene in scenes.items()
            for here, near in enumerate(scene.links)
        ]
        widest = max(map(len, rows))
        self.counts = torch.tensor([len(row) for row in rows])
        self.options = torch.tensor([row + row[:1] * (widest - len(row)) for row in rows])

        self._sights = [in_columns(survey(scene, grounder, progress), (*landmarks, "")) for scene in scenes.values()]
        # (viewpoints, landmarks + 1); the last column is for words that name no landmark
        self.presence = torch.from_numpy(np.concatenate([sights[:, 0] for sights in self._sights]))
        self.is_room = torch.tensor([name in ROOMS for name in (*landmarks, "")])

    def vistas(self) -> tuple[Tensor, Tensor]:
        """What `look_along` gives for each viewpoint and option, with zeros for stopping."""
        landmarks = np.zeros((*self.options.shape, len(SECTORS), self.presence.shape[1]), np.float16)
        shapes = np.zeros((*self.options.shape, SHAPE_SIZE), np.float32)
        for (scan, scene), sights in zip(self.scenes.items(), self._sights, strict=True):
            for here, near in enumerate(scene.links):
                ways = self.first[scan] + here, slice(1, 1 + len(near))
                if near:
                    landmarks[ways], shapes[ways] = look_along(scene, here, sights)
        return torch.from_numpy(landmarks), torch.from_numpy(shapes)

    def recall(self, memories: Sequence[Mentions]) -> Tensor:
        """(memories, viewpoints, options, landmarks + 1): how often each landmark was named on taking each option."""
        real = torch.arange(self.options.shape[1]) < self.counts[:, None]
        keys = [
            way_keys(scene, here, there)
            for scene in self.scenes.values()
            for here, near in enumerate(scene.links)
            for there in (None, *near)
        ]
        recalled = torch.zeros(len(memories), *real.shape, self.presence.shape[1], dtype=torch.float16)
        for table, mentions in zip(recalled, memories, strict=True):
            at_place, on_way = torch.from_numpy(mentions.rates(keys)).unbind(-1)
            table[real] = at_place[self.counts.cumsum(0) - self.counts][self.options[real]] + on_way
        recalled[..., -1] = 0
        return recalled

    def start(self, task: Task) -> int:
        return self.first[task.scan] + self.scenes[task.scan].index[task.path[0]]

    def choices(self, task: Task, steps: Sequence[int] | None = None) -> list[int]:
        """The options that walk the task's route, or other `steps` of its scene, and then stop."""
        scene = self.scenes[task.scan]
        steps = steps or scene.walk(task.path)
        return [1 + scene.links[here].index(there) for here, there in pairwise(steps)] + [0]
