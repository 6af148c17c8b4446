"""The two steps that train an adapter: learning the task, and DPO."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import nlargest, nsmallest

import torch
from torch import Tensor

from navcore.errors import InputError
from speaker.pex.likelihood import Continuation, log_likelihoods
from speaker.pex.model import LanguageModel
from speaker.pex.run.folder import Row, Run
from speaker.pex.training import Item, Schedule, adapted, dpo_loss, fine_tune

TASK_BATCH = 8  # texts
DPO_BATCH = 4  # texts, each with all of its pairs
PART_TOKENS = 1024  # a batch with more is differentiated in parts
EXTREMES = 0.1  # the share of a text's explanations that count as its best, and as its worst


def finetune(run: Run) -> None:
    settings, student = run.settings, run.load()
    rows = run.part("train", settings.finetune_texts)
    answers = [student.prompts.answer(student.prompts.fit(row["text"])[0], row["label"]) for row in rows]
    schedule = Schedule(settings.finetune_epochs, TASK_BATCH, settings.finetune_rate, settings.seed)
    _train(run, "finetune", student.model, answers, partial(imitation_losses, student.model), schedule)


def imitation_losses(model: LanguageModel, batch: list[Continuation]) -> Iterator[Tensor]:
    """Cross-entropy for each token, averaged within a continuation so that a label counts as much as a sentence."""
    size = max(1, PART_TOKENS // max(len(continuation.read) for continuation in batch))
    for first in range(0, len(batch), size):
        part = batch[first : first + size]
        lengths = torch.tensor([len(continuation.tokens) for continuation in part], device=model.device)
        yield -(log_likelihoods(model, part) / lengths).sum() / len(batch)


def pair_up(explanations: Sequence[Row]) -> list[tuple[str, str]]:
    """The best tenth against the worst tenth, by the masked score.

    None with a label word counts among the best. The mask itself sways a small model, which DPO would exploit.
    """
    masked = {one["explanation"]: one["masked"] for one in explanations if one["explanation"]}
    unmasked = [one["explanation"] for one in explanations if one["explanation"] and one["masked"] == one["pex"]]
    count, score = math.ceil(EXTREMES * len(masked)), masked.__getitem__
    best, worst = nlargest(count, dict.fromkeys(unmasked), score), nsmallest(count, masked, score)
    return [(chosen, rejected) for chosen in best for rejected in worst if score(chosen) > score(rejected)]


def train(run: Run) -> None:
    settings, teacher = run.settings, run.load("finetune")
    model, prompts = teacher.model, teacher.prompts
    paired = [
        {"id": row["id"], "prediction": row["prediction"], "pairs": pairs}
        for row in run.read("sample/scored.jsonl")
        if (pairs := pair_up(row["explanations"]))
    ]
    if not paired:
        raise InputError("no text has two explanations with different scores; raise --samples")

    def likelihoods(row: Row) -> Tensor:
        text = prompts.fit(run.texts[row["id"]]["text"], reserve=settings.explanation_tokens)[0]
        wanted = [prompts.explanation(text, row["prediction"], one) for pair in row["pairs"] for one in pair]
        return log_likelihoods(model, wanted).view(-1, 2)

    @torch.no_grad()
    def with_reference(rows: Sequence[Row]) -> list[Row]:
        return [row | {"reference": likelihoods(row).tolist()} for row in rows]

    def losses(batch: list[Row]) -> Iterator[Tensor]:
        for row in batch:
            reference = torch.tensor(row["reference"], device=model.device)
            yield dpo_loss(likelihoods(row), reference, settings.beta) / len(batch)

    rows = run.fill("train/pairs.jsonl", "Pairing explanations", paired, 16, with_reference)
    _train(
        run, "train", model, rows, losses, Schedule(settings.dpo_epochs, DPO_BATCH, settings.dpo_rate, settings.seed)
    )


def _train(
    run: Run,
    step: str,
    model: LanguageModel,
    items: Sequence[Item],
    losses: Callable[[list[Item]], Iterator[Tensor]],
    schedule: Schedule,
) -> None:
    stage = "Learning the task" if step == "finetune" else "Training with DPO"
    checkpoint = run.folder / step / "checkpoint.safetensors"
    with adapted(model, run.settings.rank, schedule.seed) as adapter:
        fine_tune(model, items, losses, schedule, partial(run.progress, stage), checkpoint)
        adapter.save_pretrained(run.folder / step / "adapter", save_embedding_layers=False)
    checkpoint.unlink(missing_ok=True)
