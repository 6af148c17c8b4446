"""The step that trains the writer with DPO (Rafailov et al. 2023) to prefer explanations with a high PEX.

Each round samples from the writer as it then is, on texts of its own, so the pairs stay on-policy.
"""

import math
from collections.abc import Iterator, Sequence
from heapq import nlargest, nsmallest
from statistics import median

import torch
from torch import Tensor

from navcore.errors import InputError
from speaker.pex.likelihood import log_likelihoods
from speaker.pex.run.explaining import sample_round
from speaker.pex.run.folder import Row, Run
from speaker.pex.run.learning import train_adapter
from speaker.pex.run.writers import writers
from speaker.pex.scoring import Scorer
from speaker.pex.sentences import is_whole, share_from
from speaker.pex.training import Schedule, dpo_loss

DPO_BATCH = 2  # texts, each with all of its pairs
EXTREMES = 0.1  # the share of a text's explanations that count as its best, and as its worst
GROUNDED = 0.6  # the share of an explanation's words that should come from its text
IMITATION = 0.2  # the weight of the chosen explanations' cross-entropy, which keeps the writer fluent


def train(run: Run) -> None:
    first, predicted = run.read("sample/scored.jsonl"), run.read("sample/predictions.jsonl")
    if not any(pair_up(row["explanations"], presentable(row["explanations"], "")) for row in first):
        raise InputError("no text has two explanations with different scores; raise --samples")
    for number in range(run.settings.dpo_rounds):
        for writer in writers(run.settings):
            trained, folder = writer.rounds[:number], writer.rounds[number]
            texts = writer.own(predicted[number :: run.settings.dpo_rounds])
            scored = sample_round(run, folder, trained, texts) if trained else writer.own(first)
            _train_round(run, folder, run.load("finetune", *trained), scored)


def _train_round(run: Run, folder: str, writer: Scorer, scored: Sequence[Row]) -> None:
    """The reference is the writer that gave the samples."""
    settings, model, prompts = run.settings, writer.model, writer.prompts
    paired = []
    for row in scored:
        fit = presentable(row["explanations"], run.fitted(prompts, row["id"]), settings.opening)
        if pairs := pair_up(row["explanations"], fit):
            paired.append({"id": row["id"], "prediction": row["prediction"], "pairs": pairs})

    def likelihoods(row: Row) -> tuple[Tensor, Tensor]:
        """Each is (pairs, 2): the log likelihoods, and the numbers of tokens."""
        text = run.fitted(prompts, row["id"])
        wanted = [prompts.explanation(text, row["prediction"], one) for pair in row["pairs"] for one in pair]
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

    rows = run.fill(f"{folder}/pairs.jsonl", "Pairing explanations", paired, 16, with_reference)
    schedule = Schedule(settings.dpo_epochs, DPO_BATCH, settings.dpo_rate, settings.seed)
    train_adapter(run, folder, model, rows, losses, schedule)


def presentable(explanations: Sequence[Row], text: str, opening: str = "") -> list[str]:
    """Those that may be preferred: whole sentences that keep to the text and have no label word.

    The first two demands are eased where few of the explanations meet them, so that a weak writer can still learn.
    """
    plain = [one["explanation"] for one in explanations if one["explanation"] and one["masked"] == one["pex"]]
    shares = {one: share_from(one.removeprefix(opening), text) for one in list(filter(is_whole, plain)) or plain}
    return [one for one, share in shares.items() if share >= min(GROUNDED, median(shares.values()))]


def pair_up(explanations: Sequence[Row], fit: Sequence[str]) -> list[tuple[str, str]]:
    """The best tenth, taken from `fit`, against the worst tenth, by the masked score."""
    scores = {one["explanation"]: one["masked"] for one in explanations if one["explanation"]}
    count, score = math.ceil(EXTREMES * len(scores)), scores.__getitem__
    best, worst = nlargest(count, fit, score), nsmallest(count, scores, score)
    return [(chosen, rejected) for chosen in best for rejected in worst if score(chosen) > score(rejected)]
