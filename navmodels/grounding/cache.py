"""Arrays kept on disk under the hash of what they were computed from."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from navmodels.files import write_whole


def cached(folder: Path | None, key: str, compute: Callable[[], NDArray]) -> NDArray[np.float16]:
    """Values are rounded to float16 whether or not they come from disk, so that a cache never changes a result."""
    if folder is None:
        return compute().astype(np.float16)
    path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npy"
    with suppress(OSError, ValueError, EOFError):  # absent or damaged
        return np.load(path)
    values, content = compute().astype(np.float16), io.BytesIO()
    np.save(content, values)
    write_whole(path, content.getvalue())
    return values
