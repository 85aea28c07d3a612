"""Rays, lines, segments and parabolas of the drop-in traverser."""

import cython
import numpy as np

if not cython.compiled:
    from math import fabs, sqrt
    from typing import Any

    from ..aliases import Flag, Int, Transform, Vec
    from ..api.arguments import read_number, read_vector
    from ..collision.proxy import Proxy
    from ..math.aabb import aabb_around, aabb_center, aabb_extent
    from ..math.tolerances import CAST_ITERATIONS, INF, SINGLE_NOISE, TOUCH_CURVED
    from ..math.transform import compose, inverted, transform_point, transform_vector, transpose_mul
    from ..math.vec import (
        X_AXIS,
        Z_AXIS,
        ZERO,
        add,
        dot,
        is_zero,
        length,
        mul_add,
        neg,
        norm_l1,
        normalize_or,
        reject,
        scaled,
        sub,
        vec_abs,
    )
    from ..narrowphase.convex_piece import BOX, HALF_SPACE
    from ..narrowphase.ray_cast import ray_cast
    from ..shapes.concave import ConcaveShape
    from .from_collider import FromCollider


CHORDS = cython.declare(Int, 16)  # a parabola is searched along this many


@cython.final
@cython.cclass
class LineTests:
    """Tests the from solids that have no volume."""

    source: FromCollider

    def __init__(self, source: FromCollider) -> None:
        self.source = source

    def line(self, solid: Any, first: Any, second: Any, is_segment: Flag, is_endless: Flag) -> None:
        """A ray or an endless line, by its origin and direction; or a segment, by its ends."""
        origin = read_vector(first, "the origin of a ray, line or segment", ZERO)
        local = read_vector(second, "the direction of a ray, line or segment", ZERO)
        start = transform_point(self.source.transform, origin)
        way = transform_vector(self.source.transform, sub(local, origin) if is_segment else local)
        limit = length(way) if is_segment else INF
        if is_zero(way) and not is_segment:
            return
        way = normalize_or(way, Z_AXIS)
        # A ray from the feet of something that stands on a floor starts on it only as nearly as float32 can.
        lead = SINGLE_NOISE * (norm_l1(start) + 1.0)
        start = mul_add(start, way, -lead)
        limit += lead
        candidates = self.source.candidates
        for side in range(2 if is_endless else 1):
            candidates.cast((start, start), neg(way) if side else way)
            while candidates.next(limit):
                proxy = candidates.proxy
                if not self.source.admits(proxy):
                    continue
                if proxy.concave is not None:
                    self.line_triangles(proxy, proxy.concave, start, neg(way) if side else way, limit)
                elif is_endless:
                    self.endless_convex(proxy, start, way)
                else:
                    self.line_convex(proxy, start, way, limit)
        for hollow in self.source.registry.hollows:
            if self.source.admits(hollow):
                self.line_hollow(hollow, start, way, limit, is_endless)
        self.source.close(solid, origin)

    @cython.cfunc
    def line_triangles(self, proxy: Proxy, concave: ConcaveShape, start: Vec, way: Vec, limit: float) -> None:
        pieces = self.source.pieces
        sub_shape = pieces.sub_shape
        self.source.ray.aim(transform_point(proxy.inverse, start), transform_vector(proxy.inverse, way))
        pieces.cast(proxy, (start, start), way)
        while pieces.next_sub_shape(concave, limit):
            time = self.source.ray.meet(sub_shape.a, sub_shape.b, sub_shape.c)
            if time < INF and time <= limit:
                normal = self.source.front(proxy)
                # Measured from a corner, so that a horizontal floor gives its very height.
                corner = transform_point(proxy.transform, sub_shape.a)
                point = add(corner, reject(sub(mul_add(start, way, time), corner), normal))
                self.source.collector.at(proxy, sub_shape).improve(time, point, normal)

    @cython.cfunc
    def entering(self, proxy: Proxy, start: Vec, way: Vec) -> float:
        """Where an endless line enters a bounded piece, perhaps behind its start; or INF."""
        lead = dot(sub(aabb_center(proxy.aabb), start), way) - 2.0 * length(aabb_extent(proxy.aabb))
        return lead + ray_cast(self.source.convex_query, proxy.piece, mul_add(start, way, lead), way, INF)

    @cython.cfunc
    def line_convex(self, proxy: Proxy, start: Vec, way: Vec, limit: float) -> None:
        convex_query = self.source.convex_query
        piece = proxy.piece
        time = ray_cast(convex_query, piece, start, way, limit)
        if time == INF:
            return
        is_inside: Flag = time == 0.0 and convex_query.first_gap < 0.0
        point = mul_add(start, way, time)
        if is_inside:
            self.source.tip.origin = start
            convex_query.gap(self.source.tip, piece, ZERO, 0.0)
        normal = convex_query.normal
        is_flat: Flag = piece.kind == BOX or piece.kind == HALF_SPACE
        is_capsule: Flag = not is_flat and not is_zero(piece.half_segment)
        entry = self.source.whole(proxy)
        if is_capsule:
            entry.reach(point)
            point = convex_query.point if is_inside else point
        elif is_flat and (is_inside or limit < INF):
            leaving = -self.entering(proxy, start, neg(way)) if piece.kind == BOX else INF
            if is_inside and piece.kind == BOX:
                entry.reach(start)
                if 0.0 <= leaving <= limit:
                    point = mul_add(start, way, leaving)
                    normal = convex_query.normal
            elif limit < INF:
                entry.reach(mul_add(start, way, max(min(leaving, limit), time)))
        entry.improve(time, point, normal)

    @cython.cfunc
    def endless_convex(self, proxy: Proxy, start: Vec, way: Vec) -> None:
        piece = proxy.piece
        if piece.kind != HALF_SPACE:
            time = self.entering(proxy, start, way)
            if time < INF:
                self.source.whole(proxy).improve(
                    time, mul_add(start, way, time), self.source.convex_query.normal
                )
            return
        height = dot(sub(start, piece.origin), piece.z)
        rate = dot(way, piece.z)
        if fabs(rate) > SINGLE_NOISE:
            self.source.whole(proxy).improve(0.0, mul_add(start, way, -height / rate), piece.z)
        elif height <= 0.0:
            self.source.whole(proxy).improve(0.0, start, piece.z)

    @cython.cfunc
    def line_hollow(self, proxy: Proxy, start: Vec, way: Vec, limit: float, is_endless: Flag) -> None:
        enter = self.entering(proxy, start, way)
        leave = -self.entering(proxy, start, neg(way))
        time = leave
        if enter == INF or leave == -INF or (leave < 0.0 and not is_endless):
            time = 0.0
        elif leave > limit:
            if enter < 0.0:
                return
            time = min(enter, limit)
        self.report_hollow(proxy, mul_add(start, way, time))

    @cython.cfunc
    def report_hollow(self, proxy: Proxy, point: Vec) -> None:
        inward = inverted(proxy.piece.basis())
        self.source.whole(proxy).improve(
            0.0, point, neg(normalize_or(transpose_mul(inward, transform_point(inward, point)), X_AXIS))
        )

    def arc(self, solid: Any, terms: Any, first: float, last: float) -> None:
        """The parabola `a t^2 + b t + c`, between two values of t."""
        local = (
            read_vector(terms.get_a(), "a parabola", ZERO),
            read_vector(terms.get_b(), "a parabola", ZERO),
            ZERO,
            read_vector(terms.get_c(), "a parabola", ZERO),
        )
        first = read_number(first, "t1 of a parabola")
        last = read_number(last, "t2 of a parabola")
        if last < first:
            return
        curve = compose(self.source.transform, local)
        span = (last - first) / CHORDS
        for index in range(CHORDS):
            time = first + index * span
            start = on_arc(curve, time)
            chord = sub(on_arc(curve, time + span), start)
            aabb = aabb_around(start, scaled(vec_abs(curve[0]), 0.25 * span * span))
            self.source.candidates.cast(aabb, chord)
            while self.source.candidates.next(1.0):
                proxy = self.source.candidates.proxy
                if self.source.admits(proxy):
                    self.source.pieces.cast(proxy, aabb, chord)
                    while self.source.pieces.next(1.0):
                        self.arc_piece(proxy, curve, time, time + span)
        for hollow in self.source.registry.hollows:
            if self.source.admits(hollow):
                self.arc_hollow(hollow, curve, first, last)
        self.source.close(solid, on_arc(local, first))

    @cython.cfunc
    def arc_piece(self, proxy: Proxy, curve: Transform, time: float, last: float) -> None:
        """Goes on to where the arc crosses the plane between it and the piece, until no gap is left."""
        piece = self.source.pieces.piece
        normal = ZERO
        for _ in range(CAST_ITERATIONS):
            self.source.tip.origin = on_arc(curve, time)
            gap = self.source.convex_query.gap(self.source.tip, piece, ZERO, INF)
            if gap <= TOUCH_CURVED * (piece.size + norm_l1(self.source.tip.origin) + 1.0):
                break
            normal = self.source.convex_query.normal
            closing = -dot(mul_add(curve[1], curve[0], 2.0 * time), normal)
            square = closing * closing - 4.0 * dot(curve[0], normal) * gap
            if square < 0.0 or closing + sqrt(square) <= 0.0:
                return
            time += 2.0 * gap / (closing + sqrt(square))
            if time > last:
                return
        if proxy.concave is not None:
            normal = self.source.front(proxy)
        elif is_zero(normal) or piece.radius > 0.0:
            normal = self.source.convex_query.normal
        if not is_zero(normal):
            self.source.collector.at(proxy, self.source.pieces.sub_shape).improve(
                time, self.source.tip.origin, normal
            )

    @cython.cfunc
    def arc_hollow(self, proxy: Proxy, curve: Transform, first: float, last: float) -> None:
        within = compose(inverted(proxy.piece.basis()), curve)
        time = first
        if length(on_arc(within, first)) < 1.0:
            a, b, c = within[0], within[1], within[3]
            terms = [
                dot(a, a),
                2.0 * dot(a, b),
                dot(b, b) + 2.0 * dot(a, c),
                2.0 * dot(b, c),
                dot(c, c) - 1.0,
            ]
            time = min(
                [root.real for root in np.roots(terms) if root.imag == 0 and root.real > first] + [INF]
            )
        if time <= last:
            self.report_hollow(proxy, on_arc(curve, time))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def on_arc(curve: Transform, time: float) -> Vec:
    return transform_point(curve, (time * time, time, 0.0))
