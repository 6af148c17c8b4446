import json
import math
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.panoramas import load_panorama
from navcore.tiles import cut_tiles, tiled_source

COMPASS = Path(__file__).parents[1] / "data/compass"
SKYBOXES = "data/v1/scans/compass/matterport_skybox_images"
CLEAN = "viewpoint,x,y,z,links\na,0,0,1.5,b\nb,1.25,-2,1.5,a c\nc,3,4,1.5,\n"


def table(tmp_path, text):
    (tmp_path / "lab").mkdir(exist_ok=True)
    (tmp_path / "lab/viewpoints.csv").write_bytes(text.encode())
    return SceneFolder(tmp_path)["lab"]


def differences_from_the_world(source):
    """For each of several directions, the share of pixels that differ from viewpoint a's, whose pose is the world's."""
    truth, panorama = load_panorama(SceneFolder(COMPASS)["compass"].panoramas["a"], 256), load_panorama(source, 256)
    directions = [(heading, 0) for heading in np.arange(4) * math.pi / 2] + [(0.7, 0.9), (4, -0.9)]
    views = [(truth.view(*way, fov=1.2).astype(int), panorama.view(*way, fov=1.2)) for way in directions]
    return [(np.abs(a - b).max(axis=2) > 110).mean() for a, b in views]


@pytest.mark.parametrize("viewpoint", "abcd")
def test_tiles_show_the_same_world_whatever_the_pose(tmp_path, viewpoint):
    folder, grid = cut_tiles(SceneFolder(COMPASS)["compass"].panoramas[viewpoint], tmp_path)
    assert max(differences_from_the_world(tiled_source(tmp_path / folder, grid))) < 0.002


@pytest.mark.parametrize("packing", ["strip", "zip"])
def test_strips_and_zip_archives_are_read_like_loose_faces(tmp_path, packing):
    root = shutil.copytree(COMPASS, tmp_path / "matterport")
    faces = sorted((root / SKYBOXES).glob("d_*"))
    if packing == "strip":
        Image.fromarray(np.hstack([Image.open(face) for face in faces])).save(root / SKYBOXES / "d_skybox_small.jpg")
    else:
        with zipfile.ZipFile(root / f"{SKYBOXES}.zip", "w") as archive:
            for face in faces:
                archive.write(face, f"compass//matterport_skybox_images/{face.name}")
    for face in faces:
        face.unlink()
    assert max(differences_from_the_world(SceneFolder(root)["compass"].panoramas["d"])) < 0.002


@pytest.mark.parametrize(("column", "heading"), [("heading_degrees", 90), ("heading", math.pi / 2)])
def test_a_photo_taken_facing_east_is_turned_to_face_the_world(tmp_path, column, heading):
    pixels = np.asarray(Image.open(COMPASS / "expected_equirectangular.jpg"))
    Image.fromarray(np.roll(pixels, -pixels.shape[1] // 4, axis=1)).save(tmp_path / "east.png")
    scene = table(tmp_path, f"viewpoint,x,y,links,image,{column}\na,0,0,,..\\east.png,{heading}")
    assert max(differences_from_the_world(scene.panoramas["a"])) < 0.002


def test_tiles_that_exist_are_not_cut_again(tmp_path):
    source = SceneFolder(COMPASS)["compass"].panoramas["a"]
    folder, grid = cut_tiles(source, tmp_path)
    (tmp_path / folder / "preview.webp").write_text("kept")
    assert cut_tiles(source, tmp_path) == (folder, grid)
    assert (tmp_path / folder / "preview.webp").read_text() == "kept"


@pytest.mark.parametrize(("size", "cause"), [((300, 200), "twice as wide as high"), (None, "not a whole JPEG")])
def test_a_bad_photo_is_named_and_leaves_nothing(tmp_path, size, cause):
    scene = table(tmp_path, "viewpoint,x,y,links,image,heading\na,0,0,,a.jpg,0")
    Image.new("RGB", size).save(tmp_path / "lab/a.jpg") if size else (tmp_path / "lab/a.jpg").write_text("words")
    with pytest.raises(InputError, match=rf"a\.jpg: .*{cause}"):
        cut_tiles(scene.panoramas["a"], tmp_path / "tiles")
    assert not list((tmp_path / "tiles").iterdir())


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Our lab, first floor\n\n Viewpoint , X , Y , Z , Links \n,,,,\n" + CLEAN.partition("\n")[2] + "\n\n",
        CLEAN.replace("a c", '"a, c"'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    scene = table(tmp_path, saved)
    assert scene.positions.tolist() == [[0, 0, 1.5], [1.25, -2, 1.5], [3, 4, 1.5]]
    assert (scene.viewpoints, scene.links) == (("a", "b", "c"), ((1,), (0, 2), (1,)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("links", "edges"), "no column named links"),
        (CLEAN.replace("a c", "a q"), "line 3: links to q"),
        (CLEAN.replace("1.25", "near"), "line 3: x should be a number"),
        (CLEAN.replace("a c", "a,c"), "line 3: has more cells"),
        (CLEAN + "Total,4.25,2,4.5,", "line 5: viewpoint Total is linked to no other"),
        (CLEAN + "a,9,9,9,", "viewpoint a appears twice"),
        ("viewpoint,x,y,links,image,heading\na,0,0,,a.jpg,260", "probably degrees.*heading_degrees"),
    ],
)
def test_a_bad_table_says_where_and_why(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"viewpoints\.csv: .*{cause}"):
        table(tmp_path, text)


def test_an_excluded_viewpoint_is_no_part_of_the_graph(tmp_path):
    entries = json.loads((COMPASS / "connectivity/compass_connectivity.json").read_text())
    entries[1]["included"] = False
    (tmp_path / "cut_connectivity.json").write_text(json.dumps(entries))
    scene = SceneFolder(tmp_path)["cut"]
    assert (scene.viewpoints, scene.links, scene.distance("a", "c")) == (("a", "c", "d"), ((), (2,), (1,)), math.inf)


def test_all_real_graphs_load_with_their_labels_and_their_edgeless_viewpoints(real_scenes):
    assert len(real_scenes) == 90
    assert sum(not near for scene in real_scenes.values() for near in scene.links) == 8
    assert real_scenes["17DRP5sb8fy"].labels["50c241453dfd45c1ba95b5d7191982ef"].room == "bedroom"
