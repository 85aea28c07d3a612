"""Rays, lines, segments and parabolas of the drop-in traverser."""

import cython
import numpy as np

if not cython.compiled:
    from math import fabs, sqrt
    from typing import Any

    from ..aliases import Flag, Int, Pose, Vec
    from ..geometry.convex import BOX, HALF_SPACE
    from ..geometry.pose import compose, inverted, map_point, map_vector, pull_back
    from ..geometry.tolerances import CAST_ROUNDS, INF, SINGLE_NOISE, TOUCH_CURVED
    from ..geometry.vec import (
        X_AXIS,
        Z_AXIS,
        ZERO,
        absolute,
        add,
        along,
        box_around,
        box_center,
        box_extent,
        dot,
        is_zero,
        length,
        magnitude,
        neg,
        sub,
        times,
        unit,
        without,
    )
    from ..spatial.item import Item
    from ..spatial.sources import Source
    from .arguments import read_number, read_vector
    from .probes import ProberBase


CHORDS = cython.declare(Int, 16)  # a parabola is searched along this many


@cython.cclass
class LineProber(ProberBase):
    def line(self, solid: Any, first: Any, second: Any, is_segment: Flag, is_endless: Flag) -> None:
        """A ray or an endless line, by its origin and direction; or a segment, by its ends."""
        origin = read_vector(first, "the origin of a ray, line or segment", ZERO)
        local = read_vector(second, "the direction of a ray, line or segment", ZERO)
        start = map_point(self.pose, origin)
        way = map_vector(self.pose, sub(local, origin) if is_segment else local)
        limit = length(way) if is_segment else INF
        if is_zero(way) and not is_segment:
            return
        way = unit(way, Z_AXIS)
        # A ray from the feet of something that stands on a floor starts on it only as nearly as float32 can.
        lead = SINGLE_NOISE * (magnitude(start) + 1.0)
        start = along(start, way, -lead)
        limit += lead
        nearby = self.nearby
        for side in range(2 if is_endless else 1):
            nearby.cast((start, start), neg(way) if side else way)
            while nearby.next(limit):
                item = nearby.item
                if not self.admits(item):
                    continue
                if item.source is not None:
                    self.line_triangles(item, item.source, start, neg(way) if side else way, limit)
                elif is_endless:
                    self.endless_convex(item, start, way)
                else:
                    self.line_convex(item, start, way, limit)
        for hollow in self.shadow.hollows:
            if self.admits(hollow):
                self.line_hollow(hollow, start, way, limit, is_endless)
        self.close(solid, origin)

    @cython.cfunc
    def line_triangles(self, item: Item, source: Source, start: Vec, way: Vec, limit: float) -> None:
        pieces = self.pieces
        facet = pieces.facet
        self.ray.aim(map_point(item.inverse, start), map_vector(item.inverse, way))
        pieces.cast(item, (start, start), way)
        while pieces.next_facet(source, limit):
            time = self.ray.meet(facet.a, facet.b, facet.c)
            if time < INF and time <= limit:
                normal = self.front(item)
                # Measured from a corner, so that a level floor gives its very height.
                corner = map_point(item.pose, facet.a)
                point = add(corner, without(sub(along(start, way, time), corner), normal))
                self.findings.at(item, facet).improve(time, point, normal)

    @cython.cfunc
    def entering(self, item: Item, start: Vec, way: Vec) -> float:
        """Where an endless line enters a bounded piece, perhaps behind its start; or INF."""
        lead = dot(sub(box_center(item.box), start), way) - 2.0 * length(box_extent(item.box))
        return lead + self.caster.ray(item.piece, along(start, way, lead), way, INF)

    @cython.cfunc
    def line_convex(self, item: Item, start: Vec, way: Vec, limit: float) -> None:
        caster = self.caster
        piece = item.piece
        time = caster.ray(piece, start, way, limit)
        if time == INF:
            return
        is_inside: Flag = time == 0.0 and caster.first_gap < 0.0
        point = along(start, way, time)
        if is_inside:
            self.tip.origin = start
            caster.gap(self.tip, piece, ZERO, 0.0)
        normal = caster.normal
        is_flat: Flag = piece.kind == BOX or piece.kind == HALF_SPACE
        is_capsule: Flag = not is_flat and not is_zero(piece.stem)
        finding = self.whole(item)
        if is_capsule:
            finding.reach(point)
            point = caster.point if is_inside else point
        elif is_flat and (is_inside or limit < INF):
            leaving = -self.entering(item, start, neg(way)) if piece.kind == BOX else INF
            if is_inside and piece.kind == BOX:
                finding.reach(start)
                if 0.0 <= leaving <= limit:
                    point = along(start, way, leaving)
                    normal = caster.normal
            elif limit < INF:
                finding.reach(along(start, way, max(min(leaving, limit), time)))
        finding.improve(time, point, normal)

    @cython.cfunc
    def endless_convex(self, item: Item, start: Vec, way: Vec) -> None:
        piece = item.piece
        if piece.kind != HALF_SPACE:
            time = self.entering(item, start, way)
            if time < INF:
                self.whole(item).improve(time, along(start, way, time), self.caster.normal)
            return
        height = dot(sub(start, piece.origin), piece.z)
        rate = dot(way, piece.z)
        if fabs(rate) > SINGLE_NOISE:
            self.whole(item).improve(0.0, along(start, way, -height / rate), piece.z)
        elif height <= 0.0:
            self.whole(item).improve(0.0, start, piece.z)

    @cython.cfunc
    def line_hollow(self, item: Item, start: Vec, way: Vec, limit: float, is_endless: Flag) -> None:
        enter = self.entering(item, start, way)
        leave = -self.entering(item, start, neg(way))
        time = leave
        if enter == INF or leave == -INF or (leave < 0.0 and not is_endless):
            time = 0.0
        elif leave > limit:
            if enter < 0.0:
                return
            time = min(enter, limit)
        self.report_hollow(item, along(start, way, time))

    @cython.cfunc
    def report_hollow(self, item: Item, point: Vec) -> None:
        inward = inverted(item.piece.axes())
        self.whole(item).improve(0.0, point, neg(unit(pull_back(inward, map_point(inward, point)), X_AXIS)))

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
        curve = compose(self.pose, local)
        span = (last - first) / CHORDS
        for index in range(CHORDS):
            time = first + index * span
            start = on_arc(curve, time)
            chord = sub(on_arc(curve, time + span), start)
            box = box_around(start, times(absolute(curve[0]), 0.25 * span * span))
            self.nearby.cast(box, chord)
            while self.nearby.next(1.0):
                item = self.nearby.item
                if self.admits(item):
                    self.pieces.cast(item, box, chord)
                    while self.pieces.next(1.0):
                        self.arc_piece(item, curve, time, time + span)
        for hollow in self.shadow.hollows:
            if self.admits(hollow):
                self.arc_hollow(hollow, curve, first, last)
        self.close(solid, on_arc(local, first))

    @cython.cfunc
    def arc_piece(self, item: Item, curve: Pose, time: float, last: float) -> None:
        """Goes on to where the arc crosses the plane between it and the piece, until no gap is left."""
        piece = self.pieces.piece
        normal = ZERO
        for _ in range(CAST_ROUNDS):
            self.tip.origin = on_arc(curve, time)
            gap = self.caster.gap(self.tip, piece, ZERO, INF)
            if gap <= TOUCH_CURVED * (piece.size + magnitude(self.tip.origin) + 1.0):
                break
            normal = self.caster.normal
            closing = -dot(along(curve[1], curve[0], 2.0 * time), normal)
            square = closing * closing - 4.0 * dot(curve[0], normal) * gap
            if square < 0.0 or closing + sqrt(square) <= 0.0:
                return
            time += 2.0 * gap / (closing + sqrt(square))
            if time > last:
                return
        if item.source is not None:
            normal = self.front(item)
        elif is_zero(normal) or piece.radius > 0.0:
            normal = self.caster.normal
        if not is_zero(normal):
            self.findings.at(item, self.pieces.facet).improve(time, self.tip.origin, normal)

    @cython.cfunc
    def arc_hollow(self, item: Item, curve: Pose, first: float, last: float) -> None:
        within = compose(inverted(item.piece.axes()), curve)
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
            self.report_hollow(item, on_arc(curve, time))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def on_arc(curve: Pose, time: float) -> Vec:
    return map_point(curve, (time * time, time, 0.0))
