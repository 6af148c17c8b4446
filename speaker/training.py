"""What training the listeners and training the speaker share."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from navcore.errors import InputError, naming
from navcore.scenes import Scene
from navcore.tasks import Task, check_route
from navmodels.progress import Progress
from navmodels.threads import one_thread
from speaker.seeds import derived
from speaker.vocabulary import has_words

LONGEST_ROUTE = 30  # viewpoints; also where a listener gives up
POOL = 30  # batches' worth of examples that are sorted by size together
MOST_EPOCHS = 40


@dataclass(frozen=True)
class Schedule:
    steps: int  # about as many as this are taken, unless `epochs` is given
    learning_rate: float
    weight_decay: float
    batch_size: int = 48
    epochs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.epochs is not None and self.epochs < 1:
            raise InputError(f"epochs should be at least 1, not {self.epochs}")


def usable(tasks: Sequence[Task], scenes: Mapping[str, Scene], left_out: Callable[[str], object]) -> list[Task]:
    """The tasks that can be learnt from. Each of the others is reported, unless none is usable."""
    kept, faults = [], []
    for task in tasks:
        try:
            with naming(f"task {task.instr_id}"):
                if len(check_route(task, scenes)) > LONGEST_ROUTE:
                    raise InputError(f"the route has more than {LONGEST_ROUTE} viewpoints")
                if not has_words(task.instruction):
                    raise InputError("the instruction is empty")
            kept.append(task)
        except InputError as error:
            faults.append(str(error))
    if not kept:
        raise InputError(f"{faults[0]}; no task can be learnt from" if faults else "there are no tasks to learn from")
    for fault in faults:
        left_out(fault)
    return kept


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make training repeatable, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[]), one_thread():
        torch.manual_seed(derived(seed))
        yield


def fit(
    network: nn.Module,
    loss: Callable[[list[int]], Tensor],
    sizes: Sequence[Any],
    schedule: Schedule,
    progress: Progress,
) -> dict[str, Any]:
    """Minimise `loss` over batches of example numbers, and return a record. Examples of like size go together."""
    rng = random.Random(schedule.seed)
    epochs = schedule.epochs or min(max(round(schedule.steps * schedule.batch_size / len(sizes)), 1), MOST_EPOCHS)
    batches = [batch for _ in range(epochs) for batch in _epoch(sizes, schedule.batch_size, rng)]
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
    )
    losses = []
    network.train()
    for done, batch in enumerate(batches):
        progress("Training", done, len(batches))
        warm_then_cool = min((done + 1) / 30, 1, 1.5 * (1 - done / len(batches)))
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * warm_then_cool
        optimiser.zero_grad()
        value = loss(batch)
        value.backward()
        optimiser.step()
        losses.append(value.item())
    progress("Training", len(batches), len(batches))
    network.eval()
    last = losses[-len(batches) // epochs :]
    return {
        "instructions": len(sizes),
        "epochs": epochs,
        "seed": schedule.seed,
        "loss": round(sum(last) / len(last), 4),
    }


def _epoch(sizes: Sequence[Any], batch_size: int, rng: random.Random) -> list[list[int]]:
    order = rng.sample(range(len(sizes)), len(sizes))
    batches = []
    for first in range(0, len(order), POOL * batch_size):
        pool = sorted(order[first : first + POOL * batch_size], key=sizes.__getitem__)
        batches += [pool[at : at + batch_size] for at in range(0, len(pool), batch_size)]
    return rng.sample(batches, len(batches))
