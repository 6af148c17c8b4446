"""The trained speaker: a recurrent encoder of the route's steps, and a decoder of words that attends to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from navmodels.grounding.grounder import Grounder
from navmodels.language.landmarks import WORDINGS
from navmodels.routes import GEOMETRY_SIZE, Route
from speaker import checkpoint
from speaker.sights import in_columns
from speaker.vocabulary import END, PAD, START, Vocabulary, find_words

SIGHTS = 4  # of each landmark: at all, then ahead, left and right on leaving
LONGEST = 90  # words


@dataclass(frozen=True)
class SpeakerConfig:
    tokens: Sequence[str]
    landmarks: Sequence[str]
    width: int = 96
    dropout: float = 0.2


class Encoded(NamedTuple):
    steps: Tensor  # (routes, steps, width)
    presence: Tensor  # (routes, steps, landmarks)
    barred: Tensor  # (routes, 1, steps): very negative for padding


class Speaker(nn.Module):
    def __init__(self, config: SpeakerConfig) -> None:
        super().__init__()
        self.config, self.vocabulary, width = config, Vocabulary(config.tokens), config.width
        self.geometry = nn.Linear(GEOMETRY_SIZE, width)
        self.sights = nn.Linear(SIGHTS * len(config.landmarks), width, bias=False)
        self.encoder = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.embedding = nn.Embedding(len(config.tokens), width)
        nn.init.normal_(self.embedding.weight, std=0.1)
        # The second layer reads what the first attended to, and so remembers how far along the route it has spoken.
        self.decoders = nn.ModuleList(nn.GRU(size, width, batch_first=True) for size in (width, 2 * width))
        self.queries = nn.ModuleList(nn.Linear(width, width) for _ in self.decoders)
        self.mix = nn.Linear(2 * width, width)
        self.copying = nn.Linear(width, 1)
        self.bias = nn.Parameter(torch.zeros(len(config.tokens)))
        # The words that begin a name of each landmark. They gain where the attended steps show it.
        beginnings = {(name, wording.split()[0]) for wording, name in WORDINGS.items()}
        self.names = torch.tensor([[(name, word) in beginnings for word in config.tokens] for name in config.landmarks])
        self.names = self.names.float()

    def features(self, route: Route, grounder: Grounder) -> Tensor:
        """(viewpoints, GEOMETRY_SIZE + SIGHTS * landmarks)."""
        seen = np.stack([grounder.sight(route.scene, viewpoint).presence for viewpoint in route.viewpoints])
        sights = route.oriented(in_columns(seen, self.config.landmarks))[..., :SIGHTS].swapaxes(1, 2)
        return torch.from_numpy(np.hstack([route.geometry(), sights.reshape(len(seen), -1)])).half()

    def words(self, instruction: str) -> Tensor:
        words = self.vocabulary.encode(word[0] for word in find_words(instruction)[:LONGEST])
        return torch.tensor([START, *words, END])

    def encode(self, routes: Sequence[Tensor]) -> tuple[Encoded, Tensor]:
        """The routes' steps, and the decoder's first state."""
        lengths = torch.tensor([len(route) for route in routes])
        geometry, sights = pad_sequence(list(routes), batch_first=True).float().tensor_split([GEOMETRY_SIZE], -1)
        steps = self._dropout((self.geometry(geometry) + self.sights(sights)).relu())
        packed, last = self.encoder(pack_padded_sequence(steps, lengths, batch_first=True, enforce_sorted=False))
        steps = steps + pad_packed_sequence(packed, batch_first=True)[0]
        barred = (torch.arange(steps.shape[1]) >= lengths[:, None, None]) * -1e4
        state = torch.cat([*last], -1).repeat(len(self.decoders), 1, 1)
        return Encoded(steps, sights[..., : len(self.config.landmarks)], barred), state

    def decode(self, routes: Encoded, state: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of what follows each of `words`, (routes, words, tokens), and the state after them."""
        given, states = self._dropout(3 * self.embedding(words)), []
        for layer, (decoder, query) in enumerate(zip(self.decoders, self.queries, strict=True)):
            hidden, after = decoder(given, state[layer, None])
            hidden = hidden + given[..., : self.config.width] * (layer > 0)
            attention = (query(hidden) @ routes.steps.mT / 4 + routes.barred).softmax(-1)
            given = torch.cat([hidden, attention @ routes.steps], -1)
            states.append(after)
        mixed = self._dropout(self.mix(given).tanh())
        named = (3 * self.copying(mixed) * attention) @ (routes.presence @ self.names).clamp(max=1)
        return nn.functional.linear(mixed, self.embedding.weight, self.bias) + named, torch.cat(states)

    def surprise(self, routes: Sequence[Tensor], texts: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Each text's negative log-probability given its route, and its number of words."""
        words = pad_sequence(list(texts), batch_first=True, padding_value=PAD)
        logits, targets = self.decode(*self.encode(routes), words[:, :-1])[0], words[:, 1:]
        each = nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=PAD, reduction="none")
        return each.view(targets.shape).sum(1), (targets != PAD).sum(1)

    def _dropout(self, values: Tensor) -> Tensor:
        return nn.functional.dropout1d(values.mT, self.config.dropout, self.training).mT


def load_speaker(folder: Path | str | None) -> Speaker:
    return checkpoint.load(folder, "speaker", lambda config, _: Speaker(SpeakerConfig(**config)))
