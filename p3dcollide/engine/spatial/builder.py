"""Puts leaves into a tree: many at once by the surface area heuristic, or one at a time."""

import cython

if not cython.compiled:
    from ..aliases import Box, Cuts, Floats, Int, Ints, Singles, Vec
    from ..geometry.buffers import Points, new_buffer, resized
    from ..geometry.tolerances import INF, NEGLIGIBLE, SINGLE_NOISE
    from ..geometry.vec import ZERO, add, box_area, box_extent, component, empty_box, longest_axis, merged
    from .tree import EMPTY, Tree


BINS = cython.declare(Int, 8)
# Ranges up to this long are split in the middle of their extent, which is cheaper and as good.
FEW = cython.declare(Int, 12)
# Deeper than this, ranges are halved by count; with DEEPEST it bounds the stack of a search.
DEEP = cython.declare(Int, 32)
DEEPEST = cython.declare(Int, 60)


@cython.final
@cython.cclass
class Builder:
    tree: Tree
    boxes: Singles  # six to each staged leaf
    leaves: Ints
    count: Int
    bins: Points  # the low and high corner of each
    tallies: Ints
    costs: Floats

    def __init__(self, tree: Tree, capacity: Int) -> None:
        self.tree = tree
        self.boxes = new_buffer(6 * capacity, "f")
        self.leaves = new_buffer(capacity, "i")
        self.count = 0
        self.bins = Points([ZERO] * (2 * BINS))
        self.tallies = new_buffer(BINS, "i")
        self.costs = new_buffer(BINS, "d")

    @cython.cfunc
    def stage(self, leaf: Int, box: Box) -> None:
        """Holds a leaf for the next `rebuild`. The box must already be rounded out."""
        if self.count == len(self.leaves):
            self.leaves = resized(self.leaves, 2 * self.count + 16)
            self.boxes = resized(self.boxes, 12 * self.count + 96)
        self.put(self.count, leaf, box)
        self.count += 1

    @cython.cfunc
    def rebuild(self, node: Int, depth: Int) -> None:
        """Builds a node anew from the leaves beneath it and those staged."""
        self.take_leaves(node)
        self.build(self.tree.clear(node), 0, self.count, depth)
        self.count = 0

    @cython.cfunc
    def insert(self, leaf: Int, box: Box) -> None:
        """Goes down the way that grows least. A node whose leaves have turned over is rebuilt."""
        tree = self.tree
        node: Int = 0
        for depth in range(DEEPEST):
            tree.budgets[node] -= 1
            if tree.budgets[node] < 0:
                self.stage(leaf, box)
                self.rebuild(node, depth)
                return
            slot = self.cheapest_slot(node, box)
            child: Int = tree.children[slot]
            if child == EMPTY:
                tree.fill(slot, ~leaf, box)
                return
            old = tree.slot_box(slot)
            if child < 0:
                node = tree.add_node()
                tree.budgets[node] = 8
                tree.fill(4 * node, child, old)
                tree.fill(4 * node + 1, ~leaf, box)
                tree.fill(slot, node, merged(old, box))
                return
            tree.set_box(slot, merged(old, box))
            node = child
        self.stage(leaf, box)
        self.rebuild(0, 0)

    @cython.cfunc
    @cython.exceptval(check=False)
    def cheapest_slot(self, node: Int, box: Box) -> Int:
        best = INF
        found: Int = 0
        for slot in range(4 * node, 4 * node + 4):
            child: Int = self.tree.children[slot]
            old = self.tree.slot_box(slot)
            cost = box_area(box) if child == EMPTY else box_area(merged(old, box))
            if child > 0:
                cost -= box_area(old)
            if cost < best or (cost == best and child == EMPTY):
                best = cost
                found = slot
        return found

    @cython.cfunc
    def take_leaves(self, node: Int) -> None:
        for slot in range(4 * node, 4 * node + 4):
            child: Int = self.tree.children[slot]
            if child < 0:
                self.stage(~child, self.tree.slot_box(slot))
            elif child > 0:
                self.take_leaves(child)
                self.tree.spare.push(child)

    @cython.cfunc
    def build(self, node: Int, start: Int, end: Int, depth: Int) -> None:
        self.tree.budgets[node] = 3 * (end - start) + 8
        # Where each slot's range starts. The longest is split while there is a slot to spare.
        cuts: Cuts = [start, end, end, end, end]
        used: Int = 1
        while used < 4:
            longest: Int = 0
            for index in range(used):
                if cuts[index + 1] - cuts[index] > cuts[longest + 1] - cuts[longest]:
                    longest = index
            if cuts[longest + 1] - cuts[longest] <= 4:
                break
            middle = self.split(cuts[longest], cuts[longest + 1], depth)
            for index in range(used, longest + 1, -1):
                cuts[index] = cuts[index - 1]
            cuts[longest + 1] = middle
            used += 1
        slot: Int = 4 * node
        spare: Int = 4 - used
        for index in range(used):
            count = cuts[index + 1] - cuts[index]
            # A short range that fits in the spare slots needs no node of its own.
            width: Int = count
            if 1 < count <= spare + 1:
                spare -= count - 1
                width = 1
            at: Int = cuts[index]
            while at < cuts[index + 1]:
                self.build_slot(slot, at, at + width, depth)
                at += width
                slot += 1

    @cython.cfunc
    def build_slot(self, slot: Int, start: Int, end: Int, depth: Int) -> None:
        if end - start == 1:
            self.tree.fill(slot, ~self.leaves[start], self.box(start))
        elif end > start:
            child = self.tree.add_node()
            self.build(child, start, end, depth + 1)
            self.tree.fill(slot, child, self.tree.node_box(child))

    @cython.cfunc
    @cython.exceptval(check=False)
    def split(self, start: Int, end: Int, depth: Int) -> Int:
        """Sorts a range of two or more into two parts, and gives where the second starts."""
        spread = empty_box()
        for index in range(start, end):
            box = self.box(index)
            center = add(box[0], box[1])
            spread = merged(spread, (center, center))
        axis = longest_axis(box_extent(spread))
        low = component(spread[0], axis)
        width = component(spread[1], axis) - low
        if not NEGLIGIBLE < width < INF or depth > DEEP:
            return (start + end) >> 1
        cut = low + width * (0.5 if end - start <= FEW else self.best_cut(start, end, axis, low, width))
        left = start
        right = end - 1
        while True:
            while left <= right and self.center(left, axis) < cut:
                left += 1
            while left <= right and not self.center(right, axis) < cut:
                right -= 1
            if left > right:
                return left if start < left < end else (start + end) >> 1
            leaf: Int = self.leaves[left]
            box = self.box(left)
            self.put(left, self.leaves[right], self.box(right))
            self.put(right, leaf, box)

    @cython.cfunc
    @cython.exceptval(check=False)
    def best_cut(self, start: Int, end: Int, axis: Int, low: float, width: float) -> float:
        """The share of the width at which a cut costs searches least."""
        index: Int
        for index in range(BINS):
            self.tallies[index] = 0
            self.set_bin(index, empty_box())
        scale = BINS * (1.0 - SINGLE_NOISE) / width
        for index in range(start, end):
            place = (self.center(index, axis) - low) * scale
            place = place if 0.0 < place < BINS else 0.0
            which: Int = int(place)  # of a plain variable, or Cython makes Python numbers
            self.tallies[which] += 1
            self.set_bin(which, merged(self.bin(which), self.box(index)))
        box = empty_box()
        count: Int = 0
        for index in range(BINS - 1, 0, -1):
            box = merged(box, self.bin(index))
            count += self.tallies[index]
            self.costs[index] = count * box_area(box)
        box = empty_box()
        count = 0
        best = INF
        share = 0.5
        for index in range(1, BINS):
            box = merged(box, self.bin(index - 1))
            count += self.tallies[index - 1]
            cost = count * box_area(box) + self.costs[index]
            # Boxes with no area all cost nothing; then the middle is best.
            if cost < best or (cost == best and 2 * index <= BINS):
                best = cost
                share = 1.0 * index / BINS
        return share

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def bin(self, index: Int) -> Box:
        return self.bins.at(2 * index), self.bins.at(2 * index + 1)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def set_bin(self, index: Int, box: Box) -> Int:
        self.bins.put(2 * index, box[0])
        return self.bins.put(2 * index + 1, box[1])

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def center(self, index: Int, axis: Int) -> float:
        """Twice the middle of a staged box."""
        low: float = self.boxes[6 * index + axis]
        return low + self.boxes[6 * index + axis + 3]

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def box(self, index: Int) -> Box:
        at = 6 * index
        low: Vec = self.boxes[at], self.boxes[at + 1], self.boxes[at + 2]
        high: Vec = self.boxes[at + 3], self.boxes[at + 4], self.boxes[at + 5]
        return low, high

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def put(self, index: Int, leaf: Int, box: Box) -> Int:
        at = 6 * index
        self.leaves[index] = leaf
        self.boxes[at] = box[0][0]
        self.boxes[at + 1] = box[0][1]
        self.boxes[at + 2] = box[0][2]
        self.boxes[at + 3] = box[1][0]
        self.boxes[at + 4] = box[1][1]
        self.boxes[at + 5] = box[1][2]
        return index
