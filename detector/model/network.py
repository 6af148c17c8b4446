"""The aligner and the judge, together."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from detector.model.aligner import Aligner
from detector.model.alignment import Alignment
from detector.model.examples import COLUMN_KINDS, Batch
from detector.model.findings import FINDINGS_SIZE, Alternatives, Findings, examine
from navmodels.language.directions import DIRECTIONS


@dataclass(frozen=True)
class NetworkConfig:
    width: int = 96
    judge_width: int = 96
    dropout: float = 0.1
    vision: bool = True  # for ablations: without it, the network gets neither pixels nor labels
    geometry: bool = True


class Verdicts(NamedTuple):
    """The last axis is an action's direction phrase, then its landmark phrase."""

    scores: Tensor  # (B, N, 2): higher for a hallucination; only differences mean anything until calibrated
    intrinsic: Tensor  # (B, N, 2): log odds that, if it is one, it needs replacing rather than deleting


class Judge(nn.Module):
    """Reads the findings in order. It never sees a landmark's name, so it cannot learn which names tend to be false."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.findings = nn.Linear(FINDINGS_SIZE, width)
        self.direction = nn.Embedding(len(DIRECTIONS), width)
        self.kind = nn.Embedding(max(COLUMN_KINDS) + 1, width)
        for table in (self.direction, self.kind):
            nn.init.normal_(table.weight, std=0.05)
        self.context = nn.ModuleList(nn.Conv1d(width, width, 3, padding=1) for _ in range(3))
        self.dropout = nn.Dropout(dropout)
        self.verdict = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, 4))

    def forward(self, findings: Findings) -> Verdicts:
        features, directions, kinds, said = findings
        states = (self.findings(features) + self.direction(directions) + self.kind(kinds)).transpose(1, 2)
        for layer in self.context:
            states = states + layer(self.dropout(nn.functional.gelu(states)) * said[:, None])
        return Verdicts(*self.verdict(states.transpose(1, 2)).chunk(2, -1))


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.aligner = Aligner(config.width, config.dropout)
        self.judge = Judge(config.judge_width, config.dropout)

    def align(self, batch: Batch) -> Alignment:
        batch = batch.to(self.aligner.kinds.device)
        if not self.config.vision:
            batch = replace(batch, sight=torch.zeros_like(batch.sight), sources=torch.zeros_like(batch.sources))
        if not self.config.geometry:
            batch = replace(batch, geometry=torch.zeros_like(batch.geometry))
        return Alignment(self.aligner, batch)

    @torch.no_grad()
    def examine(self, batch: Batch) -> tuple[Findings, Alternatives]:
        return examine(self.align(batch))
