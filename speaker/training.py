"""What training the listeners and training the speaker share."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from navcore.errors import InputError, naming
from navcore.scenes import Scene
from navcore.tasks import Task, check_route
from navmodels.progress import Progress
from navmodels.seeds import derived
from navmodels.threads import one_thread
from navmodels.training import Optimiser, Resume, batches_by_size, fit
from speaker.vocabulary import has_words

LONGEST_ROUTE = 30  # viewpoints; also where a listener gives up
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


def train(
    network: nn.Module,
    loss: Callable[[list[int]], Tensor],
    tasks: Sequence[Task],
    sizes: Sequence[Any],
    schedule: Schedule,
    unfinished: Path,
    progress: Progress,
) -> dict[str, Any]:
    """Minimise `loss` over batches of the tasks' numbers, and return a record of the run."""
    rng = random.Random(schedule.seed)
    count = schedule.epochs or min(max(round(schedule.steps * schedule.batch_size / len(sizes)), 1), MOST_EPOCHS)
    fit(
        network.train(),
        [batches_by_size(sizes, schedule.batch_size, rng) for _ in range(count)],
        lambda batch: [loss(batch)],
        Optimiser(schedule.learning_rate, schedule.weight_decay, betas=(0.9, 0.98)),
        seed=schedule.seed,
        on_step=partial(progress, "Training"),
        resume=Resume(unfinished, str(derived(network.config, schedule, tasks))),
    )
    network.eval()
    return {"instructions": len(sizes), "epochs": count, "seed": schedule.seed}
