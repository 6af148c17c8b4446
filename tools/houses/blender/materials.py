"""Cycles materials. Each glows faintly in its own colour, which stands in for the light bounces left untraced."""

from typing import Any

import bpy
import numpy as np

from tools.houses.textures import SURFACES, Pixels, rgb

AMBIENT = 0.11
PLAIN = {"trim": ("#f1efea", 0.4, 0.13), "ceiling": ("#f0efec", 1.0, 0.3), "frame": ("#3a2c22", 0.5, 0.13)}


def linear(colour: str) -> tuple[float, ...]:
    return (*rgb(colour) ** 2.2, 1.0)


def surface(name: str, colour: Any, roughness: float, glow: float = AMBIENT, metallic: float = 0) -> Any:
    """`colour` is linear RGBA or a Blender image."""
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    material.cycles.emission_sampling = "NONE"
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    if isinstance(colour, tuple):
        inputs["Base Color"].default_value = inputs["Emission Color"].default_value = colour
    else:
        texture = material.node_tree.nodes.new("ShaderNodeTexImage")
        texture.image = colour
        for socket in ("Base Color", "Emission Color"):
            material.node_tree.links.new(texture.outputs["Color"], inputs[socket])
    inputs["Emission Strength"].default_value = glow
    inputs["Roughness"].default_value = roughness
    inputs["Metallic"].default_value = metallic
    inputs["Specular IOR Level"].default_value = 0.4 if roughness < 0.7 else 0
    return material


def textured(name: str, pixels: Pixels, roughness: float) -> Any:
    rows, columns, _ = pixels.shape
    image = bpy.data.images.new(name, columns, rows)
    image.pixels.foreach_set(np.dstack([pixels.clip(0, 1), np.ones((rows, columns))]).astype(np.float32).ravel())
    image.pack()
    return surface(name, image, roughness)


def named(name: str) -> Any:
    """The material of a box: a textured surface, a plain finish, or a paint such as #bccbb6."""
    key = f"house {name}"
    if key in bpy.data.materials:
        return bpy.data.materials[key]
    if name in SURFACES:
        draw, roughness = SURFACES[name]
        return textured(key, draw(), roughness)
    if name == "mirror":
        return surface(key, linear("#f0f4f4"), 0, glow=0, metallic=1)
    if name == "light":
        return surface(key, linear("#fff6e4"), 1, glow=2)
    colour, roughness, glow = PLAIN.get(name, (name, 1.0, AMBIENT))
    return surface(key, linear(colour), roughness, glow)


def restyled(imported: Any) -> Any:
    """An imported material in the house's style. A texture whose file is missing gives way to the plain colour."""
    inputs = imported.node_tree.nodes["Principled BSDF"].inputs
    colour: Any = (*(min(0.85, channel**1.8) for channel in inputs["Base Color"].default_value[:3]), 1.0)
    for link in inputs["Base Color"].links:
        if (image := getattr(link.from_node, "image", None)) and image.size[0]:
            image.pack()
            colour = image
    shiny = inputs["Specular IOR Level"].default_value > 0.15
    material = surface(imported.name, colour, 0.3 if shiny else 0.8)
    tree = material.node_tree
    alpha = tree.nodes["Principled BSDF"].inputs["Alpha"]
    alpha.default_value = 1 if inputs["Alpha"].default_value > 0.7 else 0.12
    if not isinstance(colour, tuple) and colour.depth == 32:
        tree.links.new(tree.nodes["Image Texture"].outputs["Alpha"], alpha)
    return material
