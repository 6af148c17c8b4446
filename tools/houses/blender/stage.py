"""Builds a plan in Blender: the building, its furniture, the garden and the light."""

import math
import random
from collections import defaultdict
from pathlib import Path

import bpy

from tools.houses.blender import materials
from tools.houses.blender.furniture import Furniture
from tools.houses.blender.meshes import box_mesh, place
from tools.houses.catalogue import MODELS, ROOM_KINDS
from tools.houses.geometry import Box, Rect
from tools.houses.plan import CEILING, HALF_WALL, STOREY, Piece, Plan, Room
from tools.houses.structure import shell, trim
from tools.houses.walls import walls_of

WATTS_PER_SQUARE_METRE = 2.2


def build_stage(plan: Plan, libraries: Path) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    footprint = Rect.enclosing(room.rect for room in plan.rooms)
    by_material = defaultdict(list)
    for box in [*shell(plan), *trim(plan), Box(footprint.grown(200), -0.3, -0.1, "lawn")]:
        by_material[box.material].append(box)
    for name, boxes in by_material.items():
        place(box_mesh(boxes, materials.named(name)))
    furniture = Furniture(libraries, plan.seed)
    for room in plan.rooms:
        for piece in room.pieces:
            furniture.add(piece, room.floor * STOREY)
        _light(plan, room)
    _hang_curtains(plan, furniture)
    _plant_garden(footprint, furniture, random.Random(plan.seed))
    _daylight()


def _hang_curtains(plan: Plan, furniture: Furniture) -> None:
    width, depth, _ = MODELS["curtain"].size
    for wall in walls_of(plan):
        if ROOM_KINDS[wall.room.kind].tiled or wall.room.kind == "gym":
            continue
        facing = (90 if wall.axis else 0) + (0 if wall.inward > 0 else 180)
        for start, end, _, _ in (o for o in wall.openings if o.is_window and o.end - o.start > 1.2):
            for at in (start - 0.1, end + 0.1):
                rect = wall.rect(at - width / 2, at + width / 2, HALF_WALL + 0.05, HALF_WALL + 0.05 + depth)
                furniture.add(Piece("curtain", *rect.centre, 0.15, facing), wall.room.floor * STOREY)
            rod = wall.box((start - 0.35, end + 0.35), (HALF_WALL + 0.08, HALF_WALL + 0.11), (2.49, 2.52), "frame")
            place(box_mesh([rod], materials.named(rod.material)))


def _plant_garden(footprint: Rect, furniture: Furniture, rng: random.Random) -> None:
    for model, distance, spacing in (("hedge", 5.5, 1.7), ("poplar", 7, 5.0), ("tree", 11, 5.5)):
        ring = footprint.grown(distance)
        corners = [(ring.x0, ring.y0), (ring.x1, ring.y0), (ring.x1, ring.y1), (ring.x0, ring.y1)]
        for side, ((x0, y0), (x1, y1)) in enumerate(zip(corners, corners[1:] + corners[:1], strict=True)):
            count = round(math.dist((x0, y0), (x1, y1)) / spacing)
            for index in range(count):
                along = (index + (0 if model == "hedge" else rng.uniform(-0.3, 0.3))) / count
                facing = 90 * side if model == "hedge" else rng.randrange(360)
                furniture.add(Piece(model, x0 + (x1 - x0) * along, y0 + (y1 - y0) * along, 0, facing), -0.1)


def _light(plan: Plan, room: Room) -> None:
    """Soft unseen lamps well below the ceiling light the walls evenly; the fittings above them are only for show."""
    x0, y0, x1, y1 = room.rect
    if plan.stairs and room.rect.overlaps(plan.stairs):
        x0, x1 = max((x0, plan.stairs.x0), (plan.stairs.x1, x1), key=lambda span: span[1] - span[0])
    count = math.ceil(max(x1 - x0, y1 - y0) / min(x1 - x0, y1 - y0) / 1.7)
    for index in range(count):
        along = (index + 0.5) / count
        x, y = (x0 + (x1 - x0) * along, (y0 + y1) / 2) if x1 - x0 > y1 - y0 else ((x0 + x1) / 2, y0 + (y1 - y0) * along)
        lamp = bpy.data.lights.new("lamp", "POINT")
        lamp.energy, lamp.color = WATTS_PER_SQUARE_METRE * (room.rect.area + 4) / count, (1, 0.98, 0.96)
        lamp.shadow_soft_size = 0.3
        lamp.cycles.use_multiple_importance_sampling = False
        instance = place(lamp, (x, y, room.floor * STOREY + 1.8))
        instance.visible_camera = instance.visible_glossy = False
        if not any(piece.model == "chandelier" for piece in room.pieces):
            top = room.floor * STOREY + CEILING
            bpy.ops.mesh.primitive_uv_sphere_add(radius=0.2, location=(x, y, top), scale=(1, 1, 0.4))
            bpy.context.object.data.materials.append(materials.named("light"))


def _daylight() -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.use_nodes = True
    world.cycles.sampling_method = "NONE"
    background = world.node_tree.nodes["Background"].inputs
    background["Color"].default_value = materials.linear("#cfe4ff")
    background["Strength"].default_value = 1.7
    sun = bpy.data.lights.new("sun", "SUN")
    sun.energy, sun.color, sun.angle = 4, (1, 0.95, 0.86), math.radians(1.5)
    place(sun).rotation_euler = (math.radians(48), 0, math.radians(-35))
