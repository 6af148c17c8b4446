"""Turns boxes into Blender objects."""

import itertools
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from tools.houses.geometry import Box
from tools.houses.textures import TILE

# Corners are numbered by the bits x, y, z. Each face lists its corners and the two axes that carry its texture.
FACES = (
    ((0, 1, 3, 2), (1, 2)),
    ((4, 6, 7, 5), (1, 2)),
    ((0, 4, 5, 1), (0, 2)),
    ((2, 3, 7, 6), (0, 2)),
    ((0, 2, 6, 4), (0, 1)),
    ((1, 5, 7, 3), (0, 1)),
)


def place(data: Any, location: tuple[float, float, float] = (0, 0, 0)) -> Any:
    """Adds an object that shows a mesh, a light or a camera."""
    instance = bpy.data.objects.new(data.name, data)
    instance.location = location
    bpy.context.scene.collection.objects.link(instance)
    return instance


def box_mesh(boxes: Iterable[Box], material: Any, *, stretch: bool = False) -> Any:
    """One mesh of many boxes. Its texture tiles in world space, or with `stretch` covers each face once."""
    unit = np.array(list(itertools.product((0, 1), repeat=3)))
    vertices: list[list[float]] = []
    faces, uvs = [], []
    for box in boxes:
        corners = np.where(unit, box.bounds[3:], box.bounds[:3]).astype(float)
        corners[:, 2] += box.rise * unit[:, 1]
        coordinates = unit if stretch else corners / TILE
        for face, axes in FACES:
            faces.append([len(vertices) + corner for corner in face])
            uvs.append(coordinates[np.ix_(face, axes)])
        vertices += corners.tolist()
    mesh = bpy.data.meshes.new(material.name)
    mesh.from_pydata(vertices, [], faces)
    mesh.shade_flat()
    mesh.uv_layers.new().data.foreach_set("uv", np.array(uvs, dtype=np.float32).ravel())
    mesh.materials.append(material)
    return mesh
