"""The one tree traversal: an iterator over leaves, nearest first, under a limit that may shrink."""

import cython

if not cython.compiled:
    from math import fabs

    from ..aliases import Box, Flag, Floats, Int, Ints, Vec
    from ..geometry.buffers import new_buffer
    from ..geometry.tolerances import INF, ROUNDING, TOUCH_CURVED, UNBOUNDED
    from ..geometry.vec import ZERO, add, dot, highest, magnitude, scaled, splat, sub
    from .builder import DEEPEST
    from .tree import EMPTY, Tree


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def reciprocal(value: float) -> float:
    """Never infinite, so that multiplying by zero gives no NaN."""
    return 1.0 / value if fabs(value) > 1e-100 else 1e100


@cython.final
@cython.cclass
class Cursor:
    """Searches either along a moving box (the limit is a time) or around a still one (a distance)."""

    tree: Tree
    casting: Flag
    # The box's two corners. In a cast, `front` is the one that arrives first along each axis.
    front: Vec
    back: Vec
    factors: Vec  # time per length in a cast; otherwise, the least world length per length
    # Where in a node the sides lie that `front` meets.
    entry_x: Int
    entry_y: Int
    entry_z: Int
    stack: Ints
    keys: Floats  # how soon, or how near (squared), each entry of the stack may be
    size: Int

    def __init__(self) -> None:
        self.tree = Tree(0)
        self.stack = new_buffer(4 * DEEPEST + 64, "i")
        self.keys = new_buffer(4 * DEEPEST + 64, "d")
        self.size = self.entry_x = self.entry_y = self.entry_z = 0
        self.casting = False
        self.front = self.back = self.factors = ZERO

    @cython.cfunc
    def cast(self, tree: Tree, center: Vec, extent: Vec, motion: Vec) -> None:
        self.casting = True
        self.factors = reciprocal(motion[0]), reciprocal(motion[1]), reciprocal(motion[2])
        extent = self.begin(tree, center, extent)
        self.entry_x = 0 if self.factors[0] > 0.0 else 12
        self.entry_y = 4 if self.factors[1] > 0.0 else 16
        self.entry_z = 8 if self.factors[2] > 0.0 else 20
        lead = (
            extent[0] if self.entry_x == 0 else -extent[0],
            extent[1] if self.entry_y == 4 else -extent[1],
            extent[2] if self.entry_z == 8 else -extent[2],
        )
        self.front = add(center, lead)
        self.back = sub(center, lead)

    @cython.cfunc
    def near(self, tree: Tree, center: Vec, extent: Vec, weights: Vec) -> None:
        self.casting = False
        self.factors = weights
        extent = self.begin(tree, center, extent)
        self.front = add(center, extent)
        self.back = sub(center, extent)

    @cython.cfunc
    @cython.inline
    def begin(self, tree: Tree, center: Vec, extent: Vec) -> Vec:
        """Gives the extent grown by what counts as touching, and by rounding."""
        self.tree = tree
        self.stack[0] = 0
        self.keys[0] = 0.0
        self.size = 1
        return add(
            extent, splat(TOUCH_CURVED * (magnitude(extent) + tree.size) + 8.0 * ROUNDING * magnitude(center))
        )

    @cython.cfunc
    @cython.exceptval(check=False)
    def next(self, limit: float) -> Int:
        """The next leaf that may lie within the limit, or -1."""
        limit = self.key_limit(limit)
        while self.size > 0:
            self.size -= 1
            if self.keys[self.size] > limit:
                continue
            node: Int = self.stack[self.size]
            if node < 0:
                return ~node
            floor = self.size
            at = 24 * node
            for lane in range(4):
                key = self.lane_key(at + lane)
                if key <= limit:
                    self.push(self.tree.children[4 * node + lane], key, floor)
        return -1

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def key_limit(self, limit: float) -> float:
        limit = min(limit, UNBOUNDED)
        return (limit if self.casting else limit * limit) * (1.0 + 8.0 * ROUNDING)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def push(self, child: Int, key: float, floor: Int) -> Int:
        """Keeps one node's children in order, the nearest on top."""
        if child == EMPTY:
            return 0
        at = self.size
        while at > floor and self.keys[at - 1] < key:
            self.keys[at] = self.keys[at - 1]
            self.stack[at] = self.stack[at - 1]
            at -= 1
        self.keys[at] = key
        self.stack[at] = child
        self.size += 1
        return 1

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def lane_key(self, at: Int) -> float:
        if self.casting:
            entries: Vec = (
                self.tree.bounds[at + self.entry_x],
                self.tree.bounds[at + self.entry_y],
                self.tree.bounds[at + self.entry_z],
            )
            exits: Vec = (
                self.tree.bounds[at + 12 - self.entry_x],
                self.tree.bounds[at + 20 - self.entry_y],
                self.tree.bounds[at + 28 - self.entry_z],
            )
            return self.arrival(entries, exits)
        low: Vec = self.tree.bounds[at], self.tree.bounds[at + 4], self.tree.bounds[at + 8]
        high: Vec = self.tree.bounds[at + 12], self.tree.bounds[at + 16], self.tree.bounds[at + 20]
        return self.squared_gap(low, high)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def arrival(self, entries: Vec, exits: Vec) -> float:
        enter = scaled(sub(entries, self.front), self.factors)
        leave = scaled(sub(exits, self.back), self.factors)
        time = max(max(enter[0], enter[1]), max(enter[2], 0.0))
        return time if time <= min(leave[0], leave[1], leave[2]) * (1.0 + ROUNDING) else INF

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def squared_gap(self, low: Vec, high: Vec) -> float:
        gap = scaled(highest(highest(sub(low, self.front), sub(self.back, high)), ZERO), self.factors)
        return dot(gap, gap)

    @cython.cfunc
    @cython.exceptval(check=False)
    def reaches(self, box: Box, limit: float) -> Flag:
        """The same test, for a box that is not in the tree."""
        if not self.casting:
            return self.squared_gap(box[0], box[1]) <= self.key_limit(limit)
        entries = (
            box[0][0] if self.entry_x == 0 else box[1][0],
            box[0][1] if self.entry_y == 4 else box[1][1],
            box[0][2] if self.entry_z == 8 else box[1][2],
        )
        return self.arrival(entries, sub(add(box[0], box[1]), entries)) <= self.key_limit(limit)
