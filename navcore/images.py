"""Where a viewpoint's pixels lie and how they face the world. Decoding them is the job of `navcore.panoramas`."""

import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from navcore.errors import InputError


@dataclass(frozen=True)
class ImageFile:
    path: Path
    member: str | None = None  # set when `path` is a zip archive

    def __str__(self) -> str:
        return str(self.path / self.member if self.member else self.path)

    def read(self) -> bytes:
        try:
            if self.member is None:
                return self.path.read_bytes()
            with zipfile.ZipFile(self.path) as archive:
                return archive.read(self.member)
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(f"{self}: cannot be read ({getattr(error, 'strerror', error)})") from None


@dataclass(frozen=True)
class PanoramaSource:
    """One of:

    - equirectangular: a single 2:1 image whose centre is the frame's +z
    - strip: Matterport's faces 0 to 5 side by side in a single image
    - cube: the six faces in order, each cut into n × n tiles row by row (n is 1 for Matterport's own files)
    """

    layout: Literal["equirectangular", "strip", "cube"]
    files: tuple[ImageFile, ...]
    rotation: tuple[float, ...]  # 3 × 3, row-major, from the image's frame (x right, y down, z forward) to the world

    def fingerprint(self) -> str:
        """Changes whenever the pixels or their orientation do, and not when the files move."""
        digest = hashlib.sha256(repr((self.layout, [round(value, 6) + 0.0 for value in self.rotation])).encode())
        for file in self.files:
            digest.update(file.read())
        return digest.hexdigest()[:20]
