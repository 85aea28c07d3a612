"""The compiled base of CollisionWorld. Its queries are here since a wrapper would cost as much as a ray."""

import builtins
from math import inf

import cython
from numpy.typing import ArrayLike
from panda3d.core import NodePath

from p3dcollide.engine.hints import LayerSet, Nodes, Path, Turn, Vector

if not cython.compiled:
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Flag, Int
    from ..collision.batch import QueryBatch
    from ..collision.pair import ContactPair, order_of
    from ..math.buffers import VecArray
    from ..math.tolerances import INF, LONGEST_STEP
    from ..math.transform import is_usable
    from ..math.vec import ZERO
    from ..scene.links import link_of
    from ..scene.rewind import Rewind
    from ..scene.snapshot import Snapshot, restore_snapshot, take_snapshot
    from ..scene.world_node import TrackedBody, WorldNode
    from .arguments import (
        common_length,
        normalized,
        read_flag,
        read_flat,
        read_limit,
        read_number,
        read_path,
        read_rows,
        read_sizes,
        read_vector,
        repeated,
    )
    from .profiler import PHASES
    from .results import Contact, Hit, Hits, pair_contact
    from .turns import hpr_rotation
    from .world import World
    from .world_queries import WorldQueries, listed_nodes, read_directions

if not cython.compiled and TYPE_CHECKING:
    from ...colliders import Collider


