"""Runs the network over tasks, and gives each span that is asked about its uncalibrated verdict."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray

from detector.model.examples import Batch, Evidence, Example, SeenRoute
from detector.model.network import Network
from navcore.errors import InputError
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.grounding.clip import ClipUnavailable
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.mentions import Mentions
from navmodels.language.actions import Action, find_actions
from navmodels.language.phrases import Phrase
from navmodels.progress import Progress, silent
from navmodels.routes import Route
from navmodels.threads import one_thread

BATCH_COST = 2_000  # padded actions × viewpoints; larger batches fall out of the processor's cache
_ENGLISH = re.compile(
    r"\b(?:the|and|to|of|you|your|is|it|go|walk|turn|stop|wait|exit|enter|left|right|straight)\b", re.I
)


@dataclass(frozen=True, eq=False)
class Verdict:
    start: int
    end: int
    score: float
    intrinsic: float
    # The phrase that the score is for, with the speaker's chances for other meanings; None if the span holds no phrase.
    phrase: Phrase | None = None
    action: Action | None = None
    chances: NDArray[np.float32] | None = None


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
            except ClipUnavailable:
                raise
            except InputError as error:
                yield str(error)


def _is_english(task: Task, actions: Sequence[Action]) -> bool:
    if task.language:
        return task.language.lower().split("-")[0] in ("en", "eng", "english")
    words = len(re.findall(r"[^\W\d_]{1,12}", task.instruction))
    recognised = len(_ENGLISH.findall(task.instruction)) + sum(not p.is_cue for a in actions for p in a.phrases)
    return recognised >= 0.15 * words


def judge(network: Network, reader: Reader, tasks: Sequence[Task], progress: Progress = silent) -> list[Judgement]:
    judgements = [Judgement(task) for task in tasks]
    pending: list[tuple[Judgement, Example]] = []
    actions = viewpoints = 0
    for done, (judgement, example) in enumerate(zip(judgements, reader.examples(tasks, progress), strict=True)):
        if isinstance(example, str):
            judgement.error = example
            continue
        size = len(example.text), len(example.spares)
        actions, viewpoints = max(actions, size[0]), max(viewpoints, size[1])
        if pending and (len(pending) + 1) * actions * viewpoints > BATCH_COST:
            _judge_batch(network, pending)
            progress("Checking instructions", done, len(tasks))
            pending, (actions, viewpoints) = [], size
        pending.append((judgement, example))
    if pending:
        _judge_batch(network, pending)
    progress("Checking instructions", len(tasks), len(tasks))
    return judgements


@one_thread()
@torch.inference_mode()
def _judge_batch(network: Network, pending: Sequence[tuple[Judgement, Example]]) -> None:
    findings, alternatives = network.examine(Batch.of([example for _, example in pending]))
    scores, intrinsic = (output.tolist() for output in network.judge(findings))
    chances = [table.cpu().numpy() for table in alternatives]
    for row, (judgement, example) in enumerate(pending):
        verdicts = [
            Verdict(p.start, p.end, scores[row][n][slot], intrinsic[row][n][slot], p, action, chances[slot][row, n])
            for n, action in enumerate(example.actions)
            for slot, p in enumerate((action.direction, action.landmark))
            if p
        ]
        verdicts.sort(key=lambda verdict: verdict.start)
        judgement.evidence = example.seen.evidence
        if (asked := judgement.task.spans) is None:
            judgement.verdicts = [verdict for verdict in verdicts if verdict.phrase and not verdict.phrase.is_cue]
        else:
            judgement.verdicts = [_verdict_on(start, end, verdicts) for start, end in asked]


def _verdict_on(start: int, end: int, verdicts: Sequence[Verdict]) -> Verdict:
    """A span is as wrong as its worst phrase. One that holds no phrase shares the fate of the nearest."""
    if inside := [verdict for verdict in verdicts if verdict.start < end and start < verdict.end]:
        worst = max(inside, key=lambda verdict: (not (verdict.phrase and verdict.phrase.is_cue), verdict.score))
        return Verdict(start, end, worst.score, worst.intrinsic, worst.phrase, worst.action, worst.chances)
    if not verdicts:
        return Verdict(start, end, 0.0, 0.0)
    nearest = min(verdicts, key=lambda verdict: max(verdict.start - end, start - verdict.end))
    return Verdict(start, end, nearest.score, nearest.intrinsic)
