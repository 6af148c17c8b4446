"""The speaker's and the listeners' checkpoints."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from torch import nn

from navmodels.checkpoints import CheckpointFile, Header, Tensors

DEFAULT_FOLDER = Path(__file__).with_name("weights")
Kind = Literal["listeners", "speaker"]


def save(folder: Path, kind: Kind, network: nn.Module, config: Any, training: Header, more: Tensors) -> None:
    """`config` is the dataclass that builds the network; `training` says how it was made, for the record."""
    tensors = {name: tensor.half().contiguous() for name, tensor in network.state_dict().items()}
    CheckpointFile(kind).save(folder, tensors | more, {"config": asdict(config), "training": training})


def load[Network: nn.Module](
    folder: Path | str | None, kind: Kind, build: Callable[[Header, Tensors], Network]
) -> Network:
    """`build` makes the network from its configuration, and takes out of the tensors any that are not its weights."""

    def built(tensors: Tensors, header: Header) -> Network:
        network = build(header["config"], tensors)
        network.load_state_dict(tensors)
        return network.eval()

    return CheckpointFile(kind).load(DEFAULT_FOLDER if folder is None else Path(folder), built)
