"""The materials, friction and surface velocities that a model's properties and art give to colliders."""

from typing import Any

import numpy as np
from panda3d.core import NodePath

from ..colliders import Collider, MeshCollider
from ..colliders.geoms import net_material_tag, read_model
from ..engine.hints import Path
from ..world import CollisionWorld
from .fitting import gathered, has_faces
from .properties import read_amount, read_friction


def surface_options_in(tags: dict[str, str]) -> dict[str, Any]:
    """Unlike the other properties, these ask for no collider."""
    options: dict[str, Any] = {}
    if "friction" in tags:
        options["friction"] = read_friction(tags["friction"])
    if "surfacevelocity" in tags:
        words = tags["surfacevelocity"].strip().strip("[]()").replace(",", " ").split()
        if len(words) != 3:
            raise ValueError(
                f"property 'surface_velocity' must be 3 numbers, not {tags['surfacevelocity']!r}"
            )
        options["surface_velocity"] = [read_amount(word, "surface_velocity") for word in words]
    return options


def copy_materials(art: list[Path], place: Path, colliders: list[Collider]) -> None:
    """Gives a CollisionNode's colliders its `material` property, or else the materials of its art."""
    material = net_material_tag(place)
    art = [path for path in art if has_faces(path)]
    if material is None and any(net_material_tag(path) or path.find_all_materials() for path in art):
        model = gathered(art, place)
        geometry = read_model(model)
        material = geometry.sole_material()
        meshes = [collider for collider in colliders if isinstance(collider, MeshCollider)]
        if meshes and len(geometry.materials) > 1:
            _match_triangles(model, meshes)
    for collider in colliders if material else ():
        collider.material = material


def _match_triangles(model: Path, meshes: list[MeshCollider]) -> None:
    """Each triangle takes the material of the face that its middle lies on, however that was split."""
    world = CollisionWorld(NodePath("art"))
    try:
        art = MeshCollider.from_model(model, parent=world.root)
        numbers = {name: number for number, name in enumerate(dict.fromkeys([*art.materials, None]))}
        for mesh in meshes:
            a, b, c = mesh.vertices[mesh.triangles].transpose(1, 0, 2)
            normals = np.cross(b - a, c - a)
            normals[~normals.any(axis=1), 2] = 1
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            # A CollisionPolygon keeps its points in float32, in a plane of its own.
            reach = 1e-5 * np.abs([a, b, c]).max(axis=(0, 2))
            hits = world.raycast_many((a + b + c) / 3 + normals * reach[:, None], -normals, 2 * reach)
            mesh.set_materials(list(numbers), [numbers[name] for name in hits.materials])
    finally:
        world.destroy()
