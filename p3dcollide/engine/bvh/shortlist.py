"""The few nodes of a mesh's tree around a body, from which its searches can start instead of the root."""

import cython

if not cython.compiled:
    from ..aliases import Aabb, Flag, Int, Splits
    from ..math.aabb import aabb_contains, aabb_expanded, aabb_extent, aabb_overlap, empty_aabb
    from ..math.vec import norm_l1
    from .traversal import BvhTraversal
    from .tree import EMPTY, Bvh


SHORTLISTED = cython.declare(Int, 5)  # as many as `Splits` holds
# A body near two meshes keeps to one, until this many searches in a row have been of others.
MISSES_BORNE = cython.declare(Int, 8)


@cython.final
@cython.cclass
class Shortlist:
    edition: Int  # of the tree; holding the tree itself would keep a removed mesh in memory
    region: Aabb  # in the tree's space; every leaf that meets it is beneath one of the nodes
    nodes: Splits
    count: Int
    misses: Int

    def __init__(self) -> None:
        self.edition = self.count = 0
        self.misses = MISSES_BORNE
        self.region = empty_aabb()
        self.nodes = [0, 0, 0, 0, 0]

    @cython.cfunc
    def seed(self, traversal: BvhTraversal, tree: Bvh, aabb: Aabb) -> None:
        """Gives a head start to a traversal that has just begun, and that needs no leaf beyond a box."""
        if tree.edition == 0:
            return
        if tree.edition != self.edition and self.misses < MISSES_BORNE:
            self.misses += 1
            return
        self.misses = 0
        if tree.edition != self.edition or not aabb_contains(self.region, aabb):
            self.draw_up(tree, aabb_expanded(aabb, 0.2 * norm_l1(aabb_extent(aabb))))
        for index in range(self.count):
            traversal.stack_at(index, self.nodes[index], 0.0)
        traversal.size = self.count

    @cython.cfunc
    def draw_up(self, tree: Bvh, region: Aabb) -> None:
        self.edition = tree.edition
        self.region = region
        self.nodes[0] = 0
        self.count = 1
        is_deeper: Flag = True
        while is_deeper:
            is_deeper = False
            for index in range(self.count - 1, -1, -1):
                is_deeper = self.descend(tree, index) or is_deeper

    @cython.cfunc
    @cython.exceptval(check=False)
    def descend(self, tree: Bvh, index: Int) -> Flag:
        """Swaps a node for its children in the region, unless one is a leaf or they are too many."""
        found: Splits = [0, 0, 0, 0, 0]
        count: Int = 0
        for slot in range(4 * self.nodes[index], 4 * self.nodes[index] + 4):
            if tree.children[slot] != EMPTY and aabb_overlap(self.region, tree.slot_aabb(slot)):
                if tree.children[slot] < 0:
                    return False
                found[count] = tree.children[slot]
                count += 1
        if count > 2 or self.count - 1 + count > SHORTLISTED:
            return False
        self.count -= 1
        self.nodes[index] = self.nodes[self.count]
        for place in range(count):
            self.nodes[self.count + place] = found[place]
        self.count += count
        return True
