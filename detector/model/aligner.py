"""A hidden Markov speaker: it moves along the route, never backwards, and says one action at a time.

It learns how the route changes the chances that a text-only model, its prior, gives to each word.
Shapes: B examples, N actions, T viewpoints, D directions, K landmark columns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.model.examples import BREAKS, COLUMN_KINDS, COLUMNS, DIRECTION_INDEX, SOURCES_SIZE, SPARES, Batch, Example
from navmodels.grounding.mentions import PLACES
from navmodels.language.directions import DIRECTIONS, START
from navmodels.language.landmarks import LANDMARKS
from navmodels.routes import GEOMETRY_SIZE, SIGHT_SIZE

JUMPS = 6
SIGHT_CONTEXT = SIGHT_SIZE + PLACES + 10


class Reading(NamedTuple):
    """A batch of routes, ready to be asked about any words."""

    places: Tensor  # (B, T, width)
    sight: Tensor  # (B, T, K, SIGHT_CONTEXT)
    landmarks: Tensor  # (B, T, K, landmark width)
    walked: Tensor  # (B, T)


class Aligner(nn.Module):
    direction_prior: Tensor  # (D, BREAKS, D): log P(direction | previous direction, break)
    landmark_prior: Tensor  # (D, K): log P(landmark | direction)
    kinds: Tensor
    identities: Tensor

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        directions, summary, seen, named = len(DIRECTIONS), 16, 16, 24
        self.summarise = nn.Linear(COLUMNS, summary, bias=False)
        self.place = nn.Sequential(
            nn.Linear(GEOMETRY_SIZE + SOURCES_SIZE + 4 * summary + 4, width),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(width, width),
        )
        self.previous = nn.Embedding(directions, width)
        self.gap = nn.Embedding(BREAKS, width)
        self.stayed = nn.Parameter(torch.randn(2, width) * 0.3)
        self.jump = nn.Linear(width, JUMPS)
        self.salience = nn.Linear(width, 2)
        self.direction = nn.Linear(width, directions)
        self.relation = nn.Embedding(directions, width)
        self.query = nn.Linear(width, seen + named)
        self.see = nn.Linear(SIGHT_CONTEXT + SOURCES_SIZE, seen)
        self.kind = nn.Embedding(max(COLUMN_KINDS) + 1, seen + named)
        self.name = nn.Embedding(COLUMNS, seen + named)
        for table, spread in (
            (self.previous, 0.3),
            (self.gap, 0.3),
            (self.relation, 0.5),
            (self.kind, 0.2),
            (self.name, 0.02),
        ):
            nn.init.normal_(table.weight, std=spread)
        self.register_buffer("direction_prior", torch.zeros(directions, BREAKS, directions))
        self.register_buffer("landmark_prior", torch.zeros(directions, COLUMNS))
        self.register_buffer("kinds", torch.tensor(COLUMN_KINDS), persistent=False)
        identities = torch.arange(COLUMNS)
        identities[len(LANDMARKS) : len(LANDMARKS) + SPARES] = len(LANDMARKS)  # the spares are all alike
        self.register_buffer("identities", identities, persistent=False)

    def count_priors(self, examples: Sequence[Example]) -> None:
        """Fit the text-only model: counts, smoothed towards each word's overall frequency."""
        directions, landmarks = np.zeros(self.direction_prior.shape), np.zeros(self.landmark_prior.shape)
        for example in examples:
            direction, landmark, gap = example.text.T[:3]
            np.add.at(directions, ([DIRECTION_INDEX[START], *direction[:-1]], gap, direction), 1)
            np.add.at(landmarks, (direction, landmark), 1)
        spares = landmarks[:, len(LANDMARKS) : len(LANDMARKS) + SPARES]
        spares[:] = spares.mean(1, keepdims=True)
        for prior, counts in ((self.direction_prior, directions), (self.landmark_prior, landmarks)):
            overall = counts.sum(0) + 0.002 * counts.sum(0).mean() + 1
            smoothed = counts + 20 * overall / overall.sum(-1, keepdims=True)
            prior.copy_(torch.from_numpy(np.log(smoothed / smoothed.sum(-1, keepdims=True))))

    def read(self, batch: Batch) -> Reading:
        here = batch.sight[..., 0]  # (B, T, K)
        before, after = _shifted(here, -1), _shifted(here, 1)
        heard = batch.sight[..., SIGHT_SIZE]
        context = (
            *(before, after, _shifted(after, 1), before.cummax(1)[0], after.flip(1).cummax(1)[0].flip(1)),
            *_shifted(batch.sight[..., 6:8], 1).unbind(-1),  # to the left and right on arriving at the next viewpoint
            *(_shifted(heard, -1), _shifted(heard, 1), heard.amax(1, keepdim=True).expand_as(heard)),
        )
        sight = torch.cat([batch.sight, torch.stack(context, -1)], -1)
        # How much the rooms and the objects change on leaving and on arriving: doorways show as changes of room.
        changes = [
            (here - other)[..., self.kinds == kind].abs().amax(-1) * _shifted(batch.walked, by)
            for other, by in ((before, -1), (after, 1))
            for kind in (0, 1)
        ]
        summaries = [self.summarise(part * (self.kinds < 2)) for part in (before, here, after, heard)]
        places = self.place(torch.cat([batch.geometry, batch.sources, *summaries, torch.stack(changes, -1)], -1))
        seen = self.see.out_features
        names = self.kind(self.kinds) + self.name(self.identities)  # (K, seen + named)
        sources = functional.linear(batch.sources, self.see.weight[:, SIGHT_CONTEXT:], self.see.bias)
        shown = functional.linear(sight, self.see.weight[:, :SIGHT_CONTEXT]) + sources[:, :, None] + names[:, :seen]
        landmarks = torch.cat([shown.relu(), names[:, seen:].expand(*here.shape, -1)], -1)
        return Reading(places, sight, landmarks, batch.walked)

    def landmark_chances(self, reading: Reading, directions: Tensor) -> Tensor:
        """(B, T, M, K): at each viewpoint, which landmark would follow each of M directions (B, M)."""
        queries = self.query(functional.gelu(reading.places[:, :, None] + self.relation(directions)[:, None]))
        return (queries @ reading.landmarks.transpose(2, 3)).add_(self.landmark_prior[directions][:, None]).softmax(-1)

    def next_action(self, reading: Reading, previous: Tensor, gaps: Tensor) -> tuple[Tensor, Tensor]:
        """After the directions `previous` (B, N) and the breaks `gaps`: where the speaker goes, and what it then says.

        Returns the chances of moving (B, N, T, T), and of each direction (B, N, T, 2, D) after moving or staying.
        """
        context = (self.previous(previous) + self.gap(gaps))[:, :, None] + reading.places[:, None]  # (B, N, T, width)
        number = torch.arange(reading.places.shape[1], device=gaps.device)
        jumps = number - number[:, None]
        state = functional.gelu(context)
        arrive, skip = self.salience(state).unbind(-1)
        skipped = functional.softplus(skip).cumsum(
            -1
        )  # passing a viewpoint in silence costs more if much happens there
        logits = self.jump(state).gather(-1, jumps.clamp(0, JUMPS - 1).expand(*gaps.shape, -1, -1))
        onward = (arrive + functional.softplus(skip) - skipped)[:, :, None] + skipped[..., None]
        logits = logits + onward * (jumps > 0)
        allowed = (jumps >= 0) & (reading.walked[:, None, None] | (jumps == 0))
        moves = logits.clamp(-15, 15).masked_fill(~allowed, -torch.inf).softmax(-1)
        prior = self.direction_prior[previous, gaps][:, :, None, None]
        chances = (self.direction(functional.gelu(context[:, :, :, None] + self.stayed)) + prior).softmax(-1)
        return moves, chances


def _shifted(values: Tensor, by: int) -> Tensor:
    """At each viewpoint, the next one's values (`by` 1) or the previous one's (-1); zeros beyond the ends."""
    blank = torch.zeros_like(values[:, :1])
    return torch.cat([values[:, 1:], blank] if by > 0 else [blank, values[:, :-1]], 1)
