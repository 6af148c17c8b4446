from pathlib import Path

import pytest

from tools.houses.credits import credits_for
from tools.houses.folder import missing_panoramas, write_scene
from tools.houses.house import planned_house
from tools.houses.planfile import read_plan

ROOT = Path(__file__).parents[2]
LINDEN = ROOT / "navstudy/demo/linden"


@pytest.fixture(scope="module")
def house():
    return planned_house(read_plan(ROOT / "tools/houses/plans/linden.toml"))


def test_the_committed_files_are_what_the_plan_builds(house, tmp_path):
    write_scene(house, tmp_path / "linden", images=True)
    for name in ("viewpoints.csv", "labels.json", "objects.json"):
        assert (LINDEN / name).read_text() == (tmp_path / "linden" / name).read_text()
    assert (LINDEN / "CREDITS.md").read_text(encoding="utf-8") == credits_for(house.plan)


def test_the_demo_has_about_forty_viewpoints_in_many_rooms_on_two_floors(house):
    rooms = {viewpoint.room for viewpoint in house.viewpoints}
    assert 38 <= len(house.viewpoints) <= 44
    assert "stairs" in rooms
    assert len(rooms - {"stairs"}) >= 8


def test_every_viewpoint_has_a_full_size_panorama_and_the_demo_stays_small(house):
    assert missing_panoramas(house, LINDEN, 3072) == []
    assert len(list((LINDEN / "panoramas").iterdir())) == len(house.viewpoints)
    assert sum(path.stat().st_size for path in LINDEN.rglob("*") if path.is_file()) < 14e6
