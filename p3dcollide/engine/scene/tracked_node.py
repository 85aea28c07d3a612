"""One path of the scene graph, as the engine last saw it."""

import cython
from panda3d.core import BillboardEffect, CharacterJointEffect, CompassEffect, NodePath, PandaNode, UpdateSeq

if not cython.compiled:
    from typing import Any, Optional

    from ..aliases import Flag, Int, Transform, Vec
    from ..collision.proxy import FilterNode
    from ..math.transform import IDENTITY, compose, inverted, transform_equal, with_origin
    from ..math.vec import ZERO
    from ..motion.body import Body
    from .limits import MOST_LEVELS, MOST_PATHS, graph_extent, too_deep, too_many_paths
    from .links import SceneProxy
    from .panda_buffer import PANDA_BUFFER


HAS_EFFECTS = cython.declare(Int, PandaNode.FB_effects)
# These move a node without a trace in its counter.
MOVING_EFFECTS = [kind.get_class_type() for kind in (CompassEffect, CharacterJointEffect, BillboardEffect)]
# A change beneath a node counts as two edits of it: its bounds go stale, and are renewed. Swapping a
# child for another counts as more. Reading the count pays off only for a node with many children.
PASSIVE_EDITS = cython.declare(Int, 2)
MANY_CHILDREN = cython.declare(Int, 6)
NEVER_COUNTED = UpdateSeq.fresh()

# Looking a method up costs as much as calling it.
node_bounds = cython.declare(object, PandaNode.get_bounds)
node_children = cython.declare(object, PandaNode.get_children)
node_child_count = cython.declare(object, PandaNode.get_num_children)
node_edits = cython.declare(object, PandaNode.get_bam_modified)
node_fancy_bits = cython.declare(object, PandaNode.get_fancy_bits)
path_parent = cython.declare(object, NodePath.get_parent)
path_matrix = cython.declare(object, NodePath.get_mat)


@cython.cfunc
def has_moving_effect(node: Any) -> Flag:
    for kind in MOVING_EFFECTS:
        if node.has_effect(kind):
            return True
    return False


