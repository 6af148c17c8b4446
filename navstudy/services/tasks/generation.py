"""Task sets that a speaker writes: its first choice, the listeners' choice, and every candidate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from navcore import tasks as core
from navcore.errors import InputError
from navmodels.endpoint.model import MOST_STEPS
from navstudy.models import Job, Scene, Task, TaskSet
from navstudy.services import catalogue, jobs
from navstudy.services.tasks.access import usable_task_sets
from navstudy.services.tasks.annotation import start_annotation
from navstudy.services.tasks.task_sets import core_tasks, import_tasks

OUR_SPEAKERS = {"grammar": "The grammar, which says only what it is sure of", "trained": "The trained speaker"}
KINDS = ("base", "pragmatic", "candidates")


class Scored(NamedTuple):
    ndtw: float  # the listeners' mean
    merit: float  # of a route's candidates, the one with the most is chosen


@dataclass(frozen=True)
class Order:
    name: str
    count: int  # of routes
    seed: int
    scene: str = ""  # to sample routes in, unless a task set gives them
    human: str = ""  # a task set of human-written instructions
    speaker: str = "grammar"
    candidates: str = ""  # a task set from an outside speaker, in place of ours
    audience: str = ""
    annotate: bool = False
    per_route: int = 11  # candidates
    listener: str = ""  # a choice as in services.catalogue, which `speaker` may also be; empty for ours
    speaker_prompt: str = ""
    listener_prompt: str = ""


def calls_for(order: Order, owner: User) -> str:
    """The most calls that the order makes to endpoints, in words. It refuses scenes that one may not be shown."""
    given, human = tasks_named(order.candidates, owner), human_instructions(order, owner)
    routes = len(human) or order.count
    written = 0 if given else routes * order.per_route
    wanted = [
        (order.speaker, written),
        (order.listener, (len(given) + written + len(human)) * MOST_STEPS),
    ]
    scenes = Scene.objects.filter(name__in={order.scene, *(task.scan for task in given or human)}).exclude(panoramas={})
    lines = []
    for choice, calls in wanted:
        if calls and (row := catalogue.chosen_endpoint(choice)):
            endpoint = catalogue.endpoint_model(row, "speaker").endpoint
            with catalogue.explaining_refusal(row):
                endpoint.check_pictures(scenes.values_list("name", flat=True))
            lines.append(f"at most {calls:,} calls to {row.served_as}")
    return f"{', and '.join(lines)}." if lines else ""


def start_generation(order: Order, owner: User) -> None:
    if taken := TaskSet.objects.filter(owner=owner, name__in=[f"{order.name} {kind}" for kind in KINDS]).first():
        raise InputError(f"You already have a task set named {taken.name}.")
    if bool(order.scene) == bool(order.human or order.candidates):
        raise InputError("Either sample routes in a scene, or take them from a task set.")
    jobs.enqueue(Job.Kind.GENERATE, owner=owner, arguments=asdict(order), expected_seconds=10 + 2 * order.count)


def tasks_named(name: str, owner: User | None) -> list[core.Task]:
    """The tasks of a set that an order names; none if it names none."""
    usable = usable_task_sets(owner)
    if name and name not in usable:
        raise InputError(f"The task set {name} has been renamed or deleted.")
    return core_tasks(usable[name].tasks.all()) if name else []


def human_instructions(order: Order, owner: User | None = None) -> list[core.Task]:
    """The first for each route. Its path_id is made unique, since that is what groups a route's candidates."""
    firsts: dict[tuple, core.Task] = {}
    for task in tasks_named(order.human, owner):
        firsts.setdefault((task.scan, task.path), task)
    tasks = list(firsts.values())[: None if order.candidates else order.count]
    distinct = len({task.path_id for task in tasks}) == len(tasks)
    return tasks if distinct else [replace(task, path_id=task.instr_id) for task in tasks]


def renamed(task: core.Task, name: str) -> core.Task:
    """With a path_id of its own, so that it is not ranked against other instructions for its route."""
    return replace(task, instr_id=name, path_id=name)


def with_human(candidates: Sequence[core.Task], human: Sequence[core.Task]) -> list[core.Task]:
    """The candidates, and then the human instruction for each of their routes that has one."""
    path_ids = {(task.scan, task.path): task.path_id for task in candidates}
    matched = [(task, path_ids[task.scan, task.path]) for task in human if (task.scan, task.path) in path_ids]
    if human and not matched:
        raise InputError("None of the human-written instructions is for a route of the candidates.")
    return [
        *candidates,
        *(replace(task, instr_id=f"{path_id}_human", path_id=path_id) for task, path_id in matched if task.instruction),
    ]


@transaction.atomic
def store(job: Job, tasks: Sequence[core.Task], scores: Sequence[Scored], speakers: int) -> None:
    """The first `speakers` tasks are candidates, the greedy one first for each route. A tie goes to the earlier."""
    order, by_route = Order(**job.arguments), defaultdict(list)
    for number, task in enumerate(tasks[:speakers]):
        by_route[task.scan, task.path].append(number)
    chosen = {
        "base": [numbers[0] for numbers in by_route.values()],
        "pragmatic": [max(numbers, key=lambda number: scores[number].merit) for numbers in by_route.values()],
        "candidates": list(range(len(tasks))),
    }
    scored = [
        replace(
            task,
            listener_score=float(score.ndtw),
            origin=Task.Origin.SPEAKER if number < speakers else Task.Origin.HUMAN,
        )
        for number, (task, score) in enumerate(zip(tasks, scores, strict=True))
    ]
    if order.listener:
        about = {"listener": dict(catalogue.choices("listener")).get(order.listener, "")}
        about |= {"listener_prompt": order.listener_prompt} if order.listener_prompt else {}
        scored = [replace(task, tags={**task.tags, **about}) for task in scored]
    made = {}
    for kind, numbers in chosen.items():
        task_set = import_tasks([scored[number] for number in numbers], f"{order.name} {kind}", job.owner)
        if order.annotate and kind != "candidates":
            start_annotation(task_set)
        made[kind] = task_set.id
    jobs.report(job, result=made)
