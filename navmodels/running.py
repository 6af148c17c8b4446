"""Runs any model on tasks. It is given only what its role may know, and what it gives back is checked."""

from collections.abc import Sequence
from dataclasses import replace

from navcore.errors import InputError, naming
from navcore.formats.tasks import check_instruction
from navcore.metrics import METRICS, score_walks
from navcore.tasks import Task, by_route, check_route
from navcore.verdicts import Verdict
from navmodels.progress import Progress, silent
from navmodels.protocols import Detector, Failure, Listener, Scenes, Speaker, Walk

MOST_CANDIDATES = 200


def detect(detector: Detector, tasks: Sequence[Task], scenes: Scenes, progress: Progress = silent) -> list[Verdict]:
    """A verdict for each task. One that could not be judged has an error, which is never the same as no spans."""
    faults = {number: fault for number, task in enumerate(tasks) if (fault := _route_fault(task, scenes))}
    shown = [replace(_bare(task), spans=task.spans) for number, task in enumerate(tasks) if number not in faults]
    answers = iter(_one_each(detector.detect(shown, scenes, progress) if shown else [], shown))
    return [_checked(task, faults.get(number) or next(answers)) for number, task in enumerate(tasks)]


def routes_of(tasks: Sequence[Task], scenes: Scenes) -> list[Task]:
    """One for each path_id, without text."""
    return [replace(_bare(tasks[numbers[0]]), instruction="") for numbers in by_route(tasks, scenes)]


def speak(
    speaker: Speaker, tasks: Sequence[Task], scenes: Scenes, progress: Progress = silent, candidates: int = 1
) -> tuple[list[Task], dict[str, str]]:
    """Each route's candidates, with the ids `<path_id>_<n>`, and by path_id why any route has none."""
    if not 1 <= candidates <= MOST_CANDIDATES:
        raise InputError(f"the number of candidates should be from 1 to {MOST_CANDIDATES}, not {candidates}")
    routes, spoken, failed = routes_of(tasks, scenes), [], {}
    tags = getattr(speaker, "tags", {})
    for route, texts in zip(
        routes, _one_each(speaker.speak(routes, scenes, progress, candidates), routes), strict=True
    ):
        if isinstance(texts, Failure | str) or not texts:
            failed[route.path_id] = texts.cause if isinstance(texts, Failure) else "it gave no list of instructions"
            continue
        for number, text in enumerate(texts):
            with naming(f"route {route.path_id}"):
                check_instruction(text)
            spoken.append(
                replace(route, instr_id=f"{route.path_id}_{number}", instruction=text, language="", tags=tags)
            )
    return spoken, failed


def follow(
    listener: Listener, tasks: Sequence[Task], scenes: Scenes, progress: Progress = silent, walks: int | None = None
) -> list[Sequence[Walk] | Failure]:
    if walks is not None and not 1 <= walks <= 1000:
        raise InputError(f"the number of walks should be from 1 to 1,000, not {walks}")
    starts = [replace(_bare(task), path=task.path[:1]) for task in tasks]
    for task in starts:
        with naming(f"task {task.instr_id}"):
            if task.scan not in scenes:
                raise InputError(f"scene {task.scan} is not among the scenes")
            scenes[task.scan].walk(task.path)
    answers = _one_each(listener.follow(starts, scenes, progress, walks), starts)
    return [_walk_fault(task, own, scenes) or own for task, own in zip(starts, answers, strict=True)]


def mean_ndtw(
    listener: Listener, tasks: Sequence[Task], scenes: Scenes, progress: Progress = silent, walks: int | None = None
) -> list[float | Failure]:
    """How well the listener follows each instruction: the score by which candidates are ranked."""
    by_route(tasks, scenes)  # refuses a bad route before any call is paid for
    return [
        own
        if isinstance(own, Failure)
        else float(score_walks(scenes, [task] * len(own), own)[:, METRICS.index("ndtw")].mean())
        for task, own in zip(tasks, follow(listener, tasks, scenes, progress, walks), strict=True)
    ]


def _bare(task: Task) -> Task:
    return Task(task.instr_id, task.path_id, task.scan, task.path, task.heading, task.instruction, task.language)


def _one_each[Answer](answers: Sequence[Answer], tasks: Sequence[Task]) -> Sequence[Answer]:
    if len(answers) != len(tasks):
        raise InputError(f"the model gave {len(answers):,} answers for {len(tasks):,} tasks")
    return answers


def _route_fault(task: Task, scenes: Scenes) -> Failure | None:
    try:
        check_route(task, scenes)
    except InputError as error:
        return Failure(str(error))
    return None


def _checked(task: Task, answer: Verdict | Failure) -> Verdict:
    if isinstance(answer, Failure):
        return Verdict(error=answer.cause)
    for span in answer.spans:
        if not (0 <= span.start < span.end <= len(task.instruction) and 0 <= span.probability <= 1):
            cause = f"the span {span.start} to {span.end}, of probability {span.probability:g}, is out of range"
            return replace(answer, spans=(), error=cause)
    return answer


def _walk_fault(task: Task, walks: Sequence[Walk] | Failure, scenes: Scenes) -> Failure | None:
    if isinstance(walks, Failure):
        return walks
    if not walks or any(not walk or walk[0] != task.path[0] for walk in walks):
        return Failure(f"it gave no walk from the start, {task.path[0]}")
    try:
        for walk in walks:
            scenes[task.scan].walk(walk)
    except InputError as error:
        return Failure(str(error))
    return None
