"""The compiled base of CollisionWorld: its state and its step."""

import cython
from panda3d.core import NodePath

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int
    from ..collision.broad_phase import BroadPhase
    from ..collision.pair import ContactPair, order_of
    from ..collision.pair_cache import PairCache
    from ..collision.proxy import Proxy
    from ..collision.queries import SceneQuery
    from ..math.axes import Axes
    from ..math.tolerances import INF, LONGEST_STEP
    from ..math.transform import is_usable
    from ..math.vec import ZERO
    from ..motion.body import body_of
    from ..motion.simulation import Simulation
    from ..scene.coordinate_system import default_axes
    from ..scene.graph_sync import COLLIDER_TAG, GraphSync
    from ..scene.links import ColliderLink, SceneProxy, link_of
    from ..scene.tracked_node import TrackedNode, transform_within
    from .arguments import read_number, read_path
    from .events import EventDispatcher
    from .profiler import PHASES, StepProfiler
    from .results import Contact, pair_contact
    from .world_lock import WorldLock


@cython.nonecheck(True)
@cython.cclass
class WorldCore:
    _broad_phase: BroadPhase
    _simulation: Simulation
    _graph: GraphSync
    _pair_cache: PairCache
    _dispatcher: EventDispatcher
    _search: SceneQuery
    _lock: WorldLock
    _profiler: StepProfiler
    _is_open: Flag
    _is_stepping: Flag

    def __init__(self, root: Any, plane: Optional[str], resolve: Any) -> None:
        self._broad_phase = BroadPhase(Axes(default_axes().y_is_up, plane))
        self._simulation = Simulation(self._broad_phase, 0.0)
        self._graph = GraphSync(NodePath(root), self._simulation, resolve)
        self._pair_cache = PairCache(self._broad_phase)
        self._dispatcher = EventDispatcher(self._graph.registry, self._pair_cache)
        self._search = SceneQuery(self._broad_phase)
        self._lock = WorldLock()
        self._profiler = StepProfiler()
        self._is_open = True
        self._is_stepping = False

    @property
    def gravity(self) -> float:
        """How fast bodies gain downward speed, in units a second squared."""
        return self._simulation.gravity if self._is_open else 0.0

    @gravity.setter
    def gravity(self, value: Any) -> None:
        self._check_open()
        self._simulation.gravity = read_number(value, "gravity")
        self._broad_phase.revision += 1
        self._broad_phase.unfelt_at = self._broad_phase.revision

    @property
    def pair_count(self) -> int:
        """How many pairs touched in the last step."""
        return len(self._pair_cache.pairs) if self._is_open else 0

    def contacts(self) -> list[Contact]:
        """Each pair that touched in the last step, once."""
        with self._lock:
            pairs: list[ContactPair] = sorted(self._pair_cache.pairs, key=order_of) if self._is_open else []
            return [pair_contact(pair, pair.a.mask_matches(pair.b)) for pair in pairs]

    def teleported(self, node: Any) -> None:
        """Says that the last move of this node sweeps, pushes and carries nothing."""
        with self._lock:
            self._check_open()
            tracked = self._graph.locate(read_path(node, "node"))
            if tracked is not None:
                self._forget_moves(tracked)
                return
            for path in [node, *node.find_all_matches(f"**/={COLLIDER_TAG}")]:
                self._graph.registry.starts[path.get_key()] = (
                    NodePath(path),
                    transform_within(path, self._graph.root),
                )

    @cython.final
    @cython.cfunc
    def _forget_moves(self, tracked: TrackedNode) -> None:
        if tracked.entry is not None:
            proxy = tracked.entry.proxy
            proxy.is_displaced = proxy.is_new = False
            proxy.drift = ZERO
            self._pair_cache.note_teleport(proxy)
            if proxy.leaf < 0:
                self._graph.registry.starts[tracked.key] = tracked.path, tracked.world
        if tracked.body is not None:
            tracked.body.note_teleport()
        for child in tracked.children:
            if child.colliders > 0:
                self._forget_moves(child)

    @cython.final
    @cython.cfunc
    @cython.inline
    def _check_open(self) -> None:
        if not self._is_open:
            raise RuntimeError("this CollisionWorld has been destroyed, or its __init__ was never called")

    def _has_moves_to_pass_on(self) -> bool:
        """Whether user code has moved anything that might carry or push a body."""
        with self._lock:
            self._graph.sync()
            return len(self._simulation.displaced) > 0 and len(self._simulation.bodies) > 0

    def _require_open(self) -> None:
        self._check_open()

    def _advance(self, dt: float, ticks: Int, span: float) -> None:
        if dt > LONGEST_STEP:
            raise ValueError(f"dt must be at most {LONGEST_STEP:g}, but is {dt:g}")
        self._lock.enter()
        try:
            self._check_open()
            if self._is_stepping:
                raise RuntimeError(
                    "step() cannot be called while a step is running, as from one of its callbacks"
                )
            self._run_step(dt, ticks, span)
        finally:
            self._lock.leave()

    @cython.final
    @cython.cfunc
    def _run_step(self, dt: float, ticks: Int, span: float) -> None:
        watch = self._profiler
        watch.start()
        self._is_stepping = True
        try:
            self._graph.patrol()
            self._graph.sync()
            self._graph.registry.starts.clear()
            watch.lap()
            self._simulation.step(dt, ticks, span)
            watch.lap()
            self._pair_cache.update()
            self._simulation.finish()
            self._search.release()
            watch.lap()
            self._graph.write_bodies(True)
            watch.lap()
            self._dispatcher.announce()
        finally:
            self._is_stepping = False
            watch.stop(self._collider_count(), self._body_count(), len(self._pair_cache.pairs))
            if not self._is_open:
                self._close()

    @cython.final
    @cython.cfunc
    def _collider_count(self) -> Int:
        return len(self._broad_phase.proxies) - self._broad_phase.spare.count

    @cython.final
    @cython.cfunc
    def _body_count(self) -> Int:
        return len(self._simulation.bodies) + len(self._simulation.blocks)

    def _time_steps(self, is_wanted: Flag) -> None:
        self._profiler.is_wanted = is_wanted

    def _statistics(self) -> tuple[int, int, dict[str, float]]:
        """How many colliders and bodies there are, and the seconds of each phase of the last timed step."""
        seconds = dict(zip(PHASES, self._profiler.seconds, strict=True))
        return self._collider_count(), self._body_count(), seconds

    def _close(self) -> None:
        """Ends every pair with its exits. From within a callback, that waits for the step to end."""
        with self._lock:
            self._is_open = False
            if self._is_stepping:
                return
            self._is_stepping = True
            self._graph.close()
            self._pair_cache.update()
            self._simulation.finish()
            self._search.release()
            self._dispatcher.announce()

    def _freeze(self, change: Int) -> None:
        with self._lock:
            if change > 0:
                self._check_open()
                self._graph.refresh()
            self._graph.frozen += change

    def _facts(self, collider: Any) -> Any:
        """What `explain` cannot see from outside: whether a collider is in use, and its body."""
        with self._lock:
            self._check_open()
            self._graph.sync()
            link: ColliderLink = collider._link
            entry: Optional[SceneProxy] = self._graph.registry.entries.get(link.path.get_key())
            if entry is None:
                return None, False, None, False
            body = body_of(entry.proxy)
            tracked: TrackedNode = entry.proxy.group  # type: ignore[assignment]
            return (
                is_usable(tracked.world),
                entry.proxy.leaf >= 0,
                None if body is None else body.link,
                entry.proxy.shape.is_terrain,
            )

    def _would_pair(self, a: Any, b: Any) -> bool:
        with self._lock:
            return self._pair_cache.measure(self._proxy(a), self._proxy(b)) < INF

    def _gap(self, a: Any, b: Any) -> float:
        with self._lock:
            return self._search.narrow_phase.between(self._proxy(a), self._proxy(b), INF)

    @cython.final
    @cython.cfunc
    def _proxy(self, collider: Any) -> Proxy:
        entry: SceneProxy = self._graph.registry.entries[link_of(collider, "collider").path.get_key()]
        return entry.proxy
