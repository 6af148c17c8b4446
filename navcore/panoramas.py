"""Decoded panoramas, from which a perspective view can be taken in any direction of the world."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from navcore.errors import InputError
from navcore.geometry import camera_rotation
from navcore.images import Crop, ImageFile, PanoramaSource, opened

Pixels = NDArray[np.uint8]  # (height, width, 3), RGB

LARGE = 25_000_000  # pixels, above which a photo is shrunk before any copy of it is made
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
        return self._towards(x, y, z)

    def unrolled(self, width: int) -> Pixels:
        """A level equirectangular picture whose centre is heading 0."""
        headings = ((np.arange(width, dtype=np.float32) + 0.5) / width - 0.5) * math.tau
        elevations = (0.25 - (np.arange(width // 2, dtype=np.float32)[:, None] + 0.5) / width) * math.tau
        east, north, up = np.sin(headings), np.cos(headings), np.tan(elevations)
        x, y, z = (a * east + b * north + c * up for a, b, c in self.rotation.T.astype(np.float32))
        return self._towards(x, y, z)

    def _towards(self, x: NDArray, y: NDArray, z: NDArray) -> Pixels:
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
    if source.layout == "equirectangular":
        pixels = _sphere(source.files[0], source.crop, round(face_size * math.pi))
        return Panorama(pixels, False, round(pixels.shape[1] / math.pi), rotation)
    images = [_decode(file) for file in source.files]
    height, width = images[0].shape[:2]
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


def _sphere(file: ImageFile, crop: Crop | None, most: int) -> Pixels:
    """The whole 2:1 picture, at most `most` pixels wide. What a cropped photo does not cover is black."""
    if crop and not (0.02 < crop.width < 1.01 and crop.height > 0.02 and 0 <= crop.top < 1.01 - crop.height):
        raise InputError(f"{file}: its crop does not lie within a 360° picture")
    pixels = _decode(file, round(most * (crop.width if crop else 1)))
    height, width = pixels.shape[:2]
    if crop is None:
        if file.path.suffix.lower() == ".insp" or _shows_two_circles(pixels):
            raise InputError(f"{file}: is unstitched, as the lenses saw it; export a 360° photo from the camera's app")
        if abs(width / height - 2) > 0.02:
            with opened(file) as image:
                raise InputError(f"{file}: is {image.width}×{image.height}; a full 360° photo is twice as wide as high")
        width = min(width, most)
        return _shrink(pixels, width, width // 2)
    width = max(min(round(width / crop.width), most), 128)
    sphere = np.zeros((width // 2, width, 3), np.uint8)
    band = sphere[round(crop.top * len(sphere)) : round((crop.top + crop.height) * len(sphere))]
    columns = (round(crop.left * width) + np.arange(min(round(crop.width * width), width))) % width
    band[:, columns] = _shrink(pixels, len(columns), len(band))
    return sphere


def _shows_two_circles(pixels: Pixels) -> bool:
    """Dark around two circles side by side, and lit up to their tops and bottoms, which a black band is not."""
    step = max(len(pixels) // 256, 1)
    lit = _shrink(np.ascontiguousarray(pixels[::step, ::step]), 128, 64).max(axis=2) > 32
    y, x = (np.mgrid[:64, :128] % 64 + 0.5) / 32 - 1
    radius = np.hypot(x, y)
    return bool(lit[radius > 1.1].mean() < 0.05 and lit[(radius < 0.9) & (np.abs(y) > 0.7)].mean() > 0.5)


def _decode(file: ImageFile, wanted_width: int | None = None) -> Pixels:
    """May give fewer pixels than the file has, but not many fewer than are wanted."""
    with opened(file) as image:
        if wanted_width and image.width * image.height > LARGE:
            image.draft("RGB", (round(wanted_width * 0.85), 1))  # a JPEG decodes straight to a half or a quarter
        ImageOps.exif_transpose(image, in_place=True)
        if wanted_width and image.width * image.height > LARGE and image.width > wanted_width:
            size = wanted_width, max(round(wanted_width * image.height / image.width), 1)
            small = image.resize(size, Image.Resampling.HAMMING)
            image.close()
            image = small
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _shrink(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
