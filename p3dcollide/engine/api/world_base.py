"""The queries of CollisionWorld. They are compiled methods, since a wrapper would cost as much as a ray."""

from math import inf

import cython
from panda3d.core import NodePath

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Vec
    from ..collision.batch import QueryBatch
    from ..collision.proxy import Proxy
    from ..collision.settings import EVERY_LAYER
    from ..math.buffers import VecArray
    from ..math.tolerances import SINGLE_NOISE
    from ..math.transform import transform_point
    from ..math.vec import X_AXIS, ZERO, dot, is_zero, length, mul_add, norm_l1, normalize_or, reject, sub
    from ..scene.links import SceneProxy, link_of
    from ..scene.tracked_node import TrackedNode, transform_within
    from .arguments import (
        common_length,
        normalized,
        read_flat,
        read_limit,
        read_number,
        read_path,
        read_rows,
        read_sizes,
        repeated,
    )
    from .layers import read_layers
    from .picking import PickRay
    from .results import Contact, Hit, Hits, make_contact, make_hit
    from .world import WorldCore


@cython.nonecheck(True)
@cython.cclass
class WorldBase(WorldCore):
    _marks: Int
    _pick_ray: PickRay

    def __init__(self, root: Any, plane: Optional[str], resolve: Any) -> None:
        WorldCore.__init__(self, root, plane, resolve)
        self._marks = 0
        self._pick_ray = PickRay()

    def raycast(
        self,
        origin: Any,
        direction: Any,
        max_distance: Any = inf,
        *,
        mask: Any = None,
        ignore: Any = None,
        triggers: Flag = False,
    ) -> Optional[Hit]:
        """The first thing that a ray meets, or None. The direction need not be of unit length."""
        depth = self._depth()
        start = read_flat(origin, "origin", depth)
        way = normalized(read_flat(direction, "direction", depth), "direction", depth)
        limit = read_limit(max_distance, "max_distance")
        self._lock.enter()
        try:
            self._prepare(mask, ignore, triggers)
            return self._ray_hit(start, way, limit) if self._search.ray(start, way, limit) else None
        finally:
            self._lock.leave()

    def raycast_all(
        self,
        origin: Any,
        direction: Any,
        max_distance: Any = inf,
        *,
        mask: Any = None,
        ignore: Any = None,
        triggers: Flag = False,
    ) -> list[Hit]:
        """The first hit on each collider along a ray, nearest first."""
        depth = self._depth()
        start = read_flat(origin, "origin", depth)
        way = normalized(read_flat(direction, "direction", depth), "direction", depth)
        limit = read_limit(max_distance, "max_distance")
        self._lock.enter()
        try:
            self._prepare(mask, ignore, triggers)
            best = self._search.narrow_phase.best
            found: list[Any] = []
            self._search.candidates.cast((start, start), way)
            while self._search.next_ray_hit(start, way, limit):
                found.append((best.value, best.proxy.serial, self._ray_hit(start, way, limit)))
            return [row[2] for row in sorted(found)]
        finally:
            self._lock.leave()

    def raycast_many(
        self,
        origins: Any,
        directions: Any,
        max_distance: Any = inf,
        *,
        mask: Any = None,
        ignore: Any = None,
        triggers: Flag = False,
    ) -> Hits:
        """Casts a ray for each row. One origin, direction or distance may stand for all."""
        depth = self._depth()
        origins = read_rows(origins, "origins", depth)
        directions = read_rows(directions, "directions", depth)
        max_distance = read_sizes(max_distance, "max_distance", True)
        count = common_length({"origins": origins, "directions": directions, "max_distance": max_distance})
        ways = VecArray(repeated(directions, count), True)
        for index in range(count):
            way = ways.at(index)
            ways.put(index, normalized(way, f"directions[{index}]" if is_zero(way) else "directions", depth))
        batch = QueryBatch(repeated(origins, count), repeated(max_distance, count))
        with self._lock:
            self._prepare(mask, ignore, triggers)
            batch.cast_rays(self._search, ways)
            return Hits(batch)

    def line_of_sight(
        self, a: Any, b: Any, *, mask: Any = None, ignore: Any = None, triggers: Flag = False
    ) -> bool:
        """Whether nothing lies between two points or nodes. The nodes themselves are ignored."""
        start = self._viewpoint(a, "a")
        way = sub(self._viewpoint(b, "b"), start)
        self._lock.enter()
        try:
            self._prepare(
                mask, [end for end in (a, b) if isinstance(end, NodePath)] + self._listed(ignore), triggers
            )
            # A surface that either end lies on, as nearly as float32 can say, is not between them.
            trim = SINGLE_NOISE * (length(way) + norm_l1(start))
            distance = length(way) - 2.0 * trim
            way = normalize_or(way, X_AXIS)
            return distance <= 0.0 or not self._search.ray(mul_add(start, way, trim), way, distance)
        finally:
            self._lock.leave()

    def pick(
        self, camera: Any, mouse: Any = None, *, mask: Any = None, ignore: Any = None, triggers: Flag = False
    ) -> Optional[Hit]:
        """What a camera shows at a point of its view, from -1 to 1 each way; by default, under the mouse."""
        self._lock.enter()
        try:
            is_aimed = self._pick_ray.aim(camera, mouse, self._graph.root)
            self._prepare(mask, ignore, triggers)
            return self._picked() if is_aimed else None
        finally:
            self._lock.leave()

    @cython.final
    @cython.cfunc
    def _picked(self) -> Optional[Hit]:
        depth = self._depth()
        view = self._pick_ray
        way = normalize_or(view.way, X_AXIS)
        if is_zero(depth):
            return (
                self._ray_hit(view.origin, way, view.reach)
                if self._search.ray(view.origin, way, view.reach)
                else None
            )
        if dot(way, depth) == 0.0:
            return None
        return self._nearest_hit(
            reject(mul_add(view.origin, way, -dot(view.origin, depth) / dot(way, depth)), depth), 0.0
        )

    def sweep(
        self,
        collider: Any,
        displacement: Any,
        *,
        mask: Any = None,
        ignore: Any = None,
        triggers: Flag = False,
    ) -> Optional[Hit]:
        """The first thing that a convex collider would hit if it were moved. It is not moved."""
        motion = read_flat(displacement, "displacement", self._depth())
        self._lock.enter()
        try:
            probe = self._prepare_probe(collider, mask, ignore, triggers)
            if not probe.shape.is_convex:
                raise ValueError(
                    f"collider must be convex to be swept, but {collider.name!r} is a {probe.shape.name}"
                )
            if not self._search.sweep(probe, motion):
                return None
            hit = self._search.mover_query.hit
            return make_hit(hit, hit.value * length(motion), hit.value, hit.point)
        finally:
            self._lock.leave()

    def sweep_spheres(
        self,
        centers: Any,
        radii: Any,
        displacements: Any,
        *,
        mask: Any = None,
        ignore: Any = None,
        triggers: Flag = False,
    ) -> Hits:
        """Sweeps a sphere for each row. One centre, radius or displacement may stand for all."""
        depth = self._depth()
        centers = read_rows(centers, "centers", depth)
        radii = read_sizes(radii, "radii", False)
        displacements = read_rows(displacements, "displacements", depth)
        count = common_length({"centers": centers, "radii": radii, "displacements": displacements})
        batch = QueryBatch(repeated(centers, count), repeated(radii, count))
        with self._lock:
            self._prepare(mask, ignore, triggers)
            batch.sweep_spheres(self._search, VecArray(repeated(displacements, count), True))
            return Hits(batch)

    def overlap(
        self, collider: Any, *, mask: Any = None, ignore: Any = None, triggers: Flag = False
    ) -> list[Contact]:
        """A contact with each collider that this one touches. It need not be in the world."""
        self._lock.enter()
        try:
            probe = self._prepare_probe(collider, mask, ignore, triggers)
            best = self._search.narrow_phase.best
            found: list[Any] = []
            self._search.candidates.near(probe.aabb)
            while self._search.next_overlap(probe):
                found.append(
                    (
                        best.proxy.serial,
                        make_contact(collider, best.proxy.handle, best.value, best.normal, best.point),
                    )
                )
            return [row[1] for row in sorted(found)]
        finally:
            self._lock.leave()

    def overlap_sphere(
        self, center: Any, radius: Any, *, mask: Any = None, ignore: Any = None, triggers: Flag = False
    ) -> list[Any]:
        """The colliders that a sphere touches."""
        point = read_flat(center, "center", self._depth())
        size = read_number(radius, "radius", 0.0)
        self._lock.enter()
        try:
            self._prepare(mask, ignore, triggers)
            return self._around(point, size)
        finally:
            self._lock.leave()

    def overlap_point(
        self, point: Any, *, mask: Any = None, ignore: Any = None, triggers: Flag = False
    ) -> list[Any]:
        """The colliders that a point is in or on."""
        center = read_flat(point, "point", self._depth())
        self._lock.enter()
        try:
            self._prepare(mask, ignore, triggers)
            return self._around(center, 0.0)
        finally:
            self._lock.leave()

    def nearest(
        self,
        point: Any,
        max_distance: Any = inf,
        *,
        mask: Any = None,
        ignore: Any = None,
        triggers: Flag = False,
    ) -> Optional[Hit]:
        """The nearest collider to a point, with the nearest point of it; or None."""
        center = read_flat(point, "point", self._depth())
        limit = read_limit(max_distance, "max_distance")
        self._lock.enter()
        try:
            self._prepare(mask, ignore, triggers)
            return self._nearest_hit(center, limit)
        finally:
            self._lock.leave()

    @cython.final
    @cython.cfunc
    def _nearest_hit(self, center: Vec, limit: float) -> Optional[Hit]:
        if not self._search.nearest(center, limit):
            return None
        best = self._search.narrow_phase.best
        best.is_inside = best.value < 0.0
        if best.is_inside:
            return make_hit(best, 0.0, 0.0, center)
        return make_hit(best, best.value, best.value / limit if limit > 0.0 else 0.0, best.point)

    @cython.final
    @cython.cfunc
    @cython.inline
    def _depth(self) -> Vec:
        self._check_open()
        return self._broad_phase.axes.depth

    @cython.final
    @cython.cfunc
    def _prepare(self, mask: Any, ignore: Any, triggers: Flag) -> None:
        layers = EVERY_LAYER if mask is None else read_layers(mask, "mask")
        if ignore is not None:
            ignore = self._listed(ignore)  # first, since a generator may make queries of its own
        self._check_open()
        self._graph.refresh()
        self._search.filter.reset(layers, triggers)
        if ignore is None:
            return
        self._marks += 1
        self._search.filter.mark = self._marks
        for path in ignore:
            if not isinstance(path, NodePath):
                raise TypeError(f"ignore must be a NodePath or several, not {type(path).__name__}")
            tracked: Optional[TrackedNode] = self._graph.nodes_by_key.get(path.get_key())
            if tracked is None and not path.is_empty() and path.is_ancestor_of(self._graph.root):
                tracked = self._graph.top
            if tracked is not None:
                tracked.mark = self._marks

    @cython.final
    @cython.cfunc
    def _listed(self, ignore: Any) -> list[Any]:
        if ignore is None:
            return []
        if isinstance(ignore, NodePath):
            return [ignore]
        try:
            return list(ignore)
        except TypeError:
            return [ignore]

    @cython.final
    @cython.cfunc
    def _prepare_probe(self, collider: Any, mask: Any, ignore: Any, triggers: Flag) -> Proxy:
        link = link_of(collider, "collider")
        self._prepare(mask, ignore, triggers)
        entry: Optional[SceneProxy] = self._graph.registry.entries.get(link.path.get_key())
        if entry is not None and entry.proxy.leaf >= 0:
            probe = entry.proxy
        else:
            probe = link.placed(transform_within(link.path, self._graph.root), self._broad_phase.axes)
        if entry is not None:
            self._search.filter.skipped_proxy = entry.proxy
            self._search.filter.skipped_mover = entry.proxy.mover
        if mask is None:
            self._search.filter.mask = probe.settings.mask
        return probe

    @cython.final
    @cython.cfunc
    def _viewpoint(self, end: Any, name: str) -> Vec:
        depth = self._depth()
        if not isinstance(end, NodePath):
            return read_flat(end, name, depth)
        center = (
            link_of(end, name).record.settings.center_in(self._broad_phase.axes)
            if hasattr(end, "_link")
            else ZERO
        )
        point = transform_point(transform_within(NodePath(read_path(end, name)), self._graph.root), center)
        return read_flat(point, name, depth)

    @cython.final
    @cython.cfunc
    def _ray_hit(self, start: Vec, way: Vec, limit: float) -> Hit:
        distance = self._search.narrow_phase.best.value
        fraction = distance / limit if limit > 0.0 else 0.0
        return make_hit(self._search.narrow_phase.best, distance, fraction, mul_add(start, way, distance))

    @cython.final
    @cython.cfunc
    def _around(self, center: Vec, radius: float) -> list[Any]:
        search = self._search
        sphere = search.make_sphere(center, radius)
        found: list[Any] = []
        search.candidates.near(sphere.aabb)
        while search.next_overlap(sphere):
            found.append((search.narrow_phase.best.proxy.serial, search.narrow_phase.best.proxy.handle))
        return [row[1] for row in sorted(found)]
