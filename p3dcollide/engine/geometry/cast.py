"""When a moving piece, or a ray, first meets another piece."""

import cython

if not cython.compiled:
    from math import fabs, sqrt

    from ..aliases import Int, Padding, Vec
    from .convex import BOX, Convex
    from .pose import is_regular, map_vector, pull_back
    from .separation import Separation
    from .tolerances import CAST_ROUNDS, INF, NEGLIGIBLE, ROUNDING, SINGLE_NOISE, TOUCH, UNBOUNDED
    from .vec import (
        ZERO,
        along,
        axis_vector,
        component,
        cross,
        dot,
        facing,
        length,
        longest_axis,
        magnitude,
        neg,
        sub,
        unit,
    )


@cython.final
@cython.cclass
class Caster(Separation):
    """Adds casts to Separation. Each gives the time of the hit, or INF, and sets normal and point."""

    first_gap: float  # the gap at the start; only a lower bound when that is wide
    tip: Convex

    def __init__(self, depth_axis: Vec) -> None:
        Separation.__init__(self, depth_axis)
        self.first_gap = INF
        self.tip = Convex()

    @cython.cfunc
    def sweep(self, a: Convex, b: Convex, shift: Vec, motion: Vec, margin: float, limit: float) -> float:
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
        for _ in range(CAST_ROUNDS):
            normal = self.normal
            closing = -dot(normal, motion)
            if closing <= ROUNDING * speed or room - self.tolerance > closing * (limit - time):
                return INF
            time = min(time + room / closing, limit)
            gap = self.gap(a, b, along(shift, motion, time), INF, False)
            room = gap - margin
            close = max(self.tolerance, TOUCH * (a.size + b.size) + ROUNDING * speed * time)
            if room <= close:
                if gap + a.radius + b.radius <= 100.0 * close:
                    # Sharp cores have no direction between them now; the plane that led here has.
                    self.normal = normal
                break
        return time

    @cython.cfunc
    def ray(self, piece: Convex, origin: Vec, direction: Vec, limit: float) -> float:
        """Casts along a unit direction. A ray that starts inside leaves `first_gap` negative."""
        if piece.is_ball():
            return self.ray_ball(piece, origin, direction, limit)
        if piece.kind == BOX and is_regular(piece.axes()):
            return self.ray_box(piece, origin, direction, limit)
        self.tip.origin = origin
        time = self.sweep(self.tip, piece, ZERO, direction, 0.0, limit)
        if self.first_gap < -self.tolerance:
            return 0.0
        if self.first_gap > self.tolerance:
            return time
        self.first_gap = 0.0
        if piece.height(self.normal) + piece.height(neg(self.normal)) > 2.0 * self.tolerance:
            return time
        # A flat piece has no near side: a ray that starts on it crosses it, or runs within it.
        self.normal = facing(self.normal, neg(direction))
        if dot(self.normal, direction) >= -2.0 * SINGLE_NOISE:
            self.first_gap = -NEGLIGIBLE
        return 0.0

    @cython.cfunc
    def ray_ball(self, ball: Convex, origin: Vec, direction: Vec, limit: float) -> float:
        offset = sub(origin, ball.origin)
        self.first_gap = length(offset) - ball.radius
        if self.first_gap < 0.0:
            return 0.0
        ahead = -dot(offset, direction)
        # Measured at the nearest approach, which stays accurate for a far, small ball.
        nearest = along(offset, direction, ahead)
        spare = ball.radius * ball.radius - dot(nearest, nearest)
        if ahead <= 0.0 or spare < 0.0:
            return INF
        back = sqrt(spare)
        self.normal = unit(along(nearest, direction, -back), neg(direction))
        time = max(ahead - back, 0.0)
        return time if time <= limit else INF

    @cython.cfunc
    def ray_box(self, box: Convex, origin: Vec, direction: Vec, limit: float) -> float:
        offset = sub(origin, box.origin)
        normals = cross(box.y, box.z), cross(box.z, box.x), cross(box.x, box.y), ZERO
        # Slightly generous, so that no ray slips between flush boxes.
        half = fabs(dot(box.x, normals[0]))
        spare = half * ROUNDING * (1.0 + (magnitude(origin) + magnitude(offset)) / box.size)
        starts = pull_back(normals, offset)
        speeds = pull_back(normals, direction)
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
        self.normal = facing(unit(map_vector(normals, axis_vector(face)), direction), neg(direction))
        return max(enter, 0.0)


@cython.final
@cython.cclass
class TriangleRay:
    """A ray prepared for many triangles.

    Each corner is sheared into the ray's own plane, and the two triangles at an edge compute the same
    products for it, so they cannot both refuse a ray (Woop, Benthin and Wald's watertight test).
    """

    origin: Vec
    axis: Int
    shear: Vec
    padding: Padding

    def __init__(self) -> None:
        self.origin = self.shear = ZERO
        self.axis = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def aim(self, origin: Vec, direction: Vec) -> Int:
        self.origin = origin
        self.axis = longest_axis(direction)
        turned = self.cycled(direction)
        inverse = 1.0 / turned[2]
        self.shear = turned[0] * inverse, turned[1] * inverse, inverse
        return self.axis

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cycled(self, v: Vec) -> Vec:
        if self.axis == 2:
            return v
        if self.axis == 0:
            return v[1], v[2], v[0]
        return v[2], v[0], v[1]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def sheared(self, corner: Vec) -> Vec:
        p = self.cycled(sub(corner, self.origin))
        return p[0] - self.shear[0] * p[2], p[1] - self.shear[1] * p[2], self.shear[2] * p[2]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def meet(self, first: Vec, second: Vec, third: Vec) -> float:
        a = self.sheared(first)
        b = self.sheared(second)
        c = self.sheared(third)
        u = c[0] * b[1] - c[1] * b[0]
        v = a[0] * c[1] - a[1] * c[0]
        w = b[0] * a[1] - b[1] * a[0]
        total = u + v + w
        # Slightly generous: where a corner lies on another triangle's edge, they share no products.
        spare = TOUCH * fabs(total)
        if min(u, v, w) < -spare and max(u, v, w) > spare:
            return INF
        # A triangle seen edge-on has only rounding for weights; its neighbours take the ray.
        spread = fabs(a[0]) + fabs(b[0]) + fabs(c[0]) + fabs(a[1]) + fabs(b[1]) + fabs(c[1])
        if fabs(total) <= ROUNDING * spread * (spread + fabs(a[2] / self.shear[2])):
            return INF
        time = (u * a[2] + v * b[2] + w * c[2]) / total
        return time if time >= 0.0 else INF
