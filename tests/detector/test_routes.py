import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.geometry import camera_rotation
from navcore.scenes import Scene
from navmodels.grounding.mentions import Mentions, tally
from navmodels.language.actions import find_actions
from navmodels.language.grammar import describe
from navmodels.language.landmarks import LANDMARKS
from navmodels.language.surroundings import Placed
from navmodels.routes import GEOMETRY_SIZE, Route


def test_turns_are_positive_to_the_right_and_the_first_depends_on_the_starting_heading(flat):
    assert np.degrees(Route(flat, range(6), math.pi / 2).turns) == pytest.approx([-90, 0, 0, 90, 0, 0])


@given(st.floats(0, math.tau))
def test_a_route_looks_the_same_however_the_building_is_turned(flat, angle):
    right, _, forward = camera_rotation(angle).T
    positions = flat.positions @ np.array([right, forward, [0, 0, 1]])
    turned = Scene("turned", flat.viewpoints, positions, flat.heights, flat.links)
    geometry = Route(flat, range(6), 0.4).geometry()
    assert geometry.shape == (6, GEOMETRY_SIZE)
    assert Route(turned, range(6), 0.4 + angle).geometry() == pytest.approx(geometry, abs=1e-5)


def test_what_lies_east_is_on_the_right_on_arriving_northwards_and_ahead_on_leaving_eastwards(flat):
    presence = np.zeros((6, 9, 1), np.float32)
    presence[3, [0, 3]] = 1
    assert Route(flat, range(6), 0).oriented(presence)[3, 0].tolist() == [1, 1, 0, 0, 0, 0, 0, 1, 0]


@given(st.integers())
def test_the_grammar_says_only_what_is_true_of_the_route(flat, seed):
    objects = [Placed("painting", "hallway", (-1, 3, 1.5)), Placed("piano", "library", (9, 9, 1))]
    meanings = {
        action.meaning for action in find_actions(describe(Route(flat, range(6), 0), objects, random.Random(seed)))
    }
    assert {landmark for _, landmark in meanings} <= {
        "",
        "room",
        "door",
        "archway",
        "corner",
        "wall",
        "bedroom",
        "hallway",
        "kitchen",
        "painting",
    }
    assert not meanings & {
        ("turn:left", ""),
        ("side:right", "painting"),
        ("move:into", "bedroom"),
        ("move:out", "kitchen"),
    }


def test_mentions_are_recalled_where_they_were_said_but_never_to_the_route_that_said_them(flat):
    route, piano = Route(flat, range(6), 0), LANDMARKS.index("piano")
    counts = tally(route, [find_actions("Go straight. Turn right. Stop by the piano.")])
    mentions = Mentions.of([(route, counts)])
    start, *_, goal = mentions.along(route)[:, piano, 0]
    assert goal > 0.5 > 0.05 > start
    assert not mentions.along(route, counts).any()
