"""Pictures of a route as its walker sees it, and of the ways on from a viewpoint. Each is rendered once and kept."""

import hashlib
import io
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import InputError
from navcore.geometry import bearing, wrap
from navcore.images import PanoramaSource
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.files import write_whole

if TYPE_CHECKING:
    from PIL.Image import Image

    from navcore.panoramas import Panorama

SIZE = 512
SIZES = (32, 2048)
FOV = math.pi / 2


@dataclass(frozen=True)
class Step:
    """Standing at a viewpoint, facing the next. At the start, before turning, and at the goal, there is no next."""

    viewpoint: str
    heading: float
    turn: float = 0.0  # from the heading before; to the right is positive
    metres: float = 0.0  # to the next viewpoint
    rise: float = 0.0


def step_towards(scene: Scene, here: str, there: str, facing: float) -> Step:
    origin, target = scene.position(here), scene.position(there)
    heading = bearing(origin, target)[0]
    return Step(here, heading, wrap(heading - facing), math.dist(origin, target), float(target[2] - origin[2]))


def route_steps(scene: Scene, task: Task) -> list[Step]:
    """The start as the walker finds it, each move, and the goal as they arrive."""
    path = [scene.viewpoints[number] for number in scene.walk(task.path)]
    steps = [Step(path[0], task.heading % math.tau)]
    for here, there in pairwise(path):
        steps.append(step_towards(scene, here, there, steps[-1].heading))
    return [*steps, Step(path[-1], steps[-1].heading)]


@dataclass(frozen=True)
class Picture:
    """`key` names its pixels without making them, so what a request would cost can be counted first."""

    key: str
    jpeg: Callable[[], bytes]


class Views:
    """Square, level views of 90°. It may be used from many threads."""

    def __init__(self, cache: Path, size: int = SIZE) -> None:
        if not SIZES[0] <= size <= SIZES[1]:
            raise InputError(f"a picture's size should be from {SIZES[0]} to {SIZES[1]} pixels, not {size}")
        self.folder, self.size = cache / "views", size
        self._panorama = lru_cache(maxsize=max(4, 48 * SIZE**2 // max(size, SIZE) ** 2))(self._load)
        self._name = lru_cache(maxsize=None)(_name)
        self._rendering = threading.Lock()  # one at a time bounds the memory, and two threads never load one photo

    def picture(self, source: PanoramaSource, heading: float, marks: Sequence[tuple[str, float]] = ()) -> Picture:
        """Each mark is a label and the heading at which to draw it."""
        degrees = round(math.degrees(heading)) % 360
        key = f"{self._name(source)}-{self.size}-{degrees}"
        plain = partial(self._jpeg, source, degrees, key)
        places = [(label, round(math.tan(wrap(at - math.radians(degrees))), 3)) for label, at in marks]
        return Picture(f"{key} {places}", lambda: _marked(plain(), places)) if marks else Picture(key, plain)

    def _jpeg(self, source: PanoramaSource, degrees: int, key: str) -> bytes:
        path = self.folder / key[:2] / f"{key}.jpg"
        if not path.is_file():
            from PIL import Image

            with self._rendering:
                if not path.is_file():
                    pixels = self._panorama(source).view(math.radians(degrees), fov=FOV, size=self.size)
                    write_whole(path, _encoded(Image.fromarray(pixels)))
        return path.read_bytes()

    def _load(self, source: PanoramaSource) -> Panorama:
        from navcore.panoramas import load_panorama  # OpenCV stays out of the web process, which only counts

        return load_panorama(source, self.size)


def _name(source: PanoramaSource) -> str:
    """From the files' sizes and times, since reading every photo would take longer than copying its views."""
    try:
        files = [(str(file.path.resolve()), file.member, file.path.stat()) for file in source.files]
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror})") from None
    stamps = [(path, member, stat.st_size, stat.st_mtime_ns) for path, member, stat in files]
    return hashlib.sha256(repr((stamps, source.rotation, source.crop)).encode()).hexdigest()[:20]


def _marked(jpeg: bytes, places: Sequence[tuple[str, float]]) -> bytes:
    """Each place runs from -1 at the left edge to 1 at the right. Discs that would touch go one below the other."""
    from PIL import Image, ImageDraw

    image = Image.open(io.BytesIO(jpeg))
    draw, radius = ImageDraw.Draw(image), max(image.width / 20, 6)
    last, row = -math.inf, 0
    for label, across in sorted(places, key=lambda place: place[1]):
        x = min(max((across + 1) / 2 * image.width, radius), image.width - radius)
        last, row = x, (row + 1) % 3 if x - last < 2 * radius else 0
        y = 0.68 * image.height + 2.1 * radius * row
        draw.circle((x, y), radius, fill="#ffd400", outline="black", width=2)
        draw.text((x, y), label, fill="black", anchor="mm", font_size=1.3 * radius)
    return _encoded(image)


def _encoded(image: Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "JPEG", quality=85)
    return content.getvalue()
