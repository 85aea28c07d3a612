"""Finds an object's own geometry, and fits a collider to it."""

from typing import Any

import numpy as np
from panda3d.core import CollisionCapsule, CollisionNode, Geom, GeomNode, LPoint3f, NodePath

from ..colliders import (
    BoxCollider,
    CapsuleCollider,
    Collider,
    ConvexCollider,
    CylinderCollider,
    MeshCollider,
    SphereCollider,
)
from ..colliders.builtin import colliders_for_solids
from ..colliders.fitted import FittedCollider
from ..colliders.geoms import model_geometry, net_material_tag, read_model
from ..colliders.stored import Array
from ..engine.hints import Path

SHAPES: dict[str, type[FittedCollider]] = {
    "box": BoxCollider,
    "sphere": SphereCollider,
    "capsule": CapsuleCollider,
    "cylinder": CylinderCollider,
    "convex": ConvexCollider,
    "mesh": MeshCollider,
}
MIRROR_WRAPPER = "ReverseCulling"  # panda3d-gltf puts it above the geometry of a mirrored object


def has_faces(path: Path) -> bool:
    node = path.node()
    return isinstance(node, GeomNode) and any(
        geom.primitive_type == Geom.PT_polygons and geom.get_nested_vertices() for geom in node.get_geoms()
    )


def own_geometry(path: Path) -> list[Path]:
    """The GeomNodes of an object itself, and not of the objects beneath it."""
    if isinstance(path.node(), GeomNode):
        return [path] if has_faces(path) else []
    found: list[Path] = []
    for child in path.get_children():
        is_body = isinstance(child.node(), CollisionNode) and child.name == path.name
        if is_body or child.name == MIRROR_WRAPPER or isinstance(child.node(), GeomNode):
            found += own_geometry(child)
    # In an egg, a group's own polygons have no name, and the groups within it have.
    return [child for child in found if not child.name] or found


def gathered(geometry: list[Path], place: Path) -> Path:
    """A model of just these GeomNodes, with their materials, in the space of `place`."""
    model = NodePath(place.name)
    model.set_tag("material", net_material_tag(place) or "")
    for path in geometry:
        copy = GeomNode("")
        copy.add_geoms_from(path.node())
        copy.set_state(path.get_net_state())
        copy.set_tag("material", net_material_tag(path) or "")
        model.attach_new_node(copy).set_transform(path.get_transform(place))
    return model


def fit(shape: str, geometry: list[Path], place: Path, options: Any) -> Collider:
    """An unattached collider in the space of `place`."""
    model = gathered(geometry, place)
    if shape == "capsule":
        whole = read_model(model)
        return _capsule(whole.vertices, options | {"material": whole.sole_material()})
    if shape == "exact box":
        # A box whose rotation was applied to its vertices is its own hull.
        shape = "box" if _is_upright_box(model_geometry(model)[0]) else "convex"
    collider = SHAPES[shape].from_model(model, **options)
    collider.detach_node()
    return collider


def _is_upright_box(vertices: Array) -> bool:
    from_ends = np.minimum(vertices - vertices.min(axis=0), vertices.max(axis=0) - vertices)
    return bool(from_ends.max() <= 1e-5 * np.ptp(vertices, axis=0).max())


def _capsule(vertices: Array, options: Any) -> Collider:
    """It may lie any way. Points spread equally along the two directions across its axis."""
    grain = 1e-5 * np.ptp(vertices, axis=0).max() or 1.0
    points = vertices[np.unique(np.round(vertices / grain), axis=0, return_index=True)[1]]
    middle = points.mean(axis=0)
    spreads, axes = np.linalg.eigh((points - middle).T @ (points - middle))
    axis = axes[:, 2 if spreads[2] - spreads[1] >= spreads[1] - spreads[0] else 0]
    heights = (points - middle) @ axis
    across = np.linalg.norm(points - middle - np.outer(heights, axis), axis=1)
    caps = np.sqrt(across.max() ** 2 - across**2)
    bottom, top = (LPoint3f(*middle + axis * end) for end in ((heights + caps).min(), (heights - caps).max()))
    return colliders_for_solids([CollisionCapsule(bottom, top, across.max())], **options)[0][0]


def hide_geometry(path: Path, is_object: bool) -> None:
    """Hides a GeomNode's geoms, but not its children. If it is only a mesh, other objects keep theirs."""
    node = path.node()
    if node.get_num_children() > 0:
        hidden = GeomNode(node.name)
        hidden.add_geoms_from(node)
        node.remove_all_geoms()
        path.attach_new_node(hidden).hide()
    elif node.get_num_parents() > 1 and not is_object:
        path.copy_to(path.get_parent()).hide()
        path.get_parent().node().remove_child(node)
    else:
        path.hide()
