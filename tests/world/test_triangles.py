"""world.triangles, against closed forms and the world's own rays."""

from math import pi
from random import Random

import numpy as np
import pytest
from panda3d.core import CardMaker, LMatrix4f, NodePath

import p3dcollide as pc

CORNERS = [(0, 0, 0), (3, 0, 0), (0, 2, 0), (0, 0, 1)]
# Each with its volume, and the part of that which flat faces may lose.
SOLIDS = {
    "box": (lambda: pc.BoxCollider((1, 2, 3), center=(1, 0, 0)), 6, 0),
    "hull": (lambda: pc.ConvexCollider(CORNERS), 1, 0),
    "sphere": (lambda: pc.SphereCollider(2), 32 / 3 * pi, 0.07),
    "capsule": (lambda: pc.CapsuleCollider(1, 5), (3 + 4 / 3) * pi, 0.05),
    "cylinder": (lambda: pc.CylinderCollider(1, 5), 5 * pi, 0.03),
}


def normals(mesh):
    a, b, c = mesh[0][mesh[1]].transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


@pytest.fixture(params=[2, 1], ids=["z up", "y up"])
def up(request):
    if request.param == 1:
        request.getfixturevalue("y_up")
    return request.param


@pytest.mark.parametrize("kind", SOLIDS)
def test_solids_are_closed_and_face_outwards(up, kind):
    make, volume, loss = SOLIDS[kind]
    random = Random(kind)
    for _ in range(8):
        world = pc.CollisionWorld(NodePath("root"))
        solid = make()
        solid.reparent_to(world.root)
        solid.set_pos_hpr(*[random.uniform(-90, 90) for _ in range(6)])
        solid.set_scale(*[random.choice([-2, 0.5, 1]) for _ in range(3)])
        solid.set_shxy(random.choice([0, 0.4]))
        vertices, triangles = mesh = world.triangles()
        enclosed = (normals(mesh) * vertices[triangles[:, 0]]).sum() / 3
        assert 1 - loss - 1e-4 <= enclosed / (volume * abs(np.prod(solid.get_scale()))) <= 1 + 1e-4
        assert normals(mesh).sum(axis=0) == pytest.approx(0, abs=1e-9)
        for vertex in vertices[::7]:
            assert world.nearest(vertex).distance < 1e-4


def test_ground_faces_up(up):
    card = CardMaker("card")
    card.set_frame(0, 2, 0, 3)
    model = NodePath("model")
    model.attach_new_node(card.generate()).set_mat(LMatrix4f.rotate_mat(-90, (1, 0, 0)))
    grounds = {
        6: lambda root: pc.MeshCollider.from_model(model, parent=root),
        12: lambda root: pc.HeightfieldCollider(np.arange(20.0).reshape(4, 5) % 3, parent=root),
        200**2: lambda root: pc.PlaneCollider(parent=root),
    }
    for area, make in grounds.items():
        for mirror in (1, -1):
            world = pc.CollisionWorld(NodePath("root"))
            make(world.root).set_sx(mirror)
            assert normals(world.triangles())[:, up].sum() == pytest.approx(area)


def test_a_plane_lies_under_everything(render, world):
    pc.PlaneCollider(center=(0, 0, -2), parent=render)
    pc.BoxCollider((2, 2, 2), center=(500, 0, 0), parent=render)
    vertices = world.triangles()[0]
    assert (vertices.min(axis=0).tolist(), vertices.max(axis=0).tolist()) == ([-100, -101, -2], [601, 101, 1])


@pytest.mark.parametrize("plane", ["xz", "xy"])
@pytest.mark.parametrize(
    ("make", "area"),
    [
        (lambda root: pc.RectCollider((2, 3), parent=root), 6),
        (lambda root: pc.BoxCollider((2, 3, 3), parent=root), 6),
        (lambda root: pc.CircleCollider(1, parent=root), 16 * np.sin(pi / 16)),
        (lambda root: pc.PolygonCollider([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)], parent=root), 3),
        (lambda root: pc.TileMapCollider(["# #", "###"], parent=root), 5),
        (lambda root: pc.TileMapCollider(["  "], parent=root), 0),
    ],
)
def test_areas_in_2d(up, plane, make, area):
    world = pc.CollisionWorld(NodePath("root"), plane=plane)
    make(world.root).set_pos(1, 2, 3)
    mesh = world.triangles()
    assert np.linalg.norm(normals(mesh), axis=1).sum() == pytest.approx(area)
    assert not mesh[0][:, 1 if plane == "xz" else 2].any()
    for center in mesh[0][mesh[1]].mean(axis=1):
        assert world.overlap_point(center)


def test_only_what_is_solid_and_on_the_layers(render, world):
    assert [(array.shape, array.dtype) for array in world.triangles()] == [((0, 3), "f8"), ((0, 3), "i4")]
    pc.BoxCollider(parent=render, trigger=True)
    pc.BoxCollider(parent=render, enabled=False)
    pc.BoxCollider(parent=render).stash()
    pc.BoxCollider(parent=render, layer="prop")
    wall = pc.BoxCollider(parent=render, layer="level")
    state = world.snapshot()
    wall.set_x(9)
    assert len(world.triangles()[1]) == 24
    assert world.triangles(mask="level")[0].mean(axis=0).tolist() == [9, 0, 0]
    with world.rewound(state):
        assert world.triangles(mask="level")[0].mean(axis=0).tolist() == [0, 0, 0]
    with pytest.raises(TypeError, match="mask"):
        world.triangles(mask=1.5)