@cython.nonecheck(True)
@cython.cclass
class WorldBase:
    """The public methods that read their arguments and hand them to the engine."""

    _world: World
    _queries: WorldQueries

    def __init__(self, root: Any, plane: Optional[str], resolve: Any) -> None:
        self._world = World(root, plane, resolve)
        self._queries = WorldQueries(self._world)

    @cython.final
    @cython.cfunc
    @cython.inline
    def _open(self) -> World:
        if self._world is None or not self._world.is_open:
            raise RuntimeError("this CollisionWorld has been destroyed, or its __init__ was never called")
        return self._world

    @property
    def gravity(self) -> float:
        """How fast bodies gain downward speed, in units a second squared."""
        return self._world.simulation.context.gravity if self._world.is_open else 0.0

    @gravity.setter
    def gravity(self, value: builtins.float) -> None:
        world = self._open()
        world.simulation.context.gravity = read_number(value, "gravity")
        world.broad_phase.invalidate_contacts()

    @property
    def pair_count(self) -> int:
        """How many pairs touched in the last step."""
        return len(self._world.pair_cache.pairs) if self._world.is_open else 0

    def contacts(self) -> list[Contact]:
        """Each pair that touched in the last step, once."""
        world = self._world
        with world.lock:
            pairs: list[ContactPair] = sorted(world.pair_cache.pairs, key=order_of) if world.is_open else []
            return [pair_contact(pair, pair.a.mask_matches(pair.b)) for pair in pairs]

    def teleported(self, node: Path) -> None:
        """Says that the last move of this node sweeps, pushes and carries nothing."""
        world = self._open()
        with world.lock:
            world.check_present("teleported()")
            world.registry.note_teleport(read_path(node, "node"))

    def exclude(self, a: Path, b: Path) -> None:
        """Makes the colliders at or beneath one node ignore those at or beneath another."""
        self._set_excluded(a, b, True)

    def include(self, a: Path, b: Path) -> None:
        """Undoes `exclude` for the same two nodes."""
        self._set_excluded(a, b, False)

    def _set_excluded(self, a: Any, b: Any, is_excluded: Flag) -> None:
        world = self._open()
        with world.lock:
            world.check_present("exclude()" if is_excluded else "include()")
            first, second = NodePath(read_path(a, "a")), NodePath(read_path(b, "b"))
            world.registry.proxies.exclusions.change(world.graph, first, second, is_excluded)

    def _excluded_nodes(self, a: Any, b: Any) -> Any:
        """The names of two nodes above these colliders that `exclude` was called on, or None."""
        world = self._open()
        with world.lock:
            return world.registry.proxies.exclusions.names_between(link_of(a, "a").path, link_of(b, "b").path)

    def snapshot(self) -> Snapshot:
        """Everything that later steps depend on, for `restore` and `rewound`. It changes nothing."""
        world = self._open()
        with world.lock:
            world.check_present("snapshot()")
            world.graph.sync()
            snapshot = take_snapshot(world.registry, world.dispatcher.sending)
            snapshot._clock = self._save_clock()
            return snapshot

    def restore(self, state: Snapshot) -> None:
        """Puts back the bodies, the touching pairs, and the colliders' settings and places.

        It sends no event. Colliders and bodies made since stay, and those removed since stay gone.
        """
        world = self._open()
        with world.lock:
            snapshot = world.check_snapshot(state)
            world.check_present("restore()")
            if world.interpolator.is_on:
                world.interpolator.forget_motion()
            world.graph.sync()
            world.dispatcher.cancel()
            restore_snapshot(world.registry, snapshot)
            self._restored(snapshot._clock)

    def raycast(
        self,
        origin: Vector,
        direction: Vector,
        max_distance: builtins.float = inf,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
        back_faces: builtins.bool = True,
    ) -> Hit | None:
        """The first thing that a ray meets, or None. The direction need not be of unit length."""
        world = self._open()
        start = read_flat(origin, "origin", world.axes.depth)
        way = normalized(read_flat(direction, "direction", world.axes.depth), "direction", world.axes.depth)
        limit = read_limit(max_distance, "max_distance")
        world.lock.enter()
        try:
            self._queries.prepare_ray(mask, ignore, triggers, back_faces)
            return self._queries.raycast(start, way, limit)
        finally:
            world.lock.leave()

    def raycast_all(
        self,
        origin: Vector,
        direction: Vector,
        max_distance: builtins.float = inf,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
        back_faces: builtins.bool = True,
        every_surface: builtins.bool = False,
    ) -> list[Hit]:
        """The first hit on each collider or, with `every_surface`, each crossing; nearest first."""
        world = self._open()
        start = read_flat(origin, "origin", world.axes.depth)
        way = normalized(read_flat(direction, "direction", world.axes.depth), "direction", world.axes.depth)
        limit = read_limit(max_distance, "max_distance")
        world.lock.enter()
        try:
            self._queries.prepare_ray(mask, ignore, triggers, back_faces)
            if read_flag(every_surface, "every_surface"):
                return self._queries.every_crossing(start, way, limit)
            return self._queries.raycast_all(start, way, limit)
        finally:
            world.lock.leave()

    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = inf,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
        back_faces: builtins.bool = True,
    ) -> Hits:
        """Casts a ray for each row. One origin, direction or distance may stand for all."""
        world = self._open()
        origins = read_rows(origins, "origins", world.axes.depth)
        directions = read_rows(directions, "directions", world.axes.depth)
        max_distance = read_sizes(max_distance, "max_distance", True)
        count = common_length({"origins": origins, "directions": directions, "max_distance": max_distance})
        ways = read_directions(repeated(directions, count), world.axes.depth)
        batch = QueryBatch(repeated(origins, count), repeated(max_distance, count))
        world.lock.enter()
        try:
            self._queries.prepare_ray(mask, ignore, triggers, back_faces)
            batch.cast_rays(world.scene_query, world.filter, ways)
            return Hits(batch)
        finally:
            world.lock.leave()

    def line_of_sight(
        self,
        a: Path | Vector,
        b: Path | Vector,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
        back_faces: builtins.bool = True,
    ) -> bool:
        """Whether nothing lies between two points or nodes. A node's own colliders are ignored."""
        world = self._open()
        start = ZERO if isinstance(a, NodePath) else read_flat(a, "a", world.axes.depth)
        end = ZERO if isinstance(b, NodePath) else read_flat(b, "b", world.axes.depth)
        world.lock.enter()
        try:
            ignore = [node for node in (a, b) if isinstance(node, NodePath)] + listed_nodes(ignore)
            self._queries.prepare_ray(mask, ignore, triggers, back_faces)
            return self._queries.sees(a, b, start, end)
        finally:
            world.lock.leave()

    def pick(
        self,
        camera: Path,
        mouse: Vector | None = None,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
        back_faces: builtins.bool = True,
    ) -> Hit | None:
        """What a camera shows at a point of its view, from -1 to 1 each way; by default, under the mouse."""
        world = self._open()
        world.lock.enter()
        try:
            is_aimed = self._queries.pick_ray.aim(camera, mouse, world.graph.root)
            self._queries.prepare_ray(mask, ignore, triggers, back_faces)
            return self._queries.pick() if is_aimed else None
        finally:
            world.lock.leave()

    def sweep(
        self,
        collider: "Collider",
        displacement: Vector,
        *,
        turn: Turn | None = None,
        pivot: Path | Vector | None = None,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> Hit | None:
        """The first thing that a convex collider would hit if it were moved. It is not moved.

        `turn` is an HPR or a quaternion, about `pivot` or else the collider's node.
        """
        world = self._open()
        motion = read_flat(displacement, "displacement", world.axes.depth)
        world.lock.enter()
        try:
            probe = self._queries.prepare_probe(collider, mask, ignore, triggers)
            swing = self._queries.sweeps.swing_of(collider, probe, motion, turn, pivot)
            return self._queries.sweeps.first(probe, motion, swing)
        finally:
            world.lock.leave()

    def sweep_all(
        self,
        collider: "Collider",
        displacement: Vector,
        *,
        turn: Turn | None = None,
        pivot: Path | Vector | None = None,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> list[Hit]:
        """The first hit on each collider that a `sweep` would pass through, soonest first."""
        world = self._open()
        motion = read_flat(displacement, "displacement", world.axes.depth)
        world.lock.enter()
        try:
            probe = self._queries.prepare_probe(collider, mask, ignore, triggers)
            swing = self._queries.sweeps.swing_of(collider, probe, motion, turn, pivot)
            return self._queries.sweeps.each(probe, motion, swing)
        finally:
            world.lock.leave()

    def sweep_spheres(
        self,
        centers: ArrayLike,
        radii: ArrayLike,
        displacements: ArrayLike,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> Hits:
        """Sweeps a sphere for each row. One centre, radius or displacement may stand for all."""
        world = self._open()
        centers = read_rows(centers, "centers", world.axes.depth)
        radii = read_sizes(radii, "radii", False)
        displacements = read_rows(displacements, "displacements", world.axes.depth)
        count = common_length({"centers": centers, "radii": radii, "displacements": displacements})
        batch = QueryBatch(repeated(centers, count), repeated(radii, count))
        world.lock.enter()
        try:
            self._queries.prepare(mask, ignore, triggers)
            batch.sweep_spheres(
                world.scene_query, world.filter, VecArray(repeated(displacements, count), True)
            )
            return Hits(batch)
        finally:
            world.lock.leave()

    def overlap(
        self,
        collider: "Collider",
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> list[Contact]:
        """A contact with each collider that this one touches. It need not be in the world."""
        world = self._open()
        world.lock.enter()
        try:
            probe = self._queries.prepare_probe(collider, mask, ignore, triggers)
            return self._queries.overlap(collider, probe)
        finally:
            world.lock.leave()

    def overlap_sphere(
        self,
        center: Vector,
        radius: builtins.float,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> list["Collider"]:
        """The colliders that a sphere touches."""
        world = self._open()
        point = read_flat(center, "center", world.axes.depth)
        size = read_number(radius, "radius", 0.0)
        world.lock.enter()
        try:
            self._queries.prepare(mask, ignore, triggers)
            return self._queries.overlap_sphere(point, size)
        finally:
            world.lock.leave()

    def overlap_box(
        self,
        center: Vector,
        size: Vector,
        hpr: Vector = (0, 0, 0),
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> list["Collider"]:
        """The colliders that a box touches. `size` is its full size."""
        world = self._open()
        point = read_flat(center, "center", world.axes.depth)
        sides = read_vector(size, "size", world.axes.depth)
        read_number(min(sides[0], sides[1], sides[2]), "size", 0.0)
        turn = hpr_rotation(hpr, "hpr")
        world.lock.enter()
        try:
            self._queries.prepare(mask, ignore, triggers)
            return self._queries.overlap_box(point, sides, turn)
        finally:
            world.lock.leave()

    def overlap_point(
        self,
        point: Vector,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> list["Collider"]:
        """The colliders that a point is in or on."""
        world = self._open()
        center = read_flat(point, "point", world.axes.depth)
        world.lock.enter()
        try:
            self._queries.prepare(mask, ignore, triggers)
            return self._queries.overlap_sphere(center, 0.0)
        finally:
            world.lock.leave()

    def nearest(
        self,
        point: Vector,
        max_distance: builtins.float = inf,
        *,
        mask: LayerSet | None = None,
        ignore: Nodes | None = None,
        triggers: builtins.bool = False,
    ) -> Hit | None:
        """The nearest collider to a point, with the nearest point of it; or None."""
        world = self._open()
        center = read_flat(point, "point", world.axes.depth)
        limit = read_limit(max_distance, "max_distance")
        world.lock.enter()
        try:
            self._queries.prepare(mask, ignore, triggers)
            return self._queries.nearest(center, limit)
        finally:
            world.lock.leave()

    def _require_open(self) -> None:
        self._open()

    def _require_present(self, call: str) -> None:
        with self._world.lock:
            if self._world.is_open:
                self._world.check_present(call)

    def _save_clock(self) -> Any:
        raise NotImplementedError

    def _restored(self, clock: Any) -> None:
        raise NotImplementedError

    def _advance(self, dt: float, ticks: Int, span: float) -> None:
        if dt > LONGEST_STEP:
            raise ValueError(f"dt must be at most {LONGEST_STEP:g}, but is {dt:g}")
        world = self._open()
        world.lock.enter()
        try:
            world.step(dt, ticks, span)
        finally:
            world.lock.leave()

    def _has_moves_to_pass_on(self) -> bool:
        """Whether user code has moved anything that might carry or push a body."""
        world = self._world
        with world.lock:
            world.graph.sync()
            riders = len(world.simulation.pushables) + len(world.simulation.ballistics.bodies)
            return riders > 0 and world.registry.has_moves()

    def _close(self) -> None:
        world = self._world
        with world.lock:
            world.close()

    def _freeze(self, change: Int) -> None:
        world = self._open() if change > 0 else self._world
        with world.lock:
            if change > 0:
                world.refresh()
            world.frozen += change

    def _rewind(self, state: Any) -> Any:
        """Gives what `_unwind` needs. Other threads wait until then."""
        world = self._open()
        with world.lock:
            snapshot = world.check_snapshot(state)
            outer = world.rewind
            if outer is None:
                world.graph.sync()
            else:
                outer.undo()
            world.rewind = Rewind(world.registry, snapshot)
            world.lock.enter()
            return None if outer is None else outer.snapshot

    def _unwind(self, outer: Optional[Snapshot]) -> None:
        world = self._world
        try:
            if world.rewind is not None:
                world.rewind.undo()
            world.rewind = None if outer is None else Rewind(world.registry, outer)
        finally:
            world.lock.leave()

    def _drop_caches(self) -> None:
        self._open().drop_caches()

    def _time_steps(self, is_wanted: Flag) -> None:
        self._world.profiler.is_wanted = is_wanted

    def _statistics(self) -> tuple[int, int, dict[str, float]]:
        """How many colliders and bodies there are, and the seconds of each phase of the last timed step."""
        world = self._world
        return (
            world.broad_phase.count(),
            world.body_count(),
            dict(zip(PHASES, world.profiler.seconds, strict=True)),
        )

    def _facts(self, collider: Any) -> Any:
        """What `explain` cannot see from outside: whether a collider is in use, and its body."""
        world = self._open()
        with world.lock:
            if world.rewind is None:
                world.graph.sync()
            proxy = world.proxy_of(collider)
            if proxy is None:
                return None, False, None, False
            node: WorldNode = proxy.group  # type: ignore[assignment]
            tracked: Optional[TrackedBody] = None if node.owner is None else node.owner.owner
            return (
                is_usable(node.world),
                proxy.leaf >= 0,
                None if tracked is None else tracked.handle,
                proxy.shape.is_terrain,
            )

    def _measure(self, a: Any, b: Any) -> tuple[bool, float]:
        """Whether two colliders that are in use count as touching, and their gap."""
        world = self._open()
        with world.lock:
            first, second = world.proxy_of(a), world.proxy_of(b)
            if first is None or second is None:
                return False, INF
            gap = world.scene_query.narrow_phase.between(first, second, INF)
            return world.pair_finder.would_pair(first, second), gap
