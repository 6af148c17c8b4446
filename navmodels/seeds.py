import hashlib

import torch

from navcore.tasks import Task


def derived(*parts: object) -> int:
    """A seed that depends on the parts alone, in any process."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:7])


def generator(*parts: object) -> torch.Generator:
    return torch.Generator().manual_seed(derived(*parts))


def start_of(task: Task) -> tuple[str, str, float]:
    """All that a listener is told besides the text."""
    return task.scan, task.path[0], round(task.heading, 3)
