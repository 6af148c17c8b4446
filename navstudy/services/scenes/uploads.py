"""Files on their way into a scene. They come in pieces, so that an upload that breaks off goes on where it was."""

import hashlib
import io
import os
import shutil
import zipfile
import zlib
from pathlib import Path

from django.conf import settings
from PIL import Image

from navcore.errors import InputError, naming
from navcore.formats.paths import path_within
from navcore.images import PHOTO_SUFFIXES
from navstudy.models import Scene, SceneDraft
from navstudy.services.scenes.drafts import UPLOADS, changing

MAX_BYTES = 5 * 1024**3
PIECE_BYTES = 8 * 1024**2
LEAST_BYTES = 10_000  # that a file counts for, which limits their number
SPARE_BYTES = 500 * 1024**2  # of the disk, which uploads leave free for running studies
DESCRIPTIONS = (".csv", ".xlsx", ".json", ".js")  # tables, labels and tours
SUFFIXES = (*PHOTO_SUFFIXES, ".zip", *DESCRIPTIONS)
TOO_LARGE = "That is more than the limit of 5 GB for one upload."


def incoming(scene_id: int) -> Path:
    """The files that have arrived whole."""
    return UPLOADS / str(scene_id) / "whole"


def receive(scene: Scene, name: str, size: int, stamp: str, offset: int, piece: bytes) -> int:
    """Take a piece of a file, and give how much of the file is here. `stamp` tells its versions apart."""
    if not name.lower().endswith(SUFFIXES):
        raise InputError(f"{name} is not a JPEG, PNG, WebP or TIFF photo, a zip archive, a table or a tour.")
    if not 0 <= offset <= offset + len(piece) <= size or not size:
        raise InputError(f"{name} is empty, or has changed since it was chosen.")
    target = path_within(incoming(scene.id), name)
    key = hashlib.sha256(repr((name, size, stamp)).encode()).hexdigest()
    part, done = (UPLOADS / str(scene.id) / f"{key}.{ending}" for ending in ("part", "done"))
    try:
        if done.exists():
            return size
        if not part.exists():
            with changing(scene) as row:
                row.uploaded += max(size, LEAST_BYTES)
                _require_room(row.uploaded, size)
                part.parent.mkdir(parents=True, exist_ok=True)
                part.touch()
        with part.open("r+b") as file:
            if offset <= file.seek(0, os.SEEK_END):
                file.seek(offset)
                file.write(piece)
            received = file.seek(0, os.SEEK_END)
        if received == size:
            if target.name.lower().endswith(DESCRIPTIONS) and "/" not in name:  # it may mend one in a folder
                same = (path for path in incoming(scene.id).rglob("*") if path.name == target.name)
                target = next(same, target)
            elif target.exists() and not name.lower().endswith(DESCRIPTIONS):  # from another memory card
                target = target.with_stem(f"{target.stem}-{key[:4]}")
            target.parent.mkdir(parents=True, exist_ok=True)
            part.replace(target)
            done.touch()
    except OSError as error:
        raise InputError(f"{name} cannot be stored ({error.strerror}).") from None
    return received


def _require_room(total: int, more: int) -> None:
    """A photo is stored twice for a while, and its tiles take about as much again."""
    if total > MAX_BYTES:
        raise InputError(TOO_LARGE)
    if shutil.disk_usage(settings.HOME).free < SPARE_BYTES + more + 2 * total:
        raise InputError("The server's disk is too full for this upload.")


def discard(row: SceneDraft) -> None:
    """Call it within `changing`."""
    shutil.rmtree(UPLOADS / str(row.scene_id), ignore_errors=True)
    row.uploaded = 0


def unpack(folder: Path) -> list[str]:
    """Replace each zip archive with a folder of its files. Gives what was left out."""
    notes, total = [], 0
    for path in [path for path in folder.rglob("*") if path.suffix.lower() == ".zip" and path.is_file()]:
        try:
            with naming(path), zipfile.ZipFile(path) as archive:
                wanted = [m for m in archive.infolist() if m.filename.lower().endswith(SUFFIXES)]
                size = sum(max(member.file_size, LEAST_BYTES) for member in wanted)
                _require_room(total + size, size)
                total += size
                for member in wanted:
                    notes += _extract(archive, member, path)
        except InputError as error:
            notes.append(str(error))
        except zipfile.BadZipFile:
            notes.append(f"{path}: is not a whole zip archive")
        path.unlink()
    return notes


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> list[str]:
    try:
        target = path_within(path.with_suffix(""), member.filename)
    except InputError as error:
        return [f"{path}: {error}"]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        return [f"{path}: {member.filename} cannot be unpacked ({getattr(error, 'strerror', None) or error})"]
    return []


def store_plan(content: bytes) -> str:
    """A floor plan, which the browser has shrunk and made a JPEG. Gives its folder."""
    try:
        Image.open(io.BytesIO(content), formats=["JPEG"])
    except OSError, Image.DecompressionBombError:
        raise InputError("The floor plan should be a picture.") from None
    folder = settings.PANORAMA_ROOT / hashlib.sha256(content).hexdigest()[:20]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "plan.jpg").write_bytes(content)
    except OSError as error:
        raise InputError(f"The floor plan cannot be stored ({error.strerror}).") from None
    return folder.name
