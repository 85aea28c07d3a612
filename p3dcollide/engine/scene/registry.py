"""The colliders and bodies of one world: arriving, moving, changing hands and leaving."""

from weakref import WeakValueDictionary

import cython

if not cython.compiled:
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Flag, Int, Transform
    from ..collision.broad_phase import BroadPhase
    from ..collision.pair import ContactPair
    from ..collision.proxy import NO_PROXY, Proxy
    from ..math.tolerances import FARTHEST
    from ..math.transform import basis_equal, is_usable, transform_equal, transform_point
    from ..math.vec import add, sub, vec_equal
    from ..motion.blocks.block import Block
    from ..motion.body import Body, body_of
    from ..motion.simulation import Simulation
    from .links import STAY, SceneProxy
    from .tracked_node import TrackedNode

if not cython.compiled and TYPE_CHECKING:
    from ..api.body_bases import BodyBase


@cython.final
@cython.cclass
class Registry:
    broad_phase: BroadPhase
    simulation: Simulation
    root: Any
    entries: dict[Any, SceneProxy]  # by the key of the path
    bodies: dict[Any, Body]
    absent: Any  # bodies whose nodes are out of the world, for as long as the user keeps them
    edits: list[SceneProxy]
    staying: dict[Any, SceneProxy]  # those with on_stay callbacks
    recheck: list[ContactPair]  # whose sides may have begun or ceased to notice each other
    # Python objects kept for the user, though they are not in the mirror: just made, or stashed.
    arrivals: dict[Any, Any]
    parked: dict[Any, Any]
    leavers: list[Any]  # those that have left, perhaps for a world that has yet to see them
    starts: dict[
        Any, Any
    ]  # by key, the path and transform of what was teleported while left out, until a step
    serial: Int
    warnings: list[str]

    def __init__(self, simulation: Simulation, root: Any) -> None:
        self.broad_phase = simulation.broad_phase
        self.simulation = simulation
        self.root = root
        self.entries = {}
        self.bodies = {}
        self.absent = WeakValueDictionary()
        self.edits = []
        self.staying = {}
        self.recheck = []
        self.arrivals = {}
        self.parked = {}
        self.leavers = []
        self.starts = {}
        self.serial = 0
        self.warnings = []

    @cython.cfunc
    def bind(self, tracked: TrackedNode, handle: Any) -> None:
        """A collider that has only moved to another parent keeps its entry, and so its pairs."""
        entry: Optional[SceneProxy] = self.entries.get(tracked.key)
        if entry is None:
            self.serial += 1
            entry = SceneProxy(handle, tracked.key, self.serial, self.edits)
            self.entries[tracked.key] = entry
            self.note_listeners(entry)
            self.parked.pop(id(handle), None)
        entry.proxy.group = tracked
        tracked.entry = entry
        tracked.count(1)
        self.hand_over(entry.proxy, tracked.owner())

    @cython.cfunc
    def retire(self, entry: SceneProxy) -> None:
        proxy = entry.proxy
        if proxy.leaf >= 0:
            self.broad_phase.remove(proxy)
        self.hand_over(proxy, None)
        del self.entries[entry.key]
        self.staying.pop(entry.key, None)
        self.park(entry.link.path, entry.handle)
        entry.retire()

    @cython.cfunc
    def park(self, path: Any, kept: Any) -> None:
        if self.root.is_ancestor_of(path):
            self.parked[id(kept)] = path, kept
        else:
            self.leavers.append((path, kept))

    @cython.cfunc
    def settle_arrivals(self) -> None:
        while self.arrivals:
            key, (path, handle) = self.arrivals.popitem()
            if key not in self.entries:
                self.park(path, handle)

    @cython.cfunc
    def release_parked(self) -> None:
        for key, (path, _) in list(self.parked.items()):
            if not self.root.is_ancestor_of(path) and key in self.parked:
                self.leavers.append(self.parked.pop(key))

    @cython.cfunc
    def hand_over(self, proxy: Proxy, body: Optional[Body]) -> None:
        old = body_of(proxy)
        if old is body:
            return
        proxy.mover = body
        if old is not None:
            old.proxies.remove(proxy)
            old.list_parts()
        if body is not None:
            body.proxies.append(proxy)
            body.list_parts()
        if proxy.leaf >= 0:
            self.broad_phase.note_change(proxy)

    @cython.cfunc
    def place(self, tracked: TrackedNode, proxy: Proxy) -> None:
        """Puts a proxy where its branch is, and in or out of the space as that demands."""
        transform = tracked.world
        is_live = is_usable(transform)
        if is_live:
            tracked.is_warned = False
            if proxy.leaf >= 0 and not transform_equal(transform, proxy.node_transform):
                self.note_move(proxy, transform)
            proxy.place(transform, self.broad_phase.axes)
            is_live = proxy.settings.is_enabled and not proxy.is_void()
        else:
            self.warn_about(tracked)
        if is_live == (proxy.leaf >= 0):
            if is_live:
                self.broad_phase.update(proxy)
            return
        if is_live:
            self.broad_phase.add(proxy)
            if self.starts and proxy.settings.is_continuous:
                self.resume_from_start(tracked, proxy)
        else:
            self.broad_phase.remove(proxy)
        body = body_of(proxy)
        if body is not None:
            body.list_parts()

    @cython.cfunc
    def resume_from_start(self, tracked: TrackedNode, proxy: Proxy) -> None:
        """A pooled bullet is swept from the muzzle, whether it was put there before or after waking."""
        start = self.starts.pop(tracked.key, None)
        if start is not None and is_usable(start[1]) and proxy.mover is None:
            proxy.before = start[1]
            proxy.is_new = False
            proxy.is_displaced = True
            self.simulation.displaced.append(proxy)

    @cython.cfunc
    def follow(self, tracked: TrackedNode, proxy: Proxy) -> None:
        """Like `place`, when only the branch's transform has changed. Most moves turn nothing."""
        transform = tracked.world
        if proxy.leaf < 0 or not (
            proxy.shape.is_convex and basis_equal(transform, proxy.node_transform) and is_usable(transform)
        ):
            self.place(tracked, proxy)
            return
        if not vec_equal(transform[3], proxy.node_transform[3]):
            self.note_move(proxy, transform)
        proxy.node_transform = transform
        proxy.put_convex(self.broad_phase.axes.project(transform_point(transform, proxy.center)))
        self.broad_phase.update(proxy)

    @cython.cfunc
    def note_move(self, proxy: Proxy, transform: Transform) -> None:
        proxy.drift = self.broad_phase.axes.project(sub(transform[3], proxy.node_transform[3]))
        proxy.has_moved = proxy.has_moved or not proxy.is_new
        body = body_of(proxy)
        if isinstance(body, Block):
            body.list_parts()
        if body is not None and (body.is_pushable or body.has_jumped):
            proxy.is_displaced = False
        elif not proxy.is_displaced:
            proxy.is_displaced = True
            proxy.before = proxy.node_transform
            self.simulation.displaced.append(proxy)

    @cython.cfunc
    def warn_about(self, tracked: TrackedNode) -> None:
        while tracked.parent is not None and not is_usable(tracked.parent.world):
            tracked = tracked.parent
        if not tracked.is_warned:
            tracked.is_warned = True
            self.warnings.append(
                f"the transform of {tracked.node.name!r} is not finite, or is beyond {FARTHEST:g}: "
                "the colliders at and beneath it are left out until it is mended"
            )

    @cython.cfunc
    def apply_edits(self) -> None:
        for entry in self.edits:
            entry.is_edited = False
            proxy = entry.proxy
            if proxy is NO_PROXY:
                continue
            self.note_listeners(entry)
            if proxy.settings is entry.link.record.settings:
                continue
            proxy.settings = entry.link.record.settings
            proxy.set_shape(proxy.settings.shape)
            tracked: TrackedNode = proxy.group  # type: ignore[assignment]
            body = body_of(proxy)
            if body is not None:
                # A body's proxies are ahead of its branch by rounding; that is no move.
                proxy.node_transform = tracked.world
                body.list_parts()
            self.place(tracked, proxy)
            self.recheck.extend(proxy.pairs)
        self.edits.clear()

    @cython.cfunc
    def note_listeners(self, entry: SceneProxy) -> None:
        if entry.link.callbacks is not None and entry.link.callbacks[STAY]:
            self.staying[entry.key] = entry
        else:
            self.staying.pop(entry.key, None)

    @cython.cfunc
    def find_body(self, key: Any) -> Optional[Body]:
        body: Optional[Body] = self.bodies.get(key)
        if body is None and self.absent:
            core: Optional[BodyBase] = self.absent.pop(key, None)
            if core is not None:
                body = self.bodies[key] = core._body
                self.parked.pop(id(core), None)
        return body

    @cython.cfunc
    def set_running(self, body: Body, is_running: Flag) -> None:
        if body.is_running == is_running:
            return
        body.is_running = is_running
        members: list[Any] = self.simulation.bodies if body.is_pushable else self.simulation.blocks
        if is_running:
            members.append(body)
        else:
            members.remove(body)
            body.note_teleport()
            body.forget_touches()
            body.forget_hits()

    @cython.cfunc
    def note_body_pose(self, body: Body, before: Transform, after: Transform, is_teleport: Flag) -> None:
        """User code has moved or turned a body's node, or an ancestor of it."""
        self.set_running(body, is_usable(after))
        if not body.is_running:
            return
        body.wake()
        if is_teleport or not is_usable(before) or (body.is_new and not vec_equal(before[3], after[3])):
            body.note_teleport()
            body.position = after[3]
        else:
            shift = sub(after[3], before[3])
            body.position = add(body.position, shift)
            if body.is_pushable:
                body.ancestor_shift = add(body.ancestor_shift, self.broad_phase.axes.project(shift))
