"""Pairs of a correct instruction and a corrupted copy, and the contrastive loss on them."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from detector.model.examples import MAX_ACTIONS, Batch, Example
from detector.model.findings import Findings
from detector.model.network import Judge, Network
from detector.training.corruption import Corrupter
from detector.training.edits import Corrupted
from navcore.spans import DELETE
from navmodels.grounding.grounder import Grounder
from navmodels.language.actions import find_actions
from navmodels.language.landmarks import LANDMARKS

ERROR_COUNTS = (1, 1, 1, 2, 2, 3)
PRESENT = 0.75


class Pair(NamedTuple):
    clean: Example
    corrupt: Example
    # Phrases are numbered 2 × action + slot. For each of the corrupt member's: its number, whether it is wrong,
    # whether it was replaced, and the number of the phrase in its place in the clean member, or -1.
    phrases: list[tuple[int, int, int, int]]


def plant(text: str, example: Example, corrupter: Corrupter, rng: random.Random, errors: int = 0) -> Corrupted:
    present = {LANDMARKS[column] for column in np.flatnonzero(example.seen.sight[..., 0].max(0) >= PRESENT)}
    return corrupter.corrupt(text, example.actions, present, rng, errors or rng.choice(ERROR_COUNTS))


def make_pair(text: str, clean: Example, corrupter: Corrupter, grounder: Grounder, rng: random.Random) -> Pair:
    corrupted = plant(text, clean, corrupter, rng)
    corrupt = Example.of(find_actions(corrupted.instruction)[:MAX_ACTIONS], clean.seen, grounder)
    twins = {corrupted.moved(start): number for number, start, _ in _numbered(clean)}
    phrases = []
    for number, start, end in _numbered(corrupt):
        error = next((error for error in corrupted.errors if error.start < end and start < error.end), None)
        replaced = error is not None and error.suggestions != (DELETE,)
        phrases.append((number, int(error is not None), int(replaced), twins.get(start, -1) if replaced else -1))
    return Pair(clean, corrupt, phrases)


def _numbered(example: Example) -> list[tuple[int, int, int]]:
    return [
        (2 * number + slot, phrase.start, phrase.end)
        for number, action in enumerate(example.actions)
        for slot, phrase in enumerate((action.direction, action.landmark))
        if phrase
    ]


class PairBatch(NamedTuple):
    """A batch of pairs as the aligner found them: first the corrupt members, then the clean ones."""

    findings: Findings
    phrases: Tensor  # (phrases, 5): its row, then as in Pair

    @classmethod
    def of(cls, network: Network, pairs: Sequence[Pair]) -> PairBatch:
        findings, _ = network.examine(Batch.of([pair.corrupt for pair in pairs] + [pair.clean for pair in pairs]))
        table = [(row, *phrase) for row, pair in enumerate(pairs) for phrase in pair.phrases]
        table += [(row, n, 0, 0, -1) for row, pair in enumerate(pairs, len(pairs)) for n, _, _ in _numbered(pair.clean)]
        return cls(findings, torch.tensor(table, device=findings.said.device))


def pair_loss(judge: Judge, batch: PairBatch, *, contrastive: bool = True) -> Tensor:
    """-log σ(s(corrupt) - s(clean)), where s is high for a hallucination, plus the loss on replace-or-delete.

    Each wrong phrase is set against the phrase that it replaced, and against every correct phrase of the batch. Those
    include phrases with errors beside them, so an error elsewhere in the instruction is no shortcut.
    """
    scores, intrinsic = (output.flatten(1) for output in judge(batch.findings))
    rows, numbers, wrong, replaced, twins = batch.phrases.T
    own, wrong, twinned = scores[rows, numbers], wrong.bool(), twins >= 0
    kind = functional.binary_cross_entropy_with_logits(intrinsic[rows, numbers], replaced.float(), reduction="none")
    if not contrastive:
        return functional.binary_cross_entropy_with_logits(own, wrong.float()) + 0.3 * _mean(kind[wrong])
    against_twin = functional.softplus(scores[rows[twinned] + len(scores) // 2, twins[twinned]] - own[twinned])
    against_all = functional.softplus(own[~wrong] - own[wrong][:, None])
    return _mean(against_all) + 0.2 * _mean(against_twin) + 0.3 * _mean(kind[wrong])


def _mean(losses: Tensor) -> Tensor:
    return losses.sum() / max(losses.numel(), 1)
