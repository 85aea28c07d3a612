"""Follows the scene graph under a root, and writes moved bodies back to it."""

import warnings
from weakref import ref

import cython
from panda3d.core import NodePath

if not cython.compiled:
    from typing import TYPE_CHECKING, Any, Optional

    from ..aliases import Flag, Int
    from ..math.tolerances import CACHE_NOISE
    from ..math.transform import (
        inverted,
        is_regular,
        is_usable,
        transform_equal,
        transform_vector,
        with_origin,
    )
    from ..math.vec import norm_l1, sub, vec_equal
    from ..motion.body import Body
    from ..motion.simulation import Simulation
    from .limits import MOST_LEVELS
    from .panda_buffer import PANDA_BUFFER
    from .registry import Registry
    from .tracked_node import (
        HAS_EFFECTS,
        TrackedNode,
        has_moving_effect,
        node_child_count,
        node_fancy_bits,
        path_matrix,
    )

if not cython.compiled and TYPE_CHECKING:
    from ..api.body_bases import BodyBase


COLLIDER_TAG = "p3dcollide"
# Weak references to the mirrors of each root, by the key of its path.
WORLD_GRAPHS: dict[Any, list[Any]] = {}
# How many colliders each step checks for an effect that was set above them with no other change.
PATROLLED = cython.declare(Int, 4)


