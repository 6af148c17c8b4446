import json
import math
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.geometry import camera_angles, camera_rotation
from navcore.panoramas import load_panorama
from navcore.processes import in_processes
from navcore.scenes import Labels, Sighting
from navcore.tiles import cut_tiles, stored_source, tiled_source

COMPASS = Path(__file__).parents[1] / "data/compass"
BROUGHT = Path(__file__).parents[1] / "data/scenes"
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
    (tmp_path / "lab/photos").mkdir(parents=True)
    Image.fromarray(np.roll(pixels, -pixels.shape[1] // 4, axis=1)).save(tmp_path / "lab/photos/east.png")
    scene = table(tmp_path, f"viewpoint,x,y,links,image,{column}\na,0,0,,Photos\\East.PNG,{heading}")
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
        ("viewpoint,x,y,links,image,heading\na,0,0,,../a.jpg,0", "outside the folder"),
        ("viewpoint,x,y,links,image,heading\na,0,0,,/photos/a.jpg,0", "outside the folder"),
        ("viewpoint,x,y,links,image,heading\na,0,0,,C:\\a.jpg,0", "outside the folder"),
        ("viewpoint,x,y,links,image,heading\na,0,0,,http://photos.invalid/a.jpg,0", "nothing is fetched"),
        ("viewpoint,x,y,links,image,heading,pitch\na,0,0,,a.jpg,0,2", "pitch_degrees or pitch_radians"),
        (CLEAN.replace("1.25", "NaN"), "line 3: x should be a number"),
        (CLEAN.replace("1.25", "-inf"), "line 3: x should be a number"),
        (CLEAN.replace(",z,", ",z (yd),"), "z_yd states no unit that is known"),
        (CLEAN.replace("x,y", "x (cm),y (cm)"), "x_cm states its unit and z does not"),
        ("viewpoint,x,y,links\na,10,50,b\nb,10,50.000036,", r"0\.000036 m apart.*probably longitude and latitude"),
        ("viewpoint,x,y,links\na,0,0,b\nb,0,400,", r"probably centimetres.*x \(cm\)"),
        ("viewpoint,x,y,links\na,0,0,b\nb,0,2500,", r"probably millimetres.*x \(mm\)"),
        ("viewpoint,x,y,height,links\na,0,0,150,b\nb,0,400,150,", r"centimetres.*height \(cm\)"),
        ("viewpoint,x,y,z,links\na,0,0,150,b\nb,0,2,450,", r"climbs 300 m.*z \(cm\)"),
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


@pytest.mark.parametrize(
    ("header", "top"),
    [
        ("X,Y,Z (m)", "0,2,3"),
        ("X (m),Y [metres],z in meters", "0,2,3"),
        ("x_cm,y_cm,z_mm", "0,200,3000"),
        ("x (ft),y (ft),z (in)", "0,6.5617,118.11"),
        ("lon,lat,z", "0,0.000017986,3"),
    ],
)
def test_a_column_may_state_its_unit(tmp_path, header, top):
    scene = table(tmp_path, f"Viewpoint,{header},Links\nfoot,0,0,0,top\ntop,{top},")
    assert scene.distance("foot", "top") == pytest.approx(3.6056, abs=1e-3)


def test_stated_metres_are_believed_and_ignored_columns_are_named(tmp_path, caplog):
    assert table(tmp_path, "viewpoint,x (m),y (m),links,Taken by\na,0,0,b,me\nb,0,400,,").distance("a", "b") == 400
    assert "ignored the columns taken_by" in caplog.text
    assert len(SceneFolder(BROUGHT)["photo"].panoramas) == 2


def test_labels_that_match_nothing_are_named():
    notes = SceneFolder(BROUGHT, BROUGHT / "names.json")["lab"].notes
    assert "does not have: Door, hall.jpg" in notes[0] and "ignored the keys object, room_type" in notes[1]


def test_rooms_and_sightings_from_two_files_are_merged(tmp_path):
    (tmp_path / "rooms.json").write_text('{"lab": {" door ": {"Room": "Porch"}}}')
    (tmp_path / "bearings.json").write_text('{"lab": {"door": [["Sink", 1.5, -0.5]]}}')
    scene = SceneFolder(BROUGHT, [tmp_path / "rooms.json", tmp_path / "bearings.json"])["lab"]
    assert scene.labels == {"door": Labels("porch", (), (Sighting("sink", 1.5, -0.5),))}


def horizon(source, heading):
    """The elevation in degrees at which the blue sky meets the ground."""
    column = load_panorama(source).view(heading, size=200)[:, 100].astype(int)
    return math.degrees(math.atan((100 - (column[:, 2] > column[:, 0]).sum()) / 100))


def test_a_tilted_photo_is_levelled_by_its_tags_unless_columns_say_otherwise(tmp_path):
    source = SceneFolder(BROUGHT)["tilted"].panoramas["a"]
    assert [horizon(source, heading) for heading in (0, 1, 3)] == pytest.approx([0, 0, 0], abs=1)
    shutil.copytree(BROUGHT / "tilted", tmp_path / "lab")
    scene = table(tmp_path, "viewpoint,x,y,links,image,heading,pitch (°),roll (°)\na,0,0,,p.jpg,0,0,10")
    assert [horizon(scene.panoramas["a"], heading) for heading in (0, math.pi / 2)] == pytest.approx([-20, -10], abs=1)


@pytest.mark.parametrize("name", ["half", "band"])
def test_a_cropped_photo_is_placed_as_its_tags_say(name):
    panorama = load_panorama(SceneFolder(BROUGHT)[name].panoramas["a"])
    row = panorama.view(math.pi / 4, 0.1, size=200)[100].astype(int)
    assert np.flatnonzero(row[:, 0] - row[:, 1] > 150).mean() == pytest.approx(99.5, abs=1)


def test_two_circles_are_refused_whatever_the_file_is_called(tmp_path):
    scene = table(tmp_path, "viewpoint,x,y,links,image,heading\na,0,0,,a.jpg,0")
    shutil.copy(BROUGHT / "raw/p.insp", tmp_path / "lab/a.jpg")
    with pytest.raises(InputError, match="is unstitched"):
        load_panorama(scene.panoramas["a"])
    banded = np.asarray(Image.open(BROUGHT / "tilted/p.jpg")).copy()
    banded[:70] = banded[-70:] = 0
    Image.fromarray(banded).save(tmp_path / "lab/a.jpg")
    assert load_panorama(scene.panoramas["a"]).pixels.shape == banded.shape


@settings(derandomize=True, max_examples=50)
@given(st.floats(-7, 7), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_a_rotation_survives_being_written_as_angles(heading, elevation, roll):
    rotation = camera_rotation(heading, elevation, roll)
    assert np.allclose(camera_rotation(*camera_angles(rotation)), rotation)


def test_identical_copies_of_a_graph_are_one_scene_and_different_ones_are_refused(tmp_path):
    for dataset in ("R2R", "SOON"):
        shutil.copytree(COMPASS / "connectivity", tmp_path / dataset)
    assert list(SceneFolder(tmp_path)) == ["compass"]
    (tmp_path / "SOON/compass_connectivity.json").write_text("[]")
    with pytest.raises(InputError, match="two different scenes named compass"):
        SceneFolder(tmp_path)


def test_images_without_graphs_are_told_where_the_graphs_go():
    with pytest.raises(InputError, match=r"images of compass but no graph.*data/connectivity"):
        SceneFolder(COMPASS / "data")


@pytest.mark.parametrize("lost", ["3-1-1.webp", "preview.webp", "original-0.jpg", "panorama.json"])
def test_cutting_again_restores_a_lost_file_and_the_original_is_kept(tmp_path, lost):
    source = SceneFolder(BROUGHT)["half"].panoramas["a"]
    folder, grid = cut_tiles(source, tmp_path)
    before = {file.name: file.read_bytes() for file in (tmp_path / folder).iterdir()}
    (tmp_path / folder / lost).unlink()
    assert cut_tiles(source, tmp_path) == (folder, grid)
    assert {file.name: file.read_bytes() for file in (tmp_path / folder).iterdir()} == before
    assert stored_source(tmp_path / folder, grid).fingerprint() == source.fingerprint()


class Fatal:
    """Ends the process that unpickles it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_process_that_dies_costs_only_the_item_that_killed_it():
    first, fatal, last = in_processes(abs, [-1, Fatal(), -3], memory=1)
    assert (first, last) == (1, 3) and "died" in str(fatal)
