"""Files of tensors, with a header of JSON."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from navcore.errors import InputError
from navmodels.files import write_whole


def write_tensors(path: Path, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    write_whole(path, save(tensors, {"navstudy": json.dumps(header)}))


def read_tensors(path: Path, what: str = "file of tensors") -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, dict(json.loads(file.metadata()["navstudy"]))
    except OSError, SafetensorError, KeyError, TypeError, ValueError:
        raise InputError(f"{path}: is not a whole {what}") from None
