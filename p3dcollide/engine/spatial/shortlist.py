"""The few nodes of a mesh's tree around a body, from which its searches can start instead of the root."""

import cython

if not cython.compiled:
    from ..aliases import Box, Cuts, Flag, Int
    from ..geometry.vec import box_extent, boxes_meet, empty_box, encloses, grown, magnitude
    from .cursor import Cursor
    from .tree import EMPTY, Tree


SHORTLISTED = cython.declare(Int, 5)  # as many as `Cuts` holds
# A body near two meshes keeps to one, until this many searches in a row have been of others.
MISSES_BORNE = cython.declare(Int, 8)


@cython.final
@cython.cclass
class Shortlist:
    edition: Int  # of the tree; holding the tree itself would keep a removed mesh in memory
    region: Box  # in the tree's space; every leaf that meets it is beneath one of the nodes
    nodes: Cuts
    count: Int
    misses: Int

    def __init__(self) -> None:
        self.edition = self.count = 0
        self.misses = MISSES_BORNE
        self.region = empty_box()
        self.nodes = [0, 0, 0, 0, 0]

    @cython.cfunc
    def seed(self, cursor: Cursor, tree: Tree, box: Box) -> None:
        """Gives a head start to a cursor that has just begun, and that needs no leaf beyond a box."""
        if tree.edition == 0:
            return
        if tree.edition != self.edition and self.misses < MISSES_BORNE:
            self.misses += 1
            return
        self.misses = 0
        if tree.edition != self.edition or not encloses(self.region, box):
            self.draw_up(tree, grown(box, 0.2 * magnitude(box_extent(box))))
        for index in range(self.count):
            cursor.stack_at(index, self.nodes[index], 0.0)
        cursor.size = self.count

    @cython.cfunc
    def draw_up(self, tree: Tree, region: Box) -> None:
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
    def descend(self, tree: Tree, index: Int) -> Flag:
        """Swaps a node for its children in the region, unless one is a leaf or they are too many."""
        found: Cuts = [0, 0, 0, 0, 0]
        count: Int = 0
        for slot in range(4 * self.nodes[index], 4 * self.nodes[index] + 4):
            if tree.children[slot] != EMPTY and boxes_meet(self.region, tree.slot_box(slot)):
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
