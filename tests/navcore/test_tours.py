import json
import math
import shutil
from itertools import product
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image

from navcore.errors import InputError
from navcore.formats.scene_writer import viewpoints_csv
from navcore.formats.scenes import SceneFolder
from navcore.geometry import bearing, camera_angles, wrap
from navcore.panoramas import load_panorama

COMPASS = Path(__file__).parents[1] / "data/compass"
PHOTO = COMPASS / "expected_equirectangular.jpg"
WORLD = load_panorama(SceneFolder(COMPASS)["compass"].panoramas["a"], 128)
EAST, DOWN = math.pi / 2, -0.3


def pannellum(folder):
    def node(to, yaw):
        spots = [{"type": "scene", "sceneId": to, "yaw": yaw, "pitch": math.degrees(DOWN)}, {"type": "info", "yaw": 1}]
        return {"panorama": "../../media/the%20photo.jpg", "hotSpots": spots}

    (folder / "tour.json").write_text(json.dumps({"default": {}, "scenes": {"a": node("b", 90), "b": node("a", 180)}}))


def marzipano(folder):
    ways = {"f": (0, 0), "r": (EAST, 0), "b": (math.pi, 0), "l": (-EAST, 0), "u": (0, EAST), "d": (0, -EAST)}
    for name, (face, way), row, column in product("ab", ways.items(), (0, 1), (0, 1)):
        path = folder / f"app-files/tiles/{name}/1/{face}/{row}/{column}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(WORLD.view(*way, size=128)[64 * row :, 64 * column :][:64, :64]).save(path, quality=95)
    levels = [{"tileSize": 32, "size": 32, "fallbackOnly": True}, {"tileSize": 64, "size": 128}]
    scenes = [
        {"id": name, "levels": levels, "linkHotspots": [{"yaw": yaw, "pitch": -DOWN, "target": to}]}
        for name, to, yaw in (("a", "b", EAST), ("b", "a", math.pi))
    ]
    (folder / "app-files/data.js").write_text(f"var APP_DATA = {json.dumps({'scenes': scenes}, indent=2)};\n")


def photo_sphere_viewer(folder):
    """Its correction moves east to yaw 60°; its second link is a pixel of the photo."""
    width, height = Image.open(PHOTO).size
    pixel = {"textureX": width, "textureY": height * (0.5 - DOWN / math.pi)}
    first = {
        "sphereCorrection": {"pan": "30deg"},
        "links": [{"nodeId": "b", "position": {"yaw": "60deg", "pitch": DOWN}}],
    }
    nodes = [{"id": "a", **first}, {"id": "b", "links": [{"nodeId": "a", "position": pixel}]}]
    (folder / "nodes.json").write_text(json.dumps([node | {"panorama": "the photo.jpg"} for node in nodes]))


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "lab").mkdir()
    shutil.copy(PHOTO, tmp_path / "lab/the photo.jpg")
    return tmp_path / "lab"


@pytest.mark.parametrize("write", [pannellum, marzipano, photo_sphere_viewer])
def test_a_ring_shows_what_its_hotspot_pointed_at_and_survives_being_written(lab, write):
    write(lab)
    scene = SceneFolder(lab)["lab"]
    assert not scene.scale_known and not scene.notes
    (lab / "viewpoints.csv").write_text(viewpoints_csv(scene, lambda file: str(file.path.relative_to(lab))))
    again = SceneFolder(lab)["lab"]
    assert (again.positions == scene.positions).all()
    for at, to, heading in (("a", "b", EAST), ("b", "a", math.pi)):
        ring = scene.rings[at, to]
        assert ring.elevation == pytest.approx(DOWN) and again.rings[at, to] == pytest.approx(ring)
        assert abs(wrap(bearing(scene.position(at), scene.position(to))[0] - ring.heading)) < 0.01
        assert again.panoramas[at].fingerprint() == scene.panoramas[at].fingerprint()
        for elevation in (0, 1.2, -1.2):
            seen = load_panorama(scene.panoramas[at], 128).view(ring.heading, elevation, size=96).astype(int)
            assert (np.abs(seen - WORLD.view(heading, elevation, size=96)).max(axis=2) > 110).mean() < 0.005


def test_gps_positions_give_a_tour_its_scale(lab):
    places = {"a": ("b", [10, 50]), "b": ("a", [10, 50.000045])}
    nodes = [
        {"id": n, "panorama": "the photo.jpg", "gps": at, "links": [{"nodeId": to}]} for n, (to, at) in places.items()
    ]
    (lab / "nodes.json").write_text(json.dumps({"nodes": nodes}))
    scene = SceneFolder(lab)["lab"]
    assert scene.scale_known and scene.distance("a", "b") == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize("address", ["../outside.jpg", "{outside}", "https://photos.invalid/outside.jpg"])
def test_a_tour_reads_nothing_outside_its_folder(lab, address):
    outside = shutil.copy(PHOTO, lab.parent / "outside.jpg")
    pannellum(lab)
    tour = json.loads((lab / "tour.json").read_text())
    tour["scenes"]["c"] = {"panorama": address.format(outside=outside), "hotSpots": [{"sceneId": "a", "yaw": 0}]}
    (lab / "tour.json").write_text(json.dumps(tour))
    scene = SceneFolder(lab)["lab"]
    assert scene.viewpoints == ("a", "b") and "left out c: its photo" in scene.notes[0]
    (lab / "the photo.jpg").unlink()
    with pytest.raises(InputError, match=r"none of its panoramas can be used.*not in the folder"):
        SceneFolder(lab)["lab"]


@pytest.mark.parametrize("name", ["casemate", "domus", "polytech"])
def test_every_hotspot_of_a_real_tour_becomes_a_ring(real_data, lab, name):
    nodes = json.loads(shutil.copy(real_data / f"tours/pannellum/visit_{name}.json", lab / "t.json").read_text())[
        "scenes"
    ]
    for node in nodes.values():
        Image.new("RGB", (64, 32)).save(lab / Path(unquote(node["panorama"])).name)
    scene = SceneFolder(lab)["lab"]
    for at, node in nodes.items():
        for spot in (spot for spot in node["hotSpots"] if "sceneId" in spot):
            seen = scene.rings[at, spot["sceneId"]].heading - camera_angles(scene.panoramas[at].rotation)[0]
            assert abs(wrap(seen - math.radians(spot["yaw"]))) < 1e-6
