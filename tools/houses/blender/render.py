"""Renders the panoramas that a scene folder lacks."""

import math
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import bpy
from PIL import Image

from tools.houses.blender.meshes import place
from tools.houses.blender.stage import build_stage
from tools.houses.folder import image_path, missing_panoramas
from tools.houses.house import House

WEBP_QUALITY = 87


def render_house(house: House, folder: Path, *, width: int, samples: int, libraries: Path) -> None:
    pending = missing_panoramas(house, folder, width)
    if not pending:
        return
    build_stage(house.plan, libraries)
    scene = bpy.context.scene
    _configure(scene, width, samples)
    for number, viewpoint in enumerate(pending, 1):
        started = time.process_time()
        scene.camera.location = viewpoint.position
        _render_to(scene, folder / image_path(viewpoint))
        seconds = time.process_time() - started
        print(f"{number}/{len(pending)} {viewpoint.id} {viewpoint.room}: {seconds:.0f} CPU s", file=sys.stderr)


def _render_to(scene: Any, target: Path) -> None:
    """The image appears under its name only when whole, so an interrupted run can resume."""
    target.parent.mkdir(exist_ok=True)
    partial = target.with_suffix(".partial")
    with tempfile.TemporaryDirectory() as scratch:
        scene.render.filepath = str(Path(scratch) / "panorama.tif")
        bpy.ops.render.render(write_still=True)
        with Image.open(scene.render.filepath) as image:
            image.convert("RGB").save(partial, "WEBP", quality=WEBP_QUALITY)
    partial.replace(target)


def _configure(scene: Any, width: int, samples: int) -> None:
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = width, width // 2
    scene.render.use_persistent_data = True
    scene.render.image_settings.file_format = "TIFF"
    scene.render.image_settings.tiff_codec = "NONE"
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    scene.view_settings.exposure = 0.25

    cycles = scene.cycles
    cycles.samples, cycles.use_adaptive_sampling, cycles.use_auto_tile = samples, False, False
    cycles.max_bounces, cycles.diffuse_bounces, cycles.glossy_bounces, cycles.transparent_max_bounces = 2, 1, 2, 12
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.sample_clamp_indirect = 3
    cycles.filter_width = 1.2
    cycles.use_denoising, cycles.denoising_prefilter, cycles.denoising_quality = True, "ACCURATE", "BALANCED"

    camera = bpy.data.cameras.new("camera")
    camera.type, camera.panorama_type, camera.clip_start = "PANO", "EQUIRECTANGULAR", 0.02
    scene.camera = place(camera)
    scene.camera.rotation_euler = (math.pi / 2, 0, 0)  # The centre column looks along +y: heading 0.
