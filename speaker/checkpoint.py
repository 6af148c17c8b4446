"""A model on disk: `<kind>.safetensors`, with its kind, format version and configuration as JSON in the metadata."""

import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, TypeVar

from torch import nn

from navcore.errors import InputError, naming
from navmodels.files import read_tensors, write_tensors
from navmodels.grounding.mentions import Mentions

FORMAT = 1
DEFAULT_FOLDER = Path(__file__).with_name("weights")
Kind = Literal["listeners", "speaker"]
Network = TypeVar("Network", bound=nn.Module)


def save(folder: Path, kind: Kind, network: nn.Module, config: Any, training: dict[str, Any]) -> None:
    """`config` is the dataclass that builds the network; `training` says how it was made, for the record."""
    tensors = {name: tensor.half().contiguous() for name, tensor in network.state_dict().items()}
    if isinstance(mentions := getattr(network, "mentions", None), Mentions) and len(mentions.keys):
        tensors |= mentions.tensors()
    header = {"kind": kind, "format": FORMAT, "config": asdict(config), "training": training}
    write_tensors(folder / f"{kind}.safetensors", tensors, header)


def load(folder: Path | str | None, kind: Kind, build: Callable[[dict[str, Any]], Network]) -> Network:
    """The network that `build` makes from the stored configuration, with its weights. None is the default folder."""
    folder = DEFAULT_FOLDER if folder is None else Path(folder)
    path = folder / f"{kind}.safetensors"
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; the model is the folder that train_{kind} wrote")
    if not path.is_file():
        others = ", ".join(sorted(other.name for other in folder.glob("*.safetensors")))
        raise InputError(f"{folder}: holds no {path.name}{others and f', only {others}'}; train_{kind} writes one")
    try:
        tensors, header = read_tensors(path)
    except InputError:
        raise InputError(f"{path}: is not a whole {kind} checkpoint") from None
    with naming(path):
        if header.get("kind") != kind:
            found = f"the kind {header['kind']}" if "kind" in header else "another kind"
            raise InputError(f"is a checkpoint of {found}, not one from train_{kind}")
        if header.get("format") != FORMAT:
            raise InputError(f"has format {header.get('format')}, and this version reads format {FORMAT}")
        try:
            network = build(header["config"])
            if "mentions.keys" in tensors:
                network.mentions = Mentions.taken_from(tensors)  # type: ignore[assignment]
            network.load_state_dict(tensors)
        except (KeyError, TypeError, ValueError, RuntimeError):
            raise InputError("has weights that do not match its configuration") from None
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise InputError("has weights that are not numbers; train it again")
    return network.eval()


def check_writable(folder: Path) -> None:
    """Refuse, before minutes of training, a folder that could not take the result. Creates nothing."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot be written, as {nearest} is not a writable folder")
