"""Spheres, capsules and boxes of the drop-in traverser."""

import cython

if not cython.compiled:
    from typing import Any

    from ..aliases import Flag, Vec
    from ..geometry.convex import BOX, HALF_SPACE, SEGMENT, Convex
    from ..geometry.pose import compose, inverted, map_point, map_vector, pull_back
    from ..geometry.tolerances import CAST_ROUNDS, INF, TOUCH
    from ..geometry.vec import (
        X_AXIS,
        ZERO,
        add,
        along,
        boxes_meet,
        dot,
        is_zero,
        length,
        magnitude,
        merged,
        neg,
        shifted,
        sub,
        times,
        unit,
    )
    from ..spatial.item import Item
    from .arguments import read_vector
    from .line_probes import LineProber
    from .shadow import Part, Twin


# The built-in system lets a swept solid through a polygon when it moves this far towards the front.
LEAVING = cython.declare(cython.double, 0.1)


@cython.final
@cython.cclass
class Prober(LineProber):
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
