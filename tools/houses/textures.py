"""Procedural textures, as [rows, columns, RGB] arrays of sRGB values from 0 to 1. Floors tile every TILE metres."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float64]
TILE = 2.4
SIZE = 1200
RUG_COLOURS = (("#d8cdb8", "#51677c"), ("#8c4a3c", "#e0cfae"), ("#4f6b70", "#d9d2c0"), ("#cfc6b8", "#a2714b"))
SKIES = (("#5d93c4", "#f4e6c8", "#27503f"), ("#d9784a", "#f8dc9a", "#3b3158"), ("#7fb2c9", "#f3f0e2", "#1f4a72"))


def rgb(colour: str) -> Pixels:
    return np.array(list(bytes.fromhex(colour[1:]))) / 255


def _noise(rng: np.random.Generator, along_rows: float, along_columns: float, size: int = SIZE) -> Pixels:
    """Tiling noise of unit variance, blurred by the given number of pixels in each direction."""
    rows, columns = np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)
    blur = np.exp(-20 * ((rows * along_rows) ** 2 + (columns * along_columns) ** 2))
    noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(size, size))) * blur)
    return np.asarray(noise / noise.std())


def planks(colour: str) -> Pixels:
    rng, width = np.random.default_rng(0), SIZE // 16
    shade = 1 + 0.03 * _noise(rng, 45, 1) + 0.02 * _noise(rng, 70, 6)
    for left in range(0, SIZE, width):
        board = shade[:, left : left + width]
        for top in (0, SIZE // 2):
            board[top : top + SIZE // 2] *= rng.uniform(0.9, 1.08)
            board[top] *= 0.65
        board[:, 0] *= 0.6
        board[:] = np.roll(board, rng.integers(SIZE), axis=0)
    return shade[..., None] * rgb(colour)


def tiles(first: str, second: str, grout: str, rows: int, columns: int, mottle: float) -> Pixels:
    rng = np.random.default_rng(0)
    row, y = np.divmod(np.arange(SIZE)[:, None], SIZE // rows)
    column, x = np.divmod(np.arange(SIZE), SIZE // columns)
    pixels = np.where(((row + column) % 2 == 0)[..., None], rgb(first), rgb(second))
    pixels *= (
        1
        + mottle
        * (_noise(rng, 14, 22) + _noise(rng, 2, 2) / 2 + rng.normal(size=(rows, columns))[row, column])[..., None]
    )
    pixels[(x < 2) | (y < 2)] = rgb(grout)
    return pixels


def pile(colour: str) -> Pixels:
    rng = np.random.default_rng(0)
    return (1 + 0.035 * _noise(rng, 1.2, 1.2) + 0.008 * _noise(rng, 20, 20))[..., None] * rgb(colour)


def rug(rng: np.random.Generator, width: float, depth: float) -> Pixels:
    """A lattice of diamonds inside a striped border."""
    ground, thread = map(rgb, RUG_COLOURS[rng.integers(len(RUG_COLOURS))])
    x, y = np.meshgrid(np.abs(np.linspace(-width, width, 768)) / 2, np.abs(np.linspace(-depth, depth, 768)) / 2)
    edge = np.minimum(width / 2 - x, depth / 2 - y)
    diamond = np.abs(x / 0.3 % 1 - 0.5) + np.abs(y / 0.3 % 1 - 0.5)
    woven = np.where(edge < 0.16, edge % 0.08 > 0.045, (np.abs(diamond - 0.5) < 0.045) | (diamond < 0.12))
    return np.where(woven[..., None], thread, ground) * (1 + 0.04 * _noise(rng, 1, 1, 768))[..., None]


def landscape(rng: np.random.Generator) -> Pixels:
    """Ranges of hills under a low sun, in a white mount. Row 0 is the bottom."""
    zenith, horizon, land = map(rgb, SKIES[rng.integers(len(SKIES))])
    x, y = np.meshgrid(np.linspace(0, 1, 512), np.linspace(0, 1, 512))
    pixels = horizon + (zenith - horizon) * np.clip(2 * y - 1, 0, 1)[..., None]
    pixels[np.hypot(1.4 * (x - rng.uniform(0.25, 0.75)), y - 0.72) < 0.07] = rgb("#fff6dc")
    for nearness in (0.25, 0.45, 0.7, 1.0):
        ridge = sum(np.sin(x * wave + rng.uniform(0, 7)) * 0.25 / wave for wave in (5, 11, 23, 47))
        pixels[y < 0.7 - 0.47 * nearness + ridge] = horizon + (land - horizon) * nearness
    pixels *= (1 + 0.025 * _noise(rng, 1, 6, 512))[..., None]
    pixels[(np.abs(x - 0.5) > 0.45) | (np.abs(y - 0.5) > 0.43)] = rgb("#f4f1ea")
    return np.asarray(pixels)


# Each surface's texture and roughness.
SURFACES: dict[str, tuple[Callable[[], Pixels], float]] = {
    "oak": (lambda: planks("#bd9668"), 0.38),
    "walnut": (lambda: planks("#80593c"), 0.38),
    "stone": (lambda: tiles("#cfc6b6", "#c8bead", "#948c80", 4, 4, 0.015), 0.3),
    "checker": (lambda: tiles("#e6e4de", "#66727a", "#aaa8a2", 8, 8, 0.008), 0.3),
    "wall tile": (lambda: tiles("#a9c0bd", "#a9c0bd", "#e8e8e2", 20, 10, 0.018), 0.25),
    "rubber": (lambda: tiles("#6b7178", "#656b72", "#44484c", 3, 3, 0.015), 0.8),
    "carpet": (lambda: pile("#bdb2a2"), 1.0),
    "lawn": (lambda: pile("#5f8a3c"), 1.0),
}
