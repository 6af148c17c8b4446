import math
from dataclasses import dataclass
from typing import Literal

from detector.model.network import NetworkConfig
from navcore.errors import InputError

Ablation = Literal["vision", "geometry", "contrastive"]


@dataclass(frozen=True)
class TrainingConfig:
    seed: int = 0
    epochs: int | None = None  # the aligner's; None gives about `steps` steps
    without: Ablation | None = None
    mentions: bool = True  # whether to remember what the instructions named at each viewpoint
    steps: int = 1_800
    batch_size: int = 32
    learning_rate: float = 5e-3
    weight_decay: float = 0.05

    def __post_init__(self) -> None:
        if self.epochs is not None and self.epochs < 1:
            raise InputError(f"epochs should be at least 1, not {self.epochs}")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed should be from 0 to {2**32 - 1}, not {self.seed}")

    @property
    def network(self) -> NetworkConfig:
        return NetworkConfig(vision=self.without != "vision", geometry=self.without != "geometry")

    def epochs_for(self, instructions: int) -> tuple[int, int]:
        """The aligner's epochs and the judge's. Beyond 12, the aligner would only memorise a small corpus."""
        epochs = self.epochs or min(max(round(self.steps * self.batch_size / instructions), 1), 12)
        return epochs, math.ceil(0.75 * epochs)
