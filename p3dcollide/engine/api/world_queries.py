"""Runs the public queries: prepares the filter, asks the scene, and makes the results."""

import cython
from panda3d.core import NodePath

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Vec
    from ..collision.filter import QueryFilter
    from ..collision.materials import material_of
    from ..collision.proxy import Proxy
    from ..collision.settings import EVERY_LAYER
    from ..math.buffers import VecArray
    from ..math.tolerances import SINGLE_NOISE
    from ..math.transform import transform_point
    from ..math.vec import X_AXIS, ZERO, dot, is_zero, length, mul_add, norm_l1, normalize_or, reject
    from ..scene.links import SceneProxy, link_of
    from ..scene.tracked_node import TrackedNode
    from .arguments import normalized, read_flag, read_flat, read_path
    from .layers import read_layers
    from .picking import PickRay
    from .results import Contact, Hit, make_contact, make_hit
    from .world import World


@cython.final
@cython.cclass
class WorldQueries:
    """One world's queries, for arguments that have been read. The world's lock must be held."""

    world: World
    filter: QueryFilter
    pick_ray: PickRay
    marks: Int

    def __init__(self, world: World) -> None:
        self.world = world
        self.filter = world.filter
        self.pick_ray = PickRay()
        self.marks = 0

    @cython.cfunc
    def prepare(self, mask: Any, ignore: Any, triggers: Any) -> None:
        world = self.world
        layers = EVERY_LAYER if mask is None else read_layers(mask, "mask")
        with_triggers: Flag = triggers is not False and read_flag(triggers, "triggers")
        if ignore is not None:
            ignore = listed_nodes(ignore)  # first, since a generator may make queries of its own
        world.check_open()
        world.refresh()
        self.filter.reset(layers, with_triggers)
        if ignore is None:
            return
        self.marks += 1
        self.filter.mark = self.marks
        for path in ignore:
            if not isinstance(path, NodePath):
                raise TypeError(f"ignore must be a NodePath or several, not {type(path).__name__}")
            tracked: Optional[TrackedNode] = world.graph.nodes_by_key.get(path.get_key())
            if tracked is None and not path.is_empty() and path.is_ancestor_of(world.graph.root):
                tracked = world.graph.top
            if tracked is not None:
                tracked.mark = self.marks

    @cython.cfunc
    def prepare_probe(self, collider: Any, mask: Any, ignore: Any, triggers: Any) -> Proxy:
        link = link_of(collider, "collider")
        self.prepare(mask, ignore, triggers)
        proxy: Optional[SceneProxy] = self.world.registry.proxies.by_key.get(link.path.get_key())
        probe: Proxy
        if proxy is not None and proxy.leaf >= 0:
            probe = proxy
        else:
            probe = link.placed(self.world.transform_of(link.path), self.world.axes)
        if proxy is not None:
            self.filter.skipped_proxy = proxy
            self.filter.skipped_mover = proxy.mover
        if mask is None:
            self.filter.mask = probe.settings.mask
        return probe

    @cython.cfunc
    @cython.inline
    def raycast(self, start: Vec, way: Vec, limit: float) -> Optional[Hit]:
        return (
            self.ray_hit(start, way, limit)
            if self.world.scene_query.ray(self.filter, start, way, limit)
            else None
        )

    @cython.cfunc
    def raycast_all(self, start: Vec, way: Vec, limit: float) -> list[Hit]:
        query = self.world.scene_query
        best = query.narrow_phase.best
        found: list[Any] = []
        query.candidates.cast((start, start), way)
        while query.next_ray_hit(self.filter, start, way, limit):
            found.append((best.value, best.proxy.serial, self.ray_hit(start, way, limit)))
        return [row[2] for row in sorted(found)]

    @cython.cfunc
    def ray_hit(self, start: Vec, way: Vec, limit: float) -> Hit:
        best = self.world.scene_query.narrow_phase.best
        return make_hit(
            best, best.value, best.value / limit if limit > 0.0 else 0.0, mul_add(start, way, best.value)
        )

    @cython.cfunc
    def is_clear(self, start: Vec, way: Vec) -> Flag:
        # A surface that either end lies on, as nearly as float32 can say, is not between them.
        trim = SINGLE_NOISE * (length(way) + norm_l1(start))
        distance = length(way) - 2.0 * trim
        way = normalize_or(way, X_AXIS)
        return distance <= 0.0 or not self.world.scene_query.ray(
            self.filter, mul_add(start, way, trim), way, distance
        )

    @cython.cfunc
    def viewpoint(self, end: Any, name: str) -> Vec:
        axes = self.world.axes
        if not isinstance(end, NodePath):
            return read_flat(end, name, axes.depth)
        center = link_of(end, name).record.settings.center_in(axes) if hasattr(end, "_link") else ZERO
        point = transform_point(self.world.transform_of(NodePath(read_path(end, name))), center)
        return read_flat(point, name, axes.depth)

    @cython.cfunc
    def pick(self) -> Optional[Hit]:
        depth = self.world.axes.depth
        ray = self.pick_ray
        way = normalize_or(ray.way, X_AXIS)
        if is_zero(depth):
            return self.raycast(ray.origin, way, ray.reach)
        if dot(way, depth) == 0.0:
            return None
        return self.nearest(
            reject(mul_add(ray.origin, way, -dot(ray.origin, depth) / dot(way, depth)), depth), 0.0
        )

    @cython.cfunc
    def sweep(self, collider: Any, probe: Proxy, motion: Vec) -> Optional[Hit]:
        if not probe.shape.is_convex:
            raise ValueError(
                f"collider must be convex to be swept, but {collider.name!r} is a {probe.shape.name}"
            )
        if not self.world.scene_query.sweep(self.filter, probe, motion):
            return None
        hit = self.world.scene_query.mover_query.hit
        return make_hit(hit, hit.value * length(motion), hit.value, hit.point)

    @cython.cfunc
    def overlap(self, collider: Any, probe: Proxy) -> list[Contact]:
        query = self.world.scene_query
        best = query.narrow_phase.best
        found: list[Any] = []
        query.candidates.near(probe.aabb)
        while query.next_overlap(self.filter, probe):
            contact = make_contact(
                collider, best.proxy.handle, best.value, best.normal, best.point, material_of(best)
            )
            found.append((best.proxy.serial, contact))
        return [row[1] for row in sorted(found)]

    @cython.cfunc
    def overlap_sphere(self, center: Vec, radius: float) -> list[Any]:
        query = self.world.scene_query
        sphere = query.make_sphere(center, radius)
        found: list[Any] = []
        query.candidates.near(sphere.aabb)
        while query.next_overlap(self.filter, sphere):
            found.append((query.narrow_phase.best.proxy.serial, query.narrow_phase.best.proxy.handle))
        return [row[1] for row in sorted(found)]

    @cython.cfunc
    def nearest(self, center: Vec, limit: float) -> Optional[Hit]:
        if not self.world.scene_query.nearest(self.filter, center, limit):
            return None
        best = self.world.scene_query.narrow_phase.best
        best.is_inside = best.value < 0.0
        if best.is_inside:
            return make_hit(best, 0.0, 0.0, center)
        return make_hit(best, best.value, best.value / limit if limit > 0.0 else 0.0, best.point)


@cython.cfunc
def listed_nodes(ignore: Any) -> list[Any]:
    if ignore is None:
        return []
    if isinstance(ignore, NodePath):
        return [ignore]
    try:
        return list(ignore)
    except TypeError:
        return [ignore]


@cython.cfunc
def read_directions(rows: Any, depth: Vec) -> VecArray:
    ways = VecArray(rows, True)
    for index in range(ways.count):
        way = ways.at(index)
        ways.put(index, normalized(way, f"directions[{index}]" if is_zero(way) else "directions", depth))
    return ways
