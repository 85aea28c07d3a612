"""What every shape has, and the convex shapes. Shapes are defined with Z up; 2D ones in X and Z."""

import cython
import numpy as np

if not cython.compiled:
    from math import fabs, sqrt
    from typing import Any, Optional

    from ..aliases import Flag, Int, Pose, Vec
    from ..geometry.buffers import Points
    from ..geometry.convex import BOX, HALF_SPACE, HULL, OVAL, SEGMENT, Convex
    from ..geometry.hull import convex_hull
    from ..geometry.pose import flattened, map_normal, transposed
    from ..geometry.tolerances import SINGLE_NOISE
    from ..geometry.vec import Z_AXIS, ZERO, axis_vector, dot, is_zero, magnitude, splat, times, unit, without


# How a shape's own axes relate to its node's.
AS_GIVEN = cython.declare(Int, 0)
UPRIGHT = cython.declare(Int, 1)  # its Z is the up axis
PLANAR = cython.declare(Int, 2)  # its Z is the second axis of the 2D plane


@cython.final
@cython.cclass
class Frame:
    """Which way is up, and which way a 2D world is flat."""

    up: Vec  # zero in a top-down world
    depth: Vec  # zero in 3D
    planar_up: Vec  # where the second coordinate of a 2D shape points
    y_is_up: Flag

    def __init__(self, y_is_up: Flag, plane: Optional[str]) -> None:
        self.y_is_up = y_is_up
        self.up = axis_vector(1 if y_is_up else 2)
        self.planar_up = self.up
        self.depth = ZERO
        if plane is not None:
            self.planar_up = axis_vector(1 if plane == "xy" else 2)
            self.depth = axis_vector(2 if plane == "xy" else 1)
            self.up = without(self.up, self.depth)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_flat(self) -> Flag:
        return not is_zero(self.depth)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def flat(self, v: Vec) -> Vec:
        return without(v, self.depth)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def level(self, v: Vec) -> Vec:
        return without(v, self.up)


@cython.cclass
class Shape:
    name: str
    alignment: Int
    is_convex: Flag
    is_terrain: Flag  # two of these are never paired
    __weakref__: object

    def __init__(self, name: str, alignment: Int) -> None:
        self.name = name
        self.alignment = alignment
        self.is_convex = self.is_terrain = False

    def describe(self) -> tuple[str, Any, Any]:
        """The kind of shape, with its own points and triangles where it has any."""
        return self.name, None, None


@cython.final
@cython.cclass
class Solid(Shape):
    """A shape that is one piece."""

    kind: Int
    half: Vec
    stem: float
    points: Optional[Points]
    triangles: Any
    reach: float  # the largest coordinate among the points

    def __init__(self, name: str, alignment: Int, kind: Int, half: Vec, stem: float) -> None:
        Shape.__init__(self, name, alignment)
        self.kind = kind
        self.half = half
        self.stem = stem
        self.reach = 0.0
        self.points = self.triangles = None
        self.is_terrain = kind == HALF_SPACE
        self.is_convex = not self.is_terrain

    def describe(self) -> tuple[str, Any, Any]:
        return self.name, None if self.points is None else self.points.rows(), self.triangles

    @cython.cfunc
    def place(self, piece: Convex, pose: Pose, depth: Vec) -> None:
        """`pose` is not yet flattened."""
        if self.kind == HALF_SPACE:
            normal = without(map_normal(pose, self.half), depth)
            # Seen along its normal a plane has no edge, so it stays out of a 2D world.
            normal = unit(normal, ZERO) if magnitude(normal) > SINGLE_NOISE else ZERO
            piece.set_axes(HALF_SPACE, (ZERO, ZERO, normal, without(pose[3], depth)), ZERO)
            return
        if not is_zero(depth):
            pose = flattened(pose, depth)
        axes = (
            times(pose[0], self.half[0]),
            times(pose[1], self.half[1]),
            times(pose[2], self.half[2]),
            pose[3],
        )
        piece.set_axes(self.kind, axes, times(pose[2], self.stem))
        if self.kind == HULL:
            piece.points = self.points
            piece.size *= self.reach
        elif self.kind == OVAL:
            self.round_off(piece, depth)

    @cython.cfunc
    def round_off(self, piece: Convex, depth: Vec) -> None:
        """An oval that is as wide every way becomes a radius, which is exact and faster."""
        rows = transposed(piece.axes())
        squared = dot(rows[0], rows[0])
        error = (
            fabs(dot(rows[1], rows[1]) - squared * (1.0 - depth[1]))
            + fabs(dot(rows[2], rows[2]) - squared * (1.0 - depth[2]))
            + fabs(dot(rows[0], rows[1]))
            + fabs(dot(rows[0], rows[2]))
            + fabs(dot(rows[1], rows[2]))
        )
        if error <= 2.0 * SINGLE_NOISE * squared:
            radius = sqrt(squared)
            piece.kind = SEGMENT
            piece.radius = self.half[0] if fabs(radius - self.half[0]) <= SINGLE_NOISE * radius else radius


def sphere_shape(radius: float) -> Shape:
    return Solid("sphere", AS_GIVEN, OVAL, splat(radius), 0.0)


def capsule_shape(radius: float, height: float) -> Shape:
    return Solid("capsule", UPRIGHT, OVAL, splat(radius), 0.5 * height - radius)


def cylinder_shape(radius: float, height: float) -> Shape:
    return Solid("cylinder", UPRIGHT, OVAL, (radius, radius, 0.0), 0.5 * height)


def circle_shape(radius: float) -> Shape:
    return Solid("circle", PLANAR, OVAL, (radius, 0.0, radius), 0.0)


def box_shape(size: Vec) -> Shape:
    return Solid("box", AS_GIVEN, BOX, times(size, 0.5), 0.0)


def rect_shape(width: float, height: float) -> Shape:
    return Solid("rect", PLANAR, BOX, (0.5 * width, 0.0, 0.5 * height), 0.0)


def plane_shape(normal: Vec) -> Shape:
    return Solid("plane", AS_GIVEN, HALF_SPACE, unit(normal, Z_AXIS), 0.0)


def hull_shape(cloud: Any, planar: Flag = False) -> Shape:
    shape = Solid("hull", PLANAR if planar else AS_GIVEN, HULL, splat(1.0), 0.0)
    corners, shape.triangles = convex_hull(cloud)
    shape.points = Points(corners)
    shape.reach = float(np.abs(corners).max())
    return shape
