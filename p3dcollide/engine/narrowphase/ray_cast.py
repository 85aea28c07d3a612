"""When a moving piece, or a ray, first meets another piece."""

import cython

if not cython.compiled:
    from math import fabs, sqrt

    from ..aliases import Int, Vec
    from ..math.tolerances import CAST_ITERATIONS, INF, NEGLIGIBLE, ROUNDING, SINGLE_NOISE, TOUCH, UNBOUNDED
    from ..math.transform import is_regular, transform_vector, transpose_mul
    from ..math.vec import (
        ZERO,
        axis_vector,
        component,
        cross,
        dot,
        face_forward,
        length,
        mul_add,
        neg,
        norm_l1,
        normalize_or,
        sub,
    )
    from .convex_piece import BOX, ConvexPiece
    from .convex_query import Separation


@cython.final
@cython.cclass
class ConvexQuery(Separation):
    """Adds casts to Separation. Each gives the time of the hit, or INF, and sets normal and point."""

    first_gap: float  # the gap at the start; only a lower bound when that is wide
    tip: ConvexPiece

    def __init__(self, depth_axis: Vec) -> None:
        Separation.__init__(self, depth_axis)
        self.first_gap = INF
        self.tip = ConvexPiece()

    @cython.cfunc
    def sweep(
        self, a: ConvexPiece, b: ConvexPiece, shift: Vec, motion: Vec, margin: float, limit: float
    ) -> float:
        """Conservative advancement until the gap is `margin`.

        Pieces that start that close hit at once if they move further in, and otherwise never.
        """
        speed = length(motion)
        cutoff = margin + speed * min(limit, UNBOUNDED)
        self.first_gap = self.gap(a, b, shift, cutoff)
        room = self.first_gap - margin
        if room <= self.tolerance:
            return 0.0 if dot(self.normal, motion) < -2.0 * SINGLE_NOISE * speed else INF
        time = 0.0
        for _ in range(CAST_ITERATIONS):
            normal = self.normal
            closing = -dot(normal, motion)
            if closing <= ROUNDING * speed or room - self.tolerance > closing * (limit - time):
                return INF
            time = min(time + room / closing, limit)
            gap = self.gap(a, b, mul_add(shift, motion, time), INF, False)
            room = gap - margin
            close = max(self.tolerance, TOUCH * (a.size + b.size) + ROUNDING * speed * time)
            if room <= close:
                if gap + a.radius + b.radius <= 100.0 * close:
                    # Sharp cores have no direction between them now; the plane that led here has.
                    self.normal = normal
                break
        return time

    @cython.cfunc
    def ray(self, piece: ConvexPiece, origin: Vec, direction: Vec, limit: float) -> float:
        """Casts along a unit direction. A ray that starts inside leaves `first_gap` negative."""
        if piece.is_sphere():
            return self.ray_sphere(piece, origin, direction, limit)
        if piece.kind == BOX and is_regular(piece.basis()):
            return self.ray_box(piece, origin, direction, limit)
        self.tip.origin = origin
        time = self.sweep(self.tip, piece, ZERO, direction, 0.0, limit)
        if self.first_gap < -self.tolerance:
            return 0.0
        if self.first_gap > self.tolerance:
            return time
        self.first_gap = 0.0
        if (
            piece.support_distance(self.normal) + piece.support_distance(neg(self.normal))
            > 2.0 * self.tolerance
        ):
            return time
        # A flat piece has no near side: a ray that starts on it crosses it, or runs within it.
        self.normal = face_forward(self.normal, neg(direction))
        if dot(self.normal, direction) >= -2.0 * SINGLE_NOISE:
            self.first_gap = -NEGLIGIBLE
        return 0.0

    @cython.cfunc
    def ray_sphere(self, sphere: ConvexPiece, origin: Vec, direction: Vec, limit: float) -> float:
        offset = sub(origin, sphere.origin)
        self.first_gap = length(offset) - sphere.radius
        if self.first_gap < 0.0:
            return 0.0
        ahead = -dot(offset, direction)
        # Measured at the nearest approach, which stays accurate for a far, small sphere.
        nearest = mul_add(offset, direction, ahead)
        spare = sphere.radius * sphere.radius - dot(nearest, nearest)
        if ahead <= 0.0 or spare < 0.0:
            return INF
        back = sqrt(spare)
        self.normal = normalize_or(mul_add(nearest, direction, -back), neg(direction))
        time = max(ahead - back, 0.0)
        return time if time <= limit else INF

    @cython.cfunc
    def ray_box(self, box: ConvexPiece, origin: Vec, direction: Vec, limit: float) -> float:
        offset = sub(origin, box.origin)
        normals = cross(box.y, box.z), cross(box.z, box.x), cross(box.x, box.y), ZERO
        # Slightly generous, so that no ray slips between flush boxes.
        half = fabs(dot(box.x, normals[0]))
        spare = half * ROUNDING * (1.0 + (norm_l1(origin) + norm_l1(offset)) / box.size)
        starts = transpose_mul(normals, offset)
        speeds = transpose_mul(normals, direction)
        enter = -INF
        leave = INF
        face: Int = 0
        for axis in range(3):
            start = component(starts, axis)
            speed = component(speeds, axis)
            if fabs(speed) < NEGLIGIBLE:
                if fabs(start) > half + spare:
                    return INF
                continue
            near = half if speed < 0.0 else -half
            if (near - start) / speed > enter:
                enter = (near - start) / speed
                face = axis
            leave = min(leave, (-near - start) / speed + spare / fabs(speed))
        self.first_gap = max(fabs(starts[0]), fabs(starts[1]), fabs(starts[2])) - half
        if self.first_gap < -spare:
            return 0.0
        self.first_gap = max(self.first_gap, 0.0)
        close = TOUCH * box.size
        if enter > min(leave, limit) or enter < -close or leave <= close:
            return INF
        self.normal = face_forward(
            normalize_or(transform_vector(normals, axis_vector(face)), direction), neg(direction)
        )
        return max(enter, 0.0)
