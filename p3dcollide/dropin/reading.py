"""Turns a node's solids, or its visible triangles, into the engine's shapes."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from panda3d.core import (
    CollisionFloorMesh,
    CollisionInvSphere,
    CollisionNode,
    CollisionPolygon,
    CollisionSphere,
    GeomNode,
    NodePath,
)

from .. import engine
from ..colliders import Collider, MeshCollider
from ..colliders.builtin import colliders_for_solids
from ..colliders.geoms import model_geometry

# A function and its last answer. The shapes are out of date once it gives another.
Watch: TypeAlias = tuple[Callable[[], Any], Any]

# Meshes outlive their traverser, since games make one for a single pick. Each is kept by the address of
# its node's own bounding volume, for as long as anything but this table holds that volume.
_meshes: dict[int, tuple[Any, Any, list[engine.SolidShape]]] = {}


def drop_unused_meshes() -> None:
    # A copy, since traversers on other threads use the table too.
    for key, kept in _meshes.copy().items():
        if kept[0].get_ref_count() == 1:
            _meshes.pop(key, None)


def read_node(node: Any, stamp: Any) -> tuple[list[engine.SolidShape], list[Watch]]:
    """`stamp` is the node's own bounding volume, and its solids or, if they are many, a sample of them."""
    try:
        return _read_solids(node, *stamp) if isinstance(node, CollisionNode) else _read_visible(node)
    except ValueError as error:
        raise ValueError(f"node {node.name!r} has a shape that cannot be used: {error}") from None


def _read_solids(
    node: CollisionNode, _bounds: Any, sample: Any
) -> tuple[list[engine.SolidShape], list[Watch]]:
    is_few = len(sample) == node.get_num_solids()  # a sample is shorter than any list that is sampled
    if not is_few and (kept := _kept(node, sample)) is not None:
        return kept, []
    solids = sample if is_few else node.get_solids()
    polygons = [solid for solid in solids if isinstance(solid, CollisionPolygon)]
    others = [(n, solid) for n, solid in enumerate(solids) if not isinstance(solid, CollisionPolygon)]
    parts = [part for number, solid in others for part in solid_parts(solid, solids, number)]
    if polygons:
        numbers = {id(solid): number for number, solid in enumerate(solids)}
        for collider, owners in colliders_for_solids(polygons):
            parts.append(_part(collider, "polygons", solids, [numbers[id(owner)] for owner in owners]))
    if not is_few and not others:
        _keep(node, sample, parts)
    # Editing a solid does not tell its node. Only one that someone holds, besides its node and `solids`,
    # can be edited: to get at any other, the game must call modify_solid, which does tell.
    held = [solid for solid in (solids if is_few else dict(others).values()) if solid.get_ref_count() > 2]
    asks = [
        solid.get_num_triangles if type(solid) is CollisionFloorMesh else solid.get_bounds for solid in held
    ]
    return parts, [(ask, ask()) for ask in asks]


def solid_parts(solid: Any, solids: Any, number: int) -> list[engine.SolidShape]:
    """One part; or none, for a solid that nothing can meet."""
    role = "floor" if isinstance(solid, CollisionFloorMesh) else "convex"
    if isinstance(solid, CollisionInvSphere):
        role, solid = "hollow", CollisionSphere(solid.center, solid.radius)
    return [
        _part(collider, role, solids, [number] * len(owners))
        for collider, owners in colliders_for_solids([solid])
    ]


def _read_visible(node: GeomNode) -> tuple[list[engine.SolidShape], list[Watch]]:
    version = _vertex_versions(node)
    parts = _kept(node, version)
    if parts is None:
        parts = []
        if any(geom.primitive_type == geom.PT_polygons and not geom.is_empty() for geom in node.get_geoms()):
            alone = GeomNode(node.name)
            alone.add_geoms_from(node)
            parts = [_part(MeshCollider(*model_geometry(NodePath(alone))), "polygons", None, None)]
        _keep(node, version, parts)
    return parts, [(partial(_vertex_versions, node), version)]


def _vertex_versions(node: GeomNode) -> list[Any]:
    return [
        (geom.get_modified(), geom.get_animated_vertex_data(True).get_modified()) for geom in node.get_geoms()
    ]


def _kept(node: Any, version: Any) -> list[engine.SolidShape] | None:
    kept = _meshes.get(node.get_internal_bounds().this)
    return kept[2] if kept is not None and kept[1] == version else None


def _keep(node: Any, version: Any, parts: list[engine.SolidShape]) -> None:
    bounds = node.get_internal_bounds()
    _meshes[bounds.this] = bounds, version, parts
    if len(_meshes).bit_count() == 1:
        drop_unused_meshes()


def _part(collider: Collider, role: str, solids: Any, numbers: list[int] | None) -> engine.SolidShape:
    part = engine.SolidShape(collider._link, role, solids, numbers)
    collider.remove_node()  # so that the library stops keeping it for a world
    return part
