"""From tasks to verdicts: looks at each route, reads its instruction, and checks each claim."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from detector.model.examples import Evidence, Example, SeenRoute
from detector.model.network import Network
from detector.reading import Reading, read
from detector.verdicts import Verdict, find_verdicts
from navcore.errors import InputError
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.grounding.encoder import EncoderUnavailable
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.mentions import Mentions
from navmodels.language.actions import Action, find_actions
from navmodels.progress import Progress, silent
from navmodels.routes import Route

BATCH_COST = 2_000  # padded actions × viewpoints; larger batches fall out of the processor's cache
_ENGLISH = re.compile(
    r"\b(?:the|and|to|of|you|your|is|it|go|walk|turn|stop|wait|exit|enter|left|right|straight)\b", re.I
)


@dataclass
class Judgement:
    task: Task
    verdicts: list[Verdict] = field(default_factory=list)
    evidence: Evidence = "geometry"
    error: str | None = None


class Reader:
    """Turns tasks into examples, looking at each route once."""

    def __init__(self, scenes: Mapping[str, Scene], grounder: Grounder, mentions: Mentions | None = None) -> None:
        self.scenes, self.grounder, self.mentions = scenes, grounder, mentions or Mentions()
        self._routes: dict[tuple, SeenRoute] = {}

    def example(self, task: Task) -> Example:
        if task.scan not in self.scenes:
            raise InputError(f"scene {task.scan} is not among the scenes")
        if (key := (task.scan, task.path, task.heading)) not in self._routes:
            scene = self.scenes[task.scan]
            route = Route(scene, scene.walk(task.path), task.heading)
            self._routes[key] = SeenRoute.of(route, self.grounder, self.mentions)
        actions = find_actions(task.instruction)
        if not _is_english(task, actions):
            raise InputError("the instruction is not in English, the only language that the detector reads")
        return Example.of(actions, self._routes[key], self.grounder)

    def examples(self, tasks: Sequence[Task], progress: Progress = silent) -> Iterator[Example | str]:
        """For each task, its example or the reason why it has none."""
        self.grounder.prepare(tasks, self.scenes, progress)
        for task in tasks:
            try:
                yield self.example(task)
            except EncoderUnavailable:
                raise
            except InputError as error:
                yield str(error)


def _is_english(task: Task, actions: Sequence[Action]) -> bool:
    if task.language:
        return task.language.lower().split("-")[0] in ("en", "eng", "english")
    words = len(re.findall(r"[^\W\d_]{1,12}", task.instruction))
    recognised = len(_ENGLISH.findall(task.instruction)) + sum(not p.is_cue for a in actions for p in a.phrases)
    return recognised >= 0.15 * words


def _readings(network: Network, reader: Reader, tasks: Sequence[Task], progress: Progress) -> Iterator[Reading | str]:
    """For each task in order, its reading or the reason why it has none."""
    pending: list[tuple[str, Example]] = []
    actions = viewpoints = 0

    def flush() -> list[Reading]:
        batch, pending[:] = pending[:], []
        return read(network, *zip(*batch, strict=True)) if batch else []

    for task, example in zip(tasks, reader.examples(tasks, progress), strict=True):
        if isinstance(example, str):
            yield from flush()
            yield example
            continue
        size = len(example.text), len(example.spares)
        actions, viewpoints = max(actions, size[0]), max(viewpoints, size[1])
        if (len(pending) + 1) * actions * viewpoints > BATCH_COST:
            yield from flush()
            actions, viewpoints = size
        pending.append((task.instruction, example))
    yield from flush()


def judge(network: Network, reader: Reader, tasks: Sequence[Task], progress: Progress = silent) -> list[Judgement]:
    judgements = []
    for task, reading in zip(tasks, _readings(network, reader, tasks, progress), strict=True):
        if isinstance(reading, str):
            judgements.append(Judgement(task, error=reading))
        else:
            verdicts = find_verdicts(reading, reader.grounder.pixels, task.spans)
            judgements.append(Judgement(task, verdicts, reading.example.seen.evidence))
        progress("Checking instructions", len(judgements), len(tasks))
    return judgements
