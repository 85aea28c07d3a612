"""Puts the drop-in traverser's questions to the engine, and reports as the built-in system does."""

import cython
import numpy as np

if not cython.compiled:
    from math import fabs, sqrt
    from typing import Any, Optional

    from ..aliases import Bits, Flag, Int, Pose, Vec
    from ..geometry.cast import Caster, TriangleRay
    from ..geometry.convex import BOX, HALF_SPACE, SEGMENT, Convex
    from ..geometry.pose import IDENTITY, compose, inverted, map_point, map_vector, moved_to, pull_back
    from ..geometry.tolerances import CAST_ROUNDS, INF, SINGLE_NOISE, TOUCH, TOUCH_CURVED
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
        boxes_meet,
        cross,
        dot,
        facing,
        is_zero,
        length,
        magnitude,
        merged,
        neg,
        shifted,
        sub,
        times,
        unit,
        without,
    )
    from ..spatial.item import NO_ITEM, Item
    from ..spatial.placement import NOWHERE, Pieces
    from ..spatial.sources import Source
    from ..spatial.space import Nearby
    from .arguments import read_number, read_vector
    from .branch import pose_within
    from .findings import Finding, Findings
    from .shadow import ROLE_FLOOR, Part, Shadow, Twin, is_invertible, sweep_of


CHORDS = cython.declare(Int, 16)  # a parabola is searched along this many
# The built-in system lets a swept solid through a polygon when it moves this far towards the front.
LEAVING = cython.declare(cython.double, 0.1)


