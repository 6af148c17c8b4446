"""`place_photos` on rendered houses, whose photos are renamed and turned at random, and importing a large photo."""

import json
import math
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import psutil
from PIL import Image

from benchmarks.inputs import DEMO, Row, real_data
from navcore.formats.scenes import SceneFolder
from navcore.geometry import camera_angles, camera_rotation, wrap
from navcore.placing.layout import Floats
from tests.support.commands import MANAGE, environment
from tools.houses.geometry import Rect
from tools.houses.house import House, planned_house, seeded_house
from tools.houses.plan import Door, Plan, Room
from tools.houses.raycast import Raycaster

Truth = dict[str, tuple[float, float, float]]  # by photo: x, y and heading
TARGET = "90%, 2 min"


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        for floor, z in (("ground", 1.5), ("upper", 4.5)):
            folder = Path(name, floor)
            yield f"Demo house, {floor} floor", placed(folder, demo_floor(folder, z)), TARGET
        folder = Path(name, "house")
        yield "Ray-cast house, tilted by 1°", placed(folder, raycast(folder, seeded_house(11), 25)), TARGET
        folder = Path(name, "large")
        yield "Ray-cast building, tilted by 1°", placed(folder, raycast(folder, large_building(), 200)), "15 min, 2 GB"
        yield from tours(Path(name, "tours"))
        yield large_photo(Path(name, "photo"))


def demo_floor(folder: Path, z: float) -> Truth:
    scene, chance, truth = SceneFolder(DEMO)["linden"], random.Random(0), {}
    folder.mkdir()
    for at in scene.viewpoints:
        if scene.position(at)[2] == z:
            pixels = np.asarray(Image.open(scene.panoramas[at].files[0].path))
            name, shift = f"{chance.getrandbits(32):08x}", chance.randrange(pixels.shape[1])
            Image.fromarray(np.roll(pixels, -shift, axis=1)).save(folder / f"{name}.jpg", quality=90)
            truth[name] = (*scene.position(at)[:2], shift / pixels.shape[1] * math.tau)
    return truth


def raycast(folder: Path, house: House, most: int) -> Truth:
    """The ground floor's first viewpoints, going outwards along its links."""
    ground = {viewpoint.id: viewpoint for viewpoint in house.viewpoints if viewpoint.position[2] == 1.5}
    reached = [next(iter(ground))]
    for at in reached:
        reached += [other for other in ground[at].links if other in ground and other not in reached]
    caster, chance, truth = Raycaster(house.plan), random.Random(0), {}
    folder.mkdir()
    for at in reached[:most]:
        name, heading = f"{chance.getrandbits(32):08x}", chance.uniform(0, math.tau)
        rotation = camera_rotation(heading, *(chance.gauss(0, math.radians(1)) for _ in "xy"))
        Image.fromarray(caster.panorama(ground[at].position, rotation, 1536)).save(folder / f"{name}.jpg", quality=90)
        truth[name] = (*ground[at].position[:2], heading)
    return truth


def large_building(side: int = 7) -> House:
    """Rooms in a grid, with a door in every wall between two."""
    chance, cells = random.Random(0), list(product(range(side), repeat=2))
    kinds, paints = ("office", "library", "living room", "game room"), ("#dfe5e8", "#d9c6cf", "#f0e4b8", "#c9e0e2")
    floorings = ("oak", "walnut", "stone", "carpet")
    pick = chance.choice
    rooms = [
        Room(pick(kinds), 0, Rect.around(6 * x + 3, 6 * y + 3, 6, 6), pick(paints), pick(floorings)) for x, y in cells
    ]
    doors = [Door(0, 6 * x, 6 * y + chance.uniform(2, 4), 1.1, 1) for x, y in cells if x]
    doors += [Door(0, 6 * x + chance.uniform(2, 4), 6 * y, 1.1, 0) for x, y in cells if y and (x + y) % 2]
    return planned_house(Plan(rooms, doors))


def placed(folder: Path, truth: Truth) -> str:
    """The layout is turned and shifted onto the truth, and not scaled."""
    cost = watched("place_photos", folder, home=folder.parent / "home")
    scene = SceneFolder(folder)[folder.name]
    true = np.array([truth[at] for at in scene.viewpoints])
    headings = np.array([camera_angles(scene.panoramas[at].rotation)[0] for at in scene.viewpoints])
    found, wanted = (_centred(points) for points in (scene.positions, true))
    turn = np.angle(np.vdot(found, wanted))
    metres = np.abs(found * np.exp(1j * turn) - wanted)
    degrees = np.degrees([abs(wrap(angle)) for angle in headings + turn - true[:, 2]])
    return (
        f"{((metres < 0.75) & (degrees < 5)).sum()} of {len(truth)} within 0.75 m and 5°, "
        f"{len(truth) - len(true)} left out; "
        f"median {np.median(metres):.2f} m, worst {metres.max():.2f} m and {degrees.max():.1f}°; {cost}"
    )


def _centred(points: Floats) -> np.ndarray:
    return (points[:, :2] - points[:, :2].mean(axis=0)) @ np.array([1j, 1])


def tours(root: Path) -> Iterator[Row]:
    """The tours' photos go by other names in the data. Rings do not depend on pixels, so one photo stands for all."""
    for file in sorted(real_data().glob("tours/pannellum/*.json")):
        nodes, folder = json.loads(file.read_text())["scenes"], root / file.stem
        folder.mkdir(parents=True)
        (folder / file.name).write_bytes(file.read_bytes())
        for node in nodes.values():
            Image.new("RGB", (64, 32)).save(folder / Path(unquote(node["panorama"])).name)
        scene = SceneFolder(folder)[folder.name]
        misses = [
            abs(wrap(ring.heading - camera_angles(scene.panoramas[at].rotation)[0] - math.radians(spot["yaw"])))
            for at, node in nodes.items()
            for spot in node["hotSpots"]
            if (ring := scene.rings.get((at, spot.get("sceneId"))))
        ]
        hotspots = sum("sceneId" in spot for node in nodes.values() for spot in node["hotSpots"])
        yield f"Rings of {file.stem}", f"{sum(m < math.radians(3) for m in misses)} of {hotspots} within 3°", "all"


def large_photo(folder: Path) -> Row:
    folder.mkdir()
    Image.open(next(DEMO.glob("linden/panoramas/*"))).resize((12_000, 6_000)).save(folder / "a.jpg", quality=90)
    (folder / "viewpoints.csv").write_text("viewpoint,image,x,y,heading,links\na,a.jpg,0,0,0,")
    return "Importing a 72-megapixel photo", watched("import_scenes", folder, home=folder.parent / "home"), ""


def watched(*arguments: object, home: Path) -> str:
    """A command's time, and the most memory that it and its children hold at once."""
    start, before, most = time.perf_counter(), psutil.Process().cpu_times(), 0
    command: Sequence[str] = [*MANAGE, *map(str, arguments)]
    process = psutil.Popen(command, env=environment(home), stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            most = max(most, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
        except psutil.Error:
            continue
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"{arguments[0]} failed")
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{time.perf_counter() - start:.0f} s, {cpu:.0f} CPU-seconds, {most / 1e6:,.0f} MB"
