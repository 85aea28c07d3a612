"""A shape at a pose, and the iterator over its pieces."""

import cython

if not cython.compiled:
    from math import fabs, sqrt
    from typing import Optional

    from ..aliases import Box, Flag, Int, Pose, Vec
    from ..geometry.convex import BOX, HALF_SPACE, Convex
    from ..geometry.pose import (
        IDENTITY,
        compose,
        flattened,
        inverted,
        is_regular,
        map_extent,
        map_point,
        map_vector,
        moved_to,
        transposed,
    )
    from ..geometry.tolerances import TOUCH_CURVED
    from ..geometry.vec import (
        X_AXIS,
        Y_AXIS,
        Z_AXIS,
        ZERO,
        absolute,
        add,
        box_around,
        box_center,
        box_extent,
        dot,
        grown,
        is_zero,
        length,
        magnitude,
        merged,
        shifted,
        sub,
        times,
        unit,
    )
    from .cursor import Cursor
    from .shapes import PLANAR, UPRIGHT, Frame, Shape, Solid, sphere_shape
    from .shortlist import Shortlist
    from .sources import Facet, Source


@cython.cclass
class Placement:
    shape: Shape
    source: Optional[Source]  # the shape again, if it is concave
    pose: Pose  # from the shape's own space to the world, flattened in 2D
    box: Box
    piece: Convex  # the whole shape, if it is not concave
    # For searching a concave shape's tree from the world.
    inverse: Pose
    slack: Vec  # how far the inverse may be off, which is far along a direction that the pose crushes
    weights: Vec
    is_regular: Flag

    def __init__(self, shape: Shape) -> None:
        self.piece = Convex()
        self.pose = self.inverse = IDENTITY
        self.box = ZERO, ZERO
        self.slack = self.weights = ZERO
        self.is_regular = True
        self.set_shape(shape)

    @cython.final
    @cython.cfunc
    def set_shape(self, shape: Shape) -> None:
        self.shape = shape
        self.source = shape if isinstance(shape, Source) else None

    @cython.final
    @cython.cfunc
    def put(self, pose: Pose, frame: Frame) -> None:
        alignment = self.shape.alignment
        if (alignment == UPRIGHT and frame.y_is_up) or (alignment == PLANAR and frame.planar_up[1] != 0.0):
            pose = pose[0], pose[2], pose[1], pose[3]
        self.pose = pose
        if frame.is_flat():
            self.pose = flattened(pose, frame.depth)
        if self.source is None:
            solid: Solid = self.shape  # type: ignore[assignment]
            solid.place(self.piece, pose, frame.depth)
            self.wrap_piece()
        else:
            self.prepare_search(self.source.bounds)

    @cython.final
    @cython.cfunc
    def put_convex(self, origin: Vec) -> None:
        """Gives what `put` would, for a convex shape whose axes are as they were."""
        self.pose = moved_to(self.pose, origin)
        self.piece.origin = origin
        self.wrap_piece()

    @cython.final
    @cython.cfunc
    @cython.inline
    def wrap_piece(self) -> None:
        self.box = grown(self.piece.bounds(), TOUCH_CURVED * self.piece.size)

    @cython.final
    @cython.cfunc
    def prepare_search(self, bounds: Box) -> None:
        center = box_center(bounds)
        extent = box_extent(bounds)
        reach = map_extent(self.pose, extent)
        self.box = grown(box_around(map_point(self.pose, center), reach), TOUCH_CURVED * magnitude(reach))
        self.is_regular = is_regular(self.pose)
        inverse = inverted(self.pose)
        # Any local point x is inverse(pose(x)) + rest(x), however poor the inverse is.
        there_and_back = compose(inverse, self.pose)
        rest = (
            sub(X_AXIS, there_and_back[0]),
            sub(Y_AXIS, there_and_back[1]),
            sub(Z_AXIS, there_and_back[2]),
            ZERO,
        )
        self.slack = map_extent(rest, extent)
        self.inverse = inverse
        if not self.is_regular:
            self.inverse = moved_to(inverse, add(inverse[3], map_vector(rest, center)))
        # A local gap, weighted by these, is never more than the gap in the world.
        rows = transposed(inverse)
        x, y, z = unit(rows[0], ZERO), unit(rows[1], ZERO), unit(rows[2], ZERO)
        xy, xz, yz = fabs(dot(x, y)), fabs(dot(x, z)), fabs(dot(y, z))
        skew = sqrt(1.0 + max(xy + xz, xy + yz, xz + yz))
        sizes = length(rows[0]), length(rows[1]), length(rows[2])
        self.weights = (
            1.0 / (skew * sizes[0]) if sizes[0] > 0.0 else 0.0,
            1.0 / (skew * sizes[1]) if sizes[1] > 0.0 else 0.0,
            1.0 / (skew * sizes[2]) if sizes[2] > 0.0 else 0.0,
        )

    @cython.final
    @cython.cfunc
    def slide(self, offset: Vec) -> None:
        self.pose = moved_to(self.pose, add(self.pose[3], offset))
        self.box = shifted(self.box, offset)
        if self.source is None:
            self.piece.origin = add(self.piece.origin, offset)
        else:
            self.inverse = moved_to(self.inverse, sub(self.inverse[3], map_vector(self.inverse, offset)))

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_half_space(self) -> Flag:
        return self.source is None and self.piece.kind == HALF_SPACE

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_void(self) -> Flag:
        return self.is_half_space() and is_zero(self.piece.z)


