"""Follows the built-in system's nodes under a root, and keeps their solids in a space. It only reads."""

import cython
from panda3d.core import CollisionNode, GeomNode, LODNode, NodePath, SequenceNode, SwitchNode

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Bits, Flag, Int, Transform
    from ..collision.broad_phase import BroadPhase
    from ..collision.proxy import FilterNode, Proxy
    from ..collision.settings import ColliderSettings
    from ..math.transform import IDENTITY, compose, inverted, is_regular, is_usable, transform_equal
    from ..math.vec import sub
    from ..scene.coordinate_system import default_axes
    from ..scene.links import ColliderLink
    from ..scene.panda_buffer import PANDA_BUFFER
    from ..scene.tracked_node import (
        HAS_EFFECTS,
        TrackedNode,
        has_moving_effect,
        node_child_count,
        node_fancy_bits,
        path_matrix,
    )


# What a part stands for, since the built-in system reports each kind in its own way.
ROLE_FLOOR = cython.declare(Int, 2)
ROLE_HOLLOW = cython.declare(Int, 3)  # solid outside its sphere
ROLE_NAMES = ("convex", "polygons", "floor", "hollow")
ALL_BITS = cython.declare(Bits, 0xFFFFFFFF)
VISIBLE_BIT = cython.declare(Bits, GeomNode.get_default_collide_mask().get_word())
FEW_SOLIDS = cython.declare(Int, 8)


@cython.final
@cython.cclass
class SolidShape:
    """One shape made of a node's solids, or of its visible triangles if `solids` is None."""

    settings: ColliderSettings
    offset: Transform
    role: Int
    solids: Any  # all those of the node
    numbers: Any  # which of them each triangle belongs to
    probe: Optional[Proxy]  # its stand-in as a from solid

    def __init__(self, link: ColliderLink, role: str, solids: Any, numbers: Any) -> None:
        self.settings = link.record.settings
        self.offset = PANDA_BUFFER.transform(link.path.get_mat())
        self.role = ROLE_NAMES.index(role)
        self.solids = solids
        self.numbers = numbers
        self.probe = None


@cython.final
@cython.cclass
class SolidNode(FilterNode):
    """One path, with what the built-in system would find there."""

    tracked: TrackedNode
    children: list["SolidNode"]
    place: Int  # among its siblings
    allowed: Bits  # what the levels of detail above it let through
    mask: Bits
    is_solid: Flag
    is_visible: Flag
    is_detailed: Flag
    get_choice: Any  # for a node that shows one child
    choice: Any
    stamp: Any  # differs once its contents do
    watches: list[Any]  # (function, last answer), for edits that leave no trace in the graph
    proxies: list[Proxy]
    is_placed: Flag
    is_moving: Flag
    carry: Transform  # from where it was a frame ago to where it is

    def __init__(self, parent: Optional["SolidNode"], path: Any, node: Any) -> None:
        FilterNode.__init__(self, parent)
        self.tracked = TrackedNode(None if parent is None else parent.tracked, path, node)
        self.children = []
        self.place = 0
        self.allowed = ALL_BITS
        self.mask = 0
        self.is_solid = isinstance(node, CollisionNode)
        self.is_visible = isinstance(node, GeomNode)
        self.is_detailed = isinstance(node, LODNode)
        self.get_choice = self.choice = self.stamp = None
        if isinstance(node, SwitchNode):
            self.get_choice = node.get_visible_child
        elif isinstance(node, SequenceNode):
            self.get_choice = node.get_frame
        self.watches = []
        self.proxies = []
        self.is_placed = self.is_moving = False
        self.carry = IDENTITY

    @cython.cfunc
    def order(self) -> list[Any]:
        """Sorts as a walk of the graph would come to it."""
        places: list[Any] = []
        into: SolidNode = self
        while into.above is not None:
            places.append(into.place)
            into = into.above  # type: ignore[assignment]
        places.reverse()
        return places

    @cython.cfunc
    def has_strays(self) -> Flag:
        """As `TrackedNode.has_strays`."""
        for child in self.children:
            if child.tracked.has_other_parent():
                return True
        return len(self.children) > 0 and self.children[len(self.children) - 1].tracked.is_astray()

    @cython.cfunc
    def is_stale(self) -> Flag:
        if self.get_choice is not None and self.get_choice() != self.choice:
            return True
        for ask, answer in self.watches:
            if ask() != answer:
                self.stamp = None
                return True
        return False


