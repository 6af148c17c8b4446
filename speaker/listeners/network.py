"""What every architecture of listener provides. Shapes are as in `walkers`."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from navmodels.grounding.mentions import Mentions
from navmodels.seeds import generator
from speaker.listeners.layers import Linear, Reader
from speaker.listeners.paraphrase import nearest
from speaker.listeners.text import Texts, Unit, encode
from speaker.listeners.vistas import SHAPE_SIZE
from speaker.listeners.walkers import GEOMETRY_SIZE, View
from speaker.vocabulary import Vocabulary

Tensors = tuple[Tensor, ...]


@dataclass(frozen=True)
class ListenerConfig:
    architecture: str
    tokens: Sequence[str]
    landmarks: Sequence[str]
    members: int = 10
    seed: int = 0
    mentions: bool = False
    vistas: bool = False  # whether they see along each way, and not only the next viewpoint
    paraphrase: bool = False  # whether they take a new word for the nearest that they know
    width: int = 48
    components: int = 20  # of the summary of what is at a viewpoint
    dropout: float = 0.15


class Listeners(nn.Module):
    basis: Tensor

    def __init__(self, config: ListenerConfig) -> None:
        super().__init__()
        self.config, self.vocabulary = config, Vocabulary(config.tokens)
        self.columns = {name: column for column, name in enumerate(config.landmarks)}
        self._landmarks = tuple(config.landmarks)
        self._words = tuple(token for token in config.tokens if token.isalpha())
        self.generators = [generator("member", config.seed, member) for member in range(config.members)]
        self.mentions = Mentions()
        self.register_buffer("basis", torch.zeros(len(config.landmarks) + 1, config.components))
        self.reader = Reader(self.generators, len(config.tokens), config.width, config.dropout)
        seen = GEOMETRY_SIZE + 2 * config.components + SHAPE_SIZE * config.vistas
        self.option = Linear(self.generators, seen, config.width, 1.4)

    @staticmethod
    def units(instruction: str) -> list[Unit]:
        raise NotImplementedError

    def read(self, texts: Texts) -> tuple[Tensors, Tensor]:
        """What is kept of the texts, and the state of a walk at its start: (members, instructions, 1, size)."""
        raise NotImplementedError

    def consider(self, memory: Tensors, state: Tensor, view: View) -> tuple[Tensor, Tensors]:
        """The log-probability of each option, and what `advance` needs."""
        raise NotImplementedError

    def advance(self, memory: Tensors, considered: Tensors, choice: Tensor) -> Tensor:
        """The state after taking an option."""
        raise NotImplementedError

    def texts(self, instructions: Sequence[str]) -> Texts:
        units = [[self._understood(unit) for unit in self.units(text)] for text in instructions]
        return Texts.of([encode(own, self.vocabulary, self.columns) for own in units], len(self.columns))

    def _understood(self, unit: Unit) -> Unit:
        if not self.config.paraphrase:
            return unit
        landmark = unit.landmark and nearest(unit.landmark, self._landmarks)
        tokens = [f"={landmark}" if token == f"={unit.landmark}" else token for token in unit.tokens]
        return Unit([nearest(token, self._words) for token in tokens], landmark)
