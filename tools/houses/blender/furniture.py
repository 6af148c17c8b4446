"""Loads furniture models from the Sweet Home 3D libraries, and draws the flat pieces that need no model."""

import math
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

import bpy
import numpy as np

from tools.houses import textures
from tools.houses.blender import materials
from tools.houses.blender.meshes import box_mesh, place
from tools.houses.catalogue import MODELS, Model
from tools.houses.credits import LIBRARIES
from tools.houses.geometry import Box, Rect
from tools.houses.plan import Piece


class Furniture:
    """Meshes stand on z = 0, are centred on x and y, and face south."""

    def __init__(self, libraries: Path, seed: int) -> None:
        self._libraries = libraries
        self._rng = np.random.default_rng(abs(seed))
        self._meshes: dict[str, Any] = {}

    def add(self, piece: Piece, ground: float) -> None:
        model = MODELS[piece.model]
        if model.file and piece.model not in self._meshes:
            self._meshes[piece.model] = self._load(model)
        for mesh in [self._meshes[piece.model]] if model.file else self._draw(model):
            place(mesh, (piece.x, piece.y, ground + piece.up)).rotation_euler.z = math.radians(180 - piece.facing)

    def _draw(self, model: Model) -> list[Any]:
        width, depth, height = model.size
        outline = Box(Rect.around(0, 0, width, depth), 0, height)
        if model.name == "rug":
            return [
                box_mesh([outline], materials.textured("rug", textures.rug(self._rng, width, depth), 1), stretch=True)
            ]
        face = Box(Rect.around(0, -0.002, width - 0.06, depth), 0.03, height - 0.03)
        if model.name == "mirror":
            picture = materials.named("mirror")
        else:
            picture = materials.textured("painting", textures.landscape(self._rng), 1)
        return [box_mesh([outline], materials.named("frame")), box_mesh([face], picture, stretch=True)]

    def _load(self, model: Model) -> Any:
        file = PurePosixPath(model.file)
        archive_path = self._libraries / LIBRARIES[file.parts[0]][0]
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive_path) as archive:
            archive.extractall(folder, [name for name in archive.namelist() if name.startswith(f"{file.parent}/")])
            bpy.ops.wm.obj_import(filepath=str(Path(folder) / file), use_split_objects=False)
            (imported,) = bpy.context.selected_objects
            mesh = imported.data
            for slot, material in enumerate(mesh.materials):
                if material:
                    mesh.materials[slot] = materials.restyled(material)
        mesh.transform(imported.matrix_world)
        bpy.data.objects.remove(imported)
        if model.sideways:
            mesh.transform([(0, 1, 0, 0), (-1, 0, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)])
        _fit(mesh, model)
        return mesh


def _fit(mesh: Any, model: Model) -> None:
    """Scales the mesh to the catalogue's size, which is the size the graph and the labels assume."""
    points = np.empty((len(mesh.vertices), 3), dtype=np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    unit = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-6)
    mesh.vertices.foreach_set("co", ((unit - (0.5, 0.5, 0)) * model.size).astype(np.float32).ravel())
    mesh.update()
