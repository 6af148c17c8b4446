"""What several benchmarks start from."""

import io
import json
import os
import random
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image

from tests.support.commands import run

Row = tuple[str, str, str]
ROOT = Path(__file__).parents[1]
DEMO = ROOT / "navstudy/demo"
FACE_BYTES = 156_000


def real_data() -> Path:
    return Path(os.environ.get("NAVSTUDY_TEST_DATA", ROOT.parent / "shared/data"))


def seconds(action: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def launch_study(home: Path, slug: str, records: list[dict[str, Any]], settings: str) -> None:
    (home / f"{slug}.json").write_text(json.dumps(records))
    (home / f"{slug}.toml").write_text(f'tasks = "{slug}"\n{settings}')
    run("import_tasks", home / f"{slug}.json", "--name", slug, home=home)
    run("create_study", home / f"{slug}.toml", home=home)


def photographic_scan(root: Path, scan: str, viewpoints: tuple[str, ...]) -> None:
    """A real graph in Matterport's layout, with 1024-pixel faces of about 156 KB tiled together from photographs."""
    chance, photos = (
        random.Random(0),
        [Image.open(file).convert("RGB") for file in sorted(real_data().glob("photos/*"))],
    )
    faces = []
    for _ in range(24):
        face = Image.new("RGB", (1024, 1024))
        for corner in ((0, 0), (512, 0), (0, 512), (512, 512)):
            photo = chance.choice(photos)
            left, top = chance.randrange(photo.width - 512), (photo.height - 512) // 2
            face.paste(photo.crop((left, top, left + 512, top + 512)), corner)
        saved = [_jpeg(face, quality) for quality in range(40, 98, 3)]
        faces.append(min(saved, key=lambda content: abs(len(content) - FACE_BYTES)))
    folder = root / f"data/v1/scans/{scan}/matterport_skybox_images"
    folder.mkdir(parents=True)
    shutil.copy(real_data() / f"connectivity/{scan}_connectivity.json", root)
    for viewpoint in viewpoints:
        for number, content in enumerate(chance.sample(faces, 6)):
            (folder / f"{viewpoint}_skybox{number}_sami.jpg").write_bytes(content)


def _jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(content := io.BytesIO(), "JPEG", quality=quality)
    return content.getvalue()
