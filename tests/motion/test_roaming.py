"""Characters wandering over real levels."""

import random
from math import cos, pi, sin

import numpy as np
import pytest
from panda3d.core import Filename, Loader, NodePath
from stage import SKIN, TICK

from p3dcollide import CapsuleCollider, CharacterController, CollisionWorld, MeshCollider

pytestmark = pytest.mark.heavy

RADIUS, STEM = 0.4, 0.5


def recast_level(folder):
    lines = [
        line.split() for line in (folder / "recast/nav_test.obj").read_text().splitlines() if line.strip()
    ]
    vertices = np.array([line[1:4] for line in lines if line[0] == "v"], float)[:, [0, 2, 1]]
    faces = [[int(word.split("/")[0]) - 1 for word in line[1:]] for line in lines if line[0] == "f"]
    return vertices, np.array(
        [(face[0], *face[i : i + 2]) for face in faces for i in range(1, len(face) - 1)]
    )


def ralph_level(folder):
    model = NodePath(
        Loader.get_global_ptr().load_sync(Filename.from_os_specific(str(folder / "panda3d/world.egg.pz")))
    )
    corners = []
    for path in model.find_all_matches("**/+CollisionNode"):
        matrix = path.get_mat(model)
        for solid in path.node().solids:
            points = [tuple(matrix.xform_point(point)) for point in solid.points]
            corners += [(points[0], *points[i : i + 2]) for i in range(1, len(points) - 1)]
    return np.array(corners).reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)


def crosses(triangles, start, end):
    a, first, second = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    normals = np.cross(first, second)
    with np.errstate(all="ignore"):
        volumes = normals @ (start - end)
        turned = np.cross(start - a, end - start)
        time = np.einsum("nc,nc->n", start - a, normals) / volumes
        u, v = (
            np.einsum("nc,nc->n", second, turned) / volumes,
            -np.einsum("nc,nc->n", first, turned) / volumes,
        )
        return bool(((u >= 0) & (v >= 0) & (u + v <= 1) & (time >= 0) & (time <= 1)).any())


def test_crosses():
    triangle = np.array([[(0, 0, 0), (1, 0, 0), (0, 1, 0)]], float)
    found = [
        crosses(triangle, np.array([x, 0.2, 1]), np.array([x, 0.2, z]))
        for x, z in ((0.2, -1), (0.9, -1), (0.2, 0.1))
    ]
    assert found == [True, False, False]


@pytest.mark.parametrize("level", [recast_level, ralph_level])
def test_nobody_falls_through_or_sticks_in_the_open(data_folder, level, thorough):
    vertices, indices = level(data_folder)
    triangles = vertices[indices]
    lows, highs = triangles.min(axis=1), triangles.max(axis=1)
    world = CollisionWorld(NodePath("level"))
    mesh = MeshCollider(vertices, indices, parent=world.root)
    chance = random.Random(1)
    for _ in range(100 if thorough else 8):
        capsule = CapsuleCollider(RADIUS, 2 * (RADIUS + STEM), parent=world.root)
        while True:
            capsule.set_pos(*(chance.choice(triangles).mean(axis=0) + np.array([0, 0, 1.5])))
            if not capsule.overlaps(mesh):
                break
        hero = CharacterController(world, capsule)
        for _ in range(20):
            angle, speed = chance.uniform(0, 2 * pi), chance.uniform(1, 8)
            way = np.array([cos(angle), sin(angle), 0])
            hero.walk(way * speed)
            if hero.is_on_floor and chance.random() < 0.3:
                hero.jump(height=1.2)
            track, blocked = [np.array(hero.position)], []
            for _ in range(45):
                is_sliding = hero.carried_velocity.length() > 0  # off a steep slope, in the air
                world.step(TICK)
                track.append(np.array(hero.position))
                blocked.append(is_sliding or any(hit.normal.z < cos(pi / 4) for hit in hero.hits))
            near = triangles[
                ((lows <= np.max(track, axis=0) + 1) & (highs >= np.min(track, axis=0) - 1)).all(axis=1)
            ]
            for start, end, is_blocked in zip(track, track[1:], blocked, strict=False):
                assert not crosses(near, start, end)
                # Neither may a triangle reach the inside of the capsule, tried along its axis and across.
                assert not crosses(
                    near, end - (0, 0, STEM + RADIUS - SKIN), end + np.array([0, 0, STEM + RADIUS - SKIN])
                )
                assert not crosses(near, end - way * (RADIUS - SKIN), end + way * (RADIUS - SKIN))
                assert is_blocked or (end - start) @ way > 0.5 * speed * TICK
        capsule.remove_node()
