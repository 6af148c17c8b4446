"""First the aligner learns to explain correct instructions; then the judge learns from clean and corrupted pairs."""

import hashlib
import random
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from detector.model.examples import Batch, Example
from detector.model.network import Network
from detector.training.config import TrainingConfig
from detector.training.corruption import Corrupter
from detector.training.pairs import Lesson, make_pair, pair_loss
from detector.training.resume import restore_state, save_state
from navcore.tasks import Task
from navmodels.grounding.grounder import Grounder
from navmodels.progress import Progress
from navmodels.threads import one_thread

REVISIONS = 2  # the aligner's findings cost far more than a step of the judge, so each batch of them is used again

Item = tuple[Task, Example]


@one_thread()
def fit(
    network: Network,
    items: Sequence[Item],
    corrupter: Corrupter,
    grounder: Grounder,
    config: TrainingConfig,
    out: Path,
    progress: Progress,
) -> None:
    def aligner_losses(batch: list[Item]) -> Iterator[torch.Tensor]:
        alignment = network.align(Batch.of([example for _, example in batch]))
        yield -alignment.log_ratio.sum() / alignment.batch.said.sum()

    def judge_losses(batch: list[Item]) -> Iterator[torch.Tensor]:
        pairs = [make_pair(task.instruction, example, corrupter, grounder, rng) for task, example in batch]
        lessons.append(Lesson.of(network, pairs))
        for lesson in (lessons[-1], *rng.choices(lessons, k=REVISIONS)):
            yield pair_loss(network.judge, lesson, contrastive=config.without != "contrastive")

    network.aligner.count_priors([example for _, example in items])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=config.weight_decay, fused=True)
    aligning, judging = config.epochs_for(len(items))
    plan = [("Training the aligner", aligner_losses, number, aligning) for number in range(aligning)]
    plan += [("Training the judge", judge_losses, number, judging) for number in range(judging)]
    run, lessons = _identity(items, config), deque[Lesson](maxlen=500)
    for epoch in range(restore_state(out, run, network, optimiser), len(plan)):
        stage, losses, number, epochs = plan[epoch]
        # Starting each epoch afresh makes a resumed run end exactly as an unbroken one does.
        rng = random.Random(f"{config.seed}/{epoch}")
        torch.manual_seed(rng.getrandbits(32))
        lessons.clear()
        network.train().aligner.train(epoch < aligning)
        batches = _batches(items, config.batch_size, rng)
        for step, batch in enumerate(batches, number * len(batches)):
            share = (step + 0.5) / (epochs * len(batches))
            optimiser.param_groups[0]["lr"] = config.learning_rate * min(share / 0.05, 1 - share)
            for loss in losses(batch):
                optimiser.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
            progress(stage, step + 1, epochs * len(batches))
        save_state(out, run, epoch + 1, network, optimiser)


def _batches(items: Sequence[Item], size: int, rng: random.Random) -> list[list[Item]]:
    """In random order, each of examples of similar size, so that little is padding."""
    ordered = sorted(items, key=lambda item: (len(item[1].spares) // 2, len(item[1].text) + 4 * rng.random()))
    batches = [ordered[at : at + size] for at in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches


def _identity(items: Sequence[Item], config: TrainingConfig) -> str:
    digest = hashlib.sha256(repr(config).encode())
    for task, example in items:
        digest.update(task.instruction.encode() + example.seen.geometry.tobytes())
        digest.update(np.ascontiguousarray(example.seen.sight[..., 0]).tobytes())
    return digest.hexdigest()
