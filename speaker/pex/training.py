"""LoRA adapters, and the one loop that trains them: for the task, for DPO and for students."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from torch.nn import functional

from navcore.errors import InputError
from navmodels.files import read_tensors, write_tensors
from speaker.pex.model import LanguageModel

Item = TypeVar("Item")
SAVE_EVERY = 30  # seconds
WARM_UP = 0.1  # of the steps


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    seed: int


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


def fit(
    model: LanguageModel,
    items: Sequence[Item],
    losses: Callable[[list[Item]], Iterator[Tensor]],
    schedule: Schedule,
    on_step: Callable[[int, int], object] = lambda done, total: None,
    checkpoint: Path | None = None,
) -> None:
    """Trains the adapter. `losses` yields a batch's loss in parts, so that memory holds one part at a time.

    An interrupted run goes on from `checkpoint`, and ends with the weights that it would have had.
    """
    weights = [weight for weight in model.network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, schedule.rate, weight_decay=0, fused=model.device.type in ("cpu", "cuda"))
    order, batches = random.Random(schedule.seed), []
    for _ in range(schedule.epochs):
        shuffled = order.sample(items, len(items))
        batches += [shuffled[first : first + schedule.batch] for first in range(0, len(items), schedule.batch)]
    done = _restore(checkpoint, weights, optimizer) if checkpoint and checkpoint.exists() else 0
    saved, warm_up = time.monotonic(), math.ceil(WARM_UP * len(batches))
    on_step(done, len(batches))
    for step in range(done, len(batches)):
        share = min((step + 1) / warm_up, (len(batches) - step) / max(len(batches) - warm_up, 1))
        optimizer.param_groups[0]["lr"] = schedule.rate * share
        optimizer.zero_grad()
        for loss in losses(batches[step]):
            loss.backward()
        if not torch.nn.utils.clip_grad_norm_(weights, 1.0).isfinite():
            raise InputError("training diverged; lower the learning rate, or use float32")
        optimizer.step()
        if checkpoint and time.monotonic() - saved >= SAVE_EVERY:
            _save(checkpoint, weights, optimizer, step + 1)
            saved = time.monotonic()
        on_step(step + 1, len(batches))


def _save(path: Path, weights: list[Tensor], optimizer: torch.optim.Optimizer, done: int) -> None:
    tensors = {
        f"{number}.{name}": tensor.detach().cpu()
        for number, weight in enumerate(weights)
        for name, tensor in {"weight": weight, **optimizer.state[weight]}.items()
    }
    write_tensors(path, tensors, {"done": done})


def _restore(path: Path, weights: list[Tensor], optimizer: torch.optim.Optimizer) -> int:
    tensors, header = read_tensors(path)
    for key, tensor in tensors.items():
        number, name = key.split(".")
        weight = weights[int(number)]
        if name == "weight":
            weight.data.copy_(tensor)
        else:
            optimizer.state[weight][name] = tensor.to(weight.device, copy=True)
    return int(header["done"])
