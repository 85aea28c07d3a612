"""Keeps the solids of the built-in system's nodes under a root in a broad phase. It only reads."""

import cython
from panda3d.core import CollisionNode, GeomNode, LODNode, SequenceNode, SwitchNode

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Bits, Flag, Int, Transform
    from ..collision.broad_phase import BroadPhase
    from ..collision.proxy import Proxy
    from ..collision.settings import ColliderSettings
    from ..math.transform import IDENTITY, compose, inverted, is_regular, is_usable, transform_equal
    from ..math.vec import sub
    from ..scene.coordinate_system import default_axes
    from ..scene.graph_sync import GraphListener, GraphSync
    from ..scene.links import ColliderLink
    from ..scene.panda_buffer import PANDA_BUFFER
    from ..scene.tracked_node import TrackedNode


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
class SolidProxy(Proxy):
    """One shape of a node that can be collided into."""

    solid_shape: SolidShape

    def __init__(self, solid_shape: SolidShape) -> None:
        Proxy.__init__(self, solid_shape.settings)
        self.solid_shape = solid_shape


@cython.final
@cython.cclass
class SolidNode(TrackedNode):
    """One path, with what the built-in system would find there."""

    allowed: Bits  # what the levels of detail above it let through
    mask: Bits
    is_solid: Flag
    is_visible: Flag
    is_detailed: Flag
    get_choice: Any  # for a node that shows one child
    choice: Any
    stamp: Any  # differs once its contents do
    watches: list[Any]  # (function, last answer), for edits that leave no trace in the graph
    proxies: list[SolidProxy]
    is_swept: Flag
    carry: Transform  # from where it was a frame ago to where it is

    def __init__(self, parent: Optional[TrackedNode], path: Any, node: Any) -> None:
        TrackedNode.__init__(self, parent, path, node)
        self.uses_bounds = True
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
        self.is_swept = False
        self.carry = IDENTITY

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
class SolidRegistry(GraphListener):
    """Reads the solids of the tracked nodes that any from mask has asked for."""

    graph: GraphSync
    broad_phase: BroadPhase
    read: Any  # gives a node's shapes and watches
    wanted: Bits  # nodes with none of these bits beneath them are not followed
    hollows: list[Proxy]  # unbounded, so kept out of the broad phase
    watched: dict[SolidNode, Any]
    moved: dict[SolidNode, Any]

    def __init__(self, root: Any, read: Any) -> None:
        self.broad_phase = BroadPhase(default_axes())
        self.read = read
        self.wanted = 0
        self.hollows = []
        self.watched = {}
        self.moved = {}
        self.graph = GraphSync(root, self)

    @cython.cfunc
    def want(self, mask: Bits) -> None:
        if mask & ~self.wanted:
            self.wanted |= mask
            self.graph.top.force_all()
            self.sync()

    @cython.cfunc
    def sync(self) -> None:
        into: SolidNode
        for into in self.watched:
            if into.is_stale():
                into.force()
        self.graph.sync()

    @cython.cfunc
    def new_node(self, parent: Optional[TrackedNode], path: Any, node: Any) -> TrackedNode:
        return SolidNode(parent, path, node)

    @cython.cfunc
    def follows(self, tracked: TrackedNode) -> Flag:
        into: SolidNode = tracked  # type: ignore[assignment]
        parent: SolidNode = tracked.parent  # type: ignore[assignment]
        into.allowed = parent.allowed
        # Visible geometry counts only at the lowest level of detail.
        if parent.is_detailed and into.index != parent.node.get_lowest_switch():
            into.allowed &= ~VISIBLE_BIT
        beneath: Bits = into.node.get_net_collide_mask().get_word()
        if beneath & into.allowed & self.wanted:
            return True
        if into.child_nodes is not None:
            into.count(-len(into.proxies))
            self.remove(into)
        return False

    @cython.cfunc
    def choose_children(self, tracked: TrackedNode, nodes: Any) -> Any:
        into: SolidNode = tracked  # type: ignore[assignment]
        if into.get_choice is None:
            return nodes
        into.choice = into.get_choice()
        return into.node.get_children()[into.choice : into.choice + 1]

    @cython.cfunc
    def update(self, tracked: TrackedNode, local: Transform, is_changed: Flag, parent_moved: Flag) -> Flag:
        into: SolidNode = tracked  # type: ignore[assignment]
        before = into.world
        into.local = local
        into.world = into.compose_world(self.graph.root)
        moved: Flag = into.child_nodes is not None and not transform_equal(before, into.world)
        is_new: Flag = is_changed and (into.is_solid or into.is_visible) and self.fill(into)
        if into.proxies and (moved or is_new):
            self.place(into)
            if moved:
                self.moved[into] = None
        if into.watches or into.get_choice is not None:
            self.watched[into] = None
        elif self.watched:
            self.watched.pop(into, None)
        if is_changed and into.is_detailed:
            for child in into.children:
                child.force_all()
        return moved

    @cython.cfunc
    def fill(self, into: SolidNode) -> Flag:
        """Whether its proxies are new."""
        node = into.node
        own: Bits = node.get_into_collide_mask().get_word()
        into.mask = own & into.allowed
        stamp = contents_stamp(node, into.is_solid) if into.mask & self.wanted else None
        if stamp is not None and stamp == into.stamp:
            return False
        into.count(-len(into.proxies))
        self.empty(into)
        if stamp is None:
            return False
        shapes, into.watches = self.read(node, stamp)
        into.stamp = stamp
        shape: SolidShape
        for shape in shapes:
            proxy = SolidProxy(shape)
            proxy.group = into
            into.proxies.append(proxy)
            if shape.role == ROLE_HOLLOW:
                self.hollows.append(proxy)
        into.count(len(into.proxies))
        return True

    @cython.cfunc
    def place(self, into: SolidNode) -> None:
        for proxy in into.proxies:
            if not is_invertible(into.world):
                if proxy.leaf >= 0:
                    self.broad_phase.remove(proxy)
                continue
            before = proxy.transform[3]
            proxy.place(compose(into.world, proxy.solid_shape.offset), self.broad_phase.axes)
            if proxy.leaf >= 0:
                proxy.drift = sub(proxy.transform[3], before)
                self.broad_phase.update(proxy)
            elif proxy.solid_shape.role != ROLE_HOLLOW:
                self.broad_phase.add(proxy)

    @cython.cfunc
    def empty(self, into: SolidNode) -> None:
        if into.stamp is None and not into.proxies:
            return
        for proxy in into.proxies:
            if proxy.leaf >= 0:
                self.broad_phase.remove(proxy)
            elif proxy.solid_shape.role == ROLE_HOLLOW:
                self.hollows.remove(proxy)
            proxy.group = None
        into.proxies = []
        into.watches = []
        into.stamp = None

    @cython.cfunc
    def remove(self, tracked: TrackedNode) -> None:
        into: SolidNode = tracked  # type: ignore[assignment]
        self.empty(into)
        self.watched.pop(into, None)
        self.moved.pop(into, None)
        into.is_swept = False

    @cython.cfunc
    def find_motion(self) -> None:
        """Leaves in `moved` only those whose previous transform says that they were swept there."""
        into: SolidNode
        for into in list(self.moved):
            into.carry = sweep_of(into.path, self.graph.root)
            into.is_swept = not transform_equal(into.carry, IDENTITY)
            if not into.is_swept:
                del self.moved[into]


@cython.cfunc
@cython.inline
def solid_shape_of(proxy: Proxy) -> SolidShape:
    solid: SolidProxy = proxy  # type: ignore[assignment]
    return solid.solid_shape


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
