"""From tasks to a calibrated checkpoint."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from detector.calibration import Calibration
from detector.evaluation import calibrate
from detector.judging import Reader, judge
from detector.model.checkpoint import Checkpoint
from detector.model.examples import Example
from detector.model.network import Network
from detector.training.config import TrainingConfig
from detector.training.corruption import Corrupter
from detector.training.loop import UNFINISHED, Item, fit_network
from detector.training.pairs import plant
from navcore.errors import InputError, naming
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.checkpoints import check_writable
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.mentions import Mentions, tally
from navmodels.progress import Progress, silent
from navmodels.seeds import derived

MIN_INSTRUCTIONS = 10
HELD_OUT = 0.1, 1_000  # the share of instructions, and the most, kept back to calibrate on
FALSE_ALARMS = 0.21  # the share of held-out instructions that may be flagged
AS_IF_UNSEEN = 0.25  # the share of instructions that train without mentions, as instructions in a new scene run


def train(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    out: Path,
    config: TrainingConfig = TrainingConfig(),  # noqa: B008
    *,
    gold: Sequence[Task] | None = None,
    calibration: Calibration | None = None,
    grounder: Grounder | None = None,
    progress: Progress = silent,
) -> Checkpoint:
    """Write a checkpoint to the folder `out`. Called again after an interruption, it goes on from where it was.

    It is calibrated on `gold`, or else on errors that are planted in held-out tasks, unless `calibration` is given.
    """
    check_writable(out)
    reader = Reader(scenes, grounder or Grounder())
    torch.manual_seed(config.seed)
    network = Network(config.network).to("cuda" if torch.cuda.is_available() else "cpu")
    if gold is not None:
        with naming("the gold spans"):  # fail now rather than after training
            calibrate(judge(network.eval(), reader, gold))
    items, skipped = _usable(tasks, reader, progress)
    corrupter = Corrupter(task.instruction for task, _ in items)
    rng = random.Random(config.seed)
    items, held = _split(items, rng)
    mentions = Mentions()
    if config.mentions:
        mentions, items = _with_mentions(items, rng)
    fit_network(network, items, corrupter, reader.grounder, config, out, progress)
    if calibration is None:
        labelled = _planted(held, corrupter, rng) if gold is None else gold
        calibration = _calibrated(network, reader, mentions, labelled, [task for task, _ in held])
    checkpoint = Checkpoint(
        network.cpu(), mentions, calibration, asdict(config) | {"instructions": len(items), "skipped": skipped}
    )
    checkpoint.save(out)
    for name in UNFINISHED:
        (out / name).unlink(missing_ok=True)
    return checkpoint


def _calibrated(
    network: Network, reader: Reader, mentions: Mentions, labelled: Sequence[Task], correct: Sequence[Task]
) -> Calibration:
    """Fitted to the `labelled` tasks, and held to few false alarms on the `correct` ones."""
    remembering = Reader(reader.scenes, reader.grounder, mentions)
    as_if_new = Reader({task.scan: _with_gaps(reader.scenes[task.scan]) for task in correct}, reader.grounder)
    at_home, elsewhere = (
        [judgement.verdicts for judgement in judge(network, own, [replace(task, spans=None) for task in correct])]
        for own in (remembering, as_if_new)
    )
    fitted = calibrate(judge(network, remembering, labelled))
    return fitted.sparing(at_home, FALSE_ALARMS).for_new_labels(elsewhere, FALSE_ALARMS)


def _with_gaps(scene: Scene) -> Scene:
    """A new scene's labels may be poorer than those that were trained on. These lack half of its kinds of room."""
    kept = {labels.room: derived(scene.name, labels.room) % 2 for labels in scene.labels.values()}
    return replace(scene, labels={v: at if kept[at.room] else replace(at, room=None) for v, at in scene.labels.items()})


def _split(items: Sequence[Item], rng: random.Random) -> tuple[list[Item], list[Item]]:
    """Those to train on, and whole routes to calibrate on."""
    routes = sorted({(task.scan, task.path) for task, _ in items})
    share = min(HELD_OUT[0], HELD_OUT[1] / len(items))
    held = set(rng.sample(routes, min(math.ceil(share * len(routes)), len(routes) - 1)))
    kept = [item for item in items if (item[0].scan, item[0].path) not in held]
    return kept, [item for item in items if (item[0].scan, item[0].path) in held] or kept


def _usable(tasks: Sequence[Task], reader: Reader, progress: Progress) -> tuple[list[Item], dict[str, int]]:
    """The tasks that can teach, and how many of the others were left out for each reason."""
    items, skipped = [], dict[str, int]()
    for done, (task, example) in enumerate(zip(tasks, reader.examples(tasks, progress), strict=True), 1):
        if isinstance(example, Example) and example.actions and not task.gold:
            items.append((task, example))
        else:
            reason = example if isinstance(example, str) else "known to hold errors" if task.gold else "no phrases"
            skipped[reason] = skipped.get(reason, 0) + 1
        progress("Reading routes", done, len(tasks))
    if len(items) < MIN_INSTRUCTIONS:
        commonest = f" (most often: {max(skipped, key=skipped.__getitem__)})" if skipped else ""
        raise InputError(
            f"training needs at least {MIN_INSTRUCTIONS} usable instructions, and has {len(items)}{commonest}"
        )
    return items, skipped


def _with_mentions(items: Sequence[Item], rng: random.Random) -> tuple[Mentions, list[Item]]:
    """The table of mentions, and the items with what the other routes' instructions say along theirs."""
    by_route: dict[tuple, list[Example]] = defaultdict(list)
    for task, example in items:
        by_route[task.scan, task.path].append(example)
    tallies = {key: tally(group[0].seen.route, [e.actions for e in group]) for key, group in by_route.items()}
    mentions = Mentions.of((group[0].seen.route, tallies[key]) for key, group in by_route.items())
    heard = {key: mentions.along(group[0].seen.route, tallies[key]) for key, group in by_route.items()}
    return mentions, [
        (
            task,
            example
            if rng.random() < AS_IF_UNSEEN
            else replace(example, seen=replace(example.seen, heard=heard[task.scan, task.path])),
        )
        for task, example in items
    ]


def _planted(items: Sequence[Item], corrupter: Corrupter, rng: random.Random) -> list[Task]:
    """Each instruction once as it is and twice with errors."""
    tasks = [replace(task, spans=None, gold=()) for task, _ in items]
    for task, example in [*items, *items]:
        corrupted = plant(task.instruction, example, corrupter, rng)
        tasks.append(replace(task, instruction=corrupted.instruction, spans=None, gold=corrupted.errors))
    return tasks
