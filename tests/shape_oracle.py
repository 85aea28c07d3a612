"""Distances and depths by SciPy, sharing nothing with the engine.

A lump is the hull of some points plus an ellipsoid, in two or three dimensions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull, QhullError


@dataclass
class Lump:
    points: np.ndarray
    oval: np.ndarray | None = None  # its rows are the half-axes
    radius: float = 0.0

    def mapped(self, matrix, offset):
        points = self.points @ matrix + offset
        if self.oval is None:
            return Lump(points)
        oval = self.oval @ matrix
        spreads = np.linalg.svd(oval, compute_uv=False)
        if len(spreads) == matrix.shape[1] and np.ptp(spreads) <= 4e-7 * spreads[0]:
            return Lump(points, None, spreads.mean())
        return Lump(points, oval)

    def moved(self, offset):
        return Lump(self.points + offset, self.oval, self.radius)

    def swept(self, motion):
        return Lump(np.vstack([self.points, self.points + motion]), self.oval, self.radius)

    def core_tips(self, directions):
        tips = self.points[np.argmax(directions @ self.points.T, axis=1)]
        if self.oval is None:
            return tips
        local = directions @ self.oval.T
        return tips + local / np.maximum(np.linalg.norm(local, axis=1, keepdims=True), 1e-300) @ self.oval

    def reach(self, direction):
        return self.core_tips(direction[None])[0] @ direction + self.radius


@dataclass
class HalfSpace:
    point: np.ndarray
    normal: np.ndarray

    def moved(self, offset):
        return HalfSpace(self.point + offset, self.normal)

    def reach(self, direction):
        return self.point @ direction if np.linalg.norm(direction - self.normal) < 1e-6 else np.inf


def dot_at(point):
    return Lump(np.array([point], float))


def unit(vector):
    return vector / np.linalg.norm(vector)


def nearest_in_hull(points):
    """The point of a hull nearest the origin, by non-negative least squares."""
    scale = np.abs(points).max() or 1.0
    target = np.append(np.zeros(points.shape[1]), 1.0)
    weights = nnls(np.vstack([points.T / scale, np.ones(len(points))]), target, maxiter=10_000)[0]
    return weights @ points / weights.sum()


def facets(points):
    """The planes of a hull, or None if it has no inside."""
    if np.linalg.svd(points - points[0], compute_uv=False)[-1] < 1e-11 or len(points) <= points.shape[1]:
        return None
    try:
        return ConvexHull(points).equations
    except QhullError:
        return ConvexHull(points, qhull_options="QJ").equations


def core_gap(a, b):
    """Bounds on the signed distance from the origin to the Minkowski difference."""
    dimensions = a.points.shape[1]
    if a.oval is None and b.oval is None:
        points = (b.points[:, None] - a.points).reshape(-1, dimensions)
        distance = np.linalg.norm(nearest_in_hull(points))
        planes = facets(points) if distance < 1e-9 else None
        gap = distance if planes is None else planes[:, -1].max()
        return gap, gap
    # Curved: a polytope of points on the difference lies within it, and any tangent plane outside.
    directions = np.random.default_rng(0).normal(size=(40, dimensions))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    points, low = np.zeros((0, dimensions)), -np.inf
    for _ in range(60):
        tips = b.core_tips(directions) - a.core_tips(-directions)
        low = max(low, -(tips * directions).sum(axis=1).min())
        points = np.vstack([points, tips])
        nearest = nearest_in_hull(points)
        high = np.linalg.norm(nearest)
        if high > 1e-9:
            directions = -nearest[None] / high
        elif (planes := facets(points)) is None:
            return 0.0, 0.0
        else:
            planes = planes[np.argsort(-planes[:, -1])[:12]]
            high, directions = planes[0, -1], planes[:, :-1]
        if high - low < 2e-8:
            break
    return low, high


def piece_gap(a, b):
    if isinstance(a, HalfSpace) and not isinstance(b, HalfSpace):
        a, b = b, a
    if isinstance(b, HalfSpace):
        gap = -a.reach(-b.normal) - b.point @ b.normal
        return gap, gap
    low, high = core_gap(a, b)
    return low - a.radius - b.radius, high - a.radius - b.radius


def gap(first, second):
    """Lower and upper bounds on the distance, or minus the deepest depth, between two lists of pieces."""
    bounds = [piece_gap(a, b) for a in first for b in second]
    return np.min(bounds, axis=0) if bounds else np.array([np.inf, np.inf])


def gap_along(a, b, normal):
    """How far piece a lies beyond piece b along a unit normal."""
    return -a.reach(-normal) - b.reach(normal)


def miss(value, bounds):
    """How far a value lies outside its bounds."""
    return 0.0 if bounds[0] <= value <= bounds[1] else max(bounds[0] - value, value - bounds[1])
