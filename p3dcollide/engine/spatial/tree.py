"""A bounding-volume tree with four boxes to a node, in flat arrays."""

import itertools

import cython

if not cython.compiled:
    from ..aliases import Box, Corner, Int, Ints, Singles, Vec
    from ..geometry.buffers import Indices, new_buffer, resized
    from ..geometry.tolerances import SINGLE_STEP
    from ..geometry.vec import absolute, along, empty_box, encloses, grown, merged


# A node has four slots. Each holds a node's index, the complement (~) of a leaf's, or this.
EMPTY = cython.declare(Int, 0)
EDITIONS = itertools.count(1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rounded_out(box: Box) -> Box:
    """A box that still encloses this one once stored in float32."""
    low = along(box[0], absolute(box[0]), -SINGLE_STEP)
    return grown((low, along(box[1], absolute(box[1]), SINGLE_STEP)), 1e-36)


@cython.final
@cython.cclass
class Tree:
    bounds: Singles  # for each node, four low X, then four low Y, and so on to four high Z
    children: Ints
    nodes: Int
    size: float  # of a shape's tree, roughly; it scales the tolerance of a search
    edition: Int  # a number of its own once it is frozen; until then, 0
    # Only a tree that is edited keeps these.
    holders: Ints  # the slot that holds each node
    budgets: Ints  # how many more leaves may go in beneath each node before it is rebuilt
    slots: Ints  # the slot that holds each leaf, or -1
    spare: Indices

    def __init__(self, leaves: Int) -> None:
        capacity = leaves // 2 + 4
        self.bounds = new_buffer(24 * capacity, "f")
        self.children = new_buffer(4 * capacity, "i")
        self.holders = new_buffer(capacity, "i")
        self.budgets = new_buffer(capacity, "i")
        self.slots = new_buffer(0, "i")
        self.spare = Indices()
        self.nodes = self.edition = 0
        self.size = 0.0
        self.reserve(leaves)
        self.holders[self.add_node()] = -1

    @cython.cfunc
    def reserve(self, leaves: Int) -> None:
        old = len(self.slots)
        if leaves > old:
            self.slots = resized(self.slots, max(leaves, 2 * old))
            for leaf in range(old, len(self.slots)):
                self.slots[leaf] = -1

    @cython.cfunc
    def resize(self, capacity: Int) -> None:
        self.bounds = resized(self.bounds, 24 * capacity)
        self.children = resized(self.children, 4 * capacity)
        self.holders = resized(self.holders, capacity)
        self.budgets = resized(self.budgets, capacity)

    @cython.cfunc
    def freeze(self) -> None:
        """Gives back the memory that only edits need."""
        self.resize(self.nodes)
        self.edition = next(EDITIONS)
        self.holders = self.budgets = self.slots = new_buffer(0, "i")

    @cython.cfunc
    def add_node(self) -> Int:
        node = self.nodes
        if self.spare.count > 0:
            node = self.spare.pop()
        else:
            if node == len(self.holders):
                self.resize(node + node // 2)
            self.nodes += 1
        self.clear(node)
        return node

    @cython.cfunc
    @cython.exceptval(check=False)
    def clear(self, node: Int) -> Int:
        for slot in range(4 * node, 4 * node + 4):
            self.fill(slot, EMPTY, empty_box())
        return node

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def fill(self, slot: Int, child: Int, box: Box) -> Int:
        self.children[slot] = child
        if child > 0:
            self.holders[child] = slot
        elif child < 0:
            self.slots[~child] = slot
        return self.set_box(slot, box)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def set_box(self, slot: Int, box: Box) -> Int:
        at = 24 * (slot >> 2) + (slot & 3)
        self.bounds[at] = box[0][0]
        self.bounds[at + 4] = box[0][1]
        self.bounds[at + 8] = box[0][2]
        self.bounds[at + 12] = box[1][0]
        self.bounds[at + 16] = box[1][1]
        self.bounds[at + 20] = box[1][2]
        return slot

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def slot_box(self, slot: Int) -> Box:
        at = 24 * (slot >> 2) + (slot & 3)
        low: Vec = self.bounds[at], self.bounds[at + 4], self.bounds[at + 8]
        high: Vec = self.bounds[at + 12], self.bounds[at + 16], self.bounds[at + 20]
        return low, high

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def corner(self, at: Int, x: Int, y: Int, z: Int) -> Corner:
        return self.bounds[at + x], self.bounds[at + y], self.bounds[at + z]

    @cython.cfunc
    @cython.exceptval(check=False)
    def node_box(self, node: Int) -> Box:
        first = merged(self.slot_box(4 * node), self.slot_box(4 * node + 1))
        return merged(first, merged(self.slot_box(4 * node + 2), self.slot_box(4 * node + 3)))

    @cython.cfunc
    def remove(self, leaf: Int) -> None:
        slot: Int = self.slots[leaf]
        if slot < 0:
            return
        self.slots[leaf] = -1
        node = self.fill(slot, EMPTY, empty_box()) >> 2
        while node != 0:
            slot = self.holders[node]
            box = self.node_box(node)
            if box[0][0] > box[1][0]:
                self.spare.push(node)
                self.children[slot] = EMPTY
            elif encloses(box, self.slot_box(slot)):
                break
            node = self.set_box(slot, box) >> 2
