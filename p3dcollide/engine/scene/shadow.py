"""Follows the built-in system's nodes under a root, and keeps their solids in a space. It only reads."""

import cython
from panda3d.core import CollisionNode, GeomNode, LODNode, NodePath, SequenceNode, SwitchNode

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Bits, Flag, Int, Pose
    from ..geometry.pose import IDENTITY, compose, inverted, is_regular, is_usable, same_pose
    from ..geometry.vec import sub
    from ..spatial.item import Group, Item
    from ..spatial.settings import Settings
    from ..spatial.space import Space
    from .arguments import BRIDGE
    from .branch import HAS_EFFECTS, Branch, has_moving_effect, node_child_count, node_fancy_bits, path_matrix
    from .links import Link
    from .pairwise import default_frame


# What a part stands for, since the built-in system reports each kind in its own way.
ROLE_FLOOR = cython.declare(Int, 2)
ROLE_HOLLOW = cython.declare(Int, 3)  # solid outside its sphere
ROLE_NAMES = ("convex", "polygons", "floor", "hollow")
ALL_BITS = cython.declare(Bits, 0xFFFFFFFF)
VISIBLE_BIT = cython.declare(Bits, GeomNode.get_default_collide_mask().get_word())
FEW_SOLIDS = cython.declare(Int, 8)


@cython.final
@cython.cclass
class Part:
    """One shape made of a node's solids, or of its visible triangles if `solids` is None."""

    settings: Settings
    offset: Pose
    role: Int
    solids: Any  # all those of the node
    numbers: Any  # which of them each triangle belongs to
    probe: Optional[Item]  # its stand-in as a from solid

    def __init__(self, link: Link, role: str, solids: Any, numbers: Any) -> None:
        self.settings = link.record.settings
        self.offset = BRIDGE.pose(link.path.get_mat())
        self.role = ROLE_NAMES.index(role)
        self.solids = solids
        self.numbers = numbers
        self.probe = None


