"""A model on disk: one safetensors file, with its configuration and format version as JSON in the metadata."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors.torch import save
from torch import Tensor

from detector.calibration import Calibration
from detector.model.network import Network, NetworkConfig
from navcore.errors import InputError, naming
from navmodels.files import read_tensors, write_tensors
from navmodels.grounding.clip import CLIP_MODEL
from navmodels.grounding.mentions import Mentions
from navmodels.grounding.probe import PROBE_PATH
from navmodels.language.directions import DIRECTIONS
from navmodels.language.landmarks import LANDMARKS

FORMAT = 1
WEIGHTS_NAME = "detector.safetensors"
DEFAULT_FOLDER = Path(__file__).parents[1] / "weights"
VOCABULARY = hashlib.sha256(repr((DIRECTIONS, LANDMARKS)).encode()).hexdigest()[:12]


@dataclass
class Checkpoint:
    network: Network
    mentions: Mentions = field(default_factory=Mentions)
    calibration: Calibration = field(default_factory=Calibration)
    training: dict[str, Any] = field(default_factory=dict)  # how it was made, for the record

    @property
    def version(self) -> str:
        digest = hashlib.sha256(save(self._tensors()) + repr((self.network.config, self.calibration)).encode())
        digest.update(PROBE_PATH.read_bytes())
        return f"{FORMAT}-{digest.hexdigest()[:12]}+{CLIP_MODEL}"

    def save(self, folder: Path) -> None:
        header = {
            "format": FORMAT,
            "vocabulary": VOCABULARY,
            "clip": CLIP_MODEL,
            "network": asdict(self.network.config),
            "calibration": asdict(self.calibration),
            "training": self.training,
        }
        write_tensors(folder / WEIGHTS_NAME, self._tensors(), header)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        path = folder / WEIGHTS_NAME
        if not path.is_file():
            raise InputError(f"{folder}: holds no {WEIGHTS_NAME}; train_detector writes one when it finishes")
        tensors, header = read_tensors(path)
        with naming(path):
            if header.get("format") != FORMAT:
                raise InputError(f"has format {header.get('format')}, and this version reads format {FORMAT}")
            if header.get("vocabulary") != VOCABULARY:
                raise InputError("was trained with another vocabulary of landmarks and directions; train it again")
            try:
                network = Network(NetworkConfig(**header["network"]))
                mentions = Mentions.taken_from(tensors)
                network.load_state_dict(tensors)
                return cls(network.eval(), mentions, Calibration(**header["calibration"]), header["training"])
            except (KeyError, TypeError, RuntimeError):
                raise InputError("has weights that do not match its configuration") from None

    def _tensors(self) -> dict[str, Tensor]:
        return {name: tensor.cpu() for name, tensor in self.network.state_dict().items()} | self.mentions.tensors()
