"""First the aligner learns to explain correct instructions; then the judge learns from clean and corrupted pairs."""

import hashlib
import random
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from torch import Tensor

from detector.model.examples import Batch, Example
from detector.model.network import Network
from detector.training.config import TrainingConfig
from detector.training.corruption import Corrupter
from detector.training.pairs import PairBatch, make_pair, pair_loss
from navcore.tasks import Task
from navmodels.grounding.grounder import Grounder
from navmodels.progress import Progress
from navmodels.threads import one_thread
from navmodels.training import Optimiser, Resume, batches_by_size, fit

UNFINISHED = ("unfinished-aligner.safetensors", "unfinished-judge.safetensors")
# The aligner's findings cost far more than a step of the judge, so each batch of them is used again while it is recent.
REPLAYS, RECENT = 2, 400

Item = tuple[Task, Example]


@one_thread()
def fit_network(
    network: Network,
    items: Sequence[Item],
    corrupter: Corrupter,
    grounder: Grounder,
    config: TrainingConfig,
    out: Path,
    progress: Progress,
) -> None:
    rng, run = random.Random(config.seed), _identity(items, config)
    sizes = [(len(example.spares) // 2, len(example.text)) for _, example in items]
    aligning, judging = (
        [batches_by_size(sizes, config.batch_size, rng) for _ in range(epochs)]
        for epochs in config.epochs_for(len(items))
    )
    batches = [batch for epoch in judging for batch in epoch]

    def aligner_losses(batch: list[int]) -> list[Tensor]:
        alignment = network.align(Batch.of([items[number][1] for number in batch]))
        return [-alignment.log_ratio.sum() / alignment.batch.said.sum()]

    @lru_cache(2 * RECENT)
    def pairs(number: int) -> PairBatch:
        chance, chosen = random.Random(f"{config.seed}/{number}"), [items[at] for at in batches[number]]
        return PairBatch.of(network, [make_pair(t.instruction, e, corrupter, grounder, chance) for t, e in chosen])

    def judge_losses(number: int) -> list[Tensor]:
        return [pair_loss(network.judge, pairs(number), contrastive=config.without != "contrastive")]

    train = partial(fit, settings=Optimiser(config.learning_rate, config.weight_decay), seed=config.seed)
    network.aligner.count_priors([example for _, example in items])
    report, resume = partial(progress, "Training the aligner"), Resume(out / UNFINISHED[0], run)
    train(network.aligner.train(), aligning, aligner_losses, on_step=report, resume=resume)
    network.eval()
    report, resume = partial(progress, "Training the judge"), Resume(out / UNFINISHED[1], run)
    train(network.judge.train(), _with_replays(judging, rng), judge_losses, on_step=report, resume=resume)
    network.eval()


def _with_replays(epochs: list[list[list[int]]], rng: random.Random) -> list[list[int]]:
    """Each epoch as the numbers of its batches, with some recent ones again after each."""
    size = len(epochs[0])
    return [
        [
            chosen
            for number in range(first, first + size)
            for chosen in (number, *rng.choices(range(max(number - RECENT, 0), number + 1), k=REPLAYS))
        ]
        for first in range(0, size * len(epochs), size)
    ]


def _identity(items: Sequence[Item], config: TrainingConfig) -> str:
    digest = hashlib.sha256(repr(config).encode())
    for task, example in items:
        digest.update(task.instruction.encode() + example.seen.geometry.tobytes())
        digest.update(np.ascontiguousarray(example.seen.sight[..., 0]).tobytes())
    return digest.hexdigest()
