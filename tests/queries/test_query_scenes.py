"""Scenes that trip other engines, worked out on paper. Each runs mirrored, in four headings, and in 2D."""

from itertools import product

import numpy as np
import pytest
from panda3d.core import LMatrix4f, NodePath
from scipy.spatial import ConvexHull

import p3dcollide as pc

QUAD = [(0, 1, 2), (0, 2, 3)]
CUBE = np.array(list(product((0, 1), repeat=3)))


class Scene:
    def __init__(self, plane, heading, mirror):
        self.world = pc.CollisionWorld(NodePath("render"), plane=plane)
        self.node = self.world.root.attach_new_node("scene")
        self.turn = np.diag([mirror, 1, 1]) @ np.linalg.matrix_power(
            [(0, 1, 0), (-1, 0, 0), (0, 0, 1)], heading
        )
        matrix = np.eye(4)
        matrix[:3, :3] = self.turn
        self.node.set_mat(LMatrix4f(*matrix.ravel()))

    def __call__(self, *vector):
        """From the scene as it is written to the world."""
        return np.array(vector) @ self.turn

    def has(self, result, *vector):
        return tuple(result) == pytest.approx(self(*vector), abs=2e-6)

    def box(self, low, high, **options):
        return pc.BoxCollider(
            np.subtract(high, low), center=np.add(low, high) / 2, parent=self.node, **options
        )

    def sphere(self, radius, *center):
        return pc.SphereCollider(radius, center=center, parent=self.node)

    def mesh(self, vertices, triangles):
        return pc.MeshCollider(vertices, triangles, parent=self.node)


SPATIAL = list(product([None], range(4), (1, -1)))
FLAT = list(product(["xz"], (0, 2), (1, -1)))


@pytest.fixture(params=SPATIAL + FLAT, ids=str)
def scene(request):
    return Scene(*request.param)


@pytest.fixture(params=SPATIAL, ids=str)
def spatial(request):
    return Scene(*request.param)


def test_a_fast_sphere_stops_at_a_thin_wall(scene):
    scene.box((10, -5, -5), (10.01, 5, 5))
    hit = scene.world.sweep(pc.SphereCollider(0.1), scene(100, 0, 0))
    assert (hit.fraction, hit.distance) == pytest.approx((0.099, 9.9))
    assert scene.has(hit.normal, -1, 0, 0) and scene.has(hit.point, 10, 0, 0)
    assert scene.world.sweep_spheres((0, 0, 0), 0.1, scene(100, 0, 0)).distance == pytest.approx([9.9])


def test_a_scaled_ramp(scene):
    ramp = pc.ConvexCollider(
        [(x, y, z) for x, z in [(0, 0), (2, 2), (2, 0)] for y in (-1, 1)], parent=scene.node
    )
    surface = scene.mesh([(0, -1, 0), (2, -1, 2), (2, 1, 2), (0, 1, 0)], QUAD)
    ramp.set_sx(2)
    surface.set_sx(2)
    hits = scene.world.raycast_all(scene(1, 0, 5), (0, 0, -1))
    assert len(hits) == 2
    for hit in hits:
        assert scene.has(hit.point, 1, 0, 0.5) and scene.has(hit.normal, -(0.2**0.5), 0, 0.8**0.5)


def test_faces_with_no_area_change_nothing(scene):
    corners = [(0, -2, 0), (4, -2, 0), (4, 2, 0), (0, 2, 0), (2, 0, 0)]
    world, ball = scene.world, pc.SphereCollider(0.5)
    for extra in ([], [(0, 4, 2), (4, 4, 4)]):
        floor = scene.mesh(corners, extra + QUAD)
        for x, y in [(2, 0), (1, -1), (3, 0.5)]:
            ball.set_pos(*scene(x, y, 2))
            above = scene(x, y, 2)
            for hit in (
                world.raycast(above, (0, 0, -1)),
                world.nearest(above),
                world.sweep(ball, (0, 0, -3)),
            ):
                assert scene.has(hit.normal, 0, 0, 1) and scene.has(hit.point, x, 0 if world.plane else y, 0)
            ball.set_z(0.25)
            (contact,) = world.overlap(ball)
            assert contact.depth == pytest.approx(0.25) and scene.has(contact.normal, 0, 0, 1)
        floor.remove_node()


@pytest.mark.parametrize(("scale", "top"), [((1e-4, 1e-4, 1e-4), 1e-4), ((1, 1, 0), 0)])
def test_a_tiny_or_flattened_cube(scene, scale, top):
    cube = scene.mesh(CUBE, ConvexHull(CUBE).simplices)
    cube.set_scale(*scale)
    hit = scene.world.raycast(scene(0.3 * scale[0], 0.4 * scale[0], 1), (0, 0, -1))
    assert hit.distance == pytest.approx(1 - top, abs=1e-10) and scene.has(hit.normal, 0, 0, 1)
    assert scene.world.raycast(scene(1.01 * scale[0], 0.4 * scale[0], 1), (0, 0, -1)) is None
    assert scene.sphere(0.5, 0, 0, 2).distance_to(cube) == pytest.approx(1.5 - top)


