from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from navcore.errors import InputError, naming
from navcore.scenes import Scene
from navcore.spans import Span
from navcore.verdicts import Verdict


@dataclass(frozen=True)
class Task:
    """An instruction and the route that it describes."""

    instr_id: str
    path_id: str
    scan: str
    path: tuple[str, ...]
    heading: float
    instruction: str  # empty for a route that has none yet
    language: str = ""  # a BCP 47 tag, where the file gives one
    spans: tuple[tuple[int, int], ...] | None = None  # the phrases to judge; None leaves that to the phrase finder
    gold: tuple[Span, ...] | None = None  # the hallucinations and their corrections; None is unlabelled, () is correct
    highlights: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)  # shown as they are, by their source
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)  # models' scored spans, by their source
    tags: Mapping[str, str] = field(default_factory=dict)  # the researcher's own columns
    object_id: str = ""  # REVERIE's target
    origin: str = ""  # of a generated candidate: "speaker" or "human"
    listener_score: float | None = None  # the mean nDTW of the simulated listeners that ranked it


def check_route(task: Task, scenes: Mapping[str, Scene]) -> list[int]:
    """The route's viewpoints as indices of its scene. Refuses a route that cannot be walked or scored."""
    if task.scan not in scenes:
        raise InputError(f"scene {task.scan} is not among the scenes")
    steps = scenes[task.scan].walk(task.path)
    if len(steps) < 2:
        raise InputError("the route has only a start and no goal, as in R2R's test split, so it cannot be scored")
    return steps


def by_route(tasks: Sequence[Task], scenes: Mapping[str, Scene]) -> list[list[int]]:
    """The tasks' numbers, grouped by path_id. Refuses a route that cannot be walked, and an id of two routes."""
    groups: dict[str, list[int]] = {}
    for number, task in enumerate(tasks):
        groups.setdefault(task.path_id, []).append(number)
        first = tasks[groups[task.path_id][0]]
        with naming(f"task {task.instr_id}"):
            if check_route(task, scenes) != check_route(first, scenes) or task.scan != first.scan:
                raise InputError(f"shares the path_id {task.path_id} with {first.instr_id}, but not its route")
    return list(groups.values())
