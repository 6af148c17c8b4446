"""What an alignment reveals about each action, as the judge's input."""

from typing import NamedTuple

import torch
from torch import Tensor

from detector.model.aligner import SIGHT_CONTEXT
from detector.model.alignment import Alignment, pick
from detector.model.examples import NO_LANDMARK, REPEATS_SIZE, SOURCES_SIZE
from navmodels.language.directions import DIRECTIONS, group_of
from navmodels.routes import GEOMETRY_SIZE

FINDINGS_SIZE = sum(
    {
        "fit of the direction": 5,
        "fit of the landmark": 5,
        "gains from deleting": 3,
        "pacing": 13,
        "repeats": REPEATS_SIZE,
        "the route at its place": GEOMETRY_SIZE + SOURCES_SIZE,
        "its landmark there": SIGHT_CONTEXT,
        "its landmark anywhere": 1,
    }.values()
)
_SAME_GROUP = torch.tensor([[group_of(one) == group_of(other) for other in DIRECTIONS] for one in DIRECTIONS])
_LEFT, _RIGHT = DIRECTIONS.index("turn:left"), DIRECTIONS.index("turn:right")


class Findings(NamedTuple):
    features: Tensor  # (B, N, FINDINGS_SIZE)
    directions: Tensor  # (B, N)
    kinds: Tensor  # (B, N): of each action's landmark
    said: Tensor  # (B, N)


class Alternatives(NamedTuple):
    directions: Tensor  # (B, N, D): what the speaker would say in each action's place, among its direction's rivals
    landmarks: Tensor  # (B, N, K)


def examine(alignment: Alignment) -> tuple[Findings, Alternatives]:
    batch, places = alignment.batch, alignment.places
    rivals = _SAME_GROUP.to(places.device)[alignment.directions]
    directions, direction_fit = _fit(*alignment.direction_fits, rivals, alignment.directions)
    ratios, prior = alignment.landmark_fits()
    named = torch.arange(prior.shape[-1], device=prior.device) != NO_LANDMARK
    landmarks, landmark_fit = _fit(ratios, prior, named, alignment.landmarks)
    numbers = torch.arange(places.shape[1], device=places.device).expand_as(alignment.clauses)
    own = alignment.reading.sight.transpose(1, 2)[
        torch.arange(len(places))[:, None], alignment.landmarks
    ]  # (B, N, T, _)
    features = [
        direction_fit,
        landmark_fit * (alignment.landmarks != NO_LANDMARK)[..., None],
        alignment.gains.clamp(-8, 8) / 3,
        _pacing(alignment, numbers),
        batch.repeats,
        places @ torch.cat([batch.geometry, batch.sources], -1),
        (places[..., None] * own).sum(2),
        own[..., :1].amax(2),
    ]
    kinds = alignment.aligner.kinds[alignment.landmarks]
    findings = Findings(torch.cat(features, -1) * batch.said[..., None], alignment.directions, kinds, batch.said)
    return findings, Alternatives(directions, landmarks)


def _fit(ratios: Tensor, prior: Tensor, allowed: Tensor, said: Tensor) -> tuple[Tensor, Tensor]:
    """The speaker's choice among the allowed words, and how the word that was said compares."""
    prior = prior * allowed / (prior * allowed).sum(-1, keepdim=True)
    expected = (ratios * prior).sum(-1)
    chances = ratios * prior / expected[..., None].clamp(min=1e-9)
    own, best_other = pick(chances, said), chances.scatter(-1, said[..., None], 0).amax(-1)
    logs = (
        torch.stack([pick(ratios, said), pick(ratios, said) / expected.clamp(min=1e-9), own], -1).clamp(min=1e-4).log()
    )
    return chances, torch.cat(
        [logs / torch.tensor([2, 2, 4], device=logs.device), torch.stack([own, best_other], -1)], -1
    )


def _pacing(alignment: Alignment, numbers: Tensor) -> Tensor:
    """Whether the instruction says more than the route has room for."""
    batch = alignment.batch
    last = batch.said.sum(1, keepdim=True) - 1
    clauses, viewpoints = alignment.clauses.gather(1, last), batch.walked.sum(1, keepdim=True)
    position = alignment.places @ torch.arange(batch.walked.shape[1], device=last.device).float()
    advance = position.diff(dim=1, prepend=torch.zeros_like(position[:, :1]))
    surplus = [
        ((alignment.directions == turn) & batch.said).sum(1, keepdim=True)
        - batch.geometry[..., classes].sum((1, 2))[:, None]
        for turn, classes in ((_LEFT, slice(1, 4)), (_RIGHT, slice(4, 7)))
    ]
    values = [
        numbers / last.clamp(min=1),
        alignment.clauses == 0,
        alignment.clauses == clauses - 1,
        alignment.gaps == 1,
        alignment.gaps == 2,
        (clauses / viewpoints).clamp(max=3),
        (last / viewpoints).clamp(max=6) / 2,
        (advance / 2).tanh(),
        (advance.roll(-1, 1) / 2).tanh() * (numbers < last),
        alignment.places.amax(-1),
        (alignment.log_ratio[:, None] / (last + 1)).clamp(-3, 3),
        *((count / 3).tanh() for count in surplus),
    ]
    return torch.stack([value.float().expand_as(position) for value in values], -1)
