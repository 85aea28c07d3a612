"""The lines and faces of each kind of shape, in its own space."""

from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .. import engine
from ..colliders.stored import Array

SEGMENTS = 24
PLANE_REACH = 10  # a plane is endless; this much of it is drawn each way
_NOTHING = np.zeros((0, 4))

_outlines: "WeakKeyDictionary[engine.Shape, engine.Outline]" = WeakKeyDictionary()


def outline_of(shape: engine.Shape) -> engine.Outline:
    outline = _outlines.get(shape)
    if outline is not None:
        return outline
    name, points, triangles = shape.describe()
    if points is None:
        return _standard(name)
    if name == "tiles":
        return _tiles(points.reshape(-1, 3, 3))
    corners = points[triangles]
    if name == "hull":
        lines = _creases(corners) if len(corners) else points[[0, -1]]
        outline = engine.Outline(_rows(lines), _rows(corners))
    else:
        outline = engine.Outline(
            _rows(_creases(corners) if name == "polygon" else _edges(corners)[0]), _NOTHING
        )
    _outlines[shape] = outline
    return outline


def _rows(points: Any, stem: Any = 0.0) -> Array:
    points = np.asarray(points, float)
    return np.concatenate([points, np.broadcast_to(stem, points.shape[:-1])[..., None]], axis=-1).reshape(
        -1, 4
    )


def _edges(corners: Array) -> tuple[Array, Array]:
    """Each edge of some triangles once, and which of them each triangle's three sides are."""
    points, ids = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    ids = ids.reshape(-1, 3)
    sides = np.sort(np.stack([ids, np.roll(ids, -1, axis=1)], axis=-1).reshape(-1, 2), axis=1)
    keys, owners = np.unique(sides[:, 0] * len(points) + sides[:, 1], return_inverse=True)
    return points[np.column_stack(np.divmod(keys, max(len(points), 1)))], owners


def _creases(corners: Array) -> Array:
    """The edges of some triangles, less those that lie within a flat face."""
    edges, owners = _edges(corners)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    sums = np.zeros((len(edges), 3))
    np.add.at(sums, owners, normals.repeat(3, axis=0))
    creases: Array = edges[np.linalg.norm(sums, axis=1) < 2 - 1e-9]
    return creases


def _tiles(tiles: Array) -> engine.Outline:
    """Solid tiles show only the sides that face out; one-way tiles, their tops with a tick at each end."""
    low, high, is_one_way = tiles[:, 0], tiles[:, 1], tiles[:, 2, 0] > 0
    top_left, bottom_right = low.copy(), high.copy()
    top_left[:, 2], bottom_right[:, 2] = high[:, 2], low[:, 2]
    sides = np.stack([low, bottom_right, top_left, high, low, top_left, bottom_right, high], axis=1)
    unique, counts = np.unique(sides[~is_one_way].reshape(-1, 6), axis=0, return_counts=True)
    ticks = [
        top_left,
        high,
        top_left,
        top_left + (low - top_left) / 4,
        high,
        high + (bottom_right - high) / 4,
    ]
    lines = [unique[counts == 1].reshape(-1, 3), np.stack(ticks, axis=1)[is_one_way].reshape(-1, 3)]
    return engine.Outline(_rows(np.concatenate(lines)), _NOTHING)


def _segments(strip: Array) -> Array:
    return np.stack([strip[:-1], strip[1:]], axis=1).reshape(-1, 4)


def _turned(profile: Array, angle: float) -> Array:
    """A profile of (radius, height, stem) rows, turned about Z."""
    radius, height, stem = profile.T
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height, stem])


def _lathe(profile: Array, rings: list[int]) -> engine.Outline:
    grid = np.stack([_turned(profile, angle) for angle in np.linspace(0, 2 * np.pi, SEGMENTS + 1)])
    lines = [_segments(grid[at]) for at in range(0, SEGMENTS, SEGMENTS // 4)] + [
        _segments(grid[:, at]) for at in rings
    ]
    # Faces are coarser than lines, since there are many more of them.
    grid = grid[::2]
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return engine.Outline(np.concatenate(lines), np.stack([a, b, c, a, c, d], axis=2))


@cache
def _standard(name: str) -> engine.Outline:
    quarter = np.linspace(0, np.pi / 2, SEGMENTS // 4 + 1)
    top = np.column_stack([np.cos(quarter), np.sin(quarter), np.ones_like(quarter)])
    bottom = top[::-1] * (1, -1, -1)
    if name == "sphere":
        return _lathe(np.concatenate([bottom[:-1], top]), [len(bottom) - 1])
    if name == "capsule":
        return _lathe(np.concatenate([bottom, top]), [len(bottom) - 1, len(bottom)])
    if name == "cylinder":
        return _lathe(np.array([(0, 0, -1), (1, 0, -1), (1, 0, 1), (0, 0, 1)], float), [1, 2])
    if name == "circle":
        angles = np.linspace(0, 2 * np.pi, 2 * SEGMENTS + 1)
        ring = _rows(np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]))
        return engine.Outline(_segments(ring), np.stack([0 * ring[1:], ring[:-1], ring[1:]], axis=1))
    if name == "plane":
        reach = PLANE_REACH
        across = [
            ((at, -reach, 0), (at, reach, 0), (-reach, at, 0), (reach, at, 0))
            for at in range(-reach, reach + 1, 2)
        ]
        return engine.Outline(np.concatenate([_rows(across), _rows([(0, 0, 0), (0, 0, 1)])]), _NOTHING)
    depths = (-1, 1) if name == "box" else (0,)
    points, triangles = engine.convex_hull(
        np.array([(x, y, z) for x in (-1, 1) for y in depths for z in (-1, 1)], float)
    )
    return engine.Outline(_rows(_creases(points[triangles])), _rows(points[triangles]))
