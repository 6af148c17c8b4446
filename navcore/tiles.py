"""The stored form of a panorama: a cube aligned to the world, as a small preview and sharp tiles.

The cube has Matterport's face order, with face 3 at heading 0. `preview.webp` holds the six faces side by side, and
`<face>-<row>-<column>.webp` are the tiles. The browser's copy of this layout is in static/src/viewer/cube.ts.
Beside them lie the files that they were cut from, which are never served to participants, and `panorama.json`, which
says how those face the world and how many tiles lie along a face's side.
"""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from navcore.errors import InputError
from navcore.geometry import camera_rotation
from navcore.images import Crop, ImageFile, PanoramaSource, opened
from navcore.processes import in_processes

MANIFEST = "panorama.json"
PREVIEW_FACE = 192
MAX_FACE = 2048
TILE_SIDE = 448
OVERSAMPLING = 1.2  # a browser's bilinear filter blurs; for the same bytes, more pixels at a lower quality look sharper


def cut_tiles(source: PanoramaSource, root: Path) -> tuple[str, int]:
    """Store a panorama under `root`, or whatever of it is missing there. Gives its folder's name and the number of
    tiles along a face's side."""
    folder = root / source.fingerprint()
    with suppress(FileNotFoundError, ValueError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if not lost_files(folder, ["preview.webp", *tile_names(manifest["grid"]), *manifest["files"]]):
            return folder.name, manifest["grid"]
    root.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=root, prefix=".draft-"))
    try:
        grid = _write(source, draft)
        _keep_original(source, grid, draft)
        try:
            draft.rename(folder)  # so a new folder is whole or absent, whenever the import is stopped
        except OSError:
            if not folder.is_dir():
                raise
            for name in {*lost_files(folder, [file.name for file in draft.iterdir()]), MANIFEST}:
                (draft / name).replace(folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder.name, grid


def cut_all(sources: Sequence[PanoramaSource], root: Path) -> Iterator[tuple[str, int] | InputError]:
    """`cut_tiles` for each, on as many cores as memory allows. A bad photo gives the error that names it."""
    try:
        yield from in_processes(partial(cut_tiles, root=root), sources, 250_000_000 + decoding_memory(sources))
    except OSError as error:
        raise InputError(f"{root}: cannot be written ({error.strerror or error})") from None


def decoding_memory(sources: Sequence[PanoramaSource]) -> int:
    """The bytes that the largest of these takes while it is decoded."""
    pixels = 0
    for source in sources:
        if source.layout == "equirectangular":
            with suppress(InputError), opened(source.files[0]) as image:
                # libwebp decodes into buffers of its own, which Pillow then copies.
                pixels = max(pixels, image.width * image.height * (3 if image.format == "WEBP" else 1))
    return 6 * pixels


def tile_names(grid: int) -> list[str]:
    return [f"{face}-{row}-{column}.webp" for face, row, column in product(range(6), range(grid), range(grid))]


def lost_files(folder: Path, names: Sequence[str]) -> list[str]:
    return [name for name in names if not (folder / name).is_file() or not (folder / name).stat().st_size]


def tiled_source(folder: Path, grid: int) -> PanoramaSource:
    """Read stored tiles back as a panorama."""
    files = tuple(ImageFile(folder / name) for name in tile_names(grid))
    return PanoramaSource("cube", files, tuple(camera_rotation(0).ravel().tolist()))


def stored_source(folder: Path, grid: int) -> PanoramaSource:
    """The very pixels that were imported, or the tiles where release 0.1.0 stored nothing else."""
    if not (folder / MANIFEST).is_file():
        return tiled_source(folder, grid)
    manifest = json.loads((folder / MANIFEST).read_bytes())
    files = tuple(ImageFile(folder / name) for name in manifest["files"])
    crop = Crop(*manifest["crop"]) if manifest["crop"] else None
    return PanoramaSource(manifest["layout"], files, tuple(manifest["rotation"]), crop)


def _keep_original(source: PanoramaSource, grid: int, folder: Path) -> None:
    names = []
    for number, file in enumerate(source.files):
        with opened(file) as image:
            names.append(f"original-{number}.{'jpg' if image.format in ('JPEG', 'MPO') else str(image.format).lower()}")
        (folder / names[-1]).write_bytes(file.read())
    manifest = {"grid": grid, "layout": source.layout, "files": names, "rotation": source.rotation, "crop": source.crop}
    (folder / MANIFEST).write_text(json.dumps(manifest))


def _write(source: PanoramaSource, folder: Path) -> int:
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
    return grid
