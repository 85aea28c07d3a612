"""Queries over a whole space. Each leaves its answer in `gauge.best`, or yields several."""

import cython

if not cython.compiled:
    from ..aliases import Flag, Vec
    from ..geometry.tolerances import INF, SINGLE_NOISE, TOUCH
    from ..geometry.vec import box_around, is_zero, magnitude, splat
    from .feeler import Feeler
    from .item import NO_ITEM, Filter, Item, bare_item
    from .measure import Gauge
    from .mover import Mover
    from .settings import EVERY_LAYER
    from .shapes import sphere_shape
    from .space import Nearby, Space


@cython.final
@cython.cclass
class Search:
    space: Space
    filter: Filter
    nearby: Nearby
    gauge: Gauge
    feeler: Feeler
    swept: Mover
    ball: Item

    def __init__(self, space: Space) -> None:
        self.space = space
        self.filter = Filter()
        self.nearby = Nearby(space)
        self.gauge = Gauge(space.frame)
        self.feeler = Feeler(space)
        self.swept = Mover(0.0)
        self.swept.filter = self.filter
        self.swept.parts.append(NO_ITEM)
        self.ball = bare_item(sphere_shape(0.0))

    @cython.cfunc
    def release(self) -> None:
        """Lets go of the last query's items."""
        self.gauge.release()
        self.feeler.release()
        self.filter.reset(EVERY_LAYER, False)
        self.nearby.item = self.swept.parts[0] = NO_ITEM
        self.swept.forget_touches()
        self.swept.passages.clear()

    @cython.cfunc
    def make_ball(self, center: Vec, radius: float) -> Item:
        self.ball.piece.set_ball(center, radius)
        self.ball.box = box_around(center, splat(radius))
        return self.ball

    @cython.cfunc
    def ray(self, origin: Vec, direction: Vec, limit: float) -> Flag:
        self.gauge.best.value = INF
        self.nearby.cast((origin, origin), direction)
        while self.nearby.next(min(limit, self.gauge.best.value)):
            if self.filter.admits(self.nearby.item):
                self.gauge.cast_ray(self.nearby.item, origin, direction, limit)
        return self.gauge.best.value < INF

    @cython.cfunc
    def next_ray_hit(self, origin: Vec, direction: Vec, limit: float) -> Flag:
        """After `nearby.cast`, gives each item's first hit in turn."""
        while self.nearby.next(limit):
            if self.filter.admits(self.nearby.item):
                self.gauge.best.value = INF
                self.gauge.cast_ray(self.nearby.item, origin, direction, limit)
                if self.gauge.best.value < INF:
                    return True
        return False

    @cython.cfunc
    def next_overlap(self, probe: Item) -> Flag:
        """After `nearby.near`, gives each item that touches the probe in turn."""
        while self.nearby.next(0.0):
            item = self.nearby.item
            if self.filter.admits(item) and self.gauge.between(probe, item, 0.0) <= 0.0:
                self.gauge.best.item = item
                return True
        return False

    @cython.cfunc
    def nearest(self, point: Vec, limit: float) -> Flag:
        best = self.gauge.best
        best.value = INF
        ball = self.make_ball(point, 0.0)
        self.nearby.near(ball.box)
        while self.nearby.next(max(min(limit, best.value), 0.0)):
            if self.filter.admits(self.nearby.item):
                self.gauge.measure(ball.piece, ball.box, self.nearby.item, limit, -1.0)
        return best.value < INF

    @cython.cfunc
    def sweep(self, probe: Item, motion: Vec) -> Flag:
        """Leaves its answer in `feeler.hit`."""
        swept = self.swept
        swept.parts[0] = probe
        # No skin, but surfaces that float32 meant to be flush are flush.
        swept.skin = swept.slack = SINGLE_NOISE * probe.piece.size + TOUCH * (magnitude(motion) + 1.0)
        if is_zero(motion):
            return False
        self.feeler.gather(swept)
        return self.feeler.sweep(swept, motion) < INF