@cython.cclass
class Facets:
    """Goes through the triangles or tiles that its cursor comes to, in the shape's own space."""

    cursor: Cursor
    facet: Facet
    leaf: Int
    part: Int

    def __init__(self) -> None:
        self.cursor = Cursor()
        self.facet = Facet()
        self.leaf = self.part = 0

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.nonecheck(False)  # Cython cannot check these calls without the interpreter lock
    @cython.exceptval(check=False)
    def next_facet(self, source: Source, limit: float) -> Flag:
        while True:
            if self.leaf < 0 or self.part == source.per_leaf:
                self.leaf = self.cursor.next(source.tree, limit)
                self.part = 0
                if self.leaf < 0:
                    return False
            self.part += 1
            if source.load(self.leaf, self.part - 1, self.facet) and (
                source.per_leaf == 1 or self.cursor.reaches(self.facet.bounds(source.is_tiled), limit)
            ):
                return True


@cython.final
@cython.cclass
class Pieces(Facets):
    """Goes through the convex pieces of one placement that are near a box, or in its way."""

    placement: Placement
    scratch: Convex
    piece: Convex
    radius: float
    ignores_limit: Flag

    def __init__(self) -> None:
        Facets.__init__(self)
        self.placement = NOWHERE
        self.piece = self.scratch = Convex()
        self.radius = 0.0
        self.ignores_limit = False

    @cython.cfunc
    def cast(self, placement: Placement, box: Box, motion: Vec, radius: float = 0.0) -> None:
        """`radius` says how far the box's corners are rounded off."""
        if placement.source is not None and dot(motion, motion) < radius * radius:
            # Over a short way the corners rule out more than the order of arrival does.
            self.near(placement, merged(box, shifted(box, motion)), radius)
            self.ignores_limit = True
            return
        self.begin(placement)
        if placement.source is not None:
            center = map_point(placement.inverse, box_center(box))
            motion = map_vector(placement.inverse, motion)
            self.cursor.cast(placement.source.tree, center, self.local_extent(box), motion)

    @cython.cfunc
    def near(self, placement: Placement, box: Box, radius: float = 0.0) -> None:
        self.begin(placement)
        if placement.source is not None:
            self.radius = radius
            box = grown(box, -radius)
            center = map_point(placement.inverse, box_center(box))
            self.cursor.near(placement.source.tree, center, self.local_extent(box), placement.weights)

    @cython.cfunc
    def start_from(self, shortlist: Shortlist, box: Box) -> None:
        """Call after `cast` or `near`, with a box that holds all that the search is for."""
        if self.placement.source is not None:
            local = box_around(map_point(self.placement.inverse, box_center(box)), self.local_extent(box))
            shortlist.seed(self.cursor, self.placement.source.tree, local)

    @cython.cfunc
    @cython.inline
    def begin(self, placement: Placement) -> None:
        if self.placement is not placement:
            self.placement = placement
        self.leaf = self.facet.index = -1
        self.part = 0
        self.radius = 0.0
        self.facet.one_way = self.ignores_limit = False

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def local_extent(self, box: Box) -> Vec:
        return add(map_extent(self.placement.inverse, absolute(box_extent(box))), self.placement.slack)

    @cython.cfunc
    def next(self, limit: float) -> Flag:
        source = self.placement.source
        if source is None:
            self.piece = self.placement.piece
            self.part += 1
            return self.part == 1
        if not self.next_facet(source, self.radius if self.ignores_limit else self.radius + limit):
            return False
        self.piece = self.scratch
        pose = self.placement.pose
        facet = self.facet
        origin = map_point(pose, facet.a)
        if source.is_tiled:
            self.scratch.set_axes(
                BOX, (times(pose[0], facet.b[0]), ZERO, times(pose[2], facet.b[2]), origin), ZERO
            )
        else:
            first = map_vector(pose, sub(facet.b, facet.a))
            self.scratch.set_triangle(origin, first, map_vector(pose, sub(facet.c, facet.a)))
        return True


# What an iterator points at when idle, so that it keeps no collider alive.
NOWHERE = cython.declare(Placement, Placement(sphere_shape(0.0)))
