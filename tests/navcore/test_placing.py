import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from navcore.formats.scenes import SceneFolder
from navcore.formats.tags import tagged_photo
from navcore.geometry import bearing, camera_angles, camera_rotation, wrap
from navcore.images import ImageFile, PanoramaSource
from navcore.panoramas import load_panorama
from navcore.placing.doubts import doubts
from navcore.placing.draft import Draft, Link, Mark, Viewpoint, span
from navcore.placing.fitting import fit, join, measure
from navcore.placing.layout import Bearing, Problem, solve
from navcore.placing.levelling import levelled
from tests.support.commands import run

LINDEN = SceneFolder(Path(__file__).parents[2] / "navstudy/demo")["linden"]
SQUARE = {"a": (0, 0, 1.0), "b": (0, 3, -2.0), "c": (4, 3, 0.5), "d": (4, 0, 3.0)}  # x, y and heading


def click(origin, target, by="click"):
    (x, y, turn), (there_x, there_y, _) = SQUARE[origin], SQUARE[target]
    heading, elevation = bearing((x, y, 1.5), (there_x, there_y, 0))
    return Mark(origin=origin, target=target, heading=heading - turn, elevation=elevation, by=by)


def length(draft, first, second):
    return span(draft.viewpoints[draft.index[first]], draft.viewpoints[draft.index[second]])


def test_photos_are_placed_by_what_they_show_and_the_others_are_named(tmp_path):
    folder, near = tmp_path / "lab", {"ve7d63c0": 300, "ve27ad8b": 1500, "v07ebdb4": 2900, "v130c800": 0}
    folder.mkdir()
    for at, shift in near.items():  # three in the living room, and one in the gym upstairs
        pixels = np.asarray(Image.open(LINDEN.panoramas[at].files[0].path))
        Image.fromarray(np.roll(pixels, -shift, axis=1)).save(folder / f"{at}.jpg", quality=90)
    (folder / "broken.jpg").write_text("words")
    (folder / "viewpoints.csv").write_text("measured with a tape")
    said = run("place_photos", folder, home=tmp_path / "home").stderr
    assert "broken.jpg: is not a whole" in said and "no other photo enough: v130c800.jpg" in said
    assert (folder / "viewpoints.1.csv").read_text() == "measured with a tape"
    assert (folder / "viewpoints.csv").read_text().startswith("viewpoint,image,x,y,z,heading_degrees,links")
    scene = SceneFolder(folder)["lab"]
    assert len(scene.viewpoints) == 3 and all(scene.links)
    for at in scene.viewpoints:
        for to in scene.neighbours(at):
            seen = bearing(scene.position(at), scene.position(to))[0] - camera_angles(scene.panoramas[at].rotation)[0]
            true = bearing(LINDEN.position(at), LINDEN.position(to))[0] - near[at] / 3072 * math.tau
            assert abs(wrap(seen - true)) < math.radians(2)
            assert scene.distance(at, to) == pytest.approx(LINDEN.distance(at, to), abs=0.1)


def test_real_photos_that_barely_overlap_are_not_guessed_at(real_data, tmp_path):
    for name in ("bath", "bedroom", "waiting"):
        shutil.copy(real_data / f"tours/scenes/domus/{name}.jpg", tmp_path)
    assert "no two of its photos overlap" in run("place_photos", tmp_path, home=tmp_path / ".home", ok=False).stderr
    assert not (tmp_path / "viewpoints.csv").exists()


def test_a_tilted_photo_is_levelled_by_its_upright_edges():
    files = tagged_photo(ImageFile(LINDEN.panoramas["v80bb2eb"].files[0].path)).files
    tilted = PanoramaSource("equirectangular", files, tuple(camera_rotation(0, 0.04, -0.05).ravel()))
    assert camera_angles(levelled(load_panorama(tilted, 512)).rotation)[1:] == pytest.approx((0, 0), abs=0.008)


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_the_solver_recovers_any_layout_despite_one_wrong_bearing(seed):
    random = np.random.default_rng(seed)
    points = np.array([(x, y, 0) for x in range(4) for y in range(3)]) * 2.5 + random.uniform(-0.6, 0.6, (12, 3)) * [
        1,
        1,
        0,
    ]
    turns, gaps = random.uniform(0, 7, 12), np.linalg.norm(points[:, None] - points, axis=2)
    bearings = [
        Bearing(a, b, bearing(points[a], points[b])[0] - turns[a] + random.normal(0, 0.005), 0.01, gaps[a, b] / 1.5)
        for a, b in np.argwhere((gaps > 0) & (gaps < 4))
    ]
    layout = solve(Problem(12, [*bearings, Bearing(0, 11, 1.0, 0.009), Bearing(11, 0, 2.0, 0.009)]))
    assert np.abs(np.linalg.norm(layout.poses[:, None, :2] - layout.poses[:, :2], axis=2) - gaps).max() < 0.2


def test_clicks_on_the_floor_place_photos_in_metres_and_put_the_rings():
    draft = Draft(viewpoints=[Viewpoint(name=name) for name in SQUARE])
    for first, second in ("ab", "cd", "bc"):
        join(draft, click(first, second), click(second, first))
    assert length(draft, "a", "c") == pytest.approx(5, abs=0.01) and length(draft, "a", "d") == pytest.approx(
        4, abs=0.01
    )
    assert not doubts(draft)
    scene = draft.scene("lab", {}, {})
    heading, elevation = bearing(scene.position("b"), scene.position("c") - [0, 0, 1.5])
    assert scene.rings["b", "c"] == pytest.approx((wrap(heading), elevation), abs=0.01)


def test_bearings_alone_need_one_distance_and_a_loop_gives_the_rest():
    pairs = ["ab", "bc", "cd", "da", "ac"]
    marks = [click(*ends, by="tour") for pair in pairs for ends in (pair, pair[::-1])]
    draft = Draft(
        viewpoints=[Viewpoint(name=n) for n in SQUARE], links=[Link(ends=tuple(p)) for p in pairs], marks=marks
    )
    fit(draft)
    assert [doubt.kind for doubt in doubts(draft)] == ["scale"]
    assert measure(draft, "a", "b", 3)
    assert length(draft, "a", "c") == pytest.approx(5, abs=0.1) and not doubts(draft)
    assert not measure(draft, "c", "d", 3.2)
    fit(draft)
    assert (length(draft, "a", "b"), length(draft, "c", "d")) == pytest.approx((3, 3.2), abs=0.01)


def test_islands_long_links_and_bearings_that_disagree_are_pointed_out():
    draft = Draft(viewpoints=[Viewpoint(name=name) for name in [*SQUARE, "loose"]])
    for first, second in ("ab", "bc", "cd"):
        join(draft, click(first, second), click(second, first))
    draft.viewpoints[3].x += 30
    draft.viewpoints[3].y += 30
    draft.viewpoints.append(Viewpoint(name="shed", placed=True))
    assert [(doubt.kind, set(doubt.viewpoints)) for doubt in doubts(draft)] == [
        ("unplaced", {"loose"}),
        ("island", {"shed"}),
        ("long", {"c", "d"}),
        ("disagreement", {"c", "d"}),
    ]
