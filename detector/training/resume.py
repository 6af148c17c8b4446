"""The state that lets an interrupted run go on from its last whole epoch."""

from pathlib import Path

from torch.optim import Optimizer

from detector.model.network import Network
from navmodels.files import read_tensors, write_tensors

STATE_NAME = "unfinished.safetensors"


def save_state(folder: Path, run: str, epochs: int, network: Network, optimiser: Optimizer) -> None:
    tensors = {f"network/{name}": tensor.cpu() for name, tensor in network.state_dict().items()}
    for parameter, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{parameter}/{name}": tensor.cpu() for name, tensor in moments.items()}
    write_tensors(folder / STATE_NAME, tensors, {"run": run, "epochs": epochs})


def restore_state(folder: Path, run: str, network: Network, optimiser: Optimizer) -> int:
    """The number of epochs already done. State left by a run with other data or settings counts for nothing."""
    if not (folder / STATE_NAME).is_file():
        return 0
    tensors, header = read_tensors(folder / STATE_NAME)
    if header.get("run") != run:
        return 0
    groups: dict[str, dict] = {}
    for key, tensor in tensors.items():
        owner, _, name = key.partition("/")
        groups.setdefault(owner, {})[name] = tensor
    network.load_state_dict(groups.pop("network"))
    optimiser.load_state_dict(
        optimiser.state_dict() | {"state": {int(owner): state for owner, state in groups.items()}}
    )
    return int(header["epochs"])
