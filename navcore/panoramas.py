"""Decoded panoramas, from which a perspective view can be taken in any direction of the world."""

import io
import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from navcore.errors import InputError
from navcore.geometry import camera_rotation
from navcore.images import ImageFile, PanoramaSource

Pixels = NDArray[np.uint8]  # (height, width, 3), RGB

MAX_PIXELS = 16_384 * 8_192
MARGIN = 2  # around each face, so that interpolation never reads the face beside it in the atlas

# Matterport's six faces: each one's right, down and forward axes in the skybox's frame.
FACES = np.array(
    [
        [[-1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[-1, 0, 0], [0, 1, 0], [0, 0, -1]],
        [[0, 0, 1], [0, 1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        [[0, 0, -1], [0, 1, 0], [1, 0, 0]],
        [[-1, 0, 0], [0, 0, 1], [0, 1, 0]],
    ],
    dtype=np.float64,
)


@dataclass(frozen=True, eq=False)
class Panorama:
    pixels: Pixels  # an equirectangular image, or six faces with their margins, one below the other
    is_cube: bool
    face_size: int  # the width of a 90° view that keeps all the detail
    rotation: NDArray[np.float64]

    def view(self, heading: float, elevation: float = 0.0, *, fov: float = math.pi / 2, size: int = 224) -> Pixels:
        """A square view, upright in the world. Load with a `face_size` near `size` to avoid aliasing."""
        return self.project(camera_rotation(heading, elevation), fov, size)

    def project(self, camera: NDArray[np.float64], fov: float, size: int) -> Pixels:
        """What a camera sees, given the rotation from its frame to the world."""
        steps = ((np.arange(size, dtype=np.float32) + 0.5) * (2 / size) - 1) * math.tan(fov / 2)
        turn = (self.rotation.T @ camera).astype(np.float32)
        x, y, z = (right * steps + (down * steps + forward)[:, None] for right, down, forward in turn)
        columns, rows = self._on_cube(x, y, z) if self.is_cube else self._on_sphere(x, y, z)
        return np.asarray(cv2.remap(self.pixels, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP), np.uint8)

    def _on_sphere(self, x: NDArray, y: NDArray, z: NDArray) -> tuple[NDArray, NDArray]:
        height, width = self.pixels.shape[:2]
        rows = (np.arctan2(y, np.sqrt(x * x + z * z)) / math.pi + 0.5) * height - 0.5
        return (np.arctan2(x, z) / math.tau + 0.5) * width - 0.5, rows.clip(1, height - 2)

    def _on_cube(self, x: NDArray, y: NDArray, z: NDArray) -> tuple[NDArray, NDArray]:
        depth = np.maximum(np.maximum(np.abs(x), np.abs(y)), np.abs(z))
        cube = [x / depth, y / depth, z / depth]
        columns, rows = np.empty_like(x), np.empty_like(x)
        half, centre = self.face_size / 2, MARGIN + (self.face_size - 1) / 2
        for number, axes in enumerate(FACES):
            (right, down, forward), signs = np.abs(axes).argmax(axis=1), axes.sum(axis=1).tolist()
            if (hit := cube[forward] == signs[2]).any():
                top = number * (self.face_size + 2 * MARGIN)
                np.copyto(columns, cube[right] * (signs[0] * half) + centre, where=hit)
                np.copyto(rows, cube[down] * (signs[1] * half) + (centre + top), where=hit)
        return columns, rows


def load_panorama(source: PanoramaSource, face_size: int = 2048) -> Panorama:
    """Decode a panorama, shrinking it if it has more detail than 90° views of `face_size` pixels can show."""
    rotation = np.reshape(source.rotation, (3, 3))
    images = [_decode(file) for file in source.files]
    height, width = images[0].shape[:2]
    if source.layout == "equirectangular":
        if abs(width / height - 2) > 0.02:
            raise InputError(f"{source.files[0]}: is {width}×{height}; a full 360° photo is twice as wide as high")
        width = min(width, round(face_size * math.pi))
        return Panorama(_shrink(images[0], width, width // 2), False, round(width / math.pi), rotation)
    if source.layout == "strip":
        if width != 6 * height:
            raise InputError(f"{source.files[0]}: is {width}×{height}; a strip is six square faces side by side")
        images = list(np.split(images[0], 6, axis=1))
    for file, image in zip(source.files, images, strict=False):
        if image.shape[:2] != (height, height):
            raise InputError(f"{file}: is {image.shape[1]}×{image.shape[0]}; faces are squares of one size")
    grid = math.isqrt(len(images) // 6)
    faces = np.reshape(images, (6, grid, grid, height, height, 3)).swapaxes(2, 3).reshape(6, grid * height, -1, 3)
    size = min(face_size, grid * height)
    margins = ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0))
    return Panorama(np.vstack([np.pad(_shrink(f, size, size), margins, "edge") for f in faces]), True, size, rotation)


def _decode(file: ImageFile) -> Pixels:
    try:
        with Image.open(io.BytesIO(file.read()), formats=["JPEG", "PNG", "WEBP", "TIFF"]) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except Image.DecompressionBombError:
        raise InputError(f"{file}: has more than the limit of {MAX_PIXELS:,} pixels") from None
    except OSError:
        raise InputError(f"{file}: is not a whole JPEG, PNG, WebP or TIFF image") from None


def _shrink(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