@pytest.mark.heavy
def test_rays_at_the_diagonal_of_a_quad(spatial):
    spatial.mesh([(0, 0, 0), (4, 0, 0), (4, 4, 0), (0, 4, 0)], QUAD)
    way = spatial(0.3, -0.7, -1)
    for s in np.linspace(0, 4, 1002)[1:-1]:
        (hit,) = spatial.world.raycast_all(spatial(s, s, 0) - way, way)
        assert abs(hit.distance - 1.58**0.5) < 1e-12


SOLIDS = {
    "sphere": pc.SphereCollider,
    "box": pc.BoxCollider,
    "capsule": pc.CapsuleCollider,
    "cylinder": pc.CylinderCollider,
    "hull": lambda: pc.ConvexCollider(CUBE - 0.5),
    "plane": lambda: pc.PlaneCollider(center=(0, 0, 0.5)),
    "circle": pc.CircleCollider,
    "rect": pc.RectCollider,
    "polygon": lambda: pc.PolygonCollider([(-1, -1), (1, -1), (0, 1)]),
    "concave polygon": lambda: pc.PolygonCollider([(0, -1), (2, 2), (0, 1), (-2, 2)]),
    "tiles": lambda: pc.TileMapCollider([" #", "##", "# "], center=(-0.5, -1)),
}


@pytest.mark.parametrize("make", SOLIDS.values(), ids=SOLIDS)
def test_a_ray_from_inside(scene, make):
    make().reparent_to(scene.node)
    for way in [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (1, 0, 2)]:
        hit = scene.world.raycast((0, 0, 0), scene(*way))
        assert hit.started_inside and hit.distance == 0


@pytest.mark.parametrize("height", [0, 1e-9, 1e-3])
@pytest.mark.parametrize("floor", ["box", "mesh", "plane"])
def test_a_sweep_that_starts_touching(scene, floor, height):
    if floor == "box":
        scene.box((-5, -5, -1), (5, 5, 0))
    elif floor == "mesh":
        scene.mesh([(-5, -5, 0), (5, -5, 0), (5, 5, 0), (-5, 5, 0)], QUAD)
    else:
        pc.PlaneCollider(parent=scene.node)
    box = scene.box((-2, 0, height), (-1, 1, height + 1))
    assert scene.world.sweep(box, (0, 0, 1)) is None
    assert scene.world.sweep(box, scene(4, 0, 0)) is None
    hit = scene.world.sweep(box, (0, 0, -1))
    assert hit.distance == pytest.approx(height, abs=2e-9) and scene.has(hit.normal, 0, 0, 1)
    assert not hit.started_inside


@pytest.mark.parametrize("center", [(2, 2, 2), (2, 1, 2), (1, 1, 2), (0, 0, 0)])
def test_a_sphere_centred_on_a_corner_edge_or_face(scene, center):
    box, ball = scene.box((0, 0, 0), (2, 2, 2)), scene.sphere(0.5, *center)
    contact = ball.contact(box)
    assert contact.depth == pytest.approx(0.5)
    ball.set_pos(*scene.turn @ contact.normal * 0.501)
    assert ball.distance_to(box) == pytest.approx(0.001, abs=1e-6)


def test_a_capsule_far_under_a_big_quad(scene):
    quad = scene.mesh([(-50, -50, 5), (50, -50, 5), (50, 50, 5), (-50, 50, 5)], QUAD)
    hero = pc.CapsuleCollider(0.4, 1.8, center=(0, 0, 0.9), parent=scene.node)
    assert not hero.overlaps(quad) and scene.world.overlap(hero) == []
    assert hero.distance_to(quad) == pytest.approx(3.2)


def test_a_sphere_wholly_within_a_trigger(scene):
    scene.box((-5, -5, -5), (5, 5, 5), trigger=True)
    (contact,) = scene.world.overlap(scene.sphere(0.5, 1, 0, 0), triggers=True)
    assert contact.depth == pytest.approx(4.5) and scene.has(contact.normal, 1, 0, 0)


def test_the_normal_near_an_edge_is_the_face_normal(scene):
    box = scene.box((-1, -1, -1), (1, 1, 1))
    for ball in (
        scene.sphere(0.5, 0.7, 0, 1.3),
        pc.CapsuleCollider(0.5, 1, center=(0.7, 0, 1.3), parent=scene.node),
    ):
        contact = ball.contact(box)
        assert contact.depth == pytest.approx(0.2) and scene.has(contact.normal, 0, 0, 1)
        assert scene.has(contact.point, 0.7, 0, 1)
