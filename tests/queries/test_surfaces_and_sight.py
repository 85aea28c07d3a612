"""Back faces, every surface along a ray, boxes, `all_but`, and sight between characters."""

import pickle
from math import nan

import numpy as np
import pytest
from panda3d.core import CardMaker, NodePath
from scipy.spatial import ConvexHull
from shape_zoo import KINDS, set_pose, specimen, stage  # noqa: F401

import p3dcollide as pc
from p3dcollide.debug.viewer.layers import describe


@pytest.fixture
def world():
    world = pc.CollisionWorld(NodePath("render"))
    yield world
    world.destroy()


def crossings(world, *ray, **options):
    return [
        (round(hit.distance, 6), hit.is_exit)
        for hit in world.raycast_all(*ray, every_surface=True, **options)
    ]


def octahedron(**options):
    points = np.vstack([np.eye(3), -np.eye(3)])
    faces = [face if np.linalg.det(points[face]) > 0 else face[::-1] for face in ConvexHull(points).simplices]
    return pc.MeshCollider(points, faces, **options)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)])
def test_a_closed_mesh_is_entered_and_left_once_even_by_its_corners(world, scale):
    octahedron(parent=world.root).set_scale(*scale)
    for y, z in ((0, 0), (0.25, 0), (0.25, 0.25)):
        ray = (-3, y, z), (1, 0, 0)
        assert crossings(world, *ray) == [(2 + y + z, False), (4 - y - z, True)]
        assert crossings(world, *ray, back_faces=False) == crossings(world, *ray, 3) == [(2 + y + z, False)]
    inside = (0, 0, 0), (1, 1, 1)
    assert world.raycast(*inside) and world.raycast(*inside, back_faces=False) is None
    assert world.raycast_all(*inside) and world.raycast_all(*inside, back_faces=False) == []
    assert world.line_of_sight(*inside, back_faces=False) and not world.line_of_sight(*inside)
    origins = np.tile([(0, 0, 0), (-3, 0, 0)], (2000, 1))
    assert world.raycast_many(origins, (1, 0, 0), back_faces=False).hit.tolist() == [False, True] * 2000


@pytest.mark.parametrize("is_y_up", [False, True])
def test_the_front_is_the_side_that_is_drawn(request, is_y_up):
    if is_y_up:
        request.getfixturevalue("y_up")
    world = pc.CollisionWorld(NodePath("render"))
    up, forward = np.eye(3)[[1, 2] if is_y_up else [2, 1]]
    maker = CardMaker("card")
    maker.set_frame(-1, 1, -1, 1)
    card = pc.MeshCollider.from_model(world.root.attach_new_node(maker.generate()))
    assert world.raycast(-forward, forward, back_faces=False).collider is card
    assert world.raycast(forward, -forward, back_faces=False) is None
    card.remove_node()
    ground = pc.HeightfieldCollider(np.zeros((3, 3)), parent=world.root)
    for height in (1, 0):
        ground.set_scale(*(1 + up * (height - 1)))
        for spot in ((0.25, 0.5), (0.5, 0.25)):
            point = forward * spot[0] + (spot[1], 0, 0)
            assert world.raycast(point + up, -up, back_faces=False)
            assert world.raycast(point - up, up, back_faces=False) is None and world.raycast(point - up, up)


@pytest.mark.parametrize("plane", ["xz", "xy"])
def test_crossings_in_2d(plane):
    world = pc.CollisionWorld(NodePath("render"), plane=plane)
    loop = pc.ChainCollider([(1, 0), (0, 1), (-1, 0), (0, -1)], loop=True, parent=world.root)
    assert crossings(world, (-3, 0), (1, 0)) == [(2, False), (4, True)]
    assert world.raycast((0, 0), (1, 1), back_faces=False) is None
    assert world.raycast((-3, 0.5), (1, 0), back_faces=False).distance == pytest.approx(2.5)
    loop.remove_node()
    pc.TileMapCollider(["#####.#", "#####.#", ".......", "---...."], parent=world.root)
    for y in (2.5, 3):
        assert crossings(world, (-1, y), (1, 0)) == [(1, False), (6, True), (7, False), (8, True)]
    assert crossings(world, (0.5, 4), (1, 0), 5) == world.raycast_all((0.5, 4), (1, 0), 5) == []
    assert crossings(world, (1, 5), (0, -1)) == [(1, False), (3, True), (4, False), (5, True)]
    assert crossings(world, (1, -1), (0, 1)) == [(3, False), (5, True)]
    hits = world.raycast_all((1, 5), (1, -1), every_surface=True)
    assert [sum(hit.normal) for hit in hits] == [1, 1] and hits[0].normal.x == hits[1].normal.x == 0


