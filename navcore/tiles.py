"""The stored form of a panorama: a cube aligned to the world, as a small preview and sharp tiles.

The cube has Matterport's face order, with face 3 at heading 0. `preview.webp` holds the six faces side by side, and
`<face>-<row>-<column>.webp` are the tiles. The browser's copy of this layout is in static/src/viewer/cube.ts.
"""

import math
import shutil
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from navcore.geometry import camera_rotation
from navcore.images import ImageFile, PanoramaSource

PREVIEW_FACE = 192
MAX_FACE = 2048
TILE_SIDE = 448
OVERSAMPLING = 1.2  # a browser's bilinear filter blurs; for the same bytes, more pixels at a lower quality look sharper


def cut_tiles(source: PanoramaSource, root: Path) -> tuple[str, int]:
    """Store a panorama under `root` unless it is there; give its folder's name and the tiles along a face's side."""
    folder = root / source.fingerprint()
    if not folder.is_dir():
        root.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=root, prefix=".draft-"))
        try:
            _write(source, draft)
            draft.rename(folder)  # so a folder is whole or absent, whenever the import is stopped
        except OSError:
            if not folder.is_dir():  # otherwise another process stored the same pixels first
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder.name, math.isqrt(sum(1 for _ in folder.glob("?-*.webp")) // 6)


def tiled_source(folder: Path, grid: int) -> PanoramaSource:
    """Read stored tiles back as a panorama."""
    names = (f"{face}-{row}-{column}.webp" for face, row, column in product(range(6), range(grid), range(grid)))
    files = tuple(ImageFile(folder / name) for name in names)
    return PanoramaSource("cube", files, tuple(camera_rotation(0).ravel().tolist()))


def _write(source: PanoramaSource, folder: Path) -> None:
    from navcore.panoramas import FACES, load_panorama  # OpenCV stays out of the web process

    panorama = load_panorama(source, MAX_FACE)
    # Larger tiles waste bytes outside the view, and smaller ones take more requests.
    wanted = min(OVERSAMPLING * panorama.face_size, MAX_FACE)
    grid = min(max(math.ceil(wanted / TILE_SIDE), 2), 4)
    side = math.ceil(wanted / grid / 16) * 16  # whole WebP blocks
    size = grid * side
    previews = []
    for number, axes in enumerate(FACES):
        face = Image.fromarray(panorama.project(camera_rotation(0) @ axes.T, math.pi / 2, size))
        previews.append(face.resize((PREVIEW_FACE, PREVIEW_FACE), Image.Resampling.BILINEAR, reducing_gap=2))
        for row, column in product(range(grid), repeat=2):
            tile = face.crop((column * side, row * side, (column + 1) * side, (row + 1) * side))
            tile.save(folder / f"{number}-{row}-{column}.webp", quality=81, method=2)
    Image.fromarray(np.hstack([np.asarray(preview) for preview in previews])).save(folder / "preview.webp", quality=65)
