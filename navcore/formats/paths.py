"""Names of files inside a table, tour or archive. They come from strangers, so they may lead only into its folder."""

import os
import re
from pathlib import Path

from navcore.errors import InputError


def is_url(name: str) -> bool:
    return re.match(r"([a-z][a-z0-9+.-]+:)?//|data:", name, re.IGNORECASE) is not None


def path_within(folder: Path, name: str) -> Path:
    """The file that `name` means. Windows and macOS ignore letter case, so a name that differs only in case counts."""
    if is_url(name):
        raise InputError(f"{name[:100]} is a web address, and nothing is fetched; put the file in the folder")
    root = Path(os.path.normpath(folder.absolute()))
    whole = Path(os.path.normpath(root / name.replace("\\", "/")))
    if "\0" in name or re.match("[a-zA-Z]:", name) or not whole.is_relative_to(root):
        raise InputError(f"{name[:100]} is outside the folder; put the file in it, and name it from there")
    path = folder
    for part in whole.relative_to(root).parts:
        if not os.path.lexists(path / part) and os.path.isdir(path):  # noqa: PTH112 (Path raises on overlong names)
            part = next((file.name for file in path.iterdir() if file.name.casefold() == part.casefold()), part)
        path /= part
    return path
