"""One chat model in any of the three roles."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from navcore.geometry import wrap
from navcore.scenes import Scene
from navcore.tasks import Task
from navcore.verdicts import VIEWS, Verdict
from navmodels.endpoint import replies
from navmodels.endpoint.address import Endpoint
from navmodels.endpoint.client import Client, Request
from navmodels.endpoint.prompts import PROMPTS
from navmodels.progress import Progress
from navmodels.protocols import Failure, Role, Scenes, Walk
from navmodels.views import Picture, Step, Views, route_steps, step_towards

MOST_STEPS = 30  # the same for every task, or it would tell the listener how long the route is
SIDES = ("Ahead", "To your right", "Behind you", "To your left")

Parts = Iterator[str | Picture]


class EndpointModel:
    """`announce` is told how many calls a run will make, before the first. It may raise, and then none is made."""

    def __init__(
        self,
        endpoint: Endpoint,
        role: Role,
        cache: Path,
        *,
        prompt: str = "",
        seed: int = 0,
        most_steps: int = MOST_STEPS,
        announce: Callable[[str], object] = str,
    ) -> None:
        self.endpoint, self.prompt, self.seed = endpoint, prompt.strip() or PROMPTS[role], seed
        self.most_steps, self.announce = most_steps, announce
        self.client = Client(endpoint, cache)
        self.views = Views(cache, endpoint.picture_size) if endpoint.picture_size else None

    @property
    def about(self) -> dict[str, Any]:
        """What is stored with its results. The address is left out, since results get published."""
        settings = {"picture_size": self.endpoint.picture_size, "parameters": self.client.parameters()}
        return {"name": self.endpoint.model, "prompt": self.prompt, **settings}

    @property
    def version(self) -> str:
        digest = hashlib.sha256(json.dumps(self.about, sort_keys=True).encode()).hexdigest()
        return f"{self.endpoint.model[:150]}+{digest[:10]}"

    @property
    def tags(self) -> dict[str, str]:
        """For the instructions that it writes."""
        return {"model": self.endpoint.model, "version": self.version, "prompt": self.prompt}

    def detect(self, tasks: Sequence[Task], scenes: Scenes, progress: Progress) -> list[Verdict]:
        self._check_pictures(tasks, scenes)
        asked = [(task, Request([*self._route(task, scenes), f"\nDirections: {task.instruction}"])) for task in tasks]
        self._announce([request for task, request in asked if task.instruction.strip()])

        def judge(pair: tuple[Task, Request]) -> Any:
            if not (instruction := pair[0].instruction).strip():
                return Failure("the instruction is empty")
            return self.client.ask(pair[1], partial(replies.read_spans, instruction=instruction))

        verdict = partial(Verdict, version=self.version, model=self.about)
        return [
            verdict(error=found.cause)
            if isinstance(found, Failure)
            else verdict(found, evidence=VIEWS if self.views and scenes[task.scan].panoramas else "")
            for task, found in zip(tasks, self.client.each(judge, asked, "Judging", progress), strict=True)
        ]

    def speak(
        self, routes: Sequence[Task], scenes: Scenes, progress: Progress, candidates: int
    ) -> list[list[str] | Failure]:
        self._check_pictures(routes, scenes)
        seeds = [None, *self._seeds(candidates - 1)]
        asked = [
            Request(parts, seed) for route in routes for parts in [[*self._route(route, scenes)]] for seed in seeds
        ]
        self._announce(asked)
        ask = partial(self.client.ask, read=replies.read_instruction)
        return _grouped(self.client.each(ask, asked, "Writing", progress), len(seeds))

    def follow(
        self, tasks: Sequence[Task], scenes: Scenes, progress: Progress, walks: int | None
    ) -> list[list[Walk] | Failure]:
        self._check_pictures(tasks, scenes)
        seeds: Sequence[int | None] = [None] if walks is None else self._seeds(walks)
        starts = [(task, scenes[task.scan], seed) for task in tasks for seed in seeds]
        self.announce(
            f"{_calls(len(starts) * self.most_steps)} to {self.endpoint.model} at most: one for each step of "
            f"{len(starts):,} walks, less any that were made before"
        )
        return _grouped(self.client.each(lambda start: self._walk(*start), starts, "Walking", progress), len(seeds))

    def _walk(self, task: Task, scene: Scene, seed: int | None) -> Walk:
        """It ends where the listener stops, or where its steps run out."""
        walk, facing, taken = [task.path[0]], task.heading, list[str]()
        while len(taken) < self.most_steps and scene.neighbours(walk[-1]):
            ways = [(step_towards(scene, walk[-1], near, facing), near) for near in scene.neighbours(walk[-1])]
            ways.sort(key=lambda way: way[0].turn)
            history = "; ".join(taken) or "none, you are at the start"
            parts = [self.prompt, f"\nDirections: {task.instruction}", f"Your steps so far: {history}."]
            request = Request([*parts, *self._around(scene, facing, ways, walk)], seed)
            if (move := self.client.ask(request, partial(replies.read_move, ways=len(ways)))) is None:
                break
            step, there = ways[move]
            walk.append(there)
            taken.append(_in_words(step))
            facing = step.heading
        return walk

    def _around(self, scene: Scene, facing: float, ways: list[tuple[Step, str]], walk: Walk) -> Parts:
        if self.views and (source := scene.panoramas.get(walk[-1])):
            for quarter, side in enumerate(SIDES):
                marks = [
                    (str(number), step.heading)
                    for number, (step, _) in enumerate(ways, 1)
                    if round(step.turn / (math.pi / 2)) % 4 == quarter
                ]
                yield f"{side}:"
                yield self.views.picture(source, facing + quarter * math.pi / 2, marks)
        elif labels := _labels(scene, walk[-1]):
            yield labels
        yield "The ways on:"
        for number, (step, there) in enumerate(ways, 1):
            yield f"{number}: {_in_words(step)}{' (you have been there)' * (there in walk)}"

    def _route(self, task: Task, scenes: Scenes) -> Parts:
        """A scene without pictures is told by its labels."""
        scene = scenes[task.scan]
        steps = route_steps(scene, task)
        yield self.prompt
        for number, step in enumerate(steps):
            ends = {0: "\nAt the start:", len(steps) - 1: "At the goal, where the walker stops:"}
            yield ends.get(number) or f"Step {number}: {_in_words(step)}."
            if self.views and (source := scene.panoramas.get(step.viewpoint)):
                yield self.views.picture(source, step.heading)
            elif number != 1 and (labels := _labels(scene, step.viewpoint)):
                yield labels

    def _seeds(self, count: int) -> list[int]:
        return [(self.seed * 1000 + number) % 2**31 for number in range(1, count + 1)]

    def _check_pictures(self, tasks: Sequence[Task], scenes: Scenes) -> None:
        self.endpoint.check_pictures(scan for scan in {task.scan for task in tasks} if scenes[scan].panoramas)

    def _announce(self, requests: Sequence[Request]) -> None:
        calls = self.client.unanswered(requests)
        kept = f"; {len(requests) - calls:,} more are repeats or were made before" if calls < len(requests) else ""
        self.announce(f"{_calls(calls)} to {self.endpoint.model}{kept}")


def _calls(count: int) -> str:
    return f"{count:,} call{'s' * (count != 1)}"


def _grouped(answers: list[Any], size: int) -> list[Any]:
    """One failure fails its task, since a mean over the rest would pass for the whole."""
    groups = (answers[first : first + size] for first in range(0, len(answers), size))
    return [next((each for each in group if isinstance(each, Failure)), group) for group in groups]


def _in_words(step: Step) -> str:
    degrees = round(math.degrees(wrap(step.turn)))
    turn = f"turn {abs(degrees)}° {'right' if degrees > 0 else 'left'} and " if abs(degrees) >= 15 else ""
    climb = f", going {'up' if step.rise > 0 else 'down'} {abs(step.rise):.1f} m" if abs(step.rise) > 0.3 else ""
    return f"{turn}walk {step.metres:.1f} m{'' if turn else ' ahead'}{climb}"


def _labels(scene: Scene, viewpoint: str) -> str:
    labels = scene.labels.get(viewpoint)
    named = [name for name in (labels.room, *labels.objects) if name] if labels else []
    return f"(Here: {', '.join(named)}.)" if named else ""
