"""Random colliders of every kind, each with its pieces as the oracle knows them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from panda3d.core import LMatrix4f, LVector3f, NodePath, compose_matrix
from scipy.spatial.transform import Rotation
from shape_oracle import HalfSpace, Lump, unit

import p3dcollide as pc

CONVEX = (
    *("sphere", "box", "capsule", "cylinder", "hull", "flat hull", "line hull", "point hull"),
    *("circle", "rect", "convex polygon"),
)
KINDS = (*CONVEX, "plane", "mesh", "heightfield", "concave polygon", "chain", "tiles")
POSES = ("affine", "rigid", "uniform", "aligned")
SETTINGS = ("z-up", "y-up", "xz", "xy", "y-up xy")


class Stage:
    """A world, and the axes that shapes take in it."""

    def __init__(self, setting):
        self.plane = setting[-2:] if setting[-2] == "x" else None
        self.root = NodePath("render")
        self.world = pc.CollisionWorld(self.root, plane=self.plane)
        y_is_up = setting.startswith("y-up")
        self.upright = np.eye(3)[[0, 2, 1] if y_is_up else [0, 1, 2]]
        self.planar = np.eye(3)[[0, 1 if self.plane == "xy" or y_is_up else 2]]
        self.view = self.planar.T if self.plane else np.eye(3)
        self.dimensions = self.view.shape[1]

    def seen(self, vector):
        """A result as the oracle sees it. In 2D it must lie in the plane."""
        vector = np.array(vector, float)
        assert np.array_equal(vector @ self.view @ self.view.T, vector)
        return vector @ self.view


@pytest.fixture(params=SETTINGS)
def stage(request):
    if request.param.startswith("y-up"):
        request.getfixturevalue("y_up")
    made = Stage(request.param)
    yield made
    made.world.destroy()


@dataclass
class Specimen:
    kind: str
    collider: pc.Collider
    local: list
    stage: Stage

    def put(self, matrix, offset):
        full = np.eye(4)
        full[:3, :3], full[3, :3] = matrix, offset
        self.collider.set_mat(LMatrix4f(*full.ravel()))
        return self

    @property
    def pieces(self):
        full = np.array(self.collider.get_mat(), float)
        matrix, view = full[:3, :3], self.stage.view
        offset = (np.array(self.collider.center, float) @ matrix + full[3, :3]) @ view
        if self.kind == "plane":
            return [HalfSpace(offset, unit(np.linalg.solve(matrix, self.local[0].normal) @ view))]
        return [piece.mapped(matrix @ view, offset) for piece in self.local]


def set_pose(node, position, hpr):
    """Unlike `set_pos_hpr`, this cannot reuse a matrix that Panda3D cached under another up axis."""
    matrix = LMatrix4f()
    compose_matrix(matrix, LVector3f(1), LVector3f(0), LVector3f(*hpr), LVector3f(*position))
    node.set_mat(matrix)


def random_matrix(rng, pose):
    if pose == "aligned":
        return np.eye(3)[rng.permutation(3)] * rng.choice([-1, 1], 3)
    turn = Rotation.random(rng=rng).as_matrix()
    if pose == "affine":
        stretch = np.diag(rng.uniform(0.4, 2, 3) * rng.choice([-1, 1], 3))
        return Rotation.random(rng=rng).as_matrix() @ stretch @ turn
    return turn * (rng.uniform(0.4, 2) if pose == "uniform" else 1)


def _corners(size):
    return np.array(list(product((-0.5, 0.5), repeat=len(size)))) * size


def _shape(kind, rng, stage, options):
    """Sizes are multiples of a quarter, so that aligned shapes touch exactly."""
    size = rng.integers(2, 8, 3) / 4
    radius, up, flat = size[0] / 2, stage.upright[2], stage.planar
    ends = np.outer([-0.5, 0.5], up) * size[1]
    if kind == "sphere":
        return pc.SphereCollider(radius, **options), [Lump(np.zeros((1, 3)), radius * np.eye(3))]
    if kind == "box":
        return pc.BoxCollider(size, **options), [Lump(_corners(size))]
    if kind == "capsule":
        return pc.CapsuleCollider(radius, size[0] + size[1], **options), [Lump(ends, radius * np.eye(3))]
    if kind == "cylinder":
        return pc.CylinderCollider(radius, size[1], **options), [Lump(ends, radius * stage.upright[:2])]
    if kind.endswith("hull"):
        rank = ("point hull", "line hull", "flat hull", "hull").index(kind)
        cloud = rng.integers(-2, 3, (9, rank)) @ rng.integers(-1, 2, (rank, 3)) / 4 + rng.integers(2) / 4
        cloud = rng.uniform(-1, 1, (12, 3)) if rank == 3 and rng.random() < 0.7 else cloud
        return pc.ConvexCollider(cloud, **options), [Lump(cloud)]
    if kind == "circle":
        return pc.CircleCollider(radius, **options), [Lump(np.zeros((1, 3)), radius * flat)]
    if kind == "rect":
        return pc.RectCollider(size[:2], **options), [Lump(_corners(size[:2]) @ flat)]
    if kind == "plane":
        normal = unit(np.array([3.0, 2, 1]) * size)
        return pc.PlaneCollider(normal, **options), [HalfSpace(np.zeros(3), normal)]
    if kind == "mesh":
        vertices = rng.integers(-4, 5, (6, 3)) / 4 + rng.uniform(0, 0.1, (6, 3))
        triangles = [(0, 1, 2), (2, 1, 3), (3, 4, 5), (0, 2, 4)]
        return pc.MeshCollider(vertices, triangles, **options), [Lump(vertices[list(t)]) for t in triangles]
    if kind == "heightfield":
        heights = rng.integers(-2, 3, (3, 3)) / 4
        heights[2, 0] = heights[0, 0] = np.nan
        triangles = grid_triangles(heights, size[:2] / 2) @ stage.upright
        return pc.HeightfieldCollider(heights, size[:2] / 2, **options), [Lump(t) for t in triangles]
    if kind == "tiles":
        tiles = rng.random((3, 3)) < 0.5
        tiles[2, 0] = True
        cells = [
            np.add(_corners(np.ones(2)), (i + 0.5, 2.5 - j)) * size[:2] / 2 for j, i in np.argwhere(tiles)
        ]
        return pc.TileMapCollider(tiles, size[:2] / 2, **options), [Lump(cell @ flat) for cell in cells]
    angles = (np.arange(6) + rng.uniform(0, 0.5, 6)) * np.pi / 3 * rng.choice([-1, 1])
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * size[0]
    if kind == "convex polygon":
        return pc.PolygonCollider(ring, **options), [Lump(ring @ flat)]
    ring[::2] *= 0.2
    edges = [ring[[i, (i + 1) % 6]] for i in range(6)]
    if kind == "chain":
        loop = bool(rng.integers(2))
        return pc.ChainCollider(ring, loop, **options), [Lump(edge @ flat) for edge in edges[: 5 + loop]]
    return pc.PolygonCollider(ring, **options), [Lump(np.vstack([edge, (0, 0)]) @ flat) for edge in edges]


def grid_triangles(heights, spacing):
    """A heightfield's triangles with Z up, but not those at holes."""
    cells = np.argwhere(np.ones(np.array(heights.shape) - 1))
    halves = np.array([[(0, 0), (1, 1), (1, 0)], [(0, 0), (1, 1), (0, 1)]])
    places = (cells[:, None, None] + halves).reshape(-1, 3, 2)
    triangles = np.dstack([places * spacing, heights[places[..., 0], places[..., 1]]])
    return triangles[~np.isnan(triangles).any(axis=(1, 2))]


def specimen(kind, rng, stage, pose="affine", spread=1.0, **options):
    center = rng.integers(-1, 2, 3) / 4 if spread else np.zeros(3)
    collider, local = _shape(
        kind, rng, stage, {"parent": stage.root, "name": kind, "center": center} | options
    )
    offset = rng.uniform(-spread, spread, 3)
    offset = np.round(offset * 4) / 4 if pose == "aligned" else offset
    return Specimen(kind, collider, local, stage).put(random_matrix(rng, pose), offset)
