"""A model on disk: `<kind>.safetensors` in a folder, with its kind, format and settings as JSON in the metadata."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from navcore.errors import InputError, naming
from navmodels.tensors import read_tensors, write_tensors

Tensors = dict[str, Tensor]
Header = dict[str, Any]


@dataclass(frozen=True)
class CheckpointFile:
    kind: str
    # The first brings format 1 to format 2, and so on. Each changes the tensors and the header in place.
    migrations: Sequence[Callable[[Tensors, Header], None]] = ()

    @property
    def name(self) -> str:
        return f"{self.kind}.safetensors"

    @property
    def format(self) -> int:
        return 1 + len(self.migrations)

    def save(self, folder: Path, tensors: Tensors, header: Header) -> None:
        write_tensors(folder / self.name, tensors, {"kind": self.kind, "format": self.format} | header)

    def load[Model](self, folder: Path, build: Callable[[Tensors, Header], Model]) -> Model:
        """What `build` makes of the file, once it has been brought to today's format."""
        path, command = folder / self.name, f"train_{self.kind}"
        if not folder.is_dir():
            raise InputError(f"{folder}: is not a folder; the model is the folder that {command} wrote")
        if not path.is_file():
            others = ", ".join(sorted(other.name for other in folder.glob("*.safetensors")))
            raise InputError(
                f"{folder}: holds no {self.name}{others and f', only {others}'}; {command} writes one when it finishes"
            )
        tensors, header = read_tensors(path, f"{self.kind} checkpoint")
        with naming(path):
            if (kind := header.get("kind", "detector")) != self.kind:  # the detector's format 1 names no kind
                raise InputError(f"is a checkpoint of the kind {kind}, not one from {command}")
            if (stored := header.get("format")) not in range(1, self.format + 1):
                raise InputError(f"has format {stored}, and this version reads formats up to {self.format}")
            if not all(tensor.isfinite().all() for tensor in tensors.values()):
                raise InputError("has weights that are not numbers; train it again")
            try:
                for migrate in self.migrations[header["format"] - 1 :]:
                    migrate(tensors, header)
                return build(tensors, header)
            except (KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
                raise InputError("has weights that do not match its configuration") from error


def check_writable(folder: Path) -> None:
    """Refuse, before minutes of training, a folder that could not take the result. Creates nothing."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot be written, as {nearest} is not a writable folder")
