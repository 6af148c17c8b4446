"""The bounded pragmatic speaker: of a route's true candidates, it says the one that its listeners follow best."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from detector import Annotation, Detector
from navcore.errors import InputError
from navcore.metrics import METRICS, score_walks
from navcore.scenes import Scene
from navcore.tasks import Task, by_route
from navmodels.grounding.grounder import Grounder
from navmodels.progress import Progress, silent
from navmodels.threads import one_thread
from speaker.audiences import Audience, find_audience
from speaker.listeners.architectures import load_listeners
from speaker.listeners.follower import Follower, Walk, check_walks, in_batches
from speaker.sights import Observer
from speaker.speakers.network import Speaker, load_speaker
from speaker.speakers.training import route_features
from speaker.vocabulary import has_words

WORD_COST = 0.02  # the share of its merit that a candidate loses for each word, so that the shorter of equals wins


@dataclass(frozen=True)
class Weights:
    """The score is nDTW × P(word)^speaker × P(phrase is right)^detector, each probability a geometric mean."""

    speaker: float = 0.0
    detector: float = 0.0
    speaker_model: Path | str | None = None
    detector_model: Path | str | None = None

    def __post_init__(self) -> None:
        for weight in (self.speaker, self.detector):
            if not 0 <= weight < math.inf:
                raise InputError(f"a weight should be a number from 0 up, not {weight}")


@dataclass(frozen=True)
class Ranked:
    instr_id: str
    path_id: str
    score: float
    chosen: bool
    refuted: bool  # whether the detector flags any of its claims
    rank: int  # among its route's candidates, from 1


def rerank(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    *,
    model: Path | str | None = None,
    audience: Audience | Path | str | None = None,
    weights: Weights | None = None,
    walks: int = 10,
    seed: int = 0,
    cache: Path | None = None,
    progress: Progress = silent,
) -> list[Ranked]:
    """A result for each task, in order. One candidate is chosen for each path_id.

    A refuted candidate comes after every one that is not, and one that makes no claim comes last. Otherwise the order
    is by the score, the listeners' chance of taking exactly the route, the detector's doubts and the number of words.
    Each listener takes `walks` walks.
    """
    weights, routes = weights or Weights(), by_route(tasks, scenes)
    check_walks(walks)
    listeners, profile, observer = load_listeners(model), find_audience(audience), Observer(cache)
    if not tasks:
        return []
    follower = Follower(listeners, tasks, scenes, observer, progress, profile)
    scores = _mean_ndtw(follower, tasks, walks, seed, progress)
    likelihoods = in_batches(tasks, follower.members, "Leading listeners", progress, follower.likelihoods)
    if weights.speaker:
        speaker = load_speaker(weights.speaker_model)
        scores *= _fluency(speaker, tasks, scenes, observer, progress) ** weights.speaker
    detector = Detector.load(weights.detector_model, cache)
    annotations = detector.annotate([replace(task, spans=None) for task in tasks], scenes, progress)
    scores *= np.array([_soundness(each) ** (1 / max(len(each.spans), 1)) for each in annotations]) ** weights.detector
    refuted = [any(span.probability >= detector.threshold for span in each.spans) for each in annotations]

    def merit(number: int) -> tuple[bool, bool, float]:
        says_something, words = bool(annotations[number].spans), len(tasks[number].instruction.split())
        soundness, brevity = _soundness(annotations[number]) if says_something else 1.0, (1 - WORD_COST) ** words
        return says_something, not refuted[number], scores[number] * likelihoods[number] * soundness * brevity

    ranks = {n: rank for numbers in routes for rank, n in enumerate(sorted(numbers, key=merit, reverse=True), 1)}
    return [
        Ranked(task.instr_id, task.path_id, float(scores[n]), ranks[n] == 1, refuted[n], ranks[n])
        for n, task in enumerate(tasks)
    ]


def listen(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    *,
    model: Path | str | None = None,
    audience: Audience | Path | str | None = None,
    walks: int = 10,
    seed: int = 0,
    cache: Path | None = None,
    progress: Progress = silent,
) -> NDArray[np.float64]:
    """Each task's mean nDTW over the listeners' sampled walks. An empty instruction gets 0."""
    check_walks(walks)
    listeners, profile = load_listeners(model), find_audience(audience)
    if not tasks:
        return np.zeros(0)
    follower = Follower(listeners, tasks, scenes, Observer(cache), progress, profile)
    return _mean_ndtw(follower, tasks, walks, seed, progress)


def _mean_ndtw(
    follower: Follower, tasks: Sequence[Task], walks: int, seed: int, progress: Progress
) -> NDArray[np.float64]:
    def scored(batch: Sequence[Task]) -> list[float]:
        flat = [[walk for own in each for walk in own] for each in follower.sample(batch, walks, seed)]
        return list(ndtw(follower.world.scenes, batch, flat).mean(1))

    scores = np.array(in_batches(tasks, follower.members * walks, "Listening", progress, scored))
    return scores * [has_words(task.instruction) for task in tasks]


def ndtw(scenes: Mapping[str, Scene], tasks: Sequence[Task], walks: Sequence[Sequence[Walk]]) -> NDArray[np.float64]:
    """(tasks, walks), given as many walks for every task. Listeners often agree, so each walk is scored once."""
    keys = [[(number, tuple(walk)) for walk in own] for number, own in enumerate(walks)]
    distinct = list(dict.fromkeys(key for own in keys for key in own))
    scores = score_walks(scenes, [tasks[number] for number, _ in distinct], [walk for _, walk in distinct])
    known = dict(zip(distinct, scores[:, METRICS.index("ndtw")].tolist(), strict=True))
    return np.array([[known[key] for key in own] for own in keys])


def _fluency(
    speaker: Speaker, tasks: Sequence[Task], scenes: Mapping[str, Scene], grounder: Grounder, progress: Progress
) -> NDArray[np.float64]:
    def probabilities(batch: Sequence[Task]) -> list[float]:
        routes = route_features(speaker, batch, scenes, grounder, silent)
        with one_thread(), torch.inference_mode():
            surprise, words = speaker.surprise(routes, [speaker.words(task.instruction) for task in batch])
        return (-surprise / words).exp().tolist()

    return np.array(in_batches(tasks, 20, "Weighing words", progress, probabilities))


def _soundness(annotation: Annotation) -> float:
    """The chance that every claim is right. Words that make no claim, or that cannot be read, are not sound."""
    return math.prod(1 - span.probability for span in annotation.spans) if annotation.spans else 0.0
