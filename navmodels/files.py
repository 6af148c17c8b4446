import json
import os
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from navcore.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """The file appears under its name only when complete, so neither a reader nor an interruption finds half of it."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None


def write_tensors(path: Path, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    write_whole(path, save(tensors, {"navstudy": json.dumps(header)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, dict(json.loads(file.metadata()["navstudy"]))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: is not a whole detector checkpoint") from None