@cython.final
@cython.cclass
class GraphSync:
    root: Any
    top: TrackedNode
    registry: Registry
    resolve: Any  # gives the Python object for a collider's path
    nodes_by_key: dict[Any, TrackedNode]
    polled: list[TrackedNode]
    dropped: list[TrackedNode]
    errors: list[Exception]
    frozen: Int
    absorbing: Int
    patrolled: Int
    has_grown: Flag
    __weakref__: object

    def __init__(self, root: Any, simulation: Simulation, resolve: Any) -> None:
        self.root = root
        self.top = TrackedNode(None, root, root.node())
        self.registry = Registry(simulation, root)
        self.resolve = resolve
        self.nodes_by_key = {self.top.key: self.top}
        self.polled = []
        self.dropped = []
        self.errors = []
        self.frozen = self.absorbing = self.patrolled = 0
        self.has_grown = False
        WORLD_GRAPHS.setdefault(self.top.key, []).append(ref(self))

    @cython.cfunc
    def close(self) -> None:
        WORLD_GRAPHS[self.top.key] = [
            other for other in WORLD_GRAPHS.get(self.top.key, []) if other() is not self
        ]
        self.drop(self.top)
        self.retire_dropped()
        registry = self.registry
        for kept in (registry.arrivals, registry.parked):
            registry.leavers.extend(kept.values())
            kept.clear()
        self.pass_on_leavers()
        registry.edits.clear()

    @cython.cfunc
    def pass_on_leavers(self) -> None:
        while self.registry.leavers:
            path, kept = self.registry.leavers.pop()
            if hasattr(kept, "_link"):
                keep_in_worlds(path, kept)

    @cython.cfunc
    @cython.inline
    def refresh(self) -> None:
        """Catches up with user code, unless frozen."""
        if self.frozen == 0:
            self.sync()

    @cython.cfunc
    def sync(self) -> None:
        top = self.top
        if self.polled:
            self.poll()
        if top.take_root_changes() or top.is_forced:
            if top.entry is None:
                self.identify(top)
            top.is_forced = False
            self.walk(top)
            self.finish_walk()
        elif self.registry.edits:
            self.finish_walk()

    @cython.cfunc
    def walk(self, tracked: TrackedNode) -> None:
        try:
            if tracked is self.top:
                self.visit_children(tracked, True, False)
            else:
                self.visit(tracked, False)
        except BaseException:
            # As on Ctrl-C. Changes have been taken but not acted on, so the next walk trusts nothing.
            for tracked in self.nodes_by_key.values():
                tracked.is_forced = tracked.is_rearranged = tracked.may_have_strays = True
            raise

    @cython.cfunc
    def finish_walk(self) -> None:
        registry = self.registry
        if self.top.entry is not None and self.top.entry.proxy.leaf < 0:
            registry.place(self.top, self.top.entry.proxy)
        self.retire_dropped()
        registry.apply_edits()
        if registry.arrivals:
            registry.settle_arrivals()
        self.pass_on_leavers()
        while registry.warnings:
            warnings.warn(registry.warnings.pop(0), RuntimeWarning, stacklevel=1 if cython.compiled else 5)
        if self.errors:
            first = self.errors[0]
            for error in self.errors[1:]:
                first.add_note(str(error))
            self.errors.clear()
            raise first

    @cython.cfunc
    def poll(self) -> None:
        for tracked in self.polled:
            if tracked.colliders > 0 and not transform_equal(tracked.world_now(self.root), tracked.world):
                tracked.force()

    @cython.cfunc
    def patrol(self) -> None:
        """Setting an effect leaves no trace in any counter, so the colliders take turns to be checked."""
        proxies = self.registry.broad_phase.proxies
        for _ in range(min(PATROLLED, len(proxies))):
            self.patrolled = (self.patrolled + 1) % len(proxies)
            tracked: Optional[TrackedNode] = proxies[self.patrolled].group  # type: ignore[assignment]
            while tracked is not None and tracked.parent is not None:
                fancy: Int = node_fancy_bits(tracked.node)
                if fancy & HAS_EFFECTS and not tracked.is_polled and has_moving_effect(tracked.node):
                    tracked.force()
                tracked = tracked.parent

    @cython.cfunc
    def visit(self, tracked: TrackedNode, parent_moved: Flag) -> None:
        is_changed = tracked.is_restless or tracked.take_changes() or tracked.is_forced
        if not is_changed and not (parent_moved and tracked.colliders > 0):
            return
        is_first: Flag = tracked.child_nodes is None
        if is_first and tracked.entry is None:
            self.identify(tracked)
        tracked.is_forced = False
        position = tracked.stored_position
        moved = self.update_transform(tracked, is_changed, is_first)
        self.visit_children(tracked, is_changed, moved)
        tracked.is_restless = not is_first and not vec_equal(position, tracked.stored_position)

    @cython.cfunc
    def visit_children(self, tracked: TrackedNode, is_changed: Flag, moved: Flag) -> None:
        if is_changed and (tracked.children or (node_child_count(tracked.node) and self.may_enter(tracked))):
            nodes = tracked.children_now()
            if (nodes is not tracked.child_nodes and nodes != tracked.child_nodes) or tracked.has_strays():
                self.match_children(tracked, nodes)
        elif tracked.child_nodes is None:
            tracked.child_nodes = ()
        for child in tracked.children:
            self.visit(child, moved)

    @cython.cfunc
    def may_enter(self, tracked: TrackedNode) -> Flag:
        """Tells once of a branch that is past a limit, unless it is only deep and has no collider."""
        error = tracked.excess(len(self.nodes_by_key))
        tracked.is_cut_off = error is not None
        is_lost: Flag = tracked.is_cut_off
        if tracked.level == MOST_LEVELS:
            is_lost = not tracked.path.find(f"**/={COLLIDER_TAG}").is_empty()
        if is_lost and not tracked.is_reported:
            self.errors.append(error)
        tracked.is_reported = is_lost
        return not tracked.is_cut_off

    @cython.cfunc
    def update_transform(self, tracked: TrackedNode, is_changed: Flag, is_first: Flag) -> Flag:
        is_teleport: Flag = is_first
        if is_changed:
            local = PANDA_BUFFER.transform(path_matrix(tracked.path))
            if (
                tracked.body is not None
                and not is_first
                and norm_l1(sub(local[3], tracked.stored_position)) < CACHE_NOISE
            ):
                local = with_origin(local, tracked.local[3])
            else:
                tracked.stored_position = local[3]
                is_teleport = True
            tracked.local = local
        fancy: Int = node_fancy_bits(tracked.node) if is_changed or tracked.children else 0
        if fancy & HAS_EFFECTS or tracked.is_polled:
            self.set_polled(tracked, has_moving_effect(tracked.node))
        before = tracked.world
        tracked.world = tracked.world_now(self.root)
        if transform_equal(before, tracked.world) and not is_first:
            return False
        if tracked.is_warned and is_usable(tracked.world):
            tracked.is_warned = False
        if tracked.body is not None:
            self.registry.note_body_pose(tracked.body, before, tracked.world, is_teleport)
        if tracked.entry is not None:
            self.registry.follow(tracked, tracked.entry.proxy)
        return True

    @cython.cfunc
    def set_polled(self, tracked: TrackedNode, is_polled: Flag) -> None:
        if is_polled and not tracked.is_polled:
            self.polled.append(tracked)
        elif tracked.is_polled and not is_polled:
            self.polled.remove(tracked)
        tracked.is_polled = is_polled

    @cython.cfunc
    def match_children(self, tracked: TrackedNode, nodes: Any) -> None:
        """Matches by path: flattening and instancing can put a new path to an old node in the same place."""
        kept: Int = len(tracked.children)
        if kept > 0 and (nodes[:kept] != tracked.child_nodes or tracked.has_strays()):
            kept = 0
        children: list[TrackedNode] = tracked.children[:kept]
        known: dict[Any, TrackedNode] = {}
        for index in range(kept, len(tracked.children)):
            known[tracked.children[index].key] = tracked.children[index]
        for node in nodes[kept:]:
            path = NodePath(tracked.path, node)
            child: Optional[TrackedNode] = known.get(path.get_key())
            if child is not None and child.node == node:
                del known[child.key]
            else:
                child = TrackedNode(tracked, path, node)
                self.nodes_by_key[child.key] = child
                child.body = self.registry.find_body(child.key)
                self.has_grown = True
            children.append(child)
        old: TrackedNode
        for old in known.values():
            tracked.count(-old.colliders)
            self.drop(old)
        tracked.children = children
        tracked.child_nodes = nodes

    @cython.cfunc
    def identify(self, tracked: TrackedNode) -> None:
        if tracked.node.has_tags() and tracked.node.has_tag(COLLIDER_TAG):
            try:
                handle = self.resolve(tracked.path)
            except Exception as error:
                if not tracked.is_warned:
                    self.errors.append(error)
                tracked.is_warned = tracked.parent is None
            else:
                self.registry.bind(tracked, handle)

    @cython.cfunc
    def drop(self, tracked: TrackedNode) -> None:
        self.dropped.append(tracked)
        for child in tracked.children:
            self.drop(child)

    @cython.cfunc
    def retire_dropped(self) -> None:
        """Done after the walk, when it is known which of them only moved to another parent."""
        registry = self.registry
        for tracked in self.dropped:
            self.set_polled(tracked, False)
            if tracked.entry is not None and tracked.entry.proxy.group is tracked:
                registry.retire(tracked.entry)
            if self.nodes_by_key.get(tracked.key) is tracked:
                del self.nodes_by_key[tracked.key]
                if tracked.body is not None:
                    registry.set_running(tracked.body, False)
                    del registry.bodies[tracked.key]
                    registry.absent[tracked.key] = tracked.body.link
                    registry.park(tracked.path, tracked.body.link)
            tracked.children = []
            tracked.entry = tracked.body = None
        self.dropped.clear()

    @cython.cfunc
    def locate(self, path: Any) -> Optional[TrackedNode]:
        """Catches up with one node and what is beneath it, without a look at its siblings if possible."""
        tracked: Optional[TrackedNode] = self.nodes_by_key.get(path.get_key())
        above: Optional[TrackedNode] = None
        if tracked is not None and tracked.parent is not None and path.get_parent() == tracked.parent.path:
            above = tracked.parent
        while above is not None and above.is_unmoved():
            above = above.parent
        if tracked is None or above is not self.top or path.is_stashed():
            self.sync()
            return self.nodes_by_key.get(path.get_key())
        self.has_grown = False
        self.walk(tracked)
        # Only a whole walk shows where in the world a node has gone to or come from.
        if self.dropped or self.has_grown:
            self.sync()
        self.finish_walk()
        return tracked

    @cython.cfunc
    def reassign(self, tracked: TrackedNode) -> None:
        """Call when a body has begun or ended here."""
        if tracked.entry is not None:
            self.registry.hand_over(tracked.entry.proxy, tracked.owner())
        for child in tracked.children:
            self.reassign(child)

    @cython.cfunc
    def write_bodies(self, is_synced: Flag) -> None:
        """With `is_synced`, nothing else has changed since the last walk, so none is needed after this."""
        broad_phase = self.registry.broad_phase
        written: list[TrackedNode] = []
        for mover in broad_phase.unwritten:
            body: Body = mover  # type: ignore[assignment]
            body.is_unwritten = False
            core: BodyBase = body.link
            tracked: Optional[TrackedNode] = self.nodes_by_key.get(core._key)
            if tracked is not None and tracked.body is body:
                self.write(tracked, written)
        broad_phase.unwritten.clear()
        self.absorbing += 1
        if written and is_synced:
            self.top.take_root_changes()  # first, since renewing the bounds counts as an edit of each node
        for index in range(len(written) if is_synced else 0):
            tracked = written[index]
            while tracked is not None and tracked is not self.top and tracked.absorbed_at != self.absorbing:
                tracked.absorbed_at = self.absorbing
                tracked.take_changes()
                tracked = tracked.parent

    @cython.cfunc
    def write(self, tracked: TrackedNode, written: list[TrackedNode]) -> None:
        parent = tracked.parent
        if (
            tracked.body is not None
            and tracked.body.is_running
            and parent is not None
            and is_regular(parent.world)
        ):
            position = transform_vector(inverted(parent.world), sub(tracked.body.position, parent.world[3]))
            tracked.local = with_origin(tracked.local, position)
            PANDA_BUFFER.hold(position)
            if not vec_equal(PANDA_BUFFER.held(), tracked.stored_position):
                tracked.path.set_pos(PANDA_BUFFER.vector)
                # Read only after that call: GCC 12 optimises away a rounding to float32 and straight back.
                tracked.stored_position = PANDA_BUFFER.held()
                written.append(tracked)
        tracked.world = tracked.world_now(self.root)
        for child in tracked.children:
            if child.colliders > 0:
                self.write(child, written)


