"""The first step: the model learns the task, and learns to weigh an analysis as evidence.

A model that has learnt the task alone has never met an analysis, and any at all pushes it towards one label.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from speaker.pex.likelihood import Continuation, log_likelihoods
from speaker.pex.masking import mask
from speaker.pex.model import LanguageModel
from speaker.pex.run.controls import TAUGHT
from speaker.pex.run.explaining import explain
from speaker.pex.run.folder import Row, Run
from speaker.pex.scoring import Scorer
from speaker.pex.training import Schedule, adapted, fine_tune

TASK_BATCH = 8  # texts
PART_TOKENS = 1024  # a batch with more is differentiated in parts
ANALYSIS_TEMPERATURES = (0.7, 0.7)
ANALYSIS_TOKENS = 24
TASK_ALONE = (
    0.6  # the share of texts that come first, without analyses; taught both at once, a small model learns neither
)
NEUTRAL_EVERY = 3  # texts


class Analysis(NamedTuple):
    text: str
    label: str | None  # the label that it is evidence for, if any


class Example(NamedTuple):
    text: str
    label: str
    analyses: list[Analysis]


def finetune(run: Run) -> None:
    settings, student = run.settings, run.load()
    rows = run.part("train", settings.finetune_texts)
    sources = asked_blindly(rows[: settings.analysis_texts], settings.asked.labels)
    written = explain(run, "finetune/analyses.jsonl", student, sources, ANALYSIS_TEMPERATURES, ANALYSIS_TOKENS, 0)
    evidence = [
        Analysis(mask(one["explanation"], settings.masked_words), run.texts[row["id"]]["label"])
        for row in written
        for one in row["explanations"]
    ]
    rows, alone = stratified(rows, settings.seed), int(TASK_ALONE * len(rows))
    dealt = deal_analyses([], alone, settings.seed) + deal_analyses(evidence, len(rows) - alone, settings.seed)
    examples = [
        Example(run.fitted(student.prompts, row["id"], ANALYSIS_TOKENS), row["label"], analyses)
        for row, analyses in zip(rows, dealt, strict=True)
    ]
    schedule = Schedule(settings.finetune_epochs, TASK_BATCH, settings.finetune_rate, settings.seed, shuffle=False)
    train_adapter(run, "finetune", student.model, examples, partial(task_losses, student), schedule)


def asked_blindly(rows: Sequence[Row], labels: Sequence[str]) -> list[Row]:
    """The label to explain for each text, which is as often the wrong one as the right one.

    An analysis then gives its text's label away only by what it reports. Explanations of right labels alone would
    teach the scorer their tone instead, so that any plain report counted for the label that needs no defending.
    """
    by_label = sorted(rows, key=lambda row: row["label"])
    return [{"id": row["id"], "prediction": label} for row, label in zip(by_label, cycle(labels))]


def stratified(rows: Sequence[Row], seed: int) -> list[Row]:
    """In an order that gives each batch its share of both labels, so that no step merely favours one of them."""
    order, places = random.Random(seed), dict[int, float]()
    for label in {row["label"] for row in rows}:
        own = [row["id"] for row in rows if row["label"] == label]
        places |= {number: (rank + 0.5) / len(own) for rank, number in enumerate(own)}
    spread = sorted(rows, key=lambda row: places[row["id"]])
    batches = [spread[first : first + TASK_BATCH] for first in range(0, len(spread), TASK_BATCH)]
    return [row for batch in batches for row in order.sample(batch, len(batch))]


def deal_analyses(evidence: Sequence[Analysis], count: int, seed: int) -> list[list[Analysis]]:
    """The analyses for each of `count` texts: a piece of evidence, and now and then a neutral one.

    Evidence is dealt at random, so its label cannot be told from the text that it comes with. The labels take turns,
    so that an analysis is no evidence merely by being there.
    """
    if not evidence:
        return [[] for _ in range(count)]
    sides: dict[str | None, list[Analysis]] = {}
    for analysis in random.Random(seed).sample(evidence, len(evidence)):
        sides.setdefault(analysis.label, []).append(analysis)
    turns, neutral = cycle([cycle(side) for side in sides.values()]), cycle(Analysis(one, None) for one in TAUGHT)
    return [[next(next(turns)), *([] if number % NEUTRAL_EVERY else [next(neutral)])] for number in range(count)]


def task_losses(student: Scorer, batch: list[Example]) -> Iterator[Tensor]:
    """Cross-entropy for each text's label, and a loss for how far each analysis shifts the log odds.

    That is the logistic loss, which is least where the shift is the analysis's log likelihood ratio: its weight of
    evidence. A neutral analysis has Huber's loss for any shift at all.
    """
    prompts, labels = student.prompts, student.question.labels

    def answers(example: Example) -> list[Continuation]:
        given = [None, *(analysis.text for analysis in example.analyses)]
        return [prompts.answer(example.text, label, one) for one in given for label in labels]

    def loss(example: Example, chances: Tensor) -> Tensor:  # (1 + analyses, labels)
        odds = chances[:, 0] - chances[:, 1]
        total = -chances[0, labels.index(example.label)]
        for analysis, shift in zip(example.analyses, odds[1:] - odds[0], strict=True):
            if analysis.label is None:
                total = total + functional.huber_loss(shift, torch.zeros_like(shift))
            else:
                total = total - functional.logsigmoid(shift if analysis.label == labels[0] else -shift)
        return total

    wanted = [answers(example) for example in batch]
    size = max(1, PART_TOKENS // max(len(answer.read) for own in wanted for answer in own))
    for first in range(0, len(batch), size):
        part = wanted[first : first + size]
        chances = log_likelihoods(student.model, [answer for own in part for answer in own]).view(-1, 2)
        each = zip(batch[first : first + size], chances.split([len(own) // 2 for own in part]), strict=True)
        yield torch.stack([loss(*one) for one in each]).sum() / len(batch)


def imitation_losses(model: LanguageModel, batch: list[Continuation]) -> Iterator[Tensor]:
    """Cross-entropy for each token, averaged within a continuation so that a label counts as much as a sentence."""
    size = max(1, PART_TOKENS // max(len(continuation.read) for continuation in batch))
    for first in range(0, len(batch), size):
        part = batch[first : first + size]
        lengths = torch.tensor([len(continuation.tokens) for continuation in part], device=model.device)
        yield -(log_likelihoods(model, part) / lengths).sum() / len(batch)


def train_adapter[Item](
    run: Run,
    folder: str,
    model: LanguageModel,
    items: Sequence[Item],
    losses: Callable[[list[Item]], Iterator[Tensor]],
    schedule: Schedule,
) -> None:
    """The checkpoint goes only once the adapter is saved whole, so an adapter without one is finished."""
    checkpoint, saved = run.folder / folder / "checkpoint.safetensors", run.folder / folder / "adapter"
    if saved.exists() and not checkpoint.exists():
        return
    with adapted(model, run.settings.rank, schedule.seed) as adapter:
        fine_tune(model, items, losses, schedule, partial(run.progress, f"Training {folder}/adapter"), checkpoint)
        adapter.save_pretrained(saved, save_embedding_layers=False)
    checkpoint.unlink(missing_ok=True)