@cython.final
@cython.cclass
class TrackedNode(FilterNode):
    parent: Optional["TrackedNode"]
    path: Any
    node: Any
    key: Any
    level: Int  # 0 at the root

    # Panda3D makes a node a new bounding volume whenever anything at or beneath it changes. Holding the
    # last one keeps its address taken, so comparing with it says whether anything did.
    bounds: Any
    last_count: Any
    child_nodes: Any  # None until its first visit
    children: list["TrackedNode"]
    edits: Int  # Panda3D's count of them, when `bounds` was taken
    is_rearranged: Flag  # perhaps, since `child_nodes` was listed
    may_have_strays: Flag  # there were edits enough to detach a child and instance its node in its place
    local: Transform
    world: Transform
    stored_position: Vec  # as the node has it; a body's `local` is more precise
    colliders: Int  # at or beneath it
    entry: Optional[SceneProxy]
    body: Optional[Body]  # the one that moves this very node
    is_forced: Flag
    is_polled: Flag
    is_restless: Flag  # it moved last time, so asking whether it has is wasted
    is_warned: Flag
    is_cut_off: Flag  # what is beneath it is past a limit, and is not followed
    is_reported: Flag
    absorbed_at: Int

    def __init__(self, parent: Optional["TrackedNode"], path: Any, node: Any) -> None:
        FilterNode.__init__(self, parent)
        self.parent = parent
        self.level = 0 if parent is None else parent.level + 1
        self.path = path
        self.node = node
        self.key = path.get_key()
        self.last_count = NEVER_COUNTED
        self.bounds = self.entry = self.body = None
        self.child_nodes = None
        self.children = []
        self.local = self.world = IDENTITY
        self.stored_position = ZERO
        self.colliders = self.absorbed_at = self.edits = 0
        self.is_forced = self.is_rearranged = self.may_have_strays = True
        self.is_polled = self.is_restless = self.is_warned = self.is_cut_off = self.is_reported = False

    @cython.cfunc
    @cython.inline
    def take_changes(self) -> Flag:
        """Whether anything at or beneath it has changed since this was last asked."""
        if self.children or self.is_cut_off:
            return self.take_bounds()
        # For a childless node the count of edits says as much, sooner, and shows effects too.
        count = node_edits(self.node)
        if count == self.last_count:
            return False
        self.last_count = count
        return True

    @cython.cfunc
    @cython.inline
    def take_root_changes(self) -> Flag:
        """The same, for the node that every query asks. Fresh bounds cannot go stale without an edit."""
        if node_edits(self.node) == self.last_count:
            return False
        is_changed = self.take_bounds()
        self.last_count = node_edits(self.node)
        return is_changed

    @cython.cfunc
    def take_bounds(self) -> Flag:
        try:
            bounds = node_bounds(self.node)
        except AssertionError:
            # Panda3D complains once about geometry under a NaN transform, having finished the update.
            bounds = node_bounds(self.node)
        if bounds == self.bounds:
            return False
        self.bounds = bounds
        if len(self.children) < MANY_CHILDREN:
            self.is_rearranged = self.may_have_strays = True
        else:
            edits: Int = node_edits(self.node).seq
            self.is_rearranged = self.is_rearranged or edits != self.edits + PASSIVE_EDITS
            self.may_have_strays = self.may_have_strays or edits > self.edits + 2 * PASSIVE_EDITS
            self.edits = edits
        return True

    @cython.cfunc
    def children_now(self) -> Any:
        """Its node's children, which it spares Panda3D from listing if they must be the same as before."""
        if self.is_rearranged or self.is_restless or node_child_count(self.node) != len(self.children):
            self.is_rearranged = len(self.children) < MANY_CHILDREN or self.is_restless
            return node_children(self.node)
        return self.child_nodes

    @cython.cfunc
    @cython.inline
    def is_astray(self) -> Flag:
        """Whether another path now leads from its parent to its node, which must still be a child there."""
        parent = self.parent
        if parent is not None and parent.is_restless:
            # This misses only a copy of the path made by flattening, which is seen once the parent rests.
            return not parent.path.is_ancestor_of(self.path)
        return parent is not None and NodePath(parent.path, self.node) != self.path

    @cython.cfunc
    def has_strays(self) -> Flag:
        """Whether any child is astray. Flattening strands them all, so a quicker test does for the rest."""
        last: Int = len(self.children) - 1
        for index in range(last if self.may_have_strays or self.is_restless else 0):
            if self.children[index].has_other_parent():
                return True
        self.may_have_strays = False
        return last >= 0 and self.children[last].is_astray()

    @cython.cfunc
    @cython.inline
    def has_other_parent(self) -> Flag:
        return self.parent is not None and path_parent(self.path) != self.parent.path

    @cython.cfunc
    def is_unmoved(self) -> Flag:
        """Whether its node is where the mirror has it."""
        return (
            self.parent is not None
            and not self.is_polled
            and not self.has_other_parent()
            and transform_equal(
                PANDA_BUFFER.transform(path_matrix(self.path)), with_origin(self.local, self.stored_position)
            )
        )

    @cython.cfunc
    def excess(self, paths: Int) -> Any:
        """The error if what is beneath it is too much to add to a mirror of so many paths; or None."""
        if self.level == MOST_LEVELS:
            return too_deep(self.node)
        if self.node.get_num_parents() > 1 and paths + graph_extent(self.node)[0] > MOST_PATHS:
            return too_many_paths(self.node)
        return None

    @cython.cfunc
    def count(self, change: Int) -> None:
        tracked: Optional[TrackedNode] = self
        while tracked is not None:
            tracked.colliders += change
            tracked = tracked.parent

    @cython.cfunc
    def force(self) -> None:
        tracked: Optional[TrackedNode] = self
        while tracked is not None and not tracked.is_forced:
            tracked.is_forced = True
            tracked = tracked.parent

    @cython.cfunc
    def owner(self) -> Optional[Body]:
        """The nearest body at or above it."""
        tracked: Optional[TrackedNode] = self
        while tracked is not None and tracked.body is None:
            tracked = tracked.parent
        return None if tracked is None else tracked.body

    @cython.cfunc
    def world_now(self, root: Any) -> Transform:
        if self.parent is None:
            return IDENTITY
        if self.is_polled:
            return PANDA_BUFFER.transform(self.path.get_mat(root))
        return compose(self.parent.world, self.local)


@cython.cfunc
def composed_transform(path: Any, root: Any) -> Transform:
    """A path's transform under an ancestor or, with None, its net transform; in float64, unlike Panda3D's."""
    transform = IDENTITY
    levels: Int = path.get_num_nodes() - (0 if root is None else root.get_num_nodes())
    for level in range(levels):
        if level > 0:
            path = path.get_parent()
        node = path.node()
        fancy: Int = node_fancy_bits(node)
        if fancy & HAS_EFFECTS and has_moving_effect(node):
            matrix = path.get_net_transform().get_mat() if root is None else path.get_mat(root)
            return compose(PANDA_BUFFER.transform(matrix), transform)
        transform = compose(PANDA_BUFFER.transform(path_matrix(path)), transform)
    return transform


@cython.cfunc
def transform_within(path: Any, root: Any) -> Transform:
    """A path's transform in a root's space. A path in another graph is taken to be in that space already."""
    if root is not None and root.is_ancestor_of(path):
        return composed_transform(path, root)
    if root is not None and root.is_same_graph(path):
        return compose(inverted(composed_transform(root, None)), composed_transform(path, None))
    return composed_transform(path, None)
