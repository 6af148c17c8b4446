import itertools
import math
from collections import Counter

import numpy as np
import pytest

from tools.houses.catalogue import MODELS, ROOM_KINDS, SETS
from tools.houses.folder import write_seeded_house
from tools.houses.house import seeded_house
from tools.houses.labels import landmarks_of, visible_objects
from tools.houses.plan import CAMERA_HEIGHT, STOREY


@pytest.fixture(scope="module")
def houses():
    return [seeded_house(seed) for seed in range(12)]


def edges(house):
    by_id = {viewpoint.id: viewpoint for viewpoint in house.viewpoints}
    return [(first, by_id[link]) for first in house.viewpoints for link in first.links]


def level_walks(house):
    """The floor and the footsteps, 4 cm apart at most, of every edge that is not on the stairs."""
    for first, second in edges(house):
        if first.id < second.id and "stairs" not in (first.room, second.room):
            assert first.position[2] == second.position[2]
            yield int(first.position[2] // STOREY), np.linspace(first.position[:2], second.position[:2], 90).tolist()


def test_every_viewpoint_can_be_reached_and_links_run_both_ways(houses):
    for house in houses:
        pairs = {(first.id, second.id) for first, second in edges(house)}
        assert pairs == {(second, first) for first, second in pairs}
        reached = {house.viewpoints[0].id}
        while fresh := {second for first, second in pairs if first in reached} - reached:
            reached |= fresh
        assert len(reached) == len(house.viewpoints)


def test_edges_change_room_only_through_a_door(houses):
    for house in houses:
        for floor, steps in level_walks(house):
            doorways = [door.zone(0.05) for door in house.plan.doors if door.floor == floor]
            for before, after in itertools.pairwise(steps):
                if house.plan.room_at(floor, *before) is not house.plan.room_at(floor, *after):
                    assert any(doorway.contains(*after) for doorway in doorways)


def test_edges_avoid_furniture_and_the_stairwell(houses):
    for house in houses:
        obstacles = {0: [], 1: []}
        for room in house.plan.rooms:
            obstacles[room.floor] += [piece.rect for piece in room.pieces if piece.in_the_way]
            obstacles[room.floor] += [house.plan.stairs] if house.plan.stairs else []
        for floor, steps in level_walks(house):
            assert not any(rect.contains(*step) for rect in obstacles[floor] for step in steps[::3])


def test_graphs_are_as_dense_as_matterport_s(houses):
    lengths = [math.dist(first.position, second.position) for house in houses for first, second in edges(house)]
    assert 3 <= len(lengths) / sum(len(house.viewpoints) for house in houses) <= 4
    assert 1.5 <= np.median(lengths) <= 2.5


def test_a_viewpoint_is_labelled_with_the_room_it_stands_in(houses):
    for house in houses:
        for viewpoint in house.viewpoints:
            x, y, z = viewpoint.position
            if house.plan.stairs and house.plan.stairs.contains(x, y):
                assert viewpoint.room == "stairs"
                assert 0 < z - CAMERA_HEIGHT < STOREY
            else:
                assert viewpoint.room == house.plan.room_at(int(z // STOREY), x, y).kind


def test_each_room_s_defining_object_is_seen_from_inside_it(houses):
    defining = {"kitchen": "stove", "bathroom": "toilet", "office": "desk", "laundry room": "washing machine"}
    for house in houses:
        visible = visible_objects(house.plan, house.viewpoints)
        for kind in defining.keys() & {room.kind for room in house.plan.rooms}:
            assert any(defining[kind] in visible[v.id] for v in house.viewpoints if v.room == kind)


def test_houses_differ_in_floors_rooms_and_furniture(houses):
    assert {house.plan.stairs is None for house in houses} == {True, False}
    assert len({tuple(sorted(room.kind for room in house.plan.rooms)) for house in houses}) >= 10
    names = Counter(name for house in houses for name in {item.name for item in landmarks_of(house.plan)})
    assert sum(count < len(houses) for count in names.values()) >= 25


def test_a_seed_always_writes_the_same_files(tmp_path):
    def files(seed, parent):
        write_seeded_house(seed, tmp_path / parent / "house")
        return {path.name: path.read_bytes() for path in (tmp_path / parent / "house").iterdir()}

    assert files(3, "first") == files(3, "second") != files(4, "third")


def test_the_catalogue_refers_only_to_what_it_defines():
    assert {member.model for members in SETS.values() for member in members} <= MODELS.keys()
    wishes = [wish for kind in ROOM_KINDS.values() for wish in (*kind.needs, *kind.extras)]
    assert {name.rstrip("*") for wish in wishes for name in wish.split("|")} <= SETS.keys()