@cython.final
@cython.cclass
class Prober:
    """Use: `begin`; for each from node `aim`, then one call for each of its solids; `finish`."""

    shadow: Shadow
    nearby: Nearby
    caster: Caster
    pieces: Pieces
    ray: TriangleRay
    tip: Convex
    findings: Findings
    is_fluid: Flag
    serial: Int
    # The from node.
    mover: Any
    node: Any
    mask: Bits
    pose: Pose
    back: Pose  # to where it was a frame ago
    with_motion: Flag  # whether the motion of into nodes counts

    def __init__(self, root: Any, read: Any, make: Any) -> None:
        self.shadow = Shadow(root, read)
        self.nearby = Nearby(self.shadow.space)
        self.caster = Caster(ZERO)
        self.pieces = Pieces()
        self.ray = TriangleRay()
        self.tip = Convex()
        self.findings = Findings(make)
        self.mover = self.node = None
        self.is_fluid = self.with_motion = False
        self.serial = 0
        self.mask = 0
        self.pose = self.back = IDENTITY

    def begin(self, is_fluid: Flag) -> None:
        self.is_fluid = is_fluid
        self.findings.current.clear()
        self.findings.rows.clear()
        self.shadow.follow(False)
        if is_fluid:
            self.shadow.find_motion()

    def aim(self, mover: Any, path: Any, node: Any) -> bool:
        """False if the node can meet nothing. `mover` is handed to its entries."""
        root = self.shadow.root
        self.mask = node.get_from_collide_mask().get_word()
        twin: Optional[Twin] = self.shadow.solid_twins.get(path.get_key())
        if self.mask == 0 or (twin is None and not root.is_same_graph(path)):
            return False
        self.shadow.want(self.mask)
        self.mover = mover
        self.node = node
        self.pose = pose_within(path, root) if twin is None else twin.branch.world
        self.with_motion = self.is_fluid
        self.back = inverted(sweep_of(path, root)) if self.is_fluid else IDENTITY
        return is_invertible(self.pose)

    def reroute(self, start: Any, end: Any) -> None:
        """Has the from node sweep between two offsets from where it is, among things that stand still."""
        last = read_vector(end, "end", ZERO)
        self.pose = moved_to(self.pose, add(self.pose[3], last))
        self.back = moved_to(IDENTITY, sub(read_vector(start, "start", ZERO), last))
        self.with_motion = False

    def finish(self) -> list[Any]:
        self.mover = self.node = None
        self.pieces.placement = NOWHERE
        self.nearby.item = NO_ITEM
        return self.findings.take()

    @cython.cfunc
    def admits(self, item: Item) -> Flag:
        twin: Twin = item.group  # type: ignore[assignment]
        return (
            twin.mask & self.mask != 0 and twin.branch.node != self.node and is_invertible(twin.branch.world)
        )

    @cython.cfunc
    def close(self, solid: Any, origin: Vec) -> None:
        self.serial += 1
        self.findings.close(self.mover, solid, self.pose, origin, self.serial)

    @cython.cfunc
    def front(self, item: Item) -> Vec:
        """The normal of the present triangle's front; zero if it has no area."""
        facet = self.pieces.facet
        part: Part = item.link
        normal = cross(sub(facet.b, facet.a), sub(facet.c, facet.a))
        if part.role == ROLE_FLOOR:
            normal = facing(normal, self.shadow.space.frame.up)
        return unit(pull_back(item.inverse, normal), ZERO)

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
    def whole(self, item: Item) -> Finding:
        self.pieces.begin(item)
        return self.findings.at(item, self.pieces.facet)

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

    def volume(self, solid: Any, part: Part, origin: Any) -> None:
        """A sphere, capsule or box."""
        if part.probe is None:
            part.probe = Item(part.settings, 0)
        probe: Item = part.probe
        probe.place(compose(self.pose, part.offset), self.shadow.space.frame)
        center = probe.piece.origin
        former = map_point(self.back, center)
        motion = sub(center, former)
        nearby = self.nearby
        if is_zero(motion):
            nearby.near(probe.box)
        else:
            nearby.cast(shifted(probe.box, neg(motion)), motion)
        twin: Twin
        while nearby.next(0.0 if is_zero(motion) else 1.0):
            twin = nearby.item.group  # type: ignore[assignment]
            if not (self.with_motion and twin.is_moving) and self.admits(nearby.item):
                self.volume_item(probe, nearby.item, motion)
        if self.with_motion:
            for twin in self.shadow.moved:
                relative = sub(center, map_point(twin.carry, former))
                swept = merged(probe.box, shifted(probe.box, neg(relative)))
                for item in twin.items:
                    if item.leaf >= 0 and boxes_meet(swept, item.box) and self.admits(item):
                        self.volume_item(probe, item, relative)
        for hollow in self.shadow.hollows:
            if self.admits(hollow):
                self.volume_hollow(probe.piece, hollow)
        self.close(solid, read_vector(origin, "the origin of a solid", ZERO))

    @cython.cfunc
    def volume_item(self, probe: Item, item: Item, motion: Vec) -> None:
        if item.source is None:
            self.volume_convex(probe.piece, item, motion)
            return
        if is_zero(motion):
            self.pieces.near(item, probe.box)
        else:
            self.pieces.cast(item, shifted(probe.box, neg(motion)), motion)
        while self.pieces.next(0.0 if is_zero(motion) else 1.0):
            self.volume_triangle(probe.piece, item, motion)

    @cython.cfunc
    def volume_convex(self, mover: Convex, item: Item, motion: Vec) -> None:
        caster = self.caster
        depth = -caster.gap(mover, item.piece, ZERO, 0.0)
        is_touching: Flag = depth >= -caster.tolerance
        normal = first_normal = caster.normal
        point = caster.point
        time = 1.0 if item.piece.kind == BOX or item.piece.kind == HALF_SPACE else 0.0
        if not is_zero(motion):
            time = caster.sweep(mover, item.piece, neg(motion), motion, 0.0, 1.0)
            if time == INF:
                time = 0.0
            else:
                first_normal = caster.normal
                if not is_touching or dot(normal, motion) >= 0.0:
                    # It is past the middle, so the way out is back through the side that it entered.
                    is_touching = True
                    normal = first_normal
                    point = caster.point
                    depth = dot(point, normal) + mover.height(neg(normal))
        if is_touching:
            finding = self.whole(item)
            finding.improve(0.0, point, normal)
            finding.reach(along(point, normal, -max(depth, 0.0)))
            finding.touch(time, times(motion, time - 1.0), first_normal)

    @cython.cfunc
    def volume_triangle(self, mover: Convex, item: Item, motion: Vec) -> None:
        """A polygon always pushes along its front normal, as far as it takes to clear it."""
        caster = self.caster
        piece = self.pieces.piece
        is_touching: Flag = caster.gap(mover, piece, ZERO, 0.0, False) <= caster.tolerance
        point = caster.point
        time = 1.0 if is_zero(motion) else caster.sweep(mover, piece, neg(motion), motion, 0.0, 1.0)
        if not is_touching and (is_zero(motion) or time == INF):
            return
        normal = self.front(item)
        rise = dot(motion, normal)
        if is_zero(normal) or rise > LEAVING or (rise >= 0.0 and not is_touching):
            return
        time = 0.0 if time == INF else time
        shift = ZERO if is_touching else times(motion, time - 1.0)
        # Lowered from just clear of the plane, it stops where it clears the triangle.
        lift = (
            dot(sub(piece.origin, shift), normal)
            + mover.height(neg(normal))
            + 0.01 * (mover.size + piece.size)
        )
        drop = caster.sweep(mover, piece, along(shift, normal, lift), times(normal, -lift), 0.0, 1.0)
        depth = dot(shift, normal)
        if drop < INF:
            depth += lift * (1.0 - drop)
            point = caster.point
        height = INF
        if mover.is_ball():
            center = mover.origin
            height = dot(sub(center, piece.origin), normal)
            if height < 0.0 and rise < 0.0:
                center = along(center, motion, -min(height / rise, 1.0))
                height = dot(sub(center, piece.origin), normal)
            point = along(center, normal, -height)
        finding = self.findings.at(item, self.pieces.facet)
        if finding.improve(-depth, point, normal):
            finding.reach(along(point, normal, -depth))
            finding.height = height
        finding.touch(time, times(motion, time - 1.0), normal)

    @cython.cfunc
    def volume_hollow(self, mover: Convex, item: Item) -> None:
        """Climbs from each corner or end of the mover to its point farthest from the centre."""
        inward = inverted(item.piece.axes())
        farthest = outward = ZERO
        most = -1.0
        for corner in range(8):
            lean = (1.0 if corner & 1 else -1.0, 1.0 if corner & 2 else -1.0, 1.0 if corner & 4 else -1.0)
            point = along(mover.origin, mover.stem, lean[0])
            if mover.kind != SEGMENT:
                point = add(point, map_vector(mover.axes(), lean))
            normal = ZERO
            for _ in range(CAST_ROUNDS):
                before = normal
                normal = unit(pull_back(inward, map_point(inward, point)), X_AXIS)
                point = along(add(mover.origin, mover.support(normal)), normal, mover.radius)
                if magnitude(sub(normal, before)) < TOUCH:
                    break
            share = length(map_point(inward, point))
            if share > most:
                most, farthest, outward = share, point, normal
        if most >= 1.0:
            center = item.piece.origin
            finding = self.whole(item)
            finding.improve(0.0, along(center, sub(farthest, center), 1.0 / most), neg(outward))
            finding.reach(farthest)
            finding.touch(1.0, ZERO, neg(outward))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def on_arc(curve: Pose, time: float) -> Vec:
    return map_point(curve, (time * time, time, 0.0))