@cython.final
@cython.cclass
class Twin(Group):
    """One path, with what the built-in system would find there."""

    branch: Branch
    children: list["Twin"]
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
    items: list[Item]
    is_placed: Flag
    is_moving: Flag
    carry: Pose  # from where it was a frame ago to where it is

    def __init__(self, parent: Optional["Twin"], path: Any, node: Any) -> None:
        Group.__init__(self, parent)
        self.branch = Branch(None if parent is None else parent.branch, path, node)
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
        self.items = []
        self.is_placed = self.is_moving = False
        self.carry = IDENTITY

    @cython.cfunc
    def order(self) -> list[Any]:
        """Sorts as a walk of the graph would come to it."""
        places: list[Any] = []
        twin: Twin = self
        while twin.above is not None:
            places.append(twin.place)
            twin = twin.above  # type: ignore[assignment]
        places.reverse()
        return places

    @cython.cfunc
    def has_strays(self) -> Flag:
        """As `Branch.has_strays`."""
        for child in self.children:
            if child.branch.has_other_parent():
                return True
        return len(self.children) > 0 and self.children[len(self.children) - 1].branch.is_astray()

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
class Shadow:
    root: Any
    top: Twin
    space: Space
    read: Any  # gives a node's parts and watches
    wanted: Bits  # branches with none of these bits are not followed
    hollows: list[Item]  # unbounded, so kept out of the space
    polled: dict[Twin, Any]
    moved: dict[Twin, Any]
    solid_twins: dict[Any, Twin]  # by the key of the path

    def __init__(self, root: Any, read: Any) -> None:
        self.root = root
        self.top = Twin(None, root, root.node())
        self.space = Space(default_frame())
        self.read = read
        self.wanted = 0
        self.hollows = []
        self.polled = {}
        self.moved = {}
        self.solid_twins = {}

    @cython.cfunc
    def want(self, mask: Bits) -> None:
        if mask & ~self.wanted:
            self.wanted |= mask
            self.follow(True)

    @cython.cfunc
    def follow(self, everything: Flag) -> None:
        twin: Twin
        for twin in self.polled:
            branch = twin.branch
            if twin.is_stale() or (
                branch.is_polled and not same_pose(branch.world_now(self.root), branch.world)
            ):
                branch.force()
        try:
            self.visit(self.top, False, everything)
        except BaseException:
            # Some changes have been taken but not acted on, so the next walk starts afresh.
            self.forget(self.top)
            self.top = Twin(None, self.root, self.root.node())
            raise
        # Nothing here finds pairs, which is what would use this list.
        for item in self.space.changed:
            item.is_changed = False
        self.space.changed.clear()

    @cython.cfunc
    def visit(self, twin: Twin, parent_moved: Flag, everything: Flag) -> None:
        branch = twin.branch
        is_changed: Flag = not twin.is_placed or branch.take_bounds() or branch.is_forced or everything
        if not is_changed and not parent_moved:
            return
        branch.is_forced = False
        if branch.parent is not None:
            if is_changed:
                beneath: Bits = branch.node.get_net_collide_mask().get_word()
                if not beneath & twin.allowed & self.wanted:
                    if twin.is_placed:
                        self.forget(twin)
                    return
                branch.local = BRIDGE.pose(path_matrix(branch.path))
            fancy: Int = node_fancy_bits(branch.node)
            branch.is_polled = fancy & HAS_EFFECTS != 0 and has_moving_effect(branch.node)
        if not twin.is_placed:
            branch.take_bounds()
        before = branch.world
        branch.world = branch.world_now(self.root)
        moved: Flag = twin.is_placed and not same_pose(before, branch.world)
        if twin.is_solid and not twin.is_placed:
            self.solid_twins[branch.key] = twin
        twin.is_placed = True
        is_new: Flag = is_changed and (twin.is_solid or twin.is_visible) and self.fill(twin)
        if twin.items and (moved or is_new):
            self.put(twin)
            if moved:
                self.moved[twin] = None
        if is_changed:
            self.match(twin)
        if branch.is_polled or twin.watches or twin.get_choice is not None:
            self.polled[twin] = None
        elif self.polled:
            self.polled.pop(twin, None)
        for child in twin.children:
            self.visit(child, moved, everything or (is_changed and twin.is_detailed))

    @cython.cfunc
    def fill(self, twin: Twin) -> Flag:
        """Whether its items are new."""
        node = twin.branch.node
        own: Bits = node.get_into_collide_mask().get_word()
        twin.mask = own & twin.allowed
        if not twin.mask & self.wanted:
            self.empty(twin)
            return False
        stamp = contents_stamp(node, twin.is_solid)
        if stamp == twin.stamp:
            return False
        self.empty(twin)
        parts, twin.watches = self.read(node, stamp)
        twin.stamp = stamp
        part: Part
        for part in parts:
            item = Item(part.settings, 0)
            item.link = part
            item.group = twin
            twin.items.append(item)
            if part.role == ROLE_HOLLOW:
                self.hollows.append(item)
        return True

    @cython.cfunc
    def put(self, twin: Twin) -> None:
        world = twin.branch.world
        for item in twin.items:
            part: Part = item.link
            if not is_invertible(world):
                if item.leaf >= 0:
                    self.space.remove(item)
                continue
            before = item.pose[3]
            item.place(compose(world, part.offset), self.space.frame)
            if item.leaf >= 0:
                item.drift = sub(item.pose[3], before)
                self.space.update(item)
            elif part.role != ROLE_HOLLOW:
                self.space.add(item)

    @cython.cfunc
    def match(self, twin: Twin) -> None:
        branch = twin.branch
        if not twin.children and not node_child_count(branch.node):
            return
        error = None if twin.children else branch.excess(len(self.solid_twins))
        if error is not None:
            raise error
        nodes = branch.node.get_children()
        if twin.get_choice is not None:
            twin.choice = twin.get_choice()
            nodes = nodes[twin.choice : twin.choice + 1]
        child: Twin
        if nodes != branch.child_nodes or twin.has_strays():
            known: dict[Any, Twin] = {}
            for child in twin.children:
                known[child.branch.key, child.branch.node] = child
            twin.children = []
            for node in nodes:
                path = NodePath(branch.path, node)
                key = path.get_key(), node
                child = known.pop(key) if key in known else Twin(twin, path, node)
                child.place = len(twin.children)
                twin.children.append(child)
            for child in known.values():
                self.forget(child)
            branch.child_nodes = nodes
        # Visible geometry counts only at the lowest level of detail.
        lowest_level: Int = branch.node.get_lowest_switch() if twin.is_detailed else -1
        for child in twin.children:
            is_open: Flag = not twin.is_detailed or child.place == lowest_level
            child.allowed = twin.allowed if is_open else twin.allowed & ~VISIBLE_BIT

    @cython.cfunc
    def empty(self, twin: Twin) -> None:
        if twin.stamp is None and not twin.items:
            return
        for item in twin.items:
            part: Part = item.link
            if item.leaf >= 0:
                self.space.remove(item)
            elif part.role == ROLE_HOLLOW:
                self.hollows.remove(item)
            item.group = None
        twin.items = []
        twin.watches = []
        twin.stamp = None

    @cython.cfunc
    def forget(self, twin: Twin) -> None:
        self.empty(twin)
        self.polled.pop(twin, None)
        self.moved.pop(twin, None)
        if self.solid_twins.get(twin.branch.key) is twin:
            del self.solid_twins[twin.branch.key]
        for child in twin.children:
            self.forget(child)
        twin.children = []
        twin.branch.child_nodes = None
        twin.is_placed = twin.is_moving = False

    @cython.cfunc
    def find_motion(self) -> None:
        """Leaves in `moved` only those whose previous transform says that they were swept there."""
        twin: Twin
        for twin in list(self.moved):
            twin.carry = sweep_of(twin.branch.path, self.root)
            twin.is_moving = not same_pose(twin.carry, IDENTITY)
            if not twin.is_moving:
                del self.moved[twin]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_invertible(pose: Pose) -> Flag:
    """The built-in system leaves out any other node, and games use a zero scale to that end."""
    return is_usable(pose) and is_regular(pose)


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
def sweep_of(path: Any, root: Any) -> Pose:
    """Maps a point of a node from where its previous transform has it to where it is."""
    now = BRIDGE.pose(path.get_mat(root))
    before = BRIDGE.pose(path.get_prev_transform(root).get_mat())
    if same_pose(now, before) or not is_invertible(before) or not is_usable(now):
        return IDENTITY
    return compose(now, inverted(before))