@cython.ccall
def graph_above(path: Any) -> Optional[GraphSync]:
    """The mirror of the nearest world that a path is in."""
    while WORLD_GRAPHS and not path.is_empty():
        for reference in reversed(WORLD_GRAPHS.get(path.get_key(), ())):
            graph: Optional[GraphSync] = reference()
            if graph is not None:
                return graph
        path = path.get_parent()
    return None


@cython.ccall
def keep_in_worlds(path: Any, handle: Any) -> Flag:
    """Has each world that a collider is in hold its Python object. False if it is in none."""
    is_kept: Flag = False
    above = path
    while WORLD_GRAPHS and not above.is_empty():
        for reference in WORLD_GRAPHS.get(above.get_key(), ()):
            graph: Optional[GraphSync] = reference()
            if graph is not None:
                is_kept = True
                graph.registry.arrivals[path.get_key()] = path, handle
        above = above.get_parent()
    return is_kept


def tidy_graphs() -> None:
    """Forgets dead worlds, and lets go of what was stashed under live ones and has since left."""
    for key in list(WORLD_GRAPHS):
        WORLD_GRAPHS[key] = [reference for reference in WORLD_GRAPHS[key] if reference() is not None]
        for reference in WORLD_GRAPHS[key]:
            graph: Optional[GraphSync] = reference()
            if graph is not None:
                graph.registry.release_parked()
                graph.pass_on_leavers()
        if not WORLD_GRAPHS[key]:
            del WORLD_GRAPHS[key]
