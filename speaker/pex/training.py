"""LoRA adapters, and their training: for the task, for DPO and for students."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from torch.nn import functional

from navmodels.training import Optimiser, Resume, fit
from speaker.pex.model import LanguageModel


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    seed: int
    shuffle: bool = True


@contextmanager
def adapted(model: LanguageModel, rank: int, seed: int) -> Iterator[Any]:
    """Gives the model a fresh adapter, which starts as no change at all, and takes it off afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
        adapter = get_peft_model(model.network, config)
    try:
        yield adapter.eval()  # no dropout: DPO compares two passes of the same network
    finally:
        adapter.unload()


def dpo_loss(policy: Tensor, reference: Tensor, beta: float) -> Tensor:
    """Both are (pairs, 2): the log likelihoods of the chosen explanation and of the rejected one."""
    gains = policy - reference
    return -functional.logsigmoid(beta * (gains[:, 0] - gains[:, 1])).mean()


def fine_tune[Item](
    model: LanguageModel,
    items: Sequence[Item],
    losses: Callable[[list[Item]], Iterator[Tensor]],
    schedule: Schedule,
    on_step: Callable[[int, int], object] = lambda done, total: None,
    checkpoint: Path | None = None,
) -> None:
    """Trains the adapter. An interrupted run goes on from `checkpoint`."""
    order = random.Random(schedule.seed)
    passes = [order.sample(items, len(items)) if schedule.shuffle else list(items) for _ in range(schedule.epochs)]
    epochs = [
        [each[first : first + schedule.batch] for first in range(0, len(items), schedule.batch)] for each in passes
    ]
    settings, resume = Optimiser(schedule.rate, warm_up=0.1), Resume(checkpoint) if checkpoint else None
    fit(model.network, epochs, losses, settings, seed=schedule.seed, on_step=on_step, resume=resume)
