"""A trained detector, and its file."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors.torch import save

from detector.calibration import Calibration
from detector.model.migrations import MIGRATIONS, relabel
from detector.model.network import Network, NetworkConfig
from navmodels.checkpoints import CheckpointFile, Header, Tensors
from navmodels.grounding.mentions import Mentions
from navmodels.grounding.siglip import MODEL
from navmodels.language.landmarks import LANDMARKS

FILE = CheckpointFile("detector", MIGRATIONS)
DEFAULT_FOLDER = Path(__file__).parents[1] / "weights"
RULES = 1  # raise it when a change to the claims or the checks changes verdicts, so that stored ones count as old


@dataclass
class Checkpoint:
    network: Network
    mentions: Mentions = field(default_factory=Mentions)
    calibration: Calibration = field(default_factory=Calibration)
    training: dict[str, Any] = field(default_factory=dict)  # how it was made, for the record

    @property
    def version(self) -> str:
        settings = repr((self.network.config, self.calibration, RULES))
        return f"{FILE.format}-{hashlib.sha256(save(self._tensors()) + settings.encode()).hexdigest()[:12]}+{MODEL}"

    def save(self, folder: Path) -> None:
        settings = {"network": asdict(self.network.config), "calibration": asdict(self.calibration)}
        FILE.save(folder, self._tensors(), settings | {"landmarks": LANDMARKS, "training": self.training})

    @classmethod
    def load(cls, folder: Path) -> Checkpoint:
        def build(tensors: Tensors, header: Header) -> Checkpoint:
            relabel(tensors, header["landmarks"])
            network, mentions = Network(NetworkConfig(**header["network"])), Mentions.taken_from(tensors)
            network.load_state_dict(tensors)
            return cls(network.eval(), mentions, Calibration(**header["calibration"]), header["training"])

        return FILE.load(folder, build)

    def _tensors(self) -> Tensors:
        return {name: tensor.cpu() for name, tensor in self.network.state_dict().items()} | self.mentions.tensors()
