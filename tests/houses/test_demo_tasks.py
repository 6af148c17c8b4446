"""The demo's instructions say "turn left" or "turn right" at every bend of 60 degrees or more, and nowhere else."""

import csv
import itertools
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from tools.houses.catalogue import MODELS, ROOM_KINDS

DEMO = Path(__file__).parents[2] / "navstudy/demo"
TASKS = json.loads((DEMO / "tasks.json").read_text())
(PRACTICE,) = json.loads((DEMO / "practice.json").read_text())
LABELS = json.loads((DEMO / "linden/labels.json").read_text())["linden"]
OBJECTS = json.loads((DEMO / "linden/objects.json").read_text())
ROWS = {row["viewpoint"]: row for row in csv.DictReader((DEMO / "linden/viewpoints.csv").read_text().splitlines())}
POSITIONS = {viewpoint: np.array([float(row[axis]) for axis in "xyz"]) for viewpoint, row in ROWS.items()}
NOUNS = {model.name for model in MODELS.values() if model.name} | ROOM_KINDS.keys() | {"stairs"}

each_task = pytest.mark.parametrize("task", [*TASKS, PRACTICE], ids=lambda task: task["instr_id"])


def length(path):
    return sum(math.dist(POSITIONS[first], POSITIONS[second]) for first, second in itertools.pairwise(path))


def corrected(task, spans):
    text = task["instruction"]
    for span in reversed(spans):
        text = text[: span["start"]] + span["corrections"][0] + text[span["end"] :]
    return text.lower()


def steps(task):
    return [(POSITIONS[a], POSITIONS[b] - POSITIONS[a]) for a, b in itertools.pairwise(task["path"])]


def turns(task):
    headings = [task["heading"], *(math.atan2(step[0], step[1]) for _, step in steps(task))]
    bends = [math.remainder(after - before, math.tau) for before, after in itertools.pairwise(headings)]
    return ["right" if bend > 0 else "left" for bend in bends if abs(bend) >= math.radians(60)]


def sides_passed(task, name):
    for item, (start, step) in itertools.product(OBJECTS, steps(task)):
        offset = item["position"] - start
        if item["name"] == name and np.linalg.norm(offset) < 3 and offset[:2] @ step[:2] > 0:
            yield "left" if np.cross(step, offset)[2] > 0 else "right"


def contradictions(task, text):
    """What in the text disagrees with the route's turns, its climb, or the rooms and objects along it."""
    labels = [LABELS[viewpoint] for viewpoint in task["path"]]
    present = {name for label in labels for name in (label["room"], *label["objects"])}
    noun = "|".join(sorted(NOUNS, key=len, reverse=True))
    found = [
        name
        for name in re.findall(rf"\b({noun})s?\b", text)
        if not any(name in other.split() or name == other for other in present)
    ]
    if re.findall(r"turn (left|right)", text) != turns(task):
        found.append("turns")
    climb = sum(step[2] for _, step in steps(task))
    found += [way for way in re.findall(r"(up|down) the stairs", text) if climb * (1 if way == "up" else -1) < 1]
    sides = re.findall(rf"({noun}) on your (left|right)", text)
    return found + [(name, side) for name, side in sides if side not in sides_passed(task, name)]


@each_task
def test_a_route_is_a_shortest_walk_along_links(task):
    weights = [[length([a, b]) * (b in ROWS[a]["links"].split()) for b in ROWS] for a in ROWS]
    start, goal = (list(ROWS).index(task["path"][end]) for end in (0, -1))
    assert all(second in ROWS[first]["links"].split() for first, second in itertools.pairwise(task["path"]))
    assert length(task["path"]) == pytest.approx(shortest_path(np.array(weights), indices=start)[goal])
    assert 0 <= task["heading"] < math.tau


@each_task
def test_a_corrected_instruction_agrees_with_its_route(task):
    assert contradictions(task, corrected(task, task["gold_spans"])) == []


def test_each_planted_error_alone_contradicts_its_route():
    for task in TASKS:
        for span in task["gold_spans"]:
            others = [other for other in task["gold_spans"] if other is not span]
            assert contradictions(task, corrected(task, others)), task["instr_id"]


def test_gold_spans_cover_whole_words():
    for task in TASKS:
        words = list(re.finditer(r"\w+", task["instruction"]))
        for span in task["gold_spans"]:
            assert span["start"] in [word.start() for word in words]
            assert span["end"] in [word.end() for word in words]


def test_the_tasks_are_long_varied_and_mostly_flawed():
    assert len({tuple(task["path"]) for task in TASKS}) == len({task["instr_id"] for task in TASKS}) >= 20
    assert all(5 <= len(task["path"]) <= 8 and length(task["path"]) >= 6 for task in TASKS)
    assert sum(any(LABELS[viewpoint]["room"] == "stairs" for viewpoint in task["path"]) for task in TASKS) >= 5
    assert 0.6 <= sum(bool(task["gold_spans"]) for task in TASKS) / len(TASKS) <= 0.75


def test_the_practice_task_is_short_and_correct_but_needs_a_walk():
    assert len(PRACTICE["path"]) in (3, 4)
    assert length(PRACTICE["path"]) > 3.5
    assert PRACTICE["gold_spans"] == []
