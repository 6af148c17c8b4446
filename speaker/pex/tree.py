"""Token sequences as one prefix tree, which a transformer reads in a single row: no padding, no prefix read twice."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

ROOT = -1


class Tree:
    """Nodes are numbered as they are added, so a parent always precedes its children."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self._children: dict[tuple[int, int], int] = {}
        self._sees = np.zeros((0, 0), bool)

    def __len__(self) -> int:
        return len(self.tokens)

    def grow(self, parent: int, token: int) -> int:
        """A new node, even if the parent has one like it."""
        node = self._children[parent, token] = len(self)
        self.tokens.append(token)
        self.parents.append(parent)
        self.depths.append(0 if parent == ROOT else self.depths[parent] + 1)
        return node

    def add(self, tokens: Sequence[int]) -> list[int]:
        """The node of each token."""
        nodes = [ROOT]
        for token in tokens:
            known = self._children.get((nodes[-1], token))
            nodes.append(self.grow(nodes[-1], token) if known is None else known)
        return nodes[1:]

    def missing(self, tokens: Sequence[int]) -> int:
        """How many nodes `add` would make."""
        node = ROOT
        for found, token in enumerate(tokens):
            if (node, token) not in self._children:
                return len(tokens) - found
            node = self._children[node, token]
        return 0

    def inputs(self, dtype: torch.dtype, device: torch.device, first: int = 0) -> dict[str, Tensor]:
        """A model's arguments for the nodes from `first` on. Each node attends to itself and its ancestors."""
        known = len(self._sees)
        self._sees = np.pad(self._sees, (0, len(self) - known))
        for node in range(known, len(self)):
            if self.parents[node] != ROOT:
                self._sees[node] = self._sees[self.parents[node]]
            self._sees[node, node] = True
        hidden = torch.from_numpy(~self._sees[first:]).to(device)[None, None]
        return {
            "input_ids": torch.tensor([self.tokens[first:]], device=device),
            "position_ids": torch.tensor([self.depths[first:]], device=device),
            "attention_mask": torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min),
        }
