"""Queries over a whole world. Each leaves its answer in `narrow_phase.best`, or yields several."""

import cython

if not cython.compiled:
    from ..aliases import Flag, Vec
    from ..math.aabb import aabb_around
    from ..math.tolerances import INF, SINGLE_NOISE, TOUCH
    from ..math.vec import is_zero, norm_l1, splat
    from ..shapes.primitives import sphere_shape
    from .broad_phase import BroadPhase
    from .broad_phase_query import BroadPhaseQuery
    from .filter import QueryFilter
    from .mover import Mover
    from .mover_query import MoverQuery
    from .narrow_phase import NarrowPhase
    from .proxy import NO_PROXY, Proxy, bare_proxy


@cython.final
@cython.cclass
class SceneQuery:
    """Casts and overlaps against every proxy that a filter admits."""

    broad_phase: BroadPhase
    candidates: BroadPhaseQuery
    narrow_phase: NarrowPhase
    mover_query: MoverQuery
    swept: Mover
    sphere: Proxy

    def __init__(self, broad_phase: BroadPhase) -> None:
        self.broad_phase = broad_phase
        self.candidates = BroadPhaseQuery(broad_phase)
        self.narrow_phase = NarrowPhase(broad_phase.axes)
        self.mover_query = MoverQuery(broad_phase)
        self.swept = Mover(0.0)
        self.swept.parts.append(NO_PROXY)
        self.sphere = bare_proxy(sphere_shape(0.0))

    @cython.cfunc
    def release(self) -> None:
        """Lets go of the last query's proxies."""
        self.narrow_phase.release()
        self.mover_query.release()
        self.candidates.release()
        self.swept.parts[0] = NO_PROXY
        self.swept.cache.clear()
        self.swept.cache.passing.clear()

    @cython.cfunc
    def make_sphere(self, center: Vec, radius: float) -> Proxy:
        self.sphere.piece.set_sphere(center, radius)
        self.sphere.aabb = aabb_around(center, splat(radius))
        return self.sphere

    @cython.cfunc
    def ray(self, filter: QueryFilter, origin: Vec, direction: Vec, limit: float) -> Flag:
        self.narrow_phase.best.value = INF
        self.candidates.cast((origin, origin), direction)
        while self.candidates.next(min(limit, self.narrow_phase.best.value)):
            if filter.admits(self.candidates.proxy):
                self.narrow_phase.cast_ray(
                    self.candidates.proxy, origin, direction, limit, True, filter.facing
                )
        return self.narrow_phase.best.value < INF

    @cython.cfunc
    def next_ray_hit(self, filter: QueryFilter, origin: Vec, direction: Vec, limit: float) -> Flag:
        """After `candidates.cast`, gives each proxy's first hit in turn."""
        while self.candidates.next(limit):
            if filter.admits(self.candidates.proxy):
                self.narrow_phase.best.value = INF
                self.narrow_phase.cast_ray(
                    self.candidates.proxy, origin, direction, limit, True, filter.facing
                )
                if self.narrow_phase.best.value < INF:
                    return True
        return False

    @cython.cfunc
    def next_overlap(self, filter: QueryFilter, probe: Proxy) -> Flag:
        """After `candidates.near`, gives each proxy that touches the probe in turn."""
        while self.candidates.next(0.0):
            proxy = self.candidates.proxy
            if filter.admits(proxy) and self.narrow_phase.between(probe, proxy, 0.0) <= 0.0:
                self.narrow_phase.best.proxy = proxy
                return True
        return False

    @cython.cfunc
    def nearest(self, filter: QueryFilter, point: Vec, limit: float) -> Flag:
        best = self.narrow_phase.best
        best.value = INF
        sphere = self.make_sphere(point, 0.0)
        self.candidates.near(sphere.aabb)
        while self.candidates.next(max(min(limit, best.value), 0.0)):
            if filter.admits(self.candidates.proxy):
                self.narrow_phase.measure(sphere.piece, sphere.aabb, self.candidates.proxy, limit)
        return best.value < INF

    @cython.cfunc
    def nearest_in_order(self, filter: QueryFilter, point: Vec, limit: float) -> Flag:
        """The same for a short limit, with near ties that do not go by the shape of the tree."""
        self.narrow_phase.best.value = INF
        sphere = self.make_sphere(point, 0.0)
        self.candidates.near(sphere.aabb)
        for proxy in self.candidates.in_order(limit):
            if filter.admits(proxy):
                self.narrow_phase.measure(sphere.piece, sphere.aabb, proxy, limit)
        return self.narrow_phase.best.value < INF

    @cython.cfunc
    def sweep(self, filter: QueryFilter, probe: Proxy, motion: Vec) -> Flag:
        """Leaves its answer in `mover_query.hit`."""
        if is_zero(motion):
            return False
        self.begin_sweep(filter, probe, norm_l1(motion))
        return self.mover_query.sweep(self.swept, motion, filter) < INF

    @cython.cfunc
    @cython.inline
    def begin_sweep(self, filter: QueryFilter, probe: Proxy, travel: float) -> None:
        swept = self.swept
        swept.parts[0] = probe
        # No skin, but surfaces that float32 meant to be flush are flush.
        swept.skin = swept.slack = SINGLE_NOISE * probe.piece.size + TOUCH * (travel + 1.0)
        self.mover_query.collide(swept, filter)