@cython.final
@cython.cclass
class SolidRegistry:
    root: Any
    top: SolidNode
    broad_phase: BroadPhase
    read: Any  # gives a node's parts and watches
    wanted: Bits  # branches with none of these bits are not followed
    hollows: list[Proxy]  # unbounded, so kept out of the space
    polled: dict[SolidNode, Any]
    moved: dict[SolidNode, Any]
    solid_nodes: dict[Any, SolidNode]  # by the key of the path

    def __init__(self, root: Any, read: Any) -> None:
        self.root = root
        self.top = SolidNode(None, root, root.node())
        self.broad_phase = BroadPhase(default_axes())
        self.read = read
        self.wanted = 0
        self.hollows = []
        self.polled = {}
        self.moved = {}
        self.solid_nodes = {}

    @cython.cfunc
    def want(self, mask: Bits) -> None:
        if mask & ~self.wanted:
            self.wanted |= mask
            self.follow(True)

    @cython.cfunc
    def follow(self, everything: Flag) -> None:
        into: SolidNode
        for into in self.polled:
            tracked = into.tracked
            if into.is_stale() or (
                tracked.is_polled and not transform_equal(tracked.world_now(self.root), tracked.world)
            ):
                tracked.force()
        try:
            self.visit(self.top, False, everything)
        except BaseException:
            # Some changes have been taken but not acted on, so the next walk starts afresh.
            self.forget(self.top)
            self.top = SolidNode(None, self.root, self.root.node())
            raise
        # Nothing here finds pairs, which is what would use this list.
        for proxy in self.broad_phase.changed:
            proxy.is_changed = False
        self.broad_phase.changed.clear()

    @cython.cfunc
    def visit(self, into: SolidNode, parent_moved: Flag, everything: Flag) -> None:
        tracked = into.tracked
        is_changed: Flag = not into.is_placed or tracked.take_bounds() or tracked.is_forced or everything
        if not is_changed and not parent_moved:
            return
        tracked.is_forced = False
        if tracked.parent is not None:
            if is_changed:
                beneath: Bits = tracked.node.get_net_collide_mask().get_word()
                if not beneath & into.allowed & self.wanted:
                    if into.is_placed:
                        self.forget(into)
                    return
                tracked.local = PANDA_BUFFER.transform(path_matrix(tracked.path))
            fancy: Int = node_fancy_bits(tracked.node)
            tracked.is_polled = fancy & HAS_EFFECTS != 0 and has_moving_effect(tracked.node)
        if not into.is_placed:
            tracked.take_bounds()
        before = tracked.world
        tracked.world = tracked.world_now(self.root)
        moved: Flag = into.is_placed and not transform_equal(before, tracked.world)
        if into.is_solid and not into.is_placed:
            self.solid_nodes[tracked.key] = into
        into.is_placed = True
        is_new: Flag = is_changed and (into.is_solid or into.is_visible) and self.fill(into)
        if into.proxies and (moved or is_new):
            self.put(into)
            if moved:
                self.moved[into] = None
        if is_changed:
            self.match(into)
        if tracked.is_polled or into.watches or into.get_choice is not None:
            self.polled[into] = None
        elif self.polled:
            self.polled.pop(into, None)
        for child in into.children:
            self.visit(child, moved, everything or (is_changed and into.is_detailed))

    @cython.cfunc
    def fill(self, into: SolidNode) -> Flag:
        """Whether its proxies are new."""
        node = into.tracked.node
        own: Bits = node.get_into_collide_mask().get_word()
        into.mask = own & into.allowed
        if not into.mask & self.wanted:
            self.empty(into)
            return False
        stamp = contents_stamp(node, into.is_solid)
        if stamp == into.stamp:
            return False
        self.empty(into)
        parts, into.watches = self.read(node, stamp)
        into.stamp = stamp
        part: SolidShape
        for part in parts:
            proxy = Proxy(part.settings, 0)
            proxy.link = part
            proxy.group = into
            into.proxies.append(proxy)
            if part.role == ROLE_HOLLOW:
                self.hollows.append(proxy)
        return True

    @cython.cfunc
    def put(self, into: SolidNode) -> None:
        world = into.tracked.world
        for proxy in into.proxies:
            part: SolidShape = proxy.link
            if not is_invertible(world):
                if proxy.leaf >= 0:
                    self.broad_phase.remove(proxy)
                continue
            before = proxy.transform[3]
            proxy.place(compose(world, part.offset), self.broad_phase.axes)
            if proxy.leaf >= 0:
                proxy.drift = sub(proxy.transform[3], before)
                self.broad_phase.update(proxy)
            elif part.role != ROLE_HOLLOW:
                self.broad_phase.add(proxy)

    @cython.cfunc
    def match(self, into: SolidNode) -> None:
        tracked = into.tracked
        if not into.children and not node_child_count(tracked.node):
            return
        error = None if into.children else tracked.excess(len(self.solid_nodes))
        if error is not None:
            raise error
        nodes = tracked.node.get_children()
        if into.get_choice is not None:
            into.choice = into.get_choice()
            nodes = nodes[into.choice : into.choice + 1]
        child: SolidNode
        if nodes != tracked.child_nodes or into.has_strays():
            known: dict[Any, SolidNode] = {}
            for child in into.children:
                known[child.tracked.key, child.tracked.node] = child
            into.children = []
            for node in nodes:
                path = NodePath(tracked.path, node)
                key = path.get_key(), node
                child = known.pop(key) if key in known else SolidNode(into, path, node)
                child.place = len(into.children)
                into.children.append(child)
            for child in known.values():
                self.forget(child)
            tracked.child_nodes = nodes
        # Visible geometry counts only at the lowest level of detail.
        lowest_level: Int = tracked.node.get_lowest_switch() if into.is_detailed else -1
        for child in into.children:
            is_open: Flag = not into.is_detailed or child.place == lowest_level
            child.allowed = into.allowed if is_open else into.allowed & ~VISIBLE_BIT

    @cython.cfunc
    def empty(self, into: SolidNode) -> None:
        if into.stamp is None and not into.proxies:
            return
        for proxy in into.proxies:
            part: SolidShape = proxy.link
            if proxy.leaf >= 0:
                self.broad_phase.remove(proxy)
            elif part.role == ROLE_HOLLOW:
                self.hollows.remove(proxy)
            proxy.group = None
        into.proxies = []
        into.watches = []
        into.stamp = None

    @cython.cfunc
    def forget(self, into: SolidNode) -> None:
        self.empty(into)
        self.polled.pop(into, None)
        self.moved.pop(into, None)
        if self.solid_nodes.get(into.tracked.key) is into:
            del self.solid_nodes[into.tracked.key]
        for child in into.children:
            self.forget(child)
        into.children = []
        into.tracked.child_nodes = None
        into.is_placed = into.is_moving = False

    @cython.cfunc
    def find_motion(self) -> None:
        """Leaves in `moved` only those whose previous transform says that they were swept there."""
        into: SolidNode
        for into in list(self.moved):
            into.carry = sweep_of(into.tracked.path, self.root)
            into.is_moving = not transform_equal(into.carry, IDENTITY)
            if not into.is_moving:
                del self.moved[into]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_invertible(transform: Transform) -> Flag:
    """The built-in system leaves out any other node, and games use a zero scale to that end."""
    return is_usable(transform) and is_regular(transform)


@cython.cfunc
def contents_stamp(node: Any, is_solid: Flag) -> Any:
    """Bounds that the user has set never change, so the solids are part of it too."""
    bounds = node.get_internal_bounds()
    if not is_solid:
        return bounds, None
    count: Int = node.get_num_solids()
    if count <= FEW_SOLIDS:
        return bounds, node.get_solids()
    return bounds, (count, node.get_solid(0), node.get_solid(count - 1))


@cython.cfunc
def sweep_of(path: Any, root: Any) -> Transform:
    """Maps a point of a node from where its previous transform has it to where it is."""
    now = PANDA_BUFFER.transform(path.get_mat(root))
    before = PANDA_BUFFER.transform(path.get_prev_transform(root).get_mat())
    if transform_equal(now, before) or not is_invertible(before) or not is_usable(now):
        return IDENTITY
    return compose(now, inverted(before))
