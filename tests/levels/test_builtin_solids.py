"""Colliders made of Panda3D's own solids, against closed forms."""

import numpy as np
import pytest
from panda3d.core import (
    CollisionBox,
    CollisionCapsule,
    CollisionFloorMesh,
    CollisionInvSphere,
    CollisionNode,
    CollisionPlane,
    CollisionPolygon,
    CollisionRay,
    CollisionSphere,
    NodePath,
    Plane,
    Point3,
    TransformState,
    Vec3,
)

from p3dcollide import CollisionWorld
from p3dcollide.colliders.builtin import colliders_for_solids


def polygon(*points, tangible=True):
    solid = CollisionPolygon(*(Point3(*point) for point in points))
    solid.tangible = tangible
    return solid


def gap(collider, point):
    return (collider.closest_point(point) - Point3(*point)).length()


@pytest.mark.parametrize(
    ("solid", "point", "distance"),
    [
        (CollisionSphere(1, 2, 3, 2), (1, 2, 8), 3),
        (CollisionBox((1, 1, 1), (2, 3, 4)), (5, 7, 2), 5),
        (CollisionBox((2, 3, 4), (1, 1, 1)), (5, 7, 2), 5),
        (CollisionCapsule(0, 0, 0, 3, 4, 0, 1), (6, 8, 0), 4),
        (CollisionCapsule(0, 0, 4, 3, 0, 0, 1), (1.5, 3, 2), 2),
        (CollisionCapsule(0, 0, 4, 0, 0, 1, 1), (0, 0, -2), 2),
        (CollisionCapsule(1, 1, 1, 1, 1, 1, 1), (1, 4, 1), 2),
        (CollisionPlane(Plane(Vec3(0, 2, 0), Point3(0, 3, 0))), (9, 5, 9), 2),
        (CollisionPlane(Plane(0, 2, 0, -6)), (9, -5, 9), 0),
    ],
)
def test_a_solid_keeps_its_place(solid, point, distance):
    [(collider, solids)] = colliders_for_solids([solid])
    assert solids == [solid]
    assert not collider.has_parent()
    assert gap(collider, point) == pytest.approx(distance, abs=1e-5)


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, -3, 0.5)])
def test_a_flattened_box_is_where_it_was(scale):
    root = NodePath("root")
    node = root.attach_new_node(CollisionNode("box"))
    node.node().add_solid(CollisionBox((0, 0, 0), (1, 2, 3)))
    node.set_pos_hpr_scale((5, 0, 1), (130, 20, 10), scale)
    matrix = node.get_mat()
    outside, corner = matrix.xform_point((2, 3, 4)), matrix.xform_point((1, 2, 3))
    root.flatten_light()
    [(collider, _)] = colliders_for_solids(node.node().solids)
    assert tuple(collider.closest_point(outside)) == pytest.approx(tuple(corner), abs=1e-4)


def test_polygons_merge_by_tangibility_and_name_each_triangles_solid():
    quad = polygon((0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0))
    ghost = polygon((2, 0, 0), (3, 0, 0), (2, 1, 0), tangible=False)
    dart = polygon((4, 0, 0), (6, 2, 0), (4, 4, 0), (5, 2, 0))
    (solid, solid_owners), (_, ghost_owners) = colliders_for_solids([quad, ghost, dart])
    assert (solid_owners, ghost_owners) == ([quad, quad, dart, dart], [ghost])
    root = NodePath("root")
    solid.reparent_to(root)
    world = CollisionWorld(root)
    assert solid_owners[world.raycast((5.5, 2.1, 1), (0, 0, -1)).triangle] == dart
    assert world.raycast((4.5, 2, 1), (0, 0, -1)) is None


@pytest.mark.parametrize("hpr", [(0, 0, 0), (0, 90, 0), (90, 0, 90), (30, 40, 50), (0, 180, 0)])
@pytest.mark.parametrize("first", range(4))
def test_a_concave_polygon_keeps_its_area_in_any_plane(hpr, first):
    dart = [(0, 0, 0), (2, 1, 0), (0, 2, 0), (1, 1, 0)]
    matrix = TransformState.make_hpr(hpr).get_mat()
    polygon = CollisionPolygon(*(matrix.xform_point(dart[(first + index) % 4]) for index in range(4)))
    ((mesh, _),) = colliders_for_solids([polygon])
    a, b, c = mesh.vertices[mesh.triangles].transpose(1, 0, 2)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(1, abs=1e-5)


def test_a_floor_mesh_is_kept_and_what_has_no_counterpart_is_left_out():
    floor = CollisionFloorMesh()
    for point in [(0, 0, 1), (4, 0, 1), (0, 4, 1)]:
        floor.add_vertex(point)
    floor.add_triangle(0, 1, 2)
    others = [CollisionRay(0, 0, 0, 0, 0, 1), CollisionInvSphere(0, 0, 0, 1), CollisionFloorMesh()]
    [(collider, solids)] = colliders_for_solids([*others, floor])
    assert solids == [floor]
    assert gap(collider, (1, 1, 3)) == pytest.approx(2)
