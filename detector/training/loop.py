"""First the aligner learns to explain correct instructions; then the judge learns from clean and corrupted pairs."""

import hashlib
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from detector.evaluation import calibrate
from detector.grounding.grounder import Grounder
from detector.judging import Reader, judge
from detector.language.corruption import Corrupter
from detector.model.checkpoint import Checkpoint
from detector.model.examples import Batch, Example
from detector.model.network import Network
from detector.progress import Progress, silent
from detector.threads import one_thread
from detector.training.config import TrainingConfig
from detector.training.pairs import make_pair, pair_loss, plant
from detector.training.resume import STATE_NAME, restore_state, save_state
from navcore.errors import InputError, naming
from navcore.scenes import Scene
from navcore.tasks import Task

MIN_INSTRUCTIONS = 10
HELD_OUT = 0.1, 1_000  # the share of instructions, and the most, kept back to calibrate on when there is no gold

Item = tuple[Task, Example]


def train(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    out: Path,
    config: TrainingConfig = TrainingConfig(),  # noqa: B008
    *,
    gold: Sequence[Task] | None = None,
    grounder: Grounder | None = None,
    progress: Progress = silent,
) -> Checkpoint:
    """Write a checkpoint to the folder `out`. Called again after an interruption, it goes on from the last epoch."""
    reader = Reader(scenes, grounder or Grounder())
    torch.manual_seed(config.seed)
    network = Network(config.network).to("cuda" if torch.cuda.is_available() else "cpu")
    if gold is not None:
        with naming("the gold spans"):  # fail now rather than after training
            calibrate(judge(network.eval(), reader, gold))
    items, skipped = _usable(tasks, reader, progress)
    corrupter = Corrupter(task.instruction for task, _ in items)
    rng = random.Random(config.seed)
    if gold is None:
        held = min(math.ceil(HELD_OUT[0] * len(items)), HELD_OUT[1])
        gold, items = _planted(items[-held:], corrupter, rng), items[:-held]
    _fit(network, items, corrupter, reader.grounder, config, out, progress)
    calibration = calibrate(judge(network.eval(), reader, gold))
    checkpoint = Checkpoint(
        network.cpu(), calibration, asdict(config) | {"instructions": len(items), "skipped": skipped}
    )
    checkpoint.save(out)
    (out / STATE_NAME).unlink(missing_ok=True)
    return checkpoint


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


def _planted(items: Sequence[Item], corrupter: Corrupter, rng: random.Random) -> list[Task]:
    """Each instruction once as it is and twice with errors."""
    tasks = [replace(task, spans=None, gold=()) for task, _ in items]
    for task, example in [*items, *items]:
        corrupted = plant(task.instruction, example, corrupter, rng)
        tasks.append(replace(task, instruction=corrupted.instruction, spans=None, gold=corrupted.errors))
    return tasks


@one_thread()
def _fit(
    network: Network,
    items: Sequence[Item],
    corrupter: Corrupter,
    grounder: Grounder,
    config: TrainingConfig,
    out: Path,
    progress: Progress,
) -> None:
    network.aligner.count_priors([example for _, example in items])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=config.weight_decay, fused=True)
    run = _identity(items, config)
    done = restore_state(out, run, network, optimiser)
    epochs = config.epochs_for(len(items))
    for epoch in range(done, 2 * epochs):
        # Seeding each epoch afresh makes a resumed run end exactly as an unbroken one does.
        rng = random.Random(f"{config.seed}/{epoch}")
        torch.manual_seed(rng.getrandbits(32))
        aligning = epoch < epochs
        network.train().aligner.train(aligning)
        batches = _batches(items, config.batch_size, rng)
        for step, batch in enumerate(batches, epoch % epochs * len(batches)):
            if aligning:
                examples = Batch.of([example for _, example in batch])
                loss = -network.align(examples).log_ratio.sum() / examples.said.sum()
            else:
                pairs = [make_pair(task.instruction, example, corrupter, grounder, rng) for task, example in batch]
                loss = pair_loss(network, pairs, contrastive=config.without != "contrastive")
            share = (step + 0.5) / (epochs * len(batches))
            optimiser.param_groups[0]["lr"] = config.learning_rate * min(share / 0.05, 1 - share)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            progress("Training the aligner" if aligning else "Training the judge", step + 1, epochs * len(batches))
        save_state(out, run, epoch + 1, network, optimiser)


def _batches(items: Sequence[Item], size: int, rng: random.Random) -> list[list[Item]]:
    """In random order, each of instructions of similar length, so that little is padding."""
    ordered = sorted(
        items,
        key=lambda item: (len(item[1].text) + 4 * rng.random()) // 4 + len(item[1].spares) / 200 + rng.random() / 100,
    )
    batches = [ordered[at : at + size] for at in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches


def _identity(items: Sequence[Item], config: TrainingConfig) -> str:
    digest = hashlib.sha256(repr(config).encode())
    for task, example in items:
        digest.update(task.instruction.encode() + example.seen.geometry.tobytes())
        digest.update(np.ascontiguousarray(example.seen.sight[..., 0]).tobytes())
    return digest.hexdigest()
