"""The step that trains the writer with DPO (Rafailov et al. 2023) to prefer explanations with a high PEX.

An explanation's PEX for one label is minus its PEX for the other, so each text's explanations are paired for both
labels. Wording that merely sways the scorer one way then wins as often as it loses.
"""

import math
from collections.abc import Iterator, Sequence
from heapq import nlargest, nsmallest
from statistics import median

import torch
from torch import Tensor

from navcore.errors import InputError
from speaker.pex.likelihood import log_likelihoods
from speaker.pex.run.folder import Row, Run
from speaker.pex.run.learning import train_adapter
from speaker.pex.sentences import is_whole, share_from
from speaker.pex.training import Schedule, dpo_loss

DPO_BATCH = 2  # texts, each with all of its pairs
EXTREMES = 0.1  # the share of a text's explanations that count as its best, and as its worst
GROUNDED = 0.6  # the share of an explanation's words that should come from its text
IMITATION = 0.2  # the weight of the chosen explanations' cross-entropy, which keeps the writer fluent


def train(run: Run) -> None:
    settings, teacher = run.settings, run.load("finetune")
    model, prompts = teacher.model, teacher.prompts
    paired = []
    for row in run.read("sample/scored.jsonl"):
        fit = presentable(row["explanations"], run.fitted(prompts, row["id"]), settings.opening)
        pairs, opposite = (pair_up(row["explanations"], fit, sign) for sign in (1, -1))
        if pairs or opposite:
            paired.append({"id": row["id"], "prediction": row["prediction"], "pairs": pairs, "opposite": opposite})
    if not paired:
        raise InputError("no text has two explanations with different scores; raise --samples")

    def likelihoods(row: Row) -> tuple[Tensor, Tensor]:
        """Each is (pairs, 2): the log likelihoods, and the numbers of tokens."""
        text, (other,) = run.fitted(prompts, row["id"]), set(settings.asked.labels) - {row["prediction"]}
        sides = ((row["prediction"], row["pairs"]), (other, row.get("opposite", [])))
        wanted = [prompts.explanation(text, label, one) for label, pairs in sides for pair in pairs for one in pair]
        lengths = torch.tensor([len(one.tokens) for one in wanted], device=model.device)
        return log_likelihoods(model, wanted).view(-1, 2), lengths.view(-1, 2)

    @torch.no_grad()
    def with_reference(rows: Sequence[Row]) -> list[Row]:
        return [row | {"reference": likelihoods(row)[0].tolist()} for row in rows]

    def losses(batch: list[Row]) -> Iterator[Tensor]:
        for row in batch:
            (policy, lengths), reference = likelihoods(row), torch.tensor(row["reference"], device=model.device)
            imitation = -(policy / lengths)[:, 0].mean()
            yield (dpo_loss(policy, reference, settings.beta) + IMITATION * imitation) / len(batch)

    rows = run.fill("train/pairs.jsonl", "Pairing explanations", paired, 16, with_reference)
    schedule = Schedule(settings.dpo_epochs, DPO_BATCH, settings.dpo_rate, settings.seed)
    train_adapter(run, "train", model, rows, losses, schedule)


def presentable(explanations: Sequence[Row], text: str, opening: str = "") -> list[str]:
    """Those that may be preferred: whole sentences that keep to the text and have no label word.

    The first two demands are eased where few of the explanations meet them, so that a weak writer can still learn.
    """
    plain = [one["explanation"] for one in explanations if one["explanation"] and one["masked"] == one["pex"]]
    shares = {one: share_from(one.removeprefix(opening), text) for one in list(filter(is_whole, plain)) or plain}
    return [one for one, share in shares.items() if share >= min(GROUNDED, median(shares.values()))]


def pair_up(explanations: Sequence[Row], fit: Sequence[str], sign: int = 1) -> list[tuple[str, str]]:
    """The best tenth, taken from `fit`, against the worst tenth, by the masked score. `sign` -1 is the other label."""
    scores = {one["explanation"]: sign * one["masked"] for one in explanations if one["explanation"]}
    count, score = math.ceil(EXTREMES * len(scores)), scores.__getitem__
    best, worst = nlargest(count, fit, score), nsmallest(count, scores, score)
    return [(chosen, rejected) for chosen in best for rejected in worst if score(chosen) > score(rejected)]
