"""Sums over every ordered alignment of actions to viewpoints, and asks what a change of words would do to that sum.

Words are weighed by the ratio of their chance on this route to their chance by the text alone, so a ratio above 1 means
that the route explains them, however rare they are.
"""

from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from detector.model.aligner import Aligner
from detector.model.examples import DIRECTION_INDEX, Batch
from navmodels.language.directions import DIRECTIONS, START

SLIP = 0.03  # the chance that a word has nothing to do with the route; it keeps one error from derailing the rest
TINY = 1e-30


class Alignment:
    """The forward-backward algorithm. An instruction starts at the first viewpoint and ends at the last."""

    def __init__(self, aligner: Aligner, batch: Batch) -> None:
        self.aligner, self.batch, self.reading = aligner, batch, aligner.read(batch)
        self.directions, self.landmarks, self.gaps, self.clauses, self.sentences = batch.text.unbind(-1)
        self.previous = functional.pad(self.directions[:, :-1], (1, 0), value=DIRECTION_INDEX[START])
        self.landmark_chances = aligner.landmark_chances(self.reading, self.directions).transpose(1, 2)  # (B, N, T, K)
        prior = aligner.landmark_prior[self.directions, self.landmarks][..., None]
        self.named = _ratio(pick(self.landmark_chances, self.landmarks), prior)  # (B, N, T)
        self.moves, self.direction_chances = aligner.next_action(self.reading, self.previous, self.gaps)
        prior = aligner.direction_prior[self.previous, self.gaps, self.directions][..., None, None]
        self.directed = _ratio(pick(self.direction_chances, self.directions), prior)  # (B, N, T, 2)
        self.stay = torch.eye(batch.walked.shape[1], device=batch.walked.device)
        steps = self._steps(self.moves, self.directed, self.named)
        self.steps = torch.where(batch.said[..., None, None], steps, self.stay)  # (B, N, T, T)
        self.goal = self.stay[batch.walked.sum(1) - 1]
        # before[n] is where the speaker stands before action n, given the earlier actions.
        self.before, self.before_scale = _sweep(self.stay[:1].expand_as(self.goal), self.steps)

    @property
    def log_ratio(self) -> Tensor:
        """(B,): log P(instruction | route) - log P(instruction)."""
        return self.before_scale[:, -1] + ((self.before[:, -1] * self.goal).sum(-1) + TINY).log()

    @cached_property
    def _backward(self) -> tuple[Tensor, Tensor]:
        """How well each viewpoint after action n suits the later actions, and the log of the scale taken out."""
        after, scale = _sweep(self.goal, self.steps.flip(1).transpose(2, 3))
        return after.flip(1)[:, 1:], scale.flip(1)[:, 1:]

    @cached_property
    def places(self) -> Tensor:
        """(B, N, T): where each action is said."""
        return _normalised(self.before[:, 1:] * self._backward[0])

    @cached_property
    def _slots(self) -> Tensor:
        """(B, N, T, 2): where action n would be said, after moving or staying, judging by the other actions alone."""
        flows = self.before[:, :-1, :, None] * self.moves
        slots = torch.stack([(flows * (1 - self.stay)).sum(2), flows.diagonal(dim1=2, dim2=3)], -1)
        return _normalised((slots * self._backward[0][..., None]).flatten(2)).view_as(slots)

    @cached_property
    def landmark_places(self) -> Tensor:
        """(B, N, T): where action n would be said, judging by its direction and the other actions."""
        return _normalised((self._slots * self.directed).sum(-1))

    @cached_property
    def gains(self) -> Tensor:
        """(B, N, 3): the `deletion_gains` of each action, of its clause, and of its sentence."""
        numbers = torch.arange(self.clauses.shape[1], device=self.clauses.device).expand_as(self.clauses)
        return torch.stack([self.deletion_gains(units) for units in (numbers, self.clauses, self.sentences)], -1)

    @cached_property
    def direction_fits(self) -> tuple[Tensor, Tensor]:
        """(B, N, D) twice: each direction's ratio in place of action n's, and its probability by the text alone."""
        every = torch.arange(len(DIRECTIONS), device=self.gaps.device).expand(len(self.gaps), -1)
        table = self.aligner.landmark_chances(self.reading, every).permute(0, 3, 1, 2)  # (B, K, T, D)
        after_previous = self.aligner.direction_prior[self.previous, self.gaps]
        with_landmark = self.aligner.landmark_prior.T[self.landmarks]
        named = _ratio(table[torch.arange(len(table))[:, None], self.landmarks], with_landmark[:, :, None])
        directed = self._slots[..., None] * _ratio(self.direction_chances, after_previous[:, :, None, None])
        return (directed.sum(3) * named).sum(2), (after_previous + with_landmark).softmax(-1)

    def landmark_fits(self) -> tuple[Tensor, Tensor]:
        """(B, N, K) twice: the same for each landmark, given the action's direction."""
        where, prior = self.landmark_places, self.aligner.landmark_prior[self.directions]
        return _ratio((where[..., None] * self.landmark_chances).sum(2), prior), prior.exp()

    def deletion_gains(self, units: Tensor) -> Tensor:
        """(B, N): how the log ratio changes if action n is dropped, with all that share its number in `units`."""
        together = (units[:, :, None] == units[:, None]) & self.batch.said[:, None]
        first = together.int().argmax(-1)
        resume = (first + together.sum(-1)).minimum(self.batch.said.sum(1, keepdim=True) - 1)
        rows = torch.arange(len(units), device=units.device)[:, None]
        gaps = self.gaps[rows, first].maximum(self.gaps[rows, resume])
        previous, directions = self.previous[rows, first], self.directions[rows, resume]
        moves, chances = self.aligner.next_action(self.reading, previous, gaps)
        prior = self.aligner.direction_prior[previous, gaps, directions][..., None, None]
        bridge = self._steps(moves, _ratio(pick(chances, directions), prior), self.named[rows, resume])
        after, after_scale = self._backward
        joined = torch.einsum("bns,bnst,bnt->bn", self.before[rows, first], bridge, after[rows, resume])
        return (
            (joined + TINY).log() + self.before_scale[rows, first] + after_scale[rows, resume] - self.log_ratio[:, None]
        )

    def _steps(self, moves: Tensor, directed: Tensor, named: Tensor) -> Tensor:
        moved, stayed = (directed * named[..., None])[:, :, None].unbind(-1)
        return moves * torch.where(self.stay.bool(), stayed, moved)


def pick(values: Tensor, choices: Tensor) -> Tensor:
    """From (B, N, ..., options), the option that `choices` (B, N) names for each action."""
    index = choices.view(*choices.shape, *[1] * (values.dim() - 2)).expand(*values.shape[:-1], 1)
    return values.gather(-1, index).squeeze(-1)


def _ratio(chances: Tensor, log_prior: Tensor) -> Tensor:
    return chances * ((1 - SLIP) / log_prior.exp()) + SLIP


def _sweep(start: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
    """A vector (B, T) before and after each matrix of (B, N, T, T), kept at sum 1, and the log of its true sum."""
    states, sums = [start], [torch.ones_like(start[:, 0])]
    for step in steps.unbind(1):
        state = (states[-1][:, :, None] * step).sum(1)
        sums.append(state.sum(-1) + TINY)
        states.append(state / sums[-1][:, None])
    return torch.stack(states, 1), torch.stack(sums, 1).log().cumsum(1)


def _normalised(weights: Tensor) -> Tensor:
    return weights / (weights.sum(-1, keepdim=True) + TINY)