def test_crossings_of_solids_bound_the_points_inside(stage):  # noqa: F811
    world, rng, count = stage.world, np.random.default_rng(3), 0
    solids = ["sphere", "box", "capsule", "cylinder", "hull", "plane"]
    for kind in KINDS if stage.plane else solids:
        shape = specimen(kind, rng, stage, "affine", 0).collider
        for _ in range(6 if kind not in ("chain", "line hull", "point hull") else 0):
            start, target = (rng.normal(size=(2, 3)) * [[2], [0.4]]) @ stage.view @ stage.view.T
            way = (target - start) / np.linalg.norm(target - start)
            hits = world.raycast_all(start, way, 12, every_surface=True)
            first = world.raycast(start, way, 12)
            assert [hit.distance for hit in hits[:1]] == pytest.approx(
                [first.distance] if first else [], abs=1e-6
            )
            assert [hit.is_exit for hit in hits] == [bool(index % 2) for index in range(len(hits))]
            assert all(np.dot(hit.normal, way) < 0 for hit in hits)
            for time in [*rng.uniform(0, 12, 10), *(hit.distance + d for hit in hits for d in (-1e-4, 1e-4))]:
                is_inside = sum(hit.distance <= time for hit in hits) % 2
                assert time < 0 or len(world.overlap_point(start + way * time)) == is_inside, kind
            count += len(hits)
        shape.remove_node()
    assert count > 30


def test_overlap_box_agrees_with_a_box_collider(stage):  # noqa: F811
    rng, count = np.random.default_rng(4), 0
    for kind in KINDS:
        specimen(kind, rng, stage, "rigid", 3)
    for _ in range(30):
        center, size, hpr = rng.normal(size=3) * 2, rng.uniform(0, 4, 3), rng.uniform(-180, 180, 3)
        box = pc.BoxCollider(size)
        set_pose(box, center, hpr)
        found = stage.world.overlap_box(center, size, hpr)
        assert found == [contact.other for contact in stage.world.overlap(box)]
        count += len(found)
    assert count > 30


def test_bad_values_are_named(world):
    for name, value in (("size", (1, -1, 1)), ("size", (1, 1)), ("hpr", (nan, 0, 0)), ("center", None)):
        with pytest.raises((ValueError, TypeError), match=name):
            world.overlap_box(**{"center": (0, 0, 0), "size": (1, 1, 1), name: value})
    for name in ("back_faces", "every_surface"):
        with pytest.raises(TypeError, match=name):
            world.raycast_all((0, 0, 0), (1, 0, 0), **{name: "no"})
    for bad in (1.5, None, "", 2**40, pc.all_but("water")):
        with pytest.raises((ValueError, TypeError), match="layers"):
            pc.all_but(bad)
    with pytest.raises(TypeError, match="mask"):
        pc.SphereCollider(mask=[pc.all_but("water"), 1])


def test_all_but(world):
    layers = [1, 2, "water", "lava", ["water", 1], *(f"team {number}" for number in range(80))]
    for layer in layers:
        pc.SphereCollider(parent=world.root, layer=layer)

    def missing(mask):
        found = [collider.layer for collider in world.overlap_point((0, 0, 0), mask=mask)]
        return [layer for layer in layers if layer not in found]

    assert missing(pc.all_but()) == [] and missing(pc.all_but(pc.ALL_LAYERS)) == layers
    assert missing(pc.all_but(2)) == [2] and missing(pc.all_but("water")) == ["water"]
    assert missing(pc.all_but("water", [1, "lava"])) == [1, "water", "lava", ["water", 1]]
    assert missing(pc.all_but(layers[5:])) == layers[5:]
    swimmer = pc.SphereCollider(parent=world.root, mask=pc.all_but("water", 2))
    assert repr(swimmer.mask) == "all_but(2, 'water')" and describe(swimmer.mask) == "all but bit 1, water"
    stored = NodePath.decode_from_bam_stream(swimmer.encode_to_bam_stream())
    assert pc.Collider.of(stored).mask == pickle.loads(pickle.dumps(swimmer)).mask == swimmer.mask
    world.step(0)
    heard = [contact.other.layer for contact in swimmer.contacts]
    assert [layer for layer in layers if layer not in heard] == [2, "water"]


@pytest.mark.parametrize("has_body", [False, True])
def test_sight_between_characters(stage, has_body):  # noqa: F811
    world, up = stage.world, stage.upright[2]
    if stage.plane:
        up = stage.planar[1]

    def character(x):
        node = stage.root.attach_new_node("character")
        node.set_x(x)
        pc.BoxCollider(0.6 + up * 1.2, center=up * 0.9, parent=node)
        pc.SphereCollider(3, center=up * 9, trigger=True, parent=node)
        head = node.attach_new_node("neck").attach_new_node("head")
        head.set_pos(*up * 1.6)
        if has_body:
            pc.CharacterController(world, node)
        return node, head

    (a, a_head), (b, b_head) = character(-3), character(3)
    kerb = pc.BoxCollider((0.3, 0.3, 0.3), parent=stage.root)
    assert (
        world.line_of_sight(a, b) and world.line_of_sight(a_head, b_head) and world.line_of_sight(a, b_head)
    )
    kerb.size = (2.5, 2.5, 2.5)
    assert not world.line_of_sight(a, b) and world.line_of_sight(a_head, b_head)
    kerb.size = (4, 4, 4)
    assert not world.line_of_sight(a_head, b_head)
    kerb.remove_node()
    character(0)
    assert not world.line_of_sight(a_head, b_head) and not world.line_of_sight(a, b)


def test_what_a_camera_is_mounted_on_still_blocks_it(world):
    wall = pc.BoxCollider(parent=world.root.attach_new_node("level"))
    camera = wall.attach_new_node("camera")
    camera.set_x(-0.5)
    assert not world.line_of_sight(camera, (3, 0, 0)) and world.line_of_sight(camera, (-3, 0, 0))
    pc.MovingBlock(world, wall, (1, 0, 0))
    assert not world.line_of_sight(camera, (3, 0, 0))
