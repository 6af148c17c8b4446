"""Which two instructions each trial shows, and in which order.

A trial's condition is the source that stands first. The design's Latin square puts every source first once on each
route of a block. The second is the source some places further round the list, the same number of places for the whole
block, so every source also stands second once. Later blocks on that route take the other numbers of places in turn.
"""

from collections import defaultdict
from collections.abc import Iterator

from navcore.spans import Span
from navstudy.kinds.base import Material
from navstudy.kinds.compare.stage import A, B
from navstudy.models import Condition, Stimulus, Task


def stimuli(condition: Condition, material: Material) -> Iterator[Stimulus]:
    by_route: list[dict[tuple, list[Task]]] = [defaultdict(list) for _ in material.sources]
    for routes, tasks in zip(by_route, material.sources, strict=True):
        for task in tasks:
            routes[task.route].append(task)
    first, count = condition.number, len(material.sources)
    for route in by_route[first]:
        # Every source gets equally many stimuli for a route, so that a block takes the same place in each one's list.
        for turn in range(max(len(routes[route]) for routes in by_route)):
            for second in ((first + places) % count for places in range(1, count)):
                pair = [by_route[source][route][turn % len(by_route[source][route])] for source in (first, second)]
                content = {
                    "instructions": [task.instruction for task in pair],
                    "instr_ids": [task.instr_id for task in pair],
                    "conditions": [first, second],
                }
                yield Stimulus(condition=condition, task=pair[0], role=Stimulus.Role.ROUTE, content=content)
    for role, tasks in ((Stimulus.Role.PRACTICE, material.practice), (Stimulus.Role.CHECK, material.checks)):
        for number, task in enumerate(tasks):
            better = B if (first + number) % 2 else A
            texts = _better_and_worse(task, material.sources[0])
            content = {"instructions": texts if better == A else texts[::-1], "better": better}
            yield Stimulus(condition=condition, task=task, role=role, gold=task.gold, content=content)


def _better_and_worse(task: Task, others: list[Task]) -> list[str]:
    """A task with corrected errors stands against its correction. Any other, against another route's instruction."""
    errors = sorted(map(Span.from_json, task.gold or []), key=lambda span: -span.start)
    if errors and all(error.suggestions for error in errors):
        text = task.instruction
        for error in errors:
            text = text[: error.start] + error.suggestions[0] + text[error.end :]
        return [" ".join(text.split()), task.instruction]
    unlike = min(others, key=lambda other: (other.instruction == task.instruction, len({*other.path} & {*task.path})))
    return [task.instruction, unlike.instruction]
