"""Where a viewpoint's pixels lie and how they face the world. Decoding them is the job of `navcore.panoramas`."""

import hashlib
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from navcore.errors import InputError
from navcore.geometry import camera_rotation

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 16_384 * 8_192
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".insp")

Projection = Literal["equirectangular", "strip", "cube"]
LAYOUTS: tuple[Projection, ...] = get_args(Projection)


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


@contextmanager
def opened(file: ImageFile) -> Iterator[Image]:
    """The image with only its header read. Whatever goes wrong in decoding it is an error that names the file."""
    from PIL import Image

    try:
        content = io.BytesIO(file.read()) if file.member else file.path
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(content, formats=["JPEG", "PNG", "WEBP", "TIFF"])
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"{file}: has more than the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, SyntaxError) as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"{file}: cannot be read ({cause})") from None
        raise InputError(f"{file}: is not a whole JPEG, PNG, WebP or TIFF image") from None


class Crop(NamedTuple):
    """The part of the whole equirectangular picture that a photo covers, as shares of its width and height."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class PanoramaSource:
    """One of:

    - equirectangular: a single 2:1 image whose centre is the frame's +z, or the part of one that `crop` names
    - strip: Matterport's faces 0 to 5 side by side in a single image
    - cube: the six faces in order, each cut into n × n tiles row by row (n is 1 for Matterport's own files)
    """

    layout: Projection
    files: tuple[ImageFile, ...]
    rotation: tuple[float, ...]  # 3 × 3, row-major, from the image's frame (x right, y down, z forward) to the world
    crop: Crop | None = None

    def __str__(self) -> str:
        return str(self.files[0])

    def turned(self, angle: float) -> PanoramaSource:
        """The same pixels, with all that they show moved to the right by `angle`."""
        rotation = camera_rotation(angle) @ camera_rotation(0).T @ np.reshape(self.rotation, (3, 3))
        return replace(self, rotation=tuple(rotation.ravel().tolist())) if angle else self

    def fingerprint(self) -> str:
        """Changes whenever the pixels or their orientation do, and not when the files move."""
        digest = hashlib.sha256(repr((self.layout, [round(value, 6) + 0.0 for value in self.rotation])).encode())
        if self.crop:
            digest.update(repr([round(share, 6) + 0.0 for share in self.crop]).encode())
        for file in self.files:
            digest.update(file.read())
        return digest.hexdigest()[:20]
