"""Teaches the speaker each route's instructions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from torch import Tensor

from navcore.scenes import Scene
from navcore.tasks import Task, check_route
from navmodels.checkpoints import check_writable
from navmodels.grounding.grounder import Grounder
from navmodels.language.landmarks import LANDMARKS
from navmodels.progress import Progress, silent
from navmodels.routes import Route
from speaker import checkpoint
from speaker.sights import Observer
from speaker.speakers.network import Speaker, SpeakerConfig
from speaker.training import Schedule, seeded, train, usable
from speaker.vocabulary import Vocabulary, find_words

UNFINISHED = "unfinished-speaker.safetensors"
SCHEDULE = Schedule(steps=2_400, learning_rate=8e-3, weight_decay=0.05)


def train_speaker(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    out: Path,
    *,
    epochs: int | None = None,
    seed: int = 0,
    grounder: Grounder | None = None,
    progress: Progress = silent,
    left_out: Callable[[str], object] = lambda fault: None,
) -> Speaker:
    """Train a speaker, and write it to the folder `out`."""
    schedule = replace(SCHEDULE, epochs=epochs, seed=seed)
    tasks = usable(tasks, scenes, left_out)
    check_writable(out)
    vocabulary = Vocabulary.of(word[0] for task in tasks for word in find_words(task.instruction))
    with seeded(seed):
        speaker = Speaker(SpeakerConfig(vocabulary.tokens, LANDMARKS))
        routes = route_features(speaker, tasks, scenes, grounder or Observer(), progress)
        texts = [speaker.words(task.instruction) for task in tasks]

        def loss(batch: list[int]) -> Tensor:
            surprise, words = speaker.surprise([routes[n] for n in batch], [texts[n] for n in batch])
            return surprise.sum() / words.sum()

        record = train(speaker, loss, tasks, [len(text) for text in texts], schedule, out / UNFINISHED, progress)
    checkpoint.save(out, "speaker", speaker, speaker.config, record, {})
    (out / UNFINISHED).unlink()
    return speaker


def route_features(
    speaker: Speaker, tasks: Sequence[Task], scenes: Mapping[str, Scene], grounder: Grounder, progress: Progress
) -> list[Tensor]:
    """For each task; those on one route share a tensor."""
    known: dict[tuple, Tensor] = {}
    features = []
    for done, task in enumerate(tasks, 1):
        if (key := (task.scan, task.path, task.heading)) not in known:
            known[key] = speaker.features(Route(scenes[task.scan], check_route(task, scenes), task.heading), grounder)
        features.append(known[key])
        progress("Reading routes", done, len(tasks))
    return features
