"""Spheres, capsules and boxes of the drop-in traverser."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Flag, Vec
    from ..api.arguments import read_vector
    from ..collision.proxy import Proxy
    from ..math.aabb import aabb_overlap, aabb_translated, aabb_union
    from ..math.tolerances import CAST_ITERATIONS, INF, TOUCH
    from ..math.transform import compose, inverted, transform_point, transform_vector, transpose_mul
    from ..math.vec import (
        X_AXIS,
        ZERO,
        add,
        dot,
        is_zero,
        length,
        mul_add,
        neg,
        norm_l1,
        normalize_or,
        scaled,
        sub,
    )
    from ..narrowphase.convex_piece import BOX, HALF_SPACE, SEGMENT, ConvexPiece
    from ..narrowphase.shape_cast import shape_cast
    from .from_collider import FromCollider
    from .solid_registry import SolidNode, SolidShape


# The built-in system lets a swept solid through a polygon when it moves this far towards the front.
LEAVING = cython.declare(cython.double, 0.1)


@cython.final
@cython.cclass
class VolumeTests:
    """Tests the from solids that have a volume."""

    source: FromCollider

    def __init__(self, source: FromCollider) -> None:
        self.source = source

    def volume(self, solid: Any, part: SolidShape, origin: Any) -> None:
        """A sphere, capsule or box."""
        if part.probe is None:
            part.probe = Proxy(part.settings)
        probe: Proxy = part.probe
        probe.place(compose(self.source.transform, part.offset), self.source.registry.broad_phase.axes)
        center = probe.piece.origin
        former = transform_point(self.source.back, center)
        motion = sub(center, former)
        candidates = self.source.candidates
        if is_zero(motion):
            candidates.near(probe.aabb)
        else:
            candidates.cast(aabb_translated(probe.aabb, neg(motion)), motion)
        into: SolidNode
        while candidates.next(0.0 if is_zero(motion) else 1.0):
            into = candidates.proxy.group  # type: ignore[assignment]
            if not (self.source.with_motion and into.is_swept) and self.source.admits(candidates.proxy):
                self.volume_proxy(probe, candidates.proxy, motion)
        if self.source.with_motion:
            for into in self.source.registry.moved:
                relative = sub(center, transform_point(into.carry, former))
                swept = aabb_union(probe.aabb, aabb_translated(probe.aabb, neg(relative)))
                for proxy in into.proxies:
                    if proxy.leaf >= 0 and aabb_overlap(swept, proxy.aabb) and self.source.admits(proxy):
                        self.volume_proxy(probe, proxy, relative)
        for hollow in self.source.registry.hollows:
            if self.source.admits(hollow):
                self.volume_hollow(probe.piece, hollow)
        self.source.close(solid, read_vector(origin, "the origin of a solid", ZERO))

    @cython.cfunc
    def volume_proxy(self, probe: Proxy, proxy: Proxy, motion: Vec) -> None:
        if proxy.concave is None:
            self.volume_convex(probe.piece, proxy, motion)
            return
        if is_zero(motion):
            self.source.pieces.near(proxy, probe.aabb)
        else:
            self.source.pieces.cast(proxy, aabb_translated(probe.aabb, neg(motion)), motion)
        while self.source.pieces.next(0.0 if is_zero(motion) else 1.0):
            self.volume_triangle(probe.piece, proxy, motion)

    @cython.cfunc
    def volume_convex(self, mover: ConvexPiece, proxy: Proxy, motion: Vec) -> None:
        convex_query = self.source.convex_query
        depth = -convex_query.gap(mover, proxy.piece, ZERO, 0.0)
        is_touching: Flag = depth >= -convex_query.tolerance
        normal = first_normal = convex_query.normal
        point = convex_query.point
        time = 1.0 if proxy.piece.kind == BOX or proxy.piece.kind == HALF_SPACE else 0.0
        if not is_zero(motion):
            time = shape_cast(convex_query, mover, proxy.piece, neg(motion), motion, 0.0, 1.0)
            if time == INF:
                time = 0.0
            else:
                first_normal = convex_query.normal
                if not is_touching or dot(normal, motion) >= 0.0:
                    # It is past the middle, so the way out is back through the side that it entered.
                    is_touching = True
                    normal = first_normal
                    point = convex_query.point
                    depth = dot(point, normal) + mover.support_distance(neg(normal))
        if is_touching:
            entry = self.source.whole(proxy)
            entry.improve(0.0, point, normal)
            entry.reach(mul_add(point, normal, -max(depth, 0.0)))
            entry.note_contact(time, scaled(motion, time - 1.0), first_normal)

    @cython.cfunc
    def volume_triangle(self, mover: ConvexPiece, proxy: Proxy, motion: Vec) -> None:
        """A polygon always pushes along its front normal, as far as it takes to clear it."""
        convex_query = self.source.convex_query
        piece = self.source.pieces.piece
        is_touching: Flag = convex_query.gap(mover, piece, ZERO, 0.0, False) <= convex_query.tolerance
        point = convex_query.point
        time = (
            1.0 if is_zero(motion) else shape_cast(convex_query, mover, piece, neg(motion), motion, 0.0, 1.0)
        )
        if not is_touching and (is_zero(motion) or time == INF):
            return
        normal = self.source.front(proxy)
        rise = dot(motion, normal)
        if is_zero(normal) or rise > LEAVING or (rise >= 0.0 and not is_touching):
            return
        time = 0.0 if time == INF else time
        shift = ZERO if is_touching else scaled(motion, time - 1.0)
        # Lowered from just clear of the plane, it stops where it clears the triangle.
        lift = (
            dot(sub(piece.origin, shift), normal)
            + mover.support_distance(neg(normal))
            + 0.01 * (mover.size + piece.size)
        )
        drop = shape_cast(
            convex_query, mover, piece, mul_add(shift, normal, lift), scaled(normal, -lift), 0.0, 1.0
        )
        depth = dot(shift, normal)
        if drop < INF:
            depth += lift * (1.0 - drop)
            point = convex_query.point
        height = INF
        if mover.is_sphere():
            center = mover.origin
            height = dot(sub(center, piece.origin), normal)
            if height < 0.0 and rise < 0.0:
                center = mul_add(center, motion, -min(height / rise, 1.0))
                height = dot(sub(center, piece.origin), normal)
            point = mul_add(center, normal, -height)
        entry = self.source.collector.at(proxy, self.source.pieces.sub_shape)
        if entry.improve(-depth, point, normal):
            entry.reach(mul_add(point, normal, -depth))
            entry.height = height
        entry.note_contact(time, scaled(motion, time - 1.0), normal)

    @cython.cfunc
    def volume_hollow(self, mover: ConvexPiece, proxy: Proxy) -> None:
        """Climbs from each corner or end of the mover to its point farthest from the centre."""
        inward = inverted(proxy.piece.basis())
        farthest = outward = ZERO
        most = -1.0
        for corner in range(8):
            lean = (1.0 if corner & 1 else -1.0, 1.0 if corner & 2 else -1.0, 1.0 if corner & 4 else -1.0)
            point = mul_add(mover.origin, mover.half_segment, lean[0])
            if mover.kind != SEGMENT:
                point = add(point, transform_vector(mover.basis(), lean))
            normal = ZERO
            for _ in range(CAST_ITERATIONS):
                before = normal
                normal = normalize_or(transpose_mul(inward, transform_point(inward, point)), X_AXIS)
                point = mul_add(add(mover.origin, mover.support(normal)), normal, mover.radius)
                if norm_l1(sub(normal, before)) < TOUCH:
                    break
            fraction = length(transform_point(inward, point))
            if fraction > most:
                most, farthest, outward = fraction, point, normal
        if most >= 1.0:
            center = proxy.piece.origin
            entry = self.source.whole(proxy)
            entry.improve(0.0, mul_add(center, sub(farthest, center), 1.0 / most), neg(outward))
            entry.reach(farthest)
            entry.note_contact(1.0, ZERO, neg(outward))
