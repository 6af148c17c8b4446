"""The one training loop. Interrupted and run again, it ends with the weights that it would have had."""

import math
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from navcore.errors import InputError
from navmodels.seeds import derived
from navmodels.tensors import read_tensors, write_tensors

SAVE_EVERY = 30  # seconds, and at the end of each epoch
POOL = 30  # batches' worth of examples that are sorted by size together


@dataclass(frozen=True)
class Optimiser:
    """AdamW, with a rate that rises over the share `warm_up` of the steps and then falls to zero."""

    rate: float
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.999)
    warm_up: float = 0.05


@dataclass(frozen=True)
class Resume:
    """Where an unfinished run keeps its state. State that was left by a run of another name counts for nothing."""

    path: Path
    run: str = ""


def fit[Batch](
    network: nn.Module,
    epochs: Sequence[Sequence[Batch]],
    losses: Callable[[Batch], Iterable[Tensor]],
    settings: Optimiser,
    *,
    seed: int,
    on_step: Callable[[int, int], object] = lambda done, total: None,
    resume: Resume | None = None,
) -> None:
    """Takes one step for each batch. `losses` may give a batch's loss in parts, so that memory holds one at a time."""
    weights: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
    fused = weights[0].device.type in ("cpu", "cuda")
    optimiser = torch.optim.AdamW(weights, betas=settings.betas, weight_decay=settings.weight_decay, fused=fused)
    steps = [(batch, number == len(epoch)) for epoch in epochs for number, batch in enumerate(epoch, 1)]
    done = _restore(resume, weights, optimiser) if resume else 0
    saved, warm_up = time.monotonic(), math.ceil(settings.warm_up * len(steps))
    on_step(done, len(steps))
    with torch.random.fork_rng(devices=[]):
        for step, (batch, ends_epoch) in enumerate(steps[done:], done):
            torch.manual_seed(derived(seed, step))  # so that no step's dropout depends on where the run began
            share = min((step + 1) / warm_up, (len(steps) - step) / max(len(steps) - warm_up, 1))
            optimiser.param_groups[0]["lr"] = settings.rate * share
            optimiser.zero_grad()
            for loss in losses(batch):
                loss.backward()
            if not nn.utils.clip_grad_norm_(weights, 1.0).isfinite():
                raise InputError("training diverged; lower the learning rate, or use float32")
            optimiser.step()
            if resume and (ends_epoch or time.monotonic() - saved >= SAVE_EVERY):
                _save(resume, weights, optimiser, step + 1)
                saved = time.monotonic()
            on_step(step + 1, len(steps))


def batches_by_size(sizes: Sequence[Any], batch_size: int, rng: random.Random) -> list[list[int]]:
    """One epoch of examples' numbers, in random order. Those of like size go together, so that little is padding."""
    order, batches = rng.sample(range(len(sizes)), len(sizes)), []
    for first in range(0, len(order), POOL * batch_size):
        pool = sorted(order[first : first + POOL * batch_size], key=sizes.__getitem__)
        batches += [pool[at : at + batch_size] for at in range(0, len(pool), batch_size)]
    return rng.sample(batches, len(batches))


def _save(resume: Resume, weights: list[Tensor], optimiser: torch.optim.Optimizer, done: int) -> None:
    tensors = {
        f"{number}.{name}": tensor.detach().cpu().contiguous()
        for number, weight in enumerate(weights)
        for name, tensor in {"weight": weight, **optimiser.state[weight]}.items()
    }
    write_tensors(resume.path, tensors, {"run": resume.run, "done": done})


def _restore(resume: Resume, weights: list[Tensor], optimiser: torch.optim.Optimizer) -> int:
    """The number of steps that are already done."""
    if not resume.path.is_file():
        return 0
    tensors, header = read_tensors(resume.path)
    if header.get("run", "") != resume.run:
        return 0
    for key, tensor in tensors.items():
        number, name = key.split(".")
        weight = weights[int(number)]
        if name == "weight":
            weight.data.copy_(tensor)
        else:  # the fused step needs each moment laid out in memory as its weight is
            place = torch.empty_like(weight) if name != "step" else torch.empty((), device=weight.device)
            optimiser.state[weight][name] = place.copy_(tensor)
    return int(header["done"])
