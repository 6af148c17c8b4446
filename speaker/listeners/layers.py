"""Layers that hold one set of weights for each member of an ensemble, so that all members run as one batch.

Inputs and outputs have the members first. Each member draws its first weights from its own generator.
"""

from collections.abc import Sequence

import torch
from torch import Generator, Tensor, nn

from speaker.listeners.text import Texts
from speaker.vocabulary import PAD


def _drawn(members: Sequence[Generator], scale: float, *shape: int) -> Tensor:
    return torch.stack([scale * torch.randn(shape, generator=member) for member in members])


class Linear(nn.Module):
    def __init__(self, members: Sequence[Generator], inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(_drawn(members, gain * inputs**-0.5, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(len(members), 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        """An input with one member is given to all of them."""
        rows = values.reshape(len(values), -1, values.shape[-1]).expand(len(self.weight), -1, -1)
        return torch.baddbmm(self.bias, rows, self.weight).view(len(self.weight), *values.shape[1:-1], -1)


class Recurrence(nn.Module):
    """A minimal gated unit. Its input, twice as wide as its state, is projected by the caller."""

    def __init__(self, members: Sequence[Generator], width: int) -> None:
        super().__init__()
        self.hidden = Linear(members, width, 2 * width, 0.5)

    def forward(self, given: Tensor, state: Tensor) -> Tensor:
        gate, new = (given + self.hidden(state)).chunk(2, -1)
        return torch.lerp(state, new.tanh(), gate.sigmoid())


class Reader(nn.Module):
    """Gives each unit its own embedding and what precedes and follows it: (members, instructions, units, 2 * width)."""

    def __init__(self, members: Sequence[Generator], tokens: int, width: int, dropout: float) -> None:
        super().__init__()
        self.members, self.dropout = len(members), dropout
        self.embedding = nn.Parameter(_drawn(members, 0.15, tokens, width).transpose(0, 1).flatten(1))
        self.given = Linear([*members, *members], width, width)  # both directions run as one batch
        self.recurrence = Recurrence([*members, *members], width // 2)

    def forward(self, texts: Texts) -> Tensor:
        count, units = texts.real.shape
        bags = nn.functional.embedding_bag(texts.tokens.flatten(0, 1), self.embedding, mode="sum", padding_idx=PAD)
        own = self._dropout(bags.view(count, units, self.members, -1).permute(2, 0, 1, 3))
        # Each row is reversed within its own length, so that padding comes last in both directions.
        order = (texts.real.sum(1, keepdim=True) - 1 - torch.arange(units)) % units
        backwards = (order + units * torch.arange(count)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(1, 2).index_select(1, backwards).view(values.shape)

        states = [own.new_zeros(2 * self.members, count, own.shape[-1] // 2)]
        for given in self.given(torch.cat([own, reverse(own)])).unbind(2):
            states.append(self.recurrence(given, states[-1]))
        before, after = torch.stack(states[1:], 2).chunk(2)
        return torch.cat([own, self._dropout(torch.cat([before, reverse(after)], -1))], -1)

    def _dropout(self, values: Tensor) -> Tensor:
        """Dropout with one mask for a whole instruction, which is much quicker to draw than one for each unit."""
        if not self.training:
            return values
        return values * nn.functional.dropout(torch.ones_like(values[:, :, :1]), self.dropout)
