"""A convex piece in world space: a support function plus a radius."""

import cython

if not cython.compiled:
    from typing import Optional

    from ..aliases import Box, Flag, Int, Pose, Vec
    from .buffers import Points
    from .pose import axes_size, map_extent, map_vector, pull_back
    from .tolerances import INF, SINGLE_NOISE, UNBOUNDED
    from .vec import (
        X_AXIS,
        Y_AXIS,
        Z_AXIS,
        ZERO,
        absolute,
        add,
        box_around,
        cross,
        dot,
        facing,
        is_zero,
        magnitude,
        neg,
        splat,
        sub,
        unit,
    )


# What the core is made of. `stem` is half a segment; x, y and z are the other half-axes.
SEGMENT = cython.declare(Int, 0)  # the stem alone: with a radius, a sphere or a capsule
OVAL = cython.declare(Int, 1)  # an ellipsoid or disc, drawn along the stem
BOX = cython.declare(Int, 2)
TRIANGLE = cython.declare(Int, 3)  # x and y are edges from the origin, z is the unit normal
HULL = cython.declare(Int, 4)  # `points`, mapped by x, y and z
HALF_SPACE = cython.declare(Int, 5)  # everything behind the origin; z is the unit normal


@cython.final
@cython.cclass
class Convex:
    kind: Int
    origin: Vec
    stem: Vec
    x: Vec
    y: Vec
    z: Vec
    radius: float
    size: float  # roughly; it scales the tolerances
    points: Optional[Points]

    def __init__(self) -> None:
        self.points = None
        self.x = self.y = self.z = ZERO
        self.set_ball(ZERO, 0.0)

    @cython.cfunc
    def set_ball(self, center: Vec, radius: float) -> None:
        self.kind = SEGMENT
        self.origin = center
        self.stem = ZERO
        self.radius = radius
        self.size = radius

    @cython.cfunc
    @cython.inline
    def set_axes(self, kind: Int, pose: Pose, stem: Vec) -> None:
        self.kind = kind
        self.x = pose[0]
        self.y = pose[1]
        self.z = pose[2]
        self.origin = pose[3]
        self.stem = stem
        self.radius = 0.0
        self.size = axes_size(pose) + magnitude(stem)

    @cython.cfunc
    @cython.inline
    def set_triangle(self, corner: Vec, first: Vec, second: Vec) -> None:
        normal = cross(first, second)
        size = magnitude(first) + magnitude(second)
        # The normal of a sliver is noise, so it goes without.
        normal = unit(normal, ZERO) if magnitude(normal) > SINGLE_NOISE * size * size else ZERO
        self.set_axes(TRIANGLE, (first, second, normal, corner), ZERO)
        self.size = size

    @cython.cfunc
    @cython.inline
    def copy(self, other: "Convex") -> None:
        self.set_axes(other.kind, other.axes(), other.stem)
        self.radius = other.radius
        self.size = other.size
        self.points = other.points

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def axes(self) -> Pose:
        return self.x, self.y, self.z, self.origin

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_ball(self) -> Flag:
        return self.kind == SEGMENT and is_zero(self.stem)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def support(self, direction: Vec) -> Vec:
        """The core's farthest point in a direction, from the origin."""
        if self.kind == SEGMENT:
            return facing(self.stem, direction)
        if self.kind == TRIANGLE:
            first, second = dot(self.x, direction), dot(self.y, direction)
            if first <= 0.0 and second <= 0.0:
                return ZERO
            return self.x if first >= second else self.y
        if self.kind == BOX:
            return add(add(facing(self.x, direction), facing(self.y, direction)), facing(self.z, direction))
        return self.costly_support(direction)

    @cython.cfunc
    @cython.exceptval(check=False)
    def costly_support(self, direction: Vec) -> Vec:
        """Kept apart so that the rest is small enough to inline."""
        local = pull_back(self.axes(), direction)
        if self.kind == HULL and self.points is not None:
            return map_vector(self.axes(), self.points.at(self.points.farthest(local)))
        return add(facing(self.stem, direction), map_vector(self.axes(), unit(local, ZERO)))

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def height(self, direction: Vec) -> float:
        """How far the piece reaches along a unit direction."""
        if self.kind == HALF_SPACE:
            return dot(direction, self.origin) if magnitude(sub(direction, self.z)) < SINGLE_NOISE else INF
        return dot(direction, add(self.origin, self.support(direction))) + self.radius

    @cython.cfunc
    @cython.exceptval(check=False)
    def bounds(self) -> Box:
        if self.kind == SEGMENT:
            return box_around(self.origin, add(absolute(self.stem), splat(self.radius)))
        if self.kind == BOX:
            return box_around(self.origin, map_extent(self.axes(), splat(1.0)))
        if self.kind == HALF_SPACE:
            return box_around(ZERO, splat(UNBOUNDED))
        low = self.height(neg(X_AXIS)), self.height(neg(Y_AXIS)), self.height(neg(Z_AXIS))
        return neg(low), (self.height(X_AXIS), self.height(Y_AXIS), self.height(Z_AXIS))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def spheres_touch(first: Vec, second: Vec, radii: float) -> Flag:
    """The sphere test. It has no tolerance: touching counts, and the least gap does not."""
    between = sub(first, second)
    return dot(between, between) <= radii * radii
