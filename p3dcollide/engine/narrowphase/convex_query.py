"""The signed gap between two convex pieces: closed forms first, then GJK, then EPA."""

import cython

if not cython.compiled:
    from math import fabs

    from ..aliases import Flag, Int, Vec
    from ..math.buffers import VecArray
    from ..math.tolerances import (
        EPA_ITERATIONS,
        GJK_ITERATIONS,
        INF,
        NEGLIGIBLE,
        ROUNDING,
        SINGLE_NOISE,
        TOUCH,
        TOUCH_CURVED,
    )
    from ..math.transform import transpose_mul
    from ..math.vec import (
        X_AXIS,
        ZERO,
        add,
        axis_vector,
        component,
        cross,
        dot,
        face_forward,
        is_zero,
        length,
        mul_add,
        neg,
        norm_l1,
        normalize_or,
        perpendicular,
        reject,
        scaled,
        sub,
        vec_abs,
    )
    from .convex_piece import BOX, HALF_SPACE, OVAL, TRIANGLE, ConvexPiece, spheres_touch
    from .polytope import Polytope
    from .simplex import Simplex


NO_POLYTOPE = cython.declare(Polytope, Polytope(VecArray(), 0))


@cython.cclass
class Separation:
    """Scratch space and the last answer. `shift` always displaces the first piece."""

    depth_axis: Vec  # zero in 3D
    simplex: Simplex
    polytope: Polytope
    normal: Vec  # moves the first piece away from the second
    point: Vec  # on the second piece
    tolerance: float  # the widest gap that counts as touching for the last pair
    flush_normal: Vec  # of a face of the second piece whose plane the first just meets, or zero

    def __init__(self, depth_axis: Vec) -> None:
        self.depth_axis = depth_axis
        self.simplex = Simplex()
        self.polytope = NO_POLYTOPE  # it is large, and most queries never need one
        self.normal = X_AXIS
        self.point = self.flush_normal = ZERO
        self.tolerance = 0.0

    @cython.final
    @cython.cfunc
    def gap(self, a: ConvexPiece, b: ConvexPiece, shift: Vec, cutoff: float, deep: Flag = True) -> float:
        """The distance, or minus the depth. Past `cutoff` it is only a lower bound, along `normal`.

        With `deep` off, cores that meet are taken to be just touching and `normal` is kept.
        """
        start = add(a.origin, shift)
        base = sub(start, b.origin)
        radii = a.radius + b.radius
        if a.is_sphere() and b.is_sphere():
            self.tolerance = 0.0
            self.normal = normalize_or(base, X_AXIS)
            self.point = mul_add(b.origin, self.normal, b.radius)
            gap = length(base) - radii
            return min(gap, 0.0) if spheres_touch(start, b.origin, radii) else max(gap, NEGLIGIBLE)
        fraction = TOUCH_CURVED if a.kind == OVAL or b.kind == OVAL else TOUCH
        self.tolerance = fraction * (a.size + b.size) + ROUNDING * (norm_l1(b.origin) + norm_l1(shift))
        if a.kind == HALF_SPACE or b.kind == HALF_SPACE:
            return self.half_space_gap(a, b, base)
        reach = cutoff + radii + self.tolerance
        core = self.face_gap(a, b, base, reach)
        if core == -INF:
            core = self.gjk(a, b, base, reach)
        if core < 0.0:
            core = self.core_depth(a, b, base) if deep else 0.0
        self.point = mul_add(add(b.origin, self.simplex.witness), self.normal, b.radius)
        return core - radii

    @cython.final
    @cython.cfunc
    def half_space_gap(self, a: ConvexPiece, b: ConvexPiece, base: Vec) -> float:
        if a.kind != HALF_SPACE:
            self.normal = b.z
            tip = add(base, a.support(neg(b.z)))
            self.point = add(b.origin, reject(tip, b.z))
            return dot(tip, b.z) - a.radius
        if b.kind != HALF_SPACE:
            self.normal = neg(a.z)
            tip = mul_add(b.support(self.normal), self.normal, b.radius)
            self.point = add(b.origin, tip)
            return dot(sub(tip, base), a.z)
        self.normal = b.z
        self.point = b.origin
        return dot(base, b.z) if norm_l1(add(a.z, b.z)) < SINGLE_NOISE else -INF

    @cython.final
    @cython.cfunc
    @cython.exceptval(check=False)
    def face_gap(self, a: ConvexPiece, b: ConvexPiece, base: Vec, reach: float) -> float:
        """The core distance where one flat face of `b` settles it, else -INF."""
        self.flush_normal = ZERO
        if b.kind == TRIANGLE:
            corner = ZERO
            first = b.x
            second = b.y
            normal = face_forward(b.z, base)
        elif b.kind == BOX:
            # The face that the other piece is farthest outside of, if the box is square-cornered.
            sizes = length(b.x), length(b.y), length(b.z)
            outside = vec_abs(transpose_mul(b.basis(), base))
            x = outside[0] / sizes[0] - sizes[0] if sizes[0] > 0.0 else -INF
            y = outside[1] / sizes[1] - sizes[1] if sizes[1] > 0.0 else -INF
            z = outside[2] / sizes[2] - sizes[2] if sizes[2] > 0.0 else -INF
            if x >= y and x >= z:
                corner, first, second = b.x, b.y, b.z
            elif y >= z:
                corner, first, second = b.y, b.z, b.x
            else:
                corner, first, second = b.z, b.x, b.y
            normal = face_forward(normalize_or(cross(first, second), ZERO), base)
            corner = sub(face_forward(corner, normal), add(first, second))
            first = scaled(first, 2.0)
            second = scaled(second, 2.0)
        else:
            return -INF
        if is_zero(normal) or dot(normal, self.depth_axis) != 0.0:
            return -INF
        tip = sub(add(base, a.support(neg(normal))), corner)
        gap = dot(tip, normal)
        if gap < -self.tolerance:
            return -INF
        if gap <= reach:
            area = dot(cross(first, second), normal)
            u = dot(cross(tip, second), normal) / area
            v = dot(cross(first, tip), normal) / area
            if u < 0.0 or v < 0.0 or (u + v if b.kind == TRIANGLE else max(u, v)) > 1.0:
                if gap <= self.tolerance:
                    self.flush_normal = normal
                return -INF
        self.normal = normal
        self.simplex.witness = mul_add(add(corner, tip), normal, -gap)
        return max(gap, 0.0)

    @cython.final
    @cython.cfunc
    @cython.exceptval(check=False)
    def gjk(self, a: ConvexPiece, b: ConvexPiece, base: Vec, reach: float) -> float:
        """GJK. Gives -1 where the cores touch or overlap."""
        self.simplex.count = 0
        direction = normalize_or(base, X_AXIS)
        best_direction = direction
        lower = -INF
        upper = INF
        stalls: Int = 0
        for _ in range(GJK_ITERATIONS):
            source = b.support(direction)
            point = sub(add(base, a.support(neg(direction))), source)
            height = dot(direction, point)
            if height > reach:
                self.normal = direction
                return height
            # Later directions are truer, so they win a near tie.
            if height >= lower - self.tolerance:
                best_direction = direction
            lower = max(lower, height)
            if upper - height <= 0.5 * self.tolerance or stalls == 3:
                break
            nearest = self.simplex.extend(point, source)
            distance = length(nearest)
            if distance <= 0.5 * self.tolerance:
                return -1.0
            if distance >= upper:
                stalls += 1
            upper = min(upper, distance)
            direction = scaled(nearest, 1.0 / distance)
        if lower <= 0.0:
            return -1.0
        self.normal = best_direction
        return upper

    @cython.final
    @cython.cfunc
    @cython.exceptval(check=False)
    def minkowski_support(self, a: ConvexPiece, b: ConvexPiece, base: Vec, direction: Vec) -> Vec:
        """The support point of b minus a. In 2D that is drawn out so far that no exit lies in depth."""
        point = sub(b.support(direction), add(base, a.support(neg(direction))))
        return mul_add(point, face_forward(self.depth_axis, direction), 2.0 * (a.size + b.size))

    @cython.final
    @cython.cfunc
    def core_depth(self, a: ConvexPiece, b: ConvexPiece, base: Vec) -> float:
        """Minus the depth of cores that meet."""
        normal = self.epa(a, b, base) if is_zero(self.flush_normal) else self.flush_normal
        depth = dot(self.minkowski_support(a, b, base, normal), normal)
        if a.kind == OVAL or b.kind == OVAL:
            # Round an axis all sides are as near, so the search runs out; yet a side is square to the axis.
            half_segment = (
                a.half_segment
                if dot(a.half_segment, a.half_segment) > dot(b.half_segment, b.half_segment)
                else b.half_segment
            )
            square = normalize_or(reject(normal, normalize_or(half_segment, ZERO)), normal)
            height = dot(self.minkowski_support(a, b, base, square), square)
            if height < depth and dot(square, normal) > 0.5:
                depth = height
                normal = square
        # Once the cores are pulled just apart, their nearest points are the deepest ones.
        self.gjk(a, b, mul_add(base, normal, depth + 100.0 * self.tolerance), INF)
        self.normal = normal
        return -depth

    @cython.final
    @cython.cfunc
    def epa(self, a: ConvexPiece, b: ConvexPiece, base: Vec) -> Vec:
        """EPA. The answer is the best direction tried, so it separates the cores even if cut short."""
        depth = INF
        direction = self.begin_polytope(a, b, base)
        face: Int = -1
        for _ in range(EPA_ITERATIONS):
            if self.polytope.faces > 0:
                face = self.polytope.lowest_face()
                if face < 0:
                    break
                direction = self.polytope.normal(face)
            point = self.minkowski_support(a, b, base, direction)
            height = dot(point, direction)
            if height < depth:
                depth = height
                self.normal = direction
            if face < 0 or depth - self.polytope.planes[4 * face + 3] <= self.tolerance:
                break
            if not self.polytope.grow(face, self.polytope.points.append(point)):
                break
        return normalize_or(reject(self.normal, self.depth_axis), X_AXIS)

    @cython.final
    @cython.cfunc
    def begin_polytope(self, a: ConvexPiece, b: ConvexPiece, base: Vec) -> Vec:
        """Starts a tetrahedron. With no volume to put one in, gives a direction with no thickness."""
        if self.polytope is NO_POLYTOPE:
            self.polytope = Polytope(VecArray(), EPA_ITERATIONS + 4)
        points = self.polytope.points
        points.count = self.polytope.faces = 0
        self.polytope.margin = 0.01 * self.tolerance
        first = self.minkowski_support(a, b, base, (0.8, 0.48, 0.36))
        edge = ZERO
        for axis in range(3):
            edge = self.widest(a, b, base, first, axis_vector(axis))
            if fabs(component(edge, axis)) > 0.01 * (a.size - a.radius + b.size - b.radius):
                break
        else:
            for axis in range(3):
                other = self.widest(a, b, base, first, axis_vector(axis))
                if dot(other, other) > dot(edge, edge):
                    edge = other
        line = normalize_or(edge, ZERO)
        across = perpendicular(line)
        side = self.widest(a, b, base, first, across)
        other = self.widest(a, b, base, first, cross(line, across))
        if length(reject(other, line)) > length(reject(side, line)):
            side = other
        if length(reject(side, line)) <= self.tolerance:
            return across
        normal = normalize_or(cross(edge, side), across)
        apex = self.widest(a, b, base, first, normal)
        if fabs(dot(apex, normal)) <= self.tolerance:
            return normal
        points.append(first)
        points.append(add(first, edge))
        points.append(add(first, side))
        points.append(add(first, apex))
        if not self.polytope.begin(0, 1, 2, 3):
            self.polytope.faces = 0
        return normal

    @cython.final
    @cython.cfunc
    @cython.exceptval(check=False)
    def widest(self, a: ConvexPiece, b: ConvexPiece, base: Vec, start: Vec, axis: Vec) -> Vec:
        """From `start` to the farther of the two extremes along an axis."""
        forward = sub(self.minkowski_support(a, b, base, axis), start)
        backward = sub(self.minkowski_support(a, b, base, neg(axis)), start)
        if dot(forward, axis) >= -dot(backward, axis):
            return forward
        return backward
