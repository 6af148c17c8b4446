import threading
from pathlib import Path

from navcore.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    """The file appears under its name only when complete, so neither a reader nor an interruption finds half of it."""
    partial = path.with_name(f".{path.name}.{threading.get_native_id()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None
