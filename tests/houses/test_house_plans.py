import csv
import json

import pytest
from PIL import Image

from tools.houses.__main__ import main
from tools.houses.folder import image_path, missing_panoramas
from tools.houses.house import seeded_house

PLAN = """
doors = [{ at = [4, 1] }]

[[rooms]]
kind = "living room"
rect = [0, 0, 4, 4]
viewpoints = [[3, 1], [3.3, 3.2]]
furniture = [{ set = "upright piano", wall = "west", at = 1 }]

[[rooms]]
kind = "bathroom"
rect = [4, 0, 11, 4]
viewpoints = [[5, 1], [7.5, 1]]
furniture = [{ set = "toilet", wall = "north", at = 5 }]
"""


def build(tmp_path, plan, *options):
    (tmp_path / "plan.toml").write_text(plan)
    main(["build", "--plan", str(tmp_path / "plan.toml"), "--out", str(tmp_path / "flat"), *options])
    with (tmp_path / "flat/viewpoints.csv").open() as file:
        rows = list(csv.DictReader(file))
    labels = json.loads((tmp_path / "flat/labels.json").read_text())["flat"]
    return [row | labels[row["viewpoint"]] for row in rows]


def test_objects_are_seen_through_doors_but_not_through_walls_or_from_afar(tmp_path):
    by_the_door, behind_the_wall, through_the_door, far_away = build(tmp_path, PLAN, "--no-render")
    assert by_the_door["objects"] == behind_the_wall["objects"] == ["piano"]
    assert through_the_door["objects"] == ["piano", "toilet"]
    assert far_away["objects"] == ["toilet"]


def test_a_plan_of_bare_rooms_gets_furniture_and_viewpoints(tmp_path):
    bare = "\n".join(line for line in PLAN.splitlines() if not line.startswith(("viewpoints", "furniture")))
    rows = build(tmp_path, bare, "--no-render")
    assert {row["room"] for row in rows} == {"living room", "bathroom"}
    assert {"couch", "toilet"} <= {name for row in rows for name in row["objects"]}
    assert {row["image"] for row in rows} == {""}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"bathroom"', '"dungeon"', "room 2: unknown kind 'dungeon'"),
        ('"toilet"', '"throne"', "room 2: unknown set 'throne'"),
        ("rect = [0, 0, 4, 4]", "", "room 1: 'rect' is missing"),
        ("[4, 0, 11, 4]", "[3, 0, 11, 4]", "room 2: it overlaps the living room"),
        ("at = 5", "at = 12", "room 2: the set 'toilet' sticks out"),
        ("[7.5, 1]", "[17.5, 1]", "room 2: viewpoint .* is outside the room"),
        ("at = [4, 1]", "at = [2, 1]", "door 1: it is not within a wall"),
        ("doors = [{ at = [4, 1] }]", "", "in the bathroom cannot be reached"),
        ("doors =", "stairs = [1, 1]\ndoors =", "the stairs .* must fit"),
        ("doors =", "door =", "unknown key 'door'"),
    ],
)
def test_a_bad_plan_names_its_fault_and_writes_nothing(tmp_path, old, new, message):
    with pytest.raises(SystemExit, match=rf"plan\.toml: .*{message}"):
        build(tmp_path, PLAN.replace(old, new), "--no-render")
    assert not (tmp_path / "flat").exists()


def test_rendering_without_the_furniture_says_what_to_install(tmp_path):
    with pytest.raises(SystemExit, match="install sweethome3d-furniture"):
        build(tmp_path, PLAN, "--furniture", str(tmp_path))
    assert not (tmp_path / "flat").exists()


def test_a_resumed_render_skips_only_the_images_of_the_right_width(tmp_path):
    house = seeded_house(0)
    done, narrow, broken = (tmp_path / image_path(viewpoint) for viewpoint in house.viewpoints[:3])
    done.parent.mkdir()
    Image.new("RGB", (128, 64)).save(done)
    Image.new("RGB", (64, 32)).save(narrow)
    broken.write_bytes(b"")
    assert missing_panoramas(house, tmp_path, 128) == house.viewpoints[1:]
