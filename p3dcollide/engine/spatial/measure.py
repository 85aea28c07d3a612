"""The gap between two placed shapes of any kind, and rays against one."""

import cython

if not cython.compiled:
    from ..aliases import Box, Flag, Vec
    from ..geometry.cast import Caster
    from ..geometry.convex import Convex
    from ..geometry.tolerances import INF, SINGLE_NOISE, TOUCH
    from ..geometry.vec import ZERO, along, cross, dot, magnitude, neg, unit
    from .beam import Beam, is_surface
    from .item import Item
    from .placement import NOWHERE, Pieces
    from .shapes import PLANAR, Frame
    from .touch import Touch


@cython.final
@cython.cclass
class Gauge:
    frame: Frame
    caster: Caster
    prober: Caster
    pieces: Pieces
    outer: Pieces
    beam: Beam
    best: Touch  # the last answer

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.caster = Caster(frame.depth)
        self.prober = Caster(frame.depth)
        self.pieces = Pieces()
        self.outer = Pieces()
        self.beam = Beam()
        self.best = Touch()

    @cython.cfunc
    def release(self) -> None:
        self.best.clear()
        self.pieces.placement = self.outer.placement = NOWHERE

    @cython.cfunc
    def between(self, a: Item, b: Item, limit: float, one_way_slack: float = -1.0) -> float:
        """The gap to the nearest or deepest piece, or INF if that is over `limit`.

        `best.normal` then moves `a` away from `b`, and `best.point` is on `b`. With a slack of zero
        or more, one-way pieces of `b` count only where they would block `a`.
        """
        best = self.best
        best.value = INF
        if a.is_void() or b.is_void():
            return INF
        if a.source is None:
            self.measure(a.piece, a.box, b, limit, one_way_slack)
        elif b.source is None:
            self.measure(b.piece, b.box, a, limit, -1.0)
            if best.value < INF:
                best.point = along(best.point, best.normal, best.value)
                best.normal = neg(best.normal)
        else:
            self.outer.near(a, b.box)
            while self.outer.next(max(min(limit, best.value), 0.0)):
                self.measure(self.outer.piece, self.outer.piece.bounds(), b, limit, -1.0)
        return best.value

    @cython.cfunc
    def measure(self, piece: Convex, box: Box, item: Item, limit: float, one_way_slack: float) -> None:
        caster = self.caster
        pieces = self.pieces
        best = self.best
        pieces.near(item, box, piece.radius)
        while pieces.next(max(min(limit, best.value), 0.0)):
            gap = caster.gap(piece, pieces.piece, ZERO, max(min(limit, best.value), 0.0))
            if 0.0 < gap <= caster.tolerance:
                gap = 0.0
            if gap > limit:
                continue
            if one_way_slack >= 0.0 and (item.settings.is_one_way or pieces.facet.one_way):
                if gap < -one_way_slack or not item.faces(caster.normal):
                    continue
            best.offer(item, pieces, gap, caster.normal, caster.point, caster.tolerance, caster.tolerance)

    @cython.cfunc
    def cast_ray(self, item: Item, origin: Vec, direction: Vec, limit: float, one_way: Flag = True) -> None:
        """Improves on `best` with a nearer hit on this item. The direction is of unit length."""
        if not is_surface(item, self.frame):
            self.ray_pieces(item, origin, direction, limit, one_way)
            return
        time = self.beam.cast(item, origin, direction, min(limit, self.best.value), one_way)
        if time < self.best.value:
            best = self.best
            best.item = item
            best.value = time
            best.normal = self.beam.normal
            best.index = self.beam.index
            best.is_inside = False
            best.piece.set_ball(along(origin, direction, time), 0.0)
            best.level = -INF

    @cython.cfunc
    def ray_pieces(self, item: Item, origin: Vec, direction: Vec, limit: float, one_way: Flag) -> None:
        source = item.source
        caster = self.caster
        pieces = self.pieces
        best = self.best
        tie = TOUCH * (magnitude(origin) + 1.0)
        pieces.cast(item, (origin, origin), direction)
        while pieces.next(min(limit, best.value + tie)):
            time = caster.ray(pieces.piece, origin, direction, min(limit, best.value + tie))
            inside: Flag = time == 0.0 and caster.first_gap < 0.0
            if source is not None and caster.first_gap <= 0.0:
                if not source.is_filled:
                    if inside and source.alignment == PLANAR:
                        continue  # along a chain, as along a mesh, there is nothing to hit
                elif not inside and self.frame.is_flat() and self.is_buried(item, origin):
                    inside = True
                    time = 0.0
            if time == INF:
                continue
            if one_way and (item.settings.is_one_way or pieces.facet.one_way):
                if inside or not item.faces(caster.normal):
                    continue
                if source is not None and source.is_filled and time > 0.0:
                    if self.holds(item, self.just_before(origin, direction, time), False):
                        continue  # it came in by another side
            if source is not None and time > 0.0 and self.skims(item, origin, direction, time):
                continue
            normal = neg(direction) if inside else caster.normal
            if best.offer(item, pieces, time, normal, origin, 0.0 if inside else tie, tie + caster.tolerance):
                best.is_inside = inside

    @cython.cfunc
    def holds(self, item: Item, point: Vec, with_one_way: Flag) -> Flag:
        """Whether a point is in or on any piece. It disturbs no cast that is under way."""
        prober = self.prober
        prober.tip.origin = point
        self.outer.near(item, (point, point))
        while self.outer.next(0.0):
            if with_one_way or not self.outer.facet.one_way:
                if prober.gap(prober.tip, self.outer.piece, ZERO, 0.0, False) <= prober.tolerance:
                    return True
        return False

    @cython.cfunc
    def is_buried(self, item: Item, point: Vec) -> Flag:
        """Whether a point on the border of one piece of a 2D shape has solid pieces all around it."""
        step = SINGLE_NOISE * self.pieces.piece.size
        for corner in range(4):
            spot = along(point, unit(item.pose[0], ZERO), step if corner & 1 else -step)
            if not self.holds(
                item, along(spot, unit(item.pose[2], ZERO), step if corner & 2 else -step), False
            ):
                return False
        return True

    @cython.cfunc
    def skims(self, item: Item, origin: Vec, direction: Vec, time: float) -> Flag:
        """Whether a 2D ray that was already running along the surface only brushes the next piece."""
        if not self.frame.is_flat():
            return False
        piece = self.pieces.piece
        side = cross(direction, self.frame.depth)
        level = dot(origin, side)
        if min(piece.height(side) - level, piece.height(neg(side)) + level) > self.caster.tolerance:
            return False
        return self.holds(item, self.just_before(origin, direction, time), True)

    @cython.cfunc
    @cython.exceptval(check=False)
    def just_before(self, origin: Vec, direction: Vec, time: float) -> Vec:
        """Far enough back that a ray at a slant of one in a thousand is clear of the piece."""
        return along(origin, direction, max(time - SINGLE_NOISE * self.pieces.piece.size, 0.0))
